"""Who runs the hook when several ibconsoles watch."""
import json
import signal

from support.program import wait_until
from support.watcher import QUICK_PATROL


def test_a_suspended_watcher_does_not_keep_the_hook(lab, watch, tmp_path):
    log = tmp_path / "log"
    log.touch()
    config = [f"set hook tee -a {log}", "set hook-filter kind=link_down", *QUICK_PATROL]

    def unplug(port):
        lab.do("unplug", "pod00-leaf01", port)
        wait_until(lambda: port in ports(), f"the hook for port {port}")

    def ports():
        return [json.loads(line)["port"] for line in log.read_text().split("\n")[:-1]]

    first = watch(lab, config)
    unplug(1)
    second = watch(lab, config)
    first.process.send_signal(signal.SIGSTOP)
    unplug(2)
    first.process.send_signal(signal.SIGCONT)
    unplug(3)
    first.wait_for(r"pod00-leaf01 \[3\]")
    assert first.stop() == second.stop() == 0
    assert ports().count(1) == ports().count(3) == 1
