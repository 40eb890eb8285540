"""Conditions in formulas and in `where`, baselines, and the parts of dates."""

import csv
import io
import math
from datetime import date, datetime, timedelta

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import purereg
from purereg import Matrix, PureregError
from purereg.data.dates import to_days
from purereg.formula.functions import FUNCTIONS
from purereg.plugins import get_backend
from support import as_csv, houses, invoke, values
from test_scale import small_pieces  # noqa: F401

DATA = houses(120) | {
    "day": [str(date(1969, 11, 1) + timedelta(i)) for i in range(120)],
    "member": [i % 3 == 0 for i in range(120)],
    "zip": ["0117", "117", "2000"] * 40,
    "born": ["Oslo", "Bergen"] * 60,
}
FRAME = pd.DataFrame(DATA)
CONDITIONS = [
    ("age >= 40 & area <= 150 | age == 3", "age >= 40 and area <= 150 or age == 3"),
    ("!age > 40 & town != 'Oslo'", "age <= 40 and town != 'Oslo'"),
    ('"Tromsø" == town | !(sold == "no")', "town == 'Tromsø' or sold == 'yes'"),
    ('day < "1970-01-01"', "day < '1970-01-01'"),
    ('day == "1970-01-05" | month(day) == 11', "day == '1970-01-05' or day < '1969-12'"),
    ("member & age > 9", "member and age > 9"),
    ("member == FALSE", "not member"),
    ('member == "TRUE"', "member"),
    ('zip == "0117"', "zip == '0117'"),
    ("town == born", "town == born"),
    ("age > 30 & log(age - 30) < 3", "30 < age < 50.1"),
]


@pytest.mark.parametrize(("condition", "query"), CONDITIONS)
def test_a_condition_is_an_indicator_and_survives_saving(
    backend, write, tmp_path, condition, query
):
    path, holds = write(as_csv(DATA)), FRAME.eval(query).to_numpy()
    purereg.fit(path, f"price ~ I({condition})", backend=backend).save(tmp_path / "model.json")
    model = purereg.load(tmp_path / "model.json")
    means = [FRAME.price[~holds].mean(), FRAME.price[holds].mean()]
    assert values(model) == pytest.approx([means[0], means[1] - means[0]])
    assert model.predict(FRAME).tolist() == pytest.approx(np.where(holds, means[1], means[0]))


@pytest.mark.parametrize(("condition", "query"), CONDITIONS)
@pytest.mark.parametrize("formula", ["price ~ area + town", "price ~ factor(age) + factor(member)"])
def test_where_is_the_fit_of_those_rows(write, formula, condition, query):
    subset = FRAME.query(query)
    expected = purereg.fit(subset, formula, alpha=0.1).coefficients
    for data in (write(as_csv(DATA)), FRAME):
        model = purereg.fit(data, formula, where=condition, alpha=0.1)
        assert model.coefficients == pytest.approx(expected)
        assert f"{120 - len(subset)} rows outside the condition" in model.summary()


def test_where_on_many_chunks(backend, write, small_pieces):  # noqa: F811
    expected = purereg.fit(FRAME.query("town != 'Oslo' and age > 5"), "price ~ log(age) + town")
    small_pieces(1000)
    options = {"where": "TOWN != 'Oslo' & age > 5", "backend": backend, "jobs": 2}
    model = purereg.fit(write(as_csv(DATA)), "price ~ log(age) + town", **options)
    assert model.coefficients == pytest.approx(expected.coefficients)


def test_other_rows_are_counted_and_cause_no_error():
    data = {"x": [0, 1, 2, 4, None, 8, -1], "y": [None, 1, 2, 2, 1, None, 3]}
    model = purereg.fit(data, "y ~ log2(x)", where="x > 0")
    assert values(model) == pytest.approx([7 / 6, 1 / 2])
    assert model.notes == [
        "2 rows outside the condition x > 0 left out.",
        "2 rows with missing values (x: 1, y: 1) left out.",
    ]
    with pytest.raises(PureregError, match=r"row 7: I\(log\(x\) > 0\) has no finite value"):
        purereg.fit(data, "y ~ x", where="log(x) > 0")


def test_a_fits_condition_holds_for_diagnosis_and_not_for_prediction(tmp_path):
    purereg.fit(DATA, "price ~ area", where="age < 40").save(tmp_path / "model.json")
    model, young = purereg.load(tmp_path / "model.json"), (FRAME.age < 40).tolist()
    assert not np.isnan(model.predict(DATA)).any()
    assert model.score(DATA)["n_used"] == 120
    leverage = np.array(model.diagnose(DATA)["leverage"])
    assert (~np.isnan(leverage)).tolist() == young
    assert np.nansum(leverage) == pytest.approx(2)
    assert (~np.isnan(model.predict(DATA, where="age < 40"))).tolist() == young
    assert model.score(DATA, where="!member")["n_used"] == 80


def test_predict_keeps_its_rows_and_their_names(write, tmp_path):
    path, model = write(",x,y\na,1,0\nb,2,3\nc,4,7\nd,5,8\n"), tmp_path / "model.json"
    assert "--keep ''" in invoke("fit", path, "y ~ .", "-o", model).output
    result = invoke("predict", model, path, "--keep", "", "--where", "y > 0")
    rows = list(csv.DictReader(io.StringIO(result.stdout)))
    assert [row["row_name"] for row in rows] == list("abcd")
    assert [bool(row["prediction"]) for row in rows] == [False, True, True, True]
    assert "1 row outside the condition y > 0 left without a prediction" in result.stderr


def test_a_text_that_no_row_has_gets_a_note():
    note = "No row has 'oslo' in column 'town'"
    assert note in purereg.fit(DATA, "price ~ area", where="town != 'oslo'").summary()
    assert note in purereg.fit(DATA, "price ~ area + I(town == 'oslo')").summary()
    with pytest.raises(PureregError, match=note):
        purereg.fit(DATA, "price ~ area", where="town == 'oslo'")


@pytest.mark.parametrize(
    ("condition", "message"),
    [
        ("day > 1970-01-05", "dates are compared with a number"),
        ("day > '05/01/1970'", "is no date"),
        ("area > '1970-01-05'", "is a number, and"),
        ("town > 'M'", "texts have no order"),
        ("town > 3", "holds the text"),
        ("town == Oslo", "a text needs quotes"),
        ("age", "neither true nor false"),
        ("age + 1", "should compare a column"),
        ("age == 1 | 2", "Write each comparison out"),
        ("1 < age < 9", "cannot be chained"),
        ("year(age) > 3", "needs a column of dates"),
        ("ns(age, 3) > 0", "cannot be part of a calculation"),
    ],
)
def test_slips_in_a_condition_are_named(condition, message):
    with pytest.raises(PureregError, match=message):
        purereg.fit(DATA, "price ~ area", where=condition)


def test_a_condition_as_the_response():
    model = purereg.fit(DATA, 'I(sold == "no") ~ member', family="binomial")
    share = (FRAME.sold == "no").groupby(FRAME.member).mean()
    logits = np.log(share / (1 - share))
    assert values(model) == pytest.approx([logits[False], logits[True] - logits[False]])
    assert values(purereg.fit(DATA, 'I(sold == "no") ~ 1')) == pytest.approx([42 / 120])


@pytest.mark.parametrize(("name", "ref", "typed"), [("town", "Oslo", "'Oslo'"), ("n", 2, "2.0")])
def test_another_baseline(tmp_path, name, ref, typed):
    frame = FRAME.assign(n=[1, 2, 3] * 40)
    purereg.fit(frame, f"price ~ factor({name}, ref={typed})").save(tmp_path / "model.json")
    model, means = purereg.load(tmp_path / "model.json"), frame.groupby(name).price.mean()
    others = {f"factor({name})[{n}]": mean - means[ref] for n, mean in means.drop(ref).items()}
    assert model.coefficients == pytest.approx({"(Intercept)": means[ref], **others})
    assert model.predict(frame).tolist() == pytest.approx(means[frame[name]].tolist())


def test_a_baseline_has_to_be_a_level():
    with pytest.raises(PureregError, match=r"'Oslo' is no level.*\n.*'Bergen', 'Tromsø'"):
        purereg.fit(DATA, "price ~ factor(town, ref='Oslo')", where="town != 'Oslo'")
    model = purereg.fit(DATA, "factor(sold, ref='yes') ~ 1", family="binomial")
    counts = FRAME.sold.value_counts()
    assert values(model) == pytest.approx([math.log(counts["no"] / counts["yes"])])


def check_parts(moments, backend):
    days = Matrix([to_days(moment.isoformat()) for moment in moments]).on(get_backend(backend))
    for part in ("year", "month", "hour"):
        assert FUNCTIONS[part].value(days).column() == [getattr(m, part) for m in moments]
    assert FUNCTIONS["weekday"].value(days).column() == [m.isoweekday() for m in moments]


@pytest.mark.parametrize("year", [1, 1900, 1969, 2024, 9998])
def test_date_parts_are_exact_on_the_hour(backend, year):
    hours = [datetime(year, 12, 20) + timedelta(hours=h) for h in range(2000)]
    check_parts(hours + [moment - timedelta(milliseconds=1) for moment in hours], backend)


@settings(max_examples=100)
@given(st.lists(st.datetimes().map(lambda moment: moment.replace(microsecond=0)), min_size=1))
def test_date_parts_of_any_moment(moments):
    check_parts(moments, "python")


def test_a_column_named_as_a_date_part_in_a_frame():
    frame = pd.DataFrame({"hour": pd.date_range("1969-12-30", periods=96, freq="h")})
    frame["y"] = 3.0 * frame.hour.dt.hour + np.arange(96)
    assert values(purereg.fit(frame, "y ~ hour + hour(hour)")) == pytest.approx([48, 24, 3])


def test_log2_is_exact_at_powers_of_two(backend):
    exponents, others = list(range(-1022, 1024)), [1.7e308, 0.3, 1 + 1e-12, 1e-300]
    x = Matrix([2.0**e for e in exponents] + others).on(get_backend(backend))
    found = FUNCTIONS["log2"].value(x).column()
    assert found[: len(exponents)] == exponents
    assert found[len(exponents) :] == pytest.approx(np.log2(others), rel=1e-15, abs=0)
