"""A machine on several subnets, and one with several rails on the same."""
import json
import re

import pytest

from support.paths import ROOT
from support.program import wait_until

ADMINS = ["0x2c90300a10000", "0x2c90300b10000"]
B = ["-C", "mlx5_1"]


@pytest.fixture
def site(start_lab, tmp_path):
    """The first subnet has an SM and the second has none. Only the second has the host store1."""
    topology = tmp_path / "site.topo"
    topology.write_text((ROOT / "tests/cases/two-subnets.topo").read_text()
                        .replace("n3 mlx5_1", "store1 mlx5_1"))
    return start_lab(topology, "--at", ADMINS[0], "--at", ADMINS[1])


@pytest.fixture
def named(site):
    site.ibconsole("name-fabric", "compute", status=0)
    site.ibconsole(*B, "name-fabric", "storage", status=0)
    return site


def rows(lab, *words, status=0):
    return json.loads(lab.ibconsole(*words, "--format", "json", status=status).stdout)


def problems(lab, *words, status):
    return {(row["fabric"], row["kind"])
            for row in rows(lab, "problems", "--interval", "0.1", *words, status=status)}


def listed(lab):
    return [(row["fabric"], row["state"], row["ports"]) for row in rows(lab, "fabrics")]


def test_problems_finds_the_subnet_without_an_sm_at_first_sight(site):
    assert {fabric for fabric, _ in problems(site, status=1)} == {"mlx5_1/1"}
    result = site.ibconsole("problems", "--interval", "0.1", status=1)
    assert re.match(r"FABRIC .*\nmlx5_1/1 .*subnet manager", result.stdout)
    assert "mlx5_0/1: no problems" in result.stderr
    assert not site.ibconsole("-C", "mlx5_0", "problems", "--interval", "0.1", status=0).stdout


def test_equal_sm_lids_and_prefixes_do_not_make_one_fabric(site):
    site.do("start-sm", ADMINS[1])
    site.wait_for_state(ADMINS[1], 1)
    for _ in ("unknown", "remembered"):
        assert listed(site) == [("mlx5_0/1", "active", "mlx5_0/1"),
                                ("mlx5_1/1", "active", "mlx5_1/1")]
        assert not problems(site, status=0)


@pytest.mark.parametrize("sm", [True, False], ids=["sm", "no-sm"])
def test_rails_on_one_subnet_are_one_fabric(start_lab, sm):
    rails = [word for host in range(1, 16, 4) for word in ("--at", f"node{host:05}")]
    lab = start_lab("fattree:8x1", *rails, sm=sm)
    assert [ports.count(",") for _, _, ports in listed(lab)] == [3]
    assert not lab.ibconsole("nodes", status=0).stderr
    assert "FABRIC" not in lab.ibconsole("problems", "--interval", "0.1").stdout
    lab.counts(reset=True)
    assert len(listed(lab)) == 1
    assert sum(n for kind, n in lab.counts().items() if " Get " in kind) <= 7


def test_names_choose_and_label(named, tmp_path):
    assert [row[0] for row in listed(named)] == ["compute", "storage"]
    for choice in (["--fabric", "storage"], ["--fabric", "Storage", "--at", "now"]):
        assert {row["fabric"] for row in rows(named, "nodes", "b-leaf0", "--columns", "+fabric",
                                              *choice)} == {"storage"}
    named.ibconsole("history", "store1", "--fabric", "storage", status=0)
    named.ibconsole("history", "store1", "--fabric", "compute", status=2)
    assert "compute, storage" in named.ibconsole("nodes", "--fabric", "x", status=2).stderr
    for name in ("Storage", "all", "two words", "../x"):
        named.ibconsole("name-fabric", name, status=2)
    named.ibconsole("nodes", *B, "--fabric", "compute", status=2)

    config = tmp_path / "config"
    config.write_text("set fabric storage\n")
    assert "store1" in named.ibconsole("nodes", "--config", config, status=0).stdout
    assert "a-leaf0" in named.ibconsole("nodes", "--config", config, "-C", "mlx5_0").stdout


def test_listings_keep_to_one_fabric_unless_asked(named):
    result = named.ibconsole("nodes", status=0)
    assert "b-leaf0" not in result.stdout and "another on mlx5_1/1" in result.stderr
    assert not named.ibconsole("nodes", *B, status=0).stderr
    each = [dict(row, fabric=name) for name in ("compute", "storage")
            for row in rows(named, "links", "--fabric", name)]
    assert rows(named, "links", "--fabric", "all") == each
    names = [row["node"] for row in rows(named, "nodes", "--fabric", "all", "--sort", "node")]
    assert names.index("n1 mlx5_1") == names.index("n1 mlx5_0") + 1
    assert named.ibconsole("nodes", "--fabric", "all", "--sort", "x",
                           status=2).stderr.count("no column") == 1


def test_a_host_on_one_fabric_is_not_unknown_on_the_other(named):
    assert not problems(named, "n3", status=0)
    assert {fabric for fabric, _ in problems(named, "store1", status=1)} == {"storage"}
    assert not named.ibconsole("nodes", "n3,store1", "--fabric", "all", status=0).stderr
    found = rows(named, "problems", "n3,store1,typo", "--interval", "0.1", status=1)
    assert [row["node"] for row in found if "has this name" in row["text"]] == ["typo"]
    named.ibconsole("problems", "typo", "--interval", "0.1", status=2)
    piped = named.ibconsole("problems", "@-", "--interval", "0.1", input="n3\nstore1\n", status=1)
    assert "storage" in piped.stdout and "store1" not in piped.stdout + piped.stderr


def test_a_change_is_on_one_fabric_and_says_which(named):
    named.ibconsole("disable", "n1", "--fabric", "all", "--yes", "--force", status=2)
    assert "on the fabric storage?" in named.ibconsole(
        "disable", "n1", "--fabric", "storage", "--force", status=4).stderr
    named.ibconsole("disable", "n1", "--fabric", "storage", "--yes", "--force", status=0)
    assert named.show("b-leaf0", 2)["phys"] == "Disabled"
    assert named.show("a-leaf0", 2)["phys"] == "LinkUp"
    assert {row["fabric"] for row in named.ibconsole.json("events", "source=action")} == {"storage"}
    assert not named.ibconsole.json("events", "source=action", "--fabric", "compute")
    assert any("fabric=storage: " in line for line in named.syslog)


def test_a_fabric_that_is_down_is_not_fine(named):
    named.do("unplug b-leaf0 1")
    assert listed(named)[1] == ("storage", "down", "mlx5_1/1")
    result = named.ibconsole("problems", "--interval", "0.1", status=3)
    assert "storage: port mlx5_1/1 is down" in result.stderr
    named.ibconsole("events", *B, status=0)


def test_the_watcher_covers_all_and_takes_up_one_that_was_down(named, watch, tmp_path):
    heard = tmp_path / "heard"
    named.do("unplug b-leaf0 1")
    watcher = watch(named, ["set patrol-interval 1s", "set patrol-rate 5000", "set syslog on",
                            f"set hook tee -a {heard}"])
    named.do("plug b-leaf0 1")
    watcher.wait_for("storage: watching from")
    named.do_all(["unplug a-leaf1 1", "unplug b-leaf1 2"])
    watcher.wait_for(r"^compute .*a-leaf1 \[1\]")
    watcher.wait_for(r"^storage .*b-leaf1 \[2\]")
    wait_until(lambda: heard.exists() and re.search('b-leaf1.*"fabric":"storage"',
                                                    heard.read_text()), "the hook")
    assert re.search(r"b-leaf1.*\(fabric storage\)", str(named.syslog))
    assert watcher.text().count("SEVERITY") == 1
    assert watcher.stop() == 0
