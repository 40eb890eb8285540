"""Jobs drawn at random, saved and loaded, must agree with statsmodels and the textbook formulas.

For a long run: python tests/test_sweep.py FIRST_SEED COUNT [MOST_CELLS]
"""

import sys
import tempfile
import warnings
from collections import Counter
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.special import digamma

import purereg
from drawn_jobs import ARRAYS, MOST_CELLS, draw_backend, draw_job
from purereg.data.folds import deal
from purereg.errors import Separation
from sweep_oracle import Inference, Likelihood, ModelMatrix

# The oracle works in floats, and descent promises six digits of each coefficient.
TOLERANCE, DESCENT_TOLERANCE = 1e-8, 1e-4
# A path of penalties is solved only as closely as comparing them needs.
CHOICE_TOLERANCE = 1e-2


def check_predictions(job, model, likelihood):
    rows = likelihood.matrix.rows
    data = rows[job.inputs].to_numpy() if job.container in ARRAYS else rows
    has_classes = job.options["family"] in ("binomial", "multinomial") and "n" not in rows
    predicted = model.predict_proba(data) if has_classes else model.predict(data)
    if isinstance(predicted, dict):
        predicted = np.column_stack(list(predicted.values()))
    assert_allclose(predicted, likelihood.mean, TOLERANCE, TOLERANCE, err_msg="predictions")
    if (deviance := likelihood.report["deviance"]) is not None:
        assert_allclose(deviance, likelihood.deviance, TOLERANCE, TOLERANCE, err_msg="deviance")


def check_penalized(likelihood, tolerance):
    """The optimum is where the likelihood's pull balances the penalty's."""
    matrix, alpha, ratio = likelihood.matrix, *map(likelihood.report.get, ("alpha", "l1_ratio"))
    gradient = matrix.Z.T @ likelihood.residuals / matrix.weights.sum()
    spreads = matrix.spreads()[1:, None]
    slopes = likelihood.beta[1:] * spreads
    pull = gradient[1:] / spreads - alpha * (1 - ratio) * slopes
    held = np.where(slopes, np.sign(slopes), np.clip(pull / (alpha * ratio or 1), -1, 1))
    assert_allclose(pull, alpha * ratio * held, 0, tolerance, err_msg="pull on the slopes")
    assert_allclose(gradient[0], 0, 0, tolerance, err_msg="pull on the intercept")


def check_choice(job, likelihood):
    """The chosen penalty has the least error, and that is the error of fits to the other folds."""
    report, rows = likelihood.report, likelihood.matrix.rows
    tried = report["cross_validation"]
    error = tried["errors"][tried["alphas"].index(report["alpha"])]
    assert error == min(tried["errors"])
    if job.categories or job.curve or job.options["family"] == "negbin":
        return  # the folds share their levels, knots and θ, which separate fits would not
    folds = np.array(list(deal([1] * tried["folds"], "0 folds", 0, len(job.table))))[rows.index]
    deviance = 0.0
    for fold in range(tried["folds"]):
        options = job.options | {"alpha": report["alpha"]}
        training = replace(job, table=rows[folds != fold], options=options, container="pandas")
        model = training.fit(training.table, "numpy")
        held_out = replace(training, table=rows[folds == fold])
        deviance += Likelihood(held_out, ModelMatrix(held_out), model).deviance
    per_row = deviance / likelihood.matrix.weights.sum()
    expected = per_row / 2 if report["classes"] else per_row
    assert_allclose(error, expected, CHOICE_TOLERANCE, err_msg="held-out error")


def check_unpenalized(model, likelihood, tolerance):
    """Newton's step from the optimum is nothing."""
    inference = Inference(likelihood)
    assert sorted(model.coefficients) == sorted(inference.names)
    size = max(1, abs(likelihood.beta).max())
    assert_allclose(inference.step, 0, 0, tolerance * size, err_msg="step")
    for levels in likelihood.matrix.effects.values():
        steps = (likelihood.residuals[:, 0] @ levels) / (likelihood.curvatures[0][0] @ levels)
        assert_allclose(steps, 0, 0, tolerance * size, err_msg="steps of the effects")
    errors = list(map(model.std_errors.get, inference.names))
    assert_allclose(errors, inference.std_errors(), tolerance, err_msg="standard errors")


def check_theta(likelihood, tolerance):
    theta, y, mean = likelihood.report["theta"], likelihood.y, likelihood.mean
    weights = likelihood.matrix.weights
    if not theta:  # it is infinite where the counts vary no more than Poisson's
        assert weights @ ((y - mean) ** 2 - y) <= 0
        return
    scores = (
        digamma(y + theta) - digamma(theta) - np.log1p(mean / theta) + (mean - y) / (mean + theta)
    )
    assert_allclose(np.average(scores, weights=weights), 0, 0, tolerance, err_msg="theta")


def check_job(job, backend, folder):
    """The outcome in words, unless it is wrong."""
    matrix = ModelMatrix(job)
    try:
        job.fit(job.contained(folder), backend).save(folder / "model.json")
    except Separation:
        assert "alpha" not in job.options and matrix.is_separated(job)
        return "rightly refused as separated"
    model = purereg.load(folder / "model.json", backend=backend)
    likelihood = Likelihood(job, matrix, model)
    assert likelihood.report["n_used"] == len(matrix.rows), "rows"
    assert likelihood.report["converged"], "not converged"
    tolerance = DESCENT_TOLERANCE if "solver" in job.options else TOLERANCE
    check_predictions(job, model, likelihood)
    if "alpha" in job.options:
        check_penalized(likelihood, tolerance)
    else:
        check_unpenalized(model, likelihood, tolerance)
    if job.options.get("alpha") == "cv":
        check_choice(job, likelihood)
    if job.options["family"] == "negbin":
        check_theta(likelihood, tolerance)
    return "agree"


@pytest.mark.parametrize("seed", range(60))
def test_a_drawn_job(seed, tmp_path):
    job = draw_job(seed, most_cells=4_000)
    backend = draw_backend(seed, job)
    pytest.importorskip("purereg" if backend == "python" else backend)
    check_job(job, backend, tmp_path)


def main(first_seed, count, most_cells=MOST_CELLS):
    warnings.simplefilter("ignore")
    outcomes = Counter()
    for seed in range(first_seed, first_seed + count):
        job = draw_job(seed, most_cells)
        backend = draw_backend(seed, job)
        with tempfile.TemporaryDirectory() as folder:
            try:
                outcomes[check_job(job, backend, Path(folder))] += 1
            except Exception as error:
                outcomes["differ"] += 1
                reason = " ".join(f"{type(error).__name__} {error}".split())[:400]
                print(f"{seed}: {job}, on {backend}\n    {reason}", flush=True)
    print(", ".join(f"{number} {outcome}" for outcome, number in outcomes.items()))
    return bool(outcomes["differ"])


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))
