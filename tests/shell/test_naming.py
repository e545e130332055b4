"""NODE and PORTS, through `show`."""
import pytest

from support.dumps import small_cluster

CLUSTER = small_cluster()
STORE = CLUSTER["store"]


def shown(saved, *words):
    """The ports that were named, without the peers that follow them."""
    rows = saved.json("show", *words)
    peers, named = set(), []
    for row in rows:
        if (row["node_guid"], row["port"]) not in peers:
            named.append((row["node"], row["port"]))
            peers.add((row["peer_guid"], row["peer_port"]))
    return named


@pytest.mark.parametrize("name", [
    "leaf2", "LEAF2", " leaf2 ", "MF0;leaf2:SX6036/U1", "2", "0x2", hex(CLUSTER["leaf2"].guid),
    str(CLUSTER["leaf2"].guid), "0200:0000:0000:0010", "dr:0,1", "dr:0,1,7,1",
])
def test_ways_to_name_a_switch(saved, name):
    assert shown(saved, name, "3") == [("MF0;leaf2:SX6036/U1", 3)]


@pytest.mark.parametrize("name, expected", [
    ("node1", [("node1 mlx4_0", 1)]),
    ("node1 mlx4_0", [("node1 mlx4_0", 1)]),
    ("gpu001", [("gpu001 mlx5_0", 1), ("gpu001 mlx5_1", 1)]),
    ("gpu001/MLX5_1", [("gpu001 mlx5_1", 1)]),
    ("store", [(STORE.name, 1), (STORE.name, 2)]),
    (hex(STORE.guid), [(STORE.name, 1), (STORE.name, 2)]),
    (hex(STORE.guid + 2), [(STORE.name, 2)]),
    (str(STORE.port_lid(2)), [(STORE.name, 2)]),
    ("dr:0,1,8,2,3", [(STORE.name, 2)]),
    ("dr:0", [("admin mlx4_0", 1)]),
])
def test_ways_to_name_adapters(saved, name, expected):
    assert shown(saved, name) == expected


def test_a_chassis_is_all_its_boards(saved):
    boards = ["MF0;core:SX6506/L01/U1", "MF0;core:SX6506/L02/U1"]
    assert shown(saved, "core", "1") == [(board, 1) for board in boards]
    assert shown(saved, "core/L02", "1") == [(boards[1], 1)]


def test_lists_of_ports(saved):
    assert [port for _, port in shown(saved, "leaf2", "7,1-3,2")] == [1, 2, 3, 7]


def test_a_shared_name_lists_who_shares_it(saved):
    error = saved("show", "twin", status=2).stderr
    twins = [node for node in CLUSTER.nodes if node.name.startswith("twin")]
    for twin, port in zip(twins, (4, 5)):
        assert f"{twin.guid:#018x}" in error and f"leaf10 [{port}]" in error


def test_the_label_of_a_twin_names_it(saved):
    label = saved("nodes", "twin", "--columns", "node").stdout.splitlines()[1]
    assert shown(saved, label) == [("twin HCA-1", 1)]


def test_a_mapped_name_and_the_description_both_name_it(saved, tmp_path):
    (tmp_path / "map").write_text(f'{CLUSTER["leaf2"].guid:#x} "rack1-top"\n')
    for name in ("rack1-top", "MF0;leaf2:SX6036/U1"):
        assert shown(saved, "--node-name-map", tmp_path / "map", name, "1") == [("rack1-top", 1)]


@pytest.mark.parametrize("words, complaint", [
    (["leaf"], "no node is called 'leaf'"),
    (["gpu001/mlx5"], "no node is called"),
    ([""], "empty"),
    (["999"], "no node has the LID 999"),
    (["0xc000"], "no node has the GUID"),
    (["dr:1,2"], "as in dr:0,1,4"),
    (["dr:"], "as in dr:0,1,4"),
    (["dr:0,1,6"], "nothing is reached through leaf2 [6]"),
    (["dr:0,1,2,1"], "cannot leave by node1 [1]"),
    (["dr:0,1,9"], "leaf2 has no port '9'"),
    (["leaf2", "9"], "leaf2 has no port 9"),
    *((["leaf2", ports], "not a list of ports")
      for ports in ("0", "3-1", "1,", "1-", "x", "", "255")),
    ([], "name a node"),
])
def test_what_names_nothing(saved, words, complaint):
    done = saved("show", *words, status=2)
    assert complaint in done.stderr and not done.stdout


def test_both_ends_stand_side_by_side(saved):
    lines = [line.split() for line in saved("show", "leaf2", "2", status=0).stdout.splitlines()]
    assert ["Node", "leaf2", "node1"] in lines
    assert ["Port", "2", "1"] in lines
    assert ["Width", "1x", "1x"] in lines


def test_a_name_that_may_lie_behind_a_silent_switch(lab):
    lab.do("hang", "pod00-leaf02")
    done = lab.ibconsole("-t", 300, "show", "node00009", status=3)
    assert "no node is called" in done.stderr and "not the whole fabric" in done.stderr
