"""Cross-validated penalties on more columns than rows, against glmnet and scikit-learn."""

import shutil
import subprocess
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from sklearn.linear_model import LassoCV, RidgeCV

import purereg
from harness import compare, values
from on_features import each
from purereg.data.folds import deal

ROWS, USEFUL = 200, 10
FOLDS = np.array(list(deal([1] * 5, "0 folds", 0, ROWS)))  # those of the default seed


def wide_arrays(columns):
    random = np.random.default_rng(0)
    X = random.normal(size=(ROWS, columns))
    return X, X[:, :USEFUL] @ np.linspace(1, 2, USEFUL) + random.normal(size=ROWS)


def ours(X, y, **options):
    """Each gives the slopes of the useful columns."""

    def fitted(backend):
        model = purereg.fit_arrays(X, y, alpha="cv", backend=backend, **options)
        return values(model)[1 : USEFUL + 1]

    return each(fitted)


@contextmanager
def glmnet(folder, X, y, alphas, chosen):
    for name, array in {"X": X, "y": y, "folds": FOLDS, "alphas": alphas}.items():
        np.asarray(array, dtype=float).tofile(folder / name)
    command = ["Rscript", Path(__file__).with_name("peers") / "glmnet.R", folder]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as r:

        def cross_validated():
            print(alphas.index(chosen) + 1, file=r.stdin, flush=True)
            return list(map(float, r.stdout.readline().split()))

        yield cross_validated


def has_glmnet():
    command = ["Rscript", "-e", "library(glmnet)"]
    return shutil.which("Rscript") and not subprocess.run(command, capture_output=True).returncode


def wide_lasso(folder):
    """The peer gets the same penalties and folds. At its default tolerance it has two digits."""
    for columns in (2_000, 20_000):
        X, y = wide_arrays(columns)
        report = purereg.fit_arrays(X, y, alpha="cv", l1_ratio=1, backend="numba").to_dict()
        alphas, contenders = report["cross_validation"]["alphas"], ours(X, y, l1_ratio=1)
        name = f"cross-validated lasso, {ROWS} × {columns:,}"
        if has_glmnet():
            with glmnet(folder, X, y, alphas, report["alpha"]) as peer:
                compare(name, contenders, {"glmnet": peer}, 2, 2e-2)
        else:
            folds = [(np.flatnonzero(f != FOLDS), np.flatnonzero(f == FOLDS)) for f in range(5)]
            peer = standardized(LassoCV(alphas=alphas, cv=folds), X, y)
            compare(name, contenders, {"scikit-learn": peer}, 2, 0.1)


def wide_ridge(_folder):
    """RidgeCV leaves out one row at a time, from one standardization. Ours has one a fold."""
    X, y = wide_arrays(2_000)
    report = purereg.fit_arrays(X, y, alpha="cv", backend="numba").to_dict()
    alphas = ROWS * np.array(report["cross_validation"]["alphas"])
    peer = {"scikit-learn": standardized(RidgeCV(alphas), X, y)}
    compare(f"cross-validated ridge, {ROWS} × 2,000", ours(X, y), peer, 0.5, 0.2)


def standardized(estimator, X, y):
    spreads = X.std(0)
    scaled = X / spreads
    return lambda: (estimator.fit(scaled, y).coef_ / spreads)[:USEFUL]
