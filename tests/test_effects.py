"""Average effects and predictions, against finite differences of statsmodels' fits."""

import json

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
from hypothesis import given, settings
from hypothesis import strategies as st
from patsy import build_design_matrices

import purereg
from purereg import PureregError
from support import Exact, invoke, root

FAMILIES, LINKS = sm.families, sm.families.links
RIGHT = "x * g + z + z^2 + log(u):d + d"
IN_PATSY = "x * g + z + I(z**2) + np.log(u):d + d"


def sample(rows=240, seed=1):
    random = np.random.default_rng(seed)
    frame = pd.DataFrame(
        {
            "x": random.normal(3, 1, rows),
            "z": random.normal(0, 1, rows),
            "u": random.uniform(1, 3, rows),
            "d": random.integers(0, 2, rows),
            "g": random.choice(list("abc"), rows),
            "site": random.choice([2, 10], rows),
            "w": random.integers(1, 4, rows),
        }
    )
    eta = 0.4 * (frame.x - 3) + 0.3 * frame.z + 0.4 * (frame.g == "b") - 0.3 * frame.d
    return frame.assign(
        amount=random.gamma(8, np.exp(eta) / 8),
        events=random.poisson(np.exp(eta) * frame.u),
        yes=(random.logistic(size=rows) < eta).astype(int),
        choice=np.digitize(eta + random.logistic(size=rows), [-0.7, 0.7]),
    )


DATA = sample()


def delta_method(fit, average):
    """An average of predictions and its standard errors, by central differences."""
    shape, beta = fit.params.shape, np.ravel(fit.params, order="F")

    info = getattr(fit.model.data, "design_info", None) or fit.model.data.model_spec
    matrices = {}

    def at(beta):
        def predict(frame, **changes):
            key = repr([(name, np.ravel(value)[0]) for name, value in changes.items()])
            if key not in matrices:
                matrices[key] = np.asarray(
                    build_design_matrices([info], frame.assign(**changes))[0]
                )
            return fit.model.predict(beta.reshape(shape, order="F"), matrices[key])

        return np.atleast_1d(average(predict))

    steps = np.eye(len(beta)) * 1e-4
    jacobian = np.array([(at(beta + step) - at(beta - step)) / 2e-4 for step in steps])
    return at(beta), np.sqrt(np.diag(jacobian.T @ np.asarray(fit.cov_params()) @ jacobian))


def slope(name, frame=DATA, weights=None):
    def average(predict):
        up, down = (predict(frame, **{name: frame[name] + h}) for h in (1e-4, -1e-4))
        return np.average((up - down) / 2e-4, axis=0, weights=weights)

    return average


def mean(name, value, frame=DATA):
    return lambda predict: predict(frame, **{name: value}).mean(axis=0)


def difference(name, to, start):
    return lambda predict: mean(name, to)(predict) - mean(name, start)(predict)


def check(table, fit, averages):
    expected = [delta_method(fit, average) for average in averages]
    for key, values in zip(("estimate", "std_error"), zip(*expected)):
        assert table.column(key) == pytest.approx(np.concatenate(values), rel=1e-5, abs=1e-8)


EVERY_INPUT = [
    slope("x"),
    difference("g", "b", "a"),
    difference("g", "c", "a"),
    slope("z"),
    difference("d", 1, 0),
    slope("u"),
]


@pytest.mark.parametrize(
    ("response", "options", "family"),
    [
        ("amount", {}, FAMILIES.Gaussian()),
        ("amount", {"link": "log"}, FAMILIES.Gaussian(LINKS.Log())),
        ("amount", {"family": "gamma"}, FAMILIES.Gamma(LINKS.Log())),
        ("events", {"family": "poisson"}, FAMILIES.Poisson()),
        ("yes", {"family": "binomial"}, FAMILIES.Binomial()),
        ("yes", {"family": "binomial", "link": "probit"}, FAMILIES.Binomial(LINKS.Probit())),
        ("yes", {"family": "binomial", "link": "cloglog"}, FAMILIES.Binomial(LINKS.CLogLog())),
    ],
)
def test_effects_of_every_input(response, options, family):
    fit = smf.glm(f"{response} ~ {IN_PATSY}", DATA, family=family).fit(tol=1e-13)
    table = purereg.fit(DATA, f"{response} ~ {RIGHT}", **options).effects(DATA)
    assert table.column("contrast") == ["slope", "b - a", "c - a", "slope", "1 - 0", "slope"]
    check(table, fit, EVERY_INPUT)


def test_every_class_has_its_effects_and_means(backend):
    fit = smf.mnlogit("choice ~ x * g + z", DATA).fit(disp=False)
    model = purereg.fit(DATA, "choice ~ x * g + z", family="multinomial", backend=backend)
    table = model.effects(DATA)
    assert table.column("class")[:4] == ["0", "1", "2", "0"]
    check(table, fit, EVERY_INPUT[:4])
    check(model.means(DATA, "z", at=[-1, 2]), fit, [mean("z", -1.0), mean("z", 2.0)])


def test_groups_and_robust_errors(backend):
    fit = smf.logit("yes ~ x * g + z", DATA).fit(disp=False, cov_type="HC0")
    fit._results.cov_params_default *= len(DATA) / fit.df_resid  # which makes it HC1
    model = purereg.fit(DATA, "yes ~ x * g + z", family="binomial", errors="hc1", backend=backend)
    table, sites = model.effects(DATA, "x", by="site"), [DATA[DATA.site == s] for s in (2, 10)]
    assert table.column("group") == ["2", "10"]
    check(table, fit, [slope("x", rows) for rows in sites])
    check(model.means(DATA, "g", at="b", by="site"), fit, [mean("g", "b", r) for r in sites])


def test_weights_count_as_repeated_rows_if_the_data_has_them():
    repeated = DATA.loc[DATA.index.repeat(DATA.w)]
    fit = smf.logit("yes ~ x + z", repeated).fit(disp=False)
    model = purereg.fit(DATA, "yes ~ x + z", family="binomial", weights="w")
    check(model.effects(DATA, "x"), fit, [slope("x", weights=DATA.w)])
    check(model.means(DATA, "x", at=2), fit, [mean("x", 2.0, repeated)])
    unweighted = model.effects(DATA.drop(columns="w"), "x")
    check(unweighted, fit, [slope("x")])
    assert "unweighted" in unweighted.notes[0]


def test_an_input_inside_an_offset():
    fit = smf.poisson("events ~ x", DATA, exposure=DATA.u).fit(disp=False)
    rates = np.exp(fit.params["Intercept"] + fit.params["x"] * DATA.x)
    model = purereg.fit(DATA, "events ~ x + offset(log(u))", family="poisson")
    expected = [fit.params["x"] * (rates * DATA.u).mean(), rates.mean()]
    assert model.effects(DATA).column("estimate") == pytest.approx(expected)
    assert model.means(DATA, "u", at=5).column("estimate") == pytest.approx([5 * rates.mean()])


def test_a_spline_is_differentiated():
    fit = smf.ols("amount ~ x + I(x**2) + I(x**3)", DATA).fit()  # the span of bs(x, 3)
    check(purereg.fit(DATA, "amount ~ bs(x, 3)").effects(DATA), fit, [slope("x")])


def test_a_cubic_in_calendar_years_keeps_its_digits(backend):
    years = list(range(1990, 2021))
    y = [float((year * 7919) % 101) for year in years]
    data = {"year": years, "y": y}
    exact = Exact([[year**power for power in range(4)] for year in years], y)
    gradient = [power * sum(t ** (power - 1) for t in years) if power else 0 for power in range(4)]
    estimate = sum(g * b for g, b in zip(gradient, exact.beta)) / len(years)
    form = sum(a * b * v for a, row in zip(gradient, exact.inverse) for b, v in zip(gradient, row))
    residuals = [v - exact.predict([t**p for p in range(4)]) for t, v in zip(years, map(int, y))]
    error = root(form * sum(r * r for r in residuals) / (len(years) - 4)) / len(years)
    for formula in ("y ~ year + year^2 + year^3", "y ~ I(year^3) + I(year * year) + year"):
        (row,) = purereg.fit(data, formula, backend=backend).effects(data).rows
        assert [row["estimate"], row["std_error"]] == pytest.approx([estimate, error], rel=1e-10)


@settings(max_examples=15)
@given(st.integers(-140, 140), st.integers(-140, 140))
def test_effects_follow_the_units(of_x, of_y):
    fit = smf.ols("amount ~ x + I(x**2)", DATA).fit()
    gradient = np.array([0, 1, 2 * DATA.x.mean()])
    expected = np.array([gradient @ fit.params, np.sqrt(gradient @ fit.cov_params() @ gradient)])
    data = {"x": list(DATA.x * 10.0**of_x), "y": list(DATA.amount * 10.0**of_y)}
    (row,) = purereg.fit(data, "y ~ x + x^2").effects(data).rows
    found = [row["estimate"], row["std_error"]]
    assert found == pytest.approx(expected * 10.0 ** (of_y - of_x), rel=1e-9, abs=0)


def test_pairs_have_holms_p_values():
    fit = smf.ols("amount ~ g + x", DATA).fit()
    tests = fit.t_test("g[T.b], g[T.c], g[T.c] - g[T.b]")
    table = purereg.fit(DATA, "amount ~ g + x").means(DATA, "g", pairwise=True)
    assert table.column("contrast") == ["b - a", "c - a", "c - b"]
    assert table.column("ci_low") == pytest.approx(tests.conf_int()[:, 0])
    adjusted = sm.stats.multipletests(tests.pvalue, method="holm")[1]
    assert table.column("p_value") == pytest.approx(adjusted, rel=1e-7, abs=0)


def test_arrays_with_a_missing_value(backend):
    X, y = DATA[["x", "d"]].to_numpy(dtype=float), DATA.yes.to_numpy()
    margins = sm.Logit(y, sm.add_constant(X)).fit(disp=False).get_margeff(dummy=True)
    model = purereg.fit_arrays(X, y, family="binomial", backend=backend)
    for rows in (X, np.vstack([X, [np.nan, 1]])):
        table = model.effects(rows)
        assert table.column("estimate") == pytest.approx(margins.margeff)
        assert table.column("std_error") == pytest.approx(margins.margeff_se)
        assert model.effects(rows, "x1", by="x2").column("group") == ["0", "1"]


def test_a_number_that_is_0_or_1_only_in_these_rows_keeps_its_slope():
    table = purereg.fit(DATA, "amount ~ x").effects({"x": [0, 1]})
    assert table.column("contrast") == ["slope"]


def test_conditions():
    fit = smf.ols("amount ~ I(g == 'b') + x + I(x > 3) + I(z > 0)", DATA).fit()
    model = purereg.fit(DATA, "amount ~ I(g == 'b') + x + I(x > 3) + I(z > 0)")
    table = model.effects(DATA)
    assert table.column("contrast")[0] == "b - (other)"
    expected = [fit.params["I(g == 'b')[T.True]"], fit.params["x"], None]
    assert table.column("estimate") == pytest.approx(expected)
    assert "acts in steps" in table.notes[0]
    assert "also jumps with x" in table.notes[1]
    check(model.means(DATA, "z", at="-1,1"), fit, [mean("z", -1.0), mean("z", 1.0)])


def test_dates_and_codes():
    data = {"day": ["2024-01-01", "2024-01-03", "2024-01-04", "2024-01-09"], "y": [0, 4, 6, 16]}
    model = purereg.fit(data, "y ~ day")
    assert model.effects(data).column("estimate") == pytest.approx([2])
    (row,) = model.means(data, "day", at="2024-01-06").rows
    assert (row["value"], row["estimate"]) == ("2024-01-06", pytest.approx(10))
    table = purereg.fit(DATA, "amount ~ factor(site)").means(DATA, "site", at=[10.0, "2"])
    assert table.column("estimate") == pytest.approx(DATA.groupby("site").amount.mean()[[10, 2]])


def test_a_broken_dependency_is_said():
    data = DATA.assign(both=DATA.x + DATA.z)
    table = purereg.fit(data, "amount ~ x + z + both + u + g").effects(data, ["x", "both", "u"])
    expected = smf.ols("amount ~ x + z + u + g", data).fit().params["u"]
    assert table.column("estimate") == pytest.approx([None, None, expected])
    assert "break the dependency of both" in table.notes[0]


@pytest.mark.parametrize("options", [{}, {"alpha": 0.1}])
def test_an_unseen_combination_is_said(options):
    data = DATA[(DATA.g != "c") | (DATA.site == 2)]
    model = purereg.fit(data, "amount ~ g * factor(site)", **options)
    table = model.means(data, "g", by="site")
    assert [value is None for value in table.column("estimate")] == [False] * 5 + [True]
    assert "'g' (c, 10)" in table.notes[-1]


@pytest.mark.parametrize("link", ["logit", "probit", "cloglog"])
def test_a_level_with_one_outcome_is_said(link):
    data = DATA.assign(yes=DATA.yes.where(DATA.g != "c", 1))
    rest = data[data.g != "c"]
    model, of_rest = (
        purereg.fit(rows, "yes ~ x + g", family="binomial", link=link) for rows in (data, rest)
    )
    table = model.effects(data)
    assert table.rows[2]["estimate"] is None
    assert "only one outcome" in table.notes[-1]
    # Those rows' probability does not move.
    expected = of_rest.effects(rest, "x").rows[0]["std_error"] * len(rest) / len(data)
    assert table.rows[0]["std_error"] == pytest.approx(expected)


def test_only_rows_that_stay_in_a_level_with_one_outcome_are_noted():
    data = DATA.assign(yes=DATA.yes.where(DATA.g != "c", 1))
    model = purereg.fit(data, "yes ~ x + g", family="binomial")
    noted = f"In {(data.g == 'c').sum()} rows, the prediction is the only outcome"
    assert noted in model.means(data, "x", at=[2, 3], by="site").notes[0]
    assert not any("the prediction is" in note for note in model.means(data, "g").notes)


@pytest.mark.parametrize("by", [None, "site"])
def test_the_fits_condition_chooses_the_rows(by, tmp_path):
    model = purereg.fit(DATA, "amount ~ x + x^2", where="x > 2.5 & site == 2")
    inside = DATA[(DATA.x > 2.5) & (DATA.site == 2)]
    fit = smf.ols("amount ~ x + I(x**2)", inside).fit()
    DATA.to_csv(tmp_path / "all.csv", index=False)
    for data in (DATA, tmp_path / "all.csv"):
        table = model.effects(data, by=by)
        check(table, fit, [slope("x", inside)])
        assert f"{len(DATA) - len(inside)} rows outside the condition" in table.notes[0]
    table = model.effects(DATA[["x"]])
    check(table, fit, [slope("x")])
    assert "is not applied, as the data has no column 'site'" in table.notes[0]


@pytest.mark.parametrize("kind", [bool, int])
def test_a_column_that_stands_as_a_condition_has_two_values(kind):
    data = DATA.assign(d=DATA.d.astype(kind))
    table = purereg.fit(data, "amount ~ I(!d)").means(data, "d")
    assert table.column("estimate") == pytest.approx(DATA.groupby("d").amount.mean())


def test_an_infinite_slope_is_said():
    table = purereg.fit(DATA, "amount ~ sqrt(events)").effects(DATA)
    assert table.column("estimate") == [None]
    assert "not finite" in table.notes[0]


def test_a_penalized_model_has_estimates_alone():
    model = purereg.fit(DATA, "log(amount) ~ x", alpha=0.1)
    table = model.effects(DATA)
    assert table.column("estimate") == pytest.approx([model.coefficients["x"]])
    assert table.column("std_error") == [None]
    assert "scale of log(amount)" in table.notes[0]
    assert "no standard errors" in table.notes[1]


def test_rows_that_cannot_be_used_are_counted(write):
    model = purereg.fit({"x": [1, 2, 4, 5], "y": [1, 4, 16, 25]}, "y ~ x + x^2")
    path = write("x,k\n2,1\nNA,1\n4,1.0\n7,\n50,2\n60,2\n")
    table = model.effects(path, by="k", where="x < 55")
    assert table.column("group") == ["1", "2"]
    assert table.column("estimate") == pytest.approx([6, 100])
    assert "over 3 rows" in table.footer


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"of": "xx"}, "no input 'xx'"),
        ({"of": "amount"}, "no input 'amount'"),
        ({"of": "x"}, "Give the values"),
        ({"of": "x", "at": "high"}, "takes numbers"),
        ({"of": "x", "at": []}, "at least one"),
        ({"of": "x", "at": 1, "pairwise": True}, "from 2 to"),
        ({"of": "g", "at": "q"}, "has not seen the category 'q'"),
        ({"of": "u", "at": 0}, "no finite value"),
        ({"of": "g", "by": "nothing"}, "nothing"),
        ({"of": "g", "by": ["d"]}, "one column"),
        ({"of": "g", "level": 95}, "between 0 and 1"),
        ({"of": "g", "where": "x > 100"}, "no rows"),
    ],
)
def test_refusals(options, message):
    with pytest.raises(PureregError, match=message):
        purereg.fit(DATA, "amount ~ x + g + log(u)").means(DATA, **options)


def test_a_file_in_many_parts_on_cores_and_on_dask(tmp_path):
    distributed = pytest.importorskip("distributed")
    for part in range(4):
        DATA[part * 60 : part * 60 + 60].to_csv(tmp_path / f"part{part}.csv", index=False)
    fit = smf.logit(f"yes ~ {IN_PATSY}", DATA).fit(disp=False)
    model, files = purereg.fit(DATA, f"yes ~ {RIGHT}", family="binomial"), tmp_path / "part*.csv"
    check(model.effects(str(files), jobs=2), fit, EVERY_INPUT)
    with distributed.Client(processes=False, n_workers=1, dashboard_address=None) as client:
        check(model.effects(str(files), scheduler=client), fit, EVERY_INPUT)


def test_the_commands(tmp_path):
    data, path = tmp_path / "data.csv", tmp_path / "model.json"
    DATA.to_csv(data, index=False)
    invoke("fit", data, "amount ~ x + g", "-o", path)
    fit = smf.ols("amount ~ x + g", DATA).fit()
    printed = invoke("effects", path, data, "--of", "x", "--level", 0.8, "--json").stdout
    assert json.loads(printed)["rows"][0]["ci_low"] == pytest.approx(fit.conf_int(0.2)[0]["x"])
    printed = invoke("means", path, data, "--of", "x", "--at", "-1,2", "--at", 3, "--json").stdout
    assert [row["value"] for row in json.loads(printed)["rows"]] == [-1, 2, 3]
    assert invoke("means", path, data).exit_code == 2
