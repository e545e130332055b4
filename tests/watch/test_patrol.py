"""What the patrol finds when no trap tells."""
import pytest

from support.lab import topology
from support.program import wait_until
from support.watcher import QUICK_PATROL, journal, wait_for_event


@pytest.fixture
def quiet_lab(start_lab, watch):
    lab = start_lab(sm=False)
    watch(lab, QUICK_PATROL, "-t", "100", live=False)
    return lab


def stories():
    return [event["text"] for event in journal("source=poll")]


def test_it_finds_a_lost_link_and_sets_nothing(quiet_lab):
    quiet_lab.do("unplug pod00-leaf02 3")
    assert wait_for_event(r"pod00-leaf02 \[3\] to node00010: Init → Down")["source"] == "poll"
    assert not quiet_lab.sets()


def test_it_finds_a_host_that_stops_answering(quiet_lab):
    quiet_lab.do("hang node00010")
    assert wait_for_event("to node00010: Init → silent node")["kind"] == "node_silent"
    quiet_lab.do("resume node00010")
    wait_for_event("to node00010: silent node → Init")


def test_a_hung_switch_is_blamed_and_not_what_lies_behind_it(quiet_lab):
    quiet_lab.do("hang pod00-spine00")
    wait_for_event("pod00-spine00 has stopped answering")
    quiet_lab.do("resume pod00-spine00")
    wait_for_event("pod00-spine00 is back")
    assert len(stories()) == 2


def test_it_goes_round_a_dead_link(quiet_lab):
    quiet_lab.do_all([f"unplug pod00-leaf00 {port}" for port in (5, 6, 7)])
    wait_until(lambda: len(stories()) == 3, "three links")
    quiet_lab.do("unplug pod00-leaf03 4")
    wait_for_event("to node00015: Init → Down")
    assert len(stories()) == 4


def test_it_finds_swapped_cables(quiet_lab):
    quiet_lab.do_all(["training 0", "unplug pod00-leaf01 1", "unplug pod00-leaf02 1",
                      "plug pod00-leaf01 1 node00008 1", "plug pod00-leaf02 1 node00004 1"])
    wait_for_event(r"pod00-leaf01 \[1\] to node00008: .* it led to node00004 before")
    wait_for_event(r"pod00-leaf02 \[1\] to node00004: .* it led to node00008 before")
    assert not journal("kind=duplicate_guid")


def test_it_finds_a_changed_lid(lab, watch):
    watch(lab, QUICK_PATROL)
    old = lab.lid("node00007")
    lab.do_all(["stop-sm", "lid node00007 999"])
    wait_for_event(f"node00007: LID {old} → 999")


def test_it_tells_a_duplicate_guid_from_a_moved_cable(quiet_lab):
    quiet_lab.do("replace node00009 like=node00004")
    assert wait_for_event("duplicate GUID")["node"] == "pod00-leaf02"


def test_it_waits_for_an_adapter_that_vanishes(quiet_lab):
    quiet_lab.do("adapter remove")
    wait_for_event("the local adapter .* has vanished")
    wait_for_event("pod00-leaf00 is out of reach")
    quiet_lab.do("adapter restore")
    wait_for_event("pod00-leaf00 is back, with 7 more switches and 15 hosts")


def test_it_does_not_wipe_what_a_save_has_just_learnt(start_lab, console, tmp_path):
    lab = start_lab(sm=False, before=["fault lose-request attribute=SwitchInfo node=pod00-leaf03"])
    (tmp_path / "config").write_text("\n".join(QUICK_PATROL) + "\n")
    screen = console("--config", tmp_path / "config", env=lab.env)
    screen.wait_for("16 hosts")
    screen.command(f"save {tmp_path / 'dump'}")
    wait_until((tmp_path / "dump").exists, "the dump")
    assert (tmp_path / "dump").read_text().count("enhanced port 0") == 7


@pytest.mark.parametrize("here, there", [("a", "b"), ("b", "a")])
def test_it_visits_the_other_of_two_adapters_back_to_back(start_lab, watch, here, there):
    lab = start_lab(topology([("a", 1, "b", 1)], {}), "--at", here, sm=False)
    watch(lab, QUICK_PATROL, live=False)
    lab.do("describe", there, "renamed")
    wait_for_event('is now called "renamed"')
