"""What the runner reports, on a few of the cases."""

import json

import pytest
from click.testing import CliRunner

from purereg import Matrix, PythonBackend
from purereg.algebra.protocol import KERNELS
from purereg.cli.backends import conformance
from purereg.conformance import cases, run, verdict_text
from purereg.conformance.vectors import vectors
from purereg.errors import UsageError


@pytest.fixture(autouse=True)
def few_vectors(monkeypatch):
    names = ("whole", "one-entry", "square", "no-rows", "short", "subnormal", "in-a-worker")
    calls = ("matmul", "normalize", "fit")
    chosen = [vector for vector in vectors() if vector["call"] in calls and vector["name"] in names]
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
    others = verdict["passed"] + verdict["skipped"]
    assert verdict["failed"] == len(verdict["failures"]) == len(cases(True)) - others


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
    assert json.loads(result.stdout)["backend"] == name


def test_only_runs_the_named_methods():
    verdict = run(Sloppy(), only="matmul")
    assert (verdict["conforms"], verdict["only"]) == (True, ["matmul"])
    assert verdict["passed"] + verdict["skipped"] == sum(c.call == "matmul" for c in cases(True))
    assert "in matmul" in verdict_text(verdict)
    assert "other methods were not checked" in verdict_text(verdict)
    assert not run(Sloppy(), only=["matmul", "normalize"])["conforms"]
    with pytest.raises(UsageError, match=r"no method named 'matmull'\. Give only= one of: matmul"):
        run(Sloppy(), only=["matmull"])


class Raising(PythonBackend):
    def matmul(self, a, b):
        raise KeyError("lost")


def test_command_stops_at_the_first_failure_and_shows_where():
    arguments = ["--backend", f"{__name__}:Raising", "--only", "matmul", "--only", "normalize"]
    plain = CliRunner().invoke(conformance, [*arguments, "--fail-fast"])
    assert plain.exit_code == 1
    assert "0 cases passed, 1 failed" in plain.stdout
    assert "Traceback" not in plain.stdout
    traced = CliRunner().invoke(conformance, [*arguments, "--traceback"])
    assert 'raise KeyError("lost")' in traced.stdout


def test_backend_that_cannot_be_pickled_conforms_with_a_note():
    class Local(PythonBackend):
        pass

    verdict = run(Local())
    assert verdict["conforms"]
    assert "1 case in a worker process, which this backend cannot" in verdict_text(verdict)


class Forgetful(PythonBackend):
    error = 1e-7

    def __init__(self):
        self.error = 0.0

    def __getstate__(self):
        return {}

    def normalize(self, *arguments):
        return super().normalize(*arguments) * (1 + self.error)


class SwitchedOn(PythonBackend):
    """Like a library whose precision is a setting of the whole process."""

    error = 1e-4

    def __init__(self):
        SwitchedOn.error = 0.0

    def moments(self, *arguments):
        return super().moments(*arguments) * (1 + self.error)


@pytest.mark.parametrize(
    ("kind", "case"),
    [(Forgetful, "normalize/short/own/pickled"), (SwitchedOn, "fit/in-a-worker/lists/process")],
)
def test_state_that_pickling_loses_is_found(kind, case):
    assert [(f["case"], f["section"]) for f in run(kind())["failures"]] == [(case, "2.6")]


class Flushing(PythonBackend):
    def normalize(self, matrix, centres, spreads):
        columns = [[x if abs(x) > 3e-308 else 0.0 for x in xs] for xs in matrix.columns()]
        return super().normalize(Matrix.wrap(columns, matrix.shape, self), centres, spreads)


def test_flushing_subnormals_must_be_declared():
    backend = Flushing()
    assert run(backend, only="normalize")["failures"][0]["case"] == "normalize/subnormal/lists"
    backend.subnormals = False
    verdict = run(backend, only="normalize")
    assert verdict["conforms"]
    assert "with subnormal numbers" in verdict_text(verdict)
