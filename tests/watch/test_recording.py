"""What a watcher tells of problems and of its own absence, and what it leaves in the store."""
import glob
import json
import signal
import time
from datetime import datetime

from support.program import wait_until
from support.recorded import query
from support.watcher import NO_PATROL, QUICK_PATROL, journal, wait_for_event, whole_journal

LEAF, PORT, HOST = "pod00-leaf01", 2, "node00005"
LINKED = 102


def kinds(*words):
    return [event["kind"] for event in whole_journal(*words)]


def linked_history(lab, port=PORT):
    return [new for [new] in query(
        "SELECT new FROM changes WHERE guid = ? AND port = ? AND fact = ? ORDER BY rowid",
        int(lab.show(LEAF)["node_guid"], 16), port, LINKED)]


def plug(lab, port=PORT):
    lab.do("plug", LEAF, port)
    lab.wait_for_state(LEAF, port)


def wait_for_counters():
    wait_until(lambda: query("SELECT * FROM properties WHERE name = 'counters_read_at'"))


def test_rising_errors_reach_the_hook_and_syslog_once(lab, watch, tmp_path):
    config = [f"set hook 'sh -c \"cat >> {tmp_path}/hooked\"'",
              "set hook-filter kind=problem,problem_ended"]
    first, _ = (watch(lab, config, "--syslog") for _ in range(2))
    wait_for_counters()
    lab.do(f"rates {LEAF} {PORT} symbol_errors=1000")
    wait_for_event(r"errors_rising at pod00-leaf01 \[2\] to node00005.*symbol errors \+")
    wait_until((tmp_path / "hooked").exists)
    first.stop()
    watch(lab, config, "--syslog")
    lab.do(f"rates {LEAF} {PORT} symbol_errors=0")
    lab.do("unplug", LEAF, PORT)
    plug(lab)
    wait_for_event("errors_rising has ended")
    wait_until(lambda: "has ended" in (tmp_path / "hooked").read_text())
    hooked = [json.loads(line) for line in (tmp_path / "hooked").read_text().splitlines()]
    assert [event["kind"] for event in hooked if "errors_rising" in event["text"]] == [
        "problem", "problem_ended"]
    wait_until(lambda: any("errors_rising has ended" in line for line in lab.syslog), "syslog")
    assert sum("errors_rising" in line for line in lab.syslog) == 2
    assert query("SELECT count(DISTINCT problem) FROM problems WHERE counters") == [(1,)]


def test_a_fault_with_an_event_of_its_own_is_one_line(lab, watch):
    watcher = watch(lab)
    lab.do("unplug", LEAF, PORT)
    wait_for_event("^link_down at pod00-leaf01", "kind=problem")
    plug(lab)
    wait_for_event("^link_down has ended", "kind=problem_ended")
    assert watcher.stop() == 0
    assert [kind for kind in kinds() if "service" not in kind] == [
        "watch_started", "link_down", "link_up", "watch_stopped"]


def test_a_dead_switch_is_one_problem_event_and_one_step_in_history(lab, watch):
    watch(lab)
    lab.do("power", LEAF, "off")
    wait_for_event("^node_gone at pod00-leaf01", "kind=problem")
    assert kinds("kind=problem") == ["problem"]
    assert query("SELECT count(DISTINCT time), count(*) FROM changes WHERE fact = 103") == [(1, 5)]
    assert query("SELECT count(*) FROM problems WHERE inside")[0][0] >= 4


def test_what_changed_unwatched_is_told_at_the_next_start(lab, watch):
    watcher = watch(lab)
    wait_for_event("watcher started")
    watcher.stop(signal.SIGKILL)
    lab.do("unplug", LEAF, PORT)
    lab.ibconsole("ports", status=0)
    lab.do("power", "pod00-leaf03", "off")
    lab.do("describe", "node00009", "gpu9 mlx5_0")
    lab.do("degrade", LEAF, 1, "1x")
    lab.wait_for_state(LEAF, 1)
    second = watch(lab)
    second.wait_for("nobody had watched since")
    wait_for_event("^node_gone", "kind=problem")
    second.stop()
    watch(lab)
    wait_until(lambda: kinds().count("watch_started") == 3)
    told = [event for event in journal() if "(unwatched, between " in event["text"]]
    assert sorted((event["kind"], event["node"]) for event in told) == [
        ("link_down", LEAF), ("rate_changed", LEAF), ("renamed", "gpu9 mlx5_0"),
        ("switch_down", "pod00-leaf03")]
    assert kinds().count("watch_stopped") == 1


def test_a_stale_watcher_does_not_write_over_what_is_newer(lab, watch):
    """Without an SM and a patrol, it learns of a change only from the journal or the store."""
    lab.do("stop-sm")
    watch(lab, NO_PATROL, live=False)
    wait_for_event("watcher started")
    lab.do("unplug", LEAF, PORT)
    lab.ibconsole("ports", status=0)
    lab.ibconsole("disable", LEAF, 3, "--yes", "--force")
    wait_for_event(r"pod00-leaf01 \[2\].*→ Down")
    wait_until(lambda: query("SELECT * FROM problems WHERE kind = 'link_down' AND port = 2"))
    assert linked_history(lab) == [0]


def test_two_watchers_a_kill_and_a_clock_set_back_leave_one_true_history(lab, watch):
    [library] = glob.glob("/usr/lib/*/faketime/libfaketimeMT.so.1")
    earlier = ["env", f"LD_PRELOAD={lab.env['LD_PRELOAD']}:{library}", "FAKETIME=-2h",
               "FAKETIME_DONT_FAKE_MONOTONIC=1"]
    first, second = watch(lab, QUICK_PATROL), watch(lab, QUICK_PATROL)
    expected = []

    def toggle():
        expected.append(len(expected) % 2)
        lab.do("plug" if expected[-1] else "unplug", LEAF, PORT)
        wait_until(lambda: len(linked_history(lab)) >= len(expected))
        wait_until(lambda: bool(query("SELECT * FROM problems WHERE kind = 'link_down' AND"
                                      " ended IS NULL")) != expected[-1])
    toggle()
    first.stop(signal.SIGKILL)
    toggle()
    second.stop(signal.SIGKILL)
    last = watch(lab, QUICK_PATROL, wrapper=earlier)
    toggle()
    toggle()
    last.stop()
    assert linked_history(lab) == expected
    for sql in ("SELECT time FROM changes ORDER BY rowid",
                "SELECT ended FROM looks ORDER BY rowid"):
        assert query(sql) == sorted(query(sql))
    assert not query("SELECT * FROM looks WHERE ended < began")
    assert not query("SELECT * FROM problems WHERE ended < began")


def test_a_look_covers_only_the_time_that_was_watched(lab, watch):
    def is_covered(moment):
        return bool(query("SELECT * FROM looks WHERE ? BETWEEN began AND ended", moment * 1e6))

    def moment_with_a_change(port):
        moment = time.time()
        lab.do("unplug", LEAF, port)
        wait_until(lambda: linked_history(lab, port))
        return moment
    watcher = watch(lab, QUICK_PATROL)
    wait_for_event("watcher started")
    watched = moment_with_a_change(1)
    watcher.process.send_signal(signal.SIGSTOP)
    suspended = time.time() + 2
    wait_until(lambda: time.time() > suspended + 1.5)
    watcher.process.send_signal(signal.SIGCONT)
    moment_with_a_change(2)
    lab.do("unplug", "admin", 1)
    wait_for_event("pod00-leaf00")
    cut_off = time.time()
    lab.do("plug", "admin", 1)
    wait_until(lambda: query("SELECT * FROM looks WHERE began > ? AND ended > began",
                             cut_off * 1e6))
    watched_again = moment_with_a_change(3)
    assert [is_covered(moment) for moment in (watched, suspended, cut_off, watched_again)] == [
        True, False, False, True]
    assert not query("SELECT * FROM changes JOIN nodes USING (guid) WHERE fact = 103 AND type = 2")


def problem_events(kind):
    return [event["kind"] for event in whole_journal("--all")
            if event["kind"].startswith("problem") and event["text"].startswith(kind)]


def see_a_new_fault_through(lab):
    """By its end, all that was wrong before has been judged several times."""
    lab.do("unplug pod00-leaf03 1")
    wait_for_event("^link_down at pod00-leaf03", "kind=problem")
    lab.do("plug pod00-leaf03 1")
    wait_for_event("^link_down has ended at pod00-leaf03", "kind=problem_ended")


def test_a_restart_does_not_end_a_high_ber(start_lab, watch):
    lab = start_lab("fattree:8x1:HDR")
    lab.do(f"ber {LEAF} {PORT} symbol=1e-9")
    lab.ibconsole("problems", "--interval", "0.1s", status=1)
    lab.counts(reset=True)
    watch(lab)
    wait_until(lambda: lab.counts().get("vendor Get Register", 0) > 64, "the readings")
    see_a_new_fault_through(lab)
    assert problem_events("high_ber") == ["problem"]


def flap(lab):
    for falls in range(1, 4):
        lab.do("unplug", LEAF, PORT)
        wait_until(lambda: linked_history(lab).count(0) == falls, "the fall")
        plug(lab)
        wait_until(lambda: linked_history(lab).count(1) == falls, "the return")
    wait_for_event("^flapping", "kind=problem")


def test_flapping_that_a_reset_has_ended_is_not_recalled(lab, watch):
    watcher = watch(lab)
    flap(lab)
    lab.ibconsole("reset", LEAF, PORT, "--yes", status=0)
    wait_for_event("^flapping has ended", "kind=problem_ended")
    watcher.stop()
    assert lab.ibconsole.json("problems", "kind=flapping", "--interval", "0.1s") == []


def test_a_fall_that_nobody_watched_does_not_end_flapping(lab, watch):
    watcher = watch(lab)
    flap(lab)
    watcher.stop()
    lab.do("unplug", LEAF, PORT)
    watcher = watch(lab)
    wait_for_event("link down .unwatched", "kind=link_down")
    watcher.stop()
    plug(lab)
    watcher = watch(lab)
    wait_for_event("link up .unwatched", "kind=link_up")
    watcher.stop()
    assert len(lab.ibconsole.json("problems", "kind=flapping", "--interval", "0.1s", status=1)) == 1


def test_a_switch_that_returns_is_not_stuck_at_once(lab, watch):
    watch(lab)
    lab.do("power", LEAF, "off")
    wait_for_event("^node_gone", "kind=problem")
    lab.do_all([f"stick {LEAF} {PORT} Init", f"power {LEAF} on"])
    back = wait_for_event(f"{LEAF} is back")
    see_a_new_fault_through(lab)
    for event in whole_journal("--all", "kind=problem"):
        waited = datetime.fromisoformat(event["time"]) - datetime.fromisoformat(back["time"])
        assert not event["text"].startswith("stuck") or waited.total_seconds() > 20
