"""The terms that are left out of a penalty."""

import re
from collections.abc import Collection, Mapping, Sequence

from purereg.algebra.precision import Precision
from purereg.data.names import suggestion
from purereg.design.columns import Columns
from purereg.design.design import Design, Effect
from purereg.design.gram import Gram
from purereg.design.moments import Moments
from purereg.design.sides import Side
from purereg.errors import PureregError, Separation, listed, option, quoted
from purereg.formula.written import written_terms
from purereg.solvers.estimate import Relation
from purereg.solvers.inverse import invert
from purereg.solvers.survey import Survey

_MOST_LISTED = 30
# A term with less than this share of the largest one's in a separating direction is not to blame.
_LEAST_SHARE = 1e-6


def unpenalized_slots(columns: Columns, names: Sequence[str]) -> set[int]:
    """Those of the named terms and coefficients, and the intercept's."""
    if not names:
        return {0}
    known, slots = _Names(columns), {0}
    for name in names:
        found = known.slots_of(name)
        if found is None and not (Side.GROUP in columns.design.sides and known.may_lack(name)):
            raise known.unknown(name)
        slots.update(found or ())
    return slots


def notes_on_absent(columns: Columns, names: Sequence[str]) -> list[str]:
    """One group may lack a level that others have, or have it as its baseline."""
    if not names or Side.GROUP not in columns.design.sides:
        return []
    known = _Names(columns)
    absent = [name for name in names if known.slots_of(name) is None]
    return [
        f"This group has no coefficient {quoted(name)} to leave unpenalized." for name in absent
    ]


def separation(survey: Survey, free: Collection[int], shares: Sequence[float]) -> Separation:
    """`shares` are each position's in a direction along which the likelihood rises for ever."""
    from purereg.solvers.separated_levels import levels_at_a_limit

    columns, design = survey.columns, survey.design
    by_slot = [max(values) for values in zip(*survey.matrix.by_output(shares))]
    least = _LEAST_SHARE * max(by_slot)
    moving = [slot for slot in sorted(free) if slot and by_slot[slot] > least]
    factors = {f for slot in moving for f in design.effects[columns.by_slot[slot].effect].factors}
    names = [columns.names[slot] for slot in moving]
    why = f"The unpenalized terms separate the outcomes by {listed(names)}"
    levels = levels_at_a_limit(survey.stream, survey.family, sorted(factors))
    if levels:  # which says more, as a baseline's rows move all the other levels
        names = [f"{design.factors[level.factor].printed()}[{level.label}]" for level in levels]
        why = f"The unpenalized terms separate the outcomes, with only one at {listed(names)}"
    return Separation(
        f"{why}, so a coefficient has no finite value. Name fewer terms in "
        f"{option('unpenalized')}, or leave out the rows that they predict without error."
    )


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
    gram = Gram.of(moments, columns)
    inverse = invert(gram, {*others, *gram.empty})
    if inverse and Precision.FAST.withstands(inverse.inflation):
        return {}
    from purereg.solvers.rank import invert_with_rank

    gram = Gram.of(survey.moments(Precision.PRECISE), columns)
    return invert_with_rank(gram, survey.matrix, {*others, *gram.empty}, survey.stream.backend)[1]


class _Names:
    """Of the terms and coefficients of a model."""

    def __init__(self, columns: Columns) -> None:
        coefficients = {columns.names[slot]: [slot] for slot in columns.active}
        terms = {
            name: [slot for position in positions for slot in columns.slots_of_term(position)]
            for name, positions in _named_terms(columns.design).items()
        }
        self._known = terms | coefficients | terms
        self._compact = {_compact(name): slots for name, slots in self._known.items()}
        self._terms = set(map(_compact, terms))

    def slots_of(self, name: str) -> list[int] | None:
        return self._known.get(name, self._compact.get(_compact(name)))

    def may_lack(self, name: str) -> bool:
        """Whether it would name a coefficient, given other levels."""
        return _compact(re.sub(r"\[.*?\](?=\s*(:|$))", "", name)) in self._terms

    def unknown(self, name: str) -> PureregError:
        return PureregError(
            f"{option('unpenalized', name)} names no term or coefficient of this model."
            f"{suggestion(name, list(self._known))}\n"
            f"They are {listed(list(map(quoted, self._known)), _MOST_LISTED)}."
        )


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
