"""Listing a full journal, from the shell and in the console."""
import contextlib
import json
import os
import random
import statistics
import time
from datetime import datetime, timezone
from pathlib import Path

from bench_console import Console, after
from harness import offline
from support.lab import Lab
from support.paths import IBCONSOLE

FULL = 64 << 20
QUERIES = ["", "--format json", "--format csv", "--all", "node00617", "kind=link_down",
           "--since 2h", "--since 2h node00617 --format json"]


def incident(chance):
    """The events of a host's link that falls and returns, as a watcher writes them."""
    host = chance.randrange(32768)
    leaf, name, port = f"pod{host >> 10:02}-leaf{host >> 5 & 31:02}", f"node{host:05}", host % 32
    node = {"node": f"{name} HCA-1", "node_guid": f"0x{0x200 << 48 | host << 4:016x}"}
    link = {"node": leaf, "node_guid": f"0x{0x201 << 48 | host >> 5:016x}", "port": port + 1,
            "peer": node["node"], "peer_guid": node["node_guid"], "peer_port": 1}
    story, number = f"{leaf} [{port + 1}] to {name}: ", chance.getrandbits(52)
    for severity, kind, trap, place, text, role in (
            ("warning", "link_down", 128, link, story + "Active → Down", None),
            ("warning", "out_of_service", 65, node, f"{name} left the fabric", None),
            ("info", "link_up", 128, link, story + "Down → Init at 4x HDR", None),
            ("info", "link_up", 128, link, story + "Down → Active at 4x HDR", "amendment"),
            ("info", "in_service", 64, node, f"{name} joined the fabric", None)):
        yield {"version": 1, "severity": severity, "source": "trap", "kind": kind, "trap": trap,
               **place, "text": text, "incident": number, **({"role": role} if role else {}),
               "writer": 1 << 51}


def write_journal(folder, size, seconds_apart):
    """Four files that end about now."""
    chance, moment = random.Random(1), time.time() - size / 330 * seconds_apart
    for name in ("journal.3", "journal.2", "journal.1", "journal"):
        path = folder / f"{name}.jsonl"
        with path.open("wb") as file:
            while file.tell() < size // 4:
                for event in incident(chance):
                    moment += seconds_apart
                    stamp = f"{datetime.fromtimestamp(moment, timezone.utc):%FT%T.%f}Z"
                    file.write(json.dumps({"time": stamp, **event}, ensure_ascii=False,
                                          separators=(",", ":")).encode() + b"\n")
        os.utime(path, (moment, moment))


def in_the_shell(bench, full, tenth):
    for query in QUERIES:
        little, much = bench.side_by_side(offline, *(
            [IBCONSOLE, "--state-dir", root, "events", *query.split()] for root in (tenth, full)))
        bench.note(f"`{f'events {query}'.strip()}`", much)
        bench.figure("time for ten times the journal", much.seconds / little.seconds, "x",
                     at_most=12)
        bench.figure("memory for it", much.megabytes / little.megabytes, "x", at_most=12)


def start_time(bench, lab):
    times = []
    for _ in range(bench.repeat):
        with contextlib.closing(Console(lab)) as console:
            times.append((console.expect("hosts") - console.started) * 1000)
    return statistics.median(times)


def longest_wait(lab):
    """Of the keys that are pressed while `:events` reads, and that then sort its list."""
    with contextlib.closing(Console(lab)) as console:
        console.expect("hosts")
        times = [console.time(":events\r")]
        times += console.key_times(after(3))
        console.time(":redraw\r")
        assert b"SEVERITY" in console.output, "the list has not come"
        return max(*times, console.time(":sort text\r"))


def run(bench):
    size = FULL // 32 if bench.quick else FULL
    full, tenth = Path(os.environ["IBCONSOLE_STATE_DIR"]), bench.folder / "tenth"
    with Lab("fattree:8x1") as lab:
        bench.figure("the console's start without a journal", start_time(bench, lab), " ms")
        folder = next(full.glob("subnet-*"))
        (tenth / folder.name).mkdir(parents=True)
        write_journal(tenth / folder.name, size // 10, 10)
        for what, seconds_apart in (("of one storm", 0.001), ("of three weeks", 10)):
            write_journal(folder, size, seconds_apart)
            bench.figure(f"the same with {size >> 20} MiB {what}", start_time(bench, lab), " ms")
            bench.figure("the longest that a key waits for `:events`",
                         statistics.median(longest_wait(lab) for _ in range(bench.repeat)), " ms",
                         at_most=50)
    in_the_shell(bench, full, tenth)
