"""Without the vendor's port info, FDR10 looks like QDR, and must not be called so."""
from support.lab import topology


def test_no_listing_calls_it_qdr(start_lab, tmp_path):
    cables = [("admin", 1, "leaf", 1, "4xFDR10"), ("node1", 1, "leaf", 2, "4xFDR10")]
    lab = start_lab(topology(cables, {"leaf": 4}))
    config = tmp_path / "config"
    config.write_text("set vendor-port-info off\n")
    for words in (["links"], ["route", "admin", "node1"]):
        assert {row["speed"] for row in lab.ibconsole.json("--config", config, *words)} == {None}
        assert lab.ibconsole("--config", config, *words, status=0).stdout.count("QDR?") == 2
