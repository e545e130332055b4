"""Getting around a fabric."""
import csv
import json
import re

import pytest

from support.dumps import Dump
from support.paths import LAB
from support.program import run


def wait_for_order(screen, *names):
    screen.wait_for("(?s)" + ".*".join(names))


def test_small_tree_opens_with_its_ports_in_natural_order(offline):
    screen = offline(size=(80, 50))
    screen.wait_for(r"├  2 .* 1x +QDR .*node1 \[1\]")
    wait_for_order(screen, "▾ core/L01", "▾ leaf2", "▾ leaf10")


def test_folding(offline):
    screen = offline()
    screen.press("j", "Left")
    screen.wait_selected("▸ core/L01")
    screen.press("Enter")
    screen.wait_selected("▾ core/L01")
    screen.press("-")
    screen.wait_gone("[├▾]")
    screen.press("+", "G")
    screen.wait_selected(r"└  1 .*leaf10 \[5\]")


def test_jump_to_the_other_end_and_back(offline):
    screen = offline()
    screen.command("jump leaf10 8")
    screen.wait_selected(r" 8 .*core/L02 \[2\]")
    screen.press("-", "Right", "G", "k", "Right")
    screen.command("jump leaf10 8")
    screen.press("p")
    screen.wait_selected(r" 2 .*leaf10 \[8\]")
    screen.press("b")
    screen.wait_selected(r" 8 .*core/L02 \[2\]")


def test_search_looks_into_folded_rows_and_escape_goes_back(offline):
    screen = offline()
    screen.press("-")
    screen.type("/GPU")
    screen.wait_selected("gpu001/mlx5_0")
    screen.press("Escape")
    screen.wait_selected("▸ core/L01")
    screen.type("/gpu\rnnN")
    screen.wait_selected("gpu001/mlx5_1")
    screen.type("/leaf10\r")
    screen.wait_selected("▸ leaf10")
    screen.type("/nowhere\r")
    screen.wait_for('"nowhere" not found')


def test_filter_acts_as_one_types_and_keeps_what_was_found(offline):
    screen = offline()
    screen.type("\\speed=FDR10")
    screen.wait_gone("admin")
    screen.wait_for(r"node10 \[1\]")
    screen.type(" colour=red")
    screen.wait_for("colour.*\n*\\Z")
    screen.press("C-w", "Enter", "j")
    screen.wait_for(r"\A.*  filter: speed=FDR10$[\s\S]*q quit")
    screen.press("Escape")
    screen.wait_for("admin")
    screen.wait_selected("node10")


def test_sort_and_reverse(offline):
    screen = offline(size=(80, 50))
    screen.command("sort speed")
    screen.wait_for("SPEED▲")
    wait_for_order(screen, "node1 ", "node10 ", "admin")
    screen.press("S")
    screen.wait_for("SPEED▼")
    wait_for_order(screen, "admin", "node10 ", "node1 ")


def test_details_show_both_ends(offline):
    screen = offline()
    screen.command("jump node1")
    screen.press("Enter")
    screen.wait_for(r"Node +leaf2 +node1$")
    screen.press("Escape")
    screen.wait_gone("Node GUID")
    screen.resize(160, 40)
    screen.wait_for(r"NOTE .*│─ leaf2 \[2\]")


def test_unused_ports_share_a_row_that_opens(console, tmp_path):
    dump = Dump()
    dump.adapter("host mlx4_0", (dump.switch("edge", 12), 1))
    screen = console("--load", dump.write(tmp_path / "edge.topo"))
    screen.wait_for(r"2-12 +unused")
    screen.press("j", "j", "Right")
    screen.wait_for("└ 12 ")


def test_large_tree_is_grouped_with_the_local_switch_open(console, tmp_path):
    dump = tmp_path / "large.topo"
    dump.write_text(run(LAB, "print", "fattree:8x4", status=0).stdout)
    screen = console("--load", dump)
    screen.wait_for(r"▸ Core switches +\d+\n ▸ Spine switches +16\n ▸ Leaf switches +16\n")
    screen.wait_selected(r"▾ pod00-leaf00 .* local")
    screen.type("/pod03-leaf02\r")
    screen.wait_selected("pod03-leaf02 +lid")


def test_selene_at_80_by_24(console, shared_dump):
    screen = console("--load", shared_dump("hdr-selene-compute-2021.topo"))
    screen.wait_for("666 switches")
    screen.command("jump luna-0531/mlx5_8")
    screen.wait_selected(r"11 .*HDR .*luna-0531/mlx5_8 \[1\]")
    screen.wait_for("▾ LG27-07")


def test_long_names_keep_what_tells_them_apart(console, tmp_path):
    dump = Dump()
    edge = dump.switch("edge", 4)
    for port, (rack, unit) in enumerate(((17, 3), (17, 4), (18, 3)), 1):
        name = f"datacentre-north-compute-rack{rack}-accelerated-unit{unit}"
        dump.adapter(f"{name} mlx4_0", (edge, port))
    screen = console("--load", dump.write(tmp_path / "long.topo"))
    screen.wait_for(r"….*17.*3 \[1\].*\n.*….*17.*4 \[1\].*\n.*….*18.*3 \[1\]")


def test_write_gives_the_view_as_filtered_and_sorted(offline, saved, tmp_path):
    screen = offline(cwd=tmp_path)
    screen.command("links leaf2")
    screen.wait_for("Cables +links")
    screen.command("filter width=4x")
    screen.command("sort -peer")
    screen.command("write links.json")
    screen.wait_for("wrote 6 rows")
    expected = saved.json("links", "leaf2", "width=4x", "--sort=-peer")
    assert json.loads((tmp_path / "links.json").read_text()) == expected

    screen.press("q", "-")
    screen.command("write tree.csv")
    screen.wait_for("wrote .* to tree.csv")
    with (tmp_path / "tree.csv").open() as file:
        assert len(list(csv.DictReader(file))) == len(saved.json("ports"))


@pytest.mark.parametrize("command, sign", [("save", "Switch"), ("export dot", "graph")])
def test_save_and_export_ask_before_they_replace_a_file(offline, tmp_path, command, sign):
    notes = tmp_path / "notes"
    notes.write_text("mine")
    screen = offline(cwd=tmp_path)
    screen.command(f"{command} notes")
    screen.wait_for(r"Replace notes\?")
    screen.press("n")
    screen.wait_for("nothing was changed")
    assert notes.read_text() == "mine"
    screen.command(f"{command} notes")
    screen.confirm()
    screen.wait_for("wrote notes")
    assert sign in notes.read_text()


def test_write_asks_before_it_replaces_a_file(offline, tmp_path):
    notes = tmp_path / "notes"
    notes.write_text("mine")
    screen = offline(cwd=tmp_path)
    screen.command("write notes")
    screen.wait_for(r"Replace notes\?")
    screen.press("n")
    screen.command("write nowhere/notes")
    screen.wait_for("nowhere/notes.*No such file")
    assert notes.read_text() == "mine"
    screen.command("write notes")
    screen.confirm()
    screen.wait_for("wrote")
    assert re.search(r"^leaf2 +2 .*node1 ", notes.read_text(), re.MULTILINE)
