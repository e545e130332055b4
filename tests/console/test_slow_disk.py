"""While a change waits for the disk, traps are still shown and the change is still guarded."""
import contextlib
import os
import signal

import pytest

from support.changes import LEAF1, events, phys, wait_for_phys
from support.paths import BUILD_DIR
from support.program import wait_until


@pytest.fixture
def gate(tmp_path):
    return tmp_path / "gate"


@pytest.fixture
def start(lab, console, gate):
    def with_slow(file):
        preload = f"{lab.env['LD_PRELOAD']}:{BUILD_DIR}/tests/slow_disk.so"
        env = {**lab.env, "LD_PRELOAD": preload, "SLOW_FILE": file, "SLOW_GATE": str(gate)}
        screen = console(env=env, size=(140, 30))
        screen.wait_for("traps live(?!.*discovering)")
        return screen
    return with_slow


@contextlib.contextmanager
def held(gate, screen, command):
    """Within this, the command's first sync is waiting. Writing to the result makes it fail."""
    def reach_reader():
        with contextlib.suppress(OSError):
            return open(os.open(gate, os.O_WRONLY | os.O_NONBLOCK), "w")
    os.mkfifo(gate)
    screen.command(command)
    with wait_until(reach_reader, "the sync") as writer:
        gate.unlink()
        yield writer


@pytest.mark.parametrize("file", ["journal.jsonl", "ports.json"])
def test_traps_are_shown_and_the_change_is_judged_again(lab, start, gate, file):
    screen = start(file)
    with held(gate, screen, "disable node00005 --yes"):
        lab.do_all(["unplug pod00-leaf01 2", "unplug pod00-leaf02 1",
                    "plug pod00-leaf01 2 node00008 1"])
        screen.wait_for(r" 128 .*to node00008: .*led to node00005 before")
    screen.wait_for("has changed since this was confirmed")
    with held(gate, screen, "disable node00006 --yes"):
        assert not lab.sets()
    wait_for_phys(lab, LEAF1, 3, "Disabled")
    assert phys(lab, LEAF1, 2) == "LinkUp"


def test_a_change_whose_intent_is_not_on_disk_is_not_made(lab, start, gate):
    screen = start("journal.jsonl")
    with held(gate, screen, "disable node00005 --yes") as sync:
        sync.write("!")
    screen.wait_for("cannot be recorded is not made")
    wait_until(lambda: events(lab, "change_result"), "the result that follows the intent")
    assert not lab.sets()


@pytest.mark.parametrize("failure, state", [("!", "LinkUp"), ("", "Disabled")])
def test_a_keep_while_ending_counts_only_if_it_reaches_the_disk(lab, start, gate, failure, state):
    screen = start("ports.json")
    screen.command("disable node00005 --for 1h --yes")
    screen.wait_for("reverts in")
    with held(gate, screen, "keep") as sync:
        os.kill(screen.pid, signal.SIGTERM)
        lab.do("unplug pod00-leaf02 1")
        wait_until(lambda: events(lab, "link_down"), "the trap")
        sync.write(failure)
    screen.wait_exit()
    wait_for_phys(lab, LEAF1, 2, state)
    assert len(events(lab, "change_result")) == (2 if failure else 1)
