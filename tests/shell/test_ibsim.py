"""Live listings on Debian's ibsim, with ibnetdiscover as the oracle."""
import subprocess
from pathlib import Path

import pytest

from support import ibsim as harness
from support.dumps import links_in, links_of_rows, small_cluster
from support.program import wait_until

DUMPS = [
    "fdr10-qdr-2014.topo",
    "hdr-cs8500-putty-2021.topo",
    "hdr-selene-compute-2021.topo",
    "mixed-fdr10-fdr-edr-hdr-lab-2021.topo",
    "mixed-sdr-qdr-fdr-edr-2016.topo",
    "ndr-topograph-2025.topo",
    "qdr-ddr-psmn-x5-2020.topo",
]
CLUSTER = small_cluster()
LEAF2 = CLUSTER["leaf2"].id


def comparable(rows):
    """libibnetdisc does not tell a port without FDR10 from one that it did not ask."""
    return [{**row, "fdr10": row["fdr10"] == "active", "note": None} for row in rows]


def check_against_ibnetdiscover(sim):
    expected = links_in(sim.run("ibnetdiscover", "-o", "8", status=0).stdout)
    ours = sim.ibconsole.json("ports")
    assert expected and links_of_rows(ours) == expected
    theirs = sim.ibconsole.json("ports", "--discovery", "ibnetdisc")
    assert comparable(theirs) == comparable(ours)


@pytest.mark.parametrize("name", DUMPS)
def test_a_real_cluster_link_for_link(ibsim, shared_dump, name):
    check_against_ibnetdiscover(ibsim(shared_dump(name)))


@pytest.mark.parametrize("start", ["admin", "leaf10", "store"])
def test_from_an_adapter_or_a_switch(ibsim, small_dump, start):
    check_against_ibnetdiscover(ibsim(small_dump, host=CLUSTER[start].id))


def test_a_down_port_has_no_rate(ibsim, small_dump):
    down, = ibsim(small_dump).ibconsole.json("ports", "node=leaf2", "state=Down")
    assert (down["port"], down["phys"]) == (6, "Polling")
    assert down["speed"] is down["width"] is down["peer"] is None


def test_fdr10_is_read_everywhere_only_when_named(ibsim, small_dump):
    ports = ("ports", "node=leaf2", "port=1,3")
    live = ibsim(small_dump).ibconsole
    assert [row["fdr10"] for row in live.json(*ports)] == [None, "active"]
    assert None not in [row["fdr10"] for row in live.json(*ports, "--columns", "fdr10")]
    assert live.json("show", "leaf2", "1")[0]["fdr10"]


def test_a_silent_node_makes_the_listing_partial(ibsim, small_dump):
    sim = ibsim(small_dump)
    sim.do(f'Error "{CLUSTER["node10"].id}" 100')
    done = wait_until(lambda: (done := sim.ibconsole("ports", "-t", "50")).returncode and done)
    assert done.returncode == 3 and "leaf2 [3]: silent node" in done.stderr
    assert "gpu002" in done.stdout and "silent node" in done.stdout


def test_show_answers_for_a_host_that_has_gone(ibsim, small_dump):
    sim = ibsim(small_dump)
    sim.ibconsole("ports", status=0)
    sim.do(f'Unlink "{LEAF2}"[2]')
    wait_until(lambda: "node1 " not in sim.run("ibnetdiscover").stdout)

    assert sim.ibconsole.json("nodes", "node=node1") == []
    port, = sim.ibconsole.json("ports", "node=leaf2", "port=2")
    assert (port["peer"], port["note"]) == (None, "was node1")
    text = sim.ibconsole("show", "node1", status=0).stdout
    assert "gone" in text and "was leaf2" in text and "Last seen" in text


def test_other_users_cannot_read_the_key_from_the_arguments(ibsim, small_dump):
    sim = ibsim(small_dump)
    watcher = sim.popen(sim.ibconsole.path, "events", "--follow", "-y", "0x5ec2e7",
                        stdout=subprocess.PIPE)
    assert watcher.stdout.readline().startswith(b"TIME")
    assert b"5ec2e7" not in Path(f"/proc/{watcher.pid}/cmdline").read_bytes()


def test_the_harness_starts_nothing_without_its_library(small_dump, monkeypatch):
    monkeypatch.setattr(harness, "PRELOAD", "/nowhere/libumad2sim.so")
    monkeypatch.setattr(harness.Ibsim, "start_sm", lambda self: pytest.fail("it went on"))
    with pytest.raises(AssertionError, match="not in place|status"):
        harness.Ibsim(small_dump, sm=True)
