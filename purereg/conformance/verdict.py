"""Running every case on a backend, and putting the outcome into words."""

from collections import Counter
from typing import Any

from purereg.algebra import Backend, PythonBackend
from purereg.conformance.calls import KERNELS
from purereg.conformance.case import cases, failure_text
from purereg.conformance.vectors import spec_version
from purereg.errors import counted
from purereg.plugins import get_backend

_FAILURES_SHOWN = 10


def run(backend: Backend | str) -> dict[str, Any]:
    """The verdict, as `purereg conformance --json` prints it."""
    backend = get_backend(backend)
    # The built-in backend never imports a numeric library, and neither does its check.
    built_in = type(backend) is PythonBackend
    chosen = cases(False if built_in else None)
    failures = [failure for case in chosen if (failure := case.failure(backend))]
    return {
        "conforms": not failures,
        "backend": str(backend.name),
        "spec_version": spec_version(),
        "passed": len(chosen) - len(failures),
        "failed": len(failures),
        "skipped": len(cases(True)) - len(chosen),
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
    lines.append(
        f"The {verdict['backend']} backend {'does not conform' if failures else 'conforms'} to "
        f"specification {verdict['spec_version']}: "
        f"{counted(verdict['passed'], 'case')} passed, {verdict['failed']:,} failed."
    )
    if verdict["skipped"]:
        lines.append(f"Not run: {counted(verdict['skipped'], 'case')} with NumPy arrays as input.")
    if verdict["inherited"]:
        lines.append(f"Inherited from PythonBackend: {', '.join(verdict['inherited'])}.")
    return "\n".join(lines)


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
