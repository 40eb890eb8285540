"""Whole jobs drawn at random: a table, a formula and options, with the model matrix written out."""

from typing import NamedTuple

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
from scipy.special import expit

MODELS = [
    *[{"family": "gaussian"}] * 4,
    {"family": "gaussian", "link": "log"},
    *({"family": "binomial", "link": link} for link in ("logit", "logit", "probit", "cloglog")),
    *({"family": family, "trials": "n"} for family in ("binomial", "quasibinomial")),
    *({"family": family} for family in ("poisson", "quasipoisson", "negbin", "gamma")),
    {"family": "tweedie", "power": 1.4},
    {"family": "multinomial"},
]
CONTAINERS = ["pandas", "polars", "arrow", "dict", "csv", "parquet"]
# Enough rows for each coefficient that separation is rare.
_ROWS_PER_COLUMN = 20


class Job(NamedTuple):
    table: pd.DataFrame
    formula: str
    options: dict
    container: str
    columns: pd.DataFrame  # of the model matrix, by coefficient, in the rows that are used
    absorbed: pd.DataFrame  # the indicators of the absorbed effects, likewise

    @property
    def used(self):
        return self.table.loc[self.columns.index]

    def contained(self, folder):
        if self.container in ("csv", "parquet"):
            path = folder / f"table.{self.container}"
            getattr(self.table, f"to_{self.container}")(path, index=False)
            return path
        if self.container == "dict":
            return self.table.to_dict("list")
        makers = {"pandas": pd.DataFrame, "polars": pl.from_pandas, "arrow": pa.table}
        return makers[self.container](self.table)


def draw_job(seed, most_rows, backends):
    generator = np.random.default_rng(seed)

    def pick(choices):
        return choices[generator.integers(len(choices))]

    rows = int(np.exp(generator.uniform(np.log(150), np.log(most_rows))))
    options = pick(MODELS) | {"backend": pick(backends)} | _method(pick)
    is_multinomial = options["family"] == "multinomial"
    room = min(rows // _ROWS_PER_COLUMN // 3, pick([2, 5, 50]))
    table, terms, columns = _inputs(generator, rows, room)
    signal = (columns - columns.mean()) / columns.std() @ generator.normal(size=columns.shape[1])
    eta = 0.7 * signal.to_numpy() / signal.std()
    if not is_multinomial and pick([False, False, True]):
        table["o"] = generator.normal(0, 0.3, rows)
        terms, eta = [*terms, "offset(o)"], eta + table["o"].to_numpy()
    if pick([False, True]):
        table["w"] = generator.integers(0, 40, rows) / 8
        options["weights"] = "w"
    table["n"], table["c"] = generator.integers(1, 9, rows), generator.integers(0, 25, rows)
    table["y"] = _response(generator, options, eta, table["n"])
    table.loc[generator.random(rows) < pick([0, 0.05]), "x0"] = np.nan
    formula, absorbed = "y ~ " + " + ".join(terms), pd.DataFrame({"all": np.ones(rows)})
    is_plain = not (is_multinomial or options.keys() & {"alpha", "solver", "cluster"})
    if is_plain and options.get("errors") in (None, "hc1") and pick([False, True]):
        effects = ["f", "t"][: pick([1, 2])]
        for name in effects:
            table[name] = generator.permutation(rows) % (1 + room)
        absorbed = absorbed.join(pd.get_dummies(table[effects].astype(str), drop_first=True))
        formula += " | " + " + ".join(effects)
    if is_multinomial and options.get("errors") in ("hc2", "hc3"):
        options["errors"] = "hc1"
    used = table["x0"].notna() & (table.get("w", 1) > 0)
    return Job(table, formula, options, pick(CONTAINERS), columns[used], absorbed[used])


def _method(pick):
    penalty = {"alpha": pick([1e-4, 0.03, "cv"]), "l1_ratio": pick([0, 0.5, 1])}
    errors = [{"errors": kind} for kind in ("hc1", "hc2", "hc3", "hac")]
    return pick([{}, {}, {}, penalty, penalty, {"solver": "gd"}, {"cluster": "c"}, *errors])


def _inputs(generator, rows, room):
    """Correlated numbers of any scale and centre, and maybe a curve, a category and its slopes."""
    width = generator.integers(1, room, endpoint=True)
    x = generator.normal(size=(rows, width)) + generator.normal(size=(rows, 1))
    x = (x + generator.choice([0, 30], width)) * 10.0 ** generator.integers(-3, 4, width)
    table = pd.DataFrame(x).add_prefix("x")
    terms, columns = list(table), table.copy()
    if generator.random() < 0.3:
        terms[0], columns["x0^2"] = "poly(x0, 2)", table["x0"] ** 2
    if generator.random() < 0.6:
        levels = generator.integers(2, 1 + room, endpoint=True)
        table["g"] = [f"L{code:02}" for code in generator.permutation(rows) % levels]
        indicators = pd.get_dummies(table["g"], drop_first=True, dtype=float)
        terms.append("g")
        columns = columns.join(indicators.rename(columns="g[{}]".format))
        if levels < 4 and generator.random() < 0.5:
            terms.append("x0:g")
            slopes = indicators.mul(table["x0"], axis=0)
            columns = columns.join(slopes.rename(columns="x0:g[{}]".format))
    return table, terms, columns


def _response(generator, options, eta, trials):
    family, mean = options["family"], np.exp(1 + eta.clip(max=3))
    if family == "multinomial":
        utilities = np.outer(eta, [0, 0.6, -0.6]) + generator.gumbel(size=(len(eta), 3))
        return np.array(["p", "q", "r"])[utilities.argmax(axis=1)]
    if family.endswith("binomial"):
        return generator.binomial(trials if "trials" in options else 1, expit(eta))
    if family == "gaussian":
        return (mean if "link" in options else eta) + generator.normal(size=len(eta))
    amounts = generator.gamma(2, mean / 2)
    return amounts if family == "gamma" else generator.poisson(amounts)
