"""Ten digits against exact rational arithmetic, on data built to lose them."""

import random
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from scipy import stats

import purereg
from purereg import PureregError
from support import Exact, errors, numbers, powers, values

seeds = st.integers(0, 2**32)


def hard_problem(seed):
    """Up to three hardships at once, on rows of plain normal numbers."""
    generator = random.Random(seed)
    rows, width, gauss = (
        generator.choice([6, 12, 40, 300]),
        generator.randint(1, 4),
        generator.gauss,
    )
    hardships = generator.sample(
        ["offset", "scale", "near", "close", "outlier", "drift", "weights"], 3
    )
    columns = [[gauss(0, 1) for _ in range(rows)] for _ in range(width)]
    if "near" in hardships and width > 1:
        gap = 10 ** -generator.uniform(2, 12)
        columns[-1] = [a + gap * b for a, b in zip(columns[0], columns[-1])]
    if "drift" in hardships:
        slope = 10 ** generator.uniform(0, 6)
        columns[width // 2] = [x + slope * i for i, x in enumerate(columns[width // 2])]
    if "outlier" in hardships:
        columns[generator.randrange(width)][0] = 10 ** generator.uniform(3, 12)
    noise = 10 ** -generator.uniform(4, 17) if "close" in hardships else 1.0
    beta = [generator.choice([0, 1, gauss(0, 1)]) for _ in columns]
    columns.append(
        [sum(b * x for b, x in zip(beta, row)) + noise * gauss(0, 1) for row in zip(*columns)]
    )
    for j, column in enumerate(columns):
        offset = (
            10 ** generator.uniform(0, 12)
            if "offset" in hardships and generator.random() < 0.6
            else 0
        )
        scale = 10 ** generator.uniform(-150, 150) if "scale" in hardships else 1.0
        columns[j] = [(x + offset) * scale for x in column]
    span = generator.choice([2, 8, 12]) if "weights" in hardships else 0
    size = 10 ** generator.uniform(-100, 100)
    weights = [size * 10 ** generator.uniform(-span, span) for _ in range(rows)] if span else None
    return list(zip(*columns[:-1])), columns[-1], weights


def check_hard_problem(seed, backend):
    """The worst error, or None where the data is dependent up to rounding and the fit says so."""
    X, y, weights = hard_problem(seed)
    try:
        model = purereg.fit_arrays(X, y, weights=weights, backend=backend)
    except PureregError as error:
        assert "weights are so unequal" in str(error)
        return None
    if model.to_dict()["aliased"] or None in values(model):
        assert model.notes
        return None
    return Exact([[1, *row] for row in X], y, weights).worst_error(values(model))


@settings(max_examples=60)
@given(seed=seeds)
@example(seed=2161)  # an exact fit but for rounding, beside an outlier
def test_hard_problems_keep_ten_digits(backend, seed):
    assert (check_hard_problem(seed, backend) or 0) < 1e-10


def test_few_hard_problems_are_declined():
    assert sum(check_hard_problem(seed, "python") is None for seed in range(60)) <= 6


@settings(max_examples=25)
@given(seed=seeds, degree=st.integers(2, 7), offset=st.integers(0, 9), gaps=st.booleans())
def test_powers_and_products_are_exact(backend, seed, degree, offset, gaps):
    generator = random.Random(seed)
    x = [10.0**offset + generator.uniform(0, 50) for _ in range(30)]
    z, y = ([generator.gauss(5, 1) for _ in x] for _ in range(2))
    formula = f"y ~ x^{degree} + x:z" if gaps else f"y ~ poly(x, {degree}) + x * z"
    rows = [
        [
            *([1, Fraction(a) ** degree] if gaps else [*powers(a, degree), b]),
            Fraction(a) * Fraction(b),
        ]
        for a, b in zip(x, z)
    ]
    model, exact = purereg.fit({"x": x, "z": z, "y": y}, formula, backend=backend), Exact(rows, y)
    assert exact.worst_error(values(model)) < 1e-10
    assert errors(model) == pytest.approx(list(map(float, exact.errors)), rel=1e-10, abs=0)


@pytest.mark.parametrize("gap", [1e-3, 1e-7, 1e-12])
def test_near_dependence_within_categories(backend, gap):
    generator = random.Random(1)
    g = [generator.choice("abc") for _ in range(60)]
    x = [1e6 + generator.gauss(0, 1) for _ in g]
    z = [(level == "b") + gap * generator.gauss(0, 1) for level in g]
    y, w = [generator.gauss(0, 1) for _ in g], [generator.uniform(0.1, 9) for _ in g]
    data = {"g": g, "x": x, "z": z, "y": y, "w": w}
    model = purereg.fit(data, "y ~ g * x + z", weights="w", backend=backend)
    rows = [
        [1, k == "b", k == "c", a, b, a * (k == "b"), a * (k == "c")] for k, a, b in zip(g, x, z)
    ]
    assert Exact(rows, y, w).worst_error(values(model)) < 1e-10


def check_predictions(model, exact, data, rows, backend, tmp_path):
    model.save(tmp_path / "model.json")
    found = purereg.load(tmp_path / "model.json").predict(
        data, interval="confidence", backend=backend
    )
    t = stats.t.ppf(0.975, model.to_dict()["df_residual"])
    for i, row in enumerate(rows):
        centre, reach = float(exact.predict(row)), t * float(exact.mean_error(row))
        assert found["prediction"][i] == pytest.approx(centre, rel=1e-11)
        assert found["upper"][i] - found["lower"][i] == pytest.approx(2 * reach, rel=1e-9)


@pytest.mark.parametrize(("start", "step", "degree"), [(1.75e9, 60, 3), (1e30, 1e28, 12)])
def test_polynomials_predict_after_loading(backend, tmp_path, start, step, degree):
    generator = random.Random(2)
    x = [start + step * i for i in range(50)]
    y = [20 + (i - 20) ** 3 / 5000 + generator.gauss(0, 0.1) for i in range(50)]
    model = purereg.fit({"x": x, "y": y}, f"y ~ poly(x, {degree})", backend=backend)
    exact, new = Exact([powers(a, degree) for a in x], y), [x[0], x[7] + step / 3, x[-1]]
    check_predictions(model, exact, {"x": new}, [powers(a, degree) for a in new], backend, tmp_path)


def test_coefficient_past_float_range_is_null(backend, tmp_path):
    x = [1e30 * (1 + i / 20) for i in range(20)]
    y = [3 + (1 + i / 20) ** 12 + (-1) ** i for i in range(20)]
    model = purereg.fit({"x": x, "y": y}, "y ~ x^12", backend=backend)
    assert model.coefficients["x^12"] is None
    assert "No float can hold the coefficient of x^12" in model.notes[0]
    rows = [[1, Fraction(a) ** 12] for a in x]
    check_predictions(model, Exact(rows, y), {"x": x}, rows, backend, tmp_path)


def test_nearly_dependent_columns_predict_after_loading(backend, tmp_path):
    generator = random.Random(3)
    a = [generator.gauss(0, 1) for _ in range(30)]
    b, y = [v + 1e-11 * generator.gauss(0, 1) for v in a], [9 + generator.gauss(0, 1) for _ in a]
    data, rows = {"a": a, "b": b, "y": y}, [[1, *pair] for pair in zip(a, b)]
    check_predictions(
        purereg.fit(data, backend=backend), Exact(rows, y), data, rows, backend, tmp_path
    )


@pytest.mark.parametrize("rows", [40, 20_000])
def test_dependence_up_to_rounding_is_dropped_and_explained(backend, rows):
    X, y, _ = numbers(rows, 3)
    data = {"c": X[:, 0] + 1e4, "b": X[:, 1], "y": y}
    data |= {
        "f": data["c"] * 1.8 + 32,
        "sum": data["c"] / 3 + data["b"],
        "tenth": np.full(rows, 0.1),
    }
    model = purereg.fit(data, "y ~ c + f + b + sum + tenth", backend=backend)
    assert model.to_dict()["dependencies"] == [
        "f is dropped: it depends on earlier terms, as f = 32 + 1.8 * c.",
        "sum is dropped: it depends on earlier terms, as sum = 0.333333 * c + b.",
        "tenth is dropped: it is constant, 0.1 in every row used.",
    ]
    design = np.column_stack([np.ones(rows), data["c"] - 1e4, data["b"]])
    assert values(model)[1:] == pytest.approx(np.linalg.lstsq(design, y)[0][1:], rel=1e-9)


def test_product_of_a_dropped_term_keeps_its_meaning(backend):
    X, y, _ = numbers(30, 2)
    data = {"a": X[:, 0], "b": 2 * X[:, 0], "c": X[:, 1], "y": y}
    model = purereg.fit(data, "y ~ a + b * c", backend=backend)
    exact = Exact([[1, a, c, 2 * Fraction(a) * Fraction(c)] for a, c in X.tolist()], y.tolist())
    assert exact.worst_error(values(model)) < 1e-12
    new = {"a": [1.0], "b": [5.0], "c": [3.0]}
    assert model.predict(new) == pytest.approx([float(exact.predict([1, 1, 3, 15]))], rel=1e-10)


def test_exact_fit_has_exact_coefficients(backend):
    model = purereg.fit_arrays([[1, 5], [2, 3], [3, 9], [4, 1]], [2, 4, 6, 8], backend=backend)
    assert values(model) == [0, 2, 0]
    assert model.to_dict()["residual_sd"] == 0


def test_values_too_small_to_square_after_a_run_of_zeros(backend):
    x = [0.0] * 300 + [1e-200 * i for i in range(1, 30)]
    y = [1 + 1e200 * a + (-1) ** i for i, a in enumerate(x)]
    model = purereg.fit_arrays(x, y, backend=backend)
    assert Exact([[1, a] for a in x], y).worst_error(values(model)) < 1e-10


def test_weights_that_hide_a_column_are_an_error(backend):
    with pytest.raises(PureregError, match="weights are so unequal"):
        X, weights = [[1, 2], [2, 7], [3, 1], [4, 4], [5, 9]], [1e80, 1e80, 1, 1, 1]
        purereg.fit_arrays(X, [1, 3, 2, 5, 4], weights=weights, backend=backend)


def test_well_conditioned_data_takes_one_fast_pass():
    calls = []

    class Counting(purereg.PythonBackend):
        def moments(self, panels, shift, weights):
            calls.append(len(panels[0]))
            return super().moments(panels, shift, weights)

        def precise_moments(self, *arguments):
            raise AssertionError("the precise pass was taken")

    X, y, _ = numbers(5000, 8)
    purereg.fit_arrays(X + 1e6, y, backend=Counting())
    assert sum(calls) == 5000


@pytest.mark.parametrize("gap", [0, 2.0**-30])
def test_wide_data_with_a_few_dependent_columns(backend, gap):
    generator = np.random.default_rng(0)
    X = generator.integers(-999, 999, (400, 80)).astype(float)
    beta, noise = generator.integers(-9, 9, 80), generator.integers(-99, 99, 400)
    design = np.column_stack([np.ones(400), X])
    expected = np.linalg.lstsq(design, noise)[0] * 2.0**-30
    variance = np.sum((noise * 2.0**-30 - design @ expected) ** 2) / (400 - 81)
    # Column 71 repeats two others, but for a gap that holds all that X has in its place.
    mixed = np.column_stack([X[:, :70], X[:, 3] - X[:, 9] + gap * X[:, 70], X[:, 71:]])
    beta[70] = 0
    y = X @ beta + noise * 2.0**-30
    model = purereg.fit_arrays(
        mixed if gap else np.insert(X, 70, mixed[:, 70], 1), y, backend=backend
    )
    assert model.to_dict()["aliased"] == ([] if gap else ["x71"])
    assert values(model)[71] * (gap or 1) == pytest.approx(expected[71], rel=1e-10, abs=0)
    error = np.sqrt(variance * np.linalg.inv(design.T @ design)[71, 71])
    assert errors(model)[71] * (gap or 1) == pytest.approx(error, rel=1e-10, abs=0)


@pytest.mark.parametrize("formula", ["y ~ x + offset(o)", "y ~ x + offset(o) | everyone"])
def test_a_large_response_keeps_the_digits_of_a_small_offset(backend, formula):
    random = np.random.default_rng(0)
    x, o, noise = random.normal(size=(3, 3000))
    data = {"x": x, "o": o / 10, "y": 1e10 + x + noise, "everyone": np.zeros(3000)}
    xs = list(map(Fraction, x))
    ys = [Fraction(y) - Fraction(o) for y, o in zip(data["y"], data["o"])]
    centre = sum(xs) / len(xs)
    slope = sum((x - centre) * y for x, y in zip(xs, ys)) / sum((x - centre) ** 2 for x in xs)
    model = purereg.fit(data, formula, backend=backend)
    assert model.coefficients["x"] == pytest.approx(float(slope), rel=1e-11, abs=0)
