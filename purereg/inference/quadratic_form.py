"""vᵀ V⁻¹ v for some of the coefficients: Wald's statistic, but for the covariance's scale."""

from collections.abc import Sequence

from purereg.algebra import Matrix
from purereg.inference.covariance import Covariance

# A level is taken by itself if at least this share of its variance is its own.
_OWN_SHARE = 1e-4


def quadratic_form(
    covariance: Covariance, positions: Sequence[int], values: Sequence[float], most_inflation: float
) -> float | None:
    """None if the covariance is so near singular that a variance is inflated past the most."""
    if covariance.diagonal is not None and covariance.root is not None:
        return _with_levels(covariance, list(positions), Matrix(values), most_inflation)
    square = covariance.of([{position: 1} for position in positions])
    return _dense(square, Matrix(values), square.diagonal(), most_inflation)


def _dense(
    square: Matrix, values: Matrix, variances: Sequence[float], most_inflation: float
) -> float | None:
    root = square.backend.factor(square)
    if root is None or max(w * w * v for w, v in zip(root.diagonal(), variances)) > most_inflation:
        return None
    whitened = root.T @ values
    return float((whitened * whitened).sum())


def _with_levels(
    covariance: Covariance, positions: list[int], values: Matrix, most_inflation: float
) -> float | None:
    """For V = D + W K Wᵀ, where W is narrow, so that thousands of levels need no square matrix.

    The levels come first, by Woodbury's identity. The other coefficients follow, given those.
    """
    assert covariance.diagonal is not None and covariance.root is not None
    w, d = covariance.root.high[positions, :], covariance.diagonal[positions, :]
    identity = Matrix.identity(w.shape[1])
    k = identity if covariance.middle is None else covariance.middle
    variances = (((w @ k) * w).row_sums() + d).column()
    shares = [
        own / variance if variance > 0 else 0.0 for own, variance in zip(d.column(), variances)
    ]
    if sum(share * most_inflation < 1 for share in shares) > w.shape[1]:
        return None
    levels = [j for j, share in enumerate(shares) if share > _OWN_SHARE]
    others = [j for j, share in enumerate(shares) if not share > _OWN_SHARE]
    total, common = 0.0, Matrix.zeros(w.shape[1])
    if levels:
        weighted = (w[levels, :] / d[levels, :]).T
        given = w.backend.solve(identity + k @ (weighted @ w[levels, :]), k)
        if given is None:
            return None
        k, common = given, given @ (weighted @ values[levels, :])
        own = values[levels, :] - w[levels, :] @ common
        total = (own * own / d[levels, :]).sum() + (common * (weighted @ own)).sum()
    if not others:
        return total if total >= 0 else None
    w, own_variances = w[others, :], Matrix.from_diagonal(d[others, :].column())
    square, rest = w @ k @ w.T + own_variances, values[others, :] - w @ common
    last = _dense(square, rest, [variances[j] for j in others], most_inflation)
    return None if last is None or total < 0 else total + last
