"""Penalized fits on nearly dependent, dependent and strongly correlated columns."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import purereg
from proved_optima import exact_optimum
from support import values

RANDOM = np.random.default_rng(1)
YEARS = [1990 + i % 31 for i in range(62)]
TIME = (np.array(YEARS) - 2005) / 15
SIGNAL = 0.4 * TIME - 0.5 * TIME**2 + 0.8 * TIME**3
RESPONSES = {
    "gaussian": SIGNAL + 0.1 * RANDOM.normal(size=62),
    "binomial": (SIGNAL + RANDOM.logistic(size=62) > 0) * 1.0,
    "poisson": RANDOM.poisson(np.exp(1 + SIGNAL)) * 1.0,
}
CUBIC = "y ~ year + year^2 + year^3"


def assert_ten_digits(model, expected):
    assert values(model) == pytest.approx(expected, rel=1e-10, abs=0)


@pytest.mark.parametrize("family", RESPONSES)
@pytest.mark.parametrize("ratio", [0.0, 0.5, 1.0])
@pytest.mark.parametrize("alpha", [1e-4, 1e-8, 1e-14])
def test_cubic_in_calendar_years(backend, family, ratio, alpha):
    y, options = RESPONSES[family], {"family": family, "backend": backend}
    model = purereg.fit({"year": YEARS, "y": y}, CUBIC, alpha=alpha, l1_ratio=ratio, **options)
    columns = [[year**power for year in YEARS] for power in (1, 2, 3)]
    assert_ten_digits(model, exact_optimum(columns, y, alpha, ratio, values(model), family))


def test_a_quintic_predicts_without_cancelling(tmp_path):
    data = {"year": YEARS, "y": RESPONSES["gaussian"]}
    purereg.fit(data, f"{CUBIC} + year^4 + year^5", alpha=1e-40).save(tmp_path / "model.json")
    expected = np.polyval(np.polyfit(TIME, data["y"], 5), TIME)
    assert purereg.load(tmp_path / "model.json").predict(data) == pytest.approx(expected, rel=1e-10)


@pytest.mark.parametrize(("ratio", "alpha"), [(0, 1e-7), (0, 1e-14), (1, 1e-12)])
def test_a_cubic_among_many_columns(ratio, alpha):
    random = np.random.default_rng(2)
    years = np.array(YEARS + YEARS[:20], float)
    X = np.column_stack([years, years**2, years**3, random.normal(size=(82, 60))])
    y = np.sin(years / 7) + random.normal(size=82)
    model = purereg.fit_arrays(X, y, alpha=alpha, l1_ratio=ratio, backend="numpy")
    assert_ten_digits(model, exact_optimum(X.T.tolist(), y, alpha, ratio, values(model)))


@settings(max_examples=60)
@given(
    st.integers(0, 10**6),
    st.integers(0, 9),
    st.integers(1, 14),
    st.sampled_from([0.0, 0.5, 1.0]),
    st.sampled_from(["gaussian", "gaussian", "poisson"]),
)
def test_ten_digits_however_alike_the_columns(seed, alikeness, smallness, ratio, family):
    random = np.random.default_rng(seed)
    X = random.normal(size=(25, 1)) + random.normal(size=(25, 4)) / 10.0**alikeness
    y, alpha = random.poisson(np.exp(1 + X[:, 0] / 2)) * 1.0, 10.0**-smallness
    model = purereg.fit_arrays(X, y, alpha=alpha, l1_ratio=ratio, family=family)
    assert_ten_digits(model, exact_optimum(X.T.tolist(), y, alpha, ratio, values(model), family))


@pytest.mark.parametrize("ratio", [0.5, 1.0])
def test_cross_validation_on_strongly_correlated_columns(backend, ratio):
    random = np.random.default_rng(3)
    X = random.normal(size=(20, 1)) + 0.05 * random.normal(size=(20, 24))
    y = 20 * (X[:, 0] - X[:, 1]) + 0.3 * random.normal(size=20)
    model = purereg.fit_arrays(X, y, alpha="cv", l1_ratio=ratio, backend=backend)
    alpha = model.to_dict()["alpha"]
    assert_ten_digits(model, exact_optimum(X.T.tolist(), y, alpha, ratio, values(model)))


@pytest.mark.parametrize("family", ["gaussian", "binomial"])
@pytest.mark.parametrize("kind", ["copy", "multiple", "dummies"])
@pytest.mark.parametrize("noise_columns", [0, 310])
def test_the_lasso_prefers_the_earlier_of_dependent_columns(backend, family, kind, noise_columns):
    random = np.random.default_rng(4)
    x, level = random.normal(size=40), np.arange(40) % 2
    first, later = {"copy": (x, x), "multiple": (x, -0.1 * x), "dummies": (level, 1 - level)}[kind]
    noise = random.normal(size=(40, 1 + noise_columns))
    y = 2 * (first - first.mean()) / first.std() + random.logistic(size=40)
    y = y if family == "gaussian" else (y > 0) * 1.0
    options = {"alpha": 0.1, "l1_ratio": 1, "family": family, "backend": backend}
    for pair in (first, later), (later, first):
        X = np.column_stack([pair[0], noise, pair[1]])
        model = purereg.fit_arrays(X, y, **options)
        assert values(model)[1] != 0 == values(model)[-1]
        if backend == "python":
            assert_ten_digits(model, exact_optimum(X.T.tolist(), y, 0.1, 1, values(model), family))


def test_a_full_set_of_dummies_loses_its_last(backend):
    """With four equal levels, any of the two middle ones could be the one at zero."""
    X = np.eye(4)[np.arange(40) % 4]
    for family, y in [
        ("gaussian", X @ [0, 3, 5, 9] + np.sin(np.arange(40))),
        ("binomial", (np.arange(40) // 4 < X @ [1, 4, 6, 9]) * 1.0),
    ]:
        model = purereg.fit_arrays(X, y, alpha=0.005, l1_ratio=1, family=family, backend=backend)
        assert [bool(b) for b in values(model)[1:]] == [True, True, False, True]


def test_log_link_with_more_columns_than_rows():
    """Its Hessian is singular there, and not even positive."""
    random = np.random.default_rng(5)
    X = random.normal(size=(15, 25))
    y = np.exp(1 + X[:, 0] / 2) + 0.2 * random.normal(size=15)
    model = purereg.fit_arrays(X, y, alpha=0.3, link="log", standardize=False)
    beta = np.array(values(model))
    mean = np.exp(beta[0] + X @ beta[1:])
    assert X.T @ ((y - mean) * mean) / 15 == pytest.approx(0.3 * beta[1:], rel=1e-8)


@pytest.mark.parametrize("family", ["gaussian", "poisson"])
@pytest.mark.parametrize("spread", [1e-3, 1e-6])
@pytest.mark.parametrize("columns", [3, 310])
def test_a_column_far_from_zero_is_standardized_without_an_intercept(family, spread, columns):
    """Its variance is lost in its mean square."""
    random = np.random.default_rng(6)
    X = random.normal(size=(30, columns))
    X[:, 1] = 2000 + spread * X[:, 1]
    y, alpha = random.poisson(5, 30) * 1.0, 2000 / spread
    options = {"family": family, "intercept": False, "backend": "numpy"}
    model = purereg.fit_arrays(X, y, alpha=alpha, l1_ratio=1, **options)
    eta = X @ values(model)
    pull = X[:, 1] @ (y - (eta if family == "gaussian" else np.exp(eta))) / 30
    assert np.flatnonzero(values(model)).tolist() == [1]
    assert pull == pytest.approx(alpha * np.std(X[:, 1] - 2000), rel=1e-10)


@pytest.mark.parametrize("ratio", [0.0, 0.5, 1.0])
@pytest.mark.parametrize(
    ("family", "columns"), [("gaussian", 3), ("gaussian", 305), ("poisson", 3)]
)
@pytest.mark.parametrize("unit", [1e14, 1e200])
def test_a_raw_column_of_huge_values_is_as_good_as_unpenalized(unit, ratio, family, columns):
    random = np.random.default_rng(8)
    X, y = random.normal(size=(14, columns)), random.poisson(3, 14) * 1.0
    X /= X.std(0)
    options = {"alpha": 0.1, "l1_ratio": ratio, "family": family, "backend": "numpy"}
    units = np.r_[unit, np.ones(columns - 1)]
    model = purereg.fit_arrays(X * units, y, standardize=False, **options)
    beta = values(model) * np.r_[1, units]
    eta = beta[0] + X @ beta[1:]
    pulls = X.T @ (y - (eta if family == "gaussian" else np.exp(eta))) / 14
    held = np.where(
        beta[1:], 0.1 * ratio * np.sign(beta[1:]), pulls.clip(-0.1 * ratio, 0.1 * ratio)
    )
    assert pulls == pytest.approx(np.r_[0, (held + 0.1 * (1 - ratio) * beta[1:])[1:]], abs=1e-11)


@pytest.mark.parametrize("columns", [4, 305])
def test_a_path_reaches_the_raw_columns_beside_a_huge_one(backend, columns):
    random = np.random.default_rng(9)
    X = random.normal(size=(24, columns))
    y = X[:, 0] + 2 * X[:, 1] + 0.1 * random.normal(size=24)
    X[:, 0] *= 1e14
    model = purereg.fit_arrays(X, y, alpha="cv", l1_ratio=1, standardize=False, backend=backend)
    assert values(model)[1:3] == pytest.approx([1e-14, 2], rel=0.1)


@pytest.mark.parametrize("columns", [40, 310])
def test_log_link_with_responses_far_below_zero(columns):
    """Their curvature is many times the expected one, so steps by that would go too far."""
    random = np.random.default_rng(7)
    X = random.normal(size=(35, columns))
    y = np.exp(1 + X[:, 0]) + 3 * random.normal(size=35)
    model = purereg.fit_arrays(X, y, alpha=0.03, link="log", standardize=False, backend="numpy")
    beta = np.array(values(model))
    mean = np.exp(beta[0] + X @ beta[1:])
    assert X.T @ ((y - mean) * mean) / 35 == pytest.approx(0.03 * beta[1:], rel=1e-6)
