"""The terms that are left out of a penalty."""

from collections.abc import Collection, Mapping, Sequence

from purereg.algebra.precision import Precision
from purereg.data.names import suggestion
from purereg.design.columns import Columns
from purereg.design.design import Design, Effect
from purereg.design.gram import Gram
from purereg.design.moments import Moments
from purereg.errors import PureregError, listed, option, quoted
from purereg.solvers.estimate import Relation
from purereg.solvers.inverse import invert
from purereg.solvers.survey import Survey

_MOST_LISTED = 30


def unpenalized_slots(columns: Columns, names: Sequence[str]) -> set[int]:
    """Those of the named terms and coefficients, and the intercept's."""
    if not names:
        return {0}
    known = {columns.names[slot]: [slot] for slot in columns.active}
    terms = {name: columns.slots_of_term(i) for i, name in enumerate(columns.design.term_names)}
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
    is_named = [_compact(name) in named for name in design.term_names]
    dense = [(position, design.effects[position]) for position in design.dense]
    penalized = [effect for _, effect in dense if not is_named[effect.term]]
    return {
        position
        for position, effect in dense
        if is_named[effect.term] and not any(_divides(other, effect) for other in penalized)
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


def _compact(name: str) -> str:
    """A formula may be typed with other spaces and backticks than it is printed with."""
    return name.replace(" ", "").replace("`", "")


def _divides(lower: Effect, higher: Effect) -> bool:
    powers = dict(higher.powers)
    return all(power <= powers.get(variable, 0) for variable, power in lower.powers)
