"""Port changes from the shell, the prompt and a key, beside ibportstate, in the lab without an SM.

ibportstate is handed the directed route and judges nothing. ibconsole's guards rest on the whole
fabric, so from the shell it is also set against discovery, which the console has behind it.
"""
import contextlib
import os
import statistics
import tempfile
import time

from bench_console import Console
from support.lab import Lab
from support.paths import IBCONSOLE

SMALL, LARGE = 3072, 32768
HOST, LEAF, PORT, SPINE = "node00400", "pod01-leaf01", 2, "pod01-spine03"
# Each round leaves the fabric as it found it. The undo is of the speed.
ROUND = [f"disable {HOST}", f"enable {HOST}", f"reset {HOST}", f"speed {HOST} 1 QDR", "undo",
         f"drain {SPINE}", f"undrain {SPINE}"]
DRY_RUN = f"drain {SPINE} --dry-run"
DISCOVERY = f"show {HOST} --rescan"


def use_own_state(bench, hosts):
    """The two fabrics have GUIDs in common, and would be taken for one that has changed."""
    os.environ["IBCONSOLE_STATE_DIR"] = tempfile.mkdtemp(prefix=f"state-{hosts}-", dir=bench.folder)


def from_the_shell(bench, lab, repeat):
    """Without an SM no link becomes Active, for which `enable` and its like give status 1."""
    lines = [DISCOVERY, DRY_RUN, *ROUND]
    commands = ([IBCONSOLE, *line.split(), "--yes"] for line in lines)
    return dict(zip(lines, bench.side_by_side(lab, *commands, status=(0, 1), repeat=repeat)))


def stock_tool(bench, lab):
    """The cost of a disable, at a port of the switch that is one hop away."""
    commands = (["ibportstate", "-D", "0,1", PORT, word] for word in ("disable", "enable"))
    return bench.side_by_side(lab, *commands)[0]


def wait_for_rest(console):
    """Or the next command would be charged for judging and storing what this one has changed."""
    for _ in range(20):
        cpu = console.cpu_seconds()
        console.read(0.3)
        if console.cpu_seconds() - cpu < 0.03:
            return


def until_recorded(lab, console, keys, ports=1):
    """Milliseconds from the keys until the outcome for each port is on record."""
    def results():
        return sum("change_result" in line for line in lab.syslog)

    wanted, start = results() + ports, time.perf_counter()
    console.press(keys)
    while results() < wanted:
        assert time.perf_counter() < start + 120, f"{keys} had no outcome"
        console.read(0.001)
    elapsed = time.perf_counter() - start
    wait_for_rest(console)
    return elapsed * 1000


def until_shown(console, keys, text):
    since, start = len(console.output), time.perf_counter()
    console.press(keys)
    return (console.expect(text, since) - start) * 1000


def round_in_the_console(lab, console, radix):
    times = {f"`:{line}`": until_recorded(lab, console, f":{line} --yes\r",
                                          radix if "drain" in line else 1) for line in ROUND}
    times[f"`:{DRY_RUN}`"] = until_shown(console, f":{DRY_RUN}\r", "loses")
    console.press("q")
    # A question shows once no key has come for 300 ms, so that typing ahead cannot answer it.
    for question in "Disable", "Enable":
        console.time(f":jump {LEAF} {PORT}\r")
        times[f"`t`, until \"{question} 1 port?\""] = until_shown(console, "t", question)
        console.read(0.5)
        times[f"then `y`, until it is {question.lower()}d"] = until_recorded(lab, console, "y")
    return times


def in_the_console(lab, repeat):
    radix = lab.ibconsole("drain", SPINE, "--dry-run", status=0).stdout.count("disable ")
    with contextlib.closing(Console(lab)) as console:
        console.expect("hosts")
        rounds = [round_in_the_console(lab, console, radix) for _ in range(repeat)]
    return {what: statistics.median(times[what] for times in rounds) for what in rounds[0]}


def note_figures(bench, shell, console):
    """Both are by the number of hosts: the Cost of each command, and the console's milliseconds."""
    growth = {"time": {}, "memory": {}, "time in the console": {}}
    for line, large in shell[LARGE].items():
        small = shell[SMALL][line]
        bench.note(f"`{line}`", f"{small}; {large}")
        growth["time"][f"`{line}`"] = large.seconds / small.seconds
        growth["memory"][f"`{line}`"] = large.megabytes / small.megabytes
    for what, large in console[LARGE].items():
        bench.note(what, f"{console[SMALL][what]:.0f} ms; {large:.0f} ms")
        growth["time in the console"][what] = large / console[SMALL][what]
    for what, ratios in growth.items():
        worst = max(ratios, key=ratios.get)
        bench.figure(f"{what} for ten times the fabric, at worst ({worst})",
                     ratios[worst] * 10 * SMALL / LARGE, "x", at_most=12)


def run(bench):
    repeat = min(bench.repeat, 3)
    shell, console, peer = {}, {}, {}
    for hosts in SMALL, LARGE:
        with Lab(bench.fat_tree(hosts), sm=False, before=["training 1"]) as lab:
            use_own_state(bench, hosts)
            shell[hosts] = from_the_shell(bench, lab, repeat)
            peer[hosts] = stock_tool(bench, lab)
            console[hosts] = in_the_console(lab, repeat)

    bench.note("`ibportstate disable`: 3,072 hosts; 32,768", f"{peer[SMALL]}; {peer[LARGE]}")
    note_figures(bench, shell, console)
    slowest = max(cost.seconds for cost in shell[LARGE].values())
    bench.figure("the slowest from the shell, against discovery alone",
                 slowest / shell[LARGE][DISCOVERY].seconds, "x", at_most=2)
