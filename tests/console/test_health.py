"""Counters and problems as they move in a running console."""
from support.lab import topology
from support.metrics import metrics_in

LEAF = "pod00-leaf01"


def start(console, lab, tmp_path, *config):
    (tmp_path / "config").write_text("".join(line + "\n" for line in config))
    terminal = console("--config", tmp_path / "config", env=lab.env, size=(160, 50))
    terminal.wait_for("traps live(?!.*discovering)")
    return terminal


def symbol_errors(terminal, expected):
    terminal.command("counters node=pod00-leaf01 port=2 --columns port,symbol_errors,counters_note")
    terminal.wait_for(rf"^\s*2\s+{expected}")
    terminal.press("Escape")
    terminal.wait_gone("SYMBOL")


def test_rising_errors_show_and_can_be_acknowledged(console, lab, tmp_path):
    terminal = start(console, lab, tmp_path)
    terminal.press("2")
    terminal.wait_for("No problem has been found")
    lab.do(f"rates {LEAF} 2 symbol_errors=100")
    terminal.wait_for(r"pod00-leaf01 \[2\] .*symbol errors \+\d+ in \d+ s \(switch end\)")
    terminal.command("ack")
    terminal.wait_for("All problems are acknowledged")
    assert [row["kind"] for row in lab.ibconsole.json("acks")] == ["errors_rising"]


def test_the_baseline_key_touches_the_selected_link_alone(console, lab, tmp_path):
    lab.do_all([f"counters {LEAF} 2 symbol_errors=700", f"counters {LEAF} 3 symbol_errors=5"])
    terminal = start(console, lab, tmp_path)
    terminal.command("jump node00006")
    terminal.press("B")
    terminal.wait_for("counting from zero on 2 ports")
    terminal.command("counters symbol_errors>0 --columns port,symbol_errors")
    terminal.wait_for(r"^\s*2\s+700\b")
    terminal.wait_gone(r"^\s*3\s+5\b")


def test_a_baseline_zeroes_the_view_only_and_outlives_a_reset(console, lab, tmp_path):
    lab.do(f"counters {LEAF} 2 symbol_errors=700")
    terminal = start(console, lab, tmp_path)
    symbol_errors(terminal, "700")
    terminal.command("baseline")
    terminal.wait_for("counting from zero")
    lab.do(f"counters {LEAF} 2 symbol_errors=703")
    symbol_errors(terminal, r"3\s+since the baseline")
    terminal.command(f"export prometheus {tmp_path}/metrics")
    terminal.wait_for("wrote ")
    assert metrics_in(tmp_path / "metrics").value("port_symbol_errors_total", node=LEAF,
                                                  port=2) == 703
    assert not lab.sets()
    lab.tool("perfquery", "-x", "-R", lab.lid(LEAF), 2, "0xffffffff")
    lab.tool("perfquery", "-R", lab.lid(LEAF), 2)
    symbol_errors(terminal, r"3\s+reset by another tool")


def test_without_a_budget_only_rows_on_screen_are_read(console, lab, tmp_path):
    lab.do(f"rates {LEAF} 2 symbol_errors=100")
    terminal = start(console, lab, tmp_path, "set counter-rate 0")
    terminal.wait_for("1 problem")
    lab.do("stop-sm")
    terminal.press("2")
    terminal.wait_for("subnet manager", timeout=60)


def test_a_narrow_screen_shows_all_of_the_selected_problem(console, start_lab):
    lab = start_lab(before=[f"degrade {LEAF} 2 1x"])
    terminal = console(env=lab.env)
    terminal.wait_for("SM admin .* 1 problem")
    terminal.press("2")
    terminal.wait_for(r"failed to train[\s\S]*Next: ")


def test_a_missing_rail_offers_no_good_rail_to_toggle(console, start_lab, tmp_path):
    cables = [("admin mlx5_0", 1, "leaf0", 8), ("leaf0", 7, "leaf1", 7)]
    cables += [(f"gpu{host} mlx5_{rail}", 1, f"leaf{rail}", host)
               for host in (1, 2, 3) for rail in (0, 1) if (host, rail) != (3, 1)]
    lab = start_lab(topology(cables, {"leaf0": 8, "leaf1": 8}))
    terminal = start(console, lab, tmp_path)
    terminal.press("2")
    terminal.wait_selected(r"gpu3\s.*1 of the usual 2 rails is missing")
    terminal.press("t")
    terminal.wait_for("no port is selected")
    terminal.command("problems")
    terminal.wait_for("Cables +problems")
    terminal.press("t")
    terminal.wait_for("no port is selected")
    terminal.press("o")
    terminal.wait_selected(r"gpu3 +lid")
    terminal.press("2", "a")
    terminal.wait_for("All problems are acknowledged")
    assert [row["node"] for row in lab.ibconsole.json("acks")] == ["gpu3"]


def test_a_link_slowed_here_or_earlier_has_not_failed_to_train(console, lab, tmp_path):
    lab.ibconsole("speed", "node00005", 1, "QDR", "--yes", status=0)
    terminal = start(console, lab, tmp_path)
    terminal.press("2")
    terminal.wait_for("runs at 4x QDR.*set so by")
    terminal.command("speed node00006 1 DDR")
    terminal.confirm()
    terminal.wait_for("runs at 4x DDR.*set so by")


def test_a_saturated_counter_shows_until_it_is_cleared(console, lab, tmp_path):
    lab.do_all([f"pma {LEAF} extended", f"counters {LEAF} 2 symbol_errors=65535"])
    terminal = start(console, lab, tmp_path)
    terminal.press("2")
    terminal.wait_for("symbol errors saturated")
    terminal.command("clear-counters")
    terminal.confirm()
    terminal.wait_for("No problem has been found")


def test_resets_by_a_colleague_are_no_flaps(console, lab, tmp_path):
    terminal = start(console, lab, tmp_path)
    terminal.press("2")
    terminal.wait_for("No problem has been found")
    for _ in range(11):
        lab.ibconsole("reset", "node00005", "--yes", status=0)
    terminal.command("counters node=node00005 --columns port,link_downed")
    terminal.wait_for(r"^\s*1\s+11\b")
    terminal.press("Escape")
    lab.do(f"rates {LEAF} 4 symbol_errors=100")
    terminal.wait_for(r"pod00-leaf01 \[4\] .*symbol errors")
    terminal.wait_for("1 problem")


def test_problems_admits_to_counters_that_were_never_read(console, start_lab, tmp_path):
    terminal = start(console, start_lab("fattree:16x1"), tmp_path, "set counter-rate 0")
    terminal.command("problems")
    terminal.wait_for("no problems in what could be read")


def test_the_console_says_no_problems_only_once_it_has_rates(console, start_lab, tmp_path):
    terminal = start(console, start_lab("fattree:16x1"), tmp_path, "set counter-rate 0")
    terminal.wait_for("no problems seen")
    terminal.command("view problems")
    terminal.wait_for("once counters have been read twice")
    terminal.command("set counter-rate 2000")
    terminal.wait_for(r"No problem has been found\.")
    terminal.wait_for("no problems(?! seen)")


def test_a_baseline_says_what_it_could_not_read(console, lab, tmp_path):
    lab.do("pma node00005 redirect-loop")
    terminal = start(console, lab, tmp_path)
    terminal.command("baseline")
    terminal.wait_for("the baseline is set only in part")


def test_a_routes_last_row_has_no_blank_cells(live):
    live.command("route node00001 node00015")
    live.wait_for(r"node00015 +1( +-){7}")
