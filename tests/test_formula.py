import math
import time

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import purereg
from purereg import PureregError
from support import values

_generator = np.random.default_rng(0)
DATA = {name: _generator.uniform(1, 3, 48).tolist() for name in ("a", "b", "lot area", "y")}
DATA |= {"g": list("pqr") * 16, "h": list("uuvv") * 12, "n": [10, 10, 10, 2, 2, 2] * 8}


# The terms are those of R's model.matrix, in this project's spelling.
@pytest.mark.parametrize(
    ("right", "terms"),
    [
        ("a * b", "1 a b a:b"),
        ("a:b + b + a", "1 b a a:b"),
        ("(a + b):g", "1 a:g[p] a:g[q] a:g[r] b:g[p] b:g[q] b:g[r]"),
        ("a + a:g", "1 a a:g[q] a:g[r]"),
        ("g * h", "1 g[q] g[r] h[v] g[q]:h[v] g[r]:h[v]"),
        ("g + g:h", "1 g[q] g[r] g[p]:h[v] g[q]:h[v] g[r]:h[v]"),
        ("0 + a + g + h", "a g[p] g[q] g[r] h[v]"),
        ("a:h + g - 1", "g[p] g[q] g[r] a:h[u] a:h[v]"),
        ("a * b * h - a:b:h - b:h", "1 a b h[v] a:b a:h[v]"),
        ("-1 + a + 1", "1 a"),
        ("a + a + a:a", "1 a"),
        ("a + a**2 + I(a^2) + a^3", "1 a a^2 a^3"),
        ("poly(a, 3) + sqrt(b)", "1 a a^2 a^3 sqrt(b)"),
        ("C(n) + log(a)^2", "1 factor(n)[10] log(a)^2"),
        (". - `lot area` - g - h", "1 a b n"),
        ("1", "1"),
    ],
)
def test_terms_come_in_rs_order(right, terms):
    found = list(purereg.fit(DATA, f"y ~ {right}").coefficients)
    assert found == ["(Intercept)" if term == "1" else term for term in terms.split()]


@pytest.mark.parametrize(
    ("term", "name", "function"),
    [
        ("I(a / b - 1)", "I(a/b - 1)", lambda a, b: a / b - 1),
        ("I(-a^2)", "I(-a^2)", lambda a, b: -(a**2)),
        ("I((a - b) * (2 - a))", "I((a - b) * (2 - a))", lambda a, b: (a - b) * (2 - a)),
        ("I(a - (b - a))", "I(a - (b - a))", lambda a, b: a - (b - a)),
        ("a^-0.5", "I(a^-0.5)", lambda a, b: a**-0.5),
        ("I(2^a^2)", "I(2^a^2)", lambda a, b: 2 ** (a**2)),
        ("sin(2*pi*a)", "sin(2 * pi * a)", lambda a, b: np.sin(2 * math.pi * a)),
        ("log1p(abs(cos(b)))", "log1p(abs(cos(b)))", lambda a, b: np.log1p(abs(np.cos(b)))),
        ("log10(exp(a) + 1e2)", "log10(exp(a) + 100)", lambda a, b: np.log10(np.exp(a) + 100)),
    ],
)
def test_arithmetic_survives_saving(backend, tmp_path, term, name, function):
    x = function(np.array(DATA["a"]), np.array(DATA["b"]))
    model, expected = purereg.fit(DATA, f"y ~ {term}", backend=backend), np.polyfit(x, DATA["y"], 1)
    assert model.coefficients[name] == pytest.approx(expected[0], rel=1e-10)
    model.save(tmp_path / "model.json")
    assert purereg.load(tmp_path / "model.json").predict(DATA) == pytest.approx(
        np.polyval(expected, x)
    )


def test_defaults_and_names():
    data = {"pi": DATA["a"], "Lot Area": DATA["b"], "y": DATA["y"]}
    assert values(purereg.fit(data)) == values(purereg.fit(data, "y"))
    assert values(purereg.fit(data)) == values(purereg.fit(data, "Y ~ pi + `lot area `"))
    assert list(purereg.fit(data).coefficients) == ["(Intercept)", "pi", "Lot Area"]


def test_levels_sort_by_code_point_or_by_value():
    y = [1, 2, 3, 5, 4, 6]
    assert purereg.fit({"g": ["b", "Z", "é"] * 2, "y": y}).to_dict()["baselines"] == {"g": "Z"}
    model = purereg.fit({"n": ["10", "9.0", "10.00", "9", "02", "02"], "y": y}, "y ~ factor(n)")
    assert model.coefficients == pytest.approx(
        {"(Intercept)": 5, "factor(n)[9]": -1.5, "factor(n)[10]": -3}
    )
    assert model.predict({"n": [10.0, 2]}) == pytest.approx([2, 5])


@pytest.mark.parametrize(
    ("formula", "message"),
    [
        ("y ~ (a + b)^2", r"a \* b.*I\(\(a \+ b\)\^2\)"),
        ("y ~ a / b", r"I\(a / b\)"),
        ("y ~ lot area", "backticks"),
        ("y ~ a +", r"y ~ a \+\n {9}\^"),
        ("y ~ __import__('os')", "no function"),
        ("y ~ lot_area", "Did you mean 'lot area'"),
        ("y ~ a + y", "both sides"),
        ("y ~ log(g)", "row 1, column 'g': 'p' is not a number"),
        ("y ~ sqrt(a - 2)", r"row \d+: sqrt\(a - 2\) has no finite value where a is"),
        ("y ~ log(factor(n))", "cannot be part of a calculation"),
        ("y ~ 0", "nothing to fit"),
    ],
)
def test_errors_name_the_cause(formula, message):
    with pytest.raises(PureregError, match=message):
        purereg.fit(DATA, formula)


@pytest.mark.parametrize(
    "right",
    [
        "a + " * 60_000 + "a",
        "(" * 5000 + "a" + ")" * 5000,
        "I(" + "-" * 5000 + "a)",
        "I(" + "a+" * 5000 + "a)",
        "a^1000000",
        "I((a^10)^10)",
        "poly(a, 1000000)",
        "*".join(f"log(a + {i})" for i in range(40)),
    ],
    ids=lambda right: right[:12],
)
def test_limits_are_refused_before_the_work(right):
    start = time.process_time()
    with pytest.raises(PureregError, match="limit"):
        purereg.fit(DATA, f"y ~ {right}")
    assert time.process_time() - start < 1


_PIECES = [
    *"abgyn.+-*:^/()~,`012",
    "log(",
    "I(",
    "poly(",
    "factor(",
    "exp(",
    "**",
    "pi",
    "1e308",
    " ",
]
_names = st.sampled_from(["a", "b", "g", "n", "h", "2", "pi", "0", "1", ".", "1e300"])
_well_formed = st.recursive(
    _names,
    lambda inner: (
        st.builds("{}{}{}".format, inner, st.sampled_from("+-*:^/"), inner)
        | st.builds("{}({})".format, st.sampled_from(["", "I", "log", "exp", "factor"]), inner)
    ),
    max_leaves=6,
)


@settings(max_examples=600)
@given(st.text() | st.lists(st.sampled_from(_PIECES)).map("".join) | _well_formed, st.booleans())
def test_any_formula_gives_a_model_or_a_clear_error(text, left):
    try:
        model = purereg.fit(DATA, f"{text} ~ a" if left else f"y ~ {text}")
    except PureregError as error:
        assert str(error)
    else:
        assert model.summary()
        assert len(model.predict(DATA)) == 48


def test_a_response_in_log2_is_predicted_on_its_own_scale_too():
    model = purereg.fit({"x": [1, 2, 3], "y": [2, 8, 32]}, "log2(y) ~ x")
    assert model.predict_table({"x": [4]})["prediction_y"] == pytest.approx([128])


def test_a_baseline_is_named_even_if_another_term_ends_like_it():
    data = {"type": list("bcbcbcbc"), "subtype": list("aabbaabb"), "y": [1, 4, 2, 8, 5, 7, 3, 9]}
    assert "Compared with: type[b], subtype[a]." in purereg.fit(data, "y ~ .").summary()
    assert "Compared with: subtype[a]." in purereg.fit(data, "y ~ . - 1").summary()


def test_a_chosen_baseline_is_named_as_the_other_levels_are():
    data = {"g": list("abcabcab"), "y": [1, 4, 2, 8, 5, 7, 3, 9]}
    model = purereg.fit(data, 'y ~ factor(g, ref="b")')
    assert "Compared with: factor(g)[b]." in model.summary()
    with pytest.raises(purereg.PureregError, match="it is the baseline"):
        model.test("factor(g)[a] = factor(g)[b]")
    assert "Compared with" not in purereg.fit(data, 'y ~ factor(g, ref="b") - 1').summary()
