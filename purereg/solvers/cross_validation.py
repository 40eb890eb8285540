"""Choosing a penalty by its error on held-out rows, for every family."""

import math
from collections.abc import Iterable, Sequence

from purereg.errors import PureregError
from purereg.progress import tracked
from purereg.solvers.estimate import PenaltyPath
from purereg.solvers.objective import Objective, Part

_ROUNDING = 1e-12  # errors this close are equal


def cross_validate(
    alphas: list[float], splits: Iterable[tuple[Objective, Part]], folds: int
) -> PenaltyPath:
    """Fit every penalty to each split's training rows, and score it on its held-out rows."""
    losses, weights = [], []
    for training, held_out in tracked(splits, "Cross-validating", folds):
        losses.append(training.losses(held_out, training.path(alphas)))
        weights.append(held_out.gram[0, 0])
    by_alpha = list(zip(*losses))
    errors = [sum(by_fold) / sum(weights) for by_fold in by_alpha]
    if not folds:
        return PenaltyPath(alphas, errors, None, None)
    std_errors = [_std_error(by_fold, weights, mean) for by_fold, mean in zip(by_alpha, errors)]
    return PenaltyPath(alphas, errors, std_errors, folds)


def _std_error(losses: Sequence[float], weights: list[float], mean: float) -> float:
    deviations = [loss / weight - mean for loss, weight in zip(losses, weights)]
    variance = sum(w * d * d for w, d in zip(weights, deviations)) / sum(weights)
    return math.sqrt(variance / (len(weights) - 1))


def best_alpha(path: PenaltyPath) -> float:
    """The largest penalty whose error is the least, up to rounding."""
    least = min(filter(math.isfinite, path.errors), default=None)
    if least is None:
        raise PureregError("The error on the held-out rows is too large for a float.")
    return next(a for a, error in zip(path.alphas, path.errors) if error <= least * (1 + _ROUNDING))


def notes_on_choice(path: PenaltyPath, alpha: float, l1_ratio: float) -> list[str]:
    if alpha == path.alphas[-1]:
        return ["The smallest penalty tried did best, so the data may need none."]
    if alpha == path.alphas[0] and l1_ratio:
        return ["The largest penalty tried did best: no term helps on unseen rows."]
    return []
