"""Absorbed effects and large categories, against the libraries that are made for them."""

import shutil
import subprocess
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pyfixest
from glum import GeneralizedLinearRegressor
from pyfixest import LsmrDemeaner

import purereg
from harness import compare, values
from on_features import each

ROWS = 1_000_000
SLOPES = ["x1", "x2", "x3"]
RIGHT = "x1 + x2 + x3 | worker + firm"


def panel(worker, firm):
    """Three inputs that are correlated with the effects, and a response of each kind."""
    generator = np.random.default_rng(0)
    effects = sum(0.3 * generator.normal(size=own.max() + 1)[own] for own in (worker, firm))
    X = generator.normal(size=(len(worker), 3)) + effects[:, None]
    signal = X @ [0.3, -0.2, 0.1] + effects
    return pd.DataFrame(X, columns=SLOPES).assign(
        worker=worker,
        firm=firm,
        y=signal + generator.normal(size=len(worker)),
        visits=generator.poisson(np.exp(signal)),
        left=(generator.logistic(size=len(worker)) < signal).astype(int),
    )


def at_random(rows, workers, firms):
    generator = np.random.default_rng(1)
    return panel(generator.integers(0, workers, rows), generator.integers(0, firms, rows))


def seldom_moving():
    """100,000 workers in a chain of 5,000 firms, with 5% of the rows at a neighbouring one."""
    worker = np.arange(ROWS) // 10
    moves = np.random.default_rng(1).choice([-1, 0, 1], ROWS, p=[0.025, 0.95, 0.025])
    return panel(worker, np.clip(worker // 20 + moves, 0, 4_999))


def by_purereg(data, response, backend, **options):
    model = purereg.fit(data, f"{response} ~ {RIGHT}", backend=backend, **options)
    return [*values(model), *model.std_errors.values()]


def by_pyfixest(fit, data, response, **options):
    model = fit(f"{response} ~ {RIGHT}", data, lean=True, **options)
    return [*model.coef(), *model.se()]


@contextmanager
def fixest(data, folder):
    """A function that makes a call in an R that holds the data already, or None without R."""
    if not shutil.which("Rscript"):
        yield None
        return
    data.to_csv(folder / "panel.csv", index=False)
    command = ["Rscript", Path(__file__).with_name("peers") / "fixest.R", folder / "panel.csv"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as r:

        def call(text):
            print(text, file=r.stdin, flush=True)
            return list(map(float, r.stdout.readline().split()))

        yield call


def absorbed_effects(folder):
    data, name = at_random(ROWS, 50_000, 1_000), "1,000,000 rows, 50,000 and 1,000 levels"
    fits = {"gaussian": ("y", "feols"), "poisson": ("visits", "fepois")}
    with fixest(data, folder) as in_r:
        for family, (response, function) in fits.items():
            own = each(partial(by_purereg, data, response, family=family, cluster="worker"))
            fit, errors = getattr(pyfixest, function), {"CRV1": "worker"}
            peers = {"pyfixest": partial(by_pyfixest, fit, data, response, vcov=errors)}
            if in_r:
                call = f"{function}({response} ~ {RIGHT}, data, cluster = ~worker)"
                peers["fixest"] = partial(in_r, call)
            compare(f"{name}, {family}, clustered", own, peers, tolerance=1e-5)
    data = seldom_moving()
    lsmr = partial(by_pyfixest, pyfixest.feols, data, "y", vcov="iid", demeaner=LsmrDemeaner())
    own = each(partial(by_purereg, data, "y"))
    compare("100,000 workers who seldom move", own, {"pyfixest, LSMR": lsmr}, tolerance=1e-5)


def large_categories(_folder):
    data = at_random(300_000, 300, 30).astype({"worker": "category", "firm": "category"})
    X = data[[*SLOPES, "worker", "firm"]]

    def own(backend):
        formula = "left ~ x1 + x2 + x3 + worker + firm"
        model = purereg.fit(data, formula, family="binomial", backend=backend)
        return [model.coefficients[name] for name in SLOPES if model.std_errors[name]]

    def peer():
        estimator = GeneralizedLinearRegressor(family="binomial", alpha=0, drop_first=True)
        return estimator.fit(X, data.left).coef_[:3]

    compare("logistic, 300,000 rows, 300 and 30 levels", each(own), {"glum": peer}, 3, 1e-3)
