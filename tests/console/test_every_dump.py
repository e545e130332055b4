"""The console's first job, on each record of a real cluster."""
import os
import re
from pathlib import Path

import pytest

from support.paths import ROOT
from support.screen_names import check_names, labels_of, settled
from support.skips import expected_skip
from support.watcher import wait_for_event

FOLDER = os.environ.get("IBCONSOLE_FABRICS")
DUMPS = [path for path in (sorted(Path(FOLDER).resolve().iterdir()) if FOLDER else [])
         if path.suffix in (".topo", ".ports")]
LARGE = 1_000_000


def test_a_saved_fabric_is_not_called_well(console):
    console("--load", ROOT / "tests/cases/two-rails.topo", size=(140, 24)).wait_for(
        "no problems seen")


@pytest.mark.parametrize("dump", DUMPS or [None], ids=lambda path: path and path.name)
def test_a_pulled_cable_shows_and_the_toggle_key_works(ibconsole, start_lab, console, dump):
    if not FOLDER:
        expected_skip("IBCONSOLE_FABRICS is not set")
    if dump.stat().st_size > LARGE and b"san.so" in ibconsole.path.read_bytes():
        expected_skip("too slow under the sanitizers")
    lab = start_lab(dump)
    own_lid = int(lab.fields("smpquery", "-D", "portinfo", 0)["Lid"])
    saved = ibconsole.loading(dump)
    switches = {row["node_guid"] for row in saved.json("nodes", "type=switch", status=None)}
    links = saved.json("links", "--columns", "node,node_guid,port,peer,peer_guid,peer_lid",
                       status=None)
    link = max((row for row in links
                if row["peer_guid"] not in switches and row["peer_lid"] not in (None, own_lid)),
               key=lambda row: len(row["node"] + row["peer"]))
    place = link["node_guid"], link["port"]
    screen = console(env=lab.env, size=(200, 40))
    screen.wait_for(r"\d+ links? .*traps live")

    lab.do("unplug", *place)
    screen.wait_for(rf" 128 .*\[{link['port']}\] (\S+ )?to .*Active → Down")
    lab.do("plug", *place)
    lab.wait_for_state(*place)
    screen.command("jump {} {}".format(*place))
    screen.wait_selected(rf" {link['port']} +(\(\S+ +)?Active")

    for question, phys in ("disable", "Disabled"), ("enable", "LinkUp"):
        screen.press("t")
        screen.wait_for(rf"{question} .*\[{link['port']}\]")
        screen.confirm()
        screen.wait_until(lambda: lab.show(*place)["phys"] == phys, phys)
        screen.wait_until(lambda: re.search(f"done, now .*{phys}", screen.text()), "the result")

    # These two views are empty on a saved fabric.
    screen.resize(80, 24)
    check_names(screen, labels_of(saved), "traffic", "events")
    event = wait_for_event("Active → Down", "kind=link_down")["text"]
    shown = "".join(settled(screen, "filter kind=link_down"))
    assert event.replace("Mellanox Technologies ", "").replace(" ", "") in shown.replace(" ", "")
