"""Predicting classes: the likeliest one, and each one's probability with its interval."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, cast

from purereg.algebra import Matrix
from purereg.families import Family
from purereg.families.special import chosen

if TYPE_CHECKING:
    from purereg.families.multinomial import Multinomial


def predicted_class(family: Family, eta: Matrix, threshold: float | None = None) -> Matrix:
    """Its position among the classes. Of equally likely ones, the first."""
    missing = eta[:, 0] * 0.0  # adding this keeps a NaN, which a comparison would hide
    if threshold is not None:
        return 1.0 - family.mean(eta).apply("less", threshold) + missing
    if not family.terms_by_class:
        even = family.linked(Matrix([0.5]))[0, 0]
        return (-eta).apply("less", -even) + missing
    position = largest = missing
    for output in range(family.outputs):
        is_larger = largest.apply("less", eta[:, output])
        position = chosen(is_larger, output + 1.0, position)
        largest = chosen(is_larger, eta[:, output], largest)
    return position + missing


def class_probabilities(
    family: Family, eta: Matrix, reach: Callable[[Matrix], Matrix] | None
) -> dict[str, Matrix]:
    """For a family with a linear predictor for each class.

    `reach` gives half the width of the interval of a sum of multiples of those predictors. An
    interval is taken on the log odds of a class against all the others, by the delta method.
    """
    p = cast("Multinomial", family).probabilities(eta)
    results = {f"probability_{label}": p[:, c] for c, label in enumerate(family.classes)}
    if reach is None:
        return results
    for c, label in enumerate(family.classes):
        is_own = Matrix([[position == c for position in range(p.shape[1])]])
        others = p * (1.0 - is_own)
        rest = others.row_sums()
        factor = reach((is_own - others / rest)[:, 1:]).apply("exp")
        results[f"lower_{label}"] = p[:, c] / (p[:, c] + rest * factor)
        results[f"upper_{label}"] = p[:, c] / (p[:, c] + rest / factor)
    return results
