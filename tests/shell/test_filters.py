"""FILTER, --sort and --columns."""
import codecs

import pytest

from support.dumps import small_cluster


def hosts(saved, *words):
    return [row["system"] for row in saved.json("nodes", "type=adapter", *words)]


def leaf2_ports(saved, *words):
    return [row["port"] for row in saved.json("ports", "node=leaf2", *words)]


@pytest.mark.parametrize("words, expected", [
    (["node1"], ["node1", "node10"]),
    (["NODE1"], ["node1", "node10"]),
    (["node=node1"], ["node1"]),
    (["node=Node1 MLX4_0"], ["node1"]),
    (["node=gpu001/mlx5_1"], ["gpu001"]),
    (["node", "!10"], ["node1"]),
    (["adm,store"], ["admin", "store.example.org"]),
    (["ADM,ode1,org," + ",".join(f"q{n}" for n in range(100))],
     ["admin", "node1", "node10", "store.example.org"]),
    (["gpu[001-002]"], ["gpu001", "gpu001", "gpu002"]),
    (["gpu[1-2]"], []),
    (["gpu0[0-1][2,9]"], ["gpu002"]),
    (["gpu[002],node1,store"], ["gpu002", "node1", "store.example.org"]),
    (["gpu", "!gpu[001]"], ["gpu002"]),
    (["node!=twin,gpu[001-002]", "ports<2"], ["admin", "node1", "node10"]),
    ([f"{small_cluster()['node10'].guid:#018x}"], ["node10"]),
    ([f"node_guid={small_cluster()['node10'].guid:X}"], ["node10"]),
])
def test_names(saved, words, expected):
    assert hosts(saved, *words) == expected


@pytest.mark.parametrize("words, expected", [
    (["speed=FDR"], [1, 4, 5, 7, 8]),
    (["SPEED=fdr10,qdr"], [2, 3]),
    (["speed!=FDR"], [2, 3, 6]),
    (["!speed=FDR"], [2, 3, 6]),
    (["speed<FDR"], [2, 3]),
    (["speed>=FDR10", "port<=4"], [1, 3, 4]),
    (["width=1x"], [2]),
    (["port=2-4,8"], [2, 3, 4, 8]),
    (["gbps>40"], [1, 4, 5, 7, 8]),
    (["peer="], [6]),
    (["peer=core"], [7, 8]),
    (["gpu"], [4]),
])
def test_conditions(saved, words, expected):
    assert leaf2_ports(saved, *words) == expected


@pytest.mark.parametrize("content", [
    b"node1\ngpu002\n",
    codecs.BOM_UTF8 + b"node1\r\ngpu002",
    "NODE1\r\n\r\ngpu002\r\n".encode("utf-16"),
    b"# the job\n  node1 gpu[002]  # two hosts\n",
    b'"node1","gpu002"\n',
    b"node1 mlx4_0\ngpu002 mlx5_0\n",
])
def test_a_file_of_names_however_it_is_saved(saved, tmp_path, content):
    (tmp_path / "names").write_bytes(content)
    assert hosts(saved, f"@{tmp_path}/names") == ["gpu002", "node1"]


def test_names_from_standard_input_and_an_empty_file(saved):
    assert [row["system"] for row in saved.json("nodes", "@-", input="node1\n")] == ["node1"]
    assert saved.json("nodes", "@-", input="") == []


@pytest.mark.parametrize("word, complaint", [
    ("sped=FDR", "no column 'sped' in ports; the columns are node,"),
    ("speed=fast", "it is one of SDR, DDR"),
    ("", "is empty"),
    ("port>x", "port needs a number"),
    ("port>", "needs a column and a value"),
    ("=", "needs a column and a value"),
    ("node_guid=zz", "needs a GUID"),
    ("gpu[1-", "a ] is missing"),
    ("gpu[9-1]", "rising numbers"),
    ("gpu[]", "rising numbers"),
    ("gpu[1-999999999]", "more than 200000 names"),
    ("a[1-999]b[1-999]", "more than 200000 names"),
    ("@/nowhere/names", "/nowhere/names"),
])
def test_a_bad_word_is_explained(saved, word, complaint):
    done = saved("ports", word, status=2)
    assert complaint in done.stderr and not done.stdout


def test_names_sort_naturally(saved):
    names = [row["system"] for row in saved.json("nodes", "leaf,node")]
    assert names == ["leaf2", "leaf10", "node1", "node10"]
    for column in ("-node", "-system"):
        rows = saved.json("nodes", "leaf,node", "--sort", column)
        assert [row["system"] for row in rows] == names[::-1]


def test_sorting_is_stable_and_leaves_the_unknown_last(saved):
    assert leaf2_ports(saved, "--sort", "speed") == [2, 3, 1, 4, 5, 7, 8, 6]
    assert leaf2_ports(saved, "--sort", "-speed") == [1, 4, 5, 7, 8, 3, 2, 6]
    assert leaf2_ports(saved, "--sort=-gbps") == [1, 4, 5, 7, 8, 3, 2, 6]


def test_choosing_columns(saved):
    assert list(saved.json("ports", "--columns", "PORT, node")[0]) == ["port", "node"]
    usual = list(saved.json("ports")[0])
    assert list(saved.json("ports", "--columns", "+mtu")[0]) == usual + ["mtu"]
    assert set(saved.json("ports", "--columns", "all")[0]) > set(usual)
    assert "no column 'x'" in saved("ports", "--columns", "node,x", status=2).stderr


def test_a_filter_on_the_state_of_a_dump_says_that_it_has_none(saved):
    assert "does not record states" in saved("ports", "state!=Active", status=0).stderr
    assert not saved("ports", "phys=LinkUp", status=0).stderr
