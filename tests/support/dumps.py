"""Small topologies in ibnetdiscover's format, and the links that such text holds."""
import re
from dataclasses import dataclass, field


@dataclass
class Node:
    is_switch: bool
    guid: int
    lid: int
    name: str
    port_count: int
    links: dict = field(default_factory=dict)

    @property
    def id(self):
        return f"{'S' if self.is_switch else 'H'}-{self.guid:016x}"

    def port(self, number):
        return f"[{number}]" if self.is_switch else f"[{number}]({self.guid + number:x})"

    def port_lid(self, number):
        return self.lid if self.is_switch else self.lid + number - 1

    def lines(self):
        yield f"vendid=0x2c9\ndevid={'0xc738' if self.is_switch else '0x1003'}"
        yield f"sysimgguid={self.guid:#x}"
        if self.is_switch:
            yield f"switchguid={self.guid:#x}({self.guid:x})"
            yield (f'Switch\t{self.port_count} "{self.id}"\t\t# "{self.name}" '
                   f"enhanced port 0 lid {self.lid} lmc 0")
        else:
            yield f'caguid={self.guid:#x}\nCa\t{self.port_count} "{self.id}"\t\t# "{self.name}"'
        for number, (peer, peer_port, rate) in sorted(self.links.items()):
            own_lid = "" if self.is_switch else f"lid {self.port_lid(number)} lmc 0 "
            yield (f'{self.port(number)}\t"{peer.id}"{peer.port(peer_port)}\t\t# {own_lid}'
                   f'"{peer.name}" lid {peer.port_lid(peer_port)} {rate}')
        yield ""


class Dump:
    """It is seen from port 1 of the first adapter. GUIDs are made up."""

    def __init__(self):
        self.nodes = []

    def _add(self, is_switch, name, ports):
        number = len(self.nodes) + 1
        guid = 0x0200000000000000 + number * 16
        self.nodes.append(Node(is_switch, guid, number * 2, name, ports))
        return self.nodes[-1]

    def switch(self, name, ports=8):
        return self._add(True, name, ports)

    def adapter(self, name, *cabled_to, rate="4xFDR"):
        """`cabled_to` is a (switch, port) for each of its ports."""
        node = self._add(False, name, max(len(cabled_to), 1))
        for number, (switch, port) in enumerate(cabled_to, 1):
            self.link(node, number, switch, port, rate)
        return node

    def link(self, a, a_port, b, b_port, rate="4xFDR"):
        a.links[a_port] = (b, b_port, rate)
        b.links[b_port] = (a, a_port, rate)

    def __getitem__(self, name):
        return next(node for node in self.nodes if name in node.name)

    def write(self, path):
        origin = next(node for node in self.nodes if not node.is_switch)
        lines = [f"#\n# Initiated from node {origin.guid:016x} port {origin.guid + 1:016x}\n"]
        for node in [origin] + [node for node in self.nodes if node is not origin]:
            lines += node.lines()
        path.write_text("\n".join(lines) + "\n", encoding="utf-8")
        return path


def small_cluster():
    """Two leaves under two boards of a director, with one of each kind of name."""
    dump = Dump()
    leaf2, leaf10 = dump.switch("MF0;leaf2:SX6036/U1"), dump.switch("MF0;leaf10:SX6036/U1")
    for number, board in enumerate(("L01", "L02")):
        core = dump.switch(f"MF0;core:SX6506/{board}/U1", 4)
        dump.link(leaf2, 7 + number, core, 1)
        dump.link(leaf10, 7 + number, core, 2)
    dump.adapter("admin mlx4_0", (leaf2, 1))
    dump.adapter("node1 mlx4_0", (leaf2, 2), rate="1xQDR")
    dump.adapter("node10 mlx4_0", (leaf2, 3), rate="4xFDR10")
    dump.adapter("gpu001 mlx5_0", (leaf2, 4))
    dump.adapter("gpu001 mlx5_1", (leaf10, 1))
    dump.adapter("gpu002 mlx5_0", (leaf10, 2))
    dump.adapter("store.example.org HCA-1", (leaf2, 5), (leaf10, 3))
    dump.adapter("twin HCA-1", (leaf10, 4))
    dump.adapter("twin HCA-1", (leaf10, 5))
    return dump


def links_in(text):
    """Each link from both ends: {(guid, port): (peer's guid, its port, "4xFDR")}."""
    links = {}
    for line in text.splitlines():
        if node := re.match(r'(?:Switch|Ca|Rt)\s*\d+ "[SHR]-([0-9a-f]{16})"', line):
            guid = "0x" + node[1]
        elif port := re.match(r'\[(\d+)\][^"]*"[SHR]-([0-9a-f]{16})"\[(\d+)\].* (\d+x\S+)$', line):
            links[guid, int(port[1])] = ("0x" + port[2], int(port[3]), port[4])
    return links


def links_of_rows(rows):
    """The same from `ibconsole ports --format json`."""
    return {(row["node_guid"], row["port"]):
            (row["peer_guid"], row["peer_port"], f"{row['width']}{row['speed']}")
            for row in rows if row["peer_guid"]}
