"""Filtering, sorting, completing and writing the ports of 32,768 hosts."""
import statistics

from harness import offline
from support.paths import BUILD_DIR


def run(bench):
    command = (BUILD_DIR / "tests" / "time_tables", bench.fat_tree(32768))
    times = {}
    for _ in range(bench.repeat):
        for line in offline.run(*command, status=0).stdout.splitlines():
            milliseconds, what = line.split(" ", 1)
            times.setdefault(what, []).append(float(milliseconds))
    for what, all_times in times.items():
        bench.figure(what, statistics.median(all_times), " ms",
                     at_most=None if what.startswith("write") else 50)
