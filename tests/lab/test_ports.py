"""The port state machine, rates and keys, as stock tools see them."""
import time

import pytest

from support.lab import KEEP_LIMITS, topology
from support.program import wait_until

LEAF = "pod00-leaf00"
TO_LEAF, TO_SPINE = "0,1", "0,1,5"
# A way to pod00-spine00 that avoids its link to LEAF.
AROUND = "0,1,6,2,5"


def info(lab, route, port, *options):
    return lab.fields("smpquery", *options, "-D", "portinfo", route, port)


def state(lab, route, port):
    fields = info(lab, route, port)
    return f"{fields['LinkState']}/{fields['PhysLinkState']}"


def wait_for(lab, route, port, wanted):
    wait_until(lambda: state(lab, route, port) == wanted, wanted)


def link_line(lab, node, port):
    lines = lab.tool("iblinkinfo", "-l").splitlines()
    return next(line for line in lines
                if node in line.split("==(")[0] and f" {port}[  ] ==(" in line)


def test_disable_and_enable_act_on_both_ends(lab):
    lab.tool("ibportstate", "-D", TO_LEAF, 5, "disable")
    assert (state(lab, TO_LEAF, 5), state(lab, AROUND, 1)) == ("Down/Disabled", "Down/Polling")
    wait_until(lambda: "num:128" in lab.sm_log, "trap 128")
    lab.tool("ibportstate", "-D", TO_LEAF, 5, "enable")
    wait_for(lab, TO_LEAF, 5, "Active/LinkUp")
    wait_for(lab, TO_SPINE, 1, "Active/LinkUp")


def test_without_a_manager_a_link_trains_to_init_and_no_further(start_lab):
    lab = start_lab(sm=False)
    lab.do("training 3600000")
    lab.tool("ibportstate", "-D", TO_LEAF, 5, "reset")
    assert state(lab, TO_LEAF, 5) == "Down/PortConfigurationTraining"
    assert lab.fields("smpquery", "-D", "switchinfo", TO_LEAF)["StateChange"] == "1"
    lab.do("training 1")
    lab.tool("ibportstate", "-D", TO_LEAF, 5, "reset")
    wait_for(lab, TO_LEAF, 5, "Initialize/LinkUp")
    assert lab.run("ibportstate", "-D", TO_LEAF, 5, "active").returncode
    lab.tool("ibportstate", "-D", TO_LEAF, 5, "arm")
    lab.tool("ibportstate", "-D", TO_LEAF, 5, "active")
    assert state(lab, TO_LEAF, 5) == "Active/LinkUp"


def test_no_reply_comes_over_a_path_that_the_set_has_cut(lab):
    assert lab.run("ibportstate", "-D", TO_SPINE, 1, "disable").returncode
    assert state(lab, AROUND, 1) == "Down/Disabled"


def test_a_down_port_shows_rates_that_mean_nothing(lab):
    lab.do("unplug", LEAF, 2)
    fields = info(lab, TO_LEAF, 2)
    assert (fields["LinkWidthActive"], fields["LinkSpeedExtActive"]) == ("1X", "No Extended Speed")


def test_rates_change_at_the_next_training(start_lab):
    lab = start_lab(sm_options=KEEP_LIMITS)
    for change, rate in [(["width", 1], "1x EDR"), (["espeed", 1], "1x FDR"),
                         (["espeed", 30], "1x FDR10"), (["fdr10", 0], "1x QDR"),
                         (["speed", 3], "1x DDR"), (["espeed", 31, "width", 255], "4x EDR")]:
        before = lab.show(LEAF, 2)
        lab.tool("ibportstate", "-D", TO_LEAF, 2, *change)
        assert lab.show(LEAF, 2) == before
        lab.tool("ibportstate", "-D", TO_LEAF, 2, "reset")
        lab.do("sweep")
        assert "{width} {speed}".format(**lab.show("node00001", 1)) == rate


@pytest.mark.parametrize("change", [["width", 8], ["espeed", 8], ["mtu", 6], ["arm"]])
def test_invalid_sets_are_rejected(lab, change):
    before = info(lab, TO_LEAF, 2)
    assert lab.run("ibportstate", "-D", TO_LEAF, 2, *change).returncode
    assert info(lab, TO_LEAF, 2) == before


def test_three_ways_to_be_slow(start_lab):
    lab = start_lab(sm_options=KEEP_LIMITS, before=[
        f"degrade {LEAF} 2 1xFDR", f"limit {LEAF} 3 FDR", "support node00003 1 FDR"])
    masks = {port: info(lab, TO_LEAF, port)["LinkSpeedExtEnabled"] for port in (2, 3, 4)}
    assert masks == {2: "14.0625 Gbps or 25.78125 Gbps", 3: "14.0625 Gbps", 4: masks[2]}
    assert "Could be 4X Could be 25.78125 Gbps" in link_line(lab, LEAF, 2)
    assert "Could be 25.78125 Gbps" in link_line(lab, LEAF, 3)
    assert "14.0625 Gbps" in link_line(lab, LEAF, 4) and "Could" not in link_line(lab, LEAF, 4)
    lab.do("degrade node00001 1 none")
    lab.do("sweep")
    assert "4X      25.78125 Gbps Active" in link_line(lab, LEAF, 2)


@pytest.mark.parametrize("stuck, shown", [("Init", "Initialize"), ("Armed", "Armed")])
def test_a_stuck_port(lab, stuck, shown):
    lab.do("stick", LEAF, 2, stuck)
    lab.do("sweep")
    assert state(lab, TO_LEAF, 2) == f"{shown}/LinkUp"
    assert lab.run("perfquery", "-t", 20, lab.lid("node00001"), 1).returncode
    lab.do("stick", LEAF, 2, "none")
    wait_for(lab, TO_LEAF, 2, "Active/LinkUp")


def test_a_link_flaps_as_often_as_told(lab):
    def falls():
        return lab.fields("perfquery", lab.lid(LEAF), 2)["LinkDownedCounter"]
    lab.do("training 0")
    lab.do("flap", LEAF, 2, "times=3", "down=10", "up=10")
    wait_until(lambda: falls() == "3" and state(lab, TO_LEAF, 2) == "Active/LinkUp")


def test_cables_are_pulled_put_back_and_moved(lab):
    lab.do("unplug", LEAF, 2)
    assert state(lab, TO_LEAF, 2) == "Down/Polling"
    lab.do_all([f"plug {LEAF} 2", "# comment", "", f"plug {LEAF} 3 pod00-spine00 8", "sweep"])
    assert "Active" in link_line(lab, LEAF, 2)
    assert "pod00-spine00" in link_line(lab, LEAF, 3)
    assert "node00002" not in lab.tool("ibhosts")


@pytest.mark.parametrize("level", [0, 1, 2])
def test_m_key_protection(start_lab, level):
    lab = start_lab(sm_options=["m_key 0x1234", f"m_key_protection_level {level}"])
    unkeyed = lab.run("smpquery", "-t", 10000 if level < 2 else 20, "-K", "-D", "portinfo",
                      TO_LEAF, 0)
    assert ("1234" in unkeyed.stdout, unkeyed.returncode == 0) == (level == 0, level < 2)
    # With so short a timeout, its Gets may fail before it has sent the Set.
    wait_until(lambda: lab.run("ibportstate", "-t", 50, "-D", TO_LEAF, 2, "disable").returncode
               and "Bad M_Key" in lab.sm_log, "trap 256")
    assert lab.show(LEAF, 2)["state"] == "Active"
    lab.tool("ibportstate", "-y", "0x1234", "-D", TO_LEAF, 2, "disable")
    assert lab.show(LEAF, 2)["phys"] == "Disabled"


def test_m_key_protection_lapses_with_its_lease(start_lab):
    lab = start_lab(sm_options=["m_key 0x1234", "m_key_protection_level 2", "m_key_lease_period 2",
                                "sweep_interval 1"])
    lab.do("stop-sm")
    wait_until(lambda: lab.run("smpquery", "-t", 20, "-D", "nodeinfo", TO_LEAF).returncode == 0)
    fields = info(lab, TO_LEAF, 0)
    assert fields["ProtectBits"] == "0" and fields["MkeyViolations"] != "0"


def test_lid_routed_packets_follow_the_tables(start_lab):
    cables = [("a", 1, "left", 1), ("b", 1, "right", 1), ("left", 2, "right", 2),
              ("left", 3, "right", 3)]
    lab = start_lab(topology(cables, {"left": 3, "right": 3}))
    lab.do("stop-sm")
    used = int(lab.tool("ibtracert", lab.lid("a"), lab.lid("b")).splitlines()[2][1])
    lab.do("unplug", "left", used)
    assert lab.run("smpquery", "-t", 20, "nodedesc", lab.lid("b")).returncode
    assert lab.tool("smpquery", "-D", "nodedesc", f"0,1,{5 - used},1").endswith(".b\n")
    assert "right" in lab.tool("smpquery", "-c", "nodedesc", lab.lid("left"), f"0,{5 - used}")
    lab.do("start-sm")
    assert lab.tool("smpquery", "nodedesc", lab.lid("b")).endswith(".b\n")


def test_latency_is_a_round_trip(start_lab):
    lab = start_lab("fattree:4x1", "--latency", 100000)
    started = time.monotonic()
    lab.tool("smpquery", "-D", "nodedesc", TO_LEAF)
    assert time.monotonic() - started >= 0.1
    assert lab.run("smpquery", "-t", 10, "-D", "nodedesc", TO_LEAF).returncode
