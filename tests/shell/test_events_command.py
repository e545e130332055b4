"""`events`: the journal's listing, the watcher and the hook, in the lab with OpenSM."""
import json
import signal
import subprocess
import sys
from datetime import datetime, timedelta, timezone

import pytest

from support.program import wait_until
from support.watcher import state_dir

LEAF = "pod00-leaf01"


class Hook:
    """A hook in Python, for which `log` is a file to append to."""

    def __init__(self, folder, code):
        program, self.log = folder / "the hook", folder / "hook;log"
        program.write_text(f"#!{sys.executable} -S\nimport sys, time\n"
                           f"log = open(sys.argv[1], 'a', buffering=1)\n{code}\n")
        program.chmod(0o755)
        self.log.touch()
        self.config = [f"""set hook "'{program}' '{self.log}'" """,
                       "set hook-filter kind=link_down"]

    def ports(self):
        return [json.loads(line)["port"] for line in self.log.read_text().splitlines()]


def unplug(lab, watchers, port):
    lab.do("unplug", LEAF, port)
    for watcher in watchers:
        watcher.wait_for(rf"{LEAF} \[{port}\]")


def follow(lab, *words):
    process = lab.popen(lab.ibconsole.path, "events", "-f", *words, stdout=subprocess.PIPE,
                        stderr=subprocess.PIPE, text=True)
    assert "traps are live" in process.stderr.readline()
    return process


def line(minute, text, **members):
    moment = datetime(2025, 3, 9) + timedelta(minutes=minute)
    return json.dumps({"time": f"{moment:%FT%T}Z", "version": 1, "severity": "info",
                       "source": "poll", "kind": "link_down", "text": text, **members})


def write_journal(lines, name="subnet-1/journal.jsonl"):
    (state_dir() / name).parent.mkdir(parents=True, exist_ok=True)
    (state_dir() / name).write_text("".join(f"{text}\n" for text in lines))


def test_a_line_reads_as_json_does(ibconsole):
    texts = ['a "b" \\', "\\\\", "→ é 😀", '"},{"text":"x']
    whole = line(0, "whole", port=7)
    damaged = [whole[:size] for size in range(1, len(whole))] + [
        whole + "}", whole.replace("03-09", "02-30"), whole.replace("whole", "\\q")]
    write_journal([line(0, text, port=7, later=None) + "\r" for text in texts] + ["", *damaged])
    assert [(row["text"], row["port"]) for row in ibconsole.json("events")] == [
        (text, 7) for text in texts]
    assert f" {len(damaged)} damaged lines" in ibconsole("events").stderr


def test_a_long_incident_folds_across_files_and_subnets_merge_by_time(ibconsole):
    falls = [line(minute, "fell", incident=1) for minute in range(0, 600, 9)]
    write_journal(falls, "subnet-1/journal.1.jsonl")
    write_journal([line(600, "flapping", incident=1, role="summary"), line(900, "last")])
    write_journal([line(700, "elsewhere")], "subnet-2/journal.jsonl")
    assert [row["text"] for row in ibconsole.json("events")] == ["flapping", "elsewhere", "last"]
    assert len(ibconsole.json("events", "fell")) == len(falls)
    assert len(ibconsole.json("events", "--all", "--since", "2025-03-09T09:50:00Z")) == 4


def test_the_console_lists_the_latest_and_filters_all(console, small_dump):
    write_journal(line(minute, f"event{minute}.") for minute in range(12000))
    screen = console("--load", small_dump)
    screen.wait_for("leaf10")
    screen.command("events")
    screen.wait_for("latest 5000 of 12000 lines")
    screen.wait_for("event11999")
    screen.press("g")
    screen.wait_for("event7000")
    screen.command("events event17.")
    screen.wait_for(r"poll .* event17\.")


def test_falls_are_recalled_by_their_number_not_from_the_text(lab):
    lab.ibconsole("nodes", status=0)
    folder, = state_dir().glob("subnet-*")
    write_journal([line(0, "reworded", time=f"{datetime.now(timezone.utc):%FT%T}Z", falls=300,
                        node_guid=lab.show(LEAF)["node_guid"], port=2)], folder / "journal.jsonl")
    assert "300 times" in lab.ibconsole("problems", status=1).stdout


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


def test_what_the_watcher_saw_is_listed_without_a_fabric(lab, ibconsole):
    watcher = follow(lab, "--format=json", "kind=link_down")
    lab.do("unplug", LEAF, 2)
    seen = json.loads(watcher.stdout.readline())
    watcher.terminate()
    assert watcher.wait(30) == 0

    down, = ibconsole.json("events", "kind=link_down")
    assert down["text"] == seen["text"] and down["text"] in ibconsole("events").stdout
    assert (down["node_guid"], down["port"]) == (lab.show(LEAF)["node_guid"], 2)
    assert down["peer"].startswith("node00005") and down["trap"] == 128
    age = datetime.now(timezone.utc) - datetime.strptime(down["time"], "%Y-%m-%dT%H:%M:%S.%f%z")
    assert 0 < age.total_seconds() < 600

    for words in (["node00005"], ["node[00004-00006]"], [f"node={LEAF}"], ["--since", "1h"],
                  ["--since", "2001-01-01"], ["time>1h"], ["severity>=warning"]):
        assert down in ibconsole.json("events", *words), words
    for words in (["node00006"], ["node=node00005"], ["--since", "2999-01-01 12:00"], ["time<1h"]):
        assert down not in ibconsole.json("events", *words), words

    later = follow(lab, "--format=json", "kind=link_down", "--since", "1h")
    assert json.loads(later.stdout.readline()) == down


def test_a_dead_switch_is_one_line_that_still_answers_for_its_hosts(lab, watch, ibconsole):
    watch(lab)
    lab.do("power", LEAF, "off")

    def kinds(*words):
        return [event["kind"] for event in ibconsole.json("events", *words)]
    wait_until(lambda: "switch_down" in kinds() and kinds("node00006"))
    assert kinds().count("switch_down") == 1 and "link_down" not in kinds()
    assert len(kinds("--all")) > len(kinds())


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_a_signal_ends_the_watcher_in_order(lab, watch, number):
    watcher = watch(lab)
    lab.counts(reset=True)
    assert watcher.stop(number) == 0
    assert any("InformInfo" in kind for kind in lab.counts())


def test_the_watcher_leaves_with_its_reader(lab):
    watcher = follow(lab)
    watcher.stdout.close()
    lab.do("unplug", LEAF, 1)
    assert watcher.wait(30) == 0 and not watcher.stderr.read()


def test_two_watchers_run_the_hook_once_and_hand_it_over(lab, watch, tmp_path):
    hook = Hook(tmp_path, "log.write(sys.stdin.read())")
    watchers = [watch(lab, hook.config), watch(lab, hook.config)]
    for port in (1, 2, 3):
        unplug(lab, watchers, port)
        wait_until(lambda: port in hook.ports(), "the hook")
        if port > 1:
            assert watchers.pop(0).stop() == 0
    assert hook.ports() == [1, 2, 3]


def test_a_hook_that_hangs_stalls_nothing_and_is_killed(lab, watch, tmp_path):
    hook = Hook(tmp_path, "time.sleep(20)")
    watcher = watch(lab, hook.config + ["set hook-timeout 1"])
    unplug(lab, [watcher], 1)
    lab.do("degrade", LEAF, 2, "1x")
    watcher.wait_for(rf"{LEAF} \[2\]")
    watcher.wait_for("hook: .*was killed")
    assert watcher.stop() == 0


def test_a_hook_that_fails_or_is_missing_is_reported(lab, watch, ibconsole, tmp_path):
    watcher = watch(lab, Hook(tmp_path, "sys.exit(7)").config)
    unplug(lab, [watcher], 1)
    watcher.wait_for("hook: .* 7")
    assert "no program '/nowhere'" in ibconsole("set", "hook", "/nowhere", status=2).stderr


def test_syslog(lab, watch):
    watch(lab, [], "--syslog")
    lab.do("unplug", LEAF, 1)
    line, = wait_until(lambda: [line for line in lab.syslog if "link_down" in line])
    daemon_warning = "<28>"
    assert line.startswith(daemon_warning) and f"{LEAF} [1]" in line
