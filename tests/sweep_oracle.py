"""A drawn job's likelihood, from statsmodels' families and the textbook formulas."""

from functools import cached_property

import numpy as np
import pandas as pd
from scipy import linalg, optimize, sparse
from scipy.special import log_expit, log_ndtr, softmax, xlogy
from statsmodels.genmod import families
from statsmodels.genmod.families import links

from drawn_jobs import indicators

LINKS = {"logit": links.Logit, "probit": links.Probit, "cloglog": links.CLogLog, "log": links.Log}
CLASSES = np.array(["p", "q", "r"])
_LEAST_LOG_MEAN = -300  # the square of a smaller mean would underflow


def distribution(report):
    family = report["family"].removeprefix("quasi")
    link = LINKS.get(report["link"], links.Identity)()
    if family == "negbin" and report["theta"]:
        return families.NegativeBinomial(link, alpha=1 / report["theta"])
    if family == "tweedie":
        return families.Tweedie(link, var_power=report["power"])
    return getattr(families, family.replace("negbin", "poisson").title())(link)


def binary_logs(link, eta):
    """Of μ, 1 − μ and dμ / dη, as statsmodels cuts the tails off."""
    if link == "logit":
        return log_expit(eta), log_expit(-eta), log_expit(eta) + log_expit(-eta)
    if link == "probit":
        return log_ndtr(eta), log_ndtr(-eta), -(eta**2 + np.log(2 * np.pi)) / 2
    events = np.exp(eta)
    return np.log(-np.expm1(-events)), -events, eta - events


def dense(matrix):
    return matrix.toarray() if sparse.issparse(matrix) else matrix


def side_by_side(blocks):
    """Sparse where that is much quicker."""
    rows, width = blocks[0].shape[0], sum(block.shape[1] for block in blocks)
    if sum(block.size for block in blocks) < rows * width / 10:
        return sparse.hstack([sparse.csr_array(block) for block in blocks], format="csr")
    return np.hstack([dense(block) for block in blocks])


def scaled(matrix, by_row):
    return sparse.diags_array(by_row) @ matrix


def gram(matrix, weights):
    return dense(matrix.T @ scaled(matrix, weights))


def ends(job, rows):
    """1 or −1 where a row's response is one that the mean only reaches at that infinity."""
    family = job.options["family"]
    if family in ("gaussian", "gamma", "multinomial"):
        return pd.Series(0, rows.index)
    is_full = (rows["y"] == rows.get("n", 1)) & family.endswith("binomial")
    return is_full.astype(int) - (rows["y"] == 0)


def fitted_rows(job):
    """Without a penalty, less the levels with one outcome, and the absorbed ones with one row."""
    rows, count = job.usable_rows(), None
    while "alpha" not in job.options and len(rows) != count:
        count = len(rows)
        for name in job.categories + job.effects:
            levels = ends(job, rows).groupby(rows[name])
            is_alone = (levels.transform("size") == 1) & (name in job.effects)
            rows = rows[(levels.transform("mean").abs() < 1) & ~is_alone]
    return rows


class ModelMatrix:
    """Z is the constant, the standardized numbers and the indicators, in the fitted rows."""

    def __init__(self, job):
        self.rows = rows = fitted_rows(job)
        self.trials = np.asarray(rows.get("n", 1.0))
        self.weights = np.ones(len(rows)) * self.trials * np.asarray(rows.get("w", 1.0))
        numbers = job.numbers(job.usable_rows()).loc[rows.index]
        self.names, numbers = ["(Intercept)", *numbers], numbers.to_numpy()
        self.centres = np.average(numbers, 0, self.weights)
        spreads = np.average((numbers - self.centres) ** 2, 0, self.weights) ** 0.5
        self.units = np.where(spreads, spreads, 1.0)
        blocks = [np.ones((len(rows), 1)), (numbers - self.centres) / self.units]
        for name in job.categories:
            block, levels = indicators(rows[name])
            blocks.append(block[:, 1:])
            self.names += [f"{name}[{level}]" for level in levels[1:]]
        self.Z = side_by_side(blocks)
        self.effects = {name: indicators(rows[name])[0] for name in job.effects}

    def to_printed(self):
        """The map from the coefficients of Z to those of the formula's columns."""
        numbers = slice(1, len(self.units) + 1)
        diagonal, first_row = np.ones(len(self.names)), np.zeros(len(self.names))
        diagonal[numbers], first_row[numbers] = 1 / self.units, -self.centres / self.units
        matrix = sparse.diags_array(diagonal).tolil()
        matrix[0] = np.r_[1, first_row[1:]]
        return matrix.tocsr()

    def spreads(self):
        means = self.weights @ self.Z / self.weights.sum()
        return np.sqrt(abs(self.weights @ self.Z**2 / self.weights.sum() - means**2))

    def within(self, curvatures):
        """What the absorbed effects leave of Z's terms, and the effects' rank."""
        first, *others = self.effects.values()
        totals = curvatures @ first

        def demeaned(columns):
            return columns - first @ (first.T @ scaled(columns, curvatures) / totals[:, None])

        terms = demeaned(dense(self.Z)[:, 1:])
        if not others:
            return terms, len(totals)
        rest = sparse.hstack(others, format="csr")
        pairs = first.T @ scaled(rest, curvatures)
        reduced = gram(rest, curvatures) - gram(pairs, 1 / totals)
        inverse, rank = linalg.pinvh(reduced, atol=1e-10 * totals.sum(), return_rank=True)
        terms -= demeaned(rest @ (inverse @ (rest.T @ scaled(terms, curvatures))))
        return terms, len(totals) + rank

    def is_separated(self, job):
        """Whether some direction makes no row less likely, and one likelier: a linear program."""
        Z = sparse.hstack([sparse.csr_array(self.Z), *self.effects.values()], format="csr")
        signs = ends(job, self.rows).to_numpy(float)
        rising, level = scaled(Z, signs), Z[signs == 0]
        if job.options["family"] == "multinomial":
            own = (self.rows["y"].to_numpy()[:, None] == CLASSES).astype(float)
            margins = [[scaled(Z, (own - other)[:, c]) for c in (1, 2)] for other in np.eye(3)]
            rising, level = sparse.block_array(margins), None
        zeros = None if level is None else np.zeros(level.shape[0])
        best = optimize.linprog(
            -rising.sum(0), -rising, np.zeros(rising.shape[0]), level, zeros, bounds=(-1, 1)
        )
        return best.fun < -1e-6


class Likelihood:
    """The derivatives at a model's printed coefficients, with respect to those of Z."""

    def __init__(self, job, matrix, model):
        self.job, self.matrix, self.report = job, matrix, model.to_dict()
        self.has_classes = self.report["family"] == "multinomial"
        prefixes = [f"{name}:" for name in CLASSES[1:]] if self.has_classes else [""]
        self.names = [prefix + name for prefix in prefixes for name in matrix.names]
        given = {"(Intercept)": 0.0} | model.coefficients
        printed = np.reshape([given[name] for name in self.names], (len(prefixes), -1))
        self.beta = sparse.linalg.spsolve_triangular(matrix.to_printed(), printed.T, lower=False)
        eta = matrix.Z @ self.beta
        if self.has_classes:
            self._of_classes(eta)
            return
        self.y = matrix.rows["y"].to_numpy() / matrix.trials
        is_share = self.report["family"].endswith("binomial")
        (self._of_shares if is_share else self._of_amounts)(eta[:, 0] + self._known_part(model))

    def _known_part(self, model):
        rows = self.matrix.rows
        known = np.asarray(rows.get("o", 0.0))
        for name in self.job.effects:
            table = pd.DataFrame(model.absorbed_effects().rows).query("effect == @name")
            estimates = pd.Series(table["estimate"].to_numpy(), table["level"].astype(int))
            known = known + estimates[rows[name]].to_numpy()
        return known

    def _of_amounts(self, eta):
        family, weights = distribution(self.report), self.matrix.weights
        if self.report["link"] == "log":
            eta = np.maximum(eta, _LEAST_LOG_MEAN)
        self.mean, slope = family.link.inverse(eta), family.link.inverse_deriv(eta)
        variance = family.variance(self.mean)
        self.residuals = (weights * (self.y - self.mean) * slope / variance)[:, None]
        self.curvatures = [[weights * slope**2 / variance]]
        self.pearson = np.sum(weights * (self.y - self.mean) ** 2 / variance)
        self.deviance = family.deviance(self.y, self.mean, weights)

    def _of_shares(self, eta):
        y, weights = self.y, self.matrix.weights
        log_p, log_q, log_slope = binary_logs(self.report["link"], eta)
        self.mean = np.exp(log_p)
        scores = y * np.exp(log_slope - log_p) - (1 - y) * np.exp(log_slope - log_q)
        self.residuals = (weights * scores)[:, None]
        self.curvatures = [[weights * np.exp(2 * log_slope - log_p - log_q)]]
        variances = np.maximum(np.exp(log_p + log_q), np.finfo(float).tiny)
        self.pearson = weights @ ((y * np.exp(log_q) - (1 - y) * self.mean) ** 2 / variances)
        best = xlogy(y, y) + xlogy(1 - y, 1 - y)
        self.deviance = 2 * weights @ (best - y * log_p - (1 - y) * log_q)

    def _of_classes(self, eta):
        weights, own = self.matrix.weights, self.matrix.rows["y"].to_numpy()[:, None] == CLASSES
        self.mean = p = softmax(np.c_[np.zeros(len(eta)), eta], axis=1)
        self.residuals = weights[:, None] * (own - p)[:, 1:]
        self.curvatures = [
            [weights * p[:, a] * ((a == b) - p[:, b]) for b in (1, 2)] for a in (1, 2)
        ]
        self.deviance = -2 * weights @ np.log(p[own])


class Inference:
    """Newton's step and the covariance, after the absorbed effects are taken out of Z."""

    def __init__(self, likelihood):
        self.likelihood, self.job, matrix = likelihood, likelihood.job, likelihood.matrix
        self.Z, absorbed, self.names = matrix.Z, 0, likelihood.names
        outputs = sparse.eye_array(len(likelihood.curvatures))
        self.to_printed = sparse.kron(outputs, matrix.to_printed(), format="csr")
        if self.job.effects:
            self.Z, absorbed = matrix.within(likelihood.curvatures[0][0])
            self.names, self.to_printed = self.names[1:], self.to_printed[1:, 1:]
        self.rank = len(self.names) + absorbed
        blocks = [[gram(self.Z, weights) for weights in row] for row in likelihood.curvatures]
        self.bread = np.linalg.inv(np.block(blocks))
        self.scores = side_by_side([scaled(self.Z, column) for column in likelihood.residuals.T])
        self.step = self.bread @ self.scores.sum(0)

    @cached_property
    def leverages(self):
        blocks = (self.Z[start : start + 10_000] for start in range(0, self.Z.shape[0], 10_000))
        squares = np.concatenate([(block * (block @ self.bread)).sum(1) for block in blocks])
        return self.likelihood.curvatures[0][0] * squares

    def std_errors(self):
        return np.sqrt(np.diag(self.to_printed @ self._covariance() @ self.to_printed.T))

    def _covariance(self):
        options, rows, scores = self.job.options, self.likelihood.matrix.rows, self.scores
        n, kind, cluster = len(rows), options.get("errors"), options.get("cluster")
        counted = [rows[name].nunique() - 1 for name in self.job.effects if name != cluster]
        k = len(self.names) + bool(self.job.effects) + sum(counted)
        if cluster:
            sums = indicators(rows[cluster])[0].T @ scores
            count = sums.shape[0]
            meat = dense(sums.T @ sums) * count / (count - 1) * (n - 1) / (n - k)
        elif kind in ("hc2", "hc3"):
            meat = gram(scores, (1 - self.leverages) ** (1 - int(kind[-1])))
        elif kind in ("hc1", "hac"):
            lags = int(4 * (n / 100) ** (2 / 9)) if kind == "hac" else 0
            apart = np.arange(-lags, lags + 1)
            bartlett = sparse.diags_array(1 - abs(apart) / (lags + 1), offsets=apart, shape=(n, n))
            meat = dense(scores.T @ (bartlett @ scores)) * n / (n - k)
        elif options["family"] in ("binomial", "poisson", "negbin", "multinomial"):
            return self.bread
        else:
            return self.bread * self.likelihood.pearson / (n - self.rank)
        return self.bread @ meat @ self.bread
