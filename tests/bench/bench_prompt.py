"""Each command of the console: the time to its answer, and the longest that a key waits."""
import contextlib
import os
import statistics
import tempfile
import time

from bench_changes import use_own_state
from bench_console import Console
from support.lab import Lab

# Milliseconds that a key may wait: after a plain key, a command that goes through the whole
# fabric, and one that reads it as a file.
KEY, LISTING, FILE = 16, 50, 1000
ALL = "+"
FOLD = "-"


def cases(folder):
    """What, the limit, the keys before, the keys, what shows once it is done, the keys after.

    Without something to wait for, a command is done when the next key shows.
    """
    fresh = tempfile.mkdtemp(dir=folder)  # `:write` asks before it replaces a file

    def new(ending):
        return f"{fresh}/fabric.{ending}"

    def key(what, keys, before="", after="", limit=KEY):
        return what, limit, before, keys, None, after

    def page(line, title=None):
        # The title of the page on top is drawn in reverse.
        return f"`:{line}`", LISTING, "", f":{line}\r", title and f"7m {title} ", "1"

    yield key("page down, all unfolded", "\033[6~", ALL, FOLD)
    yield key("to the last row", "G", ALL, "g" + FOLD)
    yield key("next switch", "}", ALL, FOLD)
    yield key("details", "d", "", "d")
    yield key("the log pane", "L", "", "L")
    yield key("counter columns", "c", ALL, "c" + FOLD)
    yield key("pause", "P", "", "P")
    yield key("redraw", "\f")
    yield key("help", "?", after="1")
    yield key("`:messages`", ":messages\r", after="1")
    yield key("`:set`", ":set\r", after="1")
    yield key("`:keymap default`", ":keymap default\r")
    yield key("`:color`", ":color bar blue\r")
    for view, name in enumerate(("Problems", "Traffic", "Events", "Hosts", "the map", "Cables"), 2):
        yield key(f"open {name}", str(view), after="1", limit=LISTING)
        yield key(f"open {name} under a filter", str(view), "1:filter node[00001-00015]\r",
                  ":filter ''\r1", LISTING)
    yield key("rank Cables by raw BER", ":sort -raw_ber\r", "7", ":sort ber_margin\r1", LISTING)
    yield key("unfold all Hosts", ALL, "5", FOLD + "1", LISTING)
    yield key("sort Hosts by switch port", ":sort switch_ports\r", "5", ":sort none\r1", LISTING)
    yield key("filter Hosts", ":filter leaf03\r", "5", ":filter ''\r1", LISTING)
    yield key("search Hosts", ":search nowhere\r", "5", "1", LISTING)
    yield key("rank Traffic by errors", ":sort -error_rate\r", "3", ":sort -share\r1", LISTING)
    yield key("heat the map by errors", ":sort -error_rate\r", "6", ":sort -share\r1", LISTING)
    yield key("search the map", ":search nowhere\r", "6", "1", LISTING)
    yield key("search the tree for a number", ":search 99999\r", limit=LISTING)
    yield key("sort the tree by load", ":sort -share\r", ALL, ":sort none\r" + FOLD, LISTING)
    yield key("trouble only", "!", after="!", limit=LISTING)
    yield key("`:jump`", ":jump node00007\r", after="b", limit=LISTING)
    yield key("to the peer", "p", ":jump node00007\r", "bb", LISTING)
    yield key("mark all", "*", ALL, "U" + FOLD, LISTING)
    for line in ("ports", "ports --sort peer", "ports node0001", "links", "nodes", "hosts"):
        yield page(line)
    yield key("sort that listing", ":sort -share\r", ":ports\r", "1", LISTING)
    yield page("acks")
    yield page("problems --format csv", "problems")
    yield page("show node00007", "node00007")
    yield page("show pod00-leaf00", "pod00-leaf00")
    yield page("counters pod00-leaf00", "counters")
    yield page("counters", "counters")
    yield page("cables pod00-leaf00", "cables")
    yield page("ticket node00007", "Ticket")
    yield page("history")
    yield page("report node[00001-00015]", "Report")
    yield "into the past", FILE, "", ":at now\r", "PAST", "="
    yield "`:baseline`", LISTING, "", ":baseline\r", "hardware", ""
    yield "`:rescan`", LISTING, "", ":rescan\r", "again", ""
    saved = new("topo")

    def writes(command, ending):
        return f"`:{command}`", KEY, "", f":{command} {new(ending)}\r", f"wrote {new(ending)}", ""

    yield writes("save", "topo")
    yield "`:diff`", FILE, "", f":diff {saved}\r", None, ""
    for kind in "dot", "slurm":
        yield f"`:export {kind}`", KEY, "", f":export {kind} {new(kind)}\r", None, ""
    yield writes("export prometheus", "prom")
    yield writes("export prometheus --lean", "lean")
    yield writes("snapshot", "snap")
    for ending in ("txt", "csv", "json"):
        yield f"`:write` of the tree as .{ending}", KEY, "", f":write {new(ending)}\r", None, ""


def measure(console, keys, shows):
    """Milliseconds to the answer, and of the slowest among the letters typed at a prompt meanwhile.
    """
    since, start = len(console.output), time.perf_counter()
    waits = [console.echo(f"{keys}:")]
    while shows and console.output.find(shows.encode(), since) < 0:
        assert time.perf_counter() < start + 60, f"{shows} never showed"
        console.read(0.01)
        # With a redraw, since curses otherwise sends only the letters that differ.
        waits.append(console.echo("\x15\f"))
    answer = (time.perf_counter() - start) * 1000
    console.press("\x03")
    return answer, max(waits)


def time_cases(bench, lab):
    """Maps what was done and its limit to the medians of measure()."""
    times = {}
    with contextlib.closing(Console(lab)) as console:
        console.expect("hosts")
        # Rates take two readings.
        for _ in range(2):
            measure(console, "1:counters\r", "7m counters ")
        console.time("1")
        for _ in range(min(bench.repeat, 3)):
            for what, limit, before, keys, shows, after in cases(bench.folder):
                console.time(before)
                times.setdefault((what, limit), []).append(measure(console, keys, shows))
                console.time(after)
        times["resize", KEY] = [(console.resize(100 + n % 2),) * 2 for n in range(bench.repeat)]
    return {case: [statistics.median(column) for column in zip(*pairs)]
            for case, pairs in times.items()}


def run(bench):
    with Lab("fattree:8x1") as lab:
        small = time_cases(bench, lab)
    for lab, _ in bench.labs(int(os.environ.get("IBCONSOLE_BENCH_HOSTS", 32768))):
        use_own_state(bench, "large")
        large = time_cases(bench, lab)
    for (what, limit), (answer, wait) in large.items():
        bench.figure(f"{what}: a key waits (the answer takes {answer:,.0f} ms; "
                     "on 16 hosts {1:.0f} and {0:.0f} ms)".format(*small[what, limit]),
                     wait, " ms", at_most=limit)
