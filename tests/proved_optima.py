"""The optimum of a penalized fit in 60 digits, proved by its conditions."""

from mpmath import mp, mpf

_MEANS = {"gaussian": lambda e: e, "binomial": lambda e: 1 / (1 + mp.exp(-e)), "poisson": mp.exp}
_VARIANCES = {"gaussian": lambda m: 1, "binomial": lambda m: m * (1 - m), "poisson": lambda m: m}


def exact_optimum(columns, y, alpha, ratio, guess, family="gaussian", free=()):
    """The intercept and the slopes. The guess gives the zeros and signs, which are then proved.

    The columns hold numbers that mpmath takes exactly. `free` ones are not penalized.
    """
    with mp.workdps(60):
        n, alpha, ratio = len(y), mpf(alpha), mpf(ratio)
        z = [[mpf(1)] * n, *([mpf(x) for x in column] for column in columns)]
        spreads = [mp.sqrt(mp.fdot(c, c) / n - (mp.fsum(c) / n) ** 2) for c in z]
        spreads = [0 if j == 0 or j - 1 in free else s for j, s in enumerate(spreads)]
        l1, l2 = (
            [alpha * ratio * s for s in spreads],
            [alpha * (1 - ratio) * s * s for s in spreads],
        )
        active = [j for j, b in enumerate(guess) if b or not l1[j]]
        beta = list(map(mpf, guess))
        for _ in range(1 + 6 * (family != "gaussian")):
            means = [_MEANS[family](mp.fdot(row, beta)) for row in zip(*z)]
            weighted = {j: [x * _VARIANCES[family](m) for x, m in zip(z[j], means)] for j in active}
            hessian = [
                [mp.fdot(weighted[i], z[j]) / n + l2[j] * (i == j) for j in active] for i in active
            ]
            pulls = _pulls(z, y, means)
            right = [pulls[j] - l2[j] * beta[j] - l1[j] * mp.sign(guess[j]) for j in active]
            for j, step in zip(active, mp.lu_solve(mp.matrix(hessian), mp.matrix(right))):
                beta[j] += step
        pulls = _pulls(z, y, [_MEANS[family](mp.fdot(row, beta)) for row in zip(*z)])
        for j, b in enumerate(beta):
            if j in active:
                assert not l1[j] or b * guess[j] > 0, f"coefficient {j} has the wrong sign"
            else:
                assert abs(pulls[j]) <= l1[j] * (1 + 1e-12), f"coefficient {j} should not be 0"
        return list(map(float, beta))


def _pulls(z, y, means):
    residuals = [mpf(float(value)) - mean for value, mean in zip(y, means)]
    return [mp.fdot(column, residuals) / len(y) for column in z]
