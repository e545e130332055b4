"""One bad cable, from the Problems view to a clean report."""
from support.changes import LEAF1, events, wait_for_phys
from support.program import wait_until

LEAF = "pod00-leaf01"


def test_one_bad_cable(lab, console):
    lab.do_all([f"cable {LEAF} 2 serial=OLD123", "cable node00005 1 serial=OLD123",
                f"rates {LEAF} 2 symbol_errors=500"])
    screen = console(env=lab.env, size=(150, 50))
    screen.wait_for("traps live(?!.*discovering)")
    screen.press("2")
    screen.wait_selected("(?s)(?=.*node00005).*symbol errors")

    screen.press("T")
    screen.wait_for(rf"End A +{LEAF} port 2(?s:.*)serial OLD123(?s:.*)Fault +.*symbol errors")
    screen.press("q")
    screen.wait_selected("node00005")

    screen.press("t")
    screen.wait_for("Tab adds a reason")
    screen.press("Tab")
    screen.type("bay 7, ticket 4411\r")
    screen.wait_for("Reason: bay 7, ticket 4411")
    screen.confirm()
    wait_for_phys(lab, LEAF1, 2, "Disabled")
    screen.wait_for("done, now Down/Disabled")
    assert events(lab, "change")[0]["reason"] == "bay 7, ticket 4411"

    lab.do_all([f"unplug {LEAF} 2", f"rates {LEAF} 2 symbol_errors=0", f"plug {LEAF} 2",
                f"cable {LEAF} 2 serial=NEW456", "cable node00005 1 serial=NEW456"])
    screen.wait_selected("(?s)(?=.*node00005).*disabled")
    screen.press("t")
    screen.confirm()
    screen.wait_for("enable .*done, now Active")

    screen.command("verify node00005 --interval 0.5s")
    screen.wait_for(r"PASS .*node00005(?s:.*)NEW456,\s+changed\s+from\s+OLD123")
    screen.press("q")
    screen.wait_for("no problems")

    screen.press("A")
    screen.wait_for(r"Result: No check failed(?s:.*)\| errors \| 32 \| 0 \| 0 \|")
    wait_until(lambda: lab.ibconsole("--at", "now", "problems").returncode == 0, "the record")
    assert "No check failed" in lab.ibconsole("report", "--interval", "0.2s", status=0).stdout


def test_the_key_verifies_the_selected_link(lab, console):
    lab.do_all([f"unplug {LEAF} 2", f"degrade {LEAF} 2 1x", f"plug {LEAF} 2", "sweep"])
    screen = console(env=lab.env)
    screen.wait_for("traps live(?!.*discovering)")
    screen.press("2")
    screen.wait_selected("node00005")
    screen.press("V")
    screen.wait_for("watching 1 link for 10 s")
    screen.press("C-l")
    screen.wait_for("`verify` is running")
    screen.wait_for(rf"FAIL +{LEAF} \[2\] to node00005 \[1\]: runs at 1x")
