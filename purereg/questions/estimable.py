"""Which combinations of the coefficients the data determines, where terms were dropped.

Adding a dependency's multiples to the coefficients changes no fitted value. So a combination is
estimable just if that does not change it either.
"""

from collections.abc import Iterable, Iterator

from purereg.design.model_matrix import Combination
from purereg.errors import PureregError, listed
from purereg.model.coefficients import combined
from purereg.model.predictor import Predictor
from purereg.model.saved import Saved
from purereg.questions.estimates import magnitude

Relation = tuple[int, int]  # an output, and a dependency among its columns


def lacks_dependencies(saved: Saved) -> bool:
    """A file of format 1 names its dropped terms, but not how they depend on the others."""
    return bool(saved.report.aliased) and saved.predictor.dependencies is None


def require_dependencies(saved: Saved) -> None:
    if lacks_dependencies(saved):
        raise PureregError(
            f"This model was saved without a record of how {listed(saved.report.aliased, 4)} "
            "depends on the other terms, which this question needs. Fit it again."
        )


class Estimability:
    def __init__(self, predictor: Predictor) -> None:
        self._matrix, self._dependencies = predictor.matrix, predictor.dependencies
        self._by_slot: dict[int, list[tuple[int, float]]] = {}
        relations = self._dependencies.multiples.columns() if self._dependencies else []
        for relation, multiples in enumerate(relations):
            for slot, multiple in enumerate(multiples):
                if multiple:
                    self._by_slot.setdefault(slot, []).append((relation, multiple))

    def holds_for(self, combination: Combination) -> bool:
        return not self._breaches(combination)

    def spanned_by(self, combinations: Iterable[Combination]) -> Iterator[Combination | None]:
        """For each, an estimable sum of it and earlier ones, or None if there is no such sum."""
        pivots: list[tuple[Relation, float, Combination]] = []
        for combination in combinations:
            combination = combined([(1 / magnitude(combination), combination)])
            breaches = self._breaches(combination)
            for relation, breach, pivot in pivots:
                if relation in breaches:
                    multiple = -breaches[relation] / breach
                    combination = combined([(1, combination), (multiple, pivot)])
                    breaches = self._breaches(combination)
            if breaches:
                relation = max(breaches, key=lambda relation: abs(breaches[relation]))
                pivots.append((relation, breaches[relation], combination))
            yield None if breaches else combination

    def _breaches(self, combination: Combination) -> dict[Relation, float]:
        """How far each dependency moves the combination, where that is more than rounding."""
        if self._dependencies is None:
            return {}
        sums: dict[Relation, float] = {}
        size = 0.0  # how many rows of ordinary values the combination amounts to
        for position, value in combination.items():
            output, slot = divmod(position, self._matrix.columns.size)
            size = max(size, abs(float(value)) / self._matrix.spread_of(slot))
            for relation, multiple in self._by_slot.get(slot, ()):
                sums[output, relation] = sums.get((output, relation), 0.0) + float(value) * multiple
        tolerances = self._dependencies.tolerances
        return {key: total for key, total in sums.items() if abs(total) > tolerances[key[1]] * size}
