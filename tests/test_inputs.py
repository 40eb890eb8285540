"""Frames, arrays, Parquet files and workbooks give what the CSV file gives."""

import datetime
import inspect
import io

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import torch

import purereg
from purereg import Matrix, PureregError
from support import as_csv, houses, numbers, values

DATA = houses(80)
DATA["day"] = [datetime.date(2024, 1, 1) + datetime.timedelta(i * 37 % 101) for i in range(80)]
DATA["new"], DATA["rooms"] = [age < 30 for age in DATA["age"]], [i % 5 for i in range(80)]
for _row, _name in enumerate(["area", "town", "day", "new", "rooms"]):
    DATA[_name][_row] = None
FORMULA = "price ~ area + town + day + new + rooms"
FROM_FILE = purereg.fit(io.StringIO(as_csv(DATA)), FORMULA)
PREDICTED = pytest.approx(FROM_FILE.predict(io.StringIO(as_csv(DATA))), rel=1e-10, nan_ok=True)

FORMS = {
    "columns": lambda: DATA,
    "records": lambda: [dict(zip(DATA, row)) for row in zip(*DATA.values())],
    "pandas": lambda: pd.DataFrame(DATA),
    "nullable": lambda: pd.DataFrame(DATA).astype({"day": "datetime64[s]"}).convert_dtypes(),
    "categorical": lambda: pd.DataFrame(DATA).astype({"town": "category"}),
    "series": lambda: dict(pd.DataFrame(DATA).astype({"day": "datetime64[ns]"}).items()),
    "polars": lambda: pl.DataFrame(DATA),
    "lazy": lambda: pl.DataFrame(DATA).cast({"town": pl.Categorical, "day": pl.Datetime}).lazy(),
    "arrow": lambda: pa.table(DATA),
    "pandas on arrow": lambda: pa.table(DATA).to_pandas(types_mapper=pd.ArrowDtype),
}


@pytest.mark.parametrize("form", FORMS)
def test_same_as_the_file(backend, form):
    data = FORMS[form]()
    model = purereg.fit(data, FORMULA, backend=backend)
    assert model.coefficients == pytest.approx(FROM_FILE.coefficients, rel=1e-10)
    assert model.to_dict()["missing"] == dict.fromkeys(["area", "day", "new", "rooms", "town"], 1)
    assert np.array(FROM_FILE.predict(data, backend=backend), float) == PREDICTED
    assert model.score(data)["r_squared"] == pytest.approx(FROM_FILE.to_dict()["r_squared"])


@pytest.mark.parametrize("backend", ["python", "numpy"])
@pytest.mark.parametrize("ending", ["parquet", "xlsx"])
def test_parquet_and_workbooks(tmp_path, backend, ending):
    path, frame = tmp_path / f"data.{ending}", pl.DataFrame(DATA).with_columns(pl.col("price") / 7)
    frame.write_parquet(path) if ending == "parquet" else frame.write_excel(path)
    model = purereg.fit(path, FORMULA, backend=backend)
    assert [7 * value for value in values(model)] == pytest.approx(values(FROM_FILE), rel=1e-11)
    assert FROM_FILE.predict(path, backend=backend) == PREDICTED
    path.write_text("x,y\n1,2\n")
    with pytest.raises(PureregError, match=f"Cannot read data.{ending}"):
        purereg.fit(path)


def test_a_declared_order_of_levels_is_respected(backend):
    order = ["Tromsø", "Alta", "Oslo", "Bergen"]
    frame = pd.DataFrame(DATA).astype({"town": pd.CategoricalDtype(order)})
    for data in (frame, pl.DataFrame(DATA).cast({"town": pl.Enum(order)}), pa.table(frame)):
        model = purereg.fit(data, "price ~ town", backend=backend)
        assert list(model.coefficients) == ["(Intercept)", "town[Oslo]", "town[Bergen]"]
        assert values(model)[0] == pytest.approx(frame.price[frame.town == "Tromsø"].mean())


def test_predictions_assign_straight_back():
    frame = pd.DataFrame(DATA, index=[9, 3] * 40)
    frame["fitted"] = FROM_FILE.predict(frame)
    assert frame.fitted.to_numpy() == PREDICTED
    polars, arrow = pl.DataFrame(DATA), pa.table(DATA)
    assert polars.with_columns(FROM_FILE.predict(polars))["prediction"].to_numpy() == PREDICTED
    assert arrow.append_column("p", FROM_FILE.predict(arrow))["p"].to_numpy() == PREDICTED


X, Y, _ = numbers(300, 3)
X = X.round()
ARRAYS = {
    "lists": lambda x: x.tolist(),
    "matrix": lambda x: Matrix(x.tolist()),
    "fortran": np.asfortranarray,
    "reversed": lambda x: x[::-1].copy()[::-1],
    "float32": lambda x: x.astype("float32"),
    "int16": lambda x: x.astype("int16"),
    "int64": lambda x: x.astype("int64"),
    "big-endian": lambda x: x.astype(">f8"),
    "object": lambda x: x.astype(object),
    "frame": pd.DataFrame,
    "tensor": lambda x: torch.tensor(x, dtype=torch.float32, requires_grad=True),
}


@pytest.mark.parametrize("form", ARRAYS)
def test_arrays(backend, form):
    model = purereg.fit_arrays(ARRAYS[form](X), Y, backend=backend)
    design = np.column_stack([np.ones(300), X])
    expected = np.linalg.lstsq(design, Y)[0]
    assert model.coefficients == pytest.approx(
        dict(zip(["(Intercept)", "x1", "x2", "x3"], expected)), rel=1e-11
    )
    if form != "frame":
        assert list(map(float, model.predict(ARRAYS[form](X)))) == pytest.approx(
            design @ expected, rel=1e-11
        )


@pytest.mark.parametrize("row", [3, 299])
def test_arrays_are_checked(backend, row):
    bad = X.copy()
    bad[row, 1] = np.nan
    model = purereg.fit_arrays(bad, Y, backend=backend)
    assert values(model) == pytest.approx(
        values(purereg.fit_arrays(np.delete(X, row, 0), np.delete(Y, row)))
    )
    assert np.flatnonzero(np.isnan(model.predict(bad))).tolist() == [row]
    bad[row, 1] = np.inf
    for use in (model.predict, lambda x: purereg.fit_arrays(x, Y, backend=backend)):
        with pytest.raises(PureregError, match=f"row {row + 1}, column 'x2'.*infinite"):
            use(bad)


def test_zero_weight_counts_for_nothing(backend):
    weights, y = np.ones(300), Y.copy()
    weights[:10], y[:10] = 0, 1e30
    model = purereg.fit_arrays(X, y, weights=weights, backend=backend)
    without = purereg.fit_arrays(X[10:], Y[10:])
    assert model.std_errors == pytest.approx(without.std_errors)
    assert model.to_dict()["aic"] == pytest.approx(without.to_dict()["aic"])


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: purereg.fit_arrays(X, Y[1:]), "300×3, but y has 299"),
        (lambda: purereg.fit_arrays(X, X), "one column"),
        (lambda: purereg.fit_arrays(X + 1j, Y), "numbers"),
        (lambda: purereg.fit_arrays([], []), "no rows"),
        (lambda: purereg.fit_arrays(X, Y).predict(np.ones((2, 4))), "4 columns.*3 inputs"),
        (lambda: purereg.fit({"x": [1, 2], "y": [1]}), "differ in length"),
        (lambda: purereg.fit(42), "type int"),
        (lambda: purereg.fit("x,y\n1,2"), "StringIO"),
        (lambda: FROM_FILE.predict(DATA, intervals="confidence"), "no option 'intervals'"),
    ],
)
def test_wrong_input(call, message):
    with pytest.raises(PureregError, match=message):
        call()


def test_every_option_of_the_command_line_is_a_visible_keyword():
    from purereg.cli.fit import fit

    options = {parameter.name for parameter in fit.params}
    options -= {"output", "as_json", "format", "no_standardize"}
    assert options | {"standardize"} == set(inspect.signature(purereg.fit).parameters)


@pytest.mark.parametrize(
    "form", [dict, pd.DataFrame, pl.DataFrame, lambda d: {n: np.array(v) for n, v in d.items()}]
)
def test_identifiers_too_long_for_a_float_stay_apart(backend, form):
    data = form({"g": [2**60, 2**60 + 1] * 2, "y": [1.0, 5.0, 3.0, 7.0]})
    model = purereg.fit(data, "y ~ factor(g)", backend=backend)
    assert model.coefficients == pytest.approx({"(Intercept)": 2, f"factor(g)[{2**60 + 1}]": 4})


def test_boolean_and_text_responses_of_arrays(backend):
    passed = Y > 7
    expected = np.linalg.lstsq(np.column_stack([np.ones(300), X]), passed)[0]
    assert values(purereg.fit_arrays(X, passed, backend=backend)) == pytest.approx(expected)
    classifier = purereg.fit_arrays(X, passed, family="binomial", backend=backend)
    assert classifier.to_dict()["positive"] == "True"
    with pytest.raises(PureregError, match="family='binomial'"):
        purereg.fit_arrays(X, np.where(passed, "yes", "no"), backend=backend)


@pytest.mark.parametrize("family", ["gaussian", "binomial"])
@pytest.mark.parametrize("role", [1, 2])
def test_nan_in_held_out_rows_of_arrays_is_found(family, role):
    from purereg.data.folds import deal

    bad = X.copy()
    bad[deal([60, 20, 20], "0 split", 0, 300).rindex(role), 0] = np.nan
    model = purereg.fit_arrays(
        bad, Y > 7, family=family, split="60/20/20", alpha="cv", backend="numpy"
    )
    assert [part["n_used"] for part in model.to_dict()["scores"].values()] == [
        180,
        60 - (role == 1),
        60 - (role == 2),
    ]


@pytest.mark.parametrize("dtype", [torch.bfloat16, torch.float16, torch.float8_e5m2, torch.uint16])
def test_tensors_of_rare_types(backend, dtype):
    X, y = torch.tensor([[1.0], [2], [3]]).to(dtype), torch.tensor([3.0, 5, 7]).to(dtype)
    model = purereg.fit_arrays(X, y, backend=backend)
    assert model.predict(X).tolist() == pytest.approx([3, 5, 7])


def test_sparse_tensors_name_the_remedy():
    X, y = torch.tensor([[1.0], [2], [4]]), torch.tensor([3.0, 5, 9])
    for arguments in ((X.to_sparse(), y), (X, y.to_sparse())):
        with pytest.raises(PureregError, match="to_dense"):
            purereg.fit_arrays(*arguments)
