"""Inference, robust errors, influence and scores against statsmodels, SciPy and scikit-learn."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from sklearn import metrics
from statsmodels.stats.outliers_influence import variance_inflation_factor

import purereg
from purereg import PureregError
from purereg.inference import distributions
from support import column, errors, houses, numbers, values

FRAME = pd.DataFrame(houses())
LINEAR, LOGISTIC = "price ~ town + area + age + town:area", "sold ~ town + area + age"
# statsmodels orders terms otherwise.
ORDER = ["Intercept", "town[T.Oslo]", "town[T.Tromsø]", "area", "age"]
ORDER += ["town[T.Oslo]:area", "town[T.Tromsø]:area"]


def near(expected, tolerance=1e-8):
    if isinstance(expected, pd.Series) and "Intercept" in expected:
        expected = expected[ORDER[: len(expected)]]
    return pytest.approx(np.asarray(expected), rel=tolerance, abs=1e-300)


def peer_linear(weights, **options):
    return smf.wls(LINEAR, FRAME, weights=FRAME[weights] if weights else 1.0).fit(**options)


def peer_logistic(weights=None, **options):
    frame = FRAME.assign(sold=(FRAME.sold == "yes") * 1.0)
    var_weights = FRAME[weights] if weights else None
    model = smf.glm(LOGISTIC, frame, family=sm.families.Binomial(), var_weights=var_weights)
    return model.fit(model.fit(tol=1e-14).params, tol=1e-14, **options)


@pytest.mark.parametrize("weights", [None, "w"])
def test_linear_inference(backend, weights):
    report = purereg.fit(FRAME, LINEAR, weights=weights, level=0.9, backend=backend).to_dict()
    peer = peer_linear(weights)
    assert column(report, "statistic") == near(peer.tvalues)
    assert column(report, "p_value") == near(peer.pvalues)
    assert column(report, "ci_low") == near(peer.conf_int(0.1)[0])
    keys = ["r_squared", "adj_r_squared", "f_statistic", "f_p_value", "log_likelihood", "aic"]
    # R counts the variance among the parameters, and statsmodels does not.
    expected = [
        peer.rsquared,
        peer.rsquared_adj,
        peer.fvalue,
        peer.f_pvalue,
        peer.llf,
        peer.aic + 2,
    ]
    assert [report[key] for key in keys] == near(expected)


def test_weighted_prediction_interval(backend):
    model = purereg.fit(FRAME, LINEAR, weights="w", backend=backend)
    peer = peer_linear("w").get_prediction(FRAME, weights=FRAME.w).summary_frame()
    assert model.predict(FRAME, interval="prediction").upper.to_numpy() == near(peer.obs_ci_upper)
    with pytest.raises(PureregError, match="no column 'w'"):
        model.predict(FRAME.drop(columns="w"), interval="prediction")


@pytest.mark.parametrize("weights", [None, "w"])
@pytest.mark.parametrize("kind", ["hc1", "hc3", "cluster"])
def test_robust_errors(backend, kind, weights):
    options = {"cluster": "street"} if kind == "cluster" else {"errors": kind}
    model = purereg.fit(FRAME, LINEAR, weights=weights, backend=backend, **options)
    groups = {"groups": FRAME.street.factorize()[0]} if kind == "cluster" else None
    peer = peer_linear(weights, cov_type=kind, cov_kwds=groups, use_t=True)
    assert errors(model) == near(peer.bse)
    assert list(model.p_values.values()) == near(peer.pvalues)
    assert model.to_dict()["f_statistic"] == near(peer.fvalue)
    bounds = model.predict(FRAME, interval="confidence")
    reach = peer.get_prediction(FRAME).se_mean * stats.t.ppf(0.975, 24 if groups else peer.df_resid)
    assert (bounds.upper - bounds.prediction).to_numpy() == near(reach)


@pytest.mark.parametrize("kind", ["hc1", "cluster"])
def test_robust_errors_do_not_depend_on_conditioning(backend, kind):
    X, y, _ = numbers(200, 2)
    X = np.round(X * 64) / 64
    options = {"cluster": np.arange(200) % 20} if kind == "cluster" else {"errors": kind}
    groups = {"groups": options["cluster"]} if kind == "cluster" else None
    peer = sm.OLS(y, sm.add_constant(X)).fit(cov_type=kind, cov_kwds=groups)
    blurred = np.column_stack([X[:, 0], X[:, 0] + X[:, 1] * 2.0**-30])
    model = purereg.fit_arrays(blurred, y, backend=backend, **options)
    assert model.std_errors["x2"] * 2.0**-30 == near(peer.bse[2])


def test_hc3_with_a_row_of_full_leverage_is_an_error():
    data = {"g": list("aaabbbc"), "y": [1, 2, 4, 3, 5, 4, 9]}
    with pytest.raises(PureregError, match="leverage 1"):
        purereg.fit(data, errors="hc3")


@pytest.mark.parametrize("weights", [None, "w"])
def test_logistic_inference(backend, weights):
    model = purereg.fit(FRAME, LOGISTIC, family="binomial", weights=weights, backend=backend)
    peer, report = peer_logistic(weights), model.to_dict()
    assert values(model) == near(peer.params)
    assert errors(model) == near(peer.bse)
    assert column(report, "p_value") == near(peer.pvalues)
    assert column(report, "odds_ratio") == near(np.exp(peer.params))
    found = [report[key] for key in ("deviance", "null_deviance", "aic")]
    assert found == near([peer.deviance, peer.null_deviance, peer.deviance + 10])
    table, expected = model.predict(FRAME, interval="confidence"), peer.get_prediction(FRAME)
    assert table.probability.to_numpy() == near(expected.predicted)
    assert table[["lower", "upper"]].to_numpy() == near(expected.conf_int())
    assert list(table.prediction) == ["yes" if p > 0.5 else "no" for p in expected.predicted]


def test_logistic_robust_errors(backend):
    options = {"family": "binomial", "backend": backend}
    hc0 = peer_logistic(cov_type="HC0").bse
    assert errors(purereg.fit(FRAME, LOGISTIC, errors="hc1", **options)) == near(
        hc0 * (240 / 235) ** 0.5
    )
    peer = peer_logistic(cov_type="cluster", cov_kwds={"groups": FRAME.street.factorize()[0]})
    assert errors(purereg.fit(FRAME, LOGISTIC, cluster="street", **options)) == near(peer.bse)


@pytest.mark.parametrize("family", ["gaussian", "binomial"])
def test_influence(backend, family):
    linear = family == "gaussian"
    model = purereg.fit(FRAME, LINEAR if linear else LOGISTIC, family=family, backend=backend)
    peer = smf.ols(LINEAR, FRAME).fit() if linear else peer_logistic()
    found, influence = model.diagnose(FRAME), peer.get_influence()
    assert found.residual.to_numpy() == near(peer.resid if linear else peer.resid_response)
    assert found.leverage.to_numpy() == near(influence.hat_matrix_diag)
    assert found.cooks_distance.to_numpy() == near(influence.cooks_distance[0])


def test_inflation_and_standardized_coefficients(backend):
    formula = "price ~ area + area^2 + age"
    report = purereg.fit(FRAME, formula, vif=True, standardized=True, backend=backend).to_dict()
    X = np.column_stack([FRAME.area, FRAME.area**2, FRAME.age])
    expected = [variance_inflation_factor(sm.add_constant(X), j) for j in (1, 2, 3)]
    assert column(report, "vif")[1:] == near(expected)
    peer = sm.OLS(stats.zscore(FRAME.price), stats.zscore(X)).fit()
    assert column(report, "standardized")[1:] == near(peer.params)


@pytest.mark.parametrize("formula", ["y ~ x + g", "y ~ g + x - 1", "y ~ g + x + h", "y ~ g - 1"])
@pytest.mark.parametrize("kind", ["classical", "hc3"])
def test_category_with_many_levels(backend, formula, kind):
    generator = np.random.default_rng(0)
    frame = pd.DataFrame({"x": generator.normal(50, 1, 600), "y": generator.normal(size=600)})
    frame["g"], frame["h"] = (
        [f"g{i % 60:02}" for i in range(600)],
        generator.choice(["u", "v"], 600),
    )
    model = purereg.fit(frame, formula, errors=kind, backend=backend)
    peer = smf.ols(formula, frame).fit(cov_type="HC3" if kind == "hc3" else "nonrobust", use_t=True)
    names = {
        n: n.replace("[T.", "[").replace("Intercept", "(Intercept)") for n in peer.params.index
    }
    assert model.coefficients == pytest.approx(peer.params.rename(names).to_dict(), rel=1e-8)
    assert model.std_errors == pytest.approx(peer.bse.rename(names).to_dict(), rel=1e-8)
    expected = peer.get_prediction(frame).conf_int()[:, 1]
    assert model.predict(frame, interval="confidence").upper.to_numpy() == near(expected)


@pytest.mark.parametrize(
    ("formula", "dropped"), [("y ~ z + g + x", "g[g59]"), ("y ~ g + z + x", "z")]
)
def test_term_that_is_constant_within_many_levels(backend, formula, dropped):
    generator, level = np.random.default_rng(1), np.arange(300) % 60
    frame = pd.DataFrame({"g": [f"g{i:02}" for i in level], "z": generator.normal(size=60)[level]})
    frame["x"], frame["y"] = generator.normal(size=(2, 300))
    model, peer = purereg.fit(frame, formula, backend=backend), smf.ols("y ~ g + x", frame).fit()
    assert model.to_dict()["aliased"] == [dropped]
    assert model.std_errors["x"] == near(peer.bse["x"])
    assert model.predict(frame).to_numpy() == near(peer.fittedvalues)


def test_scores_on_both_scales(backend):
    model, new = (
        purereg.fit(FRAME, "log(price) ~ area + town", backend=backend),
        pd.DataFrame(houses(90, 1)),
    )
    predicted = smf.ols("np.log(price) ~ area + town", FRAME).fit().predict(new)
    scores = model.score(new)
    for found, pair in [
        (scores, (np.log(new.price), predicted)),
        (scores["original_scale"], (new.price, np.exp(predicted))),
    ]:
        assert found["rmse"] == near(metrics.root_mean_squared_error(*pair))
        assert found["mae"] == near(metrics.mean_absolute_error(*pair))
        assert found["mape"] == near(metrics.mean_absolute_percentage_error(*pair))
        assert found["r_squared"] == near(metrics.r2_score(*pair))
    assert model.predict_table(new).prediction_price.to_numpy() == near(np.exp(predicted))


@pytest.mark.parametrize("weights", [None, "w"])
def test_class_scores_with_ties(backend, weights):
    model = purereg.fit(
        FRAME, "sold ~ town + age", family="binomial", weights=weights, backend=backend
    )
    scores, actual, p = model.score(FRAME), FRAME.sold == "yes", model.predict_proba(FRAME)
    options = {"sample_weight": FRAME[weights] if weights else None}
    assert scores["auc"] == near(metrics.roc_auc_score(actual, p, **options))
    assert scores["log_loss"] == near(metrics.log_loss(actual, p, **options))
    assert scores["accuracy"] == near(metrics.accuracy_score(actual, p > 0.5, **options))
    cells = list(scores["confusion_matrix"].values())[:4]
    assert cells == near(metrics.confusion_matrix(actual, p > 0.5, **options).ravel())


degrees = st.one_of(st.integers(1, 300), st.integers(300, 10**7))


@given(st.floats(0, 35), degrees, st.floats(0.01, 0.9999))
def test_t_distribution(t, df, level):
    assert distributions.two_sided_p(t, df) == near(2 * stats.t.sf(t, df))
    assert distributions.critical_value(level, df) == near(stats.t.isf((1 - level) / 2, df))
    assert distributions.critical_value(level, None) == near(stats.norm.isf((1 - level) / 2))


@given(st.floats(0, 3), st.integers(1, 300), degrees)
def test_f_and_chi_squared_distributions(ratio, df1, df2):
    assert distributions.f_tail(ratio, df1, df2) == near(stats.f.sf(ratio, df1, df2))
    assert distributions.chi_squared_tail(ratio * df1, df1) == near(stats.chi2.sf(ratio * df1, df1))


@pytest.mark.parametrize("weight", [1e-170, 1e155])
@pytest.mark.parametrize("kind", ["hc1", "hc3"])
def test_robust_errors_do_not_depend_on_the_scale_of_the_weights(kind, weight):
    model = purereg.fit(FRAME.assign(w=FRAME.w * weight), LINEAR, weights="w", errors=kind)
    assert errors(model) == near(peer_linear("w", cov_type=kind).bse)


def test_an_infinite_chi_squared_has_no_tail():
    assert distributions.chi_squared_tail(float("inf"), 3) == 0
