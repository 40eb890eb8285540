"""Jobs drawn at random, saved and loaded, must agree with statsmodels and the textbook formulas.

For a long run: python tests/test_sweep.py FIRST_SEED COUNT MOST_ROWS
"""

import sys
import tempfile
import warnings
from pathlib import Path

import numpy as np
import pytest
import statsmodels.api as sm
from scipy.special import digamma, softmax
from statsmodels.genmod import families
from statsmodels.genmod.families import links

import purereg
from drawn_jobs import draw_job
from purereg.errors import Separation

BACKENDS = ["python", "numpy", "numba"]
LINKS = {"logit": links.Logit, "probit": links.Probit, "cloglog": links.CLogLog, "log": links.Log}
# The references work in floats, and descent promises six digits of each coefficient.
TOLERANCE, DESCENT_TOLERANCE = 1e-7, 1e-4


def distribution(report):
    family = report["family"].removeprefix("quasi")
    link = LINKS.get(report["link"], links.Identity)()
    if family == "negbin":
        return families.NegativeBinomial(link, alpha=1 / report["theta"])
    if family == "tweedie":
        return families.Tweedie(link, var_power=report["power"])
    return getattr(families, family.title())(link)


class Reference:
    """The likelihood's derivatives at a model's coefficients, on standardized columns."""

    def __init__(self, job, model):
        rows, self.report = job.used, model.to_dict()
        self.trials = rows["n"].to_numpy() if "trials" in job.options else np.ones(len(rows))
        self.weights = self.trials * np.asarray(rows.get("w", 1.0))
        centres = np.average(job.columns, 0, self.weights)
        self.scales = np.sqrt(np.average((job.columns - centres) ** 2, 0, self.weights))
        self.Z = np.c_[(job.columns - centres) / self.scales, job.absorbed].astype(float)
        is_multinomial = self.report["family"] == "multinomial"
        prefixes = ["q:", "r:"] if is_multinomial else [""]
        self.names = [[prefix + name for name in job.columns] for prefix in prefixes]
        self.slopes = self.by_name(model.coefficients) * self.scales
        (self._of_classes if is_multinomial else self._of_one_response)(job, model)

    def by_name(self, values):
        return np.array([[values[name] for name in names] for names in self.names], float)

    def _of_one_response(self, job, model):
        rows, family = job.used, distribution(self.report)
        self.y, weights = rows["y"].to_numpy() / self.trials, self.weights
        table = model.predict_table(rows)
        self.mean = table["probability" if "probability" in table else "prediction"].to_numpy()
        self.eta = (family.link(self.mean) - np.asarray(rows.get("o", 0.0)))[:, None]
        slope, variance = 1 / family.link.deriv(self.mean), family.variance(self.mean)
        self.scores = self.Z * (weights * (self.y - self.mean) * slope / variance)[:, None]
        self.curvatures = weights * slope**2 / variance
        self.bread = np.linalg.inv(self.Z.T * self.curvatures @ self.Z)
        pearson = np.sum(weights * (self.y - self.mean) ** 2 / variance)
        is_fixed = self.report["family"] in ("binomial", "poisson", "negbin")
        self.dispersion = 1.0 if is_fixed else pearson / (len(rows) - len(self.bread))

    def _of_classes(self, job, model):
        logs = np.log(model.predict_proba(job.used).to_numpy())
        self.eta, self.dispersion = logs[:, 1:] - logs[:, :1], 1.0
        p, weighted = softmax(logs, axis=1)[:, 1:].T, self.Z * self.weights[:, None]
        residuals = (job.used["y"].to_numpy() == np.array([["q"], ["r"]])) - p
        self.scores = np.hstack([weighted * r[:, None] for r in residuals])
        blocks = [
            [weighted.T * (p[a] * ((a == b) - p[b])) @ self.Z for b in (0, 1)] for a in (0, 1)
        ]
        self.bread = np.linalg.inv(np.block(blocks))

    def of_slopes(self, values):
        return np.reshape(values, (len(self.names), -1))[:, : len(self.scales)]

    def covariance(self, job):
        (n, k), scores, kind = self.scores.shape, self.scores, job.options.get("errors")
        if "cluster" in job.options:
            clusters = job.used["c"].to_numpy()
            sums = np.array([scores[clusters == c].sum(0) for c in np.unique(clusters)])
            meat = sums.T @ sums * len(sums) / (len(sums) - 1) * (n - 1) / (n - k)
        elif kind in ("hc2", "hc3"):
            leverages = self.curvatures * np.sum(self.Z @ self.bread * self.Z, axis=1)
            meat = scores.T / (1 - leverages) ** (int(kind[-1]) - 1) @ scores
        elif kind:
            lags = int(4 * (n / 100) ** (2 / 9)) if kind == "hac" else 0
            meat = sm.stats.sandwich_covariance.S_hac_simple(scores, lags) * n / (n - k)
        else:
            return self.bread * self.dispersion
        return self.bread @ meat @ self.bread


def check_predictions(reference, tolerance):
    """They come from the printed slopes."""
    fitted = np.linalg.lstsq(reference.Z, reference.eta)[0]
    assert reference.Z @ fitted == pytest.approx(reference.eta, abs=tolerance)
    assert reference.of_slopes(fitted.T) == pytest.approx(reference.slopes, tolerance, tolerance)


def check_penalized(reference, tolerance):
    """The optimum is where the likelihood's pull balances the penalty's."""
    alpha, ratio, slopes = reference.report["alpha"], reference.report["l1_ratio"], reference.slopes
    gradient = reference.scores.sum(0) / reference.weights.sum()
    pull = reference.of_slopes(gradient) - alpha * (1 - ratio) * slopes
    held = np.where(slopes, np.sign(slopes), np.clip(pull / (alpha * ratio or 1), -1, 1))
    assert pull == pytest.approx(alpha * ratio * held, abs=tolerance)
    assert np.reshape(gradient, (len(slopes), -1))[:, -1] == pytest.approx(0, abs=tolerance)


def check_unpenalized(job, model, reference, tolerance):
    """Newton's step from the optimum is nothing."""
    step = reference.bread @ reference.scores.sum(0)
    assert step == pytest.approx(0, abs=tolerance * max(1, abs(reference.slopes).max()))
    errors = reference.of_slopes(np.sqrt(np.diag(reference.covariance(job)))) / reference.scales
    assert reference.by_name(model.std_errors) == pytest.approx(errors, rel=tolerance, abs=0)


def check_theta(reference, tolerance):
    theta, y, mean = reference.report["theta"], reference.y, reference.mean
    scores = (
        digamma(y + theta) - digamma(theta) - np.log1p(mean / theta) + (mean - y) / (mean + theta)
    )
    assert np.average(scores, weights=reference.weights) == pytest.approx(0, abs=tolerance)


def check_job(job, folder):
    purereg.fit(job.contained(folder), job.formula, **job.options).save(folder / "model.json")
    model = purereg.load(folder / "model.json", backend=job.options["backend"])
    reference = Reference(job, model)
    assert (reference.report["n_used"], reference.report["converged"]) == (len(job.used), True)
    tolerance = DESCENT_TOLERANCE if "solver" in job.options else TOLERANCE
    check_predictions(reference, TOLERANCE)
    if "alpha" in job.options:
        check_penalized(reference, tolerance)
    else:
        check_unpenalized(job, model, reference, tolerance)
    if reference.report["theta"]:
        check_theta(reference, tolerance)


@pytest.mark.parametrize("seed", range(60))
def test_a_drawn_job(seed, tmp_path):
    check_job(draw_job(seed, 400, BACKENDS), tmp_path)


def main(first_seed, count, most_rows):
    warnings.simplefilter("ignore")
    failures = 0
    for seed in range(first_seed, first_seed + count):
        job = draw_job(seed, most_rows, BACKENDS if most_rows < 10_000 else BACKENDS[1:])
        with tempfile.TemporaryDirectory() as folder:
            try:
                check_job(job, Path(folder))
            except Exception as error:
                failures += not isinstance(error, Separation)
                print(seed, len(job.table), job.formula[-60:], job.options, repr(error)[:160])
    print(f"{count - failures} of {count} jobs agree.")
    return bool(failures)


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))
