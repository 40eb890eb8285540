"""The functions that users call: `fit`, `fit_arrays`, `normalize` and `load`."""

from collections.abc import Sequence
from typing import Any, Literal

from purereg.access import Access
from purereg.algebra import Backend, Matrix
from purereg.algebra.normalize import mean_normalize
from purereg.data.chunk import Request
from purereg.data.sources import array_source
from purereg.data.values import as_matrix
from purereg.design.binding import Bound, bind, expected_names, straight_design
from purereg.errors import UsageError
from purereg.fitting import fit_source
from purereg.formula.parser import parse_formula
from purereg.model import Model
from purereg.options import Options, markers
from purereg.output import FilePath
from purereg.plugins import get_backend

Family = Literal["gaussian", "binomial"]
Solver = Literal["direct", "gd"]
Scaling = Literal["mean", "zscore", "none"]
Errors = Literal["classical", "hc1", "hc3"]


def fit(
    data: Any,
    formula: str | None = None,
    *,
    family: Family = "gaussian",
    positive: Any = None,
    weights: str | None = None,
    solver: Solver = "direct",
    learning_rate: float | None = None,
    iterations: int | None = None,
    tolerance: float | None = None,
    normalize: Scaling = "mean",
    alpha: float | Literal["cv"] | None = None,
    l1_ratio: float = 0.0,
    standardize: bool = True,
    folds: int | None = None,
    errors: Errors = "classical",
    cluster: str | None = None,
    level: float = 0.95,
    vif: bool = False,
    standardized: bool = False,
    test: Any = None,
    split: str | Sequence[float] | None = None,
    seed: int = 0,
    delimiter: str | None = None,
    decimal: str | None = None,
    thousands: str | None = None,
    encoding: str | None = None,
    skip: int | None = None,
    skip_lines: str | int | Sequence[str | int] | None = None,
    header: bool | None = None,
    sheet: str | None = None,
    na: str | float | Sequence[str | float] | None = None,
    date_format: str | None = None,
    backend: str | Backend | None = None,
    device: str | None = None,
    jobs: int | None = None,
    scheduler: Any = None,
) -> Model:
    """Fit a formula such as `"log(price) ~ area + area^2 + town"` to a table.

    data: a file's name or a glob, a dict of columns, a list of dicts, or a pandas, polars, Arrow
        or Dask frame. Without a formula, the last column is fitted on all the others.
    family, positive: "binomial" for two classes, and which of them counts as 1.
    weights: the column of precision weights.
    solver: "gd" for gradient descent, with learning_rate, iterations, tolerance and normalize.
    alpha: a penalty's strength, or "cv" to choose it, with l1_ratio, standardize and folds.
    errors, cluster, level: robust or clustered standard errors, and the level of intervals.
    vif, standardized: add variance inflation factors, or standardized coefficients.
    test, split, seed: score on other data, or on a share such as "80/20" that is held out.
    delimiter, decimal, encoding, skip, header, na, date_format: how to read a file.
    backend, device, jobs, scheduler: what does the arithmetic, and where.

    Raises PureregError, whose message gives the cause and the remedy.
    """
    options = _options(locals(), cluster is not None)
    for name, column in {"weights": weights, "cluster": cluster}.items():
        if not isinstance(column, str | None):
            raise UsageError(f"{name}= takes the name of a column of the data.")
    if test is not None and split is not None:
        raise UsageError("Give --test or --split, not both.")
    given: Any = {"delimiter": delimiter, "decimal": decimal, "encoding": encoding, "skip": skip}
    given |= {"header": header, "jobs": jobs, "scheduler": scheduler}
    given |= {"thousands": thousands, "skip_lines": skip_lines, "sheet": sheet}
    access = Access.of(given | {"backend": backend, "device": device})
    parsed = None if formula is None else parse_formula(formula)
    request = Request({}, markers(na), date_format)
    scorer = None if test is None else lambda model: model.score(test, **given)
    with access.opened(data, expected_names(parsed, weights, cluster)) as source:
        bound = bind(parsed, source, request, family == "binomial", weights, cluster)
        return fit_source(source, bound, options, access.backend, scorer)


def fit_arrays(
    X: Any,
    y: Any,
    *,
    intercept: bool = True,
    family: Family = "gaussian",
    positive: Any = None,
    weights: Any = None,
    solver: Solver = "direct",
    learning_rate: float | None = None,
    iterations: int | None = None,
    tolerance: float | None = None,
    normalize: Scaling = "mean",
    alpha: float | Literal["cv"] | None = None,
    l1_ratio: float = 0.0,
    standardize: bool = True,
    folds: int | None = None,
    errors: Errors = "classical",
    cluster: Any = None,
    level: float = 0.95,
    vif: bool = False,
    standardized: bool = False,
    split: str | Sequence[float] | None = None,
    seed: int = 0,
    backend: str | Backend | None = None,
    device: str | None = None,
    jobs: int | None = None,
    scheduler: Any = None,
) -> Model:
    """Fit y on the columns of X, which are named x1, x2, ...

    X and y are nested lists, a Matrix, NumPy or Dask arrays, or tensors. `weights` and `cluster`
    have a value for each row. A row with NaN is left out and counted. For the rest, see `fit`.
    """
    options = _options(locals(), cluster is not None)
    access = Access.of({"backend": backend, "device": device, "jobs": jobs, "scheduler": scheduler})
    optional = {"weights": weights, "cluster": cluster}
    extras = {"y": y, **{name: values for name, values in optional.items() if values is not None}}
    with access.opened(array_source(X, extras), ()) as source:
        design = straight_design(len(source.input_names), intercept, family == "binomial", *extras)
        source.whole = bool(source.input_names)
        return fit_source(source, Bound(design, {}, []), options, access.backend)


def normalize(
    X: Any, *, backend: str | Backend | None = None, device: str | None = None
) -> tuple[Matrix, list[float], list[float]]:
    """Mean normalization of each column: (x − mean) / (max − min), with the means and ranges.

    A constant column has range 0 and becomes zeros.
    """
    return mean_normalize(as_matrix(X).on(get_backend(backend, device)))


def load(
    path: FilePath, *, backend: str | Backend | None = None, device: str | None = None
) -> Model:
    """Open a model saved by `Model.save` or `purereg fit -o`, with whichever backend."""
    from purereg.results.storage import read_model

    saved = read_model(path)
    return Model(lambda: saved, get_backend(backend, device) if backend or device else None)


def _options(arguments: dict[str, Any], clustered: bool) -> Options:
    return Options._make(map(arguments.__getitem__, Options._fields)).checked(clustered)
