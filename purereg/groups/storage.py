"""The file of a fit by groups: a model file that holds each group's content, or its error."""

from __future__ import annotations

from typing import Any

from purereg import limits
from purereg.algebra import Backend
from purereg.design.sides import Side
from purereg.groups.groups import Groups
from purereg.groups.roster import Roster
from purereg.model.content import content_of
from purereg.model.plain import require
from purereg.model.saved import Draft, Finished, Saved
from purereg.model.storage import (
    Document,
    checked_content,
    compact,
    file_text,
    reporting_damage,
    require_checksum,
)

_CONTENT = ("by", "n_rows", "notes", "groups")


def to_json(groups: Groups) -> str:
    """Each group stands on a line."""
    entries = [
        compact({"group": label} | _entry(found))
        for label, found in zip(groups._roster.labels, groups._outcomes)
    ]
    values = {"by": groups.by, "n_rows": groups._rows, "notes": groups._notes}
    parts = {name: compact(value) for name, value in values.items()}
    shown = {"groups": "[\n    " + ",\n    ".join(entries) + "\n  ]"}
    return file_text(parts | {"groups": f"[{','.join(entries)}]"}, shown)


def from_document(document: Document, name: str, backend: Backend | None) -> Groups:
    with reporting_damage(name):
        require_checksum(document, _CONTENT)
        column, rows, notes, entries = map(document.__getitem__, _CONTENT)
        require(len(entries) <= limits.GROUPS, "it has too many groups")
        labels, version = [entry["group"] for entry in entries], document["format_version"]
        found = [
            e["error"] if "error" in e else checked_content(e["model"], version) for e in entries
        ]
        models = [saved for saved in found if isinstance(saved, Saved)]
        errors = [error for error in found if not isinstance(error, Saved)]
        are_texts = all(isinstance(text, str) for text in (column, *notes, *labels, *errors))
        require(are_texts and type(rows) is int, "a label is not text")
        require(all(labels) and len(set(labels)) == len(labels), "its groups are invalid")
        require(bool(models), "it has no model")
        kinds = {_kind_of(saved) for saved in models}
        require(len(kinds) == 1 and kinds.pop()[0] == column, "its models do not belong together")
        outcomes = [f if isinstance(f, str) else Finished(f) for f in found]
        return Groups(Roster(column, labels), outcomes, list(notes), rows, backend)


def _entry(found: Draft | str) -> dict[str, Any]:
    return {"error": found} if isinstance(found, str) else {"model": content_of(found.saved)}


def _kind_of(saved: Saved) -> tuple[Any, ...]:
    """What the models have to share, for one reading of new data to serve them all."""
    design, family = saved.predictor.design, saved.predictor.family
    columns = tuple(design.request.kinds.items())
    shape = (saved.report.formula, family.least_squares, len(family.classes), *design.inputs)
    return design.sides.get(Side.GROUP), columns, shape
