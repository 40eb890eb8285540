"""The condition that chooses which rows of a table are used."""

from __future__ import annotations

from collections.abc import Collection
from typing import NamedTuple

from purereg.data.chunk import Request, Source
from purereg.data.kinds import infer_kinds
from purereg.data.names import Header
from purereg.design.operands import Uses, check_operands
from purereg.errors import PureregError, option, quoted
from purereg.formula.nodes import CONSTANTS, Node
from purereg.formula.terms import resolved


class Where(NamedTuple):
    """It travels with a request, and then with each chunk."""

    condition: Node
    own: tuple[str, ...] = ()  # the columns that are read only for its sake

    def both(self, other: Where | None) -> Where:
        if other is None or other.condition.written() == self.condition.written():
            return self
        return Where(Node("&", "", (self.condition, other.condition)))

    def looked_up(self, header: Header, used: Collection[str]) -> Where:
        """With its columns spelled as those are that the model uses."""
        spellings = {header.position(name): name for name in used}

        def find(node: Node) -> Node:
            if node.kind == "name" and node.text in CONSTANTS and node.text not in header:
                return CONSTANTS[node.text]
            try:
                return Node("column", spellings.setdefault(header.position(node.text), node.text))
            except PureregError as error:
                if node.text in header:
                    raise
                advice = f'In {option("where")}, a text needs quotes, as in g == "a".'
                raise PureregError(f"{error.message}\n{advice}") from None

        condition = resolved(self.condition, find)
        if not condition.columns():
            raise PureregError(f"The condition {quoted(condition.written())} uses no column.")
        return Where(condition, tuple(name for name in condition.columns() if name not in used))

    def added_to(self, request: Request, source: Source) -> Request:
        """The model's columns keep their kinds, so that the condition changes only the rows."""
        kinds, notations = request.kinds, request.notations
        if self.own:
            uses = Uses.of([self.condition])
            labelled = set(self.own) - uses.computed - uses.tested - {self.condition.text}
            inferred = infer_kinds(source, self.own, labelled, request._replace(verbatim=()))
            for name in uses.computed.intersection(self.own):
                inferred.as_numbers(name)
            kinds, notations = kinds | inferred.kinds, notations | inferred.notations
        check_operands([self.condition], kinds)
        return request._replace(kinds=kinds, notations=notations, where=self)
