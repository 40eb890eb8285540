import csv
import io
import json
import os
import signal
import subprocess
import sys
import time

import pytest

from purereg.cli.program import COMMANDS
from purereg.report.layouts import display_width
from support import as_csv, fit_json, houses, invoke

posix = pytest.mark.skipif(os.name != "posix", reason="needs signals, pipes and terminals")


@pytest.fixture
def data(write):
    return write(as_csv(houses()))


@pytest.fixture
def model(data, tmp_path):
    path = str(tmp_path / "model.json")
    assert invoke("fit", data, "log(price) ~ area + town", "-o", path).exit_code == 0
    return path


def table(text):
    return list(csv.reader(io.StringIO(text, newline="")))


def test_fit_and_show_print_the_same(cli, data):
    fitted = cli("fit", data, "price ~ area", "-o", "m.json")
    assert (fitted.returncode, fitted.stderr) == (0, "")
    assert "    price = " in fitted.stdout
    assert cli("show", "m.json").stdout == fitted.stdout
    assert json.loads(cli("show", "m.json", "--json").stdout) == fit_json(data, "price ~ area")


def test_json_is_strict_where_values_are_undefined(write):
    def refuse(constant):
        raise AssertionError(constant)

    for text in ("x,y\n1,2\n2,4\n", "x,y\n1,2\n2,4\n3,6\n", "x,y\n1,0\n2,0\n3,0\n"):
        report = json.loads(invoke("fit", write(text), "--json").stdout, parse_constant=refuse)
        assert (report["f_statistic"], report["aic"]) == (None, None)


def test_predict_writes_a_row_for_each_row(model, write):
    new = write("town,id,area\nOslo,007,50\nOslo,8,\nAlta,9,70\n", "new.csv")
    refused = invoke("predict", model, new)
    assert (refused.exit_code, refused.stdout) == (1, "")
    assert "new.csv, line 4, column 'town'" in refused.stderr
    result = invoke(
        "predict", model, new, "--keep", "id", "--unknown", "empty", "--interval", "confidence"
    )
    header, first, *rest = table(result.stdout)
    assert header == [
        "id",
        "prediction",
        "lower",
        "upper",
        "prediction_price",
        "lower_price",
        "upper_price",
    ]
    assert (first[0], all(first)) == ("007", True)
    assert rest == [["8", *[""] * 6], ["9", *[""] * 6]]
    assert "1 row with missing values (area: 1)" in result.stderr
    assert "1 row with categories that the model has not seen" in result.stderr


def test_an_empty_prediction_is_still_a_row(write, tmp_path):
    invoke("fit", write("x,y\n1,2\n2,4\n3,6\n"), "-o", tmp_path / "m.json")
    result = invoke("predict", tmp_path / "m.json", "-", input="x\n1\nNA\n3\n")
    assert table(result.stdout) == [["prediction"], ["2.0"], [""], ["6.0"]]
    assert invoke("predict", tmp_path / "m.json", "-", input="x\n").stdout == "prediction\n"


def test_classes_scores_and_diagnostics(data, tmp_path):
    path = tmp_path / "m.json"
    fitted = invoke("fit", data, "sold ~ area", "--family", "binomial", "--test", data, "-o", path)
    assert "The positive class is yes" in fitted.stdout
    assert "Log loss" in fitted.stdout
    header, *rows = table(invoke("predict", path, data).stdout)
    assert header == ["prediction", "probability"]
    assert all((label == "yes") == (float(p) > 0.5) for label, p in rows)
    assert "Predicted yes" in invoke("score", path, data).stdout
    diagnosed = list(csv.DictReader(io.StringIO(invoke("diagnose", path, data).stdout)))
    assert sum(float(row["leverage"]) for row in diagnosed) == pytest.approx(2)


@pytest.mark.parametrize(
    ("arguments", "status"),
    [
        (["price ~ aera"], 1),
        (["--backend", "nope"], 2),
        (["--learning-rate", "0.1"], 2),
        (["--solver", "gd", "--learning-rate", "nan"], 2),
        (["--split", "80/30"], 2),
        (["--alpha", "1", "--errors", "hc1"], 2),
        (["--level", "95"], 2),
        (["--encoding", "rot13"], 2),
        (["--device", "cuda"], 1),
        (["-o", "missing/model.json"], 1),
    ],
)
def test_exit_status_and_short_errors(data, arguments, status):
    result = invoke("fit", data, *arguments)
    assert (result.exit_code, result.stdout) == (status, "")
    assert result.stderr.startswith("Error: ")
    assert len(result.stderr.splitlines()) <= 4


def test_backend_comes_from_the_environment(data):
    result = invoke("fit", data, "price ~ area", "--json", env={"PUREREG_BACKEND": "numpy"})
    assert json.loads(result.stdout)["backend"] == "numpy"
    listed = json.loads(invoke("backends", "--json").stdout)
    assert {"python", "numpy", "numba", "torch"} <= {b["name"] for b in listed if b["usable"]}


@pytest.mark.parametrize("command", COMMANDS)
def test_help_has_an_example(command):
    assert f"  purereg {command}" in invoke(command, "--help").stdout.partition("Example")[2]


def test_shell_completion(cli):
    env = {
        "_PUREREG_COMPLETE": "bash_complete",
        "COMP_WORDS": "purereg fit --backend nu",
        "COMP_CWORD": "3",
    }
    assert cli(env=os.environ | env).stdout.split() == ["plain,numba", "plain,numpy"]


def test_an_output_never_overwrites_an_input(cli, model, data, tmp_path):
    os.link(data, tmp_path / "link.csv")
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    with open(data) as stdin:
        results = [
            cli("fit", "*.csv", "price ~ area", "-o", "data.csv"),
            cli("predict", model, data, "-o", "link.csv"),
            cli("diagnose", model, data, "-o", "./model.json"),
            cli("predict", model, "-", "-o", data, stdin=stdin),
        ]
    assert [(r.returncode, "overwritten" in r.stderr) for r in results] == [(1, True)] * 4
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


@posix
def test_a_failed_or_disk_full_run_leaves_the_output_as_it_was(cli, model, data, write, tmp_path):
    import resource

    def small_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))

    bad = write("area,town\n" + "50,Oslo\n" * 50_000 + "x,Oslo\n", "bad.csv")
    output = write("old", "out")
    before = set(tmp_path.iterdir())
    results = [
        cli("predict", model, bad, "-o", output),
        cli("predict", model, data, "-o", output, preexec_fn=small_disk),
        cli("fit", data, "price ~ area", "-o", output, preexec_fn=small_disk),
    ]
    assert [
        (r.returncode, r.stderr.count("Error: "), "Traceback" in r.stderr) for r in results
    ] == [(1, 1, False)] * 3
    assert ((tmp_path / "out").read_text(), set(tmp_path.iterdir())) == ("old", before)


@posix
@pytest.mark.parametrize(("stop", "status"), [(signal.SIGINT, 130), (signal.SIGTERM, 143)])
def test_interruption_is_quiet_and_leaves_nothing(model, write, tmp_path, stop, status):
    large, output = write("area,town\n" + "50,Oslo\n" * 3_000_000, "large.csv"), write("old", "out")
    before = set(tmp_path.iterdir())
    command = [sys.executable, "-m", "purereg", "predict", model, large, "-o", output]
    with subprocess.Popen(command, stderr=subprocess.PIPE, start_new_session=True) as process:
        while set(tmp_path.iterdir()) == before and process.poll() is None:
            time.sleep(0.01)
        time.sleep(0.3)
        os.killpg(process.pid, stop)
        assert (process.stderr.read(), process.wait()) == (b"", status)
    assert ((tmp_path / "out").read_text(), set(tmp_path.iterdir())) == ("old", before)


@posix
def test_a_closed_pipe_is_quiet(model, write):
    command = [
        sys.executable,
        "-m",
        "purereg",
        "predict",
        model,
        write("area,town\n" + "50,Oslo\n" * 99_999),
    ]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.readline()
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 141)


def test_kept_text_stays_text(model, write, tmp_path):
    cells = ["=1+1", "@SUM(A1)", "-2+3", "+cmd|x", "-1.5", 'a "b", c', "\x1b[2J"]
    text = io.StringIO()
    csv.writer(text).writerows([["=note", "area", "town"], *([cell, 50, "Oslo"] for cell in cells)])
    arguments = ["predict", model, write(text.getvalue(), "new.csv"), "--keep", "=note"]
    invoke(*arguments, "-o", tmp_path / "out.csv")
    kept = [row[0] for row in table((tmp_path / "out.csv").read_text())]
    assert kept == ["'=note", *(f"'{cell}" for cell in cells[:4]), *cells[4:]]
    assert table(invoke(*arguments).stdout)[-1][0] == r"\x1b[2J"


def test_control_characters_never_reach_the_terminal(cli, write):
    path = write("g\x1b[1m,y\na\x07,1\nb\x9b\u202e,2\na\x07,3\nb\x9b\u202e,5\n")
    for result in (cli("fit", path), cli("fit", path, "y ~ g"), cli("fit", path, "--json")):
        assert (result.stdout + result.stderr).replace("\n", "").isprintable()
        assert "1b[1m" in result.stdout + result.stderr


def test_tables_stay_aligned(write):
    data = houses()
    columns = {
        "面積": data["area"],
        "very " * 20 + "long": data["age"],
        "é\u0331": data["w"],
        "y": data["price"],
    }
    lines = (
        invoke("fit", write(as_csv(columns)))
        .stdout.partition("Term")[2]
        .split("\n\n")[0]
        .splitlines()[1:]
    )
    assert len(lines) == 5
    assert len({display_width(line) for line in lines if "very" not in line}) == 1
    assert display_width("面積é\u0331") == 5


@posix
@pytest.mark.parametrize("no_color", ["", "1"])
def test_progress_hint_and_colour_on_a_terminal(write, no_color):
    import pty

    script = (
        "from purereg.cli import main, terminal; terminal._PATIENCE_SECONDS = 0; "
        "terminal._LARGE_BYTES = 100; main()"
    )
    reader, terminal = pty.openpty()
    arguments = ["fit", write(as_csv(houses())), "price ~ area", "--alpha", "cv"]
    options = {"stdout": subprocess.DEVNULL, "env": os.environ | {"NO_COLOR": no_color}}
    subprocess.run(
        [sys.executable, "-c", script, *arguments], stderr=terminal, check=True, **options
    )
    shown = os.read(reader, 10_000).decode()
    os.close(reader), os.close(terminal)
    assert "Cross-validating [###" in shown
    assert shown.count("--backend numpy is faster") == 1
    assert ("\x1b[" in shown) != bool(no_color)
