"""Where descent should end, by exact arithmetic or by scikit-learn."""

import numpy as np
from sklearn.linear_model import ElasticNet, LogisticRegression, Ridge

from support import Exact


def optimum(X, y, family="gaussian", alpha=0, l1_ratio=0, standardize=True, intercept=True):
    if family == "gaussian" and not alpha:
        rows = [[1.0] * intercept + row for row in X.tolist()]
        return list(map(float, Exact(rows, y.tolist()).beta))
    if family == "binomial":
        solver = "saga" if l1_ratio else "newton-cholesky"
        strength = 1 / (alpha * len(y)) if alpha else np.inf
        peer = LogisticRegression(C=strength, l1_ratio=l1_ratio, solver=solver)
    else:
        peer = ElasticNet(alpha, l1_ratio=l1_ratio) if l1_ratio else Ridge(alpha * len(y))
    means, scales = X.mean(axis=0), X.std(axis=0) if standardize else 1
    peer.set_params(tol=1e-14, max_iter=10**5).fit((X - means) / scales, y)
    slopes = peer.coef_.ravel() / scales
    return [np.ravel(peer.intercept_)[0] - slopes @ means, *slopes]
