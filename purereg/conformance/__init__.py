"""Checks a backend against the vectors of spec/SPEC.md. It needs no test runner, and fits into one:

@pytest.mark.parametrize("case", purereg.conformance.cases(), ids=str)
def test_conforms(case):
    case.check(MyBackend())
"""

from purereg.conformance.case import Case, cases
from purereg.conformance.verdict import run, verdict_text

__all__ = ["Case", "cases", "run", "verdict_text"]
