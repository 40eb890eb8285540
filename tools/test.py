"""Set up an environment with all that the tests need, and run them. Arguments go to pytest."""

import os
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
ENVIRONMENT = ROOT / ".venv-test"
PYTHON = ENVIRONMENT / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
EXTRAS = "numpy,numba,frames,polars,plot,sklearn,dask"


def main() -> int:
    if not PYTHON.exists():
        venv.create(ENVIRONMENT, with_pip=True)
    install = ["-m", "pip", "install", "-q", "-r", "tests/requirements.txt", "-e", f".[{EXTRAS}]"]
    test = ["-m", "pytest", "-q", "-n", "auto", "--maxprocesses", "4", "--dist", "loadfile"]
    return subprocess.call([PYTHON, *install], cwd=ROOT) or subprocess.call(
        [PYTHON, *test, *sys.argv[1:]], cwd=ROOT
    )


if __name__ == "__main__":
    sys.exit(main())
