"""What benchmarks share: fabrics, timing side by side, and the table of figures.

A `fabric` here is anything with run(*command): an Ibsim, a Lab, or `offline`.
"""
import contextlib
import os
import statistics
import subprocess
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

from support import program as offline
from support.lab import Lab, Vantage
from support.paths import LAB

# Hosts to the radix and pods of a three-level fat tree.
FAT_TREES = {648: "36x2", 3072: "64x3", 3888: "36x12", 11664: "36x36", 32768: "64x32"}
SELENE = "hdr-selene-compute-2021.topo"
# ftree routes 32,768 hosts much sooner than the default engine does. Without the long timeout, a
# busy machine makes OpenSM start over.
SM_OPTIONS = ["routing_engine ftree", "sweep_interval 0", "max_wire_smps 16", "max_wire_smps2 16",
              "transaction_timeout 20000"]


@dataclass
class Cost:
    seconds: float
    megabytes: float

    def __str__(self):
        return f"{self.seconds:.3f} s, {self.megabytes:.0f} MB"


def cpu_seconds(pid):
    """Of all its threads, also those that have ended."""
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def peak_megabytes(pid):
    return int(Path(f"/proc/{pid}/status").read_text().split("VmHWM:")[1].split()[0]) / 1024


class SurroundingLab(Lab):
    """The lab that this program runs in."""

    def __init__(self):
        Vantage.__init__(self, {}, contextlib.ExitStack())
        self.folder = Path(os.environ["IBCONSOLE_LAB"]).parent

    def close(self):
        self._cleanup.close()


class Bench:
    def __init__(self, repeat, quick):
        self.quick = quick
        self.repeat = 1 if quick else repeat
        self.met = self.missed = 0
        self._folder = tempfile.TemporaryDirectory(prefix="ibconsole-bench-")
        self.folder = Path(self._folder.name)
        os.environ["XDG_CONFIG_HOME"] = str(self.folder / "config")

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._folder.cleanup()

    def begin(self, topic):
        os.environ["IBCONSOLE_STATE_DIR"] = str(self.folder / f"state-{topic}")
        print(f"\n## {topic}\n\n| What | Measured | Target |\n|---|---|---|", flush=True)

    def fat_tree(self, hosts):
        """The path of its dump, which both simulators load. With --quick, always the smallest."""
        shape = FAT_TREES[min(FAT_TREES) if self.quick else hosts]
        path = self.folder / f"fattree-{shape}.topo"
        if not path.exists():
            with path.open("w") as dump:
                offline.run(LAB, "print", f"fattree:{shape}", stdout=dump, status=0)
        return path

    def labs(self, *sizes):
        """Yields a lab at 100 µs with OpenSM for each number of hosts, and words for its size.

        Run inside a lab, it yields only that one, which spares waiting for OpenSM each time.
        """
        if "IBCONSOLE_LAB" in os.environ:
            with SurroundingLab() as lab:
                yield lab, "the surrounding lab"
            return
        for hosts in sizes:
            with Lab(self.fat_tree(hosts), "--latency", "100", sm_options=SM_OPTIONS) as lab:
                yield lab, f"{hosts:,} hosts"

    def real_cluster(self, name=SELENE):
        """The path of a dump in IBCONSOLE_FABRICS; None, with a row that says so, without it."""
        path = Path(os.environ.get("IBCONSOLE_FABRICS", "/nonexistent"), name)
        if path.exists():
            return path.resolve()
        self.note(name, "not measured: IBCONSOLE_FABRICS does not hold it")
        return None

    def once(self, fabric, *command, status=0):
        """The whole process's cost, its output thrown away. `status` may be several, or None."""
        peak = self.folder / "peak"
        start = time.perf_counter()
        several = isinstance(status, tuple)
        done = fabric.run("/usr/bin/time", "-q", "-f", "%M", "-o", peak, *command, timeout=3600,
                          stdout=subprocess.DEVNULL, status=None if several else status)
        assert not several or done.returncode in status, done.stderr
        return Cost(time.perf_counter() - start, int(peak.read_text()) / 1024)

    def side_by_side(self, fabric, *commands, status=0, repeat=None):
        """The median Cost of each command, a list of words. They take turns, to share the noise."""
        rounds = [[self.once(fabric, *command, status=status) for command in commands]
                  for _ in range(min(repeat or self.repeat, self.repeat))]
        return [Cost(statistics.median(cost.seconds for cost in costs),
                     statistics.median(cost.megabytes for cost in costs))
                for costs in zip(*rounds)]

    def mads(self, lab, *command, status=0):
        """How many MADs the command sends; only the lab counts them."""
        lab.counts(reset=True)
        self.once(lab, *command, status=status)
        return sum(count for kind, count in lab.counts().items()
                   if " Get " in kind or " Set " in kind or " GetTable " in kind)

    def note(self, what, text):
        print(f"| {what} | {text} | |", flush=True)

    def figure(self, what, value, unit="", at_least=None, at_most=None):
        """A row with its target, if it has one. `unit` follows the number as it is: "x", " ms"."""
        def text(number):
            return f"{number:,.0f}{unit}" if number >= 100 else f"{number:.3g}{unit}"

        if self.quick or (at_least is None and at_most is None):
            return self.note(what, text(value))
        met = value >= at_least if at_most is None else value <= at_most
        target = f"at least {text(at_least)}" if at_most is None else f"at most {text(at_most)}"
        self.met += met
        self.missed += not met
        print(f"| {what} | {text(value)} | {target}{'' if met else ': MISSED'} |", flush=True)
