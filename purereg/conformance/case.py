"""A case is one vector in one layout and trial. Whatever a backend does, it passes or fails."""

import warnings
from importlib.util import find_spec
from traceback import format_exception
from typing import NamedTuple

from purereg.algebra import Backend
from purereg.conformance.compare import Mismatch
from purereg.conformance.layouts import needs_numpy
from purereg.conformance.task import Task
from purereg.conformance.trials import TRIALS, Skipped
from purereg.conformance.vectors import Vector, vectors
from purereg.errors import PureregError, ShapeError, UsageError

Failure = dict[str, str]

_ERRORS: dict[str, type[Exception]] = {
    "data": PureregError,
    "shape": ShapeError,
    "usage": UsageError,
    "index": IndexError,
}
# The rule that each trial tests beyond the call's own.
_TRIAL_SECTIONS = {"again": "2.4", "threads": "2.5", "pickled": "2.6", "process": "2.6"}


class Case(NamedTuple):
    vector: Vector
    layout: str
    trial: str = "once"

    def __repr__(self) -> str:
        name = f"{self.call}/{self.vector['name']}/{self.layout}"
        return name if self.trial == "once" else f"{name}/{self.trial}"

    @property
    def call(self) -> str:
        """The kernel, the Matrix operation, `fit` or `fit_arrays`."""
        return str(self.vector["call"])

    @property
    def for_vectorized(self) -> bool:
        """Whether it is concurrent, or of a size that only compiled kernels can afford."""
        return self.trial == "threads" or self.vector.get("needs") == "vectorized"

    def check(self, backend: Backend) -> None:
        """Raise AssertionError if the backend fails. Its cause is any exception raised."""
        outcome = self.outcome(backend)
        if isinstance(outcome, Mismatch):
            raise AssertionError(failure_text(self.described(outcome))) from outcome.__cause__

    def failure(self, backend: Backend) -> Failure | None:
        """The first thing that the backend gets wrong, or None."""
        outcome = self.outcome(backend)
        return self.described(outcome) if isinstance(outcome, Mismatch) else None

    def outcome(self, backend: Backend) -> Mismatch | Skipped | None:
        """None for a pass."""
        try:
            # The verdict must not depend on the caller's filters.
            with warnings.catch_warnings():
                warnings.simplefilter("ignore")
                warnings.simplefilter("error", RuntimeWarning)
                self._verify(Task(backend, self.vector, self.layout))
        except (Mismatch, Skipped) as found:
            return found.with_traceback(None)  # whose frames would keep the inputs in memory
        except (Exception, SystemExit) as error:  # a backend is foreign code
            kind = _ERRORS.get(self.vector.get("error", ""))
            raised = f"{type(error).__name__}: {' '.join(str(error).split())[:300]}"
            mismatch = Mismatch("the call", kind.__name__ if kind else "a result", raised)
            mismatch.__cause__ = error
            return mismatch
        return None

    def described(self, mismatch: Mismatch, traceback: bool = False) -> Failure:
        failure = {
            "case": str(self),
            "section": mismatch.section
            or _TRIAL_SECTIONS.get(self.trial)
            or self.vector["section"],
            "what": mismatch.what,
            "expected": mismatch.expected,
            "actual": mismatch.actual,
        }
        if traceback and mismatch.__cause__:
            failure["traceback"] = "".join(format_exception(mismatch.__cause__))
        return failure

    def _verify(self, task: Task) -> None:
        if self.for_vectorized and not task.backend.vectorized:
            raise Skipped("for vectorized backends")
        if self.vector.get("needs") == "subnormals" and not keeps_subnormals(task.backend):
            raise Skipped("with subnormal numbers, which this backend says it takes for 0")
        if "error" not in self.vector:
            TRIALS[self.trial](task)
            return
        kind, arguments = _ERRORS[self.vector["error"]], task.arguments()
        try:
            task.call(arguments)
        except kind:
            return
        raise Mismatch("the call", kind.__name__, "a result")


def keeps_subnormals(backend: Backend) -> bool:
    return bool(getattr(backend, "subnormals", True))


def cases(arrays: bool | None = None) -> list[Case]:
    """Every case, less those with NumPy arrays as input if NumPy is absent.

    True gives them all regardless, and False only those that the built-in backend runs.
    """
    every = [
        Case(vector, layout, trial)
        for vector in vectors()
        for trial, layouts in {"once": vector["layouts"], **vector.get("trials", {})}.items()
        for layout in layouts
    ]
    if arrays or (arrays is None and find_spec("numpy")):
        return every
    plain = [case for case in every if not needs_numpy(case.layout)]
    return plain if arrays is None else [case for case in plain if not case.for_vectorized]


def failure_text(failure: Failure) -> str:
    text = (
        "{case} (SPEC.md section {section}): {what}\n  expected: {expected}\n  actual:   {actual}"
    ).format_map(failure)
    return f"{text}\n{failure['traceback'].rstrip()}" if "traceback" in failure else text
