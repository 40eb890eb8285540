"""Draw docs/pictures again, by running the tutorial's own commands. It needs the plot extra."""

import re
import shlex
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from PIL import Image

ROOT = Path(__file__).resolve().parent.parent
COLOURS = 256  # a palette makes the files much smaller


def main() -> None:
    page = (ROOT / "docs" / "tutorial.md").read_text("utf-8")
    with tempfile.TemporaryDirectory() as folder:
        shutil.copytree(ROOT / "examples", Path(folder, "examples"))
        for line in re.findall(r"(?m)^purereg .* -o .*", page):
            subprocess.run([sys.executable, "-m", *shlex.split(line)], cwd=folder, check=True)
        for name in re.findall(r"\]\(pictures/([^)]+)\)", page):
            picture = Image.open(Path(folder, name)).convert("RGB")
            reduced = picture.quantize(COLOURS, Image.Quantize.MAXCOVERAGE)
            reduced.save(ROOT / "docs" / "pictures" / name, optimize=True)


if __name__ == "__main__":
    main()
