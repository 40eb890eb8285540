"""The functions that users call: `fit`, `fit_arrays`, `normalize` and `load`."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from functools import partial
from typing import TYPE_CHECKING, Any, overload

from purereg.access import Access
from purereg.algebra import PYTHON, Backend, Matrix
from purereg.data.chunk import Source
from purereg.data.sources import array_source, shared_format
from purereg.design.binding import Bound, side_kinds, straight_design
from purereg.errors import InexactCodes, UsageError, option
from purereg.fitting import fit_source
from purereg.model.applied import Applied
from purereg.model.model import Model
from purereg.model.saved import Finished
from purereg.opening import bound_table
from purereg.options import ACCESS, FIT, FitOptions, ReadingOptions
from purereg.options.declaration import signature
from purereg.output import FilePath
from purereg.plugins import get_backend

if TYPE_CHECKING:
    from purereg.groups.groups import Groups

_NOT_FOR_ARRAYS = (*ReadingOptions._fields, "test")


@overload
def fit(data: Any, formula: str | None = None, *, by: None = None, **keywords: Any) -> Model: ...
@overload
def fit(data: Any, formula: str | None = None, *, by: str, **keywords: Any) -> Groups: ...
def fit(data: Any, formula: str | None = None, **keywords: Any) -> Model | Groups:
    """Fit a formula such as `"log(price) ~ area + area^2 + town"` to a table.

    `data` is a file's name or a glob, a dict of columns, a list of dicts, or a pandas, polars,
    Arrow or Dask frame. Without a formula, the last column is fitted on all the others. The
    keywords are the options of `purereg fit --help`, as in `learning_rate=0.1`. With `by`, the
    result maps each group to its model.

    Raises PureregError, whose message gives the cause and the remedy.
    """
    own, others = FIT.split(keywords)
    options, access = FitOptions.of(own), Access.of(others).for_data(data)
    test, scorer = options.holdout.test, None
    if test is not None:
        data_format, test_format = shared_format(access.format, data, test)
        scorer = partial(_test_scores, test, access._replace(format=test_format, notes=()))
        access = access._replace(format=data_format)

    def attempt(access: Access) -> Model | Groups:
        with bound_table(data, formula, options, access) as (source, bound):
            return _fitted(source, bound, options, access.backend, scorer)

    return _with_exact_codes(attempt, access)


@overload
def fit_arrays(
    X: Any, y: Any, *, intercept: bool = True, by: None = None, **keywords: Any
) -> Model: ...
@overload
def fit_arrays(
    X: Any, y: Any, *, intercept: bool = True, by: Iterable[Any], **keywords: Any
) -> Groups: ...
def fit_arrays(X: Any, y: Any, *, intercept: bool = True, **keywords: Any) -> Model | Groups:
    """Fit y on the columns of X, which keep a frame's names, or else are x1, x2, ...

    X and y are nested lists, a Matrix, NumPy or Dask arrays, or tensors. Keywords such as `weights`
    and `cluster` have a value for each row. A row with NaN is left out and counted. For the rest,
    see `fit`.
    """
    for name in keywords.keys() & _NOT_FOR_ARRAYS:
        raise UsageError(f"{option(name)} is for `fit`, which reads tables.")
    own, others = FIT.split(keywords)
    options, access = FitOptions.of(own), Access.of(others).for_data(X)
    sides = options.sides
    columns = {"y": y} | {side.value: values for side, values in sides.items()}

    def attempt(access: Access) -> Model | Groups:
        inputs = array_source(X, columns)
        inputs.keep_names()
        response, *side_names = inputs.extra_names
        with access.opened(inputs, ()) as source:
            names = tuple(source.input_names)
            beside = side_kinds(source, dict(zip(sides, side_names)), access.cells.spells_codes)
            design = straight_design(names, response, bool(intercept), options.family, beside)
            source.whole = bool(names)
            return _fitted(source, Bound(design, {}, list(access.notes)), options, access.backend)

    return _with_exact_codes(attempt, access)


def normalize(
    X: Any, *, backend: str | Backend | None = None, device: str | None = None
) -> tuple[Matrix, list[float], list[float]]:
    """Mean normalization of each column: (x − mean) / (max − min), with the means and ranges.

    A constant column has range 0 and becomes zeros. A Matrix stays on its backend by default.
    """
    from purereg.algebra.normalize import mean_normalize
    from purereg.data.values import as_matrix

    matrix = as_matrix(X)
    own = None if matrix.backend is PYTHON else matrix.backend
    access = Access.of({"backend": backend, "device": device}, own).for_data(matrix)
    return mean_normalize(matrix.on(access.backend))


def load(
    path: FilePath, *, backend: str | Backend | None = None, device: str | None = None
) -> Model | Groups:
    """Open what was saved by `save` or `purereg fit -o`, with whichever backend."""
    from purereg.model.storage import holds_groups, read_document, single_model

    document, name = read_document(path)
    chosen = get_backend(backend, device) if backend or device else None
    if holds_groups(document):
        from purereg.groups.storage import from_document

        return from_document(document, name, chosen)
    return Model(Finished(single_model(document, name)), chosen)


def _with_exact_codes(
    attempt: Callable[[Access], Model | Groups], access: Access
) -> Model | Groups:
    """Identifiers are read as floats, which is quicker, unless some turn out too large for that."""
    try:
        return attempt(access)
    except InexactCodes:
        return attempt(access._replace(cells=access.cells._replace(spells_codes=True)))


def _fitted(
    source: Source,
    bound: Bound,
    options: FitOptions,
    backend: Backend,
    test: Callable[[Applied], dict[str, Any]] | None = None,
) -> Model | Groups:
    if options.groups.by is None:
        return fit_source(source, bound, options, backend, test)
    from purereg.groups.fitting import fit_groups

    return fit_groups(source, bound, options, backend, test)


def _test_scores(test: Any, access: Access, model: Applied) -> dict[str, Any]:
    return model._score(test, None, access)


vars(fit)["__text_signature__"] = signature(["data", "formula=None", "*"], [FIT, ACCESS])
vars(fit_arrays)["__text_signature__"] = signature(
    ["X", "y", "*", "intercept=True"], [FIT, ACCESS], without=_NOT_FOR_ARRAYS
)
