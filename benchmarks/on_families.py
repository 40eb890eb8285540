"""Counts, amounts and several classes, and the questions that are asked of a model."""

import numpy as np
import pandas as pd
import statsmodels.api as sm
from glum import GeneralizedLinearRegressor
from sklearn import linear_model

import purereg
from generated import arrays
from harness import compare, of_estimator
from on_arrays import ours
from on_features import each


def families(_folder):
    """The peers run at their default tolerances, which give from one to four digits."""
    X, y, _ = arrays(1_000_000, 20)
    generator, means = np.random.default_rng(1), np.exp(0.4 * y - 1)
    for family, response, estimator in [
        ("poisson", generator.poisson(means).astype(float), linear_model.PoissonRegressor),
        ("gamma", generator.gamma(2, means / 2), linear_model.GammaRegressor),
    ]:
        estimators = {
            "scikit-learn": estimator(alpha=0, solver="newton-cholesky"),
            "glum": GeneralizedLinearRegressor(family=family, alpha=0),
        }
        peers = {
            name: lambda peer=peer, response=response: of_estimator(peer.fit(X, response))
            for name, peer in estimators.items()
        }
        compare(f"{family}, 1,000,000 × 20", ours(X, response, family=family), peers, 6, 1e-2)
    X = X[:200_000]
    classes = (0.3 * X[:, :5] + generator.gumbel(size=(len(X), 5))).argmax(axis=1)

    def against_first_class(solver):
        peer = linear_model.LogisticRegression(C=np.inf, solver=solver).fit(X, classes)
        table = np.c_[peer.intercept_, peer.coef_]
        return table[1:] - table[0]

    peers = {
        f"scikit-learn {solver}": lambda solver=solver: against_first_class(solver)
        for solver in ("lbfgs", "newton-cholesky")
    }
    compare("5 classes, 200,000 × 20", ours(X, classes, family="multinomial"), peers, 4, 0.1)


def effects(_folder):
    X, _, y = arrays(200_000, 20)
    data = pd.DataFrame(X).add_prefix("x").assign(y=y)
    model = purereg.fit(data, family="binomial", backend="numpy")
    peer = sm.Logit(y, sm.add_constant(X)).fit(disp=0)

    def own(backend):
        return model.effects(data, backend=backend).to_pandas()["std_error"]

    peers = {"statsmodels": lambda: peer.get_margeff().margeff_se}
    compare("logistic effects, 200,000 × 20", each(own), peers, 10, 1e-5)
