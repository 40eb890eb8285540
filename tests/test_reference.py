"""Cases with known answers: NIST's certified values, R's fits, and faults seen in other tools."""

import csv
import io
import json
import random

import numpy as np
import pytest

import purereg
from support import ROOT, column, fit_json, invoke, values

PITFALLS, FAULTS = ROOT / "tests" / "pitfalls", ROOT / "tests" / "faults"
NIST = ["norris", "pontius", "noint1", "noint2", "filip", "longley"] + [
    f"wampler{i}" for i in range(1, 6)
]
REAL = [
    *("penguins_mass", "penguins_sex_logit", "auto_quadratic", "wine_all"),
    *("wine_all_decimal_comma", "ames_log_price", "ames_quadratic"),
    *("california_weighted", "bike_count"),
]
BY_TERM = {"coefficients": "coefficient", "std_errors": "std_error", "p_values": "p_value"}


def cases(folder):
    return {case["id"]: case for case in json.loads((folder / "cases.json").read_text())}


def close(expected, tolerance):
    if isinstance(expected, list):
        return [close(value, tolerance) for value in expected]
    return pytest.approx(expected, rel=tolerance, abs=0 if expected else tolerance)


def check(report, expected, tolerance_of):
    for key, value in expected.items():
        found = column(report, BY_TERM[key]) if key in BY_TERM else report[key]
        exact = key in ("aliased", "separated", "converged", "n_used", "df_residual")
        assert found == (value if exact else close(value, tolerance_of(key))), key


@pytest.mark.parametrize("name", NIST)
def test_nist(reference, backend, name):
    case = cases(reference / "nist")[name]
    report = fit_json(reference / "nist" / case["file"], case["formula"], "--backend", backend)
    check(report, case["expect"], lambda key: 1e-13 if key == "coefficients" else 1e-12)


@pytest.mark.parametrize("order", ["shuffled", "sorted"])
@pytest.mark.parametrize("name", NIST)
def test_nist_repeated_to_many_rows(reference, backend, name, order):
    case = cases(reference / "nist")[name]
    table = np.genfromtxt(reference / "nist" / case["file"], delimiter=",", names=True)
    rows = {"python": 10_000, "torch": 100_000}.get(backend, 1_000_000)
    table = np.repeat(np.sort(table), rows // len(table))
    if order == "shuffled":
        table = table[np.random.default_rng(0).permutation(len(table))]
    model = purereg.fit(table, case["formula"], backend=backend)
    assert values(model) == close(case["expect"]["coefficients"], 1e-13)


@pytest.mark.parametrize("name", NIST)
def test_nist_piped_in(reference, name):
    case = cases(reference / "nist")[name]
    header, *rows = (reference / "nist" / case["file"]).read_text().splitlines()
    rows = random.Random(0).sample(rows * 30, 30 * len(rows))
    result = invoke("fit", "-", case["formula"], "--json", input="\n".join([header, *rows]))
    found = column(json.loads(result.stdout), "coefficient")
    assert found == close(case["expect"]["coefficients"], 1e-13)


@pytest.mark.parametrize("name", REAL)
def test_real_data_matches_r(reference, backend, name, tmp_path):
    case, model = cases(reference / "real")[name], tmp_path / "model.json"
    data = reference / "real" / case["file"]
    report = fit_json(data, case["formula"], *case["args"], "--backend", backend, "-o", model)
    check(report, case["expect"], lambda key: 1e-6 if key == "p_values" else 1e-8)
    for interval in ("confidence", "prediction") if "first_rows" in case else ():
        result = invoke("predict", model, data, "--interval", interval, "--backend", backend)
        rows = list(csv.DictReader(io.StringIO(result.stdout)))
        assert len(rows) == report["n_rows"]
        for expected in case["first_rows"]:
            found = [float(rows[expected["row"] - 1][k]) for k in ("prediction", "lower", "upper")]
            assert found == close([expected["fit"], *expected[interval]], 1e-8)


@pytest.mark.parametrize("name", cases(PITFALLS))
def test_pitfall(backend, name):
    case = cases(PITFALLS)[name]
    arguments = [PITFALLS / case["file"], case["formula"], *case["args"], "--backend", backend]
    if "error" not in case["expect"]:
        check(
            fit_json(*arguments), case["expect"], lambda _: 1e-6 if "gd" in case["args"] else 1e-8
        )
        return
    check_error(invoke("fit", *arguments), case["expect"])


def check_error(result, expected):
    assert (result.exit_code, result.stdout) == (1, "")
    assert [word for word in expected["error"] if word not in result.stderr] == []
    assert [word for word in expected.get("not_in_error", ()) if word in result.stderr] == []


@pytest.mark.parametrize("name", cases(FAULTS))
def test_fault(backend, name, tmp_path, monkeypatch):
    case, model = cases(FAULTS)[name], tmp_path / "model.json"
    monkeypatch.chdir(FAULTS)
    arguments = [case["file"], *filter(None, [case["formula"]]), *case["args"], "-o", model]
    if "error" in case["expect"]:
        check_error(invoke("fit", *arguments, "--backend", backend), case["expect"])
        return
    check(fit_json(*arguments, "--backend", backend), case["expect"], lambda _: 1e-10)
    for later in case.get("then", ()):
        command = [model if word == "MODEL" else word for word in later["run"]]
        check_error(invoke(*command, "--backend", backend), later["expect"])


MODELS = [
    *(f"family-{name}" for name in ("poisson", "quasipoisson", "negbin", "tweedie", "gamma")),
    *(f"family-trials-{link}" for link in ("logit", "probit", "cloglog")),
    "family-multinomial",
    *(f"question-{name}" for name in ("anova", "anova-robust", "where", "effects", "hac")),
    *(f"question-{name}-spline" for name in ("natural", "b")),
    *(f"panel-{name}" for name in ("two-way", "clustered", "two-clusters", "poisson")),
]


def later_results(command):
    """The columns of what a command prints, and the keys beside them."""
    if command[0] == "predict":
        rows = list(csv.DictReader(io.StringIO(invoke(*command).stdout)))
        return {key: [float(row[key]) for row in rows[:5]] for key in rows[0]}
    printed = json.loads(invoke(*command, "--json").stdout)
    columns = {key: [row.get(key) for row in printed["rows"]] for key in printed["rows"][0]}
    return {key: [value] for key, value in printed.items()} | columns


@pytest.mark.parametrize("name", MODELS)
def test_model_matches_r(reference, backend, name, tmp_path):
    case, model = cases(reference / "models")[name], tmp_path / "model.json"
    data = reference / "models" / case["file"]
    report = fit_json(data, case["formula"], *case["args"], "--backend", backend, "-o", model)
    check(report, case["expect"], lambda _: 1e-6)
    for later in case.get("then", ()):
        command = [{"MODEL": model, "DATA": data}.get(word, word) for word in later["run"]]
        found = later_results(command + ["--backend", backend] * (data in command))
        # R differentiates these numerically.
        tolerance = 1e-4 if command[0] in ("effects", "means") else 1e-6
        for key, expected in later["expect"].items():
            assert found[key] == close(expected, tolerance), key
