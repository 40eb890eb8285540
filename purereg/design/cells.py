"""Cells: the combinations of levels that rows have, as one code for each row."""

from collections.abc import Sequence

from purereg.algebra import Matrix
from purereg.data.chunk import Categories

Labels = tuple[str, ...]  # of a cell: one for each of its factors

# Up to this many possible pairs, listing them all costs less than finding those that occur.
_FEW_PAIRS = 64


def cells_of(factors: Sequence[Categories]) -> tuple[Matrix, list[Labels]]:
    """Each row's code, and the labels behind each code."""
    codes = factors[0].codes
    cells: list[Labels] = [(label,) for label in factors[0].labels]
    for factor in factors[1:]:
        codes, pairs = joint_codes(codes, len(cells), factor.codes, len(factor.labels))
        cells = [(*cells[a], factor.labels[b]) for a, b in pairs]
    return codes, cells


def joint_codes(
    a: Matrix, a_count: int, b: Matrix, b_count: int
) -> tuple[Matrix, list[tuple[int, int]]]:
    """One code for each row's pair of codes, and the pair behind each."""
    codes = a * b_count + b
    if a_count * b_count <= min(len(a), _FEW_PAIRS):
        return codes, [divmod(code, b_count) for code in range(a_count * b_count)]
    values, codes = codes.backend.unique(codes)
    return codes, [divmod(int(value), b_count) for value in values.column()]


def sizes_of(codes: Matrix, count: int) -> list[float]:
    """How many rows have each code."""
    return codes.backend.group_sums([], codes, count, False)[0].column()
