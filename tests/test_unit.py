"""The C unit tests, so that one run of pytest reports on everything."""
import pytest

from support.paths import BUILD_DIR, ROOT
from support.program import run

NAMES = sorted(source.stem for source in (ROOT / "tests" / "unit").rglob("test_*.c"))


@pytest.mark.parametrize("name", NAMES)
def test_unit(name, tmp_path):
    done = run(BUILD_DIR / "tests" / name, cwd=tmp_path)
    assert done.returncode == 0, done.stdout + done.stderr
    assert "\nok " in done.stdout
