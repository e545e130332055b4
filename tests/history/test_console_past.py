"""The console in the past."""
import pytest

from support.recorded import query
from support.watcher import state_dir, wait_for_event, whole_journal

LEAF, PORT, HOST = "pod00-leaf01", 2, "node00005"
PAST = r"PAST \d{4}-\d\d-\d\d \d\d:\d\d:\d\d"


def record(lab, *steps):
    """A look from the shell before the steps, and after each."""
    for actions in ([], *steps):
        lab.do_all([*actions, "sweep"])
        lab.ibconsole("ports", status=0)


def live_console(lab, console, *options, **more):
    screen = console(*options, env=lab.env, **more)
    screen.wait_for("traps live(?!.*discovering)")
    screen.wait_until(lambda: list(state_dir().glob("*/fabric.db")) and query(
        "SELECT * FROM properties WHERE name = 'watched_until'"), "the picture to be saved")
    return screen


def test_steps_keep_the_selection_and_the_filter(lab, console):
    record(lab, [f"degrade {LEAF} 5 1x"], [f"unplug {LEAF} 5"], [f"replace {HOST}"])
    screen = live_console(lab, console)
    screen.command(f"filter node={LEAF}")
    screen.command(f"jump {LEAF} 5")
    screen.press("Space", "Up")
    screen.wait_selected(r"\* .* 5 +Down")
    for keys, row in ((",,", "Down"), (",", "Active.* 1x"), (",", "Active.* 4x"),
                      (".", "Active.* 1x")):
        screen.type(keys)
        screen.wait_for(PAST)
        screen.wait_selected(rf"\* .* 5 +{row}")
        screen.wait_for(f"filter: node={LEAF}")
    screen.press("=")
    screen.wait_for("traps live(?!.*discovering)")
    screen.wait_selected(r"\* .* 5 +Down")
    assert "PAST" not in screen.text()


def test_history_keeps_to_the_filter_or_else_to_the_latest_changes(lab, console):
    record(lab, [f"degrade {LEAF} {PORT} 1x"], ["degrade pod00-leaf03 1 2x"])
    query("WITH RECURSIVE n(i) AS (VALUES (1) UNION ALL SELECT i + 1 FROM n WHERE i < 6000)"
          " INSERT INTO changes SELECT time + i, guid, port, 150, i, i + 1 FROM n,"
          " (SELECT * FROM changes WHERE port > 0 ORDER BY rowid DESC LIMIT 1)")
    screen = live_console(lab, console, size=(120, 30))
    screen.press("H")
    screen.wait_for("changes before .* are left out")
    screen.press("q")
    screen.command(f"filter {HOST} speed=EDR")
    screen.press("H")
    screen.wait_for("speed=EDR does not apply to the history")
    screen.wait_for(f"history +{HOST}$")
    screen.wait_for(f"{HOST}.* width +4x +1x")
    assert "leaf03" not in screen.text() and "node00012" not in screen.text()


def test_an_event_leads_to_its_moment_while_the_fabric_is_still_watched(lab, console):
    screen = live_console(lab, console, variables={"NO_COLOR": "1"})
    for action, count in (("unplug", 1), ("plug", 2)):
        lab.do(action, LEAF, PORT)
        screen.wait_until(lambda: len(query(
            "SELECT * FROM changes WHERE fact = 103")) == count, "the change to be saved")
    screen.press("4")
    screen.command("filter kind=link_down")
    screen.wait_selected("→ Down")
    screen.press("@")
    screen.wait_for(PAST)
    screen.wait_for(r"^ \d\d:\d\d .*@.* \d\d:\d\d ! trouble")
    screen.wait_selected("→ Down")
    screen.press("2")
    screen.wait_for(rf" down.*\n +{LEAF} \[{PORT}\] to {HOST}")

    for line in (f"disable {LEAF} 1 --yes", "ack --all"):
        screen.command(line)
        screen.wait_for(r"not its past|cannot be changed in the past")
    assert not whole_journal("source=action")
    lab.do("unplug pod00-leaf02 6")
    wait_for_event(r"pod00-leaf02 \[6\].*→ Down")
    assert "leaf02" not in screen.text()
    screen.press("=")
    screen.wait_for(r"pod00-leaf02 \[6\].*→ Down")


def test_a_row_of_history_leads_to_its_moment_and_the_list_stays(lab, console):
    record(lab, [f"degrade {LEAF} 5 1x"], [f"unplug {LEAF} 5"])
    screen = live_console(lab, console)
    screen.press("H")
    screen.wait_selected(" peer | problem ")
    screen.press("Home")
    screen.wait_selected(rf"{LEAF} \[5\] .*width +4x +1x")
    screen.press("@")
    screen.wait_for(PAST)
    screen.wait_selected(rf"{LEAF} \[5\] .*width +4x +1x")
    screen.press("o")
    screen.wait_selected(r" 5 +Active.* 1x")
    screen.resize(160, 40)
    screen.command("details on")
    screen.wait_for(r"Changes until then.*\n.*\d +width: 4x → 1x")
    assert "Active → Down" not in screen.text()


def test_cables_in_the_past_say_why_they_are_not_ranked(lab, console):
    screen = live_console(lab, console)
    screen.command("at now")
    screen.wait_for(PAST)
    screen.press("7")
    screen.wait_for("unranked: history has no BER")


def test_a_timed_change_reverts_while_the_past_is_shown(lab, console):
    screen = live_console(lab, console)
    screen.command(f"disable {LEAF} 5 --for 5s --yes")
    screen.wait_for("reverts in")
    lab.wait_for_state(LEAF, 5, "Down")
    screen.command("at now")
    screen.wait_for(f"{PAST}.*reverts in")
    lab.wait_for_state(LEAF, 5)
    screen.wait_for("done, now")
    assert "PAST" in screen.text()


@pytest.mark.parametrize("keymap, earlier, now", [("vi", ["g", "-"], ["g", "="]),
                                                  ("emacs", ["C-x", "["], ["C-x", "="])])
def test_at_opens_the_console_and_sends_nothing(lab, console, keymap, earlier, now):
    record(lab, [f"unplug {LEAF} {PORT}"])
    lab.counts(reset=True)
    screen = console("--at", "now", "--keymap", keymap, env=lab.env)
    screen.wait_for(f"{PAST}.* 1 problem")
    screen.press(*earlier, *earlier)
    screen.wait_for(f"{PAST}.* no problems seen")
    screen.press(*earlier)
    screen.wait_for("the history begins here")
    screen.press(*now)
    screen.wait_for(f"{PAST}.* 1 problem")
    assert not any(lab.counts().values())


def test_a_saved_fabric_has_no_past(console, small_dump):
    screen = console("--load", small_dump)
    screen.wait_for("offline")
    screen.press(",")
    screen.wait_for("a saved fabric has no history")
