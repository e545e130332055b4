"""Seeded random faults for a lab, and whether a console's view has caught up with them."""
import random
import re

from support.dumps import links_in
from support.paths import LAB
from support.program import wait_until


class Chaos:
    """Leaves the programs' own adapter, its cable and its switch alone."""

    def __init__(self, lab, seed):
        self.lab, self.random = lab, random.Random(seed)
        rows = lab.ibconsole.json("ports")
        own = next(row for row in rows if row["node"].startswith("admin"))
        self.nodes = sorted({row["node"] for row in rows} - {own["node"], own["peer"]})
        self.ports = [f"'{row['node']}' {row['port']}" for row in rows
                      if own["node"] not in (row["node"], row["peer"])]
        self.cables = {f"'{row['node']}' {row['port']}": f"'{row['peer']}' {row['peer_port']}"
                       for row in rows if row["peer"]}
        self.repairs = []

    def _swap(self):
        a, b = self.random.sample(self.ports, 2)
        far_a, far_b = self.cables.get(a), self.cables.get(b)
        if not far_a or not far_b or far_a == b or self.repairs:
            return []
        self.cables.update({a: far_b, far_b: a, b: far_a, far_a: b})
        return [f"unplug {a}", f"unplug {b}", f"plug {a} {far_b}", f"plug {b} {far_a}"]

    def fault(self):
        """One fault or repair; most faults are repaired some steps later."""
        port, node = self.random.choice(self.ports), f"'{self.random.choice(self.nodes)}'"
        if self.repairs and self.random.random() < len(self.repairs) / 12:
            return [self.repairs.pop(self.random.randrange(len(self.repairs)))]
        if self.random.random() < 0.1:
            lines, self.repairs = self.repairs, []
            return lines + self._swap()
        fault, repair = self.random.choice([
            (f"unplug {port}", f"plug {port}"),
            (f"disable {port}", f"enable {port}"),
            (f"degrade {port} 1x", f"degrade {port} none"),
            (f"flap {port} times=2 down=20 up=80", None),
            (f"power {node} off", f"power {node} on"),
            (f"hang {node}", f"resume {node}"),
            (f"reboot {node}", None),
            (f"replace {node}", None),
            (f"traps off {node}", f"traps on {node}"),
        ])
        self.repairs += [repair] if repair else []
        return [fault]

    def strike(self, count):
        """Some actions do not fit the state that earlier ones have left, and are refused."""
        done = 0
        while done < count:
            for line in self.fault():
                done += self.lab.run(LAB, "do", "-", input=line + "\n").returncode == 0


def picture(text):
    """Links with their rates, and each node's name and LIDs."""
    names = re.findall(r'^(?:Switch|Ca)\s+\d+ "(\S+)"\s+# "(.*)"(?:.* lid (\d+))?', text, re.M)
    lids = re.findall(r"^\[\d+\]\((\w+)\).*# lid (\d+)", text, re.M)
    return {*links_in(text).items(), *names, *lids}


def difference(lab, terminal, folder, loss):
    """What only one of the console and ibnetdiscover sees. The oracle alone is spared the loss."""
    saved = folder / "view.topo"
    saved.unlink(missing_ok=True)
    terminal.command(f"save {saved}")
    wait_until(saved.exists, "the view to be saved")
    lab.do("drop 0")
    truth = lab.run("ibnetdiscover", "-t", "20", "-o", "16").stdout
    lab.do("drop", loss)
    assert links_in(truth)
    return picture(saved.read_text()) ^ picture(truth)
