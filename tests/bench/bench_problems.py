"""Finding problems and differences in a saved fabric, loading included."""
from harness import offline
from support.paths import IBCONSOLE


def run(bench):
    dump = bench.fat_tree(32768)
    plan = bench.folder / "plan.csv"
    saved = [IBCONSOLE, "--load", dump]
    with plan.open("w") as file:
        offline.run(*saved, "links", "--format=csv", stdout=file, status=0)
    for name, words in [("`problems`", ["problems"]), ("`hosts`", ["hosts"]),
                        ("`diff` with a dump", ["diff", dump]),
                        ("`diff` with a plan", ["diff", plan])]:
        cost, = bench.side_by_side(offline, saved + words)
        bench.figure(f"32,768 hosts: `--load`, then {name}", cost.seconds, " s", at_most=1)
