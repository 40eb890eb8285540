"""The suite rejects every generated fault."""

import math

import pytest

from purereg.algebra.optional import DEFAULTS
from purereg.algebra.protocol import KERNELS
from purereg.conformance import cases

pytest.importorskip("numpy")

from faults import DIMENSIONS, Fault, Faulty, faults, shape_of


def cheapest_first(method):
    is_square = "moments" in method or method == "derivatives"

    def cost(case):
        arguments = case.vector["arguments"]
        shapes = [shape_of(arguments[dimension.argument]) for dimension in DIMENSIONS[method]]
        return sum(map(math.prod, shapes)) + (shapes[0][1] ** 2 if is_square else 0)

    return sorted((case for case in cases(True) if case.call == method), key=cost)


def first_failure(fault, candidates):
    backend = Faulty(fault)
    failures = (case.failure(backend) for case in candidates if fault.suspects(case))
    return next(filter(None, failures), None)


@pytest.mark.parametrize("method", [*KERNELS, *DEFAULTS])
def test_every_fault_is_rejected(method):
    candidates = cheapest_first(method)
    failures = {fault.name: first_failure(fault, candidates) for fault in faults(method)}
    assert [name for name, failure in failures.items() if failure is None] == []
    # A slip in the faulty kernel itself would be rejected too, and would prove nothing.
    assert {name: f["actual"] for name, f in failures.items() if f["what"] == "the call"} == {}


@pytest.mark.parametrize("method", [*KERNELS, *DEFAULTS])
def test_wrapper_without_a_fault_is_accepted(method):
    harmless = Fault(method, "none", lambda right, arguments: right(arguments))
    candidates = cheapest_first(method)
    short = [case for case in candidates if case.vector["name"].endswith("short")]
    assert {case.trial for case in short} == {"again", "threads", "pickled"}
    assert first_failure(harmless, candidates[:50] + short) is None
