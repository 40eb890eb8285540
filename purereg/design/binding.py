"""Binding a formula to a table: looking up its names, and finding what its columns hold."""

import re
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from purereg import limits
from purereg.data.chunk import Kind, Request, Source
from purereg.data.kinds import Inferred, infer_kinds
from purereg.data.names import Header, in_backticks
from purereg.design.design import Design, source_of
from purereg.design.operands import Uses, check_operands
from purereg.design.sides import Side
from purereg.errors import PureregError, UsageError, listed, option, quoted
from purereg.families import Family
from purereg.formula.nodes import CONSTANTS, Formula, Node, as_typed
from purereg.formula.terms import Terms, expand, resolved

_IDENTIFIER = (
    r"(?i:[pu]?id|index|idx|row|no\.?|nr\.?|#|unnamed: 0|.*[ _.]id|row[ _]?n.*)|.*[a-z]I[dD]"
)
_FOR_CLASSES = (
    f"{option('family', 'binomial')} for two classes, or {option('family', 'multinomial')} for more"
)
_KEEP_UNNAMED = "The predict command copies it with --keep ''."


class Bound(NamedTuple):
    design: Design
    orders: dict[str, list[str]]  # the order of levels that a frame declares
    notes: list[str]


def expected_names(formula: Formula | None, *others: str | None) -> list[str]:
    named = [name for node in formula or () if node for name in node.columns()]
    return [name for name in dict.fromkeys([*named, *others]) if name and name not in CONSTANTS]


def bind(
    formula: Formula | None,
    source: Source,
    request: Request,
    family: Family,
    sides: Mapping[Side, str],
) -> Bound:
    header = source.header
    spellings: dict[int, str] = {}  # a column keeps the spelling that the user first gave it

    def spelled(name: str) -> str:
        return spellings.setdefault(header.position(name), name)

    def find(node: Node) -> Node:
        if node.kind == "name" and node.text in CONSTANTS and node.text not in header:
            return CONSTANTS[node.text]
        return Node("column", spelled(node.text))

    sides = {side: spelled(name) for side, name in sides.items()}
    if formula is None:
        free = [name for j, name in enumerate(header.names) if name and j not in spellings]
        if not free:
            raise PureregError("The data has no column to fit.")
        formula = Formula(Node("column", free[-1]), Node("dot"))
    response = resolved(formula.response, find)
    absorbed = formula.absorbed and resolved(formula.absorbed, find)
    taken = set(spellings)
    formula = Formula(response, resolved(formula.right, find), absorbed)
    dotted: list[str] = []  # stays empty unless the formula has a dot

    def others() -> list[str]:
        free = [(j, name) for j, name in enumerate(header.names) if name and j not in taken]
        dotted[:] = [spellings.get(j, name) for j, name in free]
        return dotted

    terms = expand(formula, others)
    names = list(dict.fromkeys([*response.columns(), *terms.columns(), *sides.values()]))
    where = request.where and request.where.looked_up(header, names)
    source.select([*names, *(where.own if where else ())])
    if terms.offset and family.terms_by_class:
        raise UsageError("An offset has no meaning with a linear predictor for each class.")
    inferred = _infer(terms, names, source, request, family, sides)
    family = _with_classes(family, response, inferred)
    request = inferred.completed(request)
    design = Design(terms, where.added_to(request, source) if where else request, family, sides)
    notes = list(_notes_on_hyphens(formula, header))
    if request.date_format:  # a format of digits alone may fit a column of numbers too
        dates = [quoted(name) for name, kind in inferred.kinds.items() if kind is Kind.DATE]
        notes.append(f"Read as dates: {listed(dates) or 'no column'}.")
    if dotted:
        named = set(formula.right.columns())
        design.dotted = {name for name in dotted if name in inferred.kinds and name not in named}
        notes += _notes_on_dot([name for name in dotted if name in design.dotted], inferred)
        if "" in header.names:
            notes.append(
                f"Column {header.names.index('') + 1} has no name and is left out. {_KEEP_UNNAMED}"
            )
    return Bound(design, inferred.orders, notes)


def side_kinds(
    source: Source, sides: Mapping[Side, str], spells_codes: bool
) -> tuple[tuple[Side, str, Kind], ...]:
    """How the columns that stand beside a matrix are read."""
    kinds = {name: Kind.CODE if side.holds_labels else Kind.NUMBER for side, name in sides.items()}
    if clusters := [name for side, name in sides.items() if side.holds_clusters]:
        inferred = infer_kinds(source, clusters, clusters, Request({}, spells_codes=spells_codes))
        kinds |= dict.fromkeys(filter(inferred.needs_no_labels, clusters), Kind.NUMBER)
    return tuple((side, name, kinds[name]) for side, name in sides.items())


@lru_cache(maxsize=16)
def straight_design(
    names: tuple[str, ...],
    response: str,
    intercept: bool,
    family: Family,
    sides: tuple[tuple[Side, str, Kind], ...],
) -> Design:
    """The response on a matrix's columns as they are."""
    if len(names) > limits.WIDE_COEFFICIENTS or not (names or intercept):
        raise PureregError(
            f"X has {len(names):,} columns, and needs from 1 to the limit of "
            f"{limits.WIDE_COEFFICIENTS:,}."
        )
    terms = Terms(Node("column", response), tuple((Node("column", n),) for n in names), intercept)
    kinds = dict.fromkeys(names, Kind.NUMBER)
    kinds[response] = Kind.CODE if family.categorical else Kind.NUMBER
    kinds |= {name: kind for _, name, kind in sides}
    design = Design(terms, Request(kinds), family, {side: name for side, name, _ in sides})
    design.by_position = True
    return design


def leave_out(name: str) -> str:
    return (
        f"Leave it out by adding - {as_typed(name)} to the formula, as in y ~ . - {as_typed(name)}"
    )


def _infer(
    terms: Terms,
    names: Sequence[str],
    source: Source,
    request: Request,
    family: Family,
    sides: Mapping[Side, str],
) -> Inferred:
    response = terms.response
    needs_numbers = not family.categorical and response.kind == "column"
    # A family of proportions takes two classes as well, unless it counts successes.
    takes_text = family.categorical or (family.takes_trials and Side.TRIALS not in sides)
    if response.kind == "factor" and not takes_text:
        raise PureregError(f"A response of categories needs {_FOR_CLASSES}.")
    parts = {part for term in terms.terms for part in term}
    offsets = [Node("offset", "offset", (terms.offset,))] if terms.offset else []
    absorbed = {part for term in terms.absorbed for part in term}
    expressions = [node for node in (*parts | absorbed, response, *offsets) if node.children]
    computed, as_is = Uses.of(expressions)
    as_is |= {part.text for part in parts if part.kind == "column"}
    computed |= {name for side, name in sides.items() if not side.holds_labels}
    if needs_numbers:
        as_is.add(response.text)
    inferred = infer_kinds(source, names, set(names) - as_is - computed, request)
    if needs_numbers and response.text in inferred.booleans:
        inferred.as_numbers(response.text)
    if needs_numbers and not takes_text and not inferred.kinds[response.text].numeric:
        raise PureregError(
            f"The response {quoted(response.text)} holds text, not numbers.\nPass {_FOR_CLASSES}. "
            "To fit another column, name it in a formula: price ~ ."
        )
    for name in computed:
        inferred.as_numbers(name)
    clusters = [name for side, name in sides.items() if side.holds_clusters]
    identifiers = {*clusters, *(part.text for part in absorbed)} - set(response.columns())
    for name in filter(inferred.needs_no_labels, identifiers):
        inferred.as_numbers(name)
    check_operands(sorted(expressions), inferred.kinds)
    return inferred


def _with_classes(family: Family, response: Node, inferred: Inferred) -> Family:
    """A response of labels holds classes. One that `ref` names goes first in `inferred.orders`."""
    labels = source_of(response)
    if labels.kind == "column" and not inferred.kinds[labels.text].numeric:
        family = family if family.categorical else family.replace(categorical=True)
    if response.baseline is not None:
        if not (family.categorical and labels.kind == "column"):
            raise PureregError(f"In the response, ref needs a column of classes: {_FOR_CLASSES}.")
        inferred.orders[labels.text] = [response.baseline, *inferred.orders.get(labels.text, ())]
    return family


def _notes_on_hyphens(formula: Formula, header: Header) -> Iterator[str]:
    """a-b is a minus b, or a without b, even in a table that also has a column of that name."""
    for node in (*formula.response.walk(), *formula.right.walk()):
        for left, right in pairwise(node.children):
            if node.kind == "-" or right.kind == "without":
                taken_away = right.children[0] if right.kind == "without" else right
                name = f"{left.text}-{taken_away.text}"
                if left.kind == "column" and name in header:
                    remedy = f"For the column of that name, write {in_backticks(name)}."
                    yield f"In {quoted(name)}, the hyphen is a minus sign. {remedy}"


def _notes_on_dot(names: list[str], inferred: Inferred) -> list[str]:
    """Counting up by one is also what a time step does, so this only speaks up."""
    notes = []
    for name in names:
        values = inferred.first_values.get(name, [])
        if inferred.kinds[name] is not Kind.NUMBER or len(values) < 3:
            continue
        named = re.fullmatch(_IDENTIFIER, name) is not None
        counts_up = all(b - a == 1 for a, b in pairwise(values))
        is_like_an_index = len(names) > 1 and len(values) >= 6 and values[0] in (0, 1)
        if counts_up and (named or is_like_an_index):
            notes.append(f"Column {quoted(name)} looks like a row number. {leave_out(name)}")
        elif named and len(set(values)) == len(values):
            notes.append(f"Column {quoted(name)} looks like an identifier. {leave_out(name)}")
    return notes
