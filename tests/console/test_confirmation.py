"""Nothing but a deliberate answer to a question in plain sight changes a port."""
import pytest

QUESTION = r"Go ahead\? \[y/N\]"


@pytest.fixture
def on_host(live):
    live.command("jump node00001")
    live.wait_selected("node00001")
    return live


def test_anything_but_y_says_no(lab, on_host):
    for key in ("Enter", "n", "Escape", "t", "C-c"):
        on_host.press("t")
        on_host.wait_for(QUESTION)
        on_host.press(key)
        on_host.wait_gone(QUESTION)
    assert on_host.status is None
    assert lab.sets() == {}


def test_typing_ahead_and_pasting_never_confirm(lab, on_host):
    on_host.type("tyyy")
    on_host.wait_for(QUESTION)
    on_host.paste("y")
    on_host.paste("y\n", bracketed=False)
    on_host.wait_gone(QUESTION)

    on_host.paste(":disable node00001 --yes\n")
    on_host.wait_for("a paste is taken only at a prompt")
    on_host.press(":")
    on_host.paste("disable node00001 --yes\nmore")
    on_host.wait_for("^:disable node00001 --yes more$")
    assert lab.sets() == {}


def test_forcing_takes_the_typed_word(lab, on_host):
    on_host.press("Space", "Space", "t")
    on_host.wait_for('Type "force"')
    on_host.press("y", "Enter")
    on_host.wait_for("Not that")
    on_host.paste("force\n")
    on_host.paste("force\n", bracketed=False)
    on_host.wait_gone("Not that")
    assert lab.sets() == {}

    on_host.confirm("force")
    lab.wait_for_state("pod00-leaf00", 2, "Down")
    lab.wait_for_state("pod00-leaf00", 3, "Down")


def test_long_question_scrolls_and_names_marks_out_of_sight(lab, live):
    live.command("filter node0")
    live.press("*")
    live.resize(80, 12)
    live.wait_for(r"\A.*traps live.*\n(.*\n){10} \? help")
    live.press("t")
    pages = [live.wait_for(r"lines 1-(\d+) of (\d+)")]
    while pages[-1][1] != pages[-1][2]:
        live.press("PageDown")
        pages.append(live.wait_for(rf"lines \d+-(?!{pages[-1][1]} )(\d+) of (\d+)"))
    assert any("out of sight" in page.string for page in pages)
    live.press("Escape")
    live.wait_gone("lines ")
    assert lab.sets() == {}


def test_question_that_cannot_be_seen_cannot_be_confirmed(lab, on_host):
    on_host.press("t")
    on_host.wait_for(QUESTION)
    on_host.resize(18, 3)
    on_host.wait_for("too small")
    on_host.press("y", "Escape")
    on_host.resize(80, 24)
    on_host.wait_for("q quit")
    assert lab.sets() == {}
