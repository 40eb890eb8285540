"""Libraries that are absent, old or broken, old interpreters, and closed standard streams."""

import io
import json
import os
import re
import subprocess
import sys

import pytest

import purereg
from purereg import PureregError
from purereg.libraries import OLDEST, require
from support import ROOT

TABLE = "x,y\n1,3\n2,5\n4,9.5\n"


def python(script, folder, **environment):
    options = {"capture_output": True, "text": True, "timeout": 120, "cwd": folder}
    return subprocess.run([sys.executable, "-c", script], env=os.environ | environment, **options)


def test_the_oldest_versions_are_those_that_the_extras_declare():
    extras = (ROOT / "pyproject.toml").read_text().split("optional-dependencies]")[1]
    bounds = set(re.findall(r'"([\w-]+)(?:\[.*?\])?>=([\d.]+)"', extras.split("\n\n")[0]))
    names = {"sklearn": "scikit-learn", "distributed": "dask"}
    assert bounds == {(names.get(name, name), oldest) for name, oldest in OLDEST.items()}


@pytest.mark.parametrize(
    ("code", "message"),
    [
        (None, r"not installed.*purereg\[extra\]"),
        ("__version__ = '1.9.3'", "needs sample 1.10 or newer, and 1.9.3 is installed"),
        ("import absent_part", "installed but fails to import.*absent_part"),
        ("from os import absent_name", "installed but fails to import.*absent_name"),
        ("raise OSError('libblas.so is missing')", "fails to import: OSError: libblas.so"),
    ],
)
def test_the_reason_why_a_library_cannot_be_used(tmp_path, monkeypatch, code, message):
    if code:
        (tmp_path / "sample.py").write_text(code)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setitem(OLDEST, "sample", "1.10")
    with pytest.raises(PureregError, match=message):
        require("sample.inner", "extra", "This")
    sys.modules.pop("sample", None)


@pytest.mark.parametrize("version", ["2", "2.0.0rc1", "2.10.1+local", "10.0", "0+unknown"])
def test_versions_that_are_new_enough(monkeypatch, version):
    monkeypatch.setattr("numpy.__version__", version)
    assert require("numpy", "numpy", "This") is sys.modules["numpy"]


def test_backends_tells_of_an_old_numpy(tmp_path):
    script = (
        "import sys, numpy, numba; numpy.__version__ = '1.26.4'; sys.modules['torch'] = None\n"
        "from purereg.cli.program import program; program(['backends', '--json'])"
    )
    problems = {s["name"]: s["problem"] for s in json.loads(python(script, tmp_path).stdout)}
    assert problems["python"] is None
    assert all("numpy 2 or newer, and 1.26.4" in problems[name] for name in ("numpy", "numba"))


def test_an_old_python_is_named(tmp_path):
    result = python("import sys; sys.version_info = (3, 9, 18); import purereg", tmp_path)
    assert "purereg needs Python 3.10 or newer" in result.stderr


@pytest.mark.parametrize(("display", "kept"), [("absent_display", False), ("pdf", True)])
def test_plots_need_no_display_and_leave_the_callers_choice(tmp_path, write, display, kept):
    script = f"""
import os, purereg
purereg.fit({write(TABLE)!r}).plot().savefig("fit.png")
import matplotlib
print(os.environ["MPLBACKEND"], matplotlib.get_backend() == {display!r})
"""
    result = python(script, tmp_path, MPLBACKEND=display)
    assert result.stdout == f"{display} {kept}\n", result.stderr
    assert (tmp_path / "fit.png").read_bytes().startswith(b"\x89PNG")


def test_arguments_are_not_expanded_on_windows(tmp_path, write):
    write(TABLE, "a.csv"), write(TABLE, "b.csv")
    script = """
import os, sys, types, click.core
from purereg.cli import main
click.core.os = types.SimpleNamespace(**{**vars(os), "name": "nt"})
sys.argv[1:] = ["fit", "*.csv", "--json"]
main()
"""
    assert json.loads(python(script, tmp_path).stdout)["n_rows"] == 6


@pytest.mark.skipif(os.name == "nt", reason="needs a POSIX shell")
@pytest.mark.parametrize(
    ("command", "status", "message"),
    [
        ("fit - <&-", 1, "Error: Cannot read standard input: it is closed.\n"),
        ("fit data.csv >&-", 1, "Error: Cannot write the output: standard output is closed.\n"),
        ("predict m.json data.csv >&-", 1, "Error: Cannot write the output: standard output"),
        ("--help >&-", 1, "Error: Cannot write the output: standard output is closed.\n"),
        ("fit absent.csv 2>&-", 1, ""),
        ("predict m.json data.csv -o out.csv <&- >&- 2>&-", 0, ""),
        ("predict m.json gaps.csv -o out.csv 2</dev/null", 0, ""),
    ],
)
def test_closed_standard_streams(tmp_path, write, command, status, message):
    purereg.fit(write(TABLE)).save(tmp_path / "m.json")
    write(TABLE.replace("2,5", ",5"), "gaps.csv")
    options = {"capture_output": True, "text": True, "timeout": 60, "cwd": tmp_path}
    result = subprocess.run(f"'{sys.executable}' -m purereg {command}", shell=True, **options)
    assert (result.returncode, result.stdout) == (status, "")
    assert result.stderr.startswith(message)
    assert "Traceback" not in result.stderr
    if status == 0:
        assert len((tmp_path / "out.csv").read_text().splitlines()) == 4


def test_a_closed_file_is_a_clear_error():
    with io.StringIO(TABLE) as file:
        pass
    with pytest.raises(PureregError, match="it is closed"):
        purereg.fit(file)


FORKED = """
import datetime, os, signal, sys, numpy, polars
frame = polars.DataFrame({"x": [1.5, 2.5, 4.5] * 100_000, "g": ["a", "b", "a"] * 100_000})
frame = frame.with_columns(polars.col("g").cast(polars.Categorical), y=1 + 2 * polars.col("x"))
frame.write_csv("t.csv"), frame.write_parquet("t.parquet"), frame[:9].write_excel("t.xlsx")

def work():
    import purereg
    for data in ("t.csv", "t.parquet", "t.xlsx", frame, frame.lazy().filter(polars.col("x") > 0)):
        try:
            model = purereg.fit(data, "y ~ x + g", backend="numpy")
            print(round(model.predict(data)[2], 9), flush=True)
        except purereg.PureregError as error:
            print(str(error)[:30], flush=True)
%s
if os.fork():
    os.wait()
else:
    signal.alarm(60)
    work()
"""


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
@pytest.mark.parametrize("before", ["", "work()"])
def test_polars_does_not_hang_after_a_fork(tmp_path, before):
    result = python(FORKED % before, tmp_path)
    expected = [*["10.0"] * 4, "polars cannot collect a lazy f"]
    assert result.stdout.splitlines()[-5:] == expected, result.stderr
