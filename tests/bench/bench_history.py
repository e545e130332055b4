"""90 days of 10,000 changes a day on 32,768 hosts, and a watcher at rest, in the lab at 100 µs."""
import contextlib
import os
import sqlite3
import statistics
import subprocess
import time
from datetime import datetime, timezone
from pathlib import Path

from bench_changes import use_own_state
from bench_console import Console
from harness import cpu_seconds, peak_megabytes
from long_history import DAY, SECOND, add_past
from support import program as offline
from support.paths import IBCONSOLE
from support.program import wait_until

HOSTS = "node[00400-00415]"


def moment(microseconds):
    return datetime.fromtimestamp(microseconds // SECOND, timezone.utc).strftime("%FT%TZ")


def busiest_port(store):
    with contextlib.closing(sqlite3.connect(store)) as database:
        (name, port), = database.execute(
            "SELECT description, port FROM changes JOIN nodes USING (guid) WHERE port > 0"
            " GROUP BY guid, port ORDER BY count(*) DESC LIMIT 1")
    return [name, f"port={port}"]


def questions(bench, store, start, end):
    for what, at in (("the oldest time", moment(start + DAY // 8)),
                     ("a time in the middle", moment((start + end) // 2)), ("now", "now")):
        for command in "problems", "ports":
            cost, = bench.side_by_side(offline, [IBCONSOLE, "--at", at, command], status=None)
            bench.figure(f"`--at` {what}, then `{command}`", cost.seconds, " s", at_most=0.5)
    for what, words, limit in (
            ("the busiest port", busiest_port(store), 50), ("16 hosts", [HOSTS], 50),
            ("the last two hours", ["--since", moment(end - DAY // 12)], 100)):
        rows = offline.run(IBCONSOLE, "history", *words, status=0).stdout.count("\n") - 1
        cost, = bench.side_by_side(offline, [IBCONSOLE, "history", *words])
        bench.figure(f"`history` of {what}, {rows:,} rows", cost.seconds * 1000, " ms",
                     at_most=limit)


def steps(bench, lab, start, end):
    with contextlib.closing(Console(lab, "--at", moment((start + end) // 2))) as console:
        console.expect("PAST")
        for name, view in ("tree", "1"), ("problems", "2"):
            console.time(view)
            times = [console.time(key) for key in "," * 15 + "." * 15]
            bench.figure(f"a step in the console's {name}, the median of {len(times)}",
                         statistics.median(times), " ms", at_most=100)
        bench.figure("`H`, the latest changes", console.time("H"), " ms", at_most=100)


def wait_for_rest(lab):
    """The first two sweeps of counters are twenty times as fast as the default 1,000 MADs a second.
    """
    while True:
        lab.counts(reset=True)
        time.sleep(5)
        if sum(n for kind, n in lab.counts().items() if kind.startswith("performance")) < 7500:
            return


def dating_lag(lab, folder, number):
    """Of a new name, which has the SM send a trap but route nothing."""
    def dates():
        with contextlib.closing(sqlite3.connect(folder / "fabric.db", timeout=30)) as database:
            return database.execute("SELECT time FROM changes WHERE rowid > (SELECT max(rowid)"
                                    " FROM changes) - 10000 AND new = ?", [name]).fetchall()

    start, name = time.time(), f"renamed{time.time_ns()}"
    lab.do("describe", f"node0001{number}", name)
    wait_until(dates, "the change")
    lab.do("describe", name, f"node0001{number} HCA-1")
    return dates()[0][0] / SECOND - start


def watcher(bench, lab, folder):
    def size():
        """Of the store's rows and the journal: a page of the file would scale up to 3 MB."""
        with contextlib.closing(sqlite3.connect(folder / "fabric.db", timeout=30)) as database:
            (rows,), = database.execute("SELECT sum(pgsize - unused) FROM dbstat")
        return rows + journal.stat().st_size

    seconds = 2 if bench.quick else 120
    process = lab.popen(IBCONSOLE, "events", "--follow", stdout=subprocess.DEVNULL,
                        stderr=subprocess.DEVNULL)
    journal = folder / "journal.jsonl"
    wait_until(lambda: journal.exists() and "watch_started" in journal.read_text(), "the watcher")
    wait_for_rest(lab)
    cpu, before = cpu_seconds(process.pid), size()
    time.sleep(seconds)
    bench.figure(f"the watcher at rest, over {seconds} s: of a core",
                 (cpu_seconds(process.pid) - cpu) / seconds * 100, "%", at_most=2)
    bench.figure("its peak memory", peak_megabytes(process.pid), " MB", at_most=200)
    bench.figure("what a quiet day adds, scaled up from those seconds",
                 (size() - before) * 86400 / seconds / 1000, " kB", at_most=100)
    bench.figure("a change is dated so long after it, the worst of five",
                 max(dating_lag(lab, folder, number) for number in range(5)), " s", at_most=2)
    process.terminate()
    process.wait()


def run(bench):
    for lab, size in bench.labs(32768):
        use_own_state(bench, "history")
        # A snapshot reads all that there is, so the store has the cables too.
        lab.ibconsole("snapshot", bench.folder / "snapshot", timeout=600)
        lab.ibconsole("problems", timeout=600)
        store, = Path(os.environ["IBCONSOLE_STATE_DIR"]).glob("*/fabric.db")
        span = add_past(store, 2 if bench.quick else 90)
        bench.figure(f"{size}: the database", store.stat().st_size / 1e6, " MB", at_most=250)
        questions(bench, store, *span)
        steps(bench, lab, *span)
        watcher(bench, lab, store.parent)
