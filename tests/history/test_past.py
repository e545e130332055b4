"""--at, history and diff with a time."""
import datetime

import pytest

from support.recorded import query
from support.watcher import state_dir

LEAF, PORT, HOST = "pod00-leaf01", 2, "node00005"
COLUMNS = ("--columns", "node,port,lid,state,phys,width,speed,peer,peer_port,former_peer,note")


def moment(microseconds):
    start = datetime.datetime.fromtimestamp(0, datetime.timezone.utc)
    return (start + datetime.timedelta(microseconds=microseconds)).isoformat()


def last_look():
    return moment(query("SELECT max(ended) FROM looks")[0][0])


def age_the_record(seconds):
    """As if all that is recorded had happened so much earlier."""
    shift = seconds * 10**6
    query("UPDATE changes SET time = time - ?", shift)
    for table in ("looks", "error_checks", "problems"):
        query(f"UPDATE {table} SET began = began - ?1, ended = ended - ?1", shift)
    query("UPDATE properties SET value = value - ?"
          " WHERE name IN ('kept_since', 'errors_since')", shift)


def changes(ibconsole, *words):
    return [(row["node"].split()[0], row["port"], row["column"], row["from"], row["to"])
            for row in ibconsole.json("history", *words)]


def test_the_past_is_as_it_was_and_needs_no_adapter(lab, ibconsole):
    seen = []
    for actions in ([], [f"unplug {LEAF} {PORT}"], ["degrade pod00-leaf00 5 1x"],
                    [f"replace {HOST}", f"plug {LEAF} {PORT}"], ["unplug pod00-leaf02 6"]):
        lab.do_all([*actions, "sweep"])
        seen.append((lab.ibconsole.json("ports", *COLUMNS), last_look()))
    assert len({str(rows) for rows, _ in seen}) == len(seen)
    for rows, time in seen:
        assert ibconsole.json("--at", time, "ports", *COLUMNS) == rows
    assert ibconsole.json("--at", "now", "ports", *COLUMNS) == seen[-1][0]


def test_it_sends_nothing_and_refuses_changes(lab):
    lab.ibconsole("problems", "--interval", "0.1s", status=0)
    lab.counts(reset=True)
    for command in (["problems"], ["ports"], ["show", HOST], ["hosts"], ["counters"], ["events"]):
        lab.ibconsole("--at", "now", *command, status=0)
    lab.ibconsole("--at", "now", "disable", HOST, "--yes", status=4)
    lab.ibconsole("--at", "now", "route", HOST, "node00001", status=2)
    assert not any(lab.counts().values())


def test_problems_and_error_totals_are_those_of_the_time(lab, ibconsole):
    lab.do("counters", LEAF, PORT, "symbol_errors=700")
    lab.ibconsole("problems", "--interval", "0.1s", status=0)
    calm = last_look()
    lab.do("counters", LEAF, PORT, "symbol_errors=900")
    lab.do_all(["unplug pod00-leaf02 1", "sweep"])
    live = lab.ibconsole.json("problems", "--interval", "0.1s", status=1)
    assert [row["kind"] for row in live] == ["link_down", "errors_rising"]
    assert ibconsole.json("--at", "now", "problems", status=1) == live
    assert ibconsole.json("--at", calm, "problems", status=0) == []
    for time, total in ((calm, 700), ("now", 900)):
        [row] = ibconsole.json("--at", time, "counters", "symbol_errors>0")
        assert (row["node"], row["port"], row["symbol_errors"]) == (LEAF, PORT, total)
    assert (LEAF, PORT, "symbol_errors", "700", "900") in changes(ibconsole, HOST)
    assert (LEAF, PORT, "problem", None, "errors_rising") in changes(ibconsole, HOST)


def test_errors_that_nobody_looked_for_are_not_called_fine(lab, ibconsole):
    lab.ibconsole("ports", status=0)
    assert "errors and flapping are not known" in ibconsole("--at", "now", "problems",
                                                            status=3).stderr


def test_a_time_that_nobody_saw_names_the_looks_on_either_side(lab, ibconsole):
    assert "nothing has been recorded" in ibconsole("--at", "now", "ports", status=3).stderr
    lab.ibconsole("ports", status=0)
    age_the_record(7200)
    lab.ibconsole("ports", status=0)
    result = ibconsole("--at", "1h", "nodes", status=3)
    assert HOST in result.stdout
    assert "nobody was looking at" in result.stderr and "the next was at" in result.stderr
    assert "is before the history" in ibconsole("--at", "3h", "nodes", status=3).stderr
    assert "nobody was looking from" in ibconsole("history", status=0).stderr


def test_history_of_hosts_has_their_leaves_uplinks_but_no_other_host(lab, ibconsole):
    lab.ibconsole("ports", status=0)
    lab.do_all([f"degrade {LEAF} 5 1x", f"unplug {LEAF} 1", "unplug pod00-leaf02 5", "sweep"])
    lab.ibconsole("ports", status=0)
    between = last_look()
    lab.do_all([f"unplug {LEAF} {PORT}", "sweep"])
    lab.ibconsole("ports", status=0)
    pulled = [(HOST, None, "presence", "present", "gone"), (LEAF, PORT, "state", "Active", "Down"),
              (LEAF, PORT, "phys", "LinkUp", "Polling"), (LEAF, PORT, "peer", f"{HOST} [1]", None)]
    narrowed = [(LEAF, 5, "width", "4x", "1x"), ("pod00-spine00", 2, "width", "4x", "1x")]
    assert changes(ibconsole, "node[00005]") == narrowed + pulled
    assert changes(ibconsole, HOST, "--until", between) == narrowed
    assert changes(ibconsole, HOST, "column=width") == narrowed
    assert changes(ibconsole, LEAF, f"port={PORT}", "--since", last_look()) == pulled[1:]
    assert set(changes(ibconsole)) > set(narrowed + pulled)
    assert "nosuch" in ibconsole("history", "nosuch", status=2).stderr


def test_a_link_that_comes_back_slower_shows_its_rate_from_before(lab, ibconsole):
    for actions in ([], [f"unplug {LEAF} 5"], [f"degrade {LEAF} 5 1x", f"plug {LEAF} 5"]):
        lab.do_all([*actions, "sweep"])
        lab.ibconsole("ports", status=0)
    assert changes(ibconsole, f"node={LEAF}", "column=width,speed") == [
        (LEAF, 5, "width", "4x", "1x")]


def test_a_span_has_the_rows_that_the_whole_history_has_there(lab, ibconsole):
    for actions in ([], [f"unplug {LEAF} 5", f"unplug {LEAF} 6", f"power {HOST} off"],
                    [f"degrade {LEAF} 5 1x", f"plug {LEAF} 5"],
                    [f"plug {LEAF} 6", f"power {HOST} on"], [f"replace {HOST}"]):
        lab.do_all([*actions, "sweep"])
        lab.ibconsole("problems", "--interval", "0.1", status=None)
    whole = ibconsole.json("history")
    times = sorted({time for time, in query("SELECT time FROM changes")})
    assert len(times) >= 4 and (LEAF, 5, "width", "4x", "1x") in changes(ibconsole)
    for time in times:
        assert whole == (ibconsole.json("history", "--until", moment(time - 1))
                         + ibconsole.json("history", "--since", moment(time)))


def test_diff_takes_a_time(lab):
    lab.ibconsole("ports", status=0)
    before = last_look()
    lab.ibconsole("diff", before, status=0)
    lab.do_all([f"unplug {LEAF} 5", "sweep"])
    [row] = lab.ibconsole.json("diff", before, status=1)
    assert (row["kind"], row["peer"], row["peer_port"]) == ("missing_cable", LEAF, 5)


@pytest.mark.parametrize("limit", ["days", "size"])
def test_the_oldest_history_goes_first(lab, ibconsole, tmp_path, limit):
    lab.ibconsole("ports", status=0)
    lab.do_all([f"unplug {LEAF} 5", "sweep"])
    lab.ibconsole("ports", status=0)
    if limit == "size":
        query("INSERT INTO changes SELECT time, guid, 0, 99, zeroblob(1000000), 0"
              " FROM changes LIMIT 2")
    age_the_record(3 * 86400)
    lab.do_all([f"unplug {LEAF} 6", "sweep"])
    config = tmp_path / "config"
    config.write_text(f"set history-{limit} 1\n")
    lab.ibconsole("--config", config, "ports", status=0)
    assert {port for _, port, *_ in changes(ibconsole, f"node={LEAF}")} == {6}
    assert "history-days" in ibconsole("--at", "4d", "ports", status=3).stderr
    assert len(ibconsole.json("--at", "now", "ports", f"node={LEAF}", "state=Down")) == 2
    assert next(state_dir().glob("*/fabric.db")).stat().st_size < 10**6


def test_a_value_that_changes_by_way_of_unknown_is_listed(lab, ibconsole):
    """A transceiver has no length."""
    seen = []
    for kind in "copper", "optical", "active":
        lab.do(f"cable {LEAF} {PORT} type={kind}")
        row, = lab.ibconsole.json("cables", f"node={LEAF}", f"port={PORT}", "--rescan")
        seen.append(row["cable_length"])
    assert seen[1] is None and seen[0] != seen[2]
    (*_, before, after), = [change for change in changes(ibconsole, LEAF)
                            if change[:3] == (LEAF, PORT, "cable_length")]
    assert (float(before.split()[0]), float(after.split()[0])) == (seen[0], seen[2])
