"""Test traps, through OpenSM and back."""
import re
import subprocess

from support.changes import change, events
from support.paths import IBCONSOLE
from support.program import wait_until

FORCED = {"link_speed_enabled_change": 144, "sys_image_guid_change": 145, "mkey_lid": 256,
          "mkey_dr": 256, "pkey": 257, "qkey": 258}


def test_default_trap_comes_back(start_lab):
    lab = start_lab("fattree:8x1", "--sm-at", "node00009")
    said = lab.ibconsole("sendtrap", status=0).stdout
    assert re.fullmatch(r"trap 144 \S+ came back as a Report after [\d.]+ ms\n", said)
    assert "num:144" in lab.sm_log
    assert len(events(lab, "test_trap")) == len(events(lab, "test_trap_result")) == 1


def test_other_traps_need_force_and_leave_the_sa_as_it_was(lab):
    before = lab.tool("saquery", "NR")
    for name, number in FORCED.items():
        assert "--force" in lab.ibconsole("sendtrap", name, status=4).stderr
        assert f"trap {number} ({name}) came back" in change(lab, "sendtrap", name, "--force")
    assert "OpenSM sends none" in change(lab, "sendtrap", "local_link_integrity", "--force")
    assert lab.tool("saquery", "NR") == before
    assert "node_desc_change" in lab.ibconsole("sendtrap", "nonsense", status=2).stderr


def test_works_while_another_ibconsole_has_the_reports(lab):
    lab.popen(IBCONSOLE, "events", "--follow", stdout=subprocess.DEVNULL)
    wait_until(lambda: "trap_num" in lab.tool("saquery", "--smkey", 1, "IIR"), "the subscription")
    assert "came back" in lab.ibconsole("sendtrap", status=0).stdout


def test_trap_that_does_not_come_back_fails(lab):
    lab.do("fault lose-request method=Trap")
    assert "no Report came" in lab.ibconsole("-t", 100, "sendtrap", status=4).stderr


def test_without_an_sm_nothing_is_sent(start_lab):
    assert "no SM" in start_lab(sm=False).ibconsole("sendtrap", status=4).stderr
