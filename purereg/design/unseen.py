"""Rows with a level, or a combination of levels, that the fitted rows did not have."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from purereg.algebra import Matrix
from purereg.data.convert import first_row
from purereg.data.names import suggestion
from purereg.design.batch import Batch
from purereg.design.cells import cells_of
from purereg.design.columns import Columns
from purereg.design.design import source_of
from purereg.design.preparation import counts_of, in_none
from purereg.design.tally import Tally
from purereg.errors import PureregError, listed, option, quoted


class _Unseen(NamedTuple):
    name: str
    mask: Matrix
    row: int  # the first
    problem: str | None  # None where it is no error: the fit has seen the level, and left it out


def seen_rows(batch: Batch, columns: Columns) -> tuple[Batch, Tally]:
    """The rows that the model can predict, and a count of the others."""
    found, tally = list(_unseen(batch, columns)), Tally()
    if not found:
        return batch, tally
    seen = batch.where(in_none([rows.mask for rows in found]))
    if unseen := {rows.name: rows.mask for rows in found if rows.problem}:
        tally.unseen = counts_of(unseen)
        tally.unseen_rows = batch.size - int(in_none(list(unseen.values())).sum())
    tally.used = seen.size - batch.size
    tally.unfitted_rows = batch.size - seen.size - tally.unseen_rows
    return seen, tally


def refuse_unseen(batch: Batch, columns: Columns, locate: Callable[[int], str]) -> None:
    for found in _unseen(batch, columns):
        if found.problem is None:
            continue
        row = found.row if batch.kept is None else int(batch.kept[found.row, 0])
        raise PureregError(
            f"{locate(row)}, {found.problem} "
            f"Pass {option('unknown', 'empty')} to leave such rows without a prediction."
        )


def _unseen(batch: Batch, columns: Columns) -> Iterator[_Unseen]:
    if columns.absorbed is not None:
        yield from map(_Unseen._make, columns.absorbed.unknown(batch))
    names = [source_of(factor).spelled() for factor in columns.design.factors]
    for index, (name, factor) in enumerate(zip(names, batch.factors)):
        flags = [not columns.knows(index, label) for label in factor.labels]
        if marked := _marked(factor.codes, flags, batch):
            mask, row = marked
            label, known = factor.label_at(row), columns.levels[index].labels
            problem = (
                f"column {quoted(name)}: the model has not seen the category {quoted(label)}."
                f"{suggestion(label, known)}\nIt knows {listed(list(map(quoted, known)))}."
            )
            yield _Unseen(name, mask, row, problem)
    for factors, seen in columns.combinations.items():
        codes, cells = cells_of([batch.factors[factor] for factor in factors])
        found = (columns.cell_of(factors, labels) for labels in cells)
        flags = [None not in cell and cell not in seen for cell in found]
        if marked := _marked(codes, flags, batch):
            mask, row = marked
            labels = cells[int(codes[row, 0])]
            parts = [f"{names[factor]} {quoted(label)}" for factor, label in zip(factors, labels)]
            problem = f"the model has not seen the combination of {' and '.join(parts)}."
            yield _Unseen(":".join(names[factor] for factor in factors), mask, row, problem)


def _marked(codes: Matrix, flags: list[bool], batch: Batch) -> tuple[Matrix, int] | None:
    """1 for each row whose code is flagged, and the first of those rows. None if there is none."""
    if not any(flags):
        return None
    mask = batch.backend.take(Matrix(flags), codes)
    row = first_row(mask)
    return None if row is None else (mask, row)
