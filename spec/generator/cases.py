"""The form of a case (SPEC.md, sections 6.1 and 6.4)."""

from collections.abc import Sequence
from typing import Any

from .outputs import Output

Case = dict[str, Any]

USUAL = ("lists", "own", "row-major")
EVERY = (*USUAL, "view", "column-major", "strided", "reversed", "read-only", "float32", "int64")
LARGE = ("own", "row-major")
OWN = ("own",)
LISTS = ("lists",)

_SECTIONS = {
    "3": "stack take nonzero unique elementwise matmul solve factor column_stats normalize linear "
    "moments precise_moments group_sums logistic descend sweep transposed_linear "
    "group_moments sparse_times components erfcx lasso_path derivatives level_sums "
    "within_levels",
    "4": "Matrix.new Matrix.index Matrix.transpose Matrix.arithmetic Matrix.matmul Matrix.solve "
    "Matrix.read Matrix.equal Matrix.normalize",
}
_SECTION_OF = {
    call: f"{chapter}.{number}"
    for chapter, calls in _SECTIONS.items()
    for number, call in enumerate(calls.split(), 1)
}


def case(
    call: str, name: str, arguments: dict[str, Any], expect: dict[str, Output] | str,
    layouts: Sequence[str] = USUAL, section: str | None = None,
) -> Case:  # fmt: skip
    """`expect` is the outputs by name, or the kind of error."""
    return {
        "call": call,
        "name": name,
        "section": section or _SECTION_OF[call],
        "layouts": layouts,
        "arguments": arguments,
        "error" if isinstance(expect, str) else "outputs": expect,
    }


def needing(ability: str, vector: Case) -> Case:
    """The case, for `vectorized` backends alone or for those that keep `subnormals`."""
    return vector | {"needs": ability}
