"""One table gives one model, whatever holds it and in whatever order its rows stand."""

import datetime
import math
from decimal import Decimal
from fractions import Fraction
from operator import itemgetter

import dask.dataframe as dd
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

import purereg
from purereg import PureregError
from purereg.data import memory
from support import Exact, as_csv, values

BACKENDS = pytest.mark.parametrize("backend", ["python", "numpy"])
EPOCH = datetime.date(1970, 1, 1)
LONG = 2**60
TYPES = {
    "x": pa.float64(),
    "count": pa.int64(),
    "group": pa.string(),
    "flag": pa.bool_(),
    "day": pa.date32(),
    "span": pa.duration("ms"),
    "code": pa.int64(),
    "y": pa.float64(),
}
FORMULA = "y ~ x + count + day + span + group + flag + factor(code)"


def arrow(table):
    return pa.table(table, pa.schema(TYPES))


def encoded(table):
    """In two pieces, each with a dictionary in the order of its rows."""
    whole = arrow(table)
    pieces = [
        piece.set_column(2, "group", piece["group"].dictionary_encode())
        for piece in (whole[:7], whole[7:])
    ]
    return pa.concat_tables(pieces)


def on_numpy(table):
    frame = arrow(table).to_pandas(integer_object_nulls=True, date_as_object=False)
    return frame.set_axis([3 * row % 7 for row in range(len(frame))])


def nullable(table):
    types = {pa.int64(): pd.Int64Dtype(), pa.bool_(): pd.BooleanDtype()}
    types |= {pa.float64(): pd.Float64Dtype(), pa.string(): pd.StringDtype("python")}
    return arrow(table).to_pandas(types_mapper=types.get)


def categorical(table):
    return pl.DataFrame(arrow(table)).cast({"group": pl.Categorical})


def as_arrays(table):
    types = {"x": float, "day": "datetime64[ns]", "span": "timedelta64[ns]", "y": float}
    return {name: np.array(cells, types.get(name, object)) for name, cells in table.items()}


def csv_file(table, folder):
    days = [None if span is None else span / datetime.timedelta(1) for span in table["span"]]
    (folder / "t.csv").write_text(as_csv(table | {"span": days}))
    return folder / "t.csv"


def workbook(table, folder):
    import xlsxwriter

    with xlsxwriter.Workbook(folder / "t.xlsx") as book:
        sheet, formats = book.add_worksheet(), {"day": "yyyy-mm-dd", "span": "[h]:mm"}
        for column, (name, cells) in enumerate(table.items()):
            # A workbook's numbers are floats, so long codes are typed as text.
            cells = [cell and str(cell) for cell in cells] if name == "code" else cells
            style = book.add_format({"num_format": formats[name]}) if name in formats else None
            sheet.write_column(0, column, [name, *cells], style)
    return folder / "t.xlsx"


def parquet(write):
    def written(table, folder):
        write(table, folder / "t.parquet")
        return folder / "t.parquet"

    return written


IN_MEMORY = {
    "lists": dict,
    "records": lambda t: [dict(zip(t, row)) for row in zip(*t.values())],
    "lists with NA": lambda t: {n: [pd.NA if c is None else c for c in t[n]] for n in t},
    "arrays": as_arrays,
    "pandas": on_numpy,
    "pandas of objects": lambda t: pd.DataFrame(t, dtype=object),
    "nullable pandas": nullable,
    "pandas on Arrow": lambda t: encoded(t).to_pandas(types_mapper=pd.ArrowDtype),
    "pandas series": lambda t: dict(nullable(t).astype({"group": "category"}).items()),
    "polars": lambda t: pl.DataFrame(arrow(t)),
    "lazy polars": lambda t: categorical(t).lazy(),
    "polars series": lambda t: categorical(t).to_dict(),
    "Arrow": encoded,
    "Arrow views": lambda t: arrow(t).cast(pa.schema(TYPES | {"group": pa.string_view()})),
    "Arrow arrays": lambda t: {name: pa.array(t[name], TYPES[name]) for name in t},
    "Dask": lambda t: dd.from_pandas(
        nullable(t).astype({"day": "datetime64[s]"}), npartitions=3
    ).astype({"group": "category"}),
}
FILES = {
    "CSV": csv_file,
    "workbook": workbook,
    "Parquet of pandas": parquet(lambda t, path: on_numpy(t).to_parquet(path)),
    "Parquet of polars": parquet(lambda t, path: categorical(t).write_parquet(path)),
    "Parquet of Arrow": parquet(lambda t, path: pq.write_table(encoded(t), path, 5)),
}


@st.composite
def tables(draw):
    """Rows sorted up or down by any column, with missing cells among the first."""
    random = draw(st.randoms(use_true_random=True))
    rows = [
        {
            "x": random.randint(-800, 800) / 8,
            "count": random.randint(0, 50),
            "group": random.choice(["b", "a", "é c"]),
            "flag": random.random() < 0.5,
            "day": EPOCH + datetime.timedelta(random.randint(19_000, 20_000)),
            "span": datetime.timedelta(hours=3 * random.randint(1, 900)),
            "code": LONG + random.randint(0, 1),
            "y": random.randint(-800, 800) / 8,
        }
        for _ in range(draw(st.integers(30, 45)))
    ]
    rows.sort(key=itemgetter(draw(st.sampled_from(list(TYPES)))))
    rows = rows[::-1] if draw(st.booleans()) else rows
    for name in draw(st.sets(st.sampled_from(list(TYPES)))):
        random.choice(rows[:3])[name] = None
    return {name: [row[name] for row in rows] for name in TYPES}


def design_row(row):
    numbers = [1, row["x"], row["count"], (row["day"] - EPOCH).days]
    numbers.append(Fraction(int(row["span"].total_seconds()), 86_400))
    return [*numbers, row["group"] == "b", row["group"] == "é c", row["flag"], row["code"] - LONG]


@BACKENDS
@settings(max_examples=8)
@given(table=tables(), entries=st.sampled_from([64, 1 << 16]))
def test_one_table_gives_one_model(tmp_path_factory, backend, table, entries):
    rows = [dict(zip(table, row)) for row in zip(*table.values())]
    complete = [row for row in rows if None not in row.values()]
    exact = Exact(list(map(design_row, complete)), [row["y"] for row in complete])
    assume(not exact.singular)
    names = ["(Intercept)", "x", "count", "day", "span", "group[b]", "group[é c]", "flag[True]"]
    names.append(f"factor(code)[{LONG + 1}]")
    inputs = [row | {"y": 0} for row in rows]
    fitted = [
        math.nan if None in r.values() else float(exact.predict(design_row(r))) for r in inputs
    ]
    folder = tmp_path_factory.mktemp("table")
    containers = {name: make(table) for name, make in IN_MEMORY.items()}
    containers |= {
        name: make(table, tmp_path_factory.mktemp("file")) for name, make in FILES.items()
    }
    reference = purereg.fit(csv_file(table, folder), FORMULA)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(memory, "PYTHON_ENTRIES", entries)
        patch.setattr(memory, "VECTORIZED_ENTRIES", entries)
        for name, data in containers.items():
            model = purereg.fit(data, FORMULA, backend=backend)
            assert list(model.coefficients) == names, name
            assert exact.worst_error(values(model)) < 1e-10, name
            assert model.to_dict()["n_used"] == len(complete), name
            predicted = list(map(float, np.asarray(reference.predict(data, backend=backend))))
            assert predicted == pytest.approx(fitted, abs=1e-8, nan_ok=True), name


CLASSES = ["no"] * 300 + ["yes"] * 100 + ["no"] * 100 + ["yes"] * 300
DOSES = [0] * 400 + [1] * 400


def undeclared(frame, folder):
    polars = pl.DataFrame(frame.to_dict("list")).cast({"y": pl.Categorical})
    polars.write_parquet(folder / "polars.parquet")
    for i, piece in enumerate((frame[:300], frame[300:])):
        piece.astype({"y": "category"}).to_parquet(folder / f"part{i}.parquet")
    yield from (polars, polars.to_arrow(), folder / "polars.parquet", folder / "part*.parquet")
    yield dd.from_pandas(frame, npartitions=4).astype({"y": "category"})


@BACKENDS
@pytest.mark.parametrize("step", [1, -1])
def test_the_first_rows_do_not_choose_the_positive_class(tmp_path, backend, step):
    frame = pd.DataFrame({"x": DOSES[::step], "y": CLASSES[::step]})
    for data in undeclared(frame, tmp_path):
        model = purereg.fit(data, family="binomial", backend=backend)
        assert values(model) == pytest.approx([-math.log(3), math.log(9)])


@BACKENDS
@pytest.mark.parametrize("ordered", [False, True])
def test_a_declared_order_holds_in_every_container(tmp_path, backend, ordered):
    order = ["unused", "mid", "low", "high"]
    groups = pd.Categorical(["high"] * 300 + ["low", "mid"] * 2, order, ordered)
    frame = pd.DataFrame({"g": groups, "y": [9.0] * 300 + [1, 4, 3, 6]})
    polars = pl.DataFrame({"g": list(groups), "y": frame.y.tolist()}).cast({"g": pl.Enum(order)})
    frame.to_parquet(tmp_path / "pandas.parquet", row_group_size=100)
    polars.write_parquet(tmp_path / "polars.parquet")
    containers = [frame, dict(frame.items()), {"g": groups, "y": frame.y}, pa.table(frame)]
    containers += [polars, polars.to_dict(), dd.from_pandas(frame, npartitions=3)]
    containers += [tmp_path / "pandas.parquet", tmp_path / "polars.parquet"]
    if ordered:
        pq.write_table(pa.table(frame).replace_schema_metadata(), tmp_path / "arrow.parquet")
        containers += [pa.table(frame).to_pandas(types_mapper=pd.ArrowDtype)]
        containers += [tmp_path / "arrow.parquet"]
    for data in containers:
        found = purereg.fit(data, backend=backend).coefficients
        assert list(found) == ["(Intercept)", "g[low]", "g[high]"]
        assert list(found.values()) == pytest.approx([5, -3, 4])


@BACKENDS
@pytest.mark.parametrize("levels", [[0.5, 2.5], [False, True], [3, 10], [LONG, LONG + 1]])
def test_categories_that_are_not_text(tmp_path, backend, levels):
    cells, y = [*levels[::-1], None, *levels], [5.0, 1, 0, 3, 7]
    frame = pd.DataFrame({"g": pd.Categorical(cells, levels), "y": y})
    table = pa.table({"g": pa.array(cells).dictionary_encode(), "y": y})
    frame.dropna().to_parquet(tmp_path / "t.parquet")
    containers = [frame, dict(frame.items()), table, table.to_pandas(types_mapper=pd.ArrowDtype)]
    for data in [*containers, tmp_path / "t.parquet"]:
        found = purereg.fit(data, backend=backend).coefficients
        assert found == pytest.approx({"(Intercept)": 2, f"g[{levels[1]}]": 4})


@pytest.mark.parametrize("index", [None, "id"])
def test_a_saved_index_is_no_column(tmp_path, index):
    frame = pd.DataFrame(
        {"x": [1, 2, 4, 7], "y": [3, 5, 9, 15]}, pd.Index([9, 3, 4, 1], name=index)
    )
    frame.to_parquet(tmp_path / "t.parquet")
    for data in (tmp_path / "t.parquet", pa.table(frame)):
        assert purereg.fit(data).coefficients == pytest.approx({"(Intercept)": 1, "x": 2})
        if index:
            assert list(purereg.fit(data, "y ~ id").coefficients) == ["(Intercept)", "id"]


MOMENTS = [datetime.datetime(1970, 1, 2, 6), None, datetime.datetime(1970, 1, 4)]
MOMENTS.append(datetime.datetime(1969, 12, 31, 12))


@BACKENDS
@pytest.mark.parametrize(
    "column",
    [
        MOMENTS,
        np.array(MOMENTS, "datetime64[ns]"),
        list(np.array(MOMENTS, "datetime64[h]")),
        np.ma.masked_array(np.array([30, 0, 72, -12], "m8[h]").astype("m8[ns]"), [0, 1, 0, 0]),
        np.ma.masked_array([1.25, 9, 3, -0.5], [0, 1, 0, 0]),
        pd.Series(MOMENTS).dt.tz_localize("UTC").dt.tz_convert("Asia/Tokyo"),
        list(pd.Series(MOMENTS).dt.tz_localize("UTC").dt.tz_convert("Asia/Tokyo")),
        pd.DatetimeIndex(MOMENTS) - pd.Timestamp(0),
        pl.Series(MOMENTS).dt.replace_time_zone("UTC").dt.convert_time_zone("Asia/Tokyo"),
        pa.array(MOMENTS, pa.timestamp("ns", "Asia/Tokyo")),
        pl.Series(["1.25", None, "3", "-0.5"]).cast(pl.Decimal(5, 2)),
        pd.Series([1.25, None, 3, -0.5], dtype="Sparse[float]"),
        list(map(np.array, [1.25, math.nan, 3, -0.5])),
        pa.array([1.25, None, 3, -0.5]).cast(pa.float16()),
    ],
)
def test_other_types_of_days(backend, column):
    model = purereg.fit({"x": column, "y": [3.5, 100, 7, 0]}, backend=backend)
    assert model.coefficients == pytest.approx({"(Intercept)": 1, "x": 2})


@pytest.mark.parametrize("missing", [None, math.nan, pd.NA])
def test_missing_first_rows_say_nothing_of_the_kind(missing):
    data = {"g": [missing] * 300 + ["a", "b"] * 2, "y": [0] * 300 + [1, 5, 3, 7]}
    for container in (data, pd.DataFrame(data, dtype=object)):
        assert values(purereg.fit(container)) == pytest.approx([2, 4])


@pytest.mark.parametrize("form", [dict, pd.DataFrame, pl.DataFrame, pa.table])
def test_nested_cells_matter_only_where_used(form):
    data = form({"x": [1, 2, 4], "tags": [{"a": 1}] * 3, "y": [3, 5, 9]})
    assert values(purereg.fit(data, "y ~ x")) == pytest.approx([1, 2])
    with pytest.raises(PureregError, match="'tags' holds values of the type dict"):
        purereg.fit(data)


@pytest.mark.parametrize("name", ["filled", "toarray", "read", "new_tensor", "dask", "getA"])
def test_a_column_may_have_any_name(backend, name):
    frame = pd.DataFrame({name: [1, 2, 4], "y": [3.0, 5, 9]}, [name, "b", "c"])
    for data in (frame, dict(frame.items()), frame.to_records(index=False)):
        assert values(purereg.fit(data)) == pytest.approx([1, 2])
    model = purereg.fit_arrays(frame[[name]], frame.y, backend=backend)
    assert values(model) == pytest.approx([1, 2])


def test_missing_values_in_the_frames_and_lists_of_fit_arrays(backend):
    frame = pd.DataFrame({"a": [1, None, 2, 4, 5], "b": [True, True, False, True, False]})
    frame, y = frame.convert_dtypes(), pd.Series([4, 0, 5, 10, 11], dtype="Int64")
    for X in (frame, pa.table(frame), pl.DataFrame(frame), frame.values, frame.values.tolist()):
        assert values(purereg.fit_arrays(X, y, backend=backend)) == pytest.approx([1, 2, 1])
    for odd in (list("abcde"), pd.date_range("2024-01-01", periods=5)):
        with pytest.raises(PureregError, match="'c' does not hold numbers"):
            purereg.fit_arrays(pl.DataFrame(frame.assign(c=odd)), y)


@pytest.mark.parametrize(
    "number", [float, np.float32, Decimal, lambda text: datetime.timedelta(float(text))]
)
def test_numbers_with_three_decimals_are_not_taken_for_thousands(number):
    x = [number(text) for text in ("1.125", "2.375", "4.625")]
    for first in (x[0], None if isinstance(x[0], datetime.timedelta) else 1):
        data = {"x": [first, *x], "y": [3 if first == 1 else 3.25, 3.25, 5.75, 10.25]}
        assert values(purereg.fit(data)) == pytest.approx([1, 2])


@BACKENDS
@pytest.mark.parametrize("form", [dict, pd.DataFrame, pl.DataFrame, pa.table])
def test_a_date_format_of_digits_reads_whole_numbers_as_in_a_file(backend, form):
    data = form({"day": [19700131, None, 19700201, 19700301], "y": [61, 0, 63, 119]})
    model = purereg.fit(data, date_format="%Y%m%d", backend=backend)
    assert values(model) == pytest.approx([1, 2])
