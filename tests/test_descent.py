"""Gradient descent against the textbook loop over the rows, and against other tools' optima."""

import re

import numpy as np
import pytest
import statsmodels.api as sm
from scipy.special import expit

import purereg
from optima import optimum
from purereg import PureregError
from support import ROOT, houses, numbers, values

X, Y, CLASSES = numbers(120, 4)
WEIGHTS = np.linspace(0.2, 3, 120)
EXAMS = ROOT / "examples" / "exams.csv"


def textbook(
    X, y, rate, steps, normalize="mean", weights=None, intercept=True, link=None, tolerance=0
):
    share = np.full(len(y), 1 / len(y)) if weights is None else weights / weights.sum()
    mean = share @ X
    spread = {"mean": np.ptp(X, axis=0), "zscore": np.sqrt(share @ (X - mean) ** 2), "none": 1}[
        normalize
    ]
    centre = mean * (intercept and normalize != "none")
    Z = np.column_stack([np.full(len(y), float(intercept)), (X - centre) / spread])
    beta, costs = np.zeros(Z.shape[1]), []
    for _ in range(steps):
        gradient = Z.T @ (share * ((link(Z @ beta) if link else Z @ beta) - y))
        if np.linalg.norm(gradient) < tolerance:
            break
        beta -= rate * gradient
        fitted = Z @ beta
        costs.append(
            share @ (np.logaddexp(0, fitted) - y * fitted if link else (fitted - y) ** 2 / 2)
        )
    slopes = beta[1:] / spread
    return [beta[0] - slopes @ centre] * intercept + list(slopes), costs


def check(model, expected):
    assert values(model) == pytest.approx(expected[0], rel=1e-10)
    assert model.cost_history == pytest.approx(expected[1], rel=1e-10)


@pytest.mark.parametrize("steps", [1, 10, 10_000])
@pytest.mark.parametrize(("normalize", "rate"), [("mean", 0.3), ("zscore", 0.1), ("none", 1e-5)])
def test_given_rate_is_the_textbook_loop(backend, steps, normalize, rate):
    options = {"learning_rate": rate, "iterations": steps, "normalize": normalize}
    model = purereg.fit_arrays(X, Y, solver="gd", backend=backend, **options)
    check(model, textbook(X, Y, rate, steps, normalize))


@pytest.mark.parametrize(
    "options", [{"weights": WEIGHTS}, {"intercept": False}, {"tolerance": 0.01}]
)
def test_weights_no_intercept_and_tolerance(backend, options):
    model = purereg.fit_arrays(X, Y, solver="gd", learning_rate=0.002, backend=backend, **options)
    check(model, textbook(X, Y, 0.002, 10_000, **options))


def test_tolerance_stops_at_the_textbook_step(backend):
    model = purereg.fit_arrays(
        X, Y, solver="gd", learning_rate=0.5, tolerance=1e-4, backend=backend
    )
    check(model, textbook(X, Y, 0.5, 10_000, tolerance=1e-4))
    assert 512 < model.to_dict()["iterations"] < 10_000


def test_curves_and_categories_are_normalized_as_the_formula_has_them(backend):
    data = houses()
    area, town = np.array(data["area"]), np.array(data["town"])
    oslo, north = town == "Oslo", town == "Tromsø"
    columns = np.column_stack([area, area**2, oslo, north, area * oslo, area * north])
    options = {"solver": "gd", "learning_rate": 0.4, "iterations": 50, "backend": backend}
    model = purereg.fit(data, "price ~ area + area^2 + town + area:town", **options)
    check(model, textbook(columns, np.array(data["price"]), 0.4, 50))


def test_logistic_descent_is_the_textbook_loop(backend):
    options = {"solver": "gd", "learning_rate": 1.5, "iterations": 40, "weights": WEIGHTS}
    model = purereg.fit_arrays(X, CLASSES, family="binomial", backend=backend, **options)
    check(model, textbook(X, CLASSES, 1.5, 40, weights=WEIGHTS, link=expit))


def test_cost_keeps_its_digits_under_a_large_offset(backend):
    model = purereg.fit_arrays(X, Y + 1e7, solver="gd", learning_rate=1.0, backend=backend)
    assert model.cost_history[-1] == pytest.approx(textbook(X, Y, 1.0, 10_000)[1][-1], rel=1e-7)


@pytest.mark.parametrize("family", ["gaussian", "binomial"])
@pytest.mark.parametrize("penalty", [{}, {"alpha": 0.05}, {"alpha": 0.05, "l1_ratio": 0.7}])
def test_automatic_descent_reaches_the_optimum_in_any_units(backend, family, penalty):
    shift = 1e9 if family == "gaussian" else 0
    inputs = X * [1e-9, 1, 1e12, 1e3] + [0, 1e9, 0, 0]
    y = Y + shift if family == "gaussian" else CLASSES
    model = purereg.fit_arrays(inputs, y, solver="gd", family=family, backend=backend, **penalty)
    intercept, *slopes = optimum(inputs - [0, 1e9, 0, 0], y - shift, family, **penalty)
    assert model.to_dict()["converged"]
    expected = [intercept + shift - 1e9 * slopes[1], *slopes]
    assert values(model) == pytest.approx(expected, rel=1e-6, abs=0)
    assert max(np.diff(model.cost_history)) <= 1e-9 * model.cost_history[0]


def test_given_rate_with_a_penalty_reaches_the_optimum(backend):
    penalty = {"alpha": 0.2, "l1_ratio": 0.5}
    model = purereg.fit_arrays(X, Y, solver="gd", learning_rate=1.0, backend=backend, **penalty)
    assert values(model) == pytest.approx(optimum(X, Y, **penalty), rel=1e-8, abs=0)


@pytest.mark.parametrize("scale", [1e-100, 1e-9, 1, 1e9])
@pytest.mark.parametrize("family", ["poisson", "gamma", "tweedie"])
def test_automatic_descent_under_a_log_link_at_any_scale(family, scale):
    peer = {"poisson": sm.families.Poisson(), "gamma": sm.families.Gamma(sm.families.links.Log())}
    peer["tweedie"] = sm.families.Tweedie(var_power=1.5)
    y = np.exp(Y / 4) * WEIGHTS
    expected = sm.GLM(y, sm.add_constant(X[:, 0]), peer[family], offset=np.log(WEIGHTS))
    intercept, slope = expected.fit(tol=1e-13, tol_criterion="params").params
    data = {"y": y * scale, "x": X[:, 0], "exposure": WEIGHTS}
    options = {"solver": "gd", "family": family, "power": 1.5 if family == "tweedie" else None}
    model = purereg.fit(data, "y ~ x + offset(log(exposure) + 30)", **options)
    assert values(model) == pytest.approx([intercept + np.log(scale) - 30, slope], rel=1e-6)


def test_automatic_descent_without_an_intercept_does_not_leap_past_tiny_counts():
    groups, y = np.arange(120) % 2, np.exp(Y / 4) * 1e-9
    options = {"solver": "gd", "family": "poisson", "intercept": False}
    model = purereg.fit_arrays(np.column_stack([1 - groups, groups]), y, **options)
    assert values(model) == pytest.approx(np.log([y[::2].mean(), y[1::2].mean()]), rel=1e-6)


def test_automatic_descent_for_several_classes():
    y = np.digitize(Y + X[:, 2], np.quantile(Y + X[:, 2], [0.3, 0.6]))
    expected = sm.MNLogit(y, sm.add_constant(X[:, :2])).fit(disp=0, tol=1e-13).params.T.ravel()
    model = purereg.fit_arrays(X[:, :2], y, solver="gd", family="multinomial")
    assert values(model) == pytest.approx(expected, rel=1e-6)


@pytest.mark.parametrize(
    ("family", "rate"), [("gaussian", 0.1), ("gaussian", 1e200), ("binomial", 9.0)]
)
def test_divergence_names_a_rate_that_works(backend, family, rate):
    y = Y if family == "gaussian" else CLASSES
    options = {
        "solver": "gd",
        "normalize": "none",
        "iterations": 200,
        "family": family,
        "backend": backend,
    }
    with pytest.raises(PureregError, match="diverged") as error:
        purereg.fit_arrays(X, y, learning_rate=rate, **options)
    advised = float(re.search(r"Use learning_rate=(\S+),", str(error.value))[1])
    assert max(np.diff(purereg.fit_arrays(X, y, learning_rate=advised, **options).cost_history)) < 0


@pytest.mark.parametrize("options", [{"learning_rate": 0.01, "iterations": 30}, {"iterations": 2}])
def test_stopping_short_is_reported(options):
    model = purereg.fit_arrays(X, Y, solver="gd", **options)
    assert model.to_dict()["converged"] is False
    assert set(model.std_errors.values()) == {None}
    assert "stopped short" in model.notes[0]
    assert model.to_dict()["r_squared"] == pytest.approx(model.score(X, Y)["r_squared"])


def test_automatic_descent_that_cannot_arrive_points_to_the_direct_solver():
    with pytest.raises(PureregError, match="solver='direct'"):
        purereg.fit_arrays(np.column_stack([X[:, 0], X[:, 0] + 1e-7 * X[:, 1]]), Y, solver="gd")


def test_normalize(backend):
    normalized, means, ranges = purereg.normalize([[1, 0.1], [2, 0.1], [6, 0.1]], backend=backend)
    assert normalized.tolist() == [[-0.4, 0], [-0.2, 0], [0.6, 0]]
    assert (means, ranges) == ([3, 0.1], [5, 0])
    with pytest.raises(PureregError, match="Column 2 has a missing"):
        purereg.normalize([[1, 2], [3, float("nan")]], backend=backend)


@pytest.mark.parametrize(
    ("inputs", "options"),
    [
        (X + 1e3, {"intercept": False}),
        (X * [1e-6, 1, 1e6, 1], {"alpha": 0.01, "l1_ratio": 0.5, "standardize": False}),
        (X[:, [0, 1, 0]], {"alpha": 0.1, "l1_ratio": 1}),
    ],
)
@pytest.mark.filterwarnings("ignore:Objective did not converge")  # its gap is down to rounding
def test_automatic_descent_on_awkward_columns(inputs, options):
    model = purereg.fit_arrays(inputs, Y, solver="gd", **options)
    assert model.to_dict()["converged"]
    slopes = optimum(inputs, Y, **options)
    intercept = slopes.pop(0) if options.get("intercept", True) else 0
    assert model.predict(inputs) == pytest.approx(intercept + inputs @ slopes)


def test_a_swing_that_dies_down_is_not_divergence():
    options = {"solver": "gd", "family": "binomial", "normalize": "none", "learning_rate": 0.1}
    for steps in (30, 31):
        model = purereg.fit(EXAMS, "passed ~ hours", iterations=steps, **options)
        assert max(np.diff(model.cost_history[-4:])) > 0
        assert model.to_dict()["converged"] is False


@pytest.mark.parametrize("steps", [1000, 1001])
def test_an_endless_swing_is_divergence_whichever_way_it_ends(steps):
    options = {"solver": "gd", "family": "binomial", "normalize": "none", "learning_rate": 0.2}
    with pytest.raises(PureregError, match=r"(?s)diverged.*purereg\.descend"):
        purereg.fit(EXAMS, "passed ~ hours", iterations=steps, **options)
