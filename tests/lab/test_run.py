"""Starting and ending a lab: it fails closed, and leaves nothing behind."""
import os
import shutil
import signal
import subprocess
from pathlib import Path

import pytest

from support.paths import LAB
from support.program import run, wait_until

SMALL = "fattree:4x1"


@pytest.fixture
def temporary(tmp_path, monkeypatch):
    """Where this test's labs keep their files: a path too long for a socket's address."""
    folder = tmp_path / ("long " * 25)
    folder.mkdir()
    monkeypatch.setenv("TMPDIR", str(folder))
    return folder


def in_lab(*command, options=(), **more):
    return run(LAB, "run", *options, SMALL, "--", *command, **more)


def processes_using(folder):
    """By name, all that were started with this TMPDIR."""
    found = {}
    for process in Path("/proc").glob("[0-9]*"):
        try:
            if f"TMPDIR={folder}\0".encode() in (process / "environ").read_bytes():
                found[(process / "comm").read_text().strip()] = int(process.name)
        except OSError:
            pass
    return found


@pytest.mark.parametrize("command, status", [
    (["true"], 0), (["sh", "-c", "exit 7"], 7), (["sh", "-c", "kill $$"], 143), (["/nowhere"], 127),
])
def test_the_commands_status_is_the_labs(temporary, command, status):
    in_lab(*command, status=status)
    assert not processes_using(temporary) and not list(temporary.iterdir())


def test_the_command_has_the_labs_input_and_output():
    assert in_lab("cat", input="text", status=0).stdout == "text"


@pytest.mark.parametrize("victim, number", [
    ("ibconsole-lab", signal.SIGTERM), ("ibconsole-lab", signal.SIGHUP),
    ("ibconsole-lab", signal.SIGKILL), ("group", signal.SIGKILL), ("lab-keeper", signal.SIGKILL),
])
def test_nothing_is_left_when_it_is_killed(temporary, victim, number):
    script = "setsid sleep 600 & exec tail -f /dev/null"
    with subprocess.Popen([LAB, "run", SMALL, "--", "sh", "-c", script],
                          start_new_session=True) as front:
        wait_until(lambda: {"opensm", "sleep", "tail"} <= set(processes_using(temporary)))
        os.kill(-front.pid if victim == "group" else processes_using(temporary)[victim], number)
    wait_until(lambda: not processes_using(temporary) and not list(temporary.iterdir()))
    assert front.returncode in (128 + number, -number)


def test_labs_run_side_by_side(start_lab):
    first, second = start_lab(SMALL), start_lab(SMALL)
    first.do("unplug node00001 1")
    assert "node00001" not in first.tool("ibhosts")
    assert "node00001" in second.tool("ibhosts")


def test_nothing_starts_if_the_library_cannot_be_preloaded(tmp_path, temporary):
    program = shutil.copy(LAB, tmp_path)
    (tmp_path / "ibconsole-lab-preload.so").write_text("not a library")
    witness = tmp_path / "witness"
    witness.write_text(f"#!/bin/sh\ntouch '{tmp_path}/started'\n")
    witness.chmod(0o755)
    done = run(program, "run", SMALL, "--", witness, status=3,
               env={**os.environ, "IBCONSOLE_OPENSM": str(witness)})
    assert "nothing was started" in done.stderr
    assert not (tmp_path / "started").exists() and not list(temporary.iterdir())


def test_it_runs_from_a_folder_with_a_space(tmp_path):
    folder = tmp_path / "my projects"
    folder.mkdir()
    shutil.copy(LAB.with_name("ibconsole-lab-preload.so"), folder)
    done = run(shutil.copy(LAB, folder), "run", SMALL, "--", "ibstat", "-l", status=0)
    assert done.stdout == "mlx5_0\n"


def test_a_set_id_command_is_refused(tmp_path):
    program = Path(shutil.copy(shutil.which("true"), tmp_path))
    program.chmod(0o4700)
    assert "set-ID" in in_lab(program, status=2).stderr


def test_opensm_is_bound_to_a_guid_that_no_port_has(temporary, start_lab):
    lab = start_lab(SMALL)
    words = Path(f"/proc/{processes_using(temporary)['opensm']}/cmdline").read_text().split("\0")
    guid = words[words.index("--guid") + 1]
    assert guid.startswith("0x02") and guid[3:] not in lab.tool("ibnetdiscover")


def test_state_stays_in_the_lab_unless_a_folder_is_set(temporary, monkeypatch):
    def state_folder():
        return in_lab("sh", "-c", 'cd "$IBCONSOLE_STATE_DIR" && pwd', status=0).stdout.strip()

    monkeypatch.setenv("IBCONSOLE_STATE_DIR", "/")
    assert state_folder() == "/"
    monkeypatch.delenv("IBCONSOLE_STATE_DIR")
    assert state_folder().startswith(str(temporary))


def test_an_opensm_that_fails_is_reported(tmp_path, monkeypatch):
    broken = tmp_path / "opensm"
    broken.write_text("#!/bin/sh\necho 'error while loading shared libraries' >&2\n")
    broken.chmod(0o755)
    monkeypatch.setenv("IBCONSOLE_OPENSM", str(broken))
    done = in_lab("echo", "ran", status=3)
    assert "error while loading" in done.stderr and not done.stdout


@pytest.mark.parametrize("words, cause", [
    (["run", SMALL], "usage"),
    (["run", "--latency", "-1", SMALL, "--", "true"], "usage"),
    (["run", "--speed", SMALL, "--", "true"], "--speed"),
    (["run", "/nowhere", "--", "true"], "/nowhere"),
    (["run", "fattree:5x1", "--", "true"], "even radix"),
    (["run", "fattree:0x0", "--", "true"], "even radix"),
    (["run", "fattree:64x64", "--", "true"], "a subnet has 49151"),
    (["run", "--at", "nobody", SMALL, "--", "true"], 'no node "nobody"'),
    (["run", "--do", "sweep", SMALL, "--", "true"], "needs a running lab"),
])
def test_bad_arguments(temporary, words, cause):
    assert cause in run(LAB, *words, status=2).stderr
    assert not list(temporary.iterdir())


def test_bad_actions_change_nothing(lab):
    before = lab.tool("iblinkinfo")
    for line, cause in [
        ("jump", 'no action "jump"'),
        ("unplug admin", "usage: unplug NODE PORT"),
        ("unplug admin 1 2", "usage: unplug NODE PORT"),
        ("unplug admin 2", "no port 2"),
        ("unplug adm 1", 'no node "adm"'),
        ("unplug pod00-spine00 8", "no cable"),
        ("plug pod00-spine00 8", "name a port"),
        ("degrade admin 1 3x", "not a rate"),
        ("traffic admin 1 101", "from 0 to 100"),
        ("counters admin 1 errors=1", "symbol_errors"),
        ("fault patch at=255 bytes=0000", "up to 1 byte"),
        ("start-sm admin", "runs there already"),
        ("storm 5 rate=0", "above 0"),
    ]:
        assert cause in lab.run(LAB, "do", *line.split(), status=2).stderr
    assert lab.tool("iblinkinfo") == before


def test_every_action_survives_missing_and_senseless_arguments(lab):
    names = [line.split()[0] for line in run(LAB, "--help").stdout.split("Actions:")[1].splitlines()
             if line[2:3].isalpha()]
    assert len(names) > 30
    for name in names:
        for words in ([], ["nobody", "x", "y"], ["node00001", "", "="]):
            if "-sm" not in name or words:
                assert lab.run(LAB, "do", name, *words).returncode in (0, 2), (name, words)


def test_do_needs_a_lab():
    assert "only inside" in run(LAB, "do", "sweep", status=3).stderr
