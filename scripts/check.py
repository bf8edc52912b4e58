"""Sets up everything the tests need, LibreOffice included, and runs every check.

Arguments go to pytest. Each Python version gets a virtual environment of its own.
"""

import os
import shutil
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
ENVIRONMENT = ROOT / f".venv-test-{sys.version_info.major}.{sys.version_info.minor}"
TOOLS = ENVIRONMENT / ("Scripts" if os.name == "nt" else "bin")


def run(*command):
    print("+", *command, flush=True)
    if status := subprocess.run(list(map(str, command)), cwd=ROOT, check=False).returncode:
        sys.exit(status)


def install_libreoffice():
    """Elsewhere than Debian and its kin, the tests find LibreOffice or say how to install it."""
    if shutil.which("apt-get") and not (shutil.which("soffice") and shutil.which("localc")):
        apt = [*([] if os.geteuid() == 0 else ["sudo"]), "env", "DEBIAN_FRONTEND=noninteractive", "apt-get"]
        run(*apt, "update")
        run(*apt, "install", "--yes", "--no-install-recommends", "libreoffice-calc")


def main():
    install_libreoffice()
    if not TOOLS.exists():
        venv.create(ENVIRONMENT, with_pip=True)
    run(TOOLS / "python", "-m", "pip", "install", "--quiet", "--editable", ".[test]")
    run(TOOLS / "ruff", "check", ".")
    run(TOOLS / "ruff", "format", "--check", ".")
    run(TOOLS / "mypy")
    run(TOOLS / "lint-imports")
    run(TOOLS / "pytest", "--numprocesses", "auto", *sys.argv[1:])


if __name__ == "__main__":
    main()
