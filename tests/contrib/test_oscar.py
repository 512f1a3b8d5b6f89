import subprocess
import sys

import pytest

from tests.conftest import ROOT


@pytest.mark.system
def test_a_real_oscar_shop_needs_only_the_app_and_the_tags():
    """Oscar has settings and models of its own, so its journeys run in another process."""
    pytest.importorskip("oscar")
    options = ["--ds=tests.contrib.oscar_shop.settings", "--noconftest", "--no-migrations", "-pno:cacheprovider"]
    options += ["-o", "filterwarnings=error\nignore::Warning:oscar[.].*"]  # Oscar's own use of what Django deprecates
    command = [sys.executable, "-m", "pytest", *options, "tests/contrib/oscar_shop/journeys.py"]
    result = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, timeout=300)
    assert result.returncode == 0, result.stdout + result.stderr
