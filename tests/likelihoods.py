"""Maximum likelihood in 80-digit arithmetic, from nothing but each row's log-likelihood.

Derivatives are differences, so no formula is shared with purereg. A guess only saves iterations:
the result is where the gradient vanishes.
"""

from itertools import product

import mpmath as mp

STEP = mp.mpf(2) ** -60
DIGITS = 80


def derivative(function, x):
    return (function(x + STEP) - function(x - STEP)) / (2 * STEP)


def expit(eta):
    return 1 / (1 + mp.exp(-eta))


# For each link, the probabilities of success and of failure.
CHANCES = {
    "logit": lambda eta: (expit(eta), expit(-eta)),
    "probit": lambda eta: (mp.ncdf(eta), mp.ncdf(-eta)),
    "cloglog": lambda eta: (-mp.expm1(-mp.exp(eta)), mp.exp(-mp.exp(eta))),
}


class Model:
    """A row's log-likelihood, and for its information |dμ / dη| and the variance at that η."""

    def __init__(self, log_likelihood, slope, variance, dispersed=False):
        self.log_likelihood, self.slope, self.variance = log_likelihood, slope, variance
        self.dispersed = dispersed


def binomial(link="logit", dispersed=False):
    """y is a share, and trials count among the weights."""

    def log_likelihood(y, eta):
        p, q = CHANCES[link](eta)
        logs = (mp.log(p), mp.log1p(-p)) if p < q else (mp.log1p(-q), mp.log(q))
        return sum(share * log for share, log in zip((y, 1 - y), logs) if share)

    def slope(eta):
        """Of the smaller probability, whose differences keep their digits."""
        return derivative(lambda x: CHANCES[link](x)[0 if eta < 0 else 1], eta)

    return Model(log_likelihood, slope, lambda eta: mp.fprod(CHANCES[link](eta)), dispersed)


def power_variance(power, dispersed=True):
    """The quasi-likelihood of the variance μ^power, under the log link."""
    power = mp.mpf(power)

    def integral(exponent, eta):
        return mp.exp(exponent * eta) / exponent if exponent else eta

    return Model(
        lambda y, eta: y * integral(1 - power, eta) - integral(2 - power, eta),
        mp.exp,
        lambda eta: mp.exp(power * eta),
        dispersed,
    )


def negative_binomial(theta):
    theta = mp.mpf(theta)
    return Model(
        lambda y, eta: y * eta - (y + theta) * mp.log(mp.exp(eta) + theta),
        mp.exp,
        lambda eta: mp.exp(eta) + mp.exp(2 * eta) / theta,
    )


def negative_binomial_likelihood(y, etas, weights, theta):
    def row(count, eta):
        gammas = mp.loggamma(count + theta) - mp.loggamma(theta) - mp.loggamma(count + 1)
        return gammas + theta * mp.log(theta) + negative_binomial(theta).log_likelihood(count, eta)

    return mp.fdot(weights, map(row, y, etas))


class Fit:
    """`penalty` is (alpha, l1_ratio), on columns of unit variance. It keeps the guess's zeros."""

    def __init__(self, model, rows, y, guess, weights=None, offsets=None, penalty=None):
        with mp.workdps(DIGITS):
            self.model, self.y = model, list(map(mp.mpf, y))
            self.rows = [list(map(mp.mpf, row)) for row in rows]
            self.weights = list(map(mp.mpf, [1] * len(y) if weights is None else weights))
            self.offsets = list(map(mp.mpf, [0] * len(y) if offsets is None else offsets))
            self.beta = list(map(mp.mpf, guess))
            self._maximize(*self._penalties(*(penalty or (0, 0))))
            if penalty is None:
                self._infer()

    def etas(self):
        return [mp.fdot(row, self.beta) + offset for row, offset in zip(self.rows, self.offsets)]

    def derivatives(self):
        """Each row's weighted score and curvature."""
        scores, curvatures = [], []
        for y, eta, weight in zip(self.y, self.etas(), self.weights):
            low, here, high = (self.model.log_likelihood(y, eta + h) for h in (-STEP, 0, STEP))
            scores.append(weight * (high - low) / (2 * STEP))
            curvatures.append(weight * (2 * here - low - high) / STEP**2)
        return scores, curvatures

    def gram(self, weights, columns=None):
        columns = range(len(self.beta)) if columns is None else columns
        gram = mp.zeros(len(columns))
        for (a, i), (b, j) in product(enumerate(columns), repeat=2):
            gram[a, b] = mp.fsum(w * row[i] * row[j] for w, row in zip(weights, self.rows))
        return gram

    def _penalties(self, alpha, ratio):
        total = mp.fsum(self.weights)
        deviations = []
        for column in zip(*self.rows):
            mean = mp.fdot(self.weights, column) / total
            deviations.append(
                mp.sqrt(mp.fdot(self.weights, [(x - mean) ** 2 for x in column]) / total)
            )
        deviations[0] = 0
        l1 = [total * alpha * ratio * sd for sd in deviations]
        return l1, [total * alpha * (1 - mp.mpf(ratio)) * sd**2 for sd in deviations]

    def _maximize(self, l1, l2):
        free = [j for j, b in enumerate(self.beta) if b or not l1[j]]
        signs = list(map(mp.sign, self.beta))
        for _ in range(50):
            scores, curvatures = self.derivatives()
            pulls = [mp.fdot(scores, column) for column in zip(*self.rows)]
            gradient = mp.matrix([pulls[j] - l1[j] * signs[j] - l2[j] * self.beta[j] for j in free])
            inverse = inverted(self.gram(curvatures, free) + mp.diag([l2[j] for j in free]))
            step = inverse * gradient
            for j, change in zip(free, step):
                self.beta[j] += change
            if all(
                abs(d) < 1e-15 * (abs(self.beta[j]) + abs(inverse[i, i]) ** 0.5)
                for i, (j, d) in enumerate(zip(free, step))
            ):
                break
        else:
            raise AssertionError("the guess is not near an optimum")
        self.errors = [0] * len(self.beta)
        for j, amount in enumerate(l1):
            assert not amount or (
                mp.sign(self.beta[j]) == signs[j]
                if j in free
                else abs(pulls[j]) <= amount * (1 + 1e-12)
            )

    def _infer(self):
        model, self.scores = self.model, self.derivatives()[0]
        information = [
            weight * model.slope(eta) ** 2 / model.variance(eta)
            for eta, weight in zip(self.etas(), self.weights)
        ]
        self.inverse = inverted(self.gram(information))
        self.leverages = [
            w * (mp.matrix([row]) * self.inverse * mp.matrix(row))[0]
            for w, row in zip(information, self.rows)
        ]
        pearson = (
            mp.fsum(s * s / w for s, w in zip(self.scores, information)) if model.dispersed else 0
        )
        self.dispersion = pearson / (len(self.y) - len(self.beta)) if model.dispersed else 1
        self.errors = [mp.sqrt(self.dispersion * self.inverse[j, j]) for j in range(len(self.beta))]

    def robust_errors(self, kind, clusters=None):
        with mp.workdps(DIGITS):
            n, k = len(self.y), len(self.beta)
            sums = {}
            for i, (row, score, leverage) in enumerate(zip(self.rows, self.scores, self.leverages)):
                influence = (
                    self.inverse
                    * mp.matrix(row)
                    * (score / (1 - leverage) if kind == "hc3" else score)
                )
                group = i if clusters is None else clusters[i]
                sums[group] = sums[group] + influence if group in sums else influence
            factor = 1 if kind == "hc3" else mp.mpf(len(sums)) / (len(sums) - 1) * (n - 1) / (n - k)
            return [
                float(mp.sqrt(factor * mp.fsum(u[j] ** 2 for u in sums.values()))) for j in range(k)
            ]

    def worst_error(self, found):
        """Relative to the larger of each coefficient and its standard error."""
        return max(
            float(abs(b - exact) / (max(abs(exact), error) or 1))
            for b, exact, error in zip(found, self.beta, self.errors, strict=True)
        )


def inverted(gram):
    """Scaled first, as mpmath takes a matrix with very unequal entries for a singular one."""
    scale = mp.diag([1 / mp.sqrt(abs(gram[j, j])) for j in range(gram.rows)])
    return scale * (scale * gram * scale) ** -1 * scale
