"""A formula bound to the kinds of its columns: which numbers and categories make each term."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from functools import cached_property
from itertools import product
from typing import NamedTuple

from purereg import limits
from purereg.data.chunk import Kind, Request
from purereg.design.sides import Side
from purereg.errors import PureregError
from purereg.families import Family
from purereg.formula.learned import LearnedTerm
from purereg.formula.nodes import Node
from purereg.formula.terms import Term, Terms, too_many_terms

Powers = tuple[tuple[int, int], ...]


class Effect(NamedTuple):
    """A term as a product of powers of variables, within each cell of some factors.

    A term with a learned part, such as a spline, has an effect for each of that part's columns.
    """

    parts: Term
    powers: Powers  # (position in Design.variables, exponent), in rising position
    factors: tuple[int, ...]  # positions in Design.factors
    contrasts: tuple[bool, ...]  # whether each factor leaves out its baseline
    term: int  # its position among the formula's terms
    picks: Term  # the parts, with one column of each that is learned

    @property
    def degree(self) -> int:
        return sum(exponent for _, exponent in self.powers)


class Design:
    """`sides` names the table's columns that play a role beside the formula, such as weights."""

    def __init__(
        self, terms: Terms, request: Request, family: Family, sides: Mapping[Side, str]
    ) -> None:
        self.terms = terms
        self.intercept = terms.intercept
        self.request = request._replace(response=terms.response.text)
        self.family = family  # as it was asked for, before a fit learns its classes
        self.sides = sides
        self.side_columns = [*sides.items(), *((s, s.hidden) for s in (Side.FOLD, Side.PART))]
        self.absorbed = list(dict.fromkeys(part for term in terms.absorbed for part in term))
        self.inputs = terms.columns()
        self.response_columns = terms.response.columns()
        self.dotted: Collection[str] = ()  # the columns that only a dot brought in
        self.by_position = False  # fitted to a matrix, so a plain array can stand for the inputs

        self._variables: dict[Node, int] = {}
        self._factors: dict[Node, int] = {}
        self.effects = self._effects(terms.terms)
        self.variables = list(self._variables)
        self.factors = list(self._factors)
        self.dense = [i for i, effect in enumerate(self.effects) if not effect.factors]
        self.categorical = [i for i, effect in enumerate(self.effects) if effect.factors]
        self.interacting = sorted({e.factors for e in self.effects if len(e.factors) > 1})
        self.degree = max((effect.degree for effect in self.effects), default=0)
        # Whether the dense columns are the variables themselves, so that none need be computed.
        straight = [((i, 1),) for i in range(len(self.variables))]
        self.plain = [self.effects[i].powers for i in self.dense] == straight

    @cached_property
    def learns(self) -> bool:
        """Whether a term learns from the rows before the fit, as a spline does."""
        return bool(self.terms.learning_parts())

    @property
    def weights(self) -> str | None:
        return self.sides.get(Side.WEIGHTS)

    @property
    def term_names(self) -> list[str]:
        return [":".join(part.printed() for part in term) for term in self.terms.terms]

    def of_variables(self, variables: Sequence[Node]) -> Design:
        """One that uses the same rows, and has only these values to give."""
        design = Design(self.terms._replace(terms=()), self.request, self.family, self.sides)
        design.variables = list(variables)
        return design

    def having_learned(self, learned: Mapping[Node, LearnedTerm]) -> Design:
        design = Design(self.terms._replace(learned=learned), self.request, self.family, self.sides)
        design.dotted = self.dotted
        return design

    def is_factor(self, part: Node) -> bool:
        return self.holds_labels(part) or part.kind == "factor"

    def holds_labels(self, part: Node) -> bool:
        return part.kind == "column" and not self.request.kinds[part.text].numeric

    def column_counts(self, level_counts: Sequence[int]) -> list[int]:
        """How many columns each effect has."""
        counts = []
        for effect in self.effects:
            counts.append(1)
            for factor, contrast in zip(effect.factors, effect.contrasts):
                counts[-1] *= max(level_counts[factor] - contrast, 0)
        return counts

    def reads_straight(self, names: Sequence[str]) -> bool:
        """Whether the terms are just these columns of numbers, in this order."""
        straight = self.variables == [Node("column", name) for name in names]
        simple = self.plain and not self.factors and self.terms.offset is None
        return straight and simple and not self.absorbed and self.request.na is None

    def reading(self, names: Sequence[str]) -> Request:
        """For new data, in which a number among text is just one more unseen label."""
        kinds = {name: self.request.kinds[name] for name in names}
        return self.request._replace(
            kinds={n: Kind.LABEL if k is Kind.TEXT else k for n, k in kinds.items()}, where=None
        )

    def _effects(self, terms: Sequence[Term]) -> list[Effect]:
        effects: list[Effect] = []
        earlier: dict[Node, list[frozenset[Node]]] = {}
        has_constant = self.intercept
        for position, term in enumerate(terms):
            factors, contrasts = [], []
            for part in filter(self.is_factor, term):
                # R's rule: a baseline is left out if an earlier term holds the rest of this one.
                rest = [other for other in term if other != part]
                contrast = not rest or any(
                    held.issuperset(rest) for held in earlier.get(rest[0], ())
                )
                factors.append(self._factors.setdefault(part, len(self._factors)))
                contrasts.append(contrast and has_constant)
                has_constant = True
            bases = [part.basis() for part in term]
            if len(effects) - position + math.prod(map(len, bases)) > limits.TERMS:
                raise too_many_terms()
            for backwards in product(*reversed(bases)):  # so that the first part changes fastest
                picks = backwards[::-1]
                powers = self._powers(picks)
                effects.append(Effect(term, powers, (*factors,), (*contrasts,), position, picks))
            for part in term:
                earlier.setdefault(part, []).append(frozenset(term))
        return effects

    def _powers(self, parts: Term) -> Powers:
        powers: Counter[int] = Counter()
        for part in parts:
            if not self.is_factor(part):
                self._add_powers(part, 1, powers)
        if powers.total() > limits.POWER:
            name = ":".join(part.spelled() for part in parts)
            raise PureregError(f"The term {name[:60]} is past the limit of power {limits.POWER}.")
        return tuple(sorted(powers.items()))

    def _add_powers(self, node: Node, exponent: int, powers: Counter[int]) -> None:
        """Products and whole powers are kept apart, so that they can be taken without rounding."""
        if node.whole_power:
            self._add_powers(node.children[0], exponent * node.whole_power, powers)
        elif node.kind == "*" and all(child.columns() for child in node.children):
            for child in node.children:
                self._add_powers(child, exponent, powers)
        else:
            powers[self._variables.setdefault(node, len(self._variables))] += exponent


def source_of(factor: Node) -> Node:
    """The column or expression whose values are a factor's levels."""
    return factor.children[0] if factor.kind == "factor" else factor


def is_plain_text(factor: Node, request: Request) -> bool:
    """Whether it is categorical only by default, and so worth a second look."""
    return factor.kind == "column" and request.kinds[factor.text] is Kind.TEXT
