"""Choosing a workbook's sheet, which is then read as CSV is, with its titles and totals."""

from purereg.data.fast_reader import Workbook
from purereg.data.names import folded, suggestion
from purereg.errors import PureregError, UsageError, listed, one_line, option, quoted
from purereg.plugins import get_reader


def read_sheet(name: str, path: str, wanted: str | None) -> tuple[bytes, list[str]]:
    """The sheet as CSV, and remarks on how it was read."""
    workbook: Workbook = get_reader("a workbook").open_workbook(path)
    sheet = _first_sheet(name, workbook) if wanted is None else _named_sheet(name, workbook, wanted)
    text, has_durations = workbook.as_csv(sheet)
    if not text:
        raise PureregError(
            f"{one_line(name)}: the sheet {quoted(sheet)} has no cells. {_choices(workbook)}"
        )
    notes = []
    others = [quoted(other) for other in workbook.names if other != sheet]
    if others and wanted is None:
        notes.append(
            f"the sheet {quoted(sheet)} is read, and not {listed(others)} "
            f"({option('sheet')} overrides)"
        )
    if has_durations:
        notes.append("durations count as days")
    return text, notes


def _first_sheet(name: str, workbook: Workbook) -> str:
    for sheet in workbook.names:
        if workbook.shows_cells(sheet):
            return sheet
    raise PureregError(f"{one_line(name)} has no visible sheet with cells. {_choices(workbook)}")


def _named_sheet(name: str, workbook: Workbook, wanted: str) -> str:
    if not isinstance(wanted, str):
        raise UsageError(f"{option('sheet')} takes the name of a sheet, not {wanted!r}.")
    for sheet in sorted(workbook.names, key=lambda sheet: sheet != wanted):
        if folded(sheet) == folded(wanted):
            return sheet
    hint = suggestion(wanted, workbook.names)
    raise PureregError(
        f"{one_line(name)} has no sheet {quoted(wanted)}.{hint}\n{_choices(workbook)}"
    )


def _choices(workbook: Workbook) -> str:
    return f"{option('sheet')} takes one of {listed(list(map(quoted, workbook.names)), 12)}."
