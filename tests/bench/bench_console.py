"""The console in a pseudo-terminal, timed from the bytes of a key to the bytes of its frame."""
import contextlib
import fcntl
import itertools
import os
import select
import signal
import statistics
import struct
import subprocess
import termios
import time
from pathlib import Path

from support.paths import IBCONSOLE

COLUMNS, LINES = 120, 40
PATIENCE = 120


class Console:
    def __init__(self, lab, *options):
        self.fd, far = os.openpty()
        fcntl.ioctl(far, termios.TIOCSWINSZ, struct.pack("4H", LINES, COLUMNS, 0, 0))
        self._marks = itertools.cycle("αβγδ")
        self.output = b""
        self.started = time.perf_counter()
        self.process = subprocess.Popen(
            [IBCONSOLE, *options], stdin=far, stdout=far, stderr=far, start_new_session=True,
            env={**lab.env, "TERM": "xterm-256color", "LC_ALL": "C.UTF-8",
                 "XDG_STATE_HOME": str(lab.folder / "history")})
        os.close(far)

    def close(self):
        self.process.terminate()
        with contextlib.suppress(OSError):
            while os.read(self.fd, 1 << 16):
                pass
        self.process.wait()
        os.close(self.fd)

    def read(self, seconds):
        """Gives how many bytes came meanwhile."""
        end, before = time.perf_counter() + seconds, len(self.output)
        while (left := end - time.perf_counter()) > 0:
            if select.select([self.fd], [], [], left)[0]:
                self.output += os.read(self.fd, 1 << 16)
        return len(self.output) - before

    def expect(self, text, since=0):
        too_late = after(PATIENCE)
        while self.output.find(text.encode(), since) < 0:
            assert not too_late(), f"{text} never showed after {self.output[since:][:2000]}"
            if select.select([self.fd], [], [], 1)[0]:
                self.output += os.read(self.fd, 1 << 16)
        return time.perf_counter()

    def press(self, keys):
        os.write(self.fd, keys.encode())

    def echo(self, keys):
        """Milliseconds until a letter typed after the keys, which must leave a prompt open, shows.
        """
        mark, since, start = next(self._marks), len(self.output), time.perf_counter()
        self.press(keys + mark)
        return (self.expect(mark, since) - start) * 1000

    def time(self, keys, at_prompt=False):
        """Milliseconds until the effect of the keys shows."""
        elapsed = self.echo(keys if at_prompt else f"{keys}:")
        self.press("\x03")
        return elapsed

    def resize(self, columns):
        """Milliseconds until the screen is drawn anew, down to its last line."""
        self.read(0.05)
        since, start = len(self.output), time.perf_counter()
        fcntl.ioctl(self.fd, termios.TIOCSWINSZ, struct.pack("4H", LINES, columns, 0, 0))
        self.process.send_signal(signal.SIGWINCH)
        return (self.expect("quit", since) - start) * 1000

    def key_times(self, until):
        times = []
        while not until():
            times.append(self.time("jk"[len(times) // 20 % 2]))
            self.read(0.01)
        return times

    def cpu_seconds(self):
        threads = Path(f"/proc/{self.process.pid}/task").glob("*/schedstat")
        return sum(int(path.read_text().split()[0]) for path in threads) / 1e9

    def peak_megabytes(self):
        status = Path(f"/proc/{self.process.pid}/status").read_text()
        return int(status.split("VmHWM:")[1].split()[0]) / 1024


def percentile_99(times):
    return sorted(times)[len(times) * 99 // 100]


def after(seconds):
    end = time.perf_counter() + seconds
    return lambda: time.perf_counter() > end


def first_rows(bench, lab):
    times = []
    for _ in range(bench.repeat):
        with contextlib.closing(Console(lab)) as console:
            times.append((console.expect("├") - console.started) * 1000)
    bench.figure("first rows on screen", statistics.median(times), " ms", at_most=100)


def actions(bench, console):
    # What, the keys, whether they leave the prompt open, and the keys that undo them.
    for what, keys, at_prompt, undo in (
            ("unfold all", "+", False, "-"),
            ("filter by name", ":filter node0061\r", False, ":filter ''\r"),
            ("filter that all rows pass", ":filter state=Active\r", False, ":filter ''\r"),
            ("sort by speed", ":sort speed\r", False, ":sort none\r"),
            ("sort by peer, all unfolded", "+:sort peer\r", False, ":sort none\r-"),
            ("search that finds nothing", ":search nowhere\r", False, ""),
            ("completion of a node", ":show node\t", True, ""),
            ("open Traffic", "3:sort -throughput\r", False, "1"),
            ("open Hosts", "5:sort none\r", False, "1"),
            ("open the map", "6:sort -throughput\r", False, "1")):
        times = []
        for _ in range(bench.repeat):
            times.append(console.time(keys, at_prompt))
            console.time(undo)
        bench.figure(what, statistics.median(times), " ms", at_most=50)


def idling(bench, console, seconds):
    console.read(2)
    cpu = console.cpu_seconds()
    sent = console.read(seconds)
    bench.figure("of a core when nothing changes", (console.cpu_seconds() - cpu) / seconds * 100,
                 "%", at_most=2)
    bench.figure("bytes a second to the terminal", sent / seconds, at_most=200)


def memory(bench, console):
    def figure(what, **target):
        bench.figure(f"peak memory, {what}", console.peak_megabytes(), " MB", **target)

    def wait_for(line, text):
        """With a redraw, since curses otherwise sends only the letters that differ."""
        since, too_late = len(console.output), after(PATIENCE)
        console.press(f"1:{line}\r")
        while console.output.find(text.encode(), since) < 0:
            assert not too_late(), f"{text} never showed"
            console.press("\f")
            console.read(0.2)

    figure("with counters", at_most=200)
    wait_for("cables", "7m cables ")
    for view in "234567":
        console.time(view)
    figure("with every cable listed and every view opened", at_most=200)
    wait_for(f"snapshot {bench.folder}/console.snapshot", "wrote")
    figure("after `:snapshot`")
    wait_for("at now", "PAST")
    figure("with a past picture too")


def run(bench):
    seconds = 2 if bench.quick else 20
    # Counters are read by LID, so the fabric needs OpenSM, which takes minutes on the largest.
    for lab, _ in bench.labs(int(os.environ.get("IBCONSOLE_BENCH_HOSTS", 32768))):
        first_rows(bench, lab)
        with contextlib.closing(Console(lab)) as console:
            console.expect("├")
            times = console.key_times(lambda: b"hosts" in console.output)
            bench.figure(f"key to screen while discovering, 99th percentile of {len(times)}",
                         percentile_99(times), " ms", at_most=16)
            for view, key in (("tree", "1"), ("Traffic", "3"), ("Cables", "7")):
                console.time(key)
                bench.figure(f"the same in the {view} view while sweeping",
                             percentile_99(console.key_times(after(seconds))), " ms", at_most=16)
            console.time("1")
            idling(bench, console, seconds)
            actions(bench, console)
            memory(bench, console)
