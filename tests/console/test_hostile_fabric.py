"""On a fabric that misbehaves the console shows what is wrong, goes on, and writes nothing."""
from support.lab import topology


def tour_and_quit(lab, screen):
    screen.type("3456" + "1G")
    screen.press("Enter", "Escape")
    screen.command("quit")
    assert screen.wait_exit() == 0
    assert lab.sets() == {}


def test_every_kind_of_bad_reply_and_cabling_at_once(start_lab, console):
    lab = start_lab(sm=False, before=[
        "fault twice",
        "fault short size=100 node=node00005",
        "fault late ms=600000 node=node00006",
        "fault patch at=100 bytes=63 attribute=NodeInfo node=node00009",  # in by port 99 of 1
        "replace node00013 like=node00001",
        "plug pod00-spine00 7 pod00-spine00 8",
    ])
    screen = console("-t", "200", env=lab.env, size=(130, 40))
    screen.wait_for("8 switches +12 hosts +29 links")
    screen.press("2")
    for problem in (r"leaf01 \[2\] .*answers", r"leaf01 \[3\] .*answers",
                    r"leaf02 \[2\] .*nonsense", r"leaf03 \[2\] .*GUID of node00001"):
        screen.wait_for(problem)
    tour_and_quit(lab, screen)


def test_a_chain_longer_than_a_route(start_lab, console):
    cables = [("a", 1, "s1", 1)] + [(f"s{n}", 2, f"s{n + 1}", 1) for n in range(1, 70)]
    lab = start_lab(topology(cables, {f"s{n}": 2 for n in range(1, 71)}), sm=False)
    screen = console(env=lab.env, size=(130, 40))
    screen.wait_for("63 switches")
    screen.press("2")
    screen.wait_for(r"s63 \[2\] .*beyond 63 hops")
    tour_and_quit(lab, screen)


def test_the_adapter_vanishes_and_returns(lab, live):
    lab.do("adapter remove")
    live.wait_for("adapter mlx5_0 has vanished")
    live.wait_for(r"\A.* 0 switches")
    live.command("disable pod00-leaf01 2")
    live.wait_for(r"pod00-leaf01 \[2\] is out of reach")
    lab.do("adapter restore")
    live.wait_for(r"\A.*16 hosts .*traps live")
    tour_and_quit(lab, live)
