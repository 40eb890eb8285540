"""`descend`: its table against a loop in NumPy, and its picture against the cost itself."""

import json

import numpy as np
import pytest
from scipy.special import expit

import purereg
from optima import optimum
from purereg import PureregError
from purereg.families import FAMILIES
from support import as_csv, houses, invoke

DATA = houses(60)
AREA, PRICE = np.array(DATA["area"]), np.array(DATA["price"])
SOLD = (np.array(DATA["sold"]) == "yes").astype(float)
SCALINGS = {
    "mean": (AREA.mean(), np.ptp(AREA)),
    "zscore": (AREA.mean(), AREA.std()),
    "none": (0, 1),
}
MODELS = {"gaussian": ("price ~ area", PRICE), "binomial": ("sold ~ area", SOLD)}


def design(normalize):
    centre, spread = SCALINGS[normalize]
    return np.column_stack([np.ones(60), (AREA - centre) / spread])


def cost(family, normalize, beta, weights=None):
    eta, y = design(normalize) @ beta, MODELS[family][1]
    losses = (eta - y) ** 2 / 2 if family == "gaussian" else np.logaddexp(0, eta) - y * eta
    return np.average(losses, weights=weights)


def path(family, normalize, rate, steps, weights=None):
    X, y, betas = design(normalize), MODELS[family][1], [np.zeros(2)]
    for _ in range(steps):
        mean = X @ betas[-1] if family == "gaussian" else expit(X @ betas[-1])
        betas.append(betas[-1] - rate * np.average(X.T * (mean - y), axis=1, weights=weights))
    return np.array(betas)


def rows_of(*arguments, **options):
    result = invoke("descend", *arguments, "--json", **options)
    assert result.exit_code == 0, result.stderr
    printed = json.loads(result.stdout, parse_constant=pytest.fail)
    assert list(printed) == ["rows", "notes"]
    return printed["rows"]


@pytest.mark.parametrize(
    ("family", "outcomes"),
    [
        ("gaussian", "stopped converged diverged diverged diverged diverged"),
        ("binomial", "stopped converged converged diverged diverged diverged"),
    ],
)
def test_rows_are_those_of_the_plain_loop(write, backend, family, outcomes):
    formula, y = MODELS[family]
    arguments = [write(as_csv(DATA)), formula, "--family", family, "--backend", backend]
    arguments += ["--learning-rate", "0.01,1,3", "--normalize", "zscore,none", "--iterations", 300]
    rows = rows_of(*arguments)
    assert [row["outcome"] for row in rows] == outcomes.split()
    assert [(row["normalize"], row["learning_rate"]) for row in rows] == [
        (name, rate) for name in ("zscore", "none") for rate in (0.01, 1, 3)
    ]
    for row in rows:
        name, steps = row["normalize"], row["iterations"]
        betas = path(family, name, row["learning_rate"], steps)
        if row["outcome"] != "diverged" or family == "gaussian":  # a swing is chaotic
            assert row["cost"] == pytest.approx(cost(family, name, betas[-1]), rel=1e-9)
        if row["outcome"] == "converged":
            slopes = betas[:, 1] / SCALINGS[name][1]
            found = np.column_stack([betas[:, 0] - slopes * SCALINGS[name][0], slopes])
            gaps = abs(found / optimum(AREA[:, None], y, family) - 1).max(axis=1)
            assert gaps[-1] <= 1e-6 < gaps[-2]
        assert (steps == 300) == (row["outcome"] == "stopped")


def test_python_gives_what_the_command_prints_for_standard_input():
    descents = purereg.descend(DATA, "price ~ area", learning_rate=[0.1, 1, 3], iterations=500)
    printed = rows_of(
        "-", "price ~ area", "--learning-rate", "0.1,1,3", "--iterations", 500, input=as_csv(DATA)
    )
    assert descents.rows == [pytest.approx(row) for row in printed]
    assert "converged" in repr(descents)
    assert "<table" in descents._repr_html_()


def test_weights_and_tolerance():
    options = {"learning_rate": 1e-5, "normalize": "none", "weights": "w", "tolerance": 10}
    (row,) = purereg.descend(DATA, "price ~ area", **options).rows
    betas = path("gaussian", "none", 1e-5, row["iterations"] + 1, DATA["w"])
    slopes = np.linalg.norm(np.diff(betas, axis=0), axis=1) / 1e-5
    assert slopes[-1] < 10 <= slopes[-2]
    assert row["cost"] == pytest.approx(cost("gaussian", "none", betas[-2], DATA["w"]))


@pytest.mark.parametrize("family", MODELS)
def test_a_cost_that_is_not_finite_is_null_and_still_drawn(write, tmp_path, family):
    arguments = [write(as_csv(DATA)), MODELS[family][0], "--family", family, "--normalize", "none"]
    (row,) = rows_of(*arguments, "--learning-rate", 1e307, "-o", tmp_path / "runs.png")
    assert (row["outcome"], row["iterations"], row["cost"]) == ("diverged", 1, None)
    assert (tmp_path / "runs.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize("family", MODELS)
def test_the_picture_has_each_path_over_its_own_contours(family):
    options = {"learning_rate": 1e-5, "normalize": ["mean", "none"], "iterations": 20}
    descents = purereg.descend(DATA, MODELS[family][0], family=family, **options)
    panels = descents.plot().axes
    for name, curves, paths in zip(["mean", "none"], panels[:2], panels[2:], strict=True):
        betas = path(family, name, 1e-5, 20)
        assert paths.lines[0].get_xydata() == pytest.approx(betas, rel=1e-9, abs=1e-15)
        assert curves.lines[0].get_ydata() == pytest.approx([cost(family, name, b) for b in betas])
        for contour in paths.collections[0].get_paths()[:4]:
            heights = [cost(family, name, b) - descents.least_cost for b in contour.vertices]
            assert max(heights) < 1.05 * min(heights)


def test_every_finite_cost_is_in_some_panel():
    descents = purereg.descend(DATA, "price ~ area + age", normalize="none", iterations=50)
    strip, below = descents.plot().axes
    costs = [cost for trial in descents.trials for cost in trial.costs]
    assert below.get_ylim()[0] < min(costs) < max(costs) < strip.get_ylim()[1]
    assert strip.get_ylim()[0] == below.get_ylim()[1]


@pytest.mark.parametrize("family", FAMILIES)
def test_every_family_reaches_the_least_cost(family):
    counts = np.round(PRICE / 150) * (np.arange(60) % 3)
    y = {"gamma": PRICE / 300, "multinomial": DATA["town"]}.get(family, counts)
    data = {"y": SOLD if "binomial" in family else y, "x": AREA}
    options = {"family": family, "power": 1.5 if family == "tweedie" else None}
    descents = purereg.descend(data, "y ~ x", learning_rate="0.4,99", normalize="zscore", **options)
    assert [row["outcome"] for row in descents.rows] == ["converged", "diverged"]
    report = purereg.fit(data, "y ~ x", **options).to_dict()
    deviance = report["deviance"] or report["residual_sd"] ** 2 * 58
    assert descents.rows[0]["cost"] == pytest.approx(deviance / 120)
    descents.plot().draw_without_rendering()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"learning_rate": "0.1,fast"}, "positive number, not 'fast'"),
        ({"learning_rate": [0.1, -1]}, "positive number, not -1"),
        ({"learning_rate": []}, "at least one"),
        ({"normalize": "mean,minmax"}, "one of mean, zscore, none"),
        ({"alpha": 1}, "no option 'alpha'"),
        ({"weights": [1, 2]}, "name of a column"),
    ],
)
def test_bad_options(options, message):
    with pytest.raises(PureregError, match=message):
        purereg.descend(DATA, "price ~ area", **options)


def test_costs_and_curvatures_past_the_range_of_floats():
    with pytest.raises(PureregError, match="cost at zero"):
        purereg.descend(DATA, "price ~ age + offset(area + 800)", family="poisson")
    data, options = {"x": AREA * 1e200, "y": SOLD}, {"learning_rate": 1, "normalize": "none"}
    binomial = purereg.descend(data, family="binomial", iterations=5, **options)
    assert "Try normalize='mean'" in binomial.notes[-1]
    with pytest.raises(PureregError, match="normalize='mean'"):
        purereg.fit(data, solver="gd", **options)


def test_a_spline_on_some_rows():
    options = {"learning_rate": 0.5, "normalize": "zscore", "where": "age < 40"}
    (row,) = purereg.descend(DATA, "price ~ bs(area, 3)", **options).rows
    young = np.array(DATA["age"]) < 40
    squares = np.polyfit(AREA[young], PRICE[young], 3, full=True)[1][0]  # no knots, so a cubic
    assert (row["outcome"], row["cost"]) == ("converged", pytest.approx(squares / 2 / young.sum()))


def test_other_formats(write):
    arguments = [write(as_csv(DATA)), "price ~ area", "--learning-rate", 3, "--format", "csv"]
    header, row = invoke("descend", *arguments).stdout.splitlines()
    assert header == "learning_rate,normalize,outcome,iterations,cost"
    assert row.split(",")[1:3] == ["mean", "diverged"]


def test_the_image_is_checked_first_and_a_diverging_fit_points_here(write):
    file = write(as_csv(DATA))
    assert ".png" in invoke("descend", file, "price ~ area", "-o", file).stderr
    diverged = invoke("fit", file, "price ~ area", "--solver", "gd", "--learning-rate", 3)
    assert "purereg descend" in diverged.stderr
