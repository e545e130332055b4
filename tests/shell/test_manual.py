"""The reference, the man pages, the shells' completion and the recipes."""
import os
import re
import shutil

import pytest

from support.paths import BUILD_DIR, IBCONSOLE, LAB, ROOT
from support.program import run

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
