"""CI must notice a test that did not run."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

SKIPS = """
import pytest

@pytest.mark.skip
def test_marked(): ...

def test_skips_itself():
    pytest.skip("no data")

@pytest.mark.xfail
def test_fails_as_expected():
    raise ValueError
"""


@pytest.mark.parametrize(
    ("setting", "status", "summary"),
    [("", 0, "3 skipped, 1 xfailed"), ("1", 1, "1 failed, 1 xfailed, 2 errors")],
)
def test_skips_can_be_forbidden(tmp_path, setting, status, summary):
    shutil.copy(Path(__file__).with_name("conftest.py"), tmp_path)
    (tmp_path / "test_some.py").write_text(SKIPS)
    (tmp_path / "test_all.py").write_text("import pytest\npytest.importorskip('no_such_module')")
    command = [sys.executable, "-m", "pytest", "--continue-on-collection-errors", tmp_path]
    environment = {**os.environ, "RULECOV_NO_SKIPS": setting}
    done = subprocess.run(command, env=environment, capture_output=True, text=True, check=False)
    assert done.returncode == status and summary in done.stdout
