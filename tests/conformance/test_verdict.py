"""What the runner reports, on a few of the cases."""

import json

import pytest
from click.testing import CliRunner

from purereg import Matrix, PythonBackend
from purereg.cli.backends import conformance
from purereg.conformance import cases, run, verdict_text
from purereg.conformance.calls import KERNELS
from purereg.conformance.vectors import vectors


@pytest.fixture(autouse=True)
def few_vectors(monkeypatch):
    chosen = [vector for vector in vectors() if vector["call"] in ("matmul", "normalize")]
    monkeypatch.setattr("purereg.conformance.case.vectors", lambda: chosen)


class Sloppy(PythonBackend):
    name = "sloppy"

    def normalize(self, matrix, centres, spreads):
        return super().normalize(matrix, centres, spreads) * 2.0


def answering(answer):
    return type("Odd", (Sloppy,), {"matmul": lambda self, a, b: answer(self)})()


def test_failure_gives_case_section_and_values():
    verdict = run(Sloppy())
    failure = next(f for f in verdict["failures"] if f["case"] == "normalize/one-entry/lists")
    assert failure["section"] == "3.10"
    assert failure["expected"].startswith(f"{3 / 7} ± ")
    assert failure["actual"].startswith(str(6 / 7))
    text, first = verdict_text(verdict), verdict["failures"][0]
    assert all(first[key] in text for key in ("case", "section", "expected", "actual"))
    assert "The sloppy backend does not conform" in text


def test_verdict_is_strict_json_and_repeats():
    backend = answering(lambda self: Matrix.full(1, 1, float("nan"), self))
    verdict = run(backend)
    assert json.loads(json.dumps(verdict, allow_nan=False)) == verdict == run(backend)
    assert verdict["conforms"] is False
    assert verdict["failed"] == len(verdict["failures"]) == len(cases()) - verdict["passed"]


def test_inherited_methods_are_named():
    verdict = run(Sloppy())
    assert set(KERNELS) - set(verdict["inherited"]) == {"normalize"}
    assert "Inherited from PythonBackend: stack, take, " in verdict_text(verdict)


@pytest.mark.parametrize("error", [ZeroDivisionError, SystemExit, MemoryError])
def test_exception_is_a_failed_case(error):
    def fail(_):
        raise error("out of\nluck")

    verdict = run(answering(fail))
    assert verdict["failures"][0]["actual"] == f"{error.__name__}: out of luck"
    assert "normalize/whole/lists" in verdict_text(verdict), "one fault must not hide another"


@pytest.mark.parametrize(
    ("answer", "actual"),
    [
        (lambda self: None, "None"),
        (lambda self: [[1.0]], "a list"),
        (lambda self: Matrix.zeros(2, 3, self), "2×3"),
        (lambda self: Matrix.wrap([[0.0]], (3, 2), self), "1 entries in 1 columns"),
        (lambda self: Matrix.full(3, 2, "text", self), "'text'"),
    ],
)
def test_malformed_result_is_described(answer, actual):
    assert run(answering(answer))["failures"][0]["actual"] == actual


def test_check_raises_an_assertion_for_pytest():
    case = next(case for case in cases() if str(case) == "normalize/one-entry/lists")
    assert case.check(PythonBackend()) is None
    with pytest.raises(AssertionError, match=r"normalize/one-entry/lists \(SPEC.md section 3.10\)"):
        case.check(Sloppy())


@pytest.mark.parametrize(("name", "status"), [("python", 0), (f"{__name__}:Sloppy", 1)])
def test_command_exits_by_the_verdict(name, status):
    result = CliRunner().invoke(conformance, ["--backend", name, "--json"])
    assert result.exit_code == status
    assert json.loads(result.stdout)["conforms"] is (status == 0)
