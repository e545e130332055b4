"""Dumps of real clusters: what `problems` says is checked against a count of their own lines."""
import collections
import random
import re

import pytest

from support.lab import KEEP_LIMITS

SELENE = "hdr-selene-compute-2021.topo"


def neighbours(path):
    """{(GUID, description) of a switch: the descriptions at the other ends of its links}."""
    switches, peers = {}, None
    for line in path.read_text(errors="replace").splitlines():
        if node := re.match(r'(Switch|Ca)\s*\d+\s*"\w-(\w+)"\s*# "(.*)"', line):
            peers = switches.setdefault(("0x" + node[2], node[3]), []) if node[1] == "Switch" else []
        elif link := re.match(r'\[\d+\].*?# (?:lid \d+ lmc \d+ )?"(.*)"', line):
            peers.append(link[1])
    return switches


@pytest.mark.parametrize("name, tiers, rails", [
    ("fdr10-qdr-2014.topo", [("ib[1-6]:", "ib[78]:", 8)], []),
    (SELENE, [(";LG", "CSPINE", 20), ("CSPINE", "CCORE", 14)], []),
    ("hdr-cs8500-putty-2021.topo", [("MQM8700", "MCS8500", 20), (r"/L\d", r"/S\d", 20)],
     [["SAT111090403037"], ["SAT111090601053"], ["SAT111090609037"]]),
    ("ndr-topograph-2025.topo", [("IBLEAF", "IBSPINE", 18)], "a05"),
    ("qdr-ddr-psmn-x5-2020.topo", [("8BBA", "Voltaire", 12)], []),
    ("mixed-fdr10-fdr-edr-hdr-lab-2021.topo", [], []),
    ("mixed-sdr-qdr-fdr-edr-2016.topo", [], []),
])
def test_says_only_what_is_true(ibconsole, shared_dump, name, tiers, rails):
    switches = neighbours(shared_dump(name))
    short = {}
    for lower, upper, usual in tiers:
        for (guid, description), peers in switches.items():
            uplinks = sum(bool(re.search(upper, peer)) for peer in peers)
            if re.search(lower, description) and uplinks < usual:
                short[guid] = f"{uplinks} uplinks where its like have {usual}"
    if rails == "a05":
        counts = collections.Counter(peer.split()[0] for peers in switches.values() for peer in peers)
        rails = [sorted(host for host, count in counts.items() if "dgx" in host and count == 3)]

    saved = ibconsole.loading(shared_dump(name))
    rows = saved.json("problems", status=int(bool(short or rails)))
    assert len(rows) == len(short) + len(rails)
    assert {row["node_guid"]: row["text"].split(":")[0] for row in rows
            if row["kind"] == "few_uplinks"} == short
    assert [row["node"].split()[0] for row in saved.json(
        "problems", "--related", "kind=missing_rail", status=None)] == sum(rails, [])


@pytest.mark.parametrize("name", ["fdr10-qdr-2014.topo", "ndr-topograph-2025.topo"])
def test_the_live_fabric_says_the_same(ibconsole, start_lab, shared_dump, name):
    def said(program):
        return [(row["kind"], row["node_guid"]) for row in program.json(
            "problems", "--interval", "0.1s", status=1)]

    lab = start_lab(shared_dump(name))
    assert said(lab.ibconsole) == said(ibconsole.loading(shared_dump(name)))
    assert lab.ibconsole.json("diff", shared_dump(name)) == []


def test_twenty_planted_faults_add_twenty_rows(start_lab, shared_dump, tmp_path):
    lab = start_lab(shared_dump(SELENE), sm_options=KEEP_LIMITS)
    limits = tmp_path / "limits"
    limits.write_text("PortRcvSwitchRelayErrors=100\n")

    def problems(state):
        """With a state folder of its own, a run remembers nothing of the others."""
        rows = lab.ibconsole.json("problems", "--interval", "0.2s", "--threshold-file", limits,
                                  "--state-dir", tmp_path / state, "-t", "100", status=1)
        return {(row["kind"], row["node_guid"], row["port"]): row for row in rows}

    before = problems("before")
    used = {guid for _, guid, _ in before}
    links = lab.ibconsole.json("links")
    random.Random(2021).shuffle(links)

    def pick(pattern):
        """A link on switches and a host that no other fault touches."""
        for link in links:
            names = {link["node_guid"], link["peer_guid"], link["peer"].split()[0]}
            if re.search(pattern, f"{link['node']} {link['peer']}") and not names & used:
                used.update(names)
                return link

    host, uplink = ";LG.* luna", ";LG.*CSPINE"
    faults = [
        ("failed_to_train", host, "degrade {at} 1x"), ("failed_to_train", uplink, "degrade {at} EDR"),
        ("limited_by_config", host, "limit {at} 1x"), ("limited_by_config", uplink, "limit {at} EDR"),
        ("slower_peer", host, "support {far} EDR"),
        ("errors_rising", host, "rates {far} symbol_errors=500"),
        ("errors_rising", uplink, "rates {at} rcv_errors=500"),
        ("over_threshold", uplink, "counters {at} relay_errors=101"),
        ("flapping", host, "rates {at} link_downed=100"),
        ("disabled", host, "disable {at}"), ("disabled", uplink, "disable {at}"),
        ("missing_rail", host, "unplug {at}"), ("few_uplinks", uplink, "unplug {at}"),
        ("stuck", host, "stick {at} Init"), ("stuck", host, "stick {at} Armed"),
        # The rest come after the SM's end, or it would mend them or wait for them.
        ("silent_node", host, "hang {peer_guid}"), ("silent_node", host, "hang {peer_guid}"),
        ("duplicate_lid", host, "lid {peer_guid} {twin[peer_lid]}"),
        ("duplicate_guid", host, "replace {peer_guid} like={twin[peer_guid]}"),
    ]
    planted = []
    for kind, where, action in faults:
        link, twin = pick(where), pick(host)
        if kind == "stuck" and "Init" in action:
            lab.do("sweep")
        if kind == "silent_node" and planted[-1][0] == "stuck":
            lab.wait_for_state(planted[-1][1]["node_guid"], planted[-1][1]["port"], "Armed")
            lab.do("stop-sm")
        lab.do(action.format(at=f"{link['node_guid']} {link['port']}", twin=twin,
                             far=f"{link['peer_guid']} {link['peer_port']}", **link))
        planted.append((kind, link, twin))
    lab.wait_for_state(link["node_guid"], link["port"], "Init")

    after = problems("after")
    assert set(before) <= set(after)
    added = [after[key] for key in set(after) - set(before)]
    assert sorted(row["kind"] for row in added) == sorted(["no_sm"] + [kind for kind, *_ in faults])
    for kind, *ends in planted:
        guids = {link[end] for link in ends for end in ("node_guid", "peer_guid")}
        assert any(row["kind"] == kind and (row["node_guid"] in guids or row["node"].split()[0]
                                            == ends[0]["peer"].split()[0]) for row in added), kind
