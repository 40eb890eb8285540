"""Frames given as X keep their names, and classes come back in one type."""

import pickle

import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import purereg
from purereg import PureregError
from purereg.sklearn import Classifier, Regressor
from support import numbers

X, Y, CLASSES = numbers(60, 3)
DESIGN = np.column_stack([np.ones(60), X])
BETA = np.linalg.lstsq(DESIGN, Y)[0]
FITTED = pytest.approx(DESIGN @ BETA)
NAMES = [["area", "living space", "`é"], ["y", "weights", "cluster"], ["x3", "x1", "x2"]]
FORMS = [pd.DataFrame, pl.DataFrame, pa.table, lambda d: dd.from_pandas(pd.DataFrame(d), 2)]


@pytest.mark.parametrize("backend", ["python", "numpy"])
@pytest.mark.parametrize("names", NAMES)
@pytest.mark.parametrize("form", FORMS)
def test_fit_arrays_keeps_the_names(backend, form, names):
    columns = dict(zip(names, X.T))
    sides = {"weights": np.full(60, 2.0), "cluster": np.arange(60) % 7}
    model = purereg.fit_arrays(form(columns), Y, backend=backend, **sides)
    assert model.coefficients == pytest.approx(dict(zip(["(Intercept)", *names], BETA)))
    turned = form(dict(reversed(columns.items())))
    for used in (model, pickle.loads(pickle.dumps(model))):
        for data in (turned, X, X.tolist(), da.from_array(X, 25)):
            assert np.asarray(used.predict(data)) == FITTED
        for data in (turned, X):
            assert used.score(data, Y)["rmse"] == pytest.approx(np.std(Y - DESIGN @ BETA))
    with pytest.raises(PureregError, match=r"2 columns.*3 inputs"):
        model.predict(X[:, :2])


def test_only_a_model_of_a_matrix_goes_by_position():
    model = purereg.fit({"x1": X[:, 0], "x2": X[:, 1], "x3": X[:, 2], "y": Y}, "y ~ x3 + x1 + x2")
    assert model.predict(X) == FITTED
    frame = pd.DataFrame(X, columns=NAMES[0])
    assert purereg.fit_arrays(X, Y).diagnose(frame, Y)["residual"] == pytest.approx(
        Y - DESIGN @ BETA
    )
    with pytest.raises(PureregError, match="no column 'area'"):
        purereg.fit(frame.assign(y=Y)).predict(X)


@pytest.mark.parametrize("names", NAMES)
def test_estimators_keep_the_names(names):
    frame = pd.DataFrame(X, columns=names)
    regressor = Regressor().fit(frame, Y)
    assert regressor.coef_ == pytest.approx(BETA[1:])
    assert regressor.predict(frame) == FITTED
    assert regressor.model_.predict(frame).to_numpy() == FITTED
    for model in (regressor.model_, Classifier().fit(frame, CLASSES).model_):
        assert list(model.coefficients) == ["(Intercept)", *names]


def test_the_intercept_may_be_a_numpy_boolean(tmp_path):
    purereg.fit_arrays(X, Y, intercept=np.False_).save(tmp_path / "m.json")
    found = purereg.load(tmp_path / "m.json").coefficients
    assert list(found.values()) == pytest.approx(np.linalg.lstsq(X, Y)[0])


@pytest.mark.parametrize("classes", [["no", "yes"], [0, 1], [False, True], [0.5, 1.5]])
def test_classes_have_one_type_whatever_rows_are_missing(tmp_path, classes):
    low, high = classes
    training = np.array([0.0, 0, 0, 1, 1, 1]), [low, low, high, low, high, high]
    model = purereg.fit_arrays(*training, family="binomial")
    x, expected = np.array([np.nan, np.nan, 0, 0, 1, np.nan]), [None, None, low, low, high, None]
    lazy = dd.from_pandas(pd.DataFrame({"x1": x}), npartitions=3)
    for i, results in enumerate(
        [lazy.assign(prediction=model.predict(lazy)), model.predict_table(lazy)]
    ):
        results.to_parquet(tmp_path / str(i))
        written = pl.read_parquet(tmp_path / str(i))["prediction"].to_list()
        assert list(map(repr, written)) == list(map(repr, expected))
    found = model.predict(da.from_array(x, 2)).compute()
    assert [None if pd.isna(value) else value for value in found] == expected
    assert model.predict(pd.DataFrame({"x1": x})).tolist() == expected
    for form, dtype in ((pl.DataFrame, "dtype"), (pa.table, "type")):
        types = {
            getattr(model.predict(form({"x1": rows})), dtype) for rows in (x[:0], x[:2], x[2:4])
        }
        assert len(types) == 1
