"""Linear regression and gradient descent on arrays."""

from importlib.util import find_spec

import numpy as np
import polars as pl
import polars_ds
from sklearn.linear_model import LinearRegression

import purereg
from generated import arrays
from harness import compare, of_estimator, values

SHAPES = [(100, 1), (1_000, 5), (30_000, 12), (5_000_000, 2), (3_000_000, 3), (2_000_000, 7)]
SHAPES += [(1_000_000, 20), (1_000_000, 50), (300_000, 90), (100_000, 200), (20_000, 1_000)]


def ours(X, y, backends=("numba", "numpy"), **options):
    return {
        name: lambda name=name: values(purereg.fit_arrays(X, y, backend=name, **options))
        for name in backends
    }


def linear_peers(X, y):
    """polars-ds gets its frame ready made."""
    frame = pl.DataFrame(X).with_columns(y=y)
    fit = polars_ds.lin_reg(*frame.columns[:-1], target="y", add_bias=True, singular_x_tol=0.0)
    peers = {
        "scikit-learn": lambda: of_estimator(LinearRegression().fit(X, y)),
        "polars-ds": lambda: np.roll(frame.select(fit).item(), 1),
    }
    if find_spec("sklearnex"):
        from sklearnex.linear_model import LinearRegression as Accelerated

        peers["intelex"] = lambda: of_estimator(Accelerated().fit(X, y))
    return peers


def shapes(_folder):
    for rows, width in SHAPES:
        X, y, _ = arrays(rows, width)
        peers, name = linear_peers(X, y), f"arrays {rows:,} × {width:,}"
        if rows <= 1000:
            compare(name, ours(X, y), {"scikit-learn": peers["scikit-learn"]})
        compare(name, ours(X, y), peers, 1.3 if width == 200 else 2)


def layouts(_folder):
    X, y, _ = arrays(1_000_000, 20)
    name, peer = "arrays 1,000,000 × 20", {"scikit-learn": linear_peers(X, y)["scikit-learn"]}
    compare(name, ours(X, y, ("numpy", "torch")), peer, {"numpy": 6, "torch": 2})
    forms = {"Fortran order": np.asfortranarray(X), "int64": (100 * X).astype("int64")}
    for form, inputs in forms.items():
        compare(f"{name}, {form}", ours(inputs, y), linear_peers(inputs, y))
    # The peers compute in float32 here, and keep about three digits.
    X, y = X.astype("float32"), y.astype("float32")
    compare(f"{name}, float32", ours(X, y), linear_peers(X, y), tolerance=1e-2)


def precision(_folder):
    for backend, rows in {"numba": 1_000_000, "numpy": 1_000_000, "python": 100_000}.items():
        X, y, _ = arrays(rows, 20)
        fast = ours(X, y, [backend])[backend]
        exact = ours(X, X @ np.arange(20.0) + 1e-8 * y, [backend])[backend]
        name = f"near-perfect fit, {rows:,} × 20"
        compare(name, {backend: exact}, {"its own fast pass": fast}, 0.1, tolerance=np.inf)


def descent(_folder):
    X, y, _ = arrays(20_000, 20)

    def textbook():
        means, ranges = X.mean(0), np.ptp(X, axis=0)
        Z, beta = np.asfortranarray(np.c_[np.ones(len(y)), (X - means) / ranges]), np.zeros(21)
        for _ in range(10_000):
            beta -= 0.5 * (Z.T @ (Z @ beta - y)) / len(y)
        return np.r_[beta[0] - beta[1:] @ (means / ranges), beta[1:] / ranges]

    targets = {"python": 3, "numpy": 30, "numba": 200}
    contenders = ours(X, y, targets, solver="gd", learning_rate=0.5)
    name = "10,000 descent iterations, 20,000 × 20"
    compare(name, contenders, {"NumPy loop": textbook}, targets, 1e-10)
