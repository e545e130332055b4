"""At 80x24, with real names: no two nodes look the same, and no evidence is lost."""
import os
import re
from pathlib import Path

import pytest

from support.dumps import Dump
from support.screen_names import check_names, labels_of, settled
from support.skips import expected_skip

FOLDER = os.environ.get("IBCONSOLE_FABRICS")
RECORDS = [path for path in (sorted(Path(FOLDER).resolve().iterdir()) if FOLDER else [])
           if path.suffix != ".md" and "excerpt" not in path.name]


@pytest.mark.parametrize("record", RECORDS or [None], ids=lambda path: path and path.name)
def test_each_name_in_each_view_is_that_of_one_node(ibconsole, console, record):
    if not FOLDER:
        expected_skip("IBCONSOLE_FABRICS is not set")
    labels = labels_of(ibconsole.loading(record))
    screen = console("--load", record)
    screen.wait_for("offline.*problem")
    check_names(screen, labels, "tree", "problems", "hosts", "map", "cables")


@pytest.mark.parametrize("record", RECORDS or [None], ids=lambda path: path and path.name)
def test_problems_show_their_evidence_and_whole_names(ibconsole, console, record):
    if not FOLDER:
        expected_skip("IBCONSOLE_FABRICS is not set")
    saved = ibconsole.loading(record)

    def column(name):
        lines = saved("problems", "--columns", f"severity,{name}", status=None).stdout.splitlines()
        return [line[10:].replace("Mellanox Technologies ", "") for line in lines[1:7]]

    screen = console("--load", record)
    screen.wait_for("offline.*problem")
    rows = re.split(r"(?:error|warning|info) ", "\n".join(settled(screen, "view problems")))[1:]
    assert len(rows) >= len(column("text"))
    for row, evidence, node, peer in zip(rows, column("text"), column("node"), column("peer")):
        assert evidence[:40] in row and node.lstrip("-") in row and peer.lstrip("-") in row


@pytest.mark.parametrize("columns", [80, 60])
def test_names_that_differ_anywhere_look_different(console, tmp_path, columns):
    name = "hall-{}-row-with-a-very-long-name-{}-and-a-rack-that-has-one-too-{}"
    dump = Dump()
    switch = dump.switch("leaf", 40)
    for port in range(8):
        dump.adapter(name.format(*("ab"[port >> bit & 1] for bit in range(3))), (switch, port + 1))
    dump.write(tmp_path / "long.topo")
    screen = console("--load", tmp_path / "long.topo", size=(columns, 24))
    screen.wait_for("offline")
    peers = [line.split("FDR")[1] for line in settled(screen, "view tree") if "FDR" in line]
    assert len(set(peers)) == 8
    hosts = [re.split(r" +1 ", line)[0] for line in settled(screen, "view hosts") if line]
    assert len(set(hosts)) == 8


def test_long_names_hide_neither_an_event_nor_a_ranking(start_lab, console, tmp_path):
    dump = Dump()
    leaf, spine = dump.switch("A09-P1-IBLEAF-02-03-of-hall-2"), dump.switch("A10-P1-IBSPINE-03")
    dump.adapter("admin mlx5_0", (leaf, 1))
    dump.link(leaf, 2, spine, 1)
    dump.link(leaf, 3, spine, 2)
    dump.write(tmp_path / "long.topo")
    lab = start_lab(tmp_path / "long.topo")
    screen = console(env=lab.env)
    screen.wait_for("traps live(?!.*discovering)")
    lab.do("unplug", hex(leaf.guid), 3)
    event = r"\s+".join(r"A09-P1-IBLEAF-02-03-of-hall-2 \[3\] to A10-P1-IBSPINE-03 \[2\]: "
                        "Active → Down".split())
    screen.wait_for(event)
    screen.press("4")
    screen.wait_for("SEVERITY")
    screen.wait_for(event)

    screen.command("view traffic")
    screen.command("sort error_rate")
    screen.wait_for(r"ERROR RATE.*→\n.*hall-2 \[\d\] .*/s")


def test_empty_columns_and_the_details_give_way_in_a_narrow_window(console, tmp_path):
    name = "a-host-with-a-name-that-only-just-fits"
    dump = Dump()
    dump.adapter(name, (dump.switch("leaf"), 1))
    screen = console("--load", dump.write(tmp_path / "long.topo"), size=(200, 50))
    screen.wait_for("FDR10[\\s\\S]*Node GUID")
    screen.resize(80, 24)
    screen.wait_gone("FDR10|Node GUID")
    screen.wait_for(name)


def test_one_filter_follows_from_view_to_view(lab, live):
    lab.do("unplug pod00-leaf00 2")
    lab.do("unplug pod00-leaf02 3")
    live.wait_for("2 problems")
    live.press("L")
    live.command("filter node[00001-00002] width=4x")
    for key, shown in zip("5342", ["node00002", "node00002", "node00001", "node00001"]):
        live.press(key)
        live.wait_for(rf"\A.*filter: .*node\[00001-00002\][\s\S]*\n.*{shown}")
        assert "node00010" not in live.text() and "node00003" not in live.text()
    live.wait_for("width=4x does not apply here")
    live.press("Escape")
    live.wait_for("node00010")
    live.press("5")
    live.wait_for("node00003")
    assert "filter: " not in live.text()


def test_a_jump_lifts_the_filter_only_until_the_return(live):
    live.press("5")
    live.command("filter node00002")
    live.command("jump node00010")
    live.wait_selected("node00010")
    assert "filter: " not in live.text()
    live.press("b")
    live.wait_for(r"\A.*filter: node00002[\s\S]*RAILS")


@pytest.mark.parametrize("keymap", ["default", "vi", "emacs"])
def test_every_key_has_a_description_of_its_own(lab, console, keymap):
    screen = console("--keymap", keymap, env=lab.env, size=(140, 130))
    screen.wait_for("traps live(?!.*discovering)")
    for view in "tree", "map":
        screen.command(f"view {view}")
        screen.command("keys")
        screen.wait_for(f"Keys in the {view} view[\\s\\S]*Commands: ")
        for part in screen.text().split("Commands: ")[0].split("\n\n")[:2]:
            lines = part.split("Keys", 1)[1].splitlines()[1:]
            descriptions = [line[38:] for line in lines if line[37:38] == " " and line[38:]]
            assert len(descriptions) == len([line for line in lines if line[1:2].strip()])
            assert len(set(descriptions)) == len(descriptions)
