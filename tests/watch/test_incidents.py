"""One story for each incident."""
import re

from support.watcher import NO_PATROL, journal, wait_for_event
from support.program import wait_until


def texts(*words):
    return [event["text"] for event in journal(*words)]


def reports_told():
    return sum(event["count"] for event in journal("--all", "source=trap"))


def settle(lab):
    """Until every Report that the SM has sent is in the journal."""
    lab.do("sweep")
    # Reports are answered in order, so one that listings hide can mark the end.
    assert lab.ask("report", "admin", 66)["answered"] == 1
    wait_until(lambda: reports_told() >= lab.counts()["distinct responses"],
               "all Reports to be told")


def test_both_ends_of_a_link_make_one_event(lab, watch):
    watch(lab)
    lab.do("unplug pod00-leaf01 5")
    settle(lab)
    assert texts() == ["pod00-spine00 [2] to pod00-leaf01 [5]: Active → Down"]
    lab.do("plug pod00-leaf01 5")
    wait_for_event("Down → Active at 4x EDR")
    settle(lab)
    assert [event["trap"] for event in journal()] == [128, 128]


def test_a_link_that_comes_back_narrow_says_so(lab, watch):
    watch(lab)
    lab.do("unplug pod00-leaf01 2")
    wait_for_event("Active → Down")
    lab.do_all(["degrade pod00-leaf01 2 1x", "plug pod00-leaf01 2"])
    assert wait_for_event(
        "Down → Active at 1x EDR, below what both ends support")["severity"] == "warning"


def test_a_switch_that_dies_is_one_line_with_its_hosts(lab, watch):
    watch(lab, NO_PATROL)
    lab.do("power pod00-leaf02 off")
    settle(lab)
    [event] = journal()
    assert event[
        "text"] == "pod00-leaf02 is out of reach, with 4 hosts (node00008, node00009, node00010, …)"
    assert "node00011 is out of reach" in event["details"]
    assert "pod00-spine03 [3]: Down" in event["details"]
    assert len(journal("--all", "trap=65")) == 5

    lab.do("power pod00-leaf02 on")
    wait_for_event("pod00-leaf02 is back")
    settle(lab)
    assert len(journal()) == 2


def test_a_link_that_was_down_before_its_switch_died_returns_on_a_line_of_its_own(lab, watch):
    watcher = watch(lab, NO_PATROL)
    for action, told in [("unplug pod00-leaf03 1", "node00012: Active → Down"),
                         ("power pod00-leaf03 off", "is out of reach"),
                         ("power pod00-leaf03 on", "is back")]:
        lab.do(action)
        wait_for_event(told)
        settle(lab)
    lab.do_all(["stick pod00-leaf03 1 Init", "plug pod00-leaf03 1"])
    watcher.wait_for("node00012: Down → Init")
    # Freeing the link retrains it, which must not be seen as a fall.
    lab.do_all(["traps off", "training 0", "stick pod00-leaf03 1 none", "sweep", "traps on",
                "trap pod00-leaf03 128"])
    watcher.wait_for(r"node00012: Down → Active at 4x EDR \(amends the earlier line\)$")
    watcher.wait_for("node00012 joined the fabric")


def test_the_trap_of_a_change_made_just_before_the_start_is_no_riddle(lab, watch):
    lab.do("traps off")
    lab.ibconsole("disable", "pod00-leaf01", 5, "--yes", status=0)
    lab.do("sweep")
    watch(lab, NO_PATROL)
    lab.do_all(["traps on", "trap pod00-leaf01 128"])
    assert "reports the change" in wait_for_event("pod00-leaf01 reports", "--all")["text"]
    assert [event["kind"] for event in journal()] == ["change", "change_result"]


def test_a_vanished_adapter_is_not_blamed_on_its_switch(start_lab, watch):
    lab = start_lab("fattree:8x1", "--sm-at", "node00009")
    watch(lab, ["set patrol-interval 1s", "set patrol-rate 100"])
    wait_until(lambda: lab.counts()["directed Get NodeDescription"] > 24, "the patrol")
    lab.do("adapter remove")
    wait_for_event("our own link is lost")
    assert not [text for text in texts() if "stopped answering" in text]


def test_a_flapping_link_is_one_line_with_a_count(lab, watch):
    watch(lab)
    for _ in range(4):
        falls = len(texts("--all", "trap=65"))
        lab.do("unplug pod00-leaf03 1")
        wait_until(lambda: len(texts("--all", "trap=65")) > falls, "the host to leave")
        lab.do("plug pod00-leaf03 1")
        wait_until(lambda: len(texts("--all", "trap=64")) > falls, "the host to return")
    wait_for_event("now Active")
    assert texts() == ["pod00-leaf03 [1] to node00012: flapping, down 4 times; now Active"]


def test_a_port_that_was_disabled_does_not_count_as_flapping(lab, watch):
    watch(lab)
    for round_ in range(1, 4):
        lab.do("disable pod00-leaf03 1")
        wait_until(lambda: len(texts("kind=out_of_service")) == round_, "the host to leave")
        lab.do("enable pod00-leaf03 1")
        wait_until(lambda: len(texts("kind=in_service")) == round_, "the host to return")
    assert texts("kind=link_down") == ["pod00-leaf03 [1] to node00012: Active → Down (disabled)"
                                       ] * 3


def test_a_host_that_died_before_the_start_is_not_an_empty_port(lab):
    lab.ibconsole("ports", status=0)
    lab.do("power node00005 off")
    shown = lab.ibconsole("show", "node00005").stdout
    assert "pod00-leaf01" in shown and re.search("last seen", shown, re.IGNORECASE)
    assert "was node00005" in lab.ibconsole("ports", "node=pod00-leaf01", "port=2", status=0).stdout


def test_a_dead_switch_is_remembered_with_its_hosts(lab):
    lab.ibconsole("ports", status=0)
    lab.do("power pod00-leaf02 off")
    lab.ibconsole("ports", status=0)
    assert "pod00-leaf02" in lab.ibconsole("show", "node00009").stdout
    assert not lab.ibconsole.json("ports", "node=pod00-leaf02")


def test_a_replaced_adapter_is_not_missed(lab):
    lab.ibconsole("ports", status=0)
    guid = lab.do("replace node00005").strip()
    lab.wait_for_state("pod00-leaf01", 2)
    assert [node["node_guid"] for node in lab.ibconsole.json("nodes", "node00005")] == [guid]
