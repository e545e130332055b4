"""Commands on a live fabric, where their output or their state cannot be written."""
import os
import subprocess

import pytest

from support.paths import IBCONSOLE

DISABLE = ["disable", "pod00-leaf01", 2, "--yes"]


@pytest.fixture
def closed_pipe():
    reader, writer = os.pipe()
    os.close(reader)
    with os.fdopen(writer, "w") as pipe:
        yield pipe


def test_a_closed_pipe_ends_any_listing_quietly(lab, closed_pipe):
    for words in ("ports", "counters", "save -", "export prometheus", "events --follow"):
        assert "pipe" not in lab.ibconsole(*words.split(), stdout=closed_pipe, status=0).stderr
    assert lab.sets() == {}


def test_a_watcher_ends_with_its_reader_though_nothing_happens(lab):
    watcher = lab.popen(IBCONSOLE, "events", "--follow", "kind=never", stdout=subprocess.PIPE)
    assert watcher.stdout.readline().startswith(b"TIME")
    watcher.stdout.close()
    assert watcher.wait(timeout=60) == 0


def test_a_closed_pipe_does_not_keep_a_timed_change_from_reverting(lab, closed_pipe):
    lab.ibconsole(*DISABLE, "--for", "1s", stdout=closed_pipe, status=0)
    assert lab.sets() == {"directed Set PortInfo": 2}
    assert lab.show("pod00-leaf01", 2)["phys"] != "Disabled"


def test_with_a_read_only_home_it_reads_but_changes_nothing(lab):
    env = {"HOME": "/proc/self", "IBCONSOLE_STATE_DIR": "/proc/self/state"}
    assert len(lab.ibconsole.json("links", env=env)) == 32
    assert "/proc/self/state" in lab.ibconsole(*DISABLE, env=env, status=4).stderr
    assert lab.sets() == {}
