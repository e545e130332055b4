"""Faults of whole nodes, their counters, and subnet managers."""
import random

import pytest

from support.program import wait_until

LEAF = "pod00-leaf01"
TO_LEAF = "0,1,5,2"


def is_silent(lab, route):
    return lab.run("smpquery", "-t", 20, "-D", "nodeinfo", route).returncode != 0


def counters(lab, *options, node=LEAF, port=2):
    return lab.fields("perfquery", *options, lab.lid(node), port)


def test_a_switch_loses_its_settings_with_its_power(lab):
    lid = lab.lid(LEAF)
    lab.do("disable", LEAF, 2)
    lab.do("power", LEAF, "off")
    assert LEAF not in lab.tool("ibswitches")
    lab.do("power", LEAF, "on")
    lab.do("sweep")
    assert lab.fields("smpquery", "portinfo", lid, 2)["LinkState"] == "Active"
    lab.do_all([f"disable {LEAF} 2", f"reboot {LEAF}"])
    lab.wait_for_state("node00005", 1)


def test_a_hung_switch_forwards_by_lid_but_not_by_directed_route(lab):
    lab.do("stop-sm")
    lab.do("hang", LEAF)
    assert is_silent(lab, TO_LEAF) and is_silent(lab, f"{TO_LEAF},2")
    assert "node00005" in lab.tool("smpquery", "nodedesc", lab.lid("node00005"))
    lab.do("resume", LEAF)
    assert "node00005" in lab.tool("smpquery", "-D", "nodedesc", f"{TO_LEAF},2")


def test_a_replaced_node_has_another_guid(lab):
    old, new = lab.show(LEAF)["node_guid"], lab.do("replace", LEAF).strip()
    lab.do("sweep")
    records = lab.tool("saquery", "NR")
    assert new in records and old not in records
    lab.do("stop-sm")
    lab.do("replace node00001 like=node00002")
    lab.wait_for_state("node00001", 1, "Init")
    twins = [lab.fields("smpquery", "-D", "nodeinfo", f"0,1,{port}") for port in (2, 3)]
    assert twins[0] == twins[1]


def test_a_new_description_reaches_the_manager_unless_traps_are_off(lab):
    lab.do("traps off node00001")
    lab.do("describe node00001 unheard")
    lab.do("describe node00002 heard\\\\041")
    wait_until(lambda: "heard!" in lab.tool("saquery", "NR"))
    assert "unheard" in lab.tool("ibhosts")
    assert "num:144 (CapabilityMask" in lab.sm_log
    assert f"from LID:{lab.lid('node00001')} " not in lab.sm_log


def test_a_changed_lid(lab):
    lab.do("stop-sm")
    lab.do("lid node00001 3")
    assert lab.fields("smpquery", "-D", "portinfo", "0,1,2", 1)["Lid"] == "3"


def test_a_trap_is_repeated_until_a_manager_represses_it(lab):
    lab.do("stop-sm")
    lab.do("unplug", LEAF, 2)
    lab.do("start-sm")
    wait_until(lambda: f"Producer:2 (Switch) from LID:{lab.lid(LEAF)} " in lab.sm_log)


def test_counters_saturate_and_are_reset_apart(lab):
    lab.do("counters", LEAF, 2, "symbol_errors=70000", "integrity_errors=16", f"xmit_data={2**40}")
    lab.do("counters", LEAF, 3, "rcv_errors=5", "xmit_wait=7")
    names = ("SymbolErrorCounter", "LocalLinkIntegrityErrors", "PortXmitData")
    assert [counters(lab)[name] for name in names] == ["65535", "15", str(2**32 - 1)]
    assert [counters(lab, "-x")[name] for name in names] == ["70000", "16", str(2**40)]
    assert counters(lab, port=255)["PortRcvErrors"] == "5"
    counters(lab, "-R")
    assert (counters(lab)["PortXmitData"], counters(lab, "-x")["PortXmitData"]) == ("0", str(2**40))
    counters(lab, "-x", "-R")
    assert [counters(lab, "-x")[name] for name in names] == ["0", "0", "0"]
    assert counters(lab, port=3)["PortXmitWait"] == "7"


def test_rates_and_traffic_move_the_counters_at_both_ends(lab):
    lab.do("rates", LEAF, 2, "symbol_errors=1000")
    lab.do("traffic", LEAF, 2, 50)
    wait_until(lambda: int(counters(lab)["SymbolErrorCounter"]) > 10)
    assert int(counters(lab, "-x", node="node00005", port=1)["PortRcvData"]) > 10**6
    assert counters(lab, "-x")["PortRcvData"] == "0"


@pytest.mark.parametrize("agent, basic, extended, extended_errors", [
    ("full", True, True, True),
    ("redirect", True, True, True),
    ("extended", True, True, False),
    ("basic", True, False, False),
    ("none", False, False, False),
    ("silent", False, False, False),
    ("full sl=3", False, False, False),
])
def test_kinds_of_performance_agent(lab, agent, basic, extended, extended_errors):
    lab.do(f"pma {LEAF} {agent}")
    timeout = 10000 if basic else 20
    plain, wide = (lab.run("perfquery", "-t", timeout, *options, lab.lid(LEAF), 2).stdout
                   for options in ([], ["-x"]))
    assert ["PortXmitData" in plain, "PortXmitData" in wide, "SymbolError" in wide] == [
        basic, extended, extended_errors]


def test_managers_restart_move_and_fail_over(lab):
    def master():
        return lab.run("sminfo").stdout

    lab.do("restart-sm")
    assert lab.sm_log.count("Entering MASTER") == 2
    lab.do("move-sm node00007")
    wait_until(lambda: f"sm lid {lab.lid('node00007')} " in master())
    lab.do("start-sm", "node00009")
    wait_until(lambda: "SMINFO_STANDBY" in lab.run("sminfo", lab.lid("node00009")).stdout)
    lab.do("stop-sm node00007")
    wait_until(lambda: f"sm lid {lab.lid('node00009')} " in master() and "MASTER" in master())
    lab.do("stop-sm")
    assert "MASTER" not in master()


def test_two_masters(lab):
    lab.do("restart-sm", "ignore_other_sm TRUE")
    lab.do("start-sm", "node00009", "ignore_other_sm TRUE")
    for node in ("admin", "node00009"):
        assert "SMINFO_MASTER" in lab.tool("sminfo", lab.lid(node))


def test_the_fabric_heals_after_random_faults(lab):
    before = sorted(lab.tool("iblinkinfo", "-l").splitlines())
    dice = random.Random(1)
    switches = [f"pod00-{tier}0{n}" for tier in ("leaf", "spine") for n in range(4)]
    faults = ["unplug {} {}", "plug {} {}", "disable {} {}", "enable {} {}", "degrade {} {} 1x",
              "flap {} {} down=1 up=1", "stick {} {} Init", "hang {}", "reboot {}", "power {} off"]
    repairs = ["flap {} {} times=0", "plug {} {}", "enable {} {}", "degrade {} {} none",
               "stick {} {} none", "resume {}", "power {} on"]
    lab.do("training 1")
    lab.do_all(dice.choice(faults).format(dice.choice(switches), dice.randint(1, 4))
               for _ in range(500))
    lab.do_all(repair.format(switch, port)
               for repair in repairs for switch in switches for port in range(1, 5))
    lab.do("sweep")
    assert sorted(lab.tool("iblinkinfo", "-l").splitlines()) == before
