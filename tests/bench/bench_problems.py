"""Finding problems and differences: in a saved fabric, loading included, and in the console."""
import contextlib

from bench_console import Console, after, percentile_99
from harness import offline
from support.lab import Lab
from support.paths import IBCONSOLE


def in_the_console(bench, dump, plan):
    """A link that keeps changing has the problems found anew as often as the console allows."""
    with Lab(dump, sm_options=["routing_engine ftree", "sweep_interval 0"]) as lab:
        lab.do("stop-sm")
        lab.do("flap pod00-leaf00 2 times=1000 down=1000 up=1000")
        for name, options in [("nothing", []), ("a dump", ["--expect", dump]),
                              ("a plan", ["--expect", plan])]:
            with contextlib.closing(Console(lab, *options)) as console:
                console.expect("hosts")
                console.read(2)
                times = console.key_times(after(2 if bench.quick else 20))
            bench.figure(f"key to screen while a link flaps, expecting {name}: 99th percentile",
                         percentile_99(times), " ms", at_most=16)
            bench.figure("the slowest", max(times), " ms")


def run(bench):
    dump = bench.fat_tree(32768)
    plan = bench.folder / "plan.csv"
    saved = [IBCONSOLE, "--load", dump]
    with plan.open("w") as file:
        offline.run(*saved, "links", "--format=csv", stdout=file, status=0)
    for name, words in [("`problems`", ["problems"]), ("`hosts`", ["hosts"]),
                        ("`diff` with a dump", ["diff", dump]),
                        ("`diff` with a plan", ["diff", plan])]:
        cost, = bench.side_by_side(offline, saved + words)
        bench.figure(f"32,768 hosts: `--load`, then {name}", cost.seconds, " s", at_most=1)
    in_the_console(bench, dump, plan)
