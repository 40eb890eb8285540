"""What a condition on the rows means for groups: it may leave out whole ones, by their name."""

from __future__ import annotations

from collections import Counter

from purereg.algebra import Backend
from purereg.data.chunk import Source
from purereg.design.design import Design
from purereg.design.preparation import prepare
from purereg.design.tally import Tally
from purereg.errors import PureregError
from purereg.execution.merging import merged
from purereg.formula.nodes import Node
from purereg.groups.roster import Roster
from purereg.model.saved import Saved


def excluded_rows(source: Source, design: Design, backend: Backend) -> Tally | None:
    """The count of a group's rows, if every one of them fails the condition."""
    if design.request.where is None:
        return None
    bare, count = design.of_variables([]), Tally()
    try:
        chunks = source.head(design.request, backend)
        tally = merged(prepare(chunk, bare, backend)[1] for chunk in chunks)
    except PureregError:  # in a row that does not fail it
        return None
    count.outside = tally.outside
    return count if tally.outside.total() == tally.rows else None


def named_groups(condition: Node, column: str) -> list[str]:
    """The texts that it compares the groups' column with."""
    comparisons = (n for n in condition.walk() if Node("column", column) in n.children)
    return [side.text for node in comparisons for side in node.children if side.kind == "text"]


def notes_on_spelling(roster: Roster, texts: list[str]) -> list[str]:
    """What a fit says of texts that none of its rows has."""
    tally = Tally()
    tally.compared = Counter((roster.column, text) for text in texts)
    return tally.left_out()


def without_notes(notes: list[str], saved: Saved) -> Saved:
    report = saved.report
    left_out, kept = ([n for n in own if n not in notes] for own in (report.left_out, report.notes))
    return saved._replace(report=report._replace(left_out=left_out, notes=kept))
