"""`events`: the journal's listing, the watcher and the hook, in the lab with OpenSM."""
import json
import signal
import subprocess
import sys
from datetime import datetime, timezone

import pytest

from support.program import wait_until

LEAF = "pod00-leaf01"


def events_in(path):
    text = path.read_text() if path.exists() else ""
    return [json.loads(line) for line in text.splitlines(keepends=True) if line.endswith("\n")]


class Watcher:
    def __init__(self, lab, path, *words):
        self.path, self.errors = path, path.with_suffix(".errors")
        with path.open("w") as output, self.errors.open("w") as errors:
            self.process = lab.popen(lab.ibconsole.path, "events", "--follow", "--format=json",
                                     *words, stdout=output, stderr=errors)
        wait_until(lambda: "watching" in self.errors.read_text(), "the watcher to start")

    def wait_for(self, **wanted):
        return wait_until(lambda: [event for event in events_in(self.path)
                                   if wanted.items() <= event.items()], f"an event with {wanted}")

    def stop(self, number=signal.SIGTERM):
        self.process.send_signal(number)
        return self.process.wait(30)


@pytest.fixture
def watch(lab, tmp_path):
    watchers = []

    def start(*words):
        watchers.append(Watcher(lab, tmp_path / f"watcher{len(watchers)}.json", *words))
        return watchers[-1]
    return start


@pytest.fixture
def with_hook(tmp_path):
    """Gives the options for a hook that runs this Python, in which `log` is a file to append to."""
    def configure(code, *more_lines):
        program = tmp_path / "the hook"
        program.write_text(f"#!{sys.executable} -S\nimport sys, time\n"
                           f"log = open(sys.argv[1], 'a', buffering=1)\n{code}\n")
        program.chmod(0o755)
        lines = [f"""set hook "'{program}' '{tmp_path}/hook;log'" """,
                 "set hook-filter kind=link_down", *more_lines]
        (tmp_path / "config").write_text("\n".join(lines))
        return "--config", tmp_path / "config"
    configure.log = tmp_path / "hook;log"
    return configure


def unplug(lab, watchers, port):
    lab.do("unplug", LEAF, port)
    for watcher in watchers:
        watcher.wait_for(kind="link_down", port=port)


def test_an_empty_journal_needs_no_fabric(ibconsole):
    done = ibconsole("events", "--format", "json", status=0)
    assert not done.stdout and "no journal" in done.stderr


@pytest.mark.parametrize("words, complaint", [
    (["--since", "yesterday"], "neither a duration"),
    (["--follow"], "needs a live fabric"),
    (["--syslog"], "needs --follow"),
])
def test_bad_usage(saved, words, complaint):
    assert complaint in saved("events", *words, status=2).stderr


def test_what_the_watcher_saw_is_listed_without_a_fabric(lab, watch, ibconsole):
    watcher = watch()
    unplug(lab, [watcher], 2)
    assert watcher.stop() == 0

    down, = ibconsole.json("events", "kind=link_down")
    assert down in events_in(watcher.path)
    assert (down["node_guid"], down["port"]) == (lab.show(LEAF)["node_guid"], 2)
    assert down["peer"].startswith("node00005") and down["trap"] == 128
    age = datetime.now(timezone.utc) - datetime.strptime(down["time"], "%Y-%m-%dT%H:%M:%S.%f%z")
    assert 0 < age.total_seconds() < 600

    for words in (["node00005"], ["node[00004-00006]"], [f"node={LEAF}"], ["--since", "1h"],
                  ["--since", "2001-01-01"], ["time>1h"], ["severity>=warning"]):
        assert down in ibconsole.json("events", *words), words
    for words in (["node00006"], ["node=node00005"], ["--since", "2999-01-01 12:00"], ["time<1h"]):
        assert down not in ibconsole.json("events", *words), words
    assert down["text"] in ibconsole("events").stdout
    assert watch("--since", "1h").wait_for(kind="link_down") == [down]


def test_a_dead_switch_is_one_line_that_still_answers_for_its_hosts(lab, watch, ibconsole):
    watcher = watch()
    lab.do("power", LEAF, "off")
    watcher.wait_for(kind="switch_down")
    watcher.stop()
    troubles = ibconsole.json("events", "severity>=warning")
    kinds = [event["kind"] for event in ibconsole.json("events")]
    assert kinds.count("switch_down") == 1 and "link_down" not in kinds, troubles
    assert len(ibconsole.json("events", "--all")) > len(kinds)
    assert ibconsole.json("events", "node00006")


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGHUP])
def test_a_signal_ends_the_watcher_in_order(lab, watch, number):
    watcher = watch()
    subscriptions = lab.counts(reset=True)
    assert watcher.stop(number) == 0
    assert any("InformInfo" in kind for kind in lab.counts()), subscriptions


def test_the_watcher_leaves_with_its_reader(lab):
    watcher = lab.popen(lab.ibconsole.path, "events", "-f", stdout=subprocess.PIPE,
                        stderr=subprocess.PIPE, text=True)
    assert "watching" in watcher.stderr.readline()
    watcher.stdout.close()
    lab.do("unplug", LEAF, 1)
    assert watcher.wait(30) == 0 and not watcher.stderr.read()


def test_two_watchers_run_the_hook_once_and_hand_it_over(lab, watch, with_hook):
    options = with_hook("log.write(sys.stdin.read())")
    watchers = [watch(*options), watch(*options)]
    for port in (1, 2, 3):
        unplug(lab, watchers, port)
        wait_until(lambda: any(event["port"] == port for event in events_in(with_hook.log)))
        if port > 1:
            assert watchers.pop(0).stop() == 0
    assert [event["port"] for event in events_in(with_hook.log)] == [1, 2, 3]


def test_a_hook_that_hangs_stalls_nothing_and_is_killed(lab, watch, with_hook):
    watcher = watch(*with_hook("log.write('{}\\n'); time.sleep(600)", "set hook-timeout 1"))
    for port in (1, 2):
        unplug(lab, [watcher], port)
    wait_until(lambda: "was killed" in watcher.errors.read_text())


def test_a_hook_that_fails_or_is_missing_is_reported(lab, watch, with_hook, ibconsole, tmp_path):
    watcher = watch(*with_hook("sys.exit(7)"))
    unplug(lab, [watcher], 1)
    wait_until(lambda: "hook: " in watcher.errors.read_text() and "7" in watcher.errors.read_text())
    assert "no program '/nowhere'" in ibconsole("set", "hook", "/nowhere", status=2).stderr
