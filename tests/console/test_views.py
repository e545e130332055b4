"""Events, Problems, Traffic, Hosts and the map."""


def test_events_pause_filter_and_jump(lab, live):
    lab.do("unplug pod00-leaf02 3")
    live.press("4")
    live.wait_for("node00010 left the fabric")
    live.press("P")
    live.wait_for("paused")
    lab.do("unplug pod00-leaf03 1")
    live.wait_for("2 problems")
    assert "node00012" not in live.text()
    live.press("P")
    live.wait_for("node00012 left the fabric")

    live.command("filter trap=128 leaf02")
    live.wait_gone("node00012")
    live.press("o", "Enter")
    live.wait_selected(r" 3 +Down .*was node00010")
    live.wait_for(r"History\n.*node00010")


def test_log_pane_scrolls_and_jumps(lab, live):
    for leaf in range(4):
        lab.do(f"unplug pod00-leaf0{leaf} 4")
        live.wait_for(f"node{leaf * 4 + 3:05} left the fabric")
    live.wait_gone("node00003: Active")
    live.press("Tab", "g")
    live.wait_for("node00003: Active → Down")
    live.type("/node00007\ro")
    live.wait_selected(r" 4 +Down .*was node00007")


def test_multicast_notices_are_hidden_by_default(lab, live):
    lab.do("report admin 66")
    lab.do("unplug pod00-leaf00 2")
    live.wait_for("node00001 left the fabric")
    assert "ulticast" not in live.text()
    live.command("set multicast on")
    live.wait_for(" 66 .*ulticast")


def test_flapping_link_is_marked_and_is_one_line_that_opens(lab, live):
    for _ in range(3):
        lab.do("unplug pod00-leaf00 2")
        live.wait_for(r" 2 +Down")
        lab.do("plug pod00-leaf00 2")
        live.wait_for(r" 2 +Active")
        live.wait_gone(r" 2 +(Down|Init|Armed)")
    live.wait_for(r"^!  ├  2 .*flapping")
    live.press("4")
    live.command("filter kind=link_flapping")
    live.wait_selected("▸ .*flapping")
    live.press("Enter")
    live.wait_for("├ .*node00001")


def test_keys_work_during_a_storm(lab, live):
    storm = lab.popen(lab.process.args[0], "do", "storm", "1000000", "rate=2000")
    live.wait_for("128 ")
    live.command("jump node00009")
    live.wait_selected("node00009")
    assert storm.poll() is None


def test_problem_rolls_up_and_is_one_key_from_its_port(lab, live):
    lab.do("degrade pod00-leaf02 3 1x")
    live.wait_for("1 problem +traps")
    live.press("!")
    live.wait_for(r"▾ pod00-leaf02 .* 1 problem\n!  └  3 +Active +LinkUp +1x .*could be 4x")
    live.wait_gone(r"pod00-leaf00[\s\S]*Trap log")

    live.press("Escape")
    live.wait_for("pod00-leaf01")
    live.press("2")
    live.command("filter node00001")
    live.wait_for("Nothing matches")
    live.command("filter node00010")
    live.press("Enter")
    live.wait_for("Next: ")
    live.press("Escape", "o")
    live.wait_selected(r" 3 +Active +LinkUp +1x")
    live.press("a")
    live.wait_for("no problems")


def test_port_with_rising_errors_says_so(lab, live):
    lab.do("rates pod00-leaf00 2 symbol_errors=100")
    live.wait_for(r"^!  ├  2 +Active .*errors rising")


def test_traffic_is_ranked_with_bars_graphs_and_a_map(lab, live):
    lab.do_all(["traffic pod00-leaf01 2 30", "traffic pod00-leaf00 3 80"])
    live.press("3")
    live.wait_for(r"▼.*\n pod00-leaf00 \[3\] .* \d\d% ━{6,}.*\n"
                  r" pod00-leaf01 \[2\] .* \d\d% ━{2,3}[ ╸]")
    live.press("Enter")
    live.wait_for(r"Xmit bytes +[▁-█]+ peak [\d.]+GB/s")
    live.press("Escape", "6")
    live.wait_for(r"pod00-leaf00 +[▁▂o]{2}[▆▇█][▁▂o]{5}")
    live.press("Right", "Right", "o", "c")
    live.wait_selected(r" 3 +Active .*node00002 \[1\] +\d\d%")


def test_hosts_open_to_their_rails(offline):
    screen = offline()
    screen.press("5")
    screen.type("/gpu001\r\r")
    screen.wait_for(r"▾ gpu001 +2 .*\n.*mlx5_0 \[1\] .*leaf2 \[4\]\n.*mlx5_1 \[1\] .*leaf10 \[1\]")
    screen.press("j", "j", "p")
    screen.wait_selected(r" 1 .*gpu001/mlx5_1")


def test_trouble_of_a_host_or_a_whole_switch_shows_in_their_views(lab, live):
    lab.do_all(["degrade pod00-leaf01 2 1x", "power pod00-spine03 off"])
    live.press("5", "!")
    live.wait_for(r"^!▸ node00005 .* failed to train")
    live.press("d")
    live.wait_for(r"^ node00005 \[1\]\n runs at 1x")
    live.press("d", "6", "!")
    live.wait_for(r"^!pod00-spine03")


def test_a_problem_that_is_acted_on_stays_selected(lab, live):
    lab.do_all(["degrade pod00-leaf00 5 1x", "degrade pod00-leaf01 5 1x"])
    live.press("2")
    live.wait_for(r"error .*failed to train[\s\S]*error .*failed to train")
    live.press("t")
    live.confirm()
    live.wait_for(r"error .*failed to train[\s\S]*warning .*disabled")
    live.wait_selected("disabled")


def test_expected_peer_shows_on_a_down_port(start_lab, console, tmp_path):
    plan = tmp_path / "plan.csv"
    plan.write_text("node,port,peer,peer_port\npod00-leaf00,2,node00001,1\n")
    lab = start_lab(before=["unplug pod00-leaf00 2"])
    screen = console("--expect", plan, env=lab.env)
    screen.wait_for(r" 2 +Down +Polling .*should be node00001")


def test_rows_of_a_command_outlive_it(live):
    live.command("route node00001 node00015")
    live.wait_for("Cables +route")
    live.command("filter leaf03")
    live.wait_gone("node00001")
    live.wait_selected("pod00-leaf03")
    live.press("q")
    live.wait_for("NODE / PORT")


def test_saved_fabric_says_what_it_lacks(offline):
    screen = offline()
    assert "toggle" not in screen.text()
    screen.press("3")
    screen.wait_for("A saved fabric has no counters")
