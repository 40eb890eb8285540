"""anova, test and compare, against exact sums of squares and statsmodels."""

import json
import subprocess
import sys
from fractions import Fraction

import numpy as np
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
from hypothesis import given, settings
from hypothesis import strategies as st

import purereg
from purereg import PureregError
from support import ROOT, Exact, invoke
from test_effects import DATA, sample

YEARS = list(range(1990, 2021))
CUBIC = {"year": YEARS, "y": [(year * 7919) % 101 for year in YEARS]}


def exact_rss(powers):
    rows = [[year**power for power in powers] for year in YEARS]
    exact = Exact(rows, CUBIC["y"])
    return sum((y - exact.predict(row)) ** 2 for row, y in zip(rows, CUBIC["y"]))


def f_of(small, large, full, data):
    """By refitting, which counts ranks rightly where columns depend on each other."""
    small, large, full = (smf.ols(f"amount ~ {f}", data).fit() for f in (small, large, full))
    df = small.df_resid - large.df_resid
    return df, (small.ssr - large.ssr) / df / full.mse_resid


@pytest.mark.parametrize("data", [DATA, DATA[(DATA.g != "a") | (DATA.d == 1)]], ids=["all", "gap"])
@pytest.mark.filterwarnings("ignore")
def test_a_term_is_tested_without_its_interactions(data, backend):
    table = purereg.fit(data, "amount ~ x + g * factor(d)", backend=backend).anova()
    full = "x + g * C(d)"
    pairs = [
        ("g * C(d)", full),
        ("x + d", "x + d + g"),
        ("x + g", "x + d + g"),
        ("x + d + g", full),
    ]
    df, statistics = zip(*(f_of(*pair, full, data) for pair in pairs))
    assert table.column("term") == ["x", "g", "factor(d)", "g:factor(d)"]
    assert table.column("df") == list(df)
    assert table.column("statistic") == pytest.approx(statistics, rel=1e-8)


def test_a_spline_is_one_term():
    (row, _) = purereg.fit(DATA, "amount ~ bs(x, 3) + z").anova().rows
    cubic = "x + I(x**2) + I(x**3) + z"
    assert (row["df"], row["statistic"]) == pytest.approx(f_of("z", cubic, cubic, DATA))


@pytest.mark.parametrize("origin", [0, 2000])
def test_a_polynomial_is_one_term(origin, tmp_path):
    model = purereg.fit(DATA.assign(x=DATA.x + origin), "amount ~ poly(x, 3) * g + z", vif=True)
    model.save(tmp_path / "model.json")
    table = purereg.load(tmp_path / "model.json").anova()
    assert table.column("term") == ["poly(x, 3)", "g", "z", "poly(x, 3):g"]
    assert table.column("df") == [3, 2, 1, 6]
    cubic = "(x + I(x**2) + I(x**3))"
    main, full = f"{cubic} + g + z", f"{cubic} * g + z"
    expected = [f_of("g + z", main, full, DATA)[1], f_of(main, full, full, DATA)[1]]
    assert table.column("statistic")[::3] == pytest.approx(expected)
    assert [term["vif_df"] for term in model.to_dict()["terms"][1:4]] == [3] * 3


def test_the_inflation_of_a_polynomial():
    terms = purereg.fit(DATA, "z ~ poly(x, 2) + amount", vif=True).to_dict()["terms"]
    unexplained = 1 - smf.ols("amount ~ x + I(x**2)", DATA).fit().rsquared
    assert [term["vif"] for term in terms[1:]] == pytest.approx([1 / unexplained] * 3)


def test_an_incomplete_polynomial_stays_apart():
    table = purereg.fit(DATA, "amount ~ poly(x, 2) + x:g + poly(z, 3) - z").anova()
    assert table.column("term") == ["poly(x, 2)", "z^2", "z^3", "x:g"]


def test_terms_that_stand_in_for_each_other_have_no_test():
    data = DATA.assign(both=DATA.x + DATA.z)
    table = purereg.fit(data, "amount ~ x + z + both + u").anova()
    assert table.column("df") == [0, 0, 0, 1]
    assert table.rows[3]["statistic"] == pytest.approx(f_of("x+z", "x+z+u", "x+z+u", data)[1])
    assert "no test of x, z, both" in table.notes[0]


def test_a_category_with_many_levels():
    data = sample(1500).assign(shop=lambda frame: [f"s{row % 300}" for row in frame.index])
    row = purereg.fit(data, "amount ~ shop + x").anova().rows[0]
    expected = f_of("x", "shop + x", "shop + x", data)
    assert (row["df"], row["statistic"]) == pytest.approx(expected, rel=1e-9)


def test_all_classes_are_tested_together():
    fit = smf.mnlogit("choice ~ x + z", DATA).fit(disp=False)
    beta, covariance = np.ravel(fit.params, order="F"), np.asarray(fit.cov_params())
    expected = beta[1::3] @ np.linalg.solve(covariance[1::3, 1::3], beta[1::3])
    model = purereg.fit(DATA, "choice ~ x + z", family="multinomial")
    row = model.anova().rows[0]
    assert (row["df"], row["statistic"]) == pytest.approx((2, expected))
    assert model.test("1:x", "2:x").overall["joint_statistic"] == pytest.approx(expected)
    assert np.asarray(model.covariance) == pytest.approx(covariance)


def test_too_few_clusters_are_said():
    table = purereg.fit(DATA, "amount ~ x + g", cluster="site").anova()
    assert [row["p_value"] is None for row in table.rows] == [False, True]
    assert "2 clusters" in table.notes[0]


def test_a_category_of_the_clusters_themselves_has_no_test():
    data = DATA.assign(shop=[f"s{row % 12}" for row in DATA.index])
    table = purereg.fit(data, "amount ~ x + shop", cluster="shop").anova()
    assert table.rows[1]["p_value"] is None


@pytest.mark.parametrize("degree", [3, 6])
def test_powers_of_calendar_years_jointly(degree, backend):
    model = purereg.fit(CUBIC, f"y ~ poly(year, {degree})", backend=backend)
    names, full = list(model.coefficients), exact_rss(range(degree + 1))
    for kept in ([0], [0, 1], [degree], [0, degree]):
        tested = [name for power, name in enumerate(names) if power not in kept]
        expected = (exact_rss(kept) - full) / len(tested) / (full / (len(YEARS) - len(names)))
        found = model.test(tested).overall["joint_statistic"]
        assert found == pytest.approx(expected, rel=1e-9)


def test_robust_tests_of_calendar_years():
    centred = np.vander(np.array(YEARS) - 2005.0, 4, increasing=True)
    expected = sm.OLS(CUBIC["y"], centred).fit(cov_type="HC1").fvalue
    model = purereg.fit(CUBIC, "y ~ year + year^2 + year^3", errors="hc1")
    found = model.test("year", "year^2", "year^3").overall["joint_statistic"]
    assert found == pytest.approx(expected, rel=1e-9)


def test_the_covariance_of_calendar_years():
    exact = Exact([[year**power for power in range(4)] for year in YEARS], CUBIC["y"])
    expected = np.array(exact.inverse) * exact_rss(range(4)) / (len(YEARS) - 4)
    found = purereg.fit(CUBIC, "y ~ year + year^2 + year^3").covariance
    assert np.asarray(found) == pytest.approx(expected.astype(float), rel=1e-10, abs=0)


MODEL, FIT = purereg.fit(DATA, "amount ~ x + z"), smf.ols("amount ~ x + z", DATA).fit()


@settings(max_examples=30)
@given(st.tuples(*[st.integers(-9, 9)] * 4).filter(lambda numbers: any(numbers[:3])))
def test_any_equation(numbers):
    a, b, c, right = numbers
    (row,) = MODEL.test(f"{a} * (Intercept) + (x * {2 * b} + 1) / 2 = {right} - {c}*z").rows
    expected = FIT.t_test(([a, b, c], right - 0.5))
    assert row["statistic"] == pytest.approx(expected.tvalue.item(), rel=1e-9)
    assert row["p_value"] == pytest.approx(expected.pvalue.item(), rel=1e-6)


def test_names_that_hold_signs():
    data = DATA.assign(g=DATA.g.map({"a": "a", "b": "a-b = c", "c": "x]"}), **{"x-1": DATA.z})
    model = purereg.fit(data, "amount ~ g + x + `x-1` + I(u >= 2)")
    b = model.coefficients
    table = model.test("g[a-b = c] = g[x]]", "x-1 = x - 1", "I(u >= 2)==-1e-1")
    expected = [b["g[a-b = c]"] - b["g[x]]"], b["x-1"] - b["x"] + 1, b["I(u >= 2)"] + 0.1]
    assert table.column("estimate") == pytest.approx(expected)


def test_spaces_within_parentheses_do_not_matter():
    model = purereg.fit(DATA, "amount ~ I(x>3) * g + log(u+1)")
    b = smf.ols("amount ~ I(x > 3) * g + np.log(u + 1)", DATA).fit().params
    table = model.test("I(x>3)=0", "I(x>3):g[b] - log( u+1 )")
    expected = [b["I(x > 3)[T.True]"], b["I(x > 3)[T.True]:g[T.b]"] - b["np.log(u + 1)"]]
    assert table.column("estimate") == pytest.approx(expected)


def test_a_hypothesis_that_follows_from_others_adds_nothing():
    table = MODEL.test("x = 0.3", "z = 0.1", "x = 3 * z")
    assert table.overall["joint_df"] == 2
    assert table.overall["joint_p_value"] == pytest.approx(FIT.f_test("x = 0.3, z = 0.1").pvalue)


@pytest.mark.parametrize(
    ("hypotheses", "message"),
    [
        ([], "Give each"),
        (["xx = 0"], "no coefficient 'xx'"),
        (["x * z = 0"], "not linear"),
        (["x / 0"], "divides by zero"),
        (["x > 0"], "one-sided"),
        (["x = "], "cannot be read"),
        (["x = z = 0"], "cannot be read"),
        (["(" * 500 + "x"], "cannot be read"),
        (["x - x = 1"], "says nothing"),
        (["x = 1", "2 * x = 1"], "contradict"),
        (["g[a] = g[b]"], "baseline"),
        (["twice = 0"], "dropped"),
    ],
)
def test_hypotheses_that_are_refused(hypotheses, message):
    model = purereg.fit(DATA.assign(twice=2 * DATA.x), "amount ~ x + z + g + twice")
    with pytest.raises(PureregError, match=message):
        model.test(*hypotheses)


def test_a_penalized_model_has_no_tests():
    model = purereg.fit(DATA, "amount ~ x", alpha=0.1)
    for ask in (model.anova, lambda: model.test("x"), lambda: model.covariance):
        with pytest.raises(PureregError, match="no standard errors"):
            ask()


def test_nested_linear_models_in_any_order_of_rows(backend):
    formulas = ["amount ~ 1", "amount ~ g + x", "amount ~ z + x * g"]
    expected = sm.stats.anova_lm(*(smf.ols(formula, DATA).fit() for formula in formulas))
    models = [
        purereg.fit(DATA.sample(frac=1, random_state=seed), formula, backend=on)
        for seed, (formula, on) in enumerate(zip(formulas, [backend, "python", backend]))
    ]
    table = purereg.compare(*models)
    assert table.column("statistic") == pytest.approx([None, *expected.F[1:]])
    assert table.column("deviance") == pytest.approx(list(expected.ssr))
    assert models[2].compare(models[1]).rows[1]["p_value"] == pytest.approx(expected["Pr(>F)"][2])


@pytest.mark.parametrize(
    ("response", "family", "fitter"),
    [("yes", "binomial", smf.logit), ("choice", "multinomial", smf.mnlogit)],
)
def test_likelihood_ratios(response, family, fitter):
    formulas = [f"{response} ~ x", f"{response} ~ x + g"]
    small, large = (fitter(formula, DATA).fit(disp=False) for formula in formulas)
    row = purereg.compare(*(purereg.fit(DATA, f, family=family) for f in formulas)).rows[1]
    expected = [large.df_model - small.df_model, 2 * (large.llf - small.llf), large.aic]
    assert [row["df"], row["statistic"], row["aic"]] == pytest.approx(expected)


def test_robust_models_are_compared_by_a_wald_test():
    small, large = (purereg.fit(DATA, f, errors="hc3") for f in ("amount ~ x", "amount ~ x + g"))
    expected = smf.ols("amount ~ x + g", DATA).fit(cov_type="HC3").f_test("g[T.b], g[T.c]")
    row = small.compare(large).rows[1]
    assert (row["test"], row["p_value"]) == ("Wald F", pytest.approx(expected.pvalue))


@pytest.mark.parametrize(
    ("data", "formula", "options", "reason"),
    [
        (DATA, "log(amount) ~ x + z", {}, "responses differ"),
        (DATA[1:], "amount ~ x + z", {}, "240 and 239 rows"),
        (sample(seed=2), "amount ~ x + z", {}, "rows, values or weights differ"),
        (DATA.assign(amount=DATA.amount.to_numpy()[::-1]), "amount ~ x + z", {}, "values"),
        (DATA.assign(amount=DATA.amount + 1), "amount ~ x + z", {}, "values"),
        (DATA, "amount ~ x + z", {"weights": "w"}, "weights differ"),
        (DATA, "amount ~ x + z", {"link": "log"}, "family or link"),
        (DATA, "amount ~ x + z", {"alpha": 1}, "no standard errors"),
        (DATA, "amount ~ z + u", {}, "neither has all"),
        (DATA, "amount ~ x + z + offset(u)", {}, "same offset"),
        (DATA, "amount ~ x", {}, "same model"),
    ],
)
def test_models_that_cannot_be_tested(data, formula, options, reason):
    table = purereg.fit(DATA, "amount ~ x").compare(purereg.fit(data, formula, **options))
    assert table.column("p_value") == [None, None]
    assert reason in table.notes[0]


def test_other_rows_with_the_same_classes_are_told_apart():
    first, second = (DATA.drop(DATA.index[DATA.yes == 1][row]) for row in (0, 1))
    small = purereg.fit(first, "yes ~ x", family="binomial")
    table = small.compare(purereg.fit(second, "yes ~ x + z", family="binomial"))
    assert "rows, values or weights differ" in table.notes[0]


def test_large_fits_that_start_from_some_of_their_rows():
    data = sample(300_000)
    X, y = data[["x", "z"]].to_numpy(), data.yes.to_numpy()
    small = purereg.fit_arrays(X[:, :1], y, family="binomial", backend="numpy")
    large = purereg.fit_arrays(X[::-1], y[::-1], family="binomial", backend="numpy")
    assert small.compare(large).rows[1]["df"] == 1
    other = purereg.fit_arrays(X, np.append(y[:-1], 1 - y[-1]), family="binomial", backend="numpy")
    assert "values or weights differ" in small.compare(other).notes[0]


@pytest.mark.parametrize(("shift", "weights"), [(0, None), (1e6, None), (0, "w")])
def test_large_samples_with_the_same_counts_are_told_apart(shift, weights, tmp_path):
    data = sample(60_000).assign(x=lambda frame: frame.x + shift)
    by_class = data.groupby("yes")
    first, second = by_class.head(10_000), by_class.tail(10_000)
    first.to_csv(tmp_path / "first.csv", index=False)
    options = {"family": "binomial", "backend": "numpy", "weights": weights}
    same, other = (purereg.fit(rows, "yes ~ x + z + g", **options) for rows in (first, second))
    for rows in (first[::-1], tmp_path / "first.csv"):
        small = purereg.fit(rows, "yes ~ x", **options)
        assert small.compare(same).rows[1]["df"] == 3
        assert "rows, values or weights differ" in small.compare(other).notes[0]


def test_another_baseline_class_is_the_same_response():
    small, large = (smf.mnlogit(f"choice ~ {r}", DATA).fit(disp=False) for r in ("x", "x + g"))
    formulas = ["choice ~ x", "factor(choice, ref=2) ~ x + g"]
    table = purereg.compare(*(purereg.fit(DATA, f, family="multinomial") for f in formulas))
    assert table.rows[1]["statistic"] == pytest.approx(2 * (large.llf - small.llf))
    formulas = ["yes ~ x", "factor(yes, ref=1) ~ x + g"]
    models = (purereg.fit(DATA, f, family="binomial", link="cloglog") for f in formulas)
    assert "baseline classes differ" in purereg.compare(*models).notes[0]


def test_saved_models_are_compared(tmp_path):
    paths = [tmp_path / "small.json", tmp_path / "large.json"]
    for path, formula in zip(paths, ["y ~ year", "y ~ year + year^2"]):
        purereg.fit(CUBIC, formula).save(path)
    row = json.loads(invoke("compare", *paths, "--json").stdout)["rows"][1]
    large = exact_rss(range(3))
    assert row["statistic"] == pytest.approx((exact_rss(range(2)) - large) / Fraction(large, 28))
    assert invoke("compare", paths[0]).exit_code == 2


def test_a_fit_imports_no_question():
    code = "import purereg, sys; print(purereg.fit(sys.argv[1], 'price ~ area'), *sys.modules)"
    command = [sys.executable, "-c", code, ROOT / "examples" / "houses.csv"]
    assert "questions" not in subprocess.check_output(command, text=True)
