"""Several classes, thresholds and class measures; and levels that have only one outcome."""

import mpmath as mp
import numpy as np
import pytest
import statsmodels.api as sm
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import expit, logit
from sklearn import metrics

import likelihoods
import purereg
from purereg import PureregError
from purereg.errors import Separation, UsageError
from support import as_csv, errors, invoke, values


def votes(seed=0, rows=90, classes=3, outlier=1.0, centre=0.0):
    generator = np.random.default_rng(seed)
    x, g = generator.normal(size=rows).round(2), np.arange(rows) // classes % 2
    scores = np.outer(x, np.arange(classes)) * 0.7 + generator.gumbel(size=(rows, classes))
    y = scores.argmax(1)
    y[: 2 * classes], x[: 2 * classes] = np.arange(2 * classes) % classes, g[: 2 * classes]
    x[-1] *= outlier
    weights = generator.uniform(0.5, 3, rows).round(1)
    return {
        "x": x + centre,
        "g": np.array(list("ab"))[g],
        "w": weights,
        "y": np.array(list("ABCD"))[y],
    }


def design(data):
    return np.column_stack([np.ones(len(data["x"])), data["x"], data["g"] == "b"])


def exact_multinomial(data, guess, ridge=0):
    """Newton's method in 80 digits. Gives coefficients, their covariance and the rows' scores."""
    rows, actual = design(data).tolist(), np.unique(data["y"], return_inverse=True)[1]
    size, outputs = len(guess), len(guess) // 3
    spreads = [0, *(np.cov(c, aweights=data["w"], ddof=0) for c in design(data).T[1:])] * outputs
    with mp.workdps(likelihoods.DIGITS):
        beta, penalty = (
            mp.matrix(guess),
            mp.diag([ridge * data["w"].sum() * float(s) for s in spreads]),
        )
        for _ in range(3):
            hessian, scores = penalty.copy(), []
            for row, own, weight in zip(rows, actual, data["w"].tolist()):
                odds = [mp.exp(mp.fdot(row, beta[3 * a : 3 * a + 3])) for a in range(outputs)]
                p = [value / (1 + sum(odds)) for value in odds]
                scores.append(
                    mp.matrix(
                        [weight * ((own == a + 1) - p[a]) * x for a in range(outputs) for x in row]
                    )
                )
                for i, j in np.ndindex(size, size):
                    curvature = p[i // 3] * ((i // 3 == j // 3) - p[j // 3])
                    hessian[i, j] += weight * curvature * row[i % 3] * row[j % 3]
            inverse = likelihoods.inverted(hessian)
            beta += inverse * (sum(scores[1:], scores[0]) - penalty * beta)
        influences = np.array([list(map(float, inverse * score)) for score in scores])
    return np.array(list(map(float, beta))), np.array(inverse.tolist(), float), influences


def multinomial(data, **options):
    return purereg.fit(data, "y ~ x + g", family="multinomial", weights="w", **options)


@settings(max_examples=5)
@given(
    st.builds(
        votes,
        st.integers(0, 999),
        st.just(40),
        st.integers(2, 4),
        st.sampled_from([1, 1e4]),
        st.sampled_from([0, 1e6]),
    )
)
def test_multinomial_has_10_digits(backend, data):
    model = multinomial(data, backend=backend)
    beta, covariance, _ = exact_multinomial(data, values(model))
    deviations = np.sqrt(covariance.diagonal())
    assert max(abs(values(model) - beta) / np.maximum(abs(beta), deviations)) < 1e-10
    assert errors(model) == pytest.approx(deviations, rel=1e-10)


DATA = votes()


def test_multinomial_robust_errors_ridge_and_descent(backend):
    guess = values(multinomial(DATA))
    beta, _, influences = exact_multinomial(DATA, guess)
    robust = np.sqrt((influences**2).sum(0) * 90 / 84)
    assert errors(multinomial(DATA, errors="hc1", backend=backend)) == pytest.approx(
        robust, rel=1e-10
    )
    sums = influences.reshape(9, 10, -1).sum(0)
    clustered = multinomial(DATA | {"c": np.arange(90) % 10}, cluster="c", backend=backend)
    assert errors(clustered) == pytest.approx(
        np.sqrt((sums**2).sum(0) * 10 / 9 * 89 / 84), rel=1e-10
    )
    assert values(multinomial(DATA, solver="gd", backend=backend)) == pytest.approx(beta, rel=1e-6)
    ridge = multinomial(DATA, alpha="cv", backend=backend)
    expected = exact_multinomial(DATA, values(ridge), ridge.to_dict()["alpha"])[0]
    assert values(ridge) == pytest.approx(expected, rel=1e-10)


def test_multinomial_lasso_meets_its_optimality_conditions():
    beta = np.reshape(values(multinomial(DATA, alpha=0.08, l1_ratio=1)), (2, 3))
    X, share = design(DATA), DATA["w"] / DATA["w"].sum()
    odds = np.exp(X @ beta.T)
    residuals = (DATA["y"][:, None] == ["B", "C"]) - odds / (1 + odds.sum(1, keepdims=True))
    pulls = (residuals.T * share) @ X
    bounds = 0.08 * np.sqrt(share @ (X - share @ X) ** 2) * np.ones((2, 1))
    assert (beta == 0).any()
    assert pulls[beta != 0] == pytest.approx((bounds * np.sign(beta))[beta != 0], abs=1e-12)
    assert (abs(pulls) <= bounds + 1e-12).all()


def test_multinomial_predictions_scores_and_diagnostics(backend, tmp_path):
    X, codes = design(DATA), np.unique(DATA["y"], return_inverse=True)[1]
    expected = sm.MNLogit(codes, X).fit(disp=0, tol=1e-14)
    purereg.fit(DATA, "y ~ x + g", family="multinomial").save(tmp_path / "model.json")
    model, p = purereg.load(tmp_path / "model.json", backend=backend), expected.predict(X)
    assert [(t["class"], t["name"]) for t in model.to_dict()["terms"]][2:4] == [
        ("B", "g[b]"),
        ("C", "(Intercept)"),
    ]
    assert model.to_dict()["aic"] == pytest.approx(expected.aic, rel=1e-10)
    assert model.predict(DATA) == ["ABC"[c] for c in p.argmax(1)]
    assert np.transpose(list(model.predict_proba(DATA).values())) == pytest.approx(p, rel=1e-9)
    # The delta method, on the log odds of the first row's class A against the others.
    gradient = np.kron(-p[0, 1:] / p[0, 1:].sum(), X[0])
    reach = 1.959963984540054 * np.sqrt(gradient @ expected.cov_params() @ gradient)
    upper = model.predict(DATA, interval="confidence")["upper_A"][0]
    assert upper == pytest.approx(expit(logit(p[0, 0]) + reach), rel=1e-8)
    scores, predicted = model.score(DATA), p.argmax(1)
    assert (
        scores["confusion_matrix"]["counts"] == metrics.confusion_matrix(codes, predicted).tolist()
    )
    rates = metrics.precision_recall_fscore_support(
        codes, predicted, average="macro", zero_division=0
    )
    assert [scores[key] for key in ("precision", "recall", "f1")] == pytest.approx(rates[:3])
    assert scores["log_loss"] == pytest.approx(metrics.log_loss(codes, p), rel=1e-10)
    found = model.diagnose(DATA)
    assert found["probability"] == pytest.approx(p[np.arange(90), codes], rel=1e-9)
    assert sum(found["leverage"]) == pytest.approx(3)


@pytest.mark.parametrize("threshold", [0.2, 0.7])
def test_threshold(backend, threshold):
    data = DATA | {"y": DATA["y"] == "C"}
    model = purereg.fit(data, "y ~ x + g", family="binomial", backend=backend)
    chosen = sm.Logit(data["y"], design(data)).fit(disp=0).predict() >= threshold
    assert model.predict(data, threshold=threshold) == chosen.tolist()
    scores = model.score(data, threshold=threshold)
    rates = metrics.precision_recall_fscore_support(data["y"], chosen, average="binary")
    assert [scores[key] for key in ("precision", "recall", "f1")] == pytest.approx(rates[:3])
    with pytest.raises(UsageError, match="threshold="):
        multinomial(DATA).predict(DATA, threshold=threshold)


# Level a, the baseline, has only 1s. Once its rows are gone, level q has only 0s.
RARE = {
    "x": [1, 2, 3, 4, 5, 6, 2, 5, 1, 3, 4, 2],
    "g": list("bbbcccbcaabc"),
    "h": list("ppppppppqpqq"),
    "y": [0, 1, 0, 1, 0, 1, 1, 0, 1, 1, 0, 0],
}


@pytest.mark.parametrize("solver", ["direct", "gd"])
def test_levels_with_one_outcome_are_set_aside(backend, solver, tmp_path):
    fitted = purereg.fit(RARE, family="binomial", solver=solver, backend=backend)
    fitted.save(tmp_path / "model.json")
    model = purereg.load(tmp_path / "model.json", backend=backend)
    rest = np.column_stack([np.ones(8), RARE["x"][:8], np.array(RARE["g"][:8]) == "c"])
    expected, report = sm.Logit(RARE["y"][:8], rest).fit(disp=0, tol=1e-14), model.to_dict()
    assert (report["separated"], report["n_used"]) == (["g[a]", "h[q]"], 8)
    assert list(model.coefficients) == ["(Intercept)", "x", "g[c]"]
    assert values(model) == pytest.approx(expected.params, rel=1e-6 if solver == "gd" else 1e-10)
    with pytest.warns(UserWarning, match="In 4 rows, the prediction is the only outcome"):
        assert model.predict_proba(RARE) == pytest.approx(
            [*expected.predict(), 1, 1, 0, 0], rel=1e-5
        )
    assert model.score(RARE)["log_loss"] == pytest.approx(-expected.llf / 12)
    assert model.score(RARE | {"y": [1] * 12})["log_loss"] is None
    assert np.isnan(model.diagnose(RARE)["leverage"]).tolist() == [False] * 8 + [True] * 4


@pytest.mark.parametrize("family", ["poisson", "negbin", "multinomial"])
def test_such_levels_in_other_families(family):
    y = DATA["y"] if family == "multinomial" else np.arange(90) ** 2 % 11
    only = "C" if family == "multinomial" else 0
    data = {"x": [*DATA["x"], 1, 2], "g": [*DATA["g"], "c", "c"], "y": [*y, only, only]}
    model = purereg.fit(data, family=family)
    without = purereg.fit({name: column[:90] for name, column in data.items()}, family=family)
    assert (model.to_dict()["separated"], model.coefficients) == (
        ["g[c]"],
        pytest.approx(without.coefficients),
    )
    with pytest.warns(UserWarning, match=r"g\[c\]"):
        assert model.predict({"x": [0.5], "g": ["c"]}) == [only]


def test_a_category_that_tells_all_the_classes_is_still_an_error():
    with pytest.raises(Separation, match="separated by g:"):
        purereg.fit({"x": [1, 2, 3, 4], "g": list("aabb"), "y": [0, 0, 1, 1]}, family="binomial")


CROPS = {"soil": list("ccccss"), "crop": list("rroooo"), "y": [10.1, 9.7, 14.2, 13.8, 6.3, 5.9]}


@pytest.mark.parametrize("options", [{}, {"alpha": 0.1}])
@pytest.mark.parametrize("crops", ["rroooo", "oorrrr"])
def test_an_unseen_combination_is_like_an_unseen_category(backend, options, crops):
    model = purereg.fit(
        CROPS | {"crop": list(crops)}, "y ~ soil * crop", backend=backend, **options
    )
    new = {"soil": ["c", "s"], "crop": [crops[0]] * 2, "y": [1.0, 2.0]}
    with pytest.raises(PureregError, match=f"row 2, .*soil 's' and crop '{crops[0]}'"):
        model.predict(new)
    assert np.isnan(model.predict(new, unknown="empty")).tolist() == [False, True]
    assert model.score(new)["n_used"] == 1


def test_a_row_that_breaks_a_dependency_gets_a_note(write, tmp_path):
    celsius = np.array([1.1, 7.3, 12.9, 20.2, 31.7])
    data = {"c": celsius, "f": celsius * 1.8 + 32, "y": [1, 3, 2, 5, 4]}
    model = tmp_path / "model.json"
    purereg.fit(data).save(model)
    assert invoke("predict", model, write("c,f\n100,212\n-40.5,-40.9\n")).stderr == ""
    broken = invoke("predict", model, write(as_csv({"c": [100, 10], "f": [212, 50.01]})))
    assert "In 1 row, the dependency for which a term was dropped (f)" in broken.stderr
