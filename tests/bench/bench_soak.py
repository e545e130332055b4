"""Half an hour of faults on two fabrics, under a console that is in use, in the present and the
past: do memory and descriptors stay flat?"""
import contextlib
import itertools
import os
import time
from pathlib import Path

from bench_fabrics import twice
from bench_watch import console, megabytes
from support.chaos import Chaos, difference
from support.lab import Lab
from support.paths import LAB
from support.program import run as run_program, wait_until

SECONDS = 1800
SAMPLES = 15
STEPS_PER_SECOND = 3
LOSS_PERCENT = 1
REPORTS_PER_STEP = 15  # of different traps, so that each fabric's log fills in the first half

KEYS = ["1", "+", "PgDn", "d", "p", "b", "!", "!", "-", "2", "Down", "d", "3", "s", "4", "PgUp",
        "End", "5", "Down", "6", "Right", "C", "7", "Down", "L", "f", "7", "2", "F", "H", "@", ",",
        ",", "1", ".", "=", "?", "Escape"]
COMMANDS = ["ports state!=Active", "problems", "events --since 1m", "counters", "show admin",
            "route admin node00020", "rescan", "cables", "history --since 2m", "report"]


class Soak:
    def __init__(self, lab, terminal):
        self.lab, self.terminal, self.chaos = lab, terminal, Chaos(lab, seed=11)
        self.keys, self.commands = itertools.cycle(KEYS), itertools.cycle(COMMANDS)
        self.steps = self.faults = self.replaced = self.reports = self.restarts = 0

    def attempt(self, *lines):
        """An action that does not fit the fabric's state is refused."""
        return self.lab.run(LAB, "do", "-", input="\n".join(lines) + "\n", timeout=300)

    def strike(self):
        for line in self.chaos.fault():
            if self.attempt(line).returncode == 0:
                self.faults += 1
                self.replaced += line.startswith("replace")

    def report(self):
        """Without loss meanwhile, since a lost Report would hold its sender up. The lab's own
        Reports reach only the first fabric, so the second gets traps for its SM to pass on."""
        numbers = range(self.reports, self.reports + REPORTS_PER_STEP)
        reports = [f"report admin/HCA-1 {4000 + n % 20000}" for n in numbers]
        traps = [f"trap admin/HCA-2 {4000 + n % 20000}" for n in numbers]
        said = self.lab.do_all(["drop 0", *traps, *reports, f"drop {LOSS_PERCENT}"])
        self.reports += said.count("answered 1")

    def vary_counters(self):
        random = self.chaos.random
        port = random.choice(self.chaos.ports)
        self.attempt(f"rates {port} symbol_errors={random.choice([0, 0, 0, 50])}",
                     f"traffic {port} {random.randrange(100)}",
                     f"ber {port} raw={random.choice([1e-9, 1e-8, 1e-4])}",
                     f"cable {port} serial=S{self.steps} temperature={40 + self.steps % 47}")

    def strike_second_fabric(self):
        self.attempt(f"flap b-pod0{self.steps % 4}-leaf01 {self.steps % 7 + 2} times=1")

    def step(self):
        self.steps += 1
        self.strike()
        self.report()
        self.terminal.press(next(self.keys))
        if self.steps % 5 == 0:
            self.vary_counters()
            self.strike_second_fabric()
        if self.steps % len(KEYS) == 0:
            self.terminal.command(next(self.commands))
        if self.steps % 250 == 0:
            self.attempt("stop-sm admin/HCA-1", "start-sm admin/HCA-1")
            self.restarts += 1

    def run_until(self, end):
        """Ends with a round of the keys, so that no sample is taken in the past."""
        while (now := time.monotonic()) < end or self.steps % len(KEYS):
            self.step()
            assert self.terminal.status is None, self.terminal.text()
            time.sleep(max(0, now + 1 / STEPS_PER_SECOND - time.monotonic()))

    def descriptors(self):
        """What is open, at the emptiest of several looks: a file may be open for a moment."""
        def look():
            names = []
            for link in Path(f"/proc/{pid}/fd").iterdir():
                with contextlib.suppress(FileNotFoundError):
                    names.append(os.path.basename(os.readlink(link)))
            return names
        pid = self.terminal.pid
        return min((look() for _ in range(20)), key=len)


def run(bench):
    seconds = 30 if bench.quick else SECONDS
    dump, adapters = twice(run_program(LAB, "print", "fattree:8x4:NDR", status=0).stdout)
    with contextlib.ExitStack() as running:
        lab = running.enter_context(Lab(dump, "--at", adapters[0], "--at", adapters[1], sm=False))
        for adapter in adapters:
            lab.do("start-sm", adapter)
        terminal = running.enter_context(console(bench, lab, "soak", "set journal-size 1000000"))
        soak, memory, descriptors = Soak(lab, terminal), [], []
        start = time.monotonic()
        lab.do("drop", LOSS_PERCENT)
        for sample in range(1, SAMPLES + 1):
            soak.run_until(start + seconds * sample / SAMPLES)
            memory.append(megabytes(terminal))
            descriptors.append(soak.descriptors())
            bench.note(f"after {(time.monotonic() - start) / 60:.0f} minutes: {soak.faults:,} "
                       f"faults and repairs, {soak.replaced} nodes replaced, {soak.reports:,} "
                       f"Reports, {soak.restarts} SM restarts",
                       f"{memory[-1]:.1f} MB, {len(descriptors[-1])} descriptors")

        half = SAMPLES // 2
        bench.figure("growth of memory in the second half", memory[-1] - memory[half], " MB",
                     at_most=2)
        bench.figure("growth of descriptors in it", len(descriptors[-1]) - len(descriptors[half]),
                     at_most=0)
        bench.note("open at the end", ", ".join(descriptors[-1]))
        bench.note("the stores", ", ".join(f"{path.stat().st_size / 1e6:.1f} MB" for path in
                                           bench.folder.glob("soak/*/fabric.db")))
        terminal.command("fabric mlx5_0/1")
        terminal.command("now")
        start = time.monotonic()
        wait_until(lambda: not difference(lab, terminal, bench.folder, LOSS_PERCENT),
                   "the view", 300)
        bench.figure("then, until the view equals ibnetdiscover's", time.monotonic() - start, " s")
