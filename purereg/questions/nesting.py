"""Whether one model is another with some terms left out, however their formulas are spelled."""

from purereg.design.design import Design, Effect, source_of
from purereg.formula.nodes import Node
from purereg.model.predictor import Predictor

# What an effect's columns span: its variables with their powers, and what its factors are made of.
_Span = tuple[frozenset[tuple[Node, int]], frozenset[Node]]
_CONSTANT: _Span = (frozenset(), frozenset())


def added_slots(small: Predictor, large: Predictor) -> list[int] | None:
    """The larger model's columns that the smaller lacks. None if it is not nested in the larger."""
    if small.design.terms.offset != large.design.terms.offset:
        return None
    held, offered = _spans(small.design), _spans(large.design)
    for powers, factors in set(held) - set(offered):
        # A term within each level of more factors holds the term itself.
        if not any(powers == others and factors <= more for others, more in offered):
            return None
    kept, columns = set(held), large.columns
    return [slot for slot in columns.active if _of_slot(large, slot) not in kept]


def _spans(design: Design) -> list[_Span]:
    spans = [_span(design, effect) for effect in design.effects]
    spans += [(frozenset(), frozenset(term)) for term in design.terms.absorbed]
    return [_CONSTANT, *spans] if design.intercept else spans


def _span(design: Design, effect: Effect) -> _Span:
    powers = frozenset((design.variables[variable], power) for variable, power in effect.powers)
    return powers, frozenset(source_of(design.factors[factor]) for factor in effect.factors)


def _of_slot(predictor: Predictor, slot: int) -> _Span:
    if not slot:
        return _CONSTANT
    design = predictor.design
    return _span(design, design.effects[predictor.columns.by_slot[slot].effect])
