"""The example plugin installs and conforms, and a bad plugin harms no other."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
EXAMPLE = ROOT / "examples" / "backend"
LINE = "x,y\n0,1\n1,3\n2,5\n3,7\n"


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    pytest.importorskip("hatchling")
    folder = tmp_path_factory.mktemp("site")
    options = ["--no-deps", "--no-build-isolation", "--no-index", "--disable-pip-version-check"]
    command = [sys.executable, "-m", "pip", "install", *options, "--target", folder, EXAMPLE]
    subprocess.run(command, check=True, timeout=120)
    return folder


@pytest.fixture
def python(installed, tmp_path):
    """Run a module with the example, and the test's own folder, on the path."""

    def run(*arguments, **options):
        paths = filter(None, [str(installed), str(tmp_path), os.environ.get("PYTHONPATH")])
        environment = {**os.environ, "PYTHONPATH": os.pathsep.join(paths), "PYTHONUTF8": "1"}
        options |= {"capture_output": True, "encoding": "utf-8", "timeout": 120}
        command = [sys.executable, "-m", *arguments]
        return subprocess.run(command, cwd=tmp_path, env=environment, **options)

    return run


def add_plugin(folder, distribution, name, source):
    (folder / f"{distribution}.py").write_text(source)
    info = folder / f"{distribution}-1.0.dist-info"
    info.mkdir()
    (info / "METADATA").write_text(f"Metadata-Version: 2.1\nName: {distribution}\nVersion: 1.0\n")
    (info / "entry_points.txt").write_text(f"[purereg.backends]\n{name} = {distribution}\n")


def fit_line(python, backend):
    return python("purereg", "fit", "-", "--backend", backend, "--json", input=LINE)


def assert_fits(python, backend):
    report = json.loads(fit_line(python, backend).stdout)
    assert report["backend"] == backend
    assert [term["coefficient"] for term in report["terms"]] == pytest.approx([1, 2])


def statuses(python):
    return {row["name"]: row for row in json.loads(python("purereg", "backends", "--json").stdout)}


def test_example_is_found_by_name_and_conforms(python):
    done = python("purereg", "conformance", "--backend", "fsum", "--only", "moments", "--json")
    verdict = json.loads(done.stdout)
    assert (done.returncode, verdict["backend"], verdict["failures"]) == (0, "fsum", [])
    assert "moments" not in verdict["inherited"]
    assert "precise_moments" in verdict["inherited"]


def test_cases_run_in_the_examples_pytest(python, tmp_path):
    (tmp_path / "test_copy.py").write_bytes((EXAMPLE / "test_fsum_backend.py").read_bytes())
    done = python("pytest", "-q", "test_copy.py::test_conforms[moments/129-rows/lists]")
    assert done.returncode == 0, done.stdout
    assert "1 passed" in done.stdout


def test_guide_shows_the_example_as_it_is():
    guide = (ROOT / "docs" / "writing-a-backend.md").read_text(encoding="utf-8")
    assert (EXAMPLE / "purereg_fsum.py").read_text(encoding="utf-8") in guide


def test_broken_plugins_harm_no_other(python, tmp_path):
    broken = {
        "raises": ("raise RuntimeError('no licence')", "RuntimeError: no licence"),
        "exits": ("raise SystemExit(3)", "SystemExit"),
        "hookless": ("", "gives no backend"),
    }
    for name, (source, _) in broken.items():
        add_plugin(tmp_path, f"plugin_{name}", name, source)
    listed = statuses(python)
    assert listed["python"]["usable"] and listed["fsum"]["usable"]
    for name, (_, problem) in broken.items():
        assert not listed[name]["usable"]
        assert problem in listed[name]["problem"]
    assert_fits(python, "fsum")
    refused = fit_line(python, "raises")
    assert refused.returncode == 1
    assert "no licence" in refused.stderr and "Traceback" not in refused.stderr


def test_duplicate_name_is_reported(python, tmp_path):
    add_plugin(tmp_path, "rival", "fsum", "")
    refused = fit_line(python, "fsum")
    assert refused.returncode == 1
    for message in (refused.stderr, statuses(python)["fsum"]["problem"]):
        assert "rival" in message and "purereg-fsum" in message
    assert_fits(python, "python")
