"""Running the cases on a backend, and putting the outcome into words."""

import os
from collections import Counter
from collections.abc import Sequence
from importlib.util import find_spec
from typing import Any

from purereg.algebra import Backend, PythonBackend
from purereg.algebra.protocol import KERNELS
from purereg.conformance.case import Case, Failure, cases, failure_text
from purereg.conformance.compare import Mismatch
from purereg.conformance.layouts import needs_numpy
from purereg.conformance.vectors import spec_version
from purereg.errors import UsageError, counted, option, quoted
from purereg.plugins import get_backend

_FAILURES_SHOWN = 10


def run(
    backend: Backend | str | None = None,
    *,
    device: str | None = None,
    only: str | Sequence[str] = (),
    fail_fast: bool = False,
    traceback: bool = False,
) -> dict[str, Any]:
    """The verdict, as `purereg conformance --json` prints it.

    `only` names the methods to check, `fail_fast` stops at the first failure, and `traceback`
    adds one to each failure that is an exception.
    """
    asked = os.environ.get("PUREREG_BACKEND") or "python" if backend is None else backend
    only = [only] if isinstance(only, str) else list(only or ())
    chosen = _chosen(only)
    backend = get_backend(asked, device)
    # The built-in backend never imports a numeric library, and neither does its check.
    built_in = type(backend) is PythonBackend
    arrays = not built_in and find_spec("numpy") is not None
    passed, failures, skipped = 0, list[Failure](), Counter[str]()
    for case in chosen:
        if failures and fail_fast:
            skipped["after the first failure"] += 1
        elif needs_numpy(case.layout) and not arrays:
            skipped["with NumPy arrays as input"] += 1
        elif (outcome := case.outcome(backend)) is None:
            passed += 1
        elif isinstance(outcome, Mismatch):
            failures.append(case.described(outcome, traceback))
        else:
            skipped[str(outcome)] += 1
    return {
        "conforms": not failures,
        "backend": asked if isinstance(asked, str) else str(backend.name),
        "spec_version": spec_version(),
        "only": only,
        "passed": passed,
        "failed": len(failures),
        "skipped": skipped.total(),
        "skipped_because": dict(skipped),
        "failures": failures,
        "inherited": [] if built_in else [name for name in KERNELS if _inherits(backend, name)],
    }


def verdict_text(verdict: dict[str, Any]) -> str:
    failures = verdict["failures"]
    lines = [failure_text(failure) + "\n" for failure in _most_telling(failures)]
    if len(failures) > len(lines):
        calls = Counter(failure["case"].partition("/")[0] for failure in failures)
        tally = ", ".join(f"{call} {count:,}" for call, count in calls.items())
        lines.append(f"Failures by call: {tally}. --json lists them all.")
    scope = f" in {', '.join(verdict['only'])}" if verdict["only"] else ""
    lines.append(
        f"The {verdict['backend']} backend {'does not conform' if failures else 'conforms'} to "
        f"specification {verdict['spec_version']}{scope}: "
        f"{counted(verdict['passed'], 'case')} passed, {verdict['failed']:,} failed."
    )
    if verdict["only"]:
        lines.append("Its other methods were not checked.")
    for reason, count in verdict["skipped_because"].items():
        lines.append(f"Not run: {counted(count, 'case')} {reason}.")
    if verdict["inherited"]:
        lines.append(f"Inherited from PythonBackend: {', '.join(verdict['inherited'])}.")
    return "\n".join(lines)


def _chosen(only: list[str]) -> list[Case]:
    """`Matrix` stands for all its operations."""
    every = cases(True)
    known = list(dict.fromkeys(case.call.partition(".")[0] for case in every))
    for name in only:
        if name not in known and not any(case.call == name for case in every):
            raise UsageError(
                f"There is no method named {quoted(name)}. "
                f"Give {option('only')} one of: {', '.join(known)}."
            )
    return [
        case for case in every if not only or case.call in only or case.call.split(".")[0] in only
    ]


def _most_telling(failures: list[dict[str, str]]) -> list[dict[str, str]]:
    """Each call's first failure, then each call's second, so that one fault hides no other."""
    seen, ranks = Counter[str](), []
    for position, failure in enumerate(failures):
        call = failure["case"].partition("/")[0]
        seen[call] += 1
        ranks.append((seen[call], position))
    return [failures[i] for i in sorted(i for _, i in sorted(ranks)[:_FAILURES_SHOWN])]


def _inherits(backend: Backend, name: str) -> bool:
    return getattr(getattr(backend, name), "__func__", None) is getattr(PythonBackend, name)
