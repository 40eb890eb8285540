"""Choosing a penalty by its error on held-out rows, for every family and any width."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from heapq import nlargest
from itertools import chain
from typing import Any, NamedTuple

from purereg.algebra import Matrix
from purereg.algebra.decimals import many_digits
from purereg.errors import PureregError
from purereg.progress import tracked
from purereg.solvers.estimate import PenaltyPath
from purereg.solvers.penalized.objective import Objective
from purereg.solvers.penalized.parts.part import Part
from purereg.threads import available_threads, map_in_threads

_ROUNDING = 1e-12  # errors this close are equal
# A model keeps the paths of this many coefficients, which is about all that a plot can show.
_MOST_PATHS = 30


class Choice(NamedTuple):
    alpha: float
    coefficients: Matrix  # roughly, at that penalty
    path: PenaltyPath
    notes: list[str]


class _Trial(NamedTuple):
    """The summed loss of each penalty on some held-out rows."""

    losses: list[float]
    weight: float


def choose_penalty(whole: Objective, splits: Iterable[tuple[Part, Part]], folds: int) -> Choice:
    """Fit every penalty to each split's training rows, and score it on its held-out rows."""
    alphas, options = whole.candidate_alphas(), whole.part.options
    trial, threads = partial(_trial, whole, alphas), available_threads()
    first = partial(whole.path, alphas)
    jobs: Iterable[Callable[[], Any]] = chain([first], (partial(trial, *split) for split in splits))
    in_parallel = whole.part.is_threadable and threads > 1 and folds
    results = map_in_threads(_run, jobs, threads) if in_parallel else map(_run, jobs)
    coefficients, *trials = tracked(results, "Cross-validating", max(folds, 1) + 1)
    path = _pooled(alphas, trials, folds)
    path = path._replace(rule=str(options.alpha), coefficients=_prominent(whole, coefficients))
    best = _first_within(path, _least_error(path) * (1 + _ROUNDING))
    chosen = best
    if options.alpha == "cv1se" and path.std_errors:
        chosen = _first_within(path, path.errors[best] + path.std_errors[best])
    notes = _notes(best, len(alphas), options.l1_ratio, bool(options.unpenalized_names))
    return Choice(alphas[chosen], coefficients[:, chosen], path, notes)


def _run(job: Callable[[], Any]) -> Any:
    with many_digits():  # which a new thread does not inherit
        return job()


def _trial(whole: Objective, alphas: list[float], training: Part, held_out: Part) -> _Trial:
    objective = whole if training is whole.part else whole.on(training)
    return _Trial(objective.losses(alphas, held_out), held_out.weight)


def _pooled(alphas: list[float], trials: list[_Trial], folds: int) -> PenaltyPath:
    weights = [trial.weight for trial in trials]
    by_alpha = list(zip(*(trial.losses for trial in trials)))
    errors = [sum(by_fold) / sum(weights) for by_fold in by_alpha]
    if not folds:
        return PenaltyPath(alphas, errors, None, None)
    std_errors = [_std_error(by_fold, weights, mean) for by_fold, mean in zip(by_alpha, errors)]
    return PenaltyPath(alphas, errors, std_errors, folds)


def _std_error(losses: Sequence[float], weights: list[float], mean: float) -> float:
    deviations = [loss / weight - mean for loss, weight in zip(losses, weights)]
    variance = sum(w * d * d for w, d in zip(weights, deviations)) / sum(weights)
    return math.sqrt(variance / (len(weights) - 1))


def _least_error(path: PenaltyPath) -> float:
    least = min(filter(math.isfinite, path.errors), default=None)
    if least is None:
        raise PureregError("The error on the held-out rows is too large for a float.")
    return least


def _first_within(path: PenaltyPath, bound: float) -> int:
    """The place of the largest penalty whose error is no more."""
    return next(place for place, error in enumerate(path.errors) if error <= bound)


def _prominent(whole: Objective, coefficients: Matrix) -> dict[str, list[float]]:
    """The normalized slopes that are the largest over the whole path, the largest first."""
    matrix, family, penalty = whole.matrix, whole.survey.family, whole.part.penalty
    units = penalty.spreads * penalty.response_unit
    sizes = (abs(coefficients).row_sums() * units).column()
    for position in matrix.positions([0]):
        sizes[position] = 0.0
    positions = [p for p in nlargest(_MOST_PATHS, range(len(sizes)), sizes.__getitem__) if sizes[p]]
    if not positions:
        return {}
    paths = {}
    for position, values in zip(positions, coefficients[positions, :] * units[positions, :]):
        output, slot = divmod(position, matrix.columns.size)
        name = matrix.columns.names[slot]
        paths[f"{family.classes[output + 1]}:{name}" if family.terms_by_class else name] = values
    return paths


def _notes(best: int, count: int, l1_ratio: float, has_unpenalized: bool) -> list[str]:
    if best == count - 1:
        return ["The smallest penalty tried did best, so a smaller one may do better."]
    if best == 0 and l1_ratio:
        term = "penalized term" if has_unpenalized else "term"
        return [f"The largest penalty tried did best: no {term} helps on unseen rows."]
    return []
