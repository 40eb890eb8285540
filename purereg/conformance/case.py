"""A case is one vector in one layout. Whatever a backend does with it, it passes or fails."""

import warnings
from array import array
from functools import partial
from importlib.util import find_spec
from typing import Any, NamedTuple

from purereg.algebra import Backend, Matrix
from purereg.conformance.calls import perform
from purereg.conformance.compare import Mismatch, compare
from purereg.conformance.layouts import WITHOUT_NUMPY, laid_out
from purereg.conformance.vectors import Vector, decoded, vectors
from purereg.errors import PureregError, ShapeError, UsageError

Failure = dict[str, str]

_ERRORS: dict[str, type[Exception]] = {
    "data": PureregError,
    "shape": ShapeError,
    "usage": UsageError,
    "index": IndexError,
}


class Case(NamedTuple):
    vector: Vector
    layout: str

    def __repr__(self) -> str:
        return f"{self.call}/{self.vector['name']}/{self.layout}"

    @property
    def call(self) -> str:
        """The kernel, the Matrix operation, `fit` or `fit_arrays`."""
        return str(self.vector["call"])

    def check(self, backend: Backend) -> None:
        """Raise AssertionError unless the backend passes. Its cause is any exception raised."""
        if mismatch := self._mismatch(backend):
            raise AssertionError(failure_text(self._described(mismatch))) from mismatch.__cause__

    def failure(self, backend: Backend) -> Failure | None:
        """The first thing that the backend gets wrong, or None."""
        mismatch = self._mismatch(backend)
        return self._described(mismatch) if mismatch else None

    def _described(self, mismatch: Mismatch) -> Failure:
        return {
            "case": str(self),
            "section": mismatch.section or self.vector["section"],
            "what": mismatch.what,
            "expected": mismatch.expected,
            "actual": mismatch.actual,
        }

    def _mismatch(self, backend: Backend) -> Mismatch | None:
        try:
            # The verdict must not depend on the caller's filters.
            with warnings.catch_warnings():
                warnings.simplefilter("ignore")
                warnings.simplefilter("error", RuntimeWarning)
                self._verify(backend)
        except Mismatch as found:
            return found
        except (Exception, SystemExit) as error:  # a backend is foreign code
            kind = _ERRORS.get(self.vector.get("error", ""))
            raised = f"{type(error).__name__}: {' '.join(str(error).split())[:300]}"
            mismatch = Mismatch("the call", kind.__name__ if kind else "a result", raised)
            mismatch.__cause__ = error
            return mismatch
        return None

    def _verify(self, backend: Backend) -> None:
        arguments = decoded(self.vector["arguments"], partial(laid_out, backend, self.layout))
        if "error" in self.vector:
            kind = _ERRORS[self.vector["error"]]
            try:
                perform(backend, self.call, arguments)
            except kind:
                return
            raise Mismatch("the call", kind.__name__, "a result")
        before = _snapshot(arguments)
        outputs = perform(backend, self.call, arguments)
        for name, argument in arguments.items():
            if _snapshot(argument) != before[name]:
                raise Mismatch(f"the argument {name}", "unchanged", "changed by the call", "2.4")
        for name, expected in self.vector["outputs"].items():
            compare(name, outputs[name], expected)


def cases(arrays: bool | None = None) -> list[Case]:
    """Every case. Those with NumPy arrays as input are included by default if NumPy is there."""
    arrays = find_spec("numpy") is not None if arrays is None else arrays
    return [
        Case(vector, layout)
        for vector in vectors()
        for layout in vector["layouts"]
        if arrays or layout in WITHOUT_NUMPY
    ]


def failure_text(failure: Failure) -> str:
    return (
        "{case} (SPEC.md section {section}): {what}\n  expected: {expected}\n  actual:   {actual}"
    ).format_map(failure)


def _snapshot(value: Any) -> Any:
    """A copy that compares bit by bit, so that NaN equals itself."""
    if isinstance(value, Matrix):
        return value.shape, [array("d", column).tobytes() for column in value.columns()]
    if isinstance(value, dict):
        return {key: _snapshot(item) for key, item in value.items()}
    return list(map(_snapshot, value)) if isinstance(value, list) else repr(value)
