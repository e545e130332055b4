"""Text, JSON and CSV."""
import csv
import io
import json
import os

import pytest

from support.dumps import Dump, links_in, links_of_rows


def as_csv(done):
    return list(csv.DictReader(io.StringIO(done.stdout)))


def test_json_has_the_promised_shape(saved):
    up, unknown = saved.json("ports", "node=leaf2", "port=2,6")
    assert up == {
        "node": "MF0;leaf2:SX6036/U1", "node_guid": "0x0200000000000010", "type": "switch",
        "port": 2, "lid": 2, "state": None, "phys": "LinkUp", "width": "1x", "speed": "QDR",
        "fdr10": up["fdr10"], "could_be": None, "peer": "node1 mlx4_0",
        "peer_guid": "0x0200000000000060", "peer_port": 1, "note": None,
    }
    assert [unknown[key] for key in ("speed", "peer", "peer_guid", "peer_port")] == [None] * 4


def test_ports_has_each_link_twice_and_links_once(saved, small_dump):
    expected = links_in(small_dump.read_text())
    assert links_of_rows(saved.json("ports")) == expected
    once = links_of_rows(saved.json("links"))
    assert len(once) * 2 == len(expected) and once.items() <= expected.items()


@pytest.mark.parametrize("command", ["ports", "links", "nodes"])
def test_csv_and_json_agree(saved, command):
    rows = saved.json(command, "--columns", "all")
    assert as_csv(saved(command, "--columns", "all", "--format", "CSV")) == [
        {key: json.dumps(value) if isinstance(value, bool) else "" if value is None else str(value)
         for key, value in row.items()} for row in rows]


def test_text_is_aligned_with_short_names(saved):
    assert saved("ports", "node=leaf2", "port=4,6", "--columns", "node,port,peer,speed").stdout == (
        "NODE   PORT  PEER           SPEED\n"
        "leaf2     4  gpu001/mlx5_0  FDR\n"
        "leaf2     6  -              -\n")


def test_no_rows(saved):
    assert saved("nodes", "nobody", "--format", "json", status=0).stdout == "[]\n"
    assert saved("nodes", "nobody", "--format=csv", "--columns=node").stdout == "node\n"


def test_names_stay_text(ibconsole, tmp_path):
    names = ["=1+1", "+1", "-1", "@SUM(A1)", 'a,"b";c', "back\\slash", "\x1b[2Jred", "節点 é"]
    dump = Dump()
    switch = dump.switch("switch")
    for port, name in enumerate(names, 1):
        dump.adapter(name, (switch, port))
    odd = ibconsole.loading(dump.write(tmp_path / "odd.topo"))
    listing = ("ports", "node=switch", "--columns", "peer,port")
    clean = [name.replace("\x1b", "?") for name in names]

    assert [row["peer"] for row in json.loads(odd(*listing, "--format=json").stdout)] == clean
    assert [row["peer"] for row in as_csv(odd(*listing, "--format=csv"))] == (
        ["'" + name for name in clean[:4]] + clean[4:])
    lines = odd(*listing).stdout.splitlines()
    assert "\x1b" not in "".join(lines)
    assert len(lines[-1]) + len("節点") == len(lines[1])


def test_a_closed_pipe_is_quiet(saved):
    reader, writer = os.pipe()
    os.close(reader)
    with os.fdopen(writer) as pipe:
        assert saved("ports", stdout=pipe, status=0).stderr == ""


def test_a_full_disk_is_an_error(saved):
    with open("/dev/full", "w") as full:
        assert "No space left" in saved("ports", stdout=full, status=2).stderr


def test_a_port_that_would_not_be_read_makes_the_listing_partial(lab):
    lab.do("fault patch at=4 bytes=800c attribute=PortInfo node=node00002")
    assert "node00002 [1]: no answer" in lab.ibconsole("ports", status=3).stderr


@pytest.mark.parametrize("command, last, place", [
    ("ports", "counters_read", 57), ("links", "counters_read", 57), ("nodes", "last_read", 13)])
def test_the_columns_of_0_1_0_keep_their_places(saved, command, last, place):
    header = saved(command, "--columns", "all", "--format", "csv").stdout.partition("\n")[0]
    assert header.split(",").index(last) + 1 == place
