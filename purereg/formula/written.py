"""The terms as they were written, in which the powers of a `poly` are one part."""

import math
from typing import NamedTuple

from purereg.formula.nodes import Node, number
from purereg.formula.terms import Term, Terms


class WrittenTerm(NamedTuple):
    parts: Term
    positions: list[int]  # of the terms that it expands to

    @property
    def name(self) -> str:
        return ":".join(part.printed() for part in self.parts)


def written_terms(terms: Terms) -> list[WrittenTerm]:
    """In their order. Powers stay apart where some are missing, as in `poly(x, 3) - x`."""
    wholes, degrees = dict[Node, Node](), dict[Node, int]()
    for powers in sorted(terms.polynomials, key=len):
        whole = Node("call", "poly", (powers[0], number(len(powers))))
        wholes |= dict.fromkeys(powers, whole)
        degrees[whole] = len(powers)
    gathered: dict[frozenset[Node], WrittenTerm] = {}
    for position, term in enumerate(terms.terms):
        parts = tuple(wholes.get(part, part) for part in term)
        gathered.setdefault(frozenset(parts), WrittenTerm(parts, [])).positions.append(position)
    found = []
    for written in gathered.values():
        if len(written.positions) == math.prod(degrees.get(part, 1) for part in written.parts):
            found.append(written)
        else:
            found += [WrittenTerm(terms.terms[p], [p]) for p in written.positions]
    return sorted(found, key=lambda written: written.positions[0])
