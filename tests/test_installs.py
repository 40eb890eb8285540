"""The main job, run outside the checkout, from each way of installing."""

import json
import os
import shutil
import subprocess
import sys
import venv

import pytest

from support import ROOT

FORMULA = "price ~ area * town + age"


def run(*command, folder, check=True):
    options = {"capture_output": True, "encoding": "utf-8", "timeout": 900}
    result = subprocess.run(list(map(str, command)), cwd=folder, **options)
    assert not (check and result.returncode), result.stderr
    return result


def main_job(program, folder, *options):
    shutil.copy(ROOT / "examples" / "houses.csv", folder)
    fit = ["fit", "houses.csv", FORMULA, "-o", "m.json", "--json", *options]
    report = json.loads(run(*program, *fit, folder=folder).stdout)
    predict = ["predict", "m.json", "houses.csv", "--interval", "prediction", *options]
    assert len(run(*program, *predict, folder=folder).stdout.splitlines()) == 241
    assert report["r_squared"] > 0.9
    return report["backend"]


@pytest.fixture(scope="module")
def sources(tmp_path_factory):
    """A wheel built from the source distribution, and a git repository of the same files."""
    folder = tmp_path_factory.mktemp("sources")
    run(sys.executable, "-m", "build", "--no-isolation", "-o", folder, ROOT, folder=folder)
    found = {"wheel": next(folder.glob("*.whl")).as_uri()}
    if shutil.which("git"):
        shutil.unpack_archive(next(folder.glob("*.tar.gz")), folder / "tree")
        tree = next((folder / "tree").iterdir())
        identity = ["-c", "user.name=test", "-c", "user.email=test@example.invalid"]
        for command in (["init"], ["add", "."], [*identity, "commit", "-m", "Add all"]):
            run("git", *command, folder=tree)
        found["git"] = f"git+file://localhost{tree.as_uri().removeprefix('file://')}"
    return found


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_install_without_and_with_extras(sources, tmp_path, source):
    if source not in sources:
        pytest.skip("git is not installed")
    venv.create(tmp_path / "env", with_pip=True)
    scripts = tmp_path / "env" / ("Scripts" if os.name == "nt" else "bin")
    pip, program = [scripts / "python", "-m", "pip"], [scripts / "purereg"]
    run(*pip, "install", f"purereg @ {sources[source]}", folder=tmp_path)
    installed = json.loads(run(*pip, "list", "--format", "json", folder=tmp_path).stdout)
    names = {package["name"] for package in installed} - {"pip", "setuptools", "colorama"}
    assert names == {"purereg", "click", "pluggy"}
    assert main_job(program, tmp_path) == "python"
    missing = run(*program, "fit", "houses.csv", "--backend", "numba", folder=tmp_path, check=False)
    assert (missing.returncode, "purereg[numba]" in missing.stderr) == (1, True)
    run(*pip, "install", f"purereg[numba] @ {sources[source]}", folder=tmp_path)
    assert main_job(program, tmp_path, "--backend", "numba") == "numba"


def test_the_python_backend_imports_no_numeric_library(tmp_path):
    script = f"""
import sys, purereg
from purereg.cli.program import program
data = {str(ROOT / "examples" / "houses.csv")!r}
program(["fit", data, {FORMULA!r}, "-o", "m.json", "--errors", "hc3"], standalone_mode=False)
program(["predict", "m.json", data, "-o", "out.csv"], standalone_mode=False)
purereg.fit_arrays([[1], [2], [4], [5]], [0, 1, 0, 1], family="binomial").predict([[3]])
print(sorted({{"numpy", "numba", "torch", "polars", "narwhals", "pluggy"}} & set(sys.modules)))
"""
    assert run(sys.executable, "-c", script, folder=tmp_path).stdout.endswith("\n[]\n")


UNUSED_BY_A_PLAIN_FIT = """
    absorption groups plots questions learning_curve descents conformance forks libraries
    design.cell_sums algebra.normalize data.refusals data.frames data.arrays
    design.where design.unseen execution.spool execution.learning execution.processes
    execution.cluster formula.splines
    inference.sandwich model.diagnostics model.row_results model.scores model.classes model.storage
    report.scores solvers.glm solvers.penalized solvers.descent solvers.rank
"""


@pytest.mark.parametrize("formula", [[], ["y ~ x"]])
def test_a_plain_fit_imports_nothing_for_other_features(tmp_path, formula):
    (tmp_path / "data.csv").write_text("x,y\n1,3\n2,1\n4,9\n5,4\n")
    script = f"""
import sys
from purereg.cli.program import program
program(["fit", "data.csv", *{formula}], standalone_mode=False)
print(*sys.modules)
"""
    imported = run(sys.executable, "-c", script, folder=tmp_path).stdout.splitlines()[-1].split()
    unused = [f"purereg.{name}" for name in UNUSED_BY_A_PLAIN_FIT.split()]
    unused += ["dataclasses", "pickle", "subprocess", "tempfile", "concurrent", "json"]
    assert set(imported).isdisjoint(unused)
    assert ("purereg.formula.parser" in imported) == bool(formula)


def test_the_copied_folder_works_with_nothing_installed(tmp_path):
    shutil.copytree(ROOT / "purereg", tmp_path / "purereg")
    (tmp_path / "data.csv").write_text("x,y\n1,3\n2,5\n4,9\n")
    script = (
        "import purereg; purereg.fit('data.csv').save('m.json'); "
        "print(purereg.load('m.json').predict({'x': [10]}), purereg.__file__)"
    )
    printed = run(sys.executable, "-S", "-E", "-c", script, folder=tmp_path).stdout
    assert printed.startswith(f"[21.0] {tmp_path}")


def test_single_file_program(tmp_path):
    run(sys.executable, ROOT / "tools" / "build_pyz.py", folder=tmp_path)
    assert main_job([sys.executable, "-S", "-E", "purereg.pyz"], tmp_path) == "python"
