"""`export slurm` leaves no host out without saying so."""


def test_nameless_and_gone_hosts_are_named(lab):
    assert lab.ibconsole("export", "slurm", status=0).stderr == ""
    lab.do("describe node00005 'MT4123 ConnectX6 Mellanox Technologies'")
    assert "on pod00-leaf01 [2]" in lab.ibconsole("export", "slurm", status=0).stderr
    lab.do("power node00006 off")
    done = lab.ibconsole("export", "slurm", status=0)
    assert "and 1 more" in done.stderr
    assert "# Left out: node00006 on pod00-leaf01 [3], which is gone" in done.stdout
