import os
import shutil

import pytest


@pytest.fixture(scope="session")
def gnumeric():
    """Skips on a machine without it, but never in CI."""
    if not shutil.which("ssconvert"):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("Gnumeric's ssconvert was not found.")
