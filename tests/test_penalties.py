"""Ridge, lasso and elastic net against scikit-learn; cross-validation and splits."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.linear_model import ElasticNet, LogisticRegression, Ridge
from sklearn.metrics import log_loss

import purereg
from purereg import PureregError
from purereg.data.folds import deal
from support import houses, numbers, values

X, Y, CLASSES = numbers(150, 6)
WEIGHTS = np.linspace(0.2, 3, 150)


def peer(X, y, alpha, ratio, family="gaussian", weights=None, standardize=True, intercept=True):
    weights = np.ones(len(y)) if weights is None else weights
    mean = np.average(X, axis=0, weights=weights)
    scale = np.sqrt(np.average((X - mean) ** 2, axis=0, weights=weights)) if standardize else 1.0
    if family == "binomial":
        solver = "saga" if ratio else "newton-cholesky"
        strength = 1 / (alpha * weights.sum())
        model = LogisticRegression(
            C=strength, l1_ratio=ratio, solver=solver, tol=1e-12, max_iter=10**5
        )
    elif ratio:
        model = ElasticNet(alpha, l1_ratio=ratio, tol=1e-14, max_iter=10**6)
    else:
        model = Ridge(alpha * weights.sum(), solver="svd")
    model.set_params(fit_intercept=intercept).fit((X - mean * intercept) / scale, y, weights)
    slopes = model.coef_.ravel() / scale
    return np.array([np.ravel(model.intercept_)[0] - slopes @ mean] * intercept + list(slopes))


@pytest.mark.parametrize("ratio", [0.0, 0.5, 1.0])
@pytest.mark.parametrize(
    "options", [{}, {"weights": WEIGHTS}, {"standardize": False}, {"intercept": False}]
)
def test_linear(backend, ratio, options):
    model = purereg.fit_arrays(X, Y, alpha=0.2, l1_ratio=ratio, backend=backend, **options)
    assert values(model) == pytest.approx(peer(X, Y, 0.2, ratio, **options), rel=1e-6, abs=0)
    assert set(model.std_errors.values()) == set(model.p_values.values()) == {None}


@pytest.mark.parametrize("ratio", [0.0, 0.5, 1.0])
@pytest.mark.parametrize("weights", [None, WEIGHTS])
def test_logistic(backend, ratio, weights):
    options = {"family": "binomial", "weights": weights}
    model = purereg.fit_arrays(X, CLASSES, alpha=0.04, l1_ratio=ratio, backend=backend, **options)
    expected = peer(X, CLASSES, 0.04, ratio, **options)
    assert values(model) == pytest.approx(expected, rel=1e-6, abs=0)
    assert (0 in values(model)) == (ratio > 0)


@pytest.mark.parametrize("family", ["gaussian", "binomial"])
@pytest.mark.parametrize("ratio", [0.0, 1.0])
def test_more_columns_than_rows(backend, family, ratio):
    X, y, classes = numbers(25, 40)
    y = y if family == "gaussian" else classes
    model = purereg.fit_arrays(X, y, alpha=0.05, l1_ratio=ratio, family=family, backend=backend)
    assert values(model) == pytest.approx(peer(X, y, 0.05, ratio, family), rel=1e-6, abs=0)


def test_penalty_is_on_the_formulas_own_columns(backend):
    data = houses() | {"same": [0.1] * 240}
    area, town = np.array(data["area"]), np.array(data["town"])
    columns = np.column_stack([area, area**2, town == "Oslo", town == "Tromsø"])
    model = purereg.fit(data, "price ~ area + area^2 + town + same", alpha=0.3, backend=backend)
    assert values(model) == pytest.approx(peer(columns, data["price"], 0.3, 0), rel=1e-8)
    assert model.to_dict()["aliased"] == ["same"]


def test_lasso_with_a_repeated_column_and_a_large_offset(backend):
    model = purereg.fit_arrays(X[:, [0, 1, 0]], Y + 1e9, alpha=0.1, l1_ratio=1, backend=backend)
    _, first, second, repeat = values(model)
    assert [first + repeat, second] == pytest.approx(peer(X[:, :2], Y, 0.1, 1)[1:], rel=1e-6)


@pytest.mark.parametrize(("family", "ratio"), [("gaussian", 0), ("gaussian", 1), ("binomial", 0)])
def test_cross_validation_is_refitting_without_each_fold(backend, family, ratio):
    y, folds = (
        Y if family == "gaussian" else CLASSES,
        np.array(list(deal([1] * 4, "3 folds", 0, 150))),
    )
    options = {"family": family, "l1_ratio": ratio, "backend": backend}
    model = purereg.fit_arrays(X, y, alpha="cv", folds=4, seed=3, **options)
    path, alpha = model.to_dict()["cross_validation"], model.to_dict()["alpha"]
    for position in (5, 15, 25):
        fitted = np.zeros(150)
        for fold in range(4):
            beta = peer(X[folds != fold], y[folds != fold], path["alphas"][position], ratio, family)
            fitted[folds == fold] = beta[0] + X[folds == fold] @ beta[1:]
        loss = (
            np.mean((y - fitted) ** 2)
            if family == "gaussian"
            else log_loss(y, 1 / (1 + np.exp(-fitted)))
        )
        assert path["errors"][position] == pytest.approx(loss, rel=1e-4)
    assert alpha == path["alphas"][np.argmin(path["errors"])]
    assert values(model) == pytest.approx(peer(X, y, alpha, ratio, family), rel=1e-6, abs=0)


def test_linear_cross_validation_reads_each_row_once():
    seen = []

    class Counting(purereg.PythonBackend):
        def moments(self, panels, shift, weights):
            seen.append(len(panels[0]))
            return super().moments(panels, shift, weights)

    purereg.fit_arrays(X, Y, alpha="cv", l1_ratio=1, backend=Counting())
    assert seen == [30] * 5


def test_split_fits_on_the_training_rows_and_scores_each_part(backend):
    roles = np.array(list(deal([60, 20, 20], "7 split", 0, 150)))
    report = purereg.fit_arrays(X, Y, split="60/20/20", seed=7, backend=backend).to_dict()
    design = np.column_stack([np.ones(150), X])
    residuals = Y - design @ np.linalg.lstsq(design[roles == 0], Y[roles == 0])[0]
    assert (report["n_rows"], report["n_used"]) == (150, 90)
    for role, part in enumerate(["train", "validation", "test"]):
        expected = np.sqrt(np.mean(residuals[roles == role] ** 2))
        assert report["scores"][part]["rmse"] == pytest.approx(expected, rel=1e-10)


@pytest.mark.parametrize("family", ["gaussian", "binomial"])
@pytest.mark.parametrize("split", [(80, 20), (60, 20, 20)])
def test_nothing_of_the_test_rows_reaches_the_fit(family, split):
    tested = np.array(list(deal(split, "0 split", 0, 150))) == len(split) - 1
    y, options = (
        Y if family == "gaussian" else CLASSES,
        {"alpha": "cv", "split": split, "family": family},
    )
    changed = purereg.fit_arrays(
        np.where(tested[:, None], 1e3 * X, X), np.where(tested, 1, y), **options
    )
    assert values(changed) == values(purereg.fit_arrays(X, y, **options))
    trained = np.array(list(deal(split, "0 split", 0, 150))) == 0
    expected = peer(X[trained], y[trained], changed.to_dict()["alpha"], 0, family)
    assert values(changed) == pytest.approx(expected, rel=1e-6, abs=0)


def test_three_parts_choose_the_penalty_on_the_validation_rows():
    report = purereg.fit_arrays(X, Y, alpha="cv", split="60/20/20").to_dict()
    assert report["cross_validation"]["folds"] is None
    least = min(report["cross_validation"]["errors"])
    assert report["scores"]["validation"]["rmse"] ** 2 == pytest.approx(least, rel=1e-6)


def test_held_out_rows_with_a_new_level_are_counted():
    data = houses()
    data["town"][deal([80, 20], "0 split", 0, 240).index(1)] = "Alta"
    model = purereg.fit(data, "price ~ area + town", split="80/20")
    assert model.to_dict()["scores"]["test"]["n_used"] == 47
    assert "1 row with categories that the model has not seen (town: 1)" in model.notes[0]
    assert model.to_dict()["baselines"] == {"town": "Bergen"}


def test_too_few_rows_for_the_folds():
    with pytest.raises(PureregError, match="too few rows"):
        purereg.fit_arrays([1, 2, 4], [1, 3, 2], alpha="cv")


@given(st.integers(0, 10**9), st.integers(1, 30_000), st.integers(0, 30_000), st.integers(2, 12))
def test_dealing_depends_on_position_alone_and_is_even(start, count, more, folds):
    shares = [1] * folds
    whole = deal(shares, "s", start, count + more)
    assert whole == deal(shares, "s", start, count) + deal(shares, "s", start + count, more)
    sizes = np.bincount(list(whole), minlength=folds)
    assert len(whole) == count + more
    assert np.ptp(sizes) <= 2


def test_a_class_that_falls_into_one_fold():
    inputs, y = X[:30, :2], np.array([1] + [0] * 29)
    model = purereg.fit_arrays(inputs, y, family="binomial", alpha="cv")
    expected = peer(inputs, y, model.to_dict()["alpha"], 0, "binomial")
    assert values(model) == pytest.approx(expected, rel=1e-6, abs=0)
    assert model.predict_proba(inputs).mean() == pytest.approx(1 / 30, rel=1e-9)


@pytest.mark.parametrize("ratio", [0.0, 0.5, 1.0])
def test_unstandardized_path_reaches_the_smallest_column(ratio):
    options = {"alpha": "cv", "l1_ratio": ratio, "standardize": False}
    model = purereg.fit_arrays(X * [1, 1, 1e6, 1, 1, 1], Y, **options)
    unexplained = np.linalg.lstsq(np.column_stack([np.ones(150), X]), Y)[1][0] / (150 * Y.var())
    assert model.to_dict()["r_squared"] == pytest.approx(1 - unexplained, abs=0.01)


@pytest.mark.parametrize("family", ["gaussian", "binomial"])
def test_a_split_may_empty_a_fold_and_options_may_be_numpy_scalars(family, tmp_path):
    options = {"alpha": "cv", "folds": np.int64(10), "l1_ratio": np.float32(0.5), "family": family}
    for seed in np.arange(4):
        model = purereg.fit_arrays(X[:20, :1], CLASSES[:20], split="80/20", seed=seed, **options)
        model.save(tmp_path / "model.json")
        assert model.to_dict()["n_used"] == 16
