"""The details pane and its preview on a small screen, and what an empty view says."""
import os

import pytest

LEAF = "pod00-leaf01"


@pytest.fixture
def small(lab, console):
    lab.do("counters", LEAF, 2, "rcv_errors=77")
    lab.do("degrade", LEAF, 2, "1x")
    lab.do("sweep")
    screen = console(env=lab.env)
    screen.wait_for("16 hosts .*traps live")
    return screen


def test_errors_show_without_scrolling_and_both_ends_have_fdr10(small):
    small.command(f"jump {LEAF} 2")
    small.press("d")
    small.wait_for(r"^ Rcv errors +77 +0$")
    assert "Symbol errors" not in small.text()
    small.resize(80, 120)
    small.wait_for(r"^ FDR10 +\w+ +\w+$")


def test_the_preview_is_not_scrolled_with_the_details(small):
    small.press("2")
    small.wait_for("Next: ")
    small.press("d", "]", "]")
    small.wait_gone("Next: ")
    small.press("d")
    small.wait_for("Next: ")


def test_why_there_is_no_picture_outlasts_a_key(lab, console):
    lab.do("fault", "lose-request")
    screen = console("-t", "20", env=lab.env)
    screen.wait_for("does not answer")
    screen.press("2")
    screen.wait_until(lambda: "go to port" in (text := screen.text())
                      and "does not answer" in text, "the reason in another view")


def test_traffic_says_how_many_links_it_cannot_rank(lab, console):
    for node in (LEAF, "node00005"):
        lab.do("pma", node, "none")
    screen = console(env=lab.env)
    screen.wait_for("16 hosts")
    screen.press("3")
    screen.wait_for("no figure for 1 of 32 links")


def test_a_listing_shows_the_filter_that_chose_its_rows(offline):
    screen = offline()
    screen.command("ports speed=QDR")
    screen.wait_for("7 +ports +speed=QDR$")


def test_beside_the_list_both_guids_are_whole(small):
    small.resize(150, 80)
    small.command(f"jump {LEAF} 2")
    small.command("details on")
    small.wait_for(r"│ Xmit constraint errors ")
    small.wait_for(r"│ Node GUID +0x\w{16} +0x\w{16}$")


def test_counters_of_a_node_that_has_gone_are_unknown_not_unsupported(lab, small):
    small.command(f"jump {LEAF} 2")
    small.press("d")
    small.wait_for(r"^ Rcv errors +77 +0$")
    lab.do("power node00005 off")
    small.wait_for(r"^ Rcv errors +77 +\?$")


def test_the_map_has_its_legend_on_a_small_screen(small):
    small.press("6")
    small.wait_for("x disabled +! problem")


def test_an_event_loses_only_the_names_of_its_link(lab, console):
    lab.ibconsole("verify", "node00005", "--interval", "0.2s", status=0)
    screen = console(env=lab.env, size=(200, 100))
    screen.wait_for("16 hosts .*traps live")
    screen.command(f"jump {LEAF} 2")
    screen.command("log off")
    screen.command("details on")
    screen.wait_for(r"History *\n.*passed a watch")


@pytest.mark.parametrize("order", ["", "--sort -time"])
def test_events_open_at_the_latest(lab, console, order):
    for host in "node00005", "node00009":
        lab.ibconsole("disable", host, "--yes", status=0)
    screen = console(env=lab.env, size=(160, 30))
    screen.wait_for("traps live")
    screen.command(f"events kind=change {order}")
    screen.wait_for("Cables +events +kind=change")
    screen.wait_selected("disable .*node00009")


def test_a_pipe_is_read_for_each_command_that_names_it(lab, console, tmp_path):
    os.mkfifo(tmp_path / "hosts")
    screen = console(env=lab.env, cwd=tmp_path)
    screen.wait_for("16 hosts")
    for host in "node00005", "node00009":
        screen.command("nodes @hosts")
        (tmp_path / "hosts").write_text(host)
        screen.wait_selected(host)
