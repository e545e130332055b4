"""How long it takes to work out what a change would cut off."""
from support.paths import BUILD_DIR
from support.program import run as run_program


def run(bench):
    for name, dump in (("32,768 hosts", bench.fat_tree(32768)), ("Selene", bench.real_cluster())):
        if not dump:
            continue
        output = run_program(BUILD_DIR / "tests/time_impact", dump, status=0).stdout
        for line in output.splitlines():
            what, milliseconds = line.split("\t")
            bench.figure(f"impact of {what}, {name}", float(milliseconds), " ms", at_most=50)
