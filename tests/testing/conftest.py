import subprocess
import sys
import textwrap

import pytest


@pytest.fixture
def run_pytest(tmp_path):
    """Runs pytest as a user would: in a project of their own, with the installed plugin."""

    def run(*arguments, source=None):
        if source:
            header = "import pytest\nfrom watchbill.testing import *\n"
            (tmp_path / "test_it.py").write_text(header + textwrap.dedent(source))
        done = subprocess.run(
            [sys.executable, "-m", "pytest", "-q", "-rA", "-W", "error", *arguments],
            cwd=tmp_path,
            capture_output=True,
            text=True,
            timeout=170,
        )
        return done.stdout + done.stderr

    return run
