"""Write the vectors: `python -m spec.generator [FOLDER [TOPIC ...]]` in the repository's root."""

import json
import sys
from decimal import localcontext
from pathlib import Path

from . import (
    columns,
    derivatives,
    descent,
    elementwise,
    erfcx,
    fits,
    group_moments,
    large_rows,
    large_systems,
    lasso,
    levels,
    logistic,
    matrix,
    number_types,
    sparse,
    storage,
    sums,
    systems,
    tiny,
    transposed_linear,
    trials,
    vectorized,
)
from .arithmetic import CONTEXT
from .cases import Case
from .tables import encoded

SPEC_VERSION = "1.1"
# Small cases come first, as their failures are the quickest to reach and to understand.
_MODULES = (
    *(storage, elementwise, systems, columns, sums, logistic, descent, matrix, number_types, tiny),
    *(fits, trials, large_rows, large_systems, transposed_linear, group_moments, sparse, erfcx),
    *(lasso, derivatives, levels, vectorized),
)
_TOPICS = {module.__name__.rpartition(".")[2]: module for module in _MODULES}


def write_vectors(folder: Path, topics: list[str]) -> None:
    for topic in topics:
        with localcontext(CONTEXT):
            lines = ",\n".join(map(_line, _TOPICS[topic].cases()))
        (folder / f"{topic}.json").write_bytes(f"[\n{lines}\n]\n".encode())
    index = {"spec_version": SPEC_VERSION, "files": [f"{topic}.json" for topic in _TOPICS]}
    (folder / "index.json").write_bytes(f"{json.dumps(index, indent=2)}\n".encode())


def _line(case: Case) -> str:
    return json.dumps(encoded(case), separators=(",", ":"), allow_nan=False)


if __name__ == "__main__":
    folder = Path(sys.argv[1]) if sys.argv[1:] else Path(__file__).parents[1] / "purereg_spec"
    write_vectors(folder, sys.argv[2:] or list(_TOPICS))
