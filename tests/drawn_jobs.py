"""Whole jobs drawn at random, for the sweep of answers here and that of times in benchmarks/."""

from dataclasses import dataclass, field

import dask.dataframe as dd
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
from scipy import sparse
from scipy.interpolate import BSpline
from scipy.special import expit

import purereg

MODELS = [
    *[{"family": "gaussian"}] * 5,
    {"family": "gaussian", "link": "log"},
    *({"family": "binomial", "link": link} for link in ("logit", "logit", "probit", "cloglog")),
    *({"family": family, "trials": "n"} for family in ("binomial", "quasibinomial")),
    *({"family": family} for family in ("poisson", "poisson", "quasipoisson", "negbin", "gamma")),
    {"family": "tweedie", "power": 1.4},
    {"family": "multinomial"},
]
CONTAINERS = [*["pandas", "polars"] * 3, *["arrow", "dict", "csv", "parquet"] * 2, "dask"]
ARRAYS = [*["array"] * 3, "sparse"]
CURVES = ["poly(x1, 2)", "log1p(abs(x1))", "ns(x1, 3)", "bs(x1, 4)"]
FEWEST_ROWS, MOST_ROWS, MOST_INPUTS, MOST_LEVELS = 50, 5_000_000, 20_000, 2_000
# Five million rows of six inputs, of which an oracle or a peer makes several copies.
MOST_CELLS = 30_000_000
# Enough rows for each coefficient that separation is rare.
_ROWS_PER_COLUMN = 25
# Of rows × coefficients²: what takes the python backend, and any other, a few seconds.
_PYTHON_WORK, _MOST_WORK = 1e6, 5e10


@dataclass
class Job:
    table: pd.DataFrame
    inputs: list
    options: dict
    container: str = "pandas"
    curve: str | None = None  # takes the place of x1
    categories: list = field(default_factory=list)
    has_interaction: bool = False  # of x1 and g
    effects: list = field(default_factory=list)

    @property
    def formula(self):
        terms = [self.curve or "x1", *self.inputs[1:], *self.categories]
        if self.has_interaction:
            terms.append("x1:g")
        if "o" in self.table:
            terms.append("offset(o)")
        sides = [" + ".join(names) for names in (terms, self.effects) if names]
        return "y ~ " + " | ".join(sides)

    def __str__(self):
        parts = [f"{len(self.table):,} × {len(self.inputs):,} {self.container}", self.curve]
        parts += [f"{self.table[name].nunique():,} levels" for name in self.categories]
        parts += [f"{self.table[name].nunique():,} absorbed" for name in self.effects]
        marks = {"x1:g": self.has_interaction, "offset": "o" in self.table}
        marks["gaps"] = self.table["x1"].hasnans
        parts += [mark for mark, applies in marks.items() if applies]
        parts += [f"{name}={value}" for name, value in self.options.items()]
        return ", ".join(filter(None, parts))

    def contained(self, folder):
        """The data as the user holds it."""
        table = self.table
        if self.container in ("csv", "parquet"):
            path = folder / f"table.{self.container}"
            getattr(pl.from_pandas(table), f"write_{self.container}")(path)
            return path
        makers = {
            "pandas": lambda: table,
            "polars": lambda: pl.from_pandas(table),
            "arrow": lambda: pa.table(table),
            "dict": lambda: table.to_dict("list"),
            "dask": lambda: dd.from_pandas(table, npartitions=3),
            "array": lambda: np.ascontiguousarray(table[self.inputs]),
            "sparse": lambda: sparse.csr_array(table[self.inputs].to_numpy()),
        }
        return makers[self.container]()

    def fit(self, data, backend):
        if self.container not in ARRAYS:
            return purereg.fit(data, self.formula, backend=backend, **self.options)
        sides = self.options.keys() & {"weights", "trials", "cluster"}
        columns = {side: self.table[self.options[side]].to_numpy() for side in sides}
        y = self.table["y"].to_numpy()
        return purereg.fit_arrays(data, y, backend=backend, **self.options | columns)

    def usable_rows(self):
        usable = self.table["x1"].notna() & (self.table.get("w", 1) > 0)
        return self.table if usable.all() else self.table[usable]

    def numbers(self, rows):
        """The model's columns by their printed names, apart from the constant and indicators."""
        columns = rows[self.inputs]
        if self.curve:
            curve = pd.DataFrame(_curve(self.curve, rows["x1"].to_numpy()), rows.index)
            columns = curve.join(columns.drop(columns="x1"))
        if self.has_interaction:
            levels = sorted(rows["g"].unique())[1:]
            slopes = {f"x1:g[{level}]": rows["x1"] * (rows["g"] == level) for level in levels}
            columns = columns.join(pd.DataFrame(slopes))
        return columns


def indicators(column):
    """A sparse matrix with a column for each level, and the levels."""
    codes, levels = pd.factorize(column, sort=True)
    return sparse.csr_array((np.ones(len(codes)), codes, np.arange(len(codes) + 1))), list(levels)


def _curve(term, x):
    if term.startswith("poly"):
        return {"x1": x, "x1^2": x**2}
    if term.startswith("log1p"):
        return {term: np.log1p(abs(x))}
    is_natural = term.startswith("ns")
    knots = np.pad(np.quantile(x, np.linspace(0, 1, 4 if is_natural else 3)), 3, "edge")
    splines = BSpline(knots, np.eye(len(knots) - 4)[:, 1:], 3)
    basis = splines(x)
    if is_natural:  # the combinations without curvature at the ends
        basis = basis @ np.linalg.qr(splines(knots[[0, -1]], nu=2).T, "complete").Q[:, 2:]
    return {f"{term}[{j + 1}]": column for j, column in enumerate(basis.T)}


class Draws(np.random.Generator):
    def pick(self, choices):
        return choices[self.integers(len(choices))]

    def chance(self, probability):
        return self.random() < probability

    def size(self, least, most, skew=1):
        """Uniform in the logarithm, or with a skew above 1 more often small."""
        return round(least * (max(most, least) / least) ** (self.random() ** skew))

    def codes(self, rows, levels, is_even):
        if is_even:
            return self.permutation(rows) % levels
        return (levels * self.random(rows) ** 2).astype(int)


def draw_job(seed, most_cells=MOST_CELLS):
    draws = Draws(np.random.PCG64(seed))
    options = draws.pick(MODELS) | _method(draws)
    if options["family"] == "multinomial" and options.get("errors") in ("hc2", "hc3"):
        options["errors"] = "hc1"
    rows, width = _shape(draws, options, most_cells)
    container = draws.pick(ARRAYS if draws.chance(0.25) else CONTAINERS)
    table = _inputs(draws, rows, width, container == "sparse")
    job = Job(table, list(table), options, container)
    useful = table.iloc[:, :10].to_numpy()
    signal = (useful - useful.mean(0)) / useful.std(0) @ draws.normal(size=useful.shape[1])
    eta = 0.7 * signal / signal.std()
    if container not in ARRAYS:
        eta += _add_terms(draws, job, most_cells)
    _add_sides(draws, job)
    table["y"] = _response(draws, options, eta, table.get("n", 1))
    _roughen(draws, job)
    return job


def draw_backend(seed, job):
    width = len(job.inputs) + sum(job.table[name].nunique() for name in job.categories)
    is_small = _passes(job.options) * _work(len(job.table), width + 3) < _PYTHON_WORK
    backends = ["numpy", "numba", "numba", "torch"]
    return Draws(np.random.PCG64([seed, 1])).pick(backends + (["python"] * 4 if is_small else []))


def _method(draws):
    penalty = {"alpha": draws.pick([1e-3, 0.03, "cv"]), "l1_ratio": draws.pick([0, 0.5, 1])}
    errors = [{"errors": kind} for kind in ("classical", "classical", "hc1", "hc2", "hc3", "hac")]
    return draws.pick([{}, {}, *[penalty] * 4, {"solver": "gd"}, *[{"cluster": "c"}] * 2, *errors])


def _passes(options):
    """Roughly, against those of a plain fit."""
    return 10 if options.get("alpha") == "cv" or "solver" in options else 1


def _work(rows, width):
    return rows * width * min(rows, width)


def _shape(draws, options, most_cells):
    """Only a penalty allows few rows for each column."""
    while True:
        rows = draws.size(FEWEST_ROWS, MOST_ROWS)
        width = draws.size(1, MOST_INPUTS, skew=1.5 if "alpha" in options else 2)
        is_determined = "alpha" in options or rows >= _ROWS_PER_COLUMN * width
        is_quick = _passes(options) * _work(rows, width) <= _MOST_WORK
        if is_determined and is_quick and _passes(options) * rows * width <= most_cells:
            return rows, width


def _inputs(draws, rows, width, is_sparse):
    """Correlated numbers of any scale and centre."""
    x = draws.normal(size=(rows, width)) + draws.pick([0.3, 1]) * draws.normal(size=(rows, 1))
    if is_sparse:
        x *= draws.random((rows, width)) < max(0.05, 20 / rows)
    else:
        x += draws.choice([0, 30], width)
    x *= 10.0 ** draws.integers(-3, 4, width)
    return pd.DataFrame(x, columns=[f"x{j + 1}" for j in range(width)])


def _add_terms(draws, job, most_cells):
    """Add what only a formula can have, and return its part of the linear predictor."""
    table, options, rows = job.table, job.options, len(job.table)
    has_classes = options["family"] == "multinomial"
    needs_leverages = options.get("errors") in ("hc2", "hc3")
    can_absorb = not (has_classes or needs_leverages or options.keys() & {"alpha", "solver"})
    room = rows // _ROWS_PER_COLUMN
    if room > 5 and draws.chance(0.3):
        job.curve = draws.pick(CURVES)
    if can_absorb and draws.chance(0.4):
        job.effects = ["f", "t", "u"][: draws.pick([1, 1, 2, 2, 3])]
    job.categories = ["g", "h"][: min(room // 4, draws.pick([0, 0, 1, 1, 2]))]
    # An oracle inverts a matrix of all levels by all, apart from those of the first effect.
    most = min(room // 2, MOST_LEVELS, (most_cells / _passes(options)) ** 0.5)
    eta = np.zeros(rows)
    for name in job.categories + job.effects:
        is_category = name in job.categories
        limit = rows // 5 if name == "f" else min(most, 10) if is_category and job.effects else most
        levels = draws.size(2, limit)
        codes = draws.codes(rows, levels, has_classes or needs_leverages or draws.chance(0.5))
        eta += draws.normal(0, 0.3, levels)[codes]
        table[name] = _labels(draws, codes, levels) if is_category else codes
    if job.categories and not job.curve and table["g"].nunique() < 4:
        job.has_interaction = draws.chance(0.5)
    if not has_classes and draws.chance(0.2):
        table["o"] = draws.normal(0, 0.3, rows)
        eta += table["o"].to_numpy()
    return eta


def _labels(draws, codes, levels):
    labels = pd.Categorical.from_codes(codes, [f"L{code:04}" for code in range(levels)])
    return pd.Series(labels).astype(draws.pick(["category", "str"]))


def _add_sides(draws, job):
    table, options, rows = job.table, job.options, len(job.table)
    if draws.chance(0.3):
        table["w"] = draws.integers(0, 40, rows) / 8
        options["weights"] = "w"
    if "trials" in options:
        table["n"] = draws.integers(1, 9, rows)
    if "cluster" in options:
        table["c"] = draws.integers(0, draws.size(10, rows // 5), rows)
        if job.effects and table["f"].nunique() >= 10 and draws.chance(0.5):
            options["cluster"] = "f"


def _roughen(draws, job):
    """Gaps, a long tail, rare events and rows in order, as real tables have them."""
    table, rows, last = job.table, len(job.table), job.inputs[-1]
    if draws.chance(0.3):
        table.loc[draws.random(rows) < 0.05, "x1"] = np.nan
    if job.container != "sparse" and draws.chance(0.15):
        table[last] = np.exp((table[last] - table[last].mean()) / table[last].std())
    can_be_zero = job.options["family"] not in ("gaussian", "gamma", "multinomial")
    if can_be_zero and rows > 1000 and draws.chance(0.15):
        table["y"] *= draws.random(rows) < 0.1
    if draws.chance(0.15):
        key = draws.pick(["y", last, *job.categories, *job.effects])
        job.table = table.sort_values(key, ignore_index=True)


def _response(draws, options, eta, trials):
    family, mean = options["family"], np.exp(1 + eta.clip(max=3))
    if family == "multinomial":
        utilities = np.outer(eta, [0, 0.6, -0.6]) + draws.gumbel(size=(len(eta), 3))
        return np.array(["p", "q", "r"])[utilities.argmax(axis=1)]
    if family.endswith("binomial"):
        return draws.binomial(trials, expit(eta))
    if family == "gaussian":
        return (mean if "link" in options else eta) + draws.normal(size=len(eta))
    amounts = draws.gamma(2, mean / 2)
    return amounts if family == "gamma" else draws.poisson(amounts)
