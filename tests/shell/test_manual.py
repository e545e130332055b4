"""The reference, the man pages, the shells' completion and the recipes."""
import os
import re
import shutil

import pytest

from support.paths import BUILD_DIR, IBCONSOLE, LAB, ROOT

DOCS = ROOT / "docs"
COMPLETION = ROOT / "contrib" / "completion"


@pytest.fixture(autouse=True)
def installed(monkeypatch):
    monkeypatch.setenv("PATH", f"{IBCONSOLE.parent}:{LAB.parent}:{os.environ['PATH']}")


def test_the_reference_is_current(ibconsole):
    assert ibconsole("reference", "markdown", status=0).stdout == (
        DOCS / "reference.md").read_text(), "run: ibconsole reference markdown > docs/reference.md"


@pytest.mark.skipif(not shutil.which("scdoc"), reason="scdoc is not installed")
def test_the_man_pages_hold_the_whole_reference():
    pages = "".join((BUILD_DIR / "docs" / f"ibconsole.{n}").read_text() for n in (1, 5))
    pages = re.sub(r"\\(?=-)|\\&", "", pages)
    terms = re.findall(r"^ *- `([^`]+)`", (DOCS / "reference.md").read_text(), re.MULTILINE)
    assert len(terms) > 200 and [term for term in terms if term not in pages] == []


def test_links_in_the_manual_lead_somewhere():
    links = [(page, target) for page in DOCS.glob("*.md")
             for target in re.findall(r"\]\((?!http)([^)#]+)", page.read_text())]
    assert links and [link for link in links if not (DOCS / link[1]).exists()] == []


SHELLS = {
    "bash": (["bash", "--norc"], f"source {COMPLETION}/ibconsole.bash"),
    "zsh": (["zsh", "-f"], f"fpath+=({COMPLETION}); autoload compinit; compinit -u -D"),
}


@pytest.mark.parametrize("shell", SHELLS)
def test_completion(terminal, small_dump, shell):
    command, set_up = SHELLS[shell]
    if not shutil.which(shell):
        pytest.skip(f"{shell} is not installed")
    screen = terminal(*command, cwd=small_dump.parent, size=(200, 24))
    screen.type(f"{set_up}; echo $((6 * 7))\r")
    screen.wait_for("^42")
    for typed, completed in [
        ("ibconsole expo\t", "ibconsole export "),
        ("slu\t--lo\t", "slurm --load"),
        (" sma\t", " small.topo "),
        ("\x15ibconsole --load small.topo ports spee\t", "ports speed"),
        ("=fdr1\t", "=FDR10 "),
        ("--columns node,peer_g\t", "node,peer_guid "),
        ("\x15ibconsole --load small.topo show sto\t", "show store.example.org "),
    ]:
        screen.type(typed + "¶")
        screen.wait_for(re.escape(completed + "¶"))
        screen.press("BSpace")


def recipes():
    sections = (DOCS / "recipes.md").read_text().split("\n## ")[1:]
    return {section.split("\n")[0]: "".join(re.findall(r"```sh\n(.*?)```", section, re.DOTALL))
            for section in sections}


# What each recipe is there to show.
OUTCOMES = {
    "Find a bad cable": r"errors_rising +spine03 +3 +leaf02",
    "Take a link out and put it back": r"Down +Disabled .*ticket 4411",
    "Check new cabling": r"moved_cable .*node005",
    "Watch overnight": r"came back as a Report",
}


@pytest.mark.parametrize("recipe", recipes())
def test_a_recipe_works_as_written(terminal, tmp_path, recipe):
    screen = terminal(LAB, "demo", "--", "env", "PS1=<$?> ", "bash", "--norc", cwd=tmp_path,
                      size=(240, 300))

    def last_line():
        return screen.text().rstrip().split("\n")[-1].replace("^C", "")

    def prompts():
        return len(re.findall(r"<\d+>", screen.text()))

    for line in recipes()[recipe].splitlines():
        screen.wait_until(lambda: re.fullmatch(r"<\d+>", last_line()), "the prompt")
        before = prompts()
        screen.type(line + "\r")
        if "--follow" in line:
            screen.wait_for(r"leaf04 \[12\]")
            screen.press("C-c")
        screen.wait_until(lambda: prompts() > before or "[y/N]" in last_line(),
                          "an end or a question")
        if "[y/N]" in last_line():
            screen.type("y\r")
        screen.wait_until(lambda: prompts() > before, "the end")
        found_something = re.search(" problems| diff", line)
        assert last_line() == ("<1>" if found_something else "<0>"), screen.text()
    assert re.search(OUTCOMES[recipe], screen.text()), screen.text()
