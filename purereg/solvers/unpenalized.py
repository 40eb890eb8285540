"""The terms that are left out of a penalty."""

from collections.abc import Collection, Mapping, Sequence

from purereg.algebra.precision import Precision
from purereg.data.names import suggestion
from purereg.design.columns import Columns
from purereg.design.design import Design, Effect
from purereg.design.gram import Gram
from purereg.design.moments import Moments
from purereg.errors import PureregError, listed, option, quoted
from purereg.formula.written import written_terms
from purereg.solvers.estimate import Relation
from purereg.solvers.inverse import invert
from purereg.solvers.survey import Survey

_MOST_LISTED = 30


def unpenalized_slots(columns: Columns, names: Sequence[str]) -> set[int]:
    """Those of the named terms and coefficients, and the intercept's."""
    if not names:
        return {0}
    known = {columns.names[slot]: [slot] for slot in columns.active}
    terms = {
        name: [slot for position in positions for slot in columns.slots_of_term(position)]
        for name, positions in _named_terms(columns.design).items()
    }
    known = terms | known | terms
    compact = {_compact(name): slots for name, slots in known.items()}
    slots = {0}
    for name in names:
        found = known.get(name, compact.get(_compact(name)))
        if found is None:
            raise PureregError(
                f"{option('unpenalized', name)} names no term or coefficient of this model."
                f"{suggestion(name, list(known))}\n"
                f"They are {listed(list(map(quoted, known)), _MOST_LISTED)}."
            )
        slots.update(found)
    return slots


def centrable_effects(design: Design, names: Sequence[str]) -> set[int]:
    """Powers and products that may be centred, as that mixes them with unpenalized terms only."""
    if not names or design.degree < 2:
        return set()
    named = set(map(_compact, names))
    free = {p for name, own in _named_terms(design).items() if _compact(name) in named for p in own}
    dense = [(position, design.effects[position]) for position in design.dense]
    penalized = [effect for _, effect in dense if effect.term not in free]
    return {
        position
        for position, effect in dense
        if effect.term in free and not any(_divides(other, effect) for other in penalized)
    }


def dependent_slots(
    survey: Survey, moments: Moments, free: Collection[int]
) -> Mapping[int, Relation]:
    """No penalty settles a dependence among unpenalized columns, so the later ones are dropped."""
    columns = survey.columns
    if len(free) < 2:
        return {}
    others = columns.unused(set(range(columns.size)).difference(free))
    inverse = invert(Gram.of(moments, columns, compact=False), others)
    if inverse and Precision.FAST.withstands(inverse.inflation):
        return {}
    from purereg.solvers.rank import invert_with_rank

    gram = Gram.of(survey.moments(Precision.PRECISE), columns, compact=False)
    return invert_with_rank(gram, survey.matrix, {*others, *gram.empty}, survey.stream.backend)[1]


def _named_terms(design: Design) -> dict[str, list[int]]:
    """The positions of the terms that each name stands for. A `poly` stands for all its powers."""
    alone = {name: [position] for position, name in enumerate(design.term_names)}
    return alone | {written.name: written.positions for written in written_terms(design.terms)}


def _compact(name: str) -> frozenset[str]:
    """A term may be typed with other spaces, backticks and order of parts than it is printed."""
    return frozenset(name.replace(" ", "").replace("`", "").split(":"))


def _divides(lower: Effect, higher: Effect) -> bool:
    powers = dict(higher.powers)
    return all(power <= powers.get(variable, 0) for variable, power in lower.powers)
