import json
import zlib
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.interpolate import BSpline

import purereg
from purereg import Matrix, PureregError
from purereg.algebra import PYTHON
from purereg.design import quantiles
from purereg.design.batch import Batch
from purereg.design.evaluation import Evaluator, is_smooth
from purereg.design.tally import Tally
from purereg.execution.merging import merged
from purereg.formula.learned import LEARNED_TERMS
from purereg.formula.parser import parse_saved
from support import as_csv, houses, values
from test_model_file import CONTENT
from test_scale import small_pieces  # noqa: F401

CURVE = {"x": [i**1.5 for i in range(1, 21)], "y": np.sin(range(1, 21)).tolist()}
HOUSES = houses(600)


def knots_of(model, tmp_path):
    model.save(tmp_path / "model.json")
    return json.loads((tmp_path / "model.json").read_text())["design"]["learned"]


def b_splines(x, size):
    least, *inner, most = np.quantile(x, np.linspace(0, 1, size - 1))
    knots = [least] * 4 + inner + [most] * 4
    return BSpline.design_matrix(x, knots, 3).toarray()[:, 1:]


# From R's lm, with predictions at -10, 30 and 120.
@pytest.mark.parametrize(
    ("term", "coefficients", "predictions"),
    [
        (
            "ns(x, 4)",
            [0.4878089551311, -0.1554135304639, -0.6308788035588, -1.16731153534, 0.2907745317489],
            [1.120634831316, 0.01891610762154, 1.055669433412],
        ),
        (
            "bs(x, 5)",
            [
                0.9332511265308,
                -1.605492880508,
                -0.878082970648,
                -0.2520831365382,
                -2.255549061242,
                -0.09844652626471,
            ],
            [6.036215864414, 0.1257573517857, 13.95462483359],
        ),
    ],
)
def test_coefficients_and_extrapolation_are_rs(backend, tmp_path, term, coefficients, predictions):
    model = purereg.fit(CURVE, f"y ~ {term}", backend=backend)
    assert values(model) == pytest.approx(coefficients, rel=1e-10)
    model.save(tmp_path / "model.json")
    found = purereg.load(tmp_path / "model.json").predict({"x": [-10, 30, 120]}, backend=backend)
    assert found == pytest.approx(predictions, rel=1e-10)


def test_an_interaction_has_rs_order():
    model = purereg.fit(HOUSES, "price ~ bs(log(area), df=4):town")
    basis, town = b_splines(np.log(HOUSES["area"]), 4), np.array(HOUSES["town"])
    columns = [basis * (town == name)[:, None] for name in ("Bergen", "Oslo", "Tromsø")]
    expected = np.linalg.lstsq(np.column_stack([np.ones(600), *columns]), HOUSES["price"])[0]
    assert values(model) == pytest.approx(expected, rel=1e-9)
    assert list(model.coefficients)[2] == "bs(log(area), 4)[2]:town[Bergen]"


def test_knots_come_from_the_fitted_rows_alone(tmp_path):
    data = HOUSES | {"price": [None] * 50 + HOUSES["price"][50:]}
    model = purereg.fit(data, "price ~ ns(area, 4)", where="age > 20", split="70/30")
    rows = model.diagnose(data)
    fitted = [
        area
        for area, part, residual in zip(data["area"], rows["part"], rows["residual"])
        if part == "train" and not np.isnan(residual)
    ]
    assert len(fitted) == model.to_dict()["n_used"] < 350
    assert knots_of(model, tmp_path) == [pytest.approx(np.quantile(fitted, np.linspace(0, 1, 5)))]


def test_knots_are_exact_across_chunks_and_processes(
    backend,
    write,
    tmp_path,
    small_pieces,  # noqa: F811
    monkeypatch,
):
    small_pieces(1500)
    monkeypatch.setattr(quantiles, "SAMPLE_SIZE", 64)
    formula, path = "price ~ ns(area, 6) + bs(age, 5)", write(as_csv(HOUSES))
    model = purereg.fit(path, formula, backend=backend, jobs=2)
    area, age = knots_of(model, tmp_path)
    assert area == pytest.approx(np.quantile(HOUSES["area"], np.linspace(0, 1, 7)), rel=1e-14)
    assert age == pytest.approx(np.quantile(HOUSES["age"], np.linspace(0, 1, 4)), rel=1e-14)


class Pieces:
    def __init__(self, numbers, size):
        pieces = [Matrix(numbers[i : i + size]) for i in range(0, len(numbers), size)]
        self.batches = [Batch(len(p), PYTHON, [p], [], None, {}, None) for p in pieces]
        self.tally, self.passes = Tally(), 0
        self.tally.used = len(numbers)

    def reduce(self, task):
        self.passes += 1
        return merged(map(task, self.batches))


@settings(max_examples=60)
@given(st.integers(0, 2**32), st.integers(1, 3000), st.integers(20, 900), st.integers(0, 5))
def test_quantiles_are_exact_however_the_values_tie(seed, count, size, digits):
    generator = np.random.default_rng(seed)
    numbers = generator.standard_cauchy(count).round(digits) * (generator.random(count) < 0.7)
    numbers = np.sort(numbers) if seed % 2 else numbers
    stream, shares = Pieces(numbers.tolist(), size), [Fraction(i, 7) for i in range(8)]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(quantiles, "SAMPLE_SIZE", 256)
        found = quantiles.StreamValues(stream, 0).quantiles(shares)
    assert found == pytest.approx(np.quantile(numbers, np.linspace(0, 1, 8)), rel=1e-9, abs=1e-9)
    assert stream.passes <= 4


def test_tied_knots_move_inwards_as_in_r_or_are_refused(tmp_path):
    data = {"x": [0] * 8 + list(range(1, 14)), "y": np.sin(range(21))}
    assert knots_of(purereg.fit(data, "y ~ ns(x, 4)"), tmp_path) == [[0, 3 / 8, 3, 8, 13]]
    data["x"] = [0] * 20 + [1]
    with pytest.raises(PureregError, match=r"ns\(x, 3\).*the value 0.*\n.*fewer columns"):
        purereg.fit(data, "y ~ ns(x, 3)")
    with pytest.raises(PureregError, match="no rows to fit"):
        purereg.fit(data, "y ~ ns(x, 3)", where="x > 1")


@pytest.mark.parametrize(
    "change",
    [
        {"learned": []},
        {"learned": [[3, 2, 1]]},
        {"learned": [[1, 1, 1]]},
        {"learned": [[-1e308, 0, 1e308]]},
        {"learned": [[1, 2]]},
        {"terms": [["ns(`x`, 1000000)"]]},
        {"terms": [["ns(`x`, 100)", "bs(`x`, 100)"]], "learned": [[*range(101)], [*range(99)]]},
        {"offset": "ns(`x`, 2)"},
        {"response": "ns(`y`, 2)"},
        {"where": '"a"'},
    ],
    ids=str,
)
def test_edited_knots_and_terms_are_damage(tmp_path, change):
    path = tmp_path / "model.json"
    purereg.fit(CURVE, "y ~ ns(x, 2)").save(path)
    document = json.loads(path.read_text())
    document["design"] |= change
    parts = (json.dumps(document[name], sort_keys=True, separators=(",", ":")) for name in CONTENT)
    document["checksum"] = zlib.crc32("".join(parts).encode())
    path.write_text(json.dumps(document))
    with pytest.raises(PureregError, match="damaged"):
        purereg.load(path)


def slopes(node, x, learned):
    columns = {"x": Matrix(x), "z": Matrix([2.0] * len(x))}
    return (Evaluator(columns, learned).slopes(node, "x") + Matrix.zeros(len(x))).column()


@pytest.mark.parametrize(
    ("expression", "function"),
    [
        ("`z` - `x` / (1 + `x`^2)", lambda x: 2 - x / (1 + x**2)),
        ("-`x`^`x` * sqrt(`x`)", lambda x: -(x**x) * np.sqrt(x)),
        ("log(`x`) + log2(`x`) * log10(`x`)", lambda x: np.log(x) + np.log2(x) * np.log10(x)),
        ("sin(exp(`x`)) - cos(log1p(`x`))", lambda x: np.sin(np.exp(x)) - np.cos(np.log(1 + x))),
        ("abs(1 - `x`) * (`z` > 1)", lambda x: np.sqrt((1 - x) ** 2)),
    ],
)
def test_slopes_are_those_of_a_complex_step(expression, function):
    x = np.array([0.3, 0.9, 1.7])
    expected = function(x + 1e-100j).imag * 1e100
    assert slopes(parse_saved(expression), x.tolist(), {}) == pytest.approx(expected, rel=1e-13)


def test_slopes_of_a_spline_and_of_steps():
    part, x = parse_saved("bs(2 * `x`, 4)"), np.array([-1, 0, 0.3, 0.5, 1.5, 4])
    learned = {part: LEARNED_TERMS["bs"](4, [0, 1, 3])}
    expected = 2 * BSpline([0, 0, 0, 0, 1, 3, 3, 3, 3], np.eye(5), 3)(2 * x, nu=1)
    for j, column in enumerate(part.basis(), 1):
        assert slopes(column, x.tolist(), learned) == pytest.approx(expected[:, j])
    for steps in map(parse_saved, ["`x` * (`x` > 1)", "month(`x`)"]):
        assert not is_smooth(steps, "x")
        with pytest.raises(PureregError, match="no slope"):
            slopes(steps, [1.0], {})
