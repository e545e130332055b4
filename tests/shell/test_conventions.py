"""ibdiag.conf and the node name map."""


def test_a_bad_line_does_not_void_the_name_map(saved, tmp_path):
    names = tmp_path / "names"
    names.write_bytes(
        b"\xef\xbb\xbf# comment\r\n"
        b'0x0200000000000010\t"rack #1" # the first leaf\r\n'
        b"leaf10 0x0200000000000020\r\n"
        b'0200000000000020 "no prefix"\r\n'
        b"  0X0200000000000030   bare name  # comment\r\n"
        b'0x0200000000000010 "second"\r\n'
        b'144115188075855936 "\x1b[2Jdecimal"')
    done = saved("--node-name-map", names, "nodes", "type=switch", "--sort", "node_guid",
                 "--columns", "node", "--format", "csv", status=0)
    assert done.stdout.splitlines()[1:] == [
        "rack #1", '"MF0;leaf10:SX6036/U1"', "bare name", "?[2Jdecimal"]
    assert [line.split(f"{names}:")[1][0] for line in done.stderr.splitlines()] == ["3", "4", "6"]


def test_a_pasted_no_break_space_is_no_part_of_a_name(saved, tmp_path):
    (tmp_path / "names").write_bytes('0x0200000000000050 "login1\u00a0"\n'.encode())
    assert [row["host"] for row in saved.json(
        "--node-name-map", tmp_path / "names", "hosts", "login1")] == ["login1"]


def test_a_missing_file_that_was_named_is_an_error(saved, tmp_path):
    for option in ("--node-name-map", "-z"):
        assert "missing: No such" in saved(option, tmp_path / "missing", "nodes", status=2).stderr


def test_ibdiag_conf_sets_defaults(ibconsole, tmp_path):
    conf = tmp_path / "ibdiag.conf"
    conf.write_text("CA=mlx5_3\r\n port = 2 \ntimeout=0x40\nMLX_EPI=false\nm_key=0xsecret\n"
                    "nd_format=%h %d\nnonsense\n")
    done = ibconsole("-z", conf, "-P", "1", "set", status=0)
    for setting in ("adapter mlx5_3", "port 1", "timeout 64", "vendor-port-info off"):
        assert f"  {setting} " in done.stdout
    assert f"{conf}:5: m_key" in done.stderr and f"{conf}:7: " in done.stderr
    assert len(done.stderr.splitlines()) == 2 and "secret" not in done.stderr


def test_the_m_key_in_ibdiag_conf_opens_a_protected_fabric(start_lab, tmp_path):
    lab = start_lab(sm_options=["m_key 0x1234", "m_key_protection_level 2"])
    (tmp_path / "conf").write_text("m_key=0x1234\n")
    for discovery in ("explore", "ibnetdisc"):
        nodes = lab.ibconsole.json("-z", tmp_path / "conf", "--discovery", discovery, "nodes")
        assert len(nodes) == 24
        lab.ibconsole("-t", "10", "--discovery", discovery, "nodes", status=3)
