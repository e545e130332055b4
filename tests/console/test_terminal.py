"""Whatever the terminal is or does, the console copes and leaves it as it was."""
import os
import random
import re
import signal
from pathlib import Path

import pytest

from support.dumps import Dump
from support.paths import IBCONSOLE
from support.program import wait_until

COLOUR = r"\x1b\[(\d+;)*(3[0-8]|4[0-8])[;m]"


def is_restored(screen):
    facts = [screen.ask(name) for name in ("alternate_on", "cursor_flag", "mouse_any_flag")]
    return facts == ["0", "1", "0"] and screen.modes_restored()


def has_ended(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rsplit(") ", 1)[1][0] == "Z"
    except OSError:
        return True


@pytest.mark.parametrize(
    "how", ["q", "SIGTERM", "SIGINT", "SIGHUP", "SIGQUIT", "SIGABRT", "SIGSEGV"])
def test_terminal_is_restored(offline, config, tmp_path, how):
    config("set mouse on\n")
    screen = offline(cwd=tmp_path)
    screen.wait_until(lambda: screen.ask("alternate_on") == screen.ask("mouse_any_flag") == "1",
                      "the console to take the terminal")
    if how == "q":
        screen.press("q")
    else:
        os.kill(screen.pid, signal.Signals[how])
    screen.wait_exit()
    screen.wait_until(lambda: is_restored(screen), "the terminal to be restored")


def test_suspend_and_resume(terminal, small_dump):
    screen = terminal("bash", "--norc", "-i", variables={"PS1": "ready> ", "HISTFILE": ""})
    screen.wait_for("ready>")
    screen.type(f"{IBCONSOLE} --load {small_dump}\r")
    screen.wait_for("offline")
    screen.press("C-z")
    screen.wait_for(r"Stopped[\s\S]*ready>")
    screen.resize(100, 30)
    screen.type("fg\r")
    screen.wait_for(r"\A(.*\n){29} \? help")
    screen.press("Down")
    screen.wait_selected(r" 1 .*leaf2 \[7\]")
    screen.press("q")
    screen.wait_for("ready>")


def test_any_size_down_to_one_cell(live):
    sizes = [(1, 1), (20, 7), (21, 8), (200, 7), (20, 60), (150, 9), (3, 40)]
    live.press("j", "d")
    for (columns, lines), keys in zip(sizes * 2, "123456?:1\t\\/6d"):
        live.type("\x07" + keys)
        live.resize(columns, lines)
    live.type("\x071")
    live.resize(80, 24)
    live.wait_for(r"\A.*traps live.*\n(.*\n){22} \? help")


def test_exported_size_does_not_fix_the_layout(offline):
    screen = offline(variables={"LINES": "10", "COLUMNS": "40"})
    screen.resize(90, 30)
    screen.wait_for(r"\A(.*\n){29} \? help")


def test_closing_the_terminal_ends_it_without_a_write(lab, live):
    pid = live.pid
    live.press("j", "j", "t")
    live.wait_for("y/N")
    live.hang_up()
    wait_until(lambda: has_ended(pid), "the console to end")
    assert lab.sets() == {}


def test_home_that_cannot_be_written(offline):
    screen = offline(variables={"HOME": "/proc/self"})
    screen.command("jump node10")
    screen.press("g", ":", "Up", "Enter")
    screen.wait_selected("node10")


def test_no_color_keeps_selection_and_faults_visible(lab, console):
    lab.do("degrade pod00-leaf00 2 1x")
    coloured = console(env=lab.env)
    plain = console(env=lab.env, variables={"NO_COLOR": "1"})
    for screen in (coloured, plain):
        screen.wait_for(r"^!  ├  2 .* 1x")
        screen.wait_selected("pod00-leaf00")
    assert re.search(COLOUR, coloured.styled())
    assert not re.search(COLOUR, plain.styled())


def test_c_locale_and_hostile_names(start_lab, console, tmp_path):
    dump = Dump()
    edge = dump.switch("edge", 4)
    dump.adapter("admin mlx4_0", (edge, 1))
    dump.adapter("zürich mlx4_0", (edge, 2))
    dump.adapter("other mlx4_0", (edge, 3))
    lab = start_lab(dump.write(tmp_path / "odd.topo"))
    lab.do("describe", "other", r"a\033[2J\033]2;owned\007%n\233b")
    screen = console(env=lab.env, variables={"LC_ALL": "C"})
    screen.wait_for(r"\|  2 .*z\?rich")
    screen.wait_for(r"\|  3 .*a.*\[2J")
    lab.do("unplug edge 2")
    screen.wait_for("Active > Down")
    assert screen.text().isascii()
    assert screen.ask("pane_title") != "owned"


def test_standard_error_goes_to_the_log(live):
    with open(f"/proc/{live.pid}/fd/2", "w") as stderr:
        stderr.write("ibwarn: \033[2Jnoise\n")
    live.wait_for(r"traps live[\s\S]*Trap log[\s\S]*\d\d:\d\d .*ibwarn: .*noise")


def test_mouse_is_off_until_asked_for(offline):
    screen = offline()
    assert screen.ask("mouse_any_flag") == "0"
    screen.command("set mouse on")
    screen.wait_until(lambda: screen.ask("mouse_any_flag") == "1", "the mouse to be on")

    def click(x, y):
        screen.type(f"\x1b[M {chr(33 + x)}{chr(33 + y)}\x1b[M#{chr(33 + x)}{chr(33 + y)}")
    click(20, 5)
    screen.wait_selected(r" 2 .*leaf10 \[7\]")
    click(screen.text().splitlines()[1].index("Hosts"), 1)
    screen.wait_for("RAILS")


def test_needs_a_terminal_that_it_can_drive(saved, console, small_dump):
    assert "needs a terminal" in saved(status=2).stderr
    for name in ("dumb", "no-such-terminal"):
        screen = console("--load", small_dump, variables={"TERM": name})
        assert screen.wait_exit() == 2
        screen.wait_for(f'terminal type "{name}"')
        assert screen.modes_restored()


def test_random_keys_break_nothing(lab, console, tmp_path):
    screen = console("--read-only", env=lab.env, cwd=tmp_path)
    screen.wait_for("16 hosts")
    keys = [*"123456jjjkhl{}<>+-\r\r\tpobnN!sS *Udc[]LPgG?", "\x1b\x1b[99~", "/e0\r", "\\1\r",
            ":links\r", ":problems\r", ":show\r", ":events\r"]
    chance = random.Random(1)
    for fault in ("unplug pod00-leaf00 2", "power pod00-leaf01 off", "plug pod00-leaf00 2"):
        lab.do(fault)
        for _ in range(60):
            screen.type("".join(chance.choices(keys, k=4)))
    screen.command("quit")
    assert screen.wait_exit() == 0
