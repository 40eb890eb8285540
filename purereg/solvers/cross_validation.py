"""Which penalties to try, and which to keep. The same for both families."""

import math
from collections.abc import Sequence
from typing import Any

from purereg.errors import PureregError
from purereg.options import Options
from purereg.solvers.fit import Fit, Path
from purereg.solvers.normalization import Quadratic
from purereg.solvers.passes import Passes

_LASSO_SPAN, _RIDGE_TOP, _RIDGE_BOTTOM = 1e-4, 1e3, 1e-5


def candidate_alphas(cost: Quadratic, l1_ratio: float, count: int) -> list[float]:
    """Evenly spaced in the logarithm, from where the slopes vanish to where the penalty does."""
    curvatures = cost.gram.diagonal()[1:] or [1.0]
    top, bottom = _RIDGE_TOP * max(curvatures), _RIDGE_BOTTOM * min(curvatures)
    pull = max(map(abs, cost.target.column()[1:]), default=0.0)
    if l1_ratio and pull:
        top = pull / l1_ratio
        bottom = _LASSO_SPAN * pull * math.sqrt(min(curvatures) / max(curvatures))
        if l1_ratio < 1:  # the squared part must vanish too, whatever the response's units
            bottom = min(bottom, 10 * _RIDGE_BOTTOM * min(curvatures) / (1 - l1_ratio))
    return [top * (bottom / top) ** (i / (count - 1)) for i in range(count)]


def scored_path(
    alphas: list[float], losses: Sequence[Sequence[float]], weights: list[float]
) -> Path:
    """`losses` has a list for each held-out part: its summed loss at each penalty."""
    errors = [sum(column) / sum(weights) for column in zip(*losses)]
    if len(weights) < 2:
        return Path(alphas, errors, None)
    spreads = [
        math.sqrt(
            sum(w * (loss / w - error) * (loss / w - error) for loss, w in zip(column, weights))
            / (sum(weights) * (len(weights) - 1))
        )
        for column, error in zip(zip(*losses), errors)
    ]
    return Path(alphas, errors, spreads)


def best_alpha(passes: Passes, path: Path) -> float:
    """The largest penalty whose error is the least, up to rounding."""
    if not math.isfinite(sum(path.errors)):
        passes.data.suspect()
        raise PureregError("The error on the held-out rows is too large for a float.")
    least = min(path.errors)
    return next(a for a, error in zip(path.alphas, path.errors) if error <= least * (1 + 1e-12))


def record_choice(fit: Fit, options: Options, alpha: float, path: Path | None) -> None:
    fit.alpha, fit.path = alpha, path
    if path and alpha == path.alphas[-1]:
        fit.notes.append("The smallest penalty tried did best, so the data may need none.")
    elif path and alpha == path.alphas[0] and options.l1_ratio:
        fit.notes.append("The largest penalty tried did best: no term helps on unseen rows.")


def filled_folds(summaries: Sequence[Any], rows: int) -> list[int]:
    """Rows that are held out or left out can empty a fold of little data."""
    filled = [fold for fold, summary in enumerate(summaries) if summary]
    if len(filled) < 2 or rows < len(summaries):
        raise too_few_rows(len(summaries))
    return filled


def too_few_rows(folds: int) -> PureregError:
    part = f"each of {folds} folds" if folds else "the validation part"
    return PureregError(
        f"There are too few rows to fill {part}. Lower --folds, or give --alpha a number."
    )
