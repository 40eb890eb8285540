"""Making a vector's call, and naming what it returns."""

import operator
from collections.abc import Callable
from typing import Any

from purereg.algebra import Backend, Matrix, optional
from purereg.algebra.protocol import KERNELS
from purereg.api import fit, fit_arrays, normalize
from purereg.conformance.compare import Mismatch, Parts
from purereg.model.model import Model

Outputs = dict[str, Any]

_SEVERAL_OUTPUTS = {
    "unique": ("values", "codes"),
    "logistic": ("loss", "errors", "curvatures"),
    "derivatives": ("gradients", "hessians"),
    "descend": ("beta", "costs"),
    "sweep": ("beta", "settled"),
}
_OPERATORS: dict[str, Callable[..., Any]] = {
    "add": operator.add,
    "subtract": operator.sub,
    "multiply": operator.mul,
    "divide": operator.truediv,
    "power": operator.pow,
    "negative": lambda a, _: -a,
    "abs": lambda a, _: abs(a),
}


def perform(backend: Backend, call: str, arguments: dict[str, Any]) -> Outputs:
    if call in KERNELS or call in optional.DEFAULTS:
        return _kernel(backend, call, arguments)
    result = _CALLS[call](backend, **arguments)
    return result if isinstance(result, dict) else {"result": result}


def _kernel(backend: Backend, call: str, arguments: dict[str, Any]) -> Outputs:
    result = optional.kernel(backend, call)(*arguments.values())
    if call in ("precise_moments", "group_sums"):
        if not (isinstance(result, list) and result):
            raise Mismatch("the result", "a list of matrices", repr(result)[:60])
        _check_owner(backend, result)
        if arguments.get("precise", True):
            return {"sum": Parts(result)}
        if len(result) > 1:
            raise Mismatch("the number of matrices", "1", str(len(result)))
        return {"result": result[0]}
    names = _SEVERAL_OUTPUTS.get(call)
    if names and not (isinstance(result, tuple) and len(result) == len(names)):
        raise Mismatch("the result", f"({', '.join(names)})", f"a {type(result).__name__}")
    outputs = dict(zip(names, result)) if names else {"result": result}
    matrices = [x for name, x in outputs.items() if name not in ("loss", "costs", "settled")]
    _check_owner(backend, [] if result is None else matrices)
    return outputs


def _check_owner(backend: Backend, results: list[Any]) -> None:
    for result in results:
        if not isinstance(result, Matrix):
            raise Mismatch("the result", "a Matrix", f"a {type(result).__name__}", "2.3")
        if result.backend is not backend:
            raise Mismatch("the result's backend", "the one called", result.backend.name, "2.3")


def _new(backend: Backend, **given: Any) -> Matrix:
    ((how, values),) = given.items()
    matrix = Matrix(values) if how == "values" else getattr(Matrix, how)(*values)
    return matrix.on(backend)


def _index(_: Backend, a: Matrix, **selections: Any) -> Any:
    keys: Any = tuple(
        slice(key.get("start"), key.get("stop"), key.get("step")) if isinstance(key, dict) else key
        for key in selections.values()
    )
    return a[keys if len(keys) == 2 else keys[0]]


def _arithmetic(_: Backend, operation: str, a: Any, b: Any) -> Any:
    return _OPERATORS[operation](a, b) if operation in _OPERATORS else a.apply(operation, b)


def _read(_: Backend, a: Matrix) -> Outputs:
    lists = {"rows": a.tolist(), "columns": a.columns(), "diagonal": a.diagonal()}
    return {**lists, "length": len(a), "sum": a.sum()}


def _normalize(backend: Backend, a: Matrix) -> Outputs:
    return dict(zip(("normalized", "means", "ranges"), normalize(a, backend=backend)))


def _fit(backend: Backend, data: Any, formula: str, options: Any, new: Any = None) -> Outputs:
    model = fit(data, formula, backend=backend, jobs=1, **options)
    outputs = _described(model)
    if new and options.get("family") == "binomial":
        outputs["probabilities"] = list(model.predict_proba(new, backend=backend, jobs=1))
    elif new:
        outputs["predictions"] = list(model.predict(new, backend=backend, jobs=1))
    return outputs


def _fit_arrays(backend: Backend, X: Matrix, y: Matrix, options: Any) -> Outputs:
    return _described(fit_arrays(X, y, backend=backend, jobs=1, **options))


def _described(model: Model) -> Outputs:
    return model.to_dict() | {
        "terms": list(model.coefficients),
        "coefficients": list(model.coefficients.values()),
        "std_errors": list(model.std_errors.values()),
        "cost_history": model.cost_history,
    }


_CALLS: dict[str, Callable[..., Any]] = {
    "Matrix.new": _new,
    "Matrix.index": _index,
    "Matrix.transpose": lambda _, a: a.T,
    "Matrix.arithmetic": _arithmetic,
    "Matrix.matmul": lambda _, a, b: a @ b,
    "Matrix.solve": lambda _, a, b: a.solve(b),
    "Matrix.read": _read,
    "Matrix.equal": lambda _, a, b: a == b,
    "Matrix.normalize": _normalize,
    "fit": _fit,
    "fit_arrays": _fit_arrays,
}
