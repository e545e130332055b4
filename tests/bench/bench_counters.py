"""`ibconsole counters` against ibqueryerrors, with OpenSM running and default options."""
from support.ibsim import Ibsim
from support.lab import Lab
from support.paths import IBCONSOLE

COUNTERS = [IBCONSOLE, "counters"]
PEER = ["ibqueryerrors", "--counters"]


def compare(bench, fabric, name, faster):
    # ibqueryerrors' status says nothing about whether it worked.
    bench.once(fabric, *COUNTERS)
    ours, peer = bench.side_by_side(fabric, COUNTERS, PEER, status=None, repeat=3)
    bench.note(f"{name}: `counters`; `ibqueryerrors --counters`", f"{ours}; {peer}")
    bench.figure("as fast", peer.seconds / ours.seconds, "x", at_least=faster)


def run(bench):
    for hosts in (3888, 11664):
        with Ibsim(bench.fat_tree(hosts), sm=True) as sim:
            compare(bench, sim, f"{hosts:,} hosts on ibsim", 3.5)
        with Lab(bench.fat_tree(hosts), "--latency", "100") as lab:
            compare(bench, lab, f"{hosts:,} hosts in the lab at 100 µs", 7)
            bench.figure("MADs, discovery included", bench.mads(lab, *COUNTERS))
