"""acks.json as an admin may have edited it."""
import json

from support.watcher import state_dir

ACK = {"kind": "degraded", "node_guid": "0x0200000000000010", "port": 3, "peer_port": -1,
       "measure": 0.5, "time": 1741500000, "until": 0, "text": "slow"}
ABSURD = [("kind", "none"), ("node_guid", "leaf2"), ("port", 2**32 + 3), ("port", "3"),
          ("peer_port", -2), ("measure", -1), ("measure", 1e300), ("time", 2**62), ("until", -5),
          ("text", None)]


def write(acks, encoding="utf-8"):
    state_dir().mkdir(exist_ok=True)
    (state_dir() / "acks.json").write_text(json.dumps({"version": 1, "acks": acks}), encoding)


def test_an_editor_s_encoding_makes_no_difference(saved):
    for encoding in ("utf-8", "utf-8-sig", "utf-16"):
        write([ACK], encoding)
        assert [(row["port"], row["text"]) for row in saved.json("acks")] == [(3, "slow")]


def test_an_absurd_value_is_named(saved):
    for key, value in ABSURD:
        write([ACK, {**ACK, key: value}])
        assert f'the "{key}" of entry 2' in saved("acks", status=2).stderr
