"""Every other feature, against the library that people use for it."""

import warnings
from functools import partial
from importlib.util import find_spec
from operator import itemgetter

import numpy as np
import statsmodels.api as sm
import statsmodels.formula.api as smf
from glum import GeneralizedLinearRegressor
from sklearn import linear_model, metrics
from sklearn.compose import make_column_transformer
from sklearn.preprocessing import OneHotEncoder

import purereg
from generated import arrays, frame
from harness import compare, of_estimator, values
from on_arrays import ours

BACKENDS = ("numba", "numpy")


def each(function):
    return {name: lambda name=name: function(name) for name in BACKENDS}


def logistic(_folder):
    """The peers run at their default tolerances, which give three or four digits."""
    X, _, y = arrays(1_000_000, 20)

    def fitted(estimator):
        return lambda: of_estimator(estimator.fit(X, y))

    peers = {
        f"scikit-learn {solver}": fitted(linear_model.LogisticRegression(C=np.inf, solver=solver))
        for solver in ("lbfgs", "newton-cholesky")
    }
    peers["glum"] = fitted(GeneralizedLinearRegressor(family="binomial", alpha=0))
    if find_spec("sklearnex"):
        from sklearnex.linear_model import LogisticRegression

        peers["intelex"] = fitted(LogisticRegression(C=1e12))
    name, order = "logistic, 1,000,000 × 20", np.argsort(y)
    plain = ours(X, y, family="binomial")
    compare(name, plain, peers, 7, 1e-2)
    by_class = ours(X[order], y[order], family="binomial")
    compare(f"{name}, sorted by class", by_class, {"unsorted": plain["numba"]}, 0.5)
    ridge = linear_model.LogisticRegression(C=1 / (1e-3 * len(y)), solver="newton-cholesky")
    contenders = ours(X, y, family="binomial", alpha=1e-3, standardize=False)
    compare(f"{name}, ridge", contenders, {"scikit-learn": fitted(ridge)}, tolerance=1e-2)
    descent = ours(X, y, family="binomial", solver="gd")
    compare(
        f"{name}, descent", descent, {"scikit-learn": peers["scikit-learn lbfgs"]}, tolerance=1e-2
    )
    X, y = X[:100_000], y[:100_000]
    searched = linear_model.LogisticRegressionCV(Cs=30, scoring="neg_log_loss")
    with warnings.catch_warnings(action="ignore"):
        contenders = ours(X, y, family="binomial", alpha="cv")
        name = "cross-validated logistic ridge, 100,000 × 20"
        compare(name, contenders, {"scikit-learn": fitted(searched)}, tolerance=3e-2)


def wide_logistic(_folder):
    """On correlated, uncentred columns lbfgs does not converge. On the others it is the fastest."""
    X, _, y = arrays(20_000, 300)
    generator = np.random.default_rng(2)
    plain = generator.normal(size=X.shape)
    outcomes = (generator.logistic(size=len(X)) < plain.sum(axis=1) / 15).astype(float)
    for name, inputs, response, solver in [
        ("logistic, 20,000 × 300", X, y, "newton-cholesky"),
        ("the same, independent standard columns", plain, outcomes, "lbfgs"),
    ]:
        peer = partial(
            linear_model.LogisticRegression(C=np.inf, solver=solver).fit, inputs, response
        )
        peers = {f"scikit-learn {solver}": lambda peer=peer: of_estimator(peer())}
        compare(name, ours(inputs, response, family="binomial"), peers, tolerance=1e-2)


def penalties(_folder):
    X, y, _ = arrays(1_000_000, 20)
    for name, options, estimator, target, tolerance in [
        ("ridge", {"alpha": 0.01}, linear_model.Ridge(0.01 * len(y)), 2, 1e-6),
        (
            "lasso",
            {"alpha": 0.01, "l1_ratio": 1},
            linear_model.Lasso(0.01, precompute=True),
            2,
            1e-3,
        ),
        ("cross-validated lasso", {"alpha": "cv", "l1_ratio": 1}, linear_model.LassoCV(), 20, 1e-2),
        ("cross-validated ridge", {"alpha": "cv"}, linear_model.RidgeCV(), 2, 1e-2),
    ]:
        peer = {"scikit-learn": lambda estimator=estimator: of_estimator(estimator.fit(X, y))}
        contenders = ours(X, y, standardize=False, **options)
        compare(f"{name}, 1,000,000 × 20", contenders, peer, target, tolerance)


def formulas(_folder):
    data = frame(1_000_000)
    clusters = {"cov_type": "cluster", "cov_kwds": {"groups": data.town.factorize()[0]}}
    for name, right, options, peer_options, target in [
        ("two categories", "town + kind + a + b + c + d", {}, {}, 10),
        ("curves", "a + I(a**2) + I(a**3) + b + I(b**2) + a:b", {}, {}, 2),
        ("weights", "a + b + c + d", {"weights": "w"}, {}, 2),
        ("HC3 errors", "a + b + c + d", {"errors": "hc3"}, {"cov_type": "HC3"}, 2),
        ("clustered errors", "a + b + c + d", {"cluster": "town"}, clusters, 2),
    ]:

        def own(backend, right=right, options=options):
            return list(
                purereg.fit(data, f"y ~ {right}", backend=backend, **options).std_errors.values()
            )

        def peer(right=right, options=options, peer_options=peer_options):
            model = (
                smf.wls(f"y ~ {right}", data, weights=data.w)
                if "weights" in options
                else smf.ols(f"y ~ {right}", data)
            )
            return model.fit(**peer_options).bse

        compare(f"1,000,000-row frame, {name}", each(own), {"statsmodels": peer}, target)


def small_frames(_folder):
    data = frame(200).assign(bought=arrays(200, 4)[2])
    for name, formula, family, peer in [
        ("numbers", "y ~ a + b + c + d", "gaussian", smf.ols),
        ("a category", "y ~ town + a + b", "gaussian", smf.ols),
        ("logistic", "bought ~ a + b + c + d", "binomial", smf.logit),
    ]:

        def own(backend, formula=formula, family=family):
            model = purereg.fit(data, formula, family=family, backend=backend)
            return list(model.std_errors.values())

        def errors(formula=formula, peer=peer):
            return peer(formula, data).fit(disp=False).bse

        compare(f"200-row frame, {name}", each(own), {"statsmodels": errors}, 3)


def many_levels(_folder):
    data = frame(1_000_000, levels=2_000)[["a", "b", "town", "y"]]

    def peer():
        encoder = make_column_transformer(("passthrough", ["a", "b"]), (OneHotEncoder(), ["town"]))
        return linear_model.LinearRegression().fit(encoder.fit_transform(data), data.y).coef_[:2]

    contenders = {
        name: lambda name=name: values(purereg.fit(data, backend=name))[1:3]
        for name in (*BACKENDS, "python")
    }
    name = "1,000,000-row frame, 2,000 levels"
    compare(name, contenders, {"scikit-learn": peer}, {"numba": 2, "python": 0}, 1e-4)


def applying(_folder):
    X, y, classes = arrays(1_000_000, 20)
    model, peer = (
        purereg.fit_arrays(X, y, backend="numba"),
        linear_model.LinearRegression().fit(X, y),
    )
    ols, design, name = sm.OLS(y, sm.add_constant(X)).fit(), sm.add_constant(X), "1,000,000 × 20"
    own = each(lambda backend: model.predict(X, backend=backend))
    compare(f"predict, {name}", own, {"scikit-learn": lambda: peer.predict(X)})
    own = each(lambda backend: model.predict(X, interval="prediction", backend=backend)["upper"])
    intervals = {"statsmodels": lambda: ols.get_prediction(design).conf_int(obs=True)[:, 1]}
    compare(f"prediction intervals, {name}", own, intervals)

    def peer_scores():
        predicted = peer.predict(X)
        measures = (metrics.root_mean_squared_error, metrics.mean_absolute_error)
        measures += (metrics.mean_absolute_percentage_error, metrics.r2_score)
        return [measure(y, predicted) for measure in measures]

    own = each(lambda backend: list(model.score(X, y, backend=backend).values())[2:6])
    compare(f"score, {name}", own, {"scikit-learn": peer_scores})
    own = each(lambda backend: model.diagnose(X, y, backend=backend)["cooks_distance"])
    influence = {"statsmodels": lambda: ols.get_influence().cooks_distance[0]}
    compare(f"diagnose, {name}", own, influence)
    classifier = purereg.fit_arrays(X, classes, family="binomial", backend="numba")
    logit = linear_model.LogisticRegression(C=np.inf, solver="newton-cholesky").fit(X, classes)

    def peer_class_scores():
        p = logit.predict_proba(X)[:, 1]
        ranking = metrics.roc_auc_score(classes, p)
        return [metrics.accuracy_score(classes, p > 0.5), metrics.log_loss(classes, p), ranking]

    measures = itemgetter("accuracy", "log_loss", "auc")
    own = each(lambda backend: measures(classifier.score(X, classes, backend=backend)))
    compare(f"score classes, {name}", own, {"scikit-learn": peer_class_scores}, tolerance=1e-4)
