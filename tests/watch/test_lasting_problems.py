"""A problem does not end, nor lose its ack, just because its check can say nothing for a while."""
import re

import pytest

from support.lab import topology
from support.program import wait_until
from support.watcher import wait_for_event, whole_journal

TREE, LEAF = "fattree:8x1:NDR", "pod00-leaf01"
BYSTANDER = "pod00-leaf03"
OTHERS_LOSE_A_RAIL = [f"unplug leaf1 {host + 6}" for host in range(2, 6)]
OTHERS_ARE_OFF = OTHERS_LOSE_A_RAIL + [f"unplug leaf0 {host}" for host in range(2, 6)]
UNCROSS = ["unplug leaf0 7", "unplug leaf1 1", 'plug leaf0 1 "gpu1 mlx5_0" 1',
           'plug leaf1 7 "gpu1 mlx5_1" 1']


def pod(leaf_of=lambda host, rail: rail):
    """Five hosts with two rails, on two leaves under three spines. The admin has a third leaf."""
    leaves, spines = ["leaf0", "leaf1", BYSTANDER], ["spine0", "spine1", "spine2"]
    cables = [("admin mlx5_0", 1, BYSTANDER, 2), ("spare mlx5_0", 1, BYSTANDER, 1)]
    cables += [(leaf, up, spine, down)
               for down, leaf in enumerate(leaves, 1) for up, spine in enumerate(spines, 14)]
    cables += [(f"gpu{host} mlx5_{rail}", 1, leaves[leaf_of(host, rail)], host + 6 * rail)
               for host in range(1, 6) for rail in range(2)]
    return topology(cables, dict.fromkeys(leaves + spines, 16))


def crossed(host, rail):
    return rail ^ (host == 1)


def see_another_fault_through(lab):
    """By its end, all that came before has been judged several times."""
    lab.do("unplug", BYSTANDER, 1)
    wait_for_event(rf"^link_down at {BYSTANDER} \[1\]", "kind=problem")
    lab.do("plug", BYSTANDER, 1)
    wait_for_event(rf"^link_down has ended at {BYSTANDER} \[1\]", "kind=problem_ended")


def beginnings_and_ends(pattern):
    return [event["kind"] for event in whole_journal("--all", "kind=problem,problem_ended")
            if re.match(pattern, event["text"])]


@pytest.mark.parametrize("cabling, faults, problem, meanwhile, repair", [
    (pod(), ["unplug leaf1 7"], "missing_rail.* gpu1", ["power leaf1 off"],
     ["power leaf1 on", "plug leaf1 7"]),
    (pod(), ["unplug leaf0 14"], "few_uplinks.* leaf0", ["power spine0 off"],
     ["power spine0 on", "plug leaf0 14"]),
    (pod(), ["unplug leaf0 14"], "few_uplinks.* leaf0", ["power leaf0 off"],
     ["power leaf0 on", "plug leaf0 14"]),
    (pod(crossed), [], r"crossed_rails.* leaf1 \[1\]", UNCROSS[:1], UNCROSS[1:]),
    (pod(crossed), [], r"crossed_rails.* leaf1 \[1\]", OTHERS_LOSE_A_RAIL, UNCROSS),
    (pod(crossed), [], r"crossed_rails.* leaf1 \[1\]", OTHERS_ARE_OFF, UNCROSS),
    (pod(), ["disable leaf0 3"], r"disabled.* leaf0 \[3\]", ["power leaf0 off"],
     ["power leaf0 on", "enable leaf0 3"]),
    (TREE, [f"temperature {LEAF} 110"], f"switch_hardware.* {LEAF}", [f"power {LEAF} off"],
     [f"replace {LEAF}", f"power {LEAF} on"]),
    (TREE, [f"firmware {LEAF} 31.2010.1000"], f"firmware_mismatch.* {LEAF}", [f"power {LEAF} off"],
     [f"replace {LEAF}", f"power {LEAF} on"]),
], ids=["the others lose the rail", "the others lose the uplink", "the leaf is off",
        "a crossed host loses a rail", "the uncrossed hosts lose a rail",
        "the uncrossed hosts are off", "a disabled port's switch is off", "a hot switch is off",
        "an odd switch is off"])
def test_it_ends_only_with_a_repair(start_lab, watch, cabling, faults, problem, meanwhile, repair):
    lab = start_lab(cabling, *(word for fault in faults for word in ("--do", fault)))
    watch(lab)
    wait_until(lambda: beginnings_and_ends(problem))
    lab.do_all(meanwhile)
    see_another_fault_through(lab)
    assert beginnings_and_ends(problem) == ["problem"]
    lab.do_all(repair)
    wait_until(lambda: beginnings_and_ends(problem)[:2] == ["problem", "problem_ended"])


def test_a_link_stays_down_when_its_switch_dies(start_lab, watch):
    lab, problem = start_lab(pod()), r"link_down.* leaf0 \[14\]"
    watch(lab)
    lab.do("unplug leaf0 14")
    wait_until(lambda: beginnings_and_ends(problem))
    lab.do("power leaf0 off")
    see_another_fault_through(lab)
    assert beginnings_and_ends(problem) == ["problem"]
    lab.do_all(["power leaf0 on", "plug leaf0 14"])
    wait_until(lambda: beginnings_and_ends(problem) == ["problem", "problem_ended"])


def test_an_ack_of_crossed_rails_outlasts_a_lost_rail(start_lab):
    lab = start_lab(pod(crossed))

    def kinds():
        return {row["kind"] for row in
                lab.ibconsole.json("problems", "--related", "--interval", "0.1s", status=None)}

    lab.ibconsole("ack", "--all", "--interval", "0.1s", status=0)
    lab.do("unplug leaf0 7")
    assert "missing_rail" in kinds()
    lab.do("plug leaf0 7")
    wait_until(lambda: not {"missing_rail", "link_down", "stuck"} & kinds())
    assert kinds() == set()
