"""Classes, separation and convergence."""

import numpy as np
import pytest
import statsmodels.api as sm
from scipy.special import expit

import purereg
from purereg import PureregError
from support import errors, numbers, values

HOURS, PASSED = [1, 2, 3, 4, 5, 6, 7, 8], [0, 0, 1, 0, 1, 0, 1, 1]


def logistic(data, formula=None, **options):
    return purereg.fit(data, formula, family="binomial", **options)


def peer(X, y):
    return sm.Logit(y, sm.add_constant(np.array(X, float))).fit(disp=0, tol=1e-13, maxiter=200)


def ridge_gradient(model, columns, alpha):
    """Of the mean log loss and the penalty on standardized coefficients. The response is last."""
    *inputs, y = (np.array(column, float) for column in columns.values())
    X, beta = np.column_stack([np.ones(len(y)), *inputs]), np.array(values(model))
    return X.T @ (expit(X @ beta) - y) / len(y) + alpha * X.var(axis=0) * beta


@pytest.mark.parametrize("labels", [(0, 1), (False, True), ("no", "yes"), (2, 10), (-1.5, 1.5)])
def test_any_two_labels(backend, labels):
    data = {"hours": HOURS, "y": [labels[passed] for passed in PASSED]}
    model, expected = logistic(data, backend=backend), peer(HOURS, PASSED).params
    assert values(model) == pytest.approx(expected, rel=1e-10)
    assert model.predict({"hours": [1, None, 8]}) == [labels[0], None, labels[1]]
    assert values(logistic(data, positive=labels[0])) == pytest.approx(-expected, rel=1e-10)


@pytest.mark.parametrize(
    ("y", "options", "message"),
    [
        (list("abcabcab"), {"family": "binomial"}, "needs two classes.*'a', 'b', 'c'"),
        (list("aaaaaaaa"), {"family": "binomial"}, "always 'a'"),
        (list("abababab"), {"family": "binomial", "positive": "c"}, "not a class"),
        (list("abababab"), {}, "family=.binomial"),
    ],
)
def test_wrong_classes(y, options, message):
    with pytest.raises(PureregError, match=message):
        purereg.fit({"hours": HOURS, "y": y}, **options)


@pytest.mark.parametrize("solver", ["direct", "gd"])
@pytest.mark.parametrize(
    ("columns", "named"),
    [
        ({"x": [1, 2, 3, 4, 5, 6], "y": [0, 0, 0, 1, 1, 1]}, "x"),
        ({"x": [1, 2, 3, 3, 3, 5, 6], "y": [0, 0, 0, 1, 1, 1, 1]}, "x"),
        (
            {"x": [1.1, 2, 3, 4, 5, 6, 2, 3], "flag": [0] * 6 + [1] * 2, "y": [0, 1] * 3 + [1, 1]},
            "flag",
        ),
    ],
)
def test_separation_names_its_terms(backend, solver, columns, named):
    with pytest.raises(PureregError, match=rf"(?s)separated by {named}:.*alpha="):
        logistic(columns, solver=solver, backend=backend)
    model = logistic(columns, alpha=0.01, solver=solver, backend=backend)
    assert model.to_dict()["converged"]
    assert abs(ridge_gradient(model, columns, 0.01)).max() < (1e-6 if solver == "gd" else 1e-10)


def test_a_fit_that_is_stopped_early_does_not_say_converged(backend):
    columns = {"hours": HOURS, "y": PASSED}
    options = {"solver": "gd", "learning_rate": 0.1, "iterations": 3, "backend": backend}
    model = logistic(columns, alpha=0.01, **options)
    assert not model.to_dict()["converged"]
    assert abs(ridge_gradient(model, columns, 0.01)).max() > 0.01


def test_one_separated_row_among_many(backend):
    X, _, y = numbers(20_000, 2)
    flag = np.arange(len(y)) == 5
    with pytest.raises(PureregError, match="separated by x3:"):
        purereg.fit_arrays(np.column_stack([X, flag]), y, family="binomial", backend=backend)


@pytest.mark.parametrize("overlap", [0.5, 1e-3, 1e-7])
def test_strong_but_finite_effect_is_fitted(backend, overlap):
    x = np.array([*range(-30, 0), overlap, -overlap, *range(1, 31)])
    y = np.array([0] * 31 + [1] * 31)
    intercept, slope = values(purereg.fit_arrays(x, y, family="binomial", backend=backend))
    pulls = np.where(y, expit(-intercept - slope * x), -expit(intercept + slope * x)) * x
    assert abs(pulls.sum()) < 1e-8 * abs(pulls).sum()


@pytest.mark.parametrize("far", [1e4, 1e9])
def test_far_outlier_on_the_right_side_changes_nothing(backend, far):
    model = purereg.fit_arrays([*HOURS, far], [*PASSED, 1], family="binomial", backend=backend)
    assert values(model) == pytest.approx(peer(HOURS, PASSED).params, rel=1e-8)


@pytest.mark.parametrize("ordered", [False, True])
def test_many_rows_start_from_a_sample_and_end_at_the_optimum(backend, ordered):
    X, _, y = numbers(15_000, 3)
    order = np.argsort(y) if ordered else np.arange(len(y))
    model = purereg.fit_arrays(X[order], y[order], family="binomial", backend=backend)
    assert values(model) == pytest.approx(peer(X, y).params, rel=1e-9)
    assert errors(model) == pytest.approx(peer(X, y).bse, rel=1e-9)
    assert model.to_dict()["iterations"] <= 5


@pytest.mark.parametrize("row", [0, 7001])
def test_missing_values_in_arrays(backend, row):
    X, _, y = numbers(15_000, 3)
    expected = peer(np.delete(X, [row, 9], 0), np.delete(y, [row, 9])).params
    X[row, 1] = y[9] = np.nan
    model = purereg.fit_arrays(X, y, family="binomial", backend=backend)
    assert values(model) == pytest.approx(expected, rel=1e-9)
    assert model.to_dict()["missing"] == {"x2": 1, "y": 1}


def test_dependent_and_nearly_dependent_terms(backend):
    X, _, y = numbers(300, 2)
    X = np.round(X * 64) / 64
    columns = np.column_stack([X[:, 0], 3 * X[:, 0], X[:, 0] + X[:, 1] * 2.0**-25])
    model, expected = purereg.fit_arrays(columns, y, family="binomial", backend=backend), peer(X, y)
    assert model.to_dict()["aliased"] == ["x2"]
    assert model.coefficients["x3"] * 2.0**-25 == pytest.approx(expected.params[2], rel=1e-8)
    assert model.std_errors["x3"] * 2.0**-25 == pytest.approx(expected.bse[2], rel=1e-8)


def test_many_levels(backend):
    X, _, y = numbers(2500, 1)
    level = np.arange(2500) % 45
    model = logistic({"x": X[:, 0], "g": level, "y": y}, "y ~ x + factor(g)", backend=backend)
    expected = peer(np.column_stack([X, level[:, None] == np.arange(1, 45)]), y)
    assert values(model) == pytest.approx(expected.params, rel=1e-8)
    assert errors(model) == pytest.approx(expected.bse, rel=1e-8)


@pytest.mark.parametrize(("rows", "base"), [([0, 5, 6, 7], 0.0), ([1, 5, 6, 7], -7.0)])
def test_a_rare_flag_that_misleads_the_sample_or_the_first_step(backend, rows, base):
    generator = np.random.default_rng(0)
    x, flag = generator.normal(size=12_000), np.zeros(12_000)
    y = (generator.logistic(size=12_000) < base + 1.5 * x) * 1.0
    flag[rows], y[rows], x[rows] = 1, [1, 0, 1, 1], 0
    X = np.column_stack([x, flag])
    model = purereg.fit_arrays(X, y, family="binomial", backend=backend)
    start = [base, 1.5, 1 - base]
    expected = sm.Logit(y, sm.add_constant(X)).fit(start, disp=0, tol=1e-13)
    assert values(model) == pytest.approx(expected.params, rel=1e-9)
    assert errors(model) == pytest.approx(expected.bse, rel=1e-8)
