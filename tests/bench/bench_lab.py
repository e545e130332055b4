"""The lab against ibsim, with a stock tool that sends the same MADs to both."""
import re
import time
from pathlib import Path

from harness import offline
from support.ibsim import Ibsim
from support.lab import Lab
from support.paths import LAB

WHOLE_SUBNET = "fattree:62x47"


def against_ibsim(bench):
    dump = bench.fat_tree(3888)
    with Ibsim(dump) as sim, Lab(dump, sm=False) as lab:
        for window in (1, 8, 32):
            command = ["ibnetdiscover", "-o", window]
            mads = bench.mads(lab, *command)
            rounds = [[bench.once(fabric, *command).seconds for fabric in (lab, sim)]
                      for _ in range(bench.repeat)]
            ours, theirs = (sorted(times)[len(times) // 2] for times in zip(*rounds))
            bench.note(f"MADs a second with {window} in flight: the lab; ibsim",
                       f"{mads / ours:,.0f}; {mads / theirs:,.0f}")
            bench.figure("as fast as ibsim", theirs / ours, "x", at_least=1)


def round_trip(bench):
    command = ["ibnetdiscover", "-o", 1]
    with Lab(bench.fat_tree(648), "--latency", 100, sm=False) as lab:
        cost, = bench.side_by_side(lab, command)
        bench.figure("a round trip at `--latency 100`, with the program's own time",
                     cost.seconds / bench.mads(lab, *command) * 1e6, " µs")


def start_up(bench):
    small, demo = bench.side_by_side(offline, [LAB, "run", "fattree:8x1", "--", "true"],
                                     [LAB, "demo", "--", "true"])
    bench.figure("start, subnet up and end: 16 hosts", small.seconds, " s")
    bench.figure("the demo", demo.seconds, " s", at_most=3)


def whole_subnet(bench):
    started = time.perf_counter()
    with Lab(WHOLE_SUBNET, sm=False) as lab:
        bench.figure(f"start of {WHOLE_SUBNET} without OpenSM", time.perf_counter() - started, " s")
        lids = {node["lid"] for node in lab.ibconsole.json("nodes")}
        bench.figure("LIDs found in it", len(lids), at_least=49000)
        pid = lab.process.pid
        keeper = Path(f"/proc/{pid}/task/{pid}/children").read_text().strip()
        peak = re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{keeper}/status").read_text())
        bench.figure("the lab's memory", int(peak[1]) / 1024, " MB")


def run(bench):
    against_ibsim(bench)
    round_trip(bench)
    start_up(bench)
    if not bench.quick:
        whole_subnet(bench)
