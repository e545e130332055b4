"""What `export prometheus` tells beyond counters, its lean form and its filter."""
import time

import pytest

from support.lab import Lab
from support.metrics import RAILS, Metrics
from support.program import run

LEAF = "pod00-leaf01"


def export(ibconsole, *words, status=0, **options):
    text = ibconsole("export", "prometheus", *words, status=status, **options).stdout
    run("promtool", "check", "metrics", input=text, status=0)
    series = [line.rsplit(" ", 1)[0] for line in text.splitlines() if line[0] != "#"]
    assert len(series) == len(set(series))
    return Metrics(text), len(text)


def test_lean_has_links_and_detail_only_where_there_is_a_problem():
    with Lab("fattree:8x8:NDR") as lab:
        lab.do_all([f"counters {LEAF} 2 symbol_errors=17 vl15_dropped=9",
                    "counters node00005 1 rcv_errors=3", f"degrade {LEAF} 3 1x",
                    "ber node00005 1 effective=2e-15", f"temperature {LEAF} 71",
                    f"firmware {LEAF} 31.2012.0024 psid=MT_0000000577", "sweep"])
        lab.wait_for_state(LEAF, 3)
        before = time.time()
        lean, lean_size = export(lab.ibconsole, "--lean")
        whole, whole_size = export(lab.ibconsole)
        [slow] = lab.ibconsole.json("links", "degraded=yes", "--columns", "port,up,capacity")
        [manager] = lab.ibconsole.json("nodes", "sm=master")
        cables = len(lab.tool("ibnetdiscover", "-p").splitlines()) // 2

    assert slow == {"port": 3, "up": True, "capacity": 100e9 / 8}
    assert lean.value("link_rate_bytes_per_second", node=LEAF, port=3) == slow["capacity"]
    assert lean.value("sm_info", node=manager["node"]) == 1
    assert lean_size * 6 <= whole_size
    assert len(lean.find("link_up")) == cables
    assert lean.value("link_errors", node=LEAF, port=2, host="node00005") == 20
    assert 1.8e-15 < lean.value("link_effective_ber", node=LEAF, port=2) < 2.2e-15
    assert {(labels["node"], labels["port"]) for labels, _ in lean.find("port_degraded")} == {
        (LEAF, "3"), ("node00006 HCA-1", "1")}
    assert whole.value("node_firmware_info", node=LEAF, version="31.2012.0024") == 1
    assert whole.value("port_symbol_errors_total", node=LEAF, port=2, host="node00005") == 17
    for metrics in lean, whole:
        assert metrics.value("problem", node=LEAF, port=3, host="node00006") == 1
        assert metrics.value("problems", kind="failed_to_train", severity="error") == 1
        assert metrics.value("problems", kind="no_sm") == 0
        assert metrics.value("problems", kind="missing_cable") is None
        assert metrics.value("sm_masters") == metrics.value("sm_info", state="master") == 1
        assert metrics.value("node_temperature_celsius", node=LEAF) == 71
        assert metrics.value("highest_temperature_celsius", type="switch") == 71
        assert metrics.value("firmware_nodes", psid="MT_0000000577", version="31.2012.0024") == 1
        for data in "states", "counters":
            assert before - 2 < metrics.value("data_timestamp_seconds", data=data) < time.time()


def test_rails_acks_and_a_missing_sm():
    with Lab(RAILS) as lab:
        lab.ibconsole("nodes", status=0)
        lab.do("unplug leaf1 3")
        metrics, _ = export(lab.ibconsole, "--lean")
        assert metrics.find("host_missing_rails") == [({"host": "gpu03"}, 1)]
        assert "gpu[01-08]" in lab.ibconsole("export", "slurm").stdout
        assert metrics.value("link_up", node="leaf1", port=3, host="gpu03") == 0
        assert metrics.value("link_errors", node="leaf1", port=3) is None
        assert metrics.value("problem", host="gpu03") == 1

        lab.ibconsole("ack", "leaf1", "3", "--reason", "known", status=0)
        lab.do("stop-sm")
        metrics, _ = export(lab.ibconsole, "--lean", status=None)
        assert metrics.value("problems_acknowledged") == 1
        assert [labels["kind"] for labels, _ in metrics.find("problem")] == ["no_sm"]
        assert metrics.value("sm_masters") == 0


def test_a_filter_chooses_ports_and_leaves_the_totals(lab, tmp_path):
    lab.do("counters node00005 1 symbol_errors=4")
    metrics, _ = export(lab.ibconsole, "-", f"node={LEAF}")
    assert {labels["node"] for labels, _ in metrics.find("port_up")} == {LEAF}
    assert metrics.value("nodes", type="adapter") == 16

    lab.ibconsole("export", "prometheus", "--lean", tmp_path / "out", "symbol_errors>0", status=0)
    [(labels, _)] = Metrics((tmp_path / "out").read_text()).find("link_up")
    assert labels["host"] == "node00005"


def test_mistakes_and_what_a_dump_cannot_tell(saved, tmp_path):
    out = tmp_path / "out"
    assert "colour" in saved("export", "prometheus", out, "colour=red", status=2).stderr
    assert "only prometheus" in saved("export", "dot", out, "--lean", status=2).stderr
    assert not out.exists()

    metrics, _ = export(saved, "--lean", "-", "@-", input="node10\n")
    assert {labels["host"] for labels, _ in metrics.find("link_up")} == {"node10"}
    assert metrics.value("problems_complete") == 0
    for unknown in "sm_masters", "link_errors", "data_timestamp_seconds":
        assert not metrics.find(unknown)
    assert not metrics.find("problems", kind="no_sm")


def test_a_link_with_one_end_unread_or_saturated():
    with Lab("fattree:8x1:NDR") as lab:
        lab.do_all([f"ber {LEAF} 2 effective=1e-9", "registers node00005 silent",
                    f"counters {LEAF} 3 symbol_errors=65535", "pma node00006 basic",
                    "counters node00006 1 symbol_errors=65535"])
        lean, _ = export(lab.ibconsole, "--lean", "-t", "50", status=None)
        stuck = lab.ibconsole("links", "node00006", "--columns", "link_errors").stdout
    assert lean.value("link_effective_ber", node=LEAF, port=2) == pytest.approx(1e-9, rel=0.1)
    assert lean.value("link_errors", node=LEAF, port=2) == 0
    assert lean.value("link_errors", node=LEAF, port=3) is None
    assert stuck.split()[-1] == ">=131070"
