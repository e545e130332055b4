"""Each trap in plain words, and what it makes ibconsole read."""
import pytest

from support.lab import KEEP_LIMITS, PATIENT
from support.program import wait_until
from support.watcher import NO_PATROL, journal, journal_path, wait_for_event


def gid(port_guid):
    return "00" * 6 + f"fe80000000000000{int(port_guid, 16):016x}"


def test_every_trap_is_told_with_names(lab, watch):
    watch(lab, NO_PATROL)
    leaf, one, two = (f"{lab.lid(name):04x}" for name in ("pod00-leaf01", "node00001", "node00002"))
    group = "00" * 6 + "ff12401bffff00000000000000000001"
    expected = [
        ("admin", 64, gid(lab.show("node00003", 1)["port_guid"]), "node00003 joined the fabric"),
        ("admin", 65, gid("0xabcdef"), "port fe80::ab:cdef left the fabric"),
        ("admin", 66, group, "multicast group ff12:401b:ffff::1 was created"),
        ("admin", 67, group, "multicast group ff12:401b:ffff::1 was deleted"),
        ("admin", 68, "00", "admin says that paths are no longer valid"),
        ("admin", 69, "00", "admin says that paths have been recomputed"),
        ("pod00-leaf01", 128, leaf,
         "pod00-leaf01 reports a link change, but its ports read as before"),
        ("pod00-leaf01", 129, f"0000{leaf}03",
         "pod00-leaf01 [3]: link integrity errors are over the threshold"),
        ("pod00-leaf01", 130, f"0000{leaf}04",
         "pod00-leaf01 [4]: buffer overruns are over the threshold"),
        ("pod00-leaf01", 131, f"0000{leaf}05",
         "pod00-leaf01 [5]: flow control updates have stopped"),
        ("node00001", 144, f"0000{one}0001000000000006",
         "node00001 reports a change of enabled widths, enabled speeds"),
        ("node00001", 145, f"0000{one}00000102030405060708",
         "node00001 reports the system image GUID 0x0102030405060708"),
        ("node00001", 256, f"0000{two}00000200001500000001",
         "node00001 refused a wrong M_Key: a Set of attribute 0x0015 from node00002"),
        ("node00002", 257, f"0000{one}{two}00008001",
         "node00002 dropped a packet with a wrong P_Key, from node00001 to node00002,"
         " in partition 0x8001"
         ),
        ("node00002", 258, f"0000{one}{two}12345678",
         "node00002 dropped a packet with a wrong Q_Key, from node00001 to node00002"),
        ("pod00-leaf01", 259, f"ffff{one}0bad8001" + "00" * 40 + f"{leaf}02",
         "pod00-leaf01 dropped a packet with a wrong P_Key at port 2, from node00001 to LID 2989,"
         " in partition 0x8001"),
        ("node00001", 300, "0102030405", "node00001 sent the unknown trap 300: 01020304 05"),
    ]
    for node, number, details, _ in expected:
        assert lab.ask("report", node, number, f"details={details}")["answered"] == 1
    wait_until(lambda: len(journal("--all")) >= len(expected), "all events")
    assert {(event["trap"], event["text"]) for event in journal("--all")} == {
        (number, text) for _, number, _, text in expected}
    assert {66, 67}.isdisjoint(event["trap"] for event in journal())


def test_a_vendors_notice_comes_through_the_sm_with_its_bytes(lab, watch):
    watch(lab, NO_PATROL)
    lab.do("trap pod00-leaf01 52000 vendor=0x2c9 details=deadbeef01")
    event = wait_for_event("vendor's notice")
    assert event["text"] == ("pod00-leaf01 sent a vendor's notice"
                             " (vendor 0x0002c9, device 0xcb20): deadbeef 01")
    assert event["trap"] is None


def test_the_key_in_a_bad_m_key_trap_is_never_kept(lab, watch):
    watcher = watch(lab, NO_PATROL)
    lab.do("trap node00001 256 details=0000000300000200001500000001" + "5ec2e75ec2e75ec2")
    wait_for_event("wrong M_Key")
    assert "5ec2e7" not in (journal_path().read_text() + watcher.text()).lower()


def test_repeats_of_a_report_are_all_answered_and_count_once(lab, watch):
    watch(lab, NO_PATROL)
    lab.do("report node00001 300 copies=4")
    lab.do("report node00001 301")
    wait_for_event("trap 301")
    assert [(event["trap"], event["count"]) for event in journal("--all")] == [(300, 1), (301, 1)]
    assert lab.counts()["sa ReportResp Notice"] == 5 and lab.counts()["distinct responses"] == 2


def test_a_link_trap_reads_only_its_switch(lab, watch):
    watch(lab, NO_PATROL, *PATIENT)
    lab.counts(reset=True)
    lab.do("unplug pod00-leaf01 2")
    wait_for_event("node00005 left the fabric")
    event = journal()[0]
    assert (event["trap"], event["node"], event["port"], event["peer"]) == (128, "pod00-leaf01", 2,
                                                                            "node00005 HCA-1")
    assert event["text"] == "pod00-leaf01 [2] to node00005: Active → Down"
    assert sum(n for kind, n in lab.counts().items() if kind.startswith("directed")) <= 8 + 10
    assert not lab.sets()


def test_trap_144_refreshes_the_description(start_lab, watch):
    lab = start_lab(sm_options=KEEP_LIMITS)
    watch(lab, NO_PATROL)
    lab.do("describe", "node00001", r"gpu\033[2J mlx5_0")
    assert wait_for_event(
        "is now called")["text"] == '"node00001 HCA-1" is now called "gpu?[2J mlx5_0"'


@pytest.mark.parametrize("number", [128, 257])
def test_a_storm_is_answered_and_accounted_for_with_few_reads(lab, watch, number):
    watcher = watch(lab, NO_PATROL)
    lab.counts(reset=True)
    assert lab.ask("storm", 5000, "rate=10000", f"number={number}") == {
        "sent": 5000,
        "answered": 5000
    }
    wait_until(lambda: sum(event["count"] for event in journal("--all")) == 5000,
               "all to be counted")
    assert sum(n for kind, n in lab.counts().items() if kind.startswith("directed")) < 1500
    assert len(journal()) <= 8
    assert watcher.stop() == 0
