"""Penalties on many columns, against glmnet and scikit-learn."""

import shutil
import subprocess
import warnings
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from sklearn.linear_model import Lasso, LassoCV, RidgeCV

import purereg
from generated import arrays
from harness import compare, values
from on_features import each
from purereg.data.folds import deal

ROWS, USEFUL = 200, 10


def folds_of(rows):
    """Those of the default seed."""
    return np.array(list(deal([1] * 5, "0 folds", 0, rows)))


def wide_arrays(columns, rows=ROWS):
    """Independent columns, of which only the first few matter."""
    random = np.random.default_rng(0)
    X = random.normal(size=(rows, columns))
    return X, X[:, :USEFUL] @ np.linspace(1, 2, USEFUL) + random.normal(size=rows)


def ours(X, y, **options):
    """Each gives the slopes of the useful columns."""

    def fitted(backend):
        return values(purereg.fit_arrays(X, y, backend=backend, **options))[1 : USEFUL + 1]

    return each(fitted)


def penalties_of(X, y, **options):
    """Those that were tried, and the one that was chosen."""
    report = purereg.fit_arrays(X, y, backend="numba", **options).to_dict()
    path = report.get("cross_validation")
    return path["alphas"] if path else [report["alpha"]], report["alpha"]


@contextmanager
def glmnet(folder, X, y, **options):
    """As a peer, if it is installed, with the same penalties and folds. It has two digits."""
    if not has_glmnet():
        yield {}
        return
    alphas, chosen = penalties_of(X, y, **options)
    for name, array in {"X": X, "y": y, "folds": folds_of(len(y)), "alphas": alphas}.items():
        np.asarray(array, dtype=float).tofile(folder / name)
    script = Path(__file__).with_name("peers") / "glmnet.R"
    command = [
        "Rscript",
        script,
        folder,
        options.get("family", "gaussian"),
        str(options["l1_ratio"]),
    ]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as r:

        def fitted():
            print(alphas.index(chosen) + 1, file=r.stdin, flush=True)
            return list(map(float, r.stdout.readline().split()))

        yield {"glmnet": fitted}


def has_glmnet():
    command = ["Rscript", "-e", "library(glmnet)"]
    return shutil.which("Rscript") and not subprocess.run(command, capture_output=True).returncode


def wide_lasso(folder):
    options = {"alpha": "cv", "l1_ratio": 1}
    for columns in (2_000, 20_000):
        X, y = wide_arrays(columns)
        name = f"cross-validated lasso, {ROWS} × {columns:,}"
        with glmnet(folder, X, y, **options) as peers:
            tolerance = 2e-2 if peers else 0.1
            peers = peers or lasso_cv(X, y, penalties_of(X, y, **options)[0])
            compare(name, ours(X, y, **options), peers, 2, tolerance)


def wide_ridge(_folder):
    """RidgeCV leaves out one row at a time, from one standardization. Ours has one a fold."""
    X, y = wide_arrays(2_000)
    alphas = ROWS * np.array(penalties_of(X, y, alpha="cv")[0])
    peer = {"scikit-learn": standardized(RidgeCV(alphas), X, y)}
    compare(f"cross-validated ridge, {ROWS} × 2,000", ours(X, y, alpha="cv"), peer, 0.5, 0.2)


def wide_families(folder):
    X, y = wide_arrays(2_000)
    y = (y > 0) * 1.0
    for penalty, ratio in {"lasso": 1, "elastic net": 0.5, "ridge": 0}.items():
        options = {"alpha": "cv", "l1_ratio": ratio, "family": "binomial"}
        with glmnet(folder, X, y, **options) as peers:
            if peers:
                name = f"cross-validated logistic {penalty}, {ROWS} × 2,000"
                compare(name, ours(X, y, **options), peers, 1, 2e-2)


def many_columns(folder):
    """Coordinate descent is at its best on independent columns, few of which matter."""
    tables = {"correlated": arrays(2_000, 500)[:2], "independent": wide_arrays(500, 2_000)}
    for kind, (X, y) in tables.items():
        for name, alpha in {"lasso": 0.01 * y.std(), "cross-validated lasso": "cv"}.items():
            options = {"alpha": alpha, "l1_ratio": 1}
            if alpha == "cv":
                own = lasso_cv(X, y, penalties_of(X, y, **options)[0])
            else:
                own = {"scikit-learn": standardized(Lasso(alpha), X, y)}
            with glmnet(folder, X, y, **options) as peers:
                compare(f"{name}, 2,000 × 500, {kind}", ours(X, y, **options), peers | own, 2, 0.1)


def lasso_cv(X, y, alphas):
    folds = folds_of(len(y))
    splits = [(np.flatnonzero(f != folds), np.flatnonzero(f == folds)) for f in range(5)]
    return {"scikit-learn": standardized(LassoCV(alphas=alphas, cv=splits), X, y)}


def standardized(estimator, X, y):
    spreads = X.std(0)
    scaled = X / spreads

    def fitted():
        with warnings.catch_warnings(action="ignore"):  # at its defaults, it may not converge
            return (estimator.fit(scaled, y).coef_ / spreads)[:USEFUL]

    return fitted
