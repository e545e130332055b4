"""Changes, routes and test traps that read only a part of the fabric, against --rescan."""
import json
import re
import shutil
import signal

import pytest

from support.changes import change, events, start_timed
from support.lab import PATIENT, topology
from support.watcher import journal, state_dir

HOST, LEAF, PORT = "node00021", "pod01-leaf01", 2
ROUTE = ["route", "node00005", HOST, "--interval", "0.1s"]


@pytest.fixture
def known(start_lab):
    """Four pods, of which the store has a picture."""
    lab = start_lab("fattree:8x4")
    lab.ibconsole("ports", status=0)
    return lab


def counted(lab, *words, patience=PATIENT):
    """The status and all output, and the number of MADs."""
    lab.counts(reset=True)
    done = lab.ibconsole(*patience, *words)
    mads = sum(count for kind, count in lab.counts().items() if re.search(" (Get|Set)", kind))
    return (done.returncode, done.stdout, done.stderr), mads


def compare(lab, *words, **options):
    """Runs both ways from the same state. Gives the output, and whether a part was enough."""
    before = state_dir().with_name("before")
    shutil.copytree(state_dir(), before)
    scoped, few = counted(lab, *words, **options)
    shutil.rmtree(state_dir())
    before.rename(state_dir())
    whole, many = counted(lab, "--rescan", *words, **options)
    assert scoped == whole
    return scoped[1] + scoped[2], few < many / 2


def test_a_dry_run_on_a_hosts_link_reads_little_and_says_the_same(known):
    for words in (["disable", HOST], ["disable", HOST, "--for", "1h"], ["enable", HOST],
                  ["reset", HOST], ["speed", HOST, "FDR"], ["width", LEAF, PORT, "1x"],
                  ["fdr10", HOST, "1", "off"], ["disable", LEAF, "1-2"]):
        text, is_scoped = compare(known, *words, "--dry-run")
        assert is_scoped and LEAF in text, words


def test_what_a_part_cannot_judge_sees_the_whole_fabric(known):
    known.do("move-sm node00009")
    known.do("sweep")
    known.ibconsole("ports", status=0)
    for words, verdict in (([LEAF, "5-7"], "half"), (["admin"], "console is cut off"),
                           (["node00009"], "SM on node00009"), ([LEAF, "1-4"], "4 hosts lose")):
        text, is_scoped = compare(known, "disable", *words, "--dry-run")
        assert not is_scoped and verdict in text and "would be refused" in text


def test_a_hosts_other_adapters_count(start_lab):
    cables = [("admin mlx5_0", 1, "a", 1), ("a", 2, "b", 2), ("gpu1 mlx5_0", 1, "a", 3),
              ("gpu1 mlx5_1", 1, "b", 3)] + [(f"cn{n} mlx5_0", 1, "b", n) for n in range(4, 60)]
    lab = start_lab(topology(cables, {"a": 8, "b": 64}))
    lab.ibconsole("ports", status=0)
    assert compare(lab, "disable", "gpu1", "--all", "--dry-run")[1]
    text, is_scoped = compare(lab, "disable", "a", "3", "--dry-run")
    assert is_scoped and "loses the fabric: gpu1" not in text
    lab.do("unplug b 3")
    assert "loses the fabric: gpu1" in compare(lab, "disable", "a", "3", "--dry-run")[0]


SURPRISES = {
    "swapped": [f"unplug {LEAF} 2", f"unplug {LEAF} 3", f"plug {LEAF} 3 {HOST} 1",
                f"plug {LEAF} 2 node00022 1"],
    "now a switch": [f"unplug {LEAF} 2", "unplug pod01-leaf02 5", f"plug {LEAF} 2 pod01-leaf02 5"],
    "renamed": [f"describe {HOST} 'spare HCA-1'", f"describe node00040 '{HOST} HCA-1'"],
    "switch renamed": [f"describe {LEAF} other"],
    "replaced": [f"replace {HOST}"],
    "uplinks pulled": [f"unplug {LEAF} {port}" for port in (5, 6, 8)],
    "sibling pulled": ["unplug pod00-leaf01 8"],
    "SM moved": [f"move-sm {HOST}"],
}


@pytest.mark.parametrize("surprise", SURPRISES)
def test_a_surprise_gives_what_a_rescan_gives(known, surprise):
    old = state_dir().with_name("old")
    shutil.copytree(state_dir(), old)
    known.do_all([*SURPRISES[surprise], "sweep"])
    for words in (["disable", HOST, "--dry-run"], ["reset", LEAF, PORT, "--dry-run"], ROUTE):
        shutil.rmtree(state_dir())
        shutil.copytree(old, state_dir())
        text, _ = compare(known, *words, patience=[])  # a route that is gone takes a timeout
        assert re.search("console stays|static path|no node is called", text)


def test_a_change_is_recorded_and_remembered(known):
    (status, text, _), mads = counted(known, "disable", HOST, "--yes", "--reason", "bad cable")
    assert status == 0 and mads <= 150, text
    assert known.show(LEAF, PORT)["phys"] == "Disabled"
    assert [event["kind"] for event in journal("--all")] == ["change", "change_result"]

    text, is_scoped = compare(known, "enable", LEAF, PORT, "--dry-run")
    assert is_scoped and HOST in text and "bad cable" in text
    assert counted(known, "enable", LEAF, PORT, "--yes")[1] <= 150
    known.wait_for_state(LEAF, PORT)
    assert counted(known, "show", HOST)[1] <= 60
    assert len(known.ibconsole.json("hosts")) == 64
    assert not events(known, "port_returned")


def test_enabling_a_host_that_is_out_of_sight_reads_little(known):
    change(known, "disable", HOST, "--reason", "bad cable")
    known.do("sweep")
    text, is_scoped = compare(known, "enable", HOST, "--dry-run")
    assert is_scoped and f"{LEAF} [{PORT}]" in text and "bad cable" in text
    (status, text, _), mads = counted(known, "enable", HOST, "--yes")
    assert status == 0 and mads <= 150 and "Active" in text
    assert counted(known, "show", HOST)[1] <= 60


@pytest.mark.parametrize("actions", [
    ["unplug pod02-leaf00 1", f"describe {HOST} booting", f"plug pod02-leaf00 1 {HOST} 1"],
    [f"describe node00040 '{HOST} HCA-1'"],
], ids=["moved", "name taken"])
def test_a_host_that_is_back_elsewhere_is_not_enabled_where_it_was(known, actions):
    change(known, "disable", HOST)
    known.do_all([*actions, "sweep"])
    assert not compare(known, "enable", HOST, "--dry-run")[1]


def test_the_records_are_those_of_a_rescan(known):
    def records(*options):
        change(known, *options, "disable", HOST, "--reason", "why")
        text = next(state_dir().glob("subnet-*/ports.json")).read_text()
        change(known, "enable", HOST)
        known.wait_for_state(HOST, 1)
        known.ibconsole("ports", status=0)
        return json.loads(re.sub(r'"(time|pid|deadline)": *[^,}]+', r'"\1": 0', text))
    assert records() == records("--rescan")


def test_a_timed_change_is_reverted_by_another_way(known):
    process = start_timed(known, "disable", HOST)
    known.do_all([f"unplug {LEAF} {port}" for port in (5, 6, 8)])
    process.send_signal(signal.SIGINT)
    process.communicate(timeout=60)
    assert known.show(LEAF, PORT)["phys"] != "Disabled"


def test_an_overdue_change_elsewhere_is_told_in_full(known):
    process = start_timed(known, "disable", "node00050")
    process.kill()
    process.wait()
    assert re.search("overdue: .*pod03-leaf00.* to node00050", change(known, "reset", HOST))


def test_a_route_reads_its_links_and_their_siblings(start_lab):
    lab = start_lab("fattree:8x8")
    lab.ibconsole("ports", status=0)
    lab.do_all([f"counters pod00-spine0{n} 2 symbol_errors=7" for n in range(4)])
    text, is_scoped = compare(lab, *ROUTE)
    assert is_scoped and len(re.findall(r"port \d has 7", text)) == 3


def test_a_route_with_62_siblings_takes_400_mads(start_lab):
    """Two leaves, with 32 uplinks at each of two levels."""
    cables, switches = [], {f"core{n}": 64 for n in range(32)}
    for pod, host in enumerate("ab"):
        cables += [(f"admin{pod} mlx5_0", 1, f"leaf{pod}", 33),
                   (f"{host} mlx5_0", 1, f"leaf{pod}", 34)]
        switches[f"leaf{pod}"] = 34
        for n in range(32):
            spine = f"spine{pod}-{n}"
            switches[spine] = 33
            cables += [(f"leaf{pod}", 1 + n, spine, 33)]
            cables += [(spine, 1 + core, f"core{core}", 1 + 32 * pod + n) for core in range(32)]
    lab = start_lab(topology(cables, switches))
    lab.ibconsole("ports", "port=0", status=0)
    (status, _, _), mads = counted(lab, "route", "a", "b", "--interval", "0.1s")
    assert status == 0 and mads <= 400


def test_errors_behind_a_recabled_sibling_are_found_where_it_leads_now(known):
    taken = known.ibconsole.json(*ROUTE)[1]["out_port"]
    port = 5 if taken != 5 else 6
    spine = f"pod00-spine0{port - 5}"
    known.do_all([f"unplug {spine} 2", f"unplug {spine} 3", f"plug pod00-leaf01 {port} {spine} 3",
                  f"plug pod00-leaf02 {port} {spine} 2", "sweep",
                  f"counters pod00-leaf01 {port} link_downed=0",
                  f"counters {spine} 2 link_downed=0",
                  f"counters {spine} 3 link_downed=0 symbol_errors=7"])
    assert f"port {port} has 7" in compare(known, *ROUTE, patience=[])[0]


def test_a_test_trap_reads_and_journals_nothing_else(known):
    (status, text, _), mads = counted(known, "sendtrap")
    assert status == 0 and "came back" in text and mads < 40
    assert [event["source"] for event in journal("--all")] == ["action", "trap", "action"]
