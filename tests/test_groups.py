"""One model for each group: each as if its rows were alone, however the groups are fitted."""

import csv
import io
import json
import math
import pickle
import random
from datetime import date, datetime

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import purereg
from purereg import PureregError, limits
from purereg.groups import loads, singly, together
from support import Exact, errors, fit_json, invoke, values


def table(groups=3, rows=60, seed=0):
    """Shuffled rows. Each group has its own slope, and lies at its own distance from 0."""
    draw, records = random.Random(seed), []
    for g in range(groups):
        for _ in range(rows):
            x, z = draw.gauss(0, 1), draw.gauss(3 * g, 2)
            eta = 0.3 + 0.2 * (g % 4) * x
            record = {"g": f"g{g:02}", "x": x, "z": z, "y": eta + z / 4 + draw.gauss(0, 1)}
            record |= {"c": draw.choice("abc" if g % 2 else "bcd"), "w": draw.uniform(0.5, 2)}
            record |= {"k": draw.randrange(5) ** 2, "n": 20, "firm": draw.randrange(8)}
            record |= {"p": math.exp(eta + draw.gauss(0, 0.3)), "m": draw.choice("uvw")}
            records.append(record | {"b": "yes" if draw.gauss(eta, 2) > 0 else "no"})
    draw.shuffle(records)
    return records


def of(records, group):
    return [record for record in records if record["g"] == group]


def as_csv(records):
    text = io.StringIO()
    writer = csv.DictWriter(text, list(records[0]), lineterminator="\n")
    writer.writeheader()
    writer.writerows(records)
    return text.getvalue()


def close(expected):
    """For nested results, in which anything but a float is to be equal."""
    if isinstance(expected, dict):
        return {key: close(value) for key, value in expected.items()}
    if isinstance(expected, list):
        return list(map(close, expected))
    is_float = isinstance(expected, float)
    return pytest.approx(expected, rel=1e-9, abs=1e-13, nan_ok=True) if is_float else expected


def check_as_alone(groups, records, formula, **options):
    assert list(groups) == sorted({record["g"] for record in records})
    for group, model in groups.items():
        alone = purereg.fit(of(records, group), formula, **options)
        assert model.to_dict() == close(alone.to_dict())


def check_exact(model, rows, y, weights=None):
    exact = Exact(rows, y, weights)
    for found, error, beta, sd in zip(values(model), errors(model), exact.beta, exact.errors):
        assert abs(found - float(beta)) <= 1e-10 * max(abs(beta), sd)
        assert error == pytest.approx(float(sd), rel=1e-10)


@pytest.fixture
def side_by_side(monkeypatch):
    """The numbers of groups that were solved together."""
    counts = []

    def counting(*arguments):
        models = together.fit_together(*arguments)
        counts.append(len(models))
        return models

    monkeypatch.setattr("purereg.groups.fitting.fit_together", counting)
    return counts


@pytest.fixture
def on_disk(monkeypatch):
    """Makes any table in memory a large one, of many chunks and loads."""
    for name in ("PYTHON", "VECTORIZED"):
        monkeypatch.setattr(f"purereg.data.memory.{name}_ENTRIES", 256)
        monkeypatch.setattr(f"purereg.data.memory.PARALLEL_{name}_ENTRIES", 512)
        monkeypatch.setattr(loads, f"{name}_CELLS", 2500)


FITS = [
    ("y ~ x + z + c", {}),
    ("y ~ x * c + z^2", {"weights": "w", "errors": "hc3"}),
    ("y ~ x + z", {"cluster": "firm", "vif": True}),
    ("y ~ ns(z, 3) + I(x > 0)", {"where": "w > 0.7"}),
    ("y ~ x + z + c", {"alpha": "cv", "l1_ratio": 1.0, "seed": 3}),
    ("y ~ x + z", {"alpha": 0.1, "split": "70/30"}),
    ("y ~ x + z", {"solver": "gd"}),
    ("b ~ x + c", {"family": "binomial", "positive": "no"}),
    ("k ~ x", {"family": "binomial", "trials": "n", "link": "probit"}),
    ("k ~ x + offset(log(w))", {"family": "poisson"}),
    ("k ~ x", {"family": "negbin"}),
    ("p ~ x", {"family": "gamma", "weights": "w"}),
    ("k ~ x", {"family": "tweedie", "power": 1.5}),
    ("m ~ x", {"family": "multinomial"}),
    ("y ~ x | firm", {}),
    ("k ~ x | c + firm", {"family": "poisson", "cluster": "firm"}),
    ("y ~ x", {"errors": "hac"}),
    ("y ~ x + z", {"alpha": "cv1se", "unpenalized": "x", "fold_by": "firm", "split": "75/25"}),
]


@pytest.mark.parametrize(("formula", "options"), FITS)
def test_each_group_is_fitted_and_applied_as_if_alone(formula, options):
    records = table()
    records[5]["x"] = None
    groups = purereg.fit(records, formula, by="g", **options)
    check_as_alone(groups, records, formula, **options)
    groups = pickle.loads(pickle.dumps(groups))
    scores = {own.pop("group"): own for own in groups.score(records)["groups"]}
    for method in ("predict_table", "diagnose"):
        found = getattr(groups, method)(records)
        for group, model in groups.items():
            rows = [i for i, record in enumerate(records) if record["g"] == group]
            own = {name: [column[i] for i in rows] for name, column in found.items()}
            assert own == close(getattr(model, method)(of(records, group)))
            assert scores[group] == close(model.score(of(records, group)))
    assert str(groups.summary()).count("g01") > 1


@pytest.mark.parametrize(("formula", "options"), [FITS[1], FITS[4], FITS[7]])
def test_every_backend(backend, formula, options):
    records = table()
    groups = purereg.fit(records, formula, by="g", backend=backend, **options)
    check_as_alone(groups, records, formula, backend=backend, **options)
    expected = [groups[record["g"]].predict([record])[0] for record in records[:9]]
    assert groups.predict(records[:9]) == close(expected)


@pytest.mark.parametrize(
    ("formula", "options"),
    [
        ("y ~ x + z", {}),
        ("y ~ 1", {"level": 0.8}),
        ("log(p) ~ x + log(w) - 1", {"weights": "k"}),
        ("y ~ x + offset(z)", {"where": "w > 0.7"}),
    ],
)
def test_groups_side_by_side_report_as_if_alone(backend, side_by_side, formula, options):
    records = table(groups=10, rows=30)
    records[3]["y"] = records[8]["x"] = None
    groups = purereg.fit(records, formula, by="g", backend=backend, **options)
    assert side_by_side[0] >= 8
    check_as_alone(groups, records, formula, backend=backend, **options)
    copied = pickle.loads(pickle.dumps(groups))
    assert groups.table().to_dict() == copied.table().to_dict()
    for group, model in groups.items():
        assert model.coefficients == copied[group].coefficients
        assert model.std_errors == copied[group].std_errors
        alone = purereg.fit(of(records, group), formula, **options)
        asked = {"data": records[10:14], "interval": "confidence"}
        assert model.predict(**asked) == close(alone.predict(**asked))


@pytest.mark.parametrize(("formula", "options"), FITS)
def test_no_option_is_lost_among_many_groups(formula, options):
    records = table(groups=8, rows=40)
    if "solver" not in options:  # with only numbers, more groups could be fitted side by side
        formula = formula.replace(" + c", "").replace(" * c", "").replace("c + ", "")
    check_as_alone(purereg.fit(records, formula, by="g", **options), records, formula, **options)


def test_hard_groups_leave_the_others_and_keep_their_digits(backend, side_by_side):
    draw = random.Random(1)
    shapes = {f"easy{i}": (0.0, 1.0, 1.0, 1.0) for i in range(6)}
    shapes["far"] = (1e9, 1.0, 1.0, 1.0)
    shapes["close fit"], shapes["collinear"] = (0.0, 1.0, 1.0, 1e-9), (0.0, 1.0, 1e-7, 1.0)
    shapes["huge"], shapes["tiny"] = (0.0, 1e170, 1.0, 1.0), (0.0, 1e-170, 1.0, 1.0)
    records = []
    for group, (centre, scale, apart, noise) in shapes.items():
        for _ in range(25):
            x, z, e = (draw.gauss(0, 1) for _ in range(3))
            row = {"x": centre + scale * x, "z": x + apart * z, "y": centre + x + noise * e}
            records.append({"g": group, **row})
    groups = purereg.fit(records, "y ~ x + z", by="g", backend=backend)
    assert side_by_side == [7]
    for group in shapes:
        own = of(records, group)
        check_exact(groups[group], [[1, r["x"], r["z"]] for r in own], [r["y"] for r in own])


@settings(max_examples=25)
@given(st.integers(0, 2**32), st.integers(-8, 8), st.integers(-6, 0), st.integers(4, 12))
def test_small_groups_match_exact_arithmetic(seed, centre, apart, rows):
    draw, records = random.Random(seed), []
    for row in range(9 * rows):
        x, z, e = (draw.gauss(0, 1) for _ in range(3))
        record = {"g": row % 9, "x": 10.0**centre * (row % 9) + x, "z": x + 10.0**apart * z}
        records.append(record | {"y": x + e, "w": 10 ** draw.uniform(-2, 2)})
    for group, model in purereg.fit(records, "y ~ x + z", by="g", weights="w").items():
        y, weights = ([r[name] for r in of(records, group)] for name in "yw")
        check_exact(model, [[1, r["x"], r["z"]] for r in of(records, group)], y, weights)


@pytest.mark.parametrize("count", [2, 10])
def test_a_group_that_cannot_be_fitted_stops_no_other(write, count):
    records = table(groups=count, rows=12)
    records += [records[0] | {"g": "few"}, records[1] | {"g": None}, records[2] | {"g": "NA"}]
    records += [record | {"g": "flat", "x": 2.0} for record in records[:6]]
    records += [record | {"g": "bad", "p": -1.0} for record in records[:6]]
    groups = purereg.fit(write(as_csv(records)), "log(p) ~ x", by="g")
    assert list(groups.errors) == ["bad", "few"]
    assert f"line {len(records) - 4}" in groups.errors["bad"]
    assert "1 usable row for 2 coefficients" in groups.errors["few"]
    assert groups["flat"].to_dict()["aliased"] == ["x"]
    assert len(groups) == count + 1
    assert "few" not in groups
    assert "2 rows left out, as column 'g' gives them no group." in groups.notes
    assert groups.to_dict()["groups"][1] == {"group": "few", "error": groups.errors["few"]}
    with pytest.raises(KeyError, match="could not be fitted"):
        groups["few"]


def test_refusals(monkeypatch):
    records = table(rows=2)
    with pytest.raises(PureregError, match=r"No group of 'g' can be fitted(.|\n)*2 usable rows"):
        purereg.fit(records, "y ~ x + z", by="g")
    with pytest.raises(PureregError, match="Take it out of the formula"):
        purereg.fit(records, "y ~ x * g", by="g")
    with pytest.raises(PureregError, match="no value in any row"):
        purereg.fit([record | {"g": None} for record in records], "y ~ x", by="g")
    with pytest.raises(PureregError, match="no option 'by'"):
        purereg.descend(records, "y ~ x", by="g")
    monkeypatch.setattr(limits, "GROUPS", 2)
    with pytest.raises(PureregError, match="more than the limit of 2 groups"):
        purereg.fit(records, "y ~ x", by="g")


def test_the_column_is_no_part_of_the_dot():
    data = {"x": [1, 2, 4, 1, 3, 4], "y": [1, 3, 2, 5, 4, 9], "g": list("aaabbb")}
    for formula in (None, "y ~ .", "y ~ . - g"):
        assert list(purereg.fit(data, formula, by="g")["a"].coefficients) == ["(Intercept)", "x"]


def test_groups_outside_the_condition_are_no_groups():
    groups = purereg.fit(table(), "y ~ x", by="g", where='g != "g01"')
    assert (list(groups), groups.errors) == (["g00", "g02"], {})
    assert groups.notes == ['60 rows outside the condition g != "g01" left out.']


def test_classes_are_the_same_in_all_groups():
    records = table()
    for record in of(records, "g01"):
        record |= {"m": record["m"].replace("u", "v"), "b": record["b"].replace("no", "maybe")}
    groups = purereg.fit(records, "m ~ x", by="g", family="multinomial")
    assert groups.errors == {"g01": "It has no row of the class 'u', which other groups have."}
    with pytest.raises(PureregError, match="differ in their classes"):
        purereg.fit(records, "b ~ x", by="g", family="binomial")


@pytest.mark.parametrize(
    ("labels", "keys", "other_spelling"),
    [
        ([10, 9], [9, 10], "9.0"),
        (["2.50", "-1"], [-1, 2.5], "-1.0"),
        ([True, False], [False, True], "FALSE"),
        (["1.10", "1.1"], ["1.1", "1.10"], " 1.1"),
        ([2**60 + 1, 2**60], [2**60, 2**60 + 1], str(2**60)),
        ([date(2024, 2, 1), date(2024, 1, 1)], ["2024-01-01", "2024-02-01"], datetime(2024, 1, 1)),
    ],
)
def test_keys_are_values_and_their_text_finds_them(labels, keys, other_spelling):
    data = {"g": labels * 3, "y": [1, 10, 2, 20, 3, 30]}
    groups = purereg.fit(data, "y ~ 1", by="g")
    assert [(key, type(key)) for key in groups] == [(key, type(key)) for key in keys]
    assert groups[keys[0]] is groups[other_spelling] is groups[labels[1]]
    assert groups.predict(data) == pytest.approx([2, 20] * 3)
    with pytest.raises(TypeError):
        groups[keys[0]] = None
    for model in (groups[labels[0]], pickle.loads(pickle.dumps(groups[labels[0]]))):
        residuals = model.diagnose(data)["residual"]
        assert residuals == close([-1.0, math.nan, 0.0, math.nan, 1.0, math.nan])


@pytest.mark.parametrize("count", [3, 9])
def test_a_groups_model_answers_for_its_own_rows(count, write):
    records = table(count)
    model = purereg.fit(records, "y ~ x + x^2", by="g", where="w > 0.7")["g01"]
    own = [record for record in of(records, "g01") if record["w"] > 0.7]
    x, y = ([record[name] for record in own] for name in "xy")
    expected = np.polyval(np.polyder(np.polyfit(x, y, 2)), x).mean()
    assert model.effects(write(as_csv(records))).column("estimate") == pytest.approx([expected])
    assert not any(map(math.isnan, model.predict(records)))


def test_rows_without_a_model_are_like_an_unseen_category():
    records = table()
    groups = purereg.fit([*records, records[0] | {"g": "few"}], "y ~ x", by="g")
    new = {"g": ["g01", "new", None, "few", "g00"], "x": [0.0] * 5, "y": [1.0] * 5}
    with pytest.raises(PureregError, match=r"row 2, column 'g': .* not seen the group 'new'"):
        groups.predict(new)
    with pytest.raises(PureregError, match="'few' could not be fitted"):
        groups.predict({"g": "few", "x": 1})
    first, last = (groups[g].coefficients["(Intercept)"] for g in ("g01", "g00"))
    expected = [first, math.nan, math.nan, math.nan, last]
    assert groups.predict(new, unknown="empty") == close(expected)
    assert groups.predict(new, where='g == "g00"') == close([math.nan] * 4 + [last])
    assert groups.predict({"g": [], "x": []}) == []
    scores = groups.score(new)
    assert (scores["n_rows"], scores["n_used"]) == (5, 2)
    assert "2 rows with categories that the model has not seen (g: 2) left out." in scores["notes"]


def test_a_group_without_standard_errors_has_no_interval():
    data = {"g": list("aabbbb"), "x": [1, 2, 1, 2, 3, 4], "y": [1, 2, 1, 3, 2, 5]}
    groups = purereg.fit(data, "y ~ x", by="g")
    lower = groups.predict(data, interval="prediction")["lower"]
    assert list(map(math.isnan, lower)) == [True] * 2 + [False] * 4
    assert groups.table().column("std_error")[:2] == [None, None]


def test_scores_of_all_rows_pool_the_groups():
    records = table()
    for record in of(records, "g02"):
        record["y"] += 1000
    groups = purereg.fit(records, "y ~ x", by="g")
    y = np.array([record["y"] for record in records])
    residuals, scores = y - groups.predict(records), groups.score(records)
    assert scores["rmse"] == pytest.approx(np.sqrt(np.mean(residuals**2)))
    assert 1 - scores["r_squared"] == pytest.approx(np.mean(residuals**2) / y.var())
    groups = purereg.fit(records, "b ~ x", by="g", family="binomial")
    p = np.array(groups.predict_proba(records))
    yes = np.array([record["b"] == "yes" for record in records])
    assert groups.score(records)["auc"] == pytest.approx(np.mean(p[yes, None] > p[~yes]))


def test_each_group_is_scored_on_its_own_test_rows():
    records, test = table(), table(groups=2, seed=1)
    groups = purereg.fit(records, "y ~ x", by="g", test=test)
    alone = purereg.fit(of(records, "g01"), "y ~ x", test=of(test, "g01"))
    assert groups["g01"].to_dict() == close(alone.to_dict())
    assert groups["g02"].notes == ["The test data has no row to score."]


def test_arrays(backend):
    draw = np.random.default_rng(0)
    X, y, g = draw.normal(size=(200, 2)), draw.normal(size=200), np.arange(200) % 10
    X[3, 0] = math.nan
    groups = purereg.fit_arrays(X, y, by=g, backend=backend)
    alone = purereg.fit_arrays(X[g == 3], y[g == 3], backend=backend)
    assert groups[3].to_dict() == close(alone.to_dict())
    np.testing.assert_allclose(groups.predict(X, by=g)[g == 3], alone.predict(X[g == 3]))
    assert groups.score(X, y, by=g)["n_used"] == 199
    with pytest.raises(PureregError, match="by="):
        groups.predict(X)
    weighted = purereg.fit_arrays(X, y, by=g, weights=abs(y), backend=backend)
    leverages = weighted.diagnose(X, y, by=g, weights=abs(y))["leverage"]
    assert np.nansum(leverages) == pytest.approx(10 * 3)


def test_a_sparse_matrix():
    sparse = pytest.importorskip("scipy.sparse")
    draw = np.random.default_rng(0)
    X, y, g = draw.poisson(0.5, size=(200, 3)) * 1.0, draw.normal(size=200), np.arange(200) % 4
    groups = purereg.fit_arrays(sparse.csr_matrix(X), y, by=g)
    check_exact(groups[1], [[1, *row] for row in X[g == 1]], y[g == 1])
    np.testing.assert_allclose(groups.predict(sparse.csr_matrix(X), by=g), groups.predict(X, by=g))


def test_frames_keep_their_order_of_groups_and_their_index():
    pandas = pytest.importorskip("pandas")
    frame = pandas.DataFrame(table(), index=range(500, 680))
    frame["g"] = pandas.Categorical(frame["g"], ["g02", "unused", "g00", "g01"])
    groups = purereg.fit(frame, "y ~ x", by="g")
    assert (list(groups), groups.errors) == (["g02", "g00", "g01"], {})
    assert list(groups.predict(frame).index) == list(frame.index)
    tidy = groups.table().to_pandas()
    assert list(tidy["group"]) == ["g02", "g02", "g00", "g00", "g01", "g01"]
    assert list(tidy["n_used"]) == [60] * 6


@pytest.mark.parametrize("backend", ["python", "numpy"])
@pytest.mark.parametrize(("formula", "options"), [("y ~ x", {}), FITS[3], FITS[5], FITS[7]])
def test_a_large_table_waits_on_disk(on_disk, backend, formula, options):
    records = table(groups=20, rows=40) + [r | {"g": "g07"} for r in table(1, 900, seed=1)]
    source = {name: [record[name] for record in records] + [None] for name in records[0]}
    options = options | {"backend": backend, "jobs": 1}
    groups = purereg.fit(source, formula, by="g", **options)
    check_as_alone(groups, records, formula, **options)
    found = groups.diagnose(records, jobs=2)
    own = {name: [x for x, r in zip(found[name], records) if r["g"] == "g07"] for name in found}
    assert own == close(groups["g07"].diagnose(of(records, "g07"), jobs=1))


def test_many_groups_are_fitted_in_processes(monkeypatch, write):
    monkeypatch.setattr(singly, "FEWEST_FOR_PROCESSES", 2)
    records = table(groups=4)
    path = write(as_csv([*records, records[0] | {"g": "z"}]))
    groups = purereg.fit(path, "b ~ x + c", by="g", family="binomial", jobs=2)
    check_as_alone(groups, records, "b ~ x + c", family="binomial")
    assert "alpha=1" in purereg.fit(path, "y ~ x", by="g", jobs=2).errors["z"]
    assert "--alpha 1" in fit_json(path, "y ~ x", "--by", "g", "--jobs", 2)["groups"][-1]["error"]


def test_on_dask(write):
    distributed = pytest.importorskip("distributed")
    frames, pandas = pytest.importorskip("dask.dataframe"), pytest.importorskip("pandas")
    records = table()
    lazy = frames.from_pandas(pandas.DataFrame(records), npartitions=3)
    groups = purereg.fit(lazy, "y ~ x + c", by="g")
    check_as_alone(groups, records, "y ~ x + c")
    assert list(groups.predict(lazy).compute()) == close(groups.predict(records))
    with distributed.Client(processes=False, n_workers=1, dashboard_address=None) as client:
        path = write(as_csv(records))
        groups = purereg.fit(path, "y ~ x + c", by="g", scheduler=client)
        assert groups.score(path, scheduler=client) == close(groups.score(path))
    check_as_alone(groups, records, "y ~ x + c")


@pytest.fixture
def saved(write, tmp_path):
    """The paths of a table, and of the models of its groups."""
    records = table()
    data, model = write(as_csv([*records, records[0] | {"g": "few"}])), tmp_path / "groups.json"
    result = invoke("fit", data, "y ~ x", "--by", "g", "-o", model)
    assert "Fitted 3 of 4 groups on 180 of 181 rows." in result.stdout
    assert "Group 'few' is not fitted" in result.stderr
    return data, model


def test_commands(saved, tmp_path):
    data, model = saved
    groups = purereg.load(model)
    shown = json.loads(invoke("show", model, "--json").stdout)
    assert shown == fit_json(data, "y ~ x", "--by", "g") == groups.to_dict()
    assert invoke("show", model, "--format", "csv").stdout == groups.table().to_csv()
    assert invoke("predict", model, data).exit_code == 1
    lines = invoke("predict", model, data, "--unknown", "empty", "--keep", "g").stdout.splitlines()
    expected = zip(table(), groups.predict(table()))
    assert lines == ["g,prediction", *(f"{r['g']},{p!r}" for r, p in expected), "few,"]
    assert len(invoke("diagnose", model, data).stdout.splitlines()) == 182
    assert "g02" in invoke("score", model, data).stdout
    assert "purereg pick" in invoke("plot", model, "-o", tmp_path / "a.png").stderr
    one = tmp_path / "one.json"
    assert "Did you mean" in invoke("pick", model, "g1", "-o", one).stderr
    assert invoke("pick", model, "g01", "-o", one).exit_code == 0
    assert purereg.load(one).to_dict() == groups["g01"].to_dict()
    assert "only one model" in invoke("pick", one, "g01", "-o", model).stderr


def test_the_file_is_checked(saved):
    from purereg.model.storage import compact, file_text

    _, model = saved
    text = model.read_text()
    model.write_text(text.replace('"g01"', '"g09"'))
    with pytest.raises(PureregError, match="does not match its checksum"):
        purereg.load(model)
    model.write_text(text.replace('"format_version": 2', '"format_version": 9'))
    with pytest.raises(PureregError, match="newer purereg"):
        purereg.load(model)
    document = json.loads(text)
    failed, first, *_ = document["groups"]
    for change in (
        {"by": "x"},
        {"notes": [1]},
        {"groups": [failed]},
        {"groups": [first, first]},
        {"groups": [first, {"group": "h", "model": {}}]},
    ):
        parts = {key: compact((document | change)[key]) for key in list(document)[4:]}
        model.write_text(file_text(parts, {}))
        with pytest.raises(PureregError, match=r"is damaged: (?!its content does not match)"):
            purereg.load(model)
