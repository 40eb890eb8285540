"""Write the vectors: `python -m spec.generator [FOLDER]`, from the repository's root."""

import json
import sys
from decimal import localcontext
from pathlib import Path

from . import columns, descent, elementwise, fits, logistic, matrix, storage, sums, systems
from .arithmetic import CONTEXT
from .cases import Case
from .tables import encoded

SPEC_VERSION = "1.0"
_TOPICS = (storage, elementwise, systems, columns, sums, logistic, descent, matrix, fits)


def write_vectors(folder: Path) -> None:
    names = []
    for topic in _TOPICS:
        names.append(topic.__name__.rpartition(".")[2] + ".json")
        with localcontext(CONTEXT):
            lines = ",\n".join(map(_line, topic.cases()))
        (folder / names[-1]).write_bytes(f"[\n{lines}\n]\n".encode())
    index = json.dumps({"spec_version": SPEC_VERSION, "files": names}, indent=2)
    (folder / "index.json").write_bytes(f"{index}\n".encode())


def _line(case: Case) -> str:
    return json.dumps(encoded(case), separators=(",", ":"), allow_nan=False)


if __name__ == "__main__":
    write_vectors(Path(sys.argv[1]) if sys.argv[1:] else Path(__file__).parents[1] / "purereg_spec")
