"""The readline prompt, and the keymaps."""
import pytest


def test_completion_of_commands_nodes_ports_and_columns(offline):
    screen = offline()
    screen.type(":jum\tleaf\t")
    screen.wait_for(r"2 matches.*\n leaf2 +leaf10")
    screen.type("\t\t 7\r")
    screen.wait_selected(r" 7 .*core/L01 \[2\]")
    screen.type(":show leaf2 \t")
    screen.wait_for(r"matches.*\n 1 +2 +3")
    screen.press("Escape")
    screen.type(":sort spee\t")
    screen.wait_for("^:sort speed")


def test_history_lasts_and_is_searched_and_holds_no_key(offline, own_home):
    first = offline()
    for line in ("jump node10", "set m-key 0xfeedface", "jump leaf10 2", "quit"):
        first.command(line)
    assert first.wait_exit() == 0
    history = own_home / ".local/state/ibconsole/command-history"
    assert history.read_text() == "jump node10\njump leaf10 2\nquit\n"
    assert not history.stat().st_mode & 0o077

    screen = offline()
    screen.press(":", "Up", "Up")
    screen.wait_for("^:jump leaf10 2$")
    screen.press("C-r", "x", "C-c", ":", "C-r")
    screen.type("node")
    screen.wait_for(r"reverse-i-search.*node.*jump node10")
    screen.press("Enter")
    screen.wait_selected("node10")


def test_editing_keys_and_wide_characters(offline):
    screen = offline()
    screen.type(":x交換機é")
    screen.press("Home", "DC", "End", "Left")
    screen.wait_for("^:交換機é$")
    screen.wait_until(lambda: screen.ask("cursor_x") == "7", "the cursor to stand before the é")
    screen.type("a" * 100 + "z")
    screen.wait_for("^:…a+zé$")


def test_inputrc_is_followed(offline, own_home):
    (own_home / ".inputrc").write_text(
        'set editing-mode vi\n$if ibconsole\n"\\C-o": "jump node10"\n$endif\n')
    screen = offline()
    screen.press(":", "C-o", "Escape", "x")
    screen.wait_for("^:jump node1$")
    screen.press("Enter")
    screen.wait_selected("node1 ")


@pytest.mark.parametrize("keymap, last, first, leave", [
    ("vi", ["G"], ["g", "g"], ["Z", "Z"]),
    ("emacs", ["M->"], ["M-<"], ["C-x", "C-c"]),
])
def test_shipped_keymaps(offline, keymap, last, first, leave):
    screen = offline("--keymap", keymap)
    assert f"{keymap}:" not in screen.text()
    screen.press(*last)
    screen.wait_selected("Adapters")
    screen.press(*first)
    screen.wait_selected("core/L01")
    screen.press(*leave)
    assert screen.wait_exit() == 0


def test_rebinding_shows_in_hints_and_help_and_bad_lines_are_named(offline, config):
    config("unbind p\n"
           "bind ctrl-G peer\n"
           "bind Hyper-x quit\n"
           "bind z frobnicate\n"
           "color selected mauve\n"
           "bind tree 'g n' jump node10\n")
    screen = offline(size=(160, 100))
    screen.wait_for('config:3: unknown key "Hyper-x"')
    screen.wait_for("config:4: .*frobnicate")
    screen.wait_for('config:5: "mauve" is no colour')
    screen.wait_for("C-g peer")
    screen.press("g", "n")
    screen.wait_selected("node10")
    screen.press("?")
    screen.wait_for(r"^ g n +jump node10")
    screen.wait_for(r"^ C-g +peer +Jump to the link's other end")


def test_keymap_file_as_windows_saves_it(offline, console, small_dump, tmp_path):
    keymap = tmp_path / "mine"
    keymap.write_bytes("\ufeff# Don't\r\n#\r\n\tBIND  Tree  pageup  jump node10 \r\n".encode())
    screen = offline("--keymap", keymap)
    screen.press("PageUp")
    screen.wait_selected("node10")

    screen = console("--load", small_dump, "--keymap", "vim")
    assert screen.wait_exit() == 2
    screen.wait_for("a keymap is default, vi, emacs or a file")
