"""From a formula's tree to its list of terms, by R's rules."""

from collections.abc import Callable, Mapping
from functools import reduce
from typing import NamedTuple

from purereg import limits
from purereg.errors import PureregError
from purereg.formula.learned import LearnedTerm
from purereg.formula.nodes import SET_OPERATIONS, STRENGTHS, Formula, Node, as_typed

Term = tuple[Node, ...]
# While terms are combined, each is the set of its parts' positions.
_Terms = dict[frozenset[int], None]
# A formula may form and discard terms, up to this many times the limit on those that it keeps.
_MOST_WORK = 18


class Terms(NamedTuple):
    response: Node
    terms: tuple[Term, ...]
    intercept: bool
    offset: Node | None = None  # a term whose coefficient is 1
    learned: Mapping[Node, LearnedTerm] = {}  # for each of `learning_parts`, once it has learned
    absorbed: tuple[Term, ...] = ()  # effects with a level for each combination of their parts
    polynomials: tuple[tuple[Node, ...], ...] = ()  # the powers that each `poly` stands for

    def learning_parts(self) -> list[Node]:
        parts = (part for term in self.terms for part in term if part.kind == "learned")
        return list(dict.fromkeys(parts))

    def columns(self) -> list[str]:
        parts = dict.fromkeys(part for term in (*self.terms, *self.absorbed) for part in term)
        parts |= dict.fromkeys([self.offset] if self.offset else [])
        return list(dict.fromkeys(name for part in parts for name in part.columns()))

    def spelled(self) -> str:
        right = _spelled(self.terms) or "1"
        if self.offset:
            right += f" + {Node('call', 'offset', (self.offset,)).spelled(as_typed)}"
        if self.absorbed:
            right += f" | {_spelled(self.absorbed)}"
        return f"{self.response.spelled(as_typed)} ~ {right}{'' if self.intercept else ' - 1'}"


def _spelled(terms: tuple[Term, ...]) -> str:
    return " + ".join(":".join(part.spelled(as_typed) for part in term) for term in terms)


def resolved(node: Node, find: Callable[[Node], Node]) -> Node:
    """The node with each name replaced by the column or constant that it stands for."""
    if node.kind in ("name", "column"):
        return find(node)
    children = tuple(resolved(child, find) for child in node.children)
    for child in children:
        if child.kind in ("factor", "learned") and node.kind not in SET_OPERATIONS:
            made = "categories" if child.kind == "factor" else "several columns"
            raise PureregError(
                f"{child.text}(...) makes {made}, so it cannot be part of a calculation."
            )
    return Node(node.kind, node.text, children)


def expand(formula: Formula, others: Callable[[], list[str]]) -> Terms:
    """`others` gives the columns that a dot stands for."""
    expansion = _Expansion(others, len(formula.right.children))
    found = expansion.terms(Node("sum", "", (formula.right,)), adding=True)
    parts = list(expansion.positions)
    terms = tuple(
        tuple(parts[position] for position in sorted(term)) for term in sorted(found, key=len)
    )
    offsets = [node.children[0] for node in expansion.offsets]
    for node in (formula.response, *parts, *offsets):
        if not node.columns():
            raise PureregError(f"{node.spelled()} uses no column, so it cannot be in a formula.")
    if formula.response.kind == "learned":
        raise PureregError(f"{formula.response.text}(...) cannot be the response.")
    offset = _summed(offsets) if offsets else None
    if (formula.response,) in terms:
        raise PureregError(
            f"{formula.response.spelled()} stands on both sides of the formula. "
            "Remove it from the right."
        )
    absorbed = _absorbed(formula.absorbed, formula.response) if formula.absorbed else ()
    intercept = expansion.intercept or bool(absorbed)  # any effect holds the constant
    if not terms and not intercept:
        raise PureregError("The formula has no terms and no intercept: there is nothing to fit.")
    polynomials = dict.fromkeys(
        node.children for node in formula.right.walk() if node.kind == "sum" and node.text == "poly"
    )
    return Terms(formula.response, terms, intercept, offset, {}, absorbed, tuple(polynomials))


def _summed(offsets: list[Node]) -> Node:
    operators = sum(node.kind in STRENGTHS for offset in offsets for node in offset.walk())
    if operators + len(offsets) - 1 > limits.OPERATORS:
        raise PureregError(f"The offsets are past the limit of {limits.OPERATORS} operators.")
    return reduce(lambda a, b: Node("+", "", (a, b)), offsets)


def _absorbed(effects: Node, response: Node) -> tuple[Term, ...]:
    kinds = {node.kind for node in effects.walk()}
    if "^" in kinds:
        raise PureregError("To absorb the combinations of two columns, write firm:year, without ^.")
    expansion = _Expansion(list)
    found = expansion.terms(effects, adding=True)
    parts = [part.children[0] if part.kind == "factor" else part for part in expansion.positions]
    if (
        kinds & {"dot", "intercept", "offset", "learned"}
        or not found
        or not all(part.columns() for part in parts)
    ):
        raise PureregError(
            "After the bar stand the columns whose levels are absorbed, as in y ~ x | firm + year. "
            "All other terms go before it."
        )
    if response in parts:
        raise PureregError(f"{response.spelled()} is the response, so it cannot be absorbed.")
    terms = (tuple(dict.fromkeys(parts[position] for position in sorted(term))) for term in found)
    return tuple(dict.fromkeys(terms))


class _Expansion:
    """Gathers the parts, the offsets and the intercept while it expands a tree."""

    def __init__(self, others: Callable[[], list[str]], written: int = 0) -> None:
        self._others = others
        self._work = 0
        # A table may be very wide, so a sum has room for the terms written out, and for a dot's.
        self._most = self._most_without_dot = limits.TERMS + written
        self.positions: dict[Node, int] = {}
        self.intercept = True
        self.offsets: dict[Node, None] = {}

    def terms(self, node: Node, adding: bool) -> _Terms:
        if node.kind == "intercept":
            self.intercept = adding == (node.text == "1")
            return {}
        if node.kind == "offset":
            if not adding:
                raise PureregError("An offset cannot be taken away. Write + offset(-x) for that.")
            self.offsets[node] = None
            return {}
        if node.kind == "dot":
            names = self._others()
            self._most = self._most_without_dot + min(len(names), limits.WIDE_COEFFICIENTS)
            self._spend(len(names))
            return {self._alone(Node("column", name)): None for name in names}
        if node.kind == "without":
            self.terms(node.children[0], not adding)
            return {}
        if node.kind == "sum":
            return self._sum(node.children, adding)
        if node.kind in SET_OPERATIONS:
            return self._product(node, adding)
        return {self._alone(node): None}

    def _sum(self, operands: tuple[Node, ...], adding: bool) -> _Terms:
        found: _Terms = {}
        for operand in operands:
            if operand.kind == "without":
                for term in self.terms(operand.children[0], not adding):
                    found.pop(term, None)
            else:
                found.update(self.terms(operand, adding))
            if len(found) > self._most:
                raise too_many_terms()
        return found

    def _product(self, node: Node, adding: bool) -> _Terms:
        """`a:b` has the products alone, and `a * b` the operands too."""
        found: _Terms = {}
        for position, operand in enumerate(node.children):
            if operand.kind == "intercept":
                raise PureregError("0 and 1 cannot interact. For arithmetic, use I(...).")
            if any(part.kind == "offset" for part in operand.walk()):
                raise PureregError("An offset has no coefficient, so it cannot interact.")
            more = self.terms(operand, adding)
            self._spend(len(found) * len(more))
            products = dict.fromkeys(a | b for a in found for b in more)
            found = found | more | products if node.kind == "cross" or position == 0 else products
            if len(found) > limits.TERMS:
                raise too_many_terms()
        return found

    def _alone(self, part: Node) -> frozenset[int]:
        if len(self.positions) > 2 * self._most:
            raise too_many_terms()
        return frozenset([self.positions.setdefault(part, len(self.positions))])

    def _spend(self, terms: int) -> None:
        self._work += terms
        if self._work > _MOST_WORK * limits.TERMS + 2 * self._most:
            raise too_many_terms()


def too_many_terms() -> PureregError:
    return PureregError(
        f"The formula expands to more than the limit of {limits.TERMS:,} terms. "
        "Name fewer columns or interactions."
    )
