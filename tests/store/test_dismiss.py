"""`dismiss` from the shell."""
import re
import signal
import subprocess

from support.lab import PATIENT
from support.paths import IBCONSOLE
from support.program import wait_until


def test_it_lasts_and_says_what_it_did(lab, missed):
    lab.ibconsole("nodes", status=0)
    lab.do_all([f"power node0000{number} off" for number in (5, 6, 9)])
    assert "dismissed node00009" in lab.ibconsole("dismiss", "node00009", status=0).stderr
    assert missed(lab) == ["node00005", "node00006"]
    assert "has gone" in lab.ibconsole("dismiss", "node00001", status=2).stderr
    assert "not both" in lab.ibconsole("dismiss", "node00005", "--all", status=2).stderr
    assert "dismissed 2 nodes" in lab.ibconsole("dismiss", "--all", status=0).stderr
    assert "no node has gone" in lab.ibconsole("dismiss", "--all", status=0).stderr
    lab.ibconsole("problems", "--interval", "0.1s", status=0)


def test_a_node_that_returns_is_missed_again(lab, missed):
    lab.ibconsole("nodes", status=0)
    lab.do("power node00009 off")
    lab.ibconsole("dismiss", "node00009", status=0)
    lab.do_all(["power node00009 on", "sweep"])
    lab.ibconsole("nodes", status=0)
    lab.do("power node00009 off")
    assert missed(lab) == ["node00009"]


def test_a_running_console_does_not_bring_it_back(lab, console, missed):
    screen = console(env=lab.env, size=(120, 30))
    screen.wait_for("16 hosts .*traps live")
    lab.do("power node00009 off")
    screen.wait_for("1 problem")
    lab.ibconsole("dismiss", "node00009", status=0)
    lab.do("power node00010 off")
    screen.press("2")
    screen.wait_for("(?i)error.*node00010")
    screen.wait_gone("(?i)error.*node00009")
    screen.command("quit")
    assert screen.wait_exit() == 0
    assert missed(lab) == ["node00010"]


def test_a_slow_discovery_sees_what_was_dismissed_meanwhile(start_lab):
    """It has read the store by then, to save time at its end."""
    lab = start_lab("fattree:8x1", "--latency", "15000", sm=False)
    lab.ibconsole("nodes", status=0)
    lab.do_all(["power node00005 off", "power node00006 off"])
    lab.counts(reset=True)
    slow = lab.popen(IBCONSOLE, *PATIENT, "ports", "phys=Polling", "--columns", "former_peer",
                     "--window", "1", stdout=subprocess.PIPE, text=True)
    wait_until(lambda: lab.counts().get("directed Get PortInfo", 0) > 20, "some of the discovery")
    slow.send_signal(signal.SIGSTOP)
    lab.ibconsole("dismiss", "node00005", status=0)
    slow.send_signal(signal.SIGCONT)
    assert re.findall(r"node\d+", slow.communicate()[0]) == ["node00006"]
