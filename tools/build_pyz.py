"""Build purereg.pyz: the command line, click and pluggy in one file. Needs only Python and pip."""

import shutil
import subprocess
import sys
import tempfile
import zipapp
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent


def main(target: str = "purereg.pyz") -> None:
    with tempfile.TemporaryDirectory() as folder:
        install = ["install", "-q", "--no-compile", "--target", folder, str(ROOT)]
        subprocess.run([sys.executable, "-m", "pip", *install], check=True)
        shutil.rmtree(Path(folder, "bin"), ignore_errors=True)
        zipapp.create_archive(
            folder, target, "/usr/bin/env python3", "purereg.cli:main", compressed=True
        )
    print(f"Built {target}")


if __name__ == "__main__":
    main(*sys.argv[1:])
