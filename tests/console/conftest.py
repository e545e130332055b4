import pytest


@pytest.fixture
def live(lab, console):
    """The console on the lab's small fat tree, once it knows all of it and has its traps."""
    screen = console(env=lab.env, size=(100, 30))
    screen.wait_for("16 hosts .*traps live")
    return screen


@pytest.fixture
def offline(console, small_dump):
    """Starts the console on the small cluster as a saved fabric."""
    def start(*words, **options):
        screen = console("--load", small_dump, *words, **options)
        screen.wait_for("offline")
        return screen
    return start


@pytest.fixture
def config(own_home):
    """Writes the user's config file."""
    def write(text):
        path = own_home / ".config/ibconsole/config"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
        return path
    return write
