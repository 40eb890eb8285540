"""Every kind of robust error against its definition, in 80-digit arithmetic."""

import mpmath as mp
import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from hypothesis import given, settings
from hypothesis import strategies as st

import likelihoods
import purereg
from purereg import PureregError
from support import as_csv, errors, fit_json, invoke, values
from test_scale import small_pieces  # noqa: F401

GAUSSIAN = likelihoods.Model(lambda y, eta: -((y - eta) ** 2) / 2, lambda _: 1, lambda _: 1)
MODELS = {
    "gaussian": GAUSSIAN,
    "binomial": likelihoods.binomial(),
    "poisson": likelihoods.power_variance(1, dispersed=False),
    "gamma": likelihoods.power_variance(2),
}
KINDS = [
    {"errors": "hc2"},
    {"errors": "hac", "lags": 5},
    {"cluster": "firm"},
    {"cluster": ["firm", "year"]},
]


def near(expected):
    return pytest.approx(list(expected), rel=1e-10, abs=0)


def panel(family="gaussian", rows=120, seed=0):
    random = np.random.default_rng(seed)
    x = random.normal(50, 2, rows)
    y = {
        "gaussian": x + np.convolve(random.normal(size=rows), [1, 0.7], "same"),
        "binomial": random.integers(0, 2, rows),
        "poisson": random.poisson(3, rows),
        "gamma": random.gamma(2, size=rows),
    }[family]
    counts = {"g": 3, "firm": 15, "year": 9}
    labels = {name: random.permutation(rows) % count for name, count in counts.items()}
    columns = {"y": y, "x": x, "w": random.uniform(0.5, 2, rows), **labels}
    return {name: column.tolist() for name, column in columns.items()}


def model_rows(data):
    return [[1, x, g == 1, g == 2] for x, g in zip(data["x"], data["g"])]


def exact_errors(fit, data, errors=None, lags=None, cluster=None):
    """Also whether the covariance had a negative eigenvalue."""
    with mp.workdps(likelihoods.DIGITS):
        n, k = len(fit.y), len(fit.beta)
        u = [fit.inverse * mp.matrix(row) * score for row, score in zip(fit.rows, fit.scores)]

        def by(labels):
            sums = {}
            for label, term in zip(labels, u):
                sums[label] = sums.get(label, 0) + term
            return sum(term * term.T for term in sums.values())

        if errors == "hc2":
            total = sum(term * term.T / (1 - h) for term, h in zip(u, fit.leverages))
        elif errors == "hac":
            total = by(range(n))
            for lag in range(1, lags + 1):
                products = sum(a * b.T for a, b in zip(u, u[lag:]))
                total += (products + products.T) * (1 - mp.mpf(lag) / (lags + 1))
            total *= mp.mpf(n) / (n - k)
        else:
            ways = [data[name] for name in ([cluster] if isinstance(cluster, str) else cluster)]
            total = sum(map(by, ways)) - (by(zip(*ways)) if len(ways) == 2 else 0)
            fewest = min(len(set(way)) for way in ways)
            total *= mp.mpf(fewest) / (fewest - 1) * (n - 1) / (n - k)
        roots, vectors = mp.eigsy(total)
        total = vectors * mp.diag([max(root, 0) for root in roots]) * vectors.T
        return [float(mp.sqrt(total[j, j])) for j in range(k)], min(roots) < -1e-40


def check(data, formula, rows, kind, family="gaussian", **options):
    model = purereg.fit(data, formula, family=family, **kind, **options)
    weights = data["w"] if "weights" in options else None
    fit = likelihoods.Fit(MODELS[family], rows, data["y"], values(model), weights)
    expected, is_indefinite = exact_errors(fit, data, **kind)
    assert errors(model) == near(expected)
    assert any("semi-definite" in note for note in model.notes) == is_indefinite
    assert not any("rounding" in note or "digits" in note for note in model.notes)
    return is_indefinite


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("family", MODELS)
def test_each_kind_has_ten_digits_in_each_family(backend, family, kind):
    data = panel(family, 60)
    check(data, "y ~ x + factor(g)", model_rows(data), kind, family, backend=backend, weights="w")


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("scale", [1e4, 1e9])
def test_groups_may_differ_in_scale(backend, kind, scale):
    data = panel()
    data["y"] = [y * scale if g == 2 else y for y, g in zip(data["y"], data["g"])]
    rows = [[1, g == 1, g == 2] for g in data["g"]]
    check(data, "y ~ factor(g)", rows, kind, backend=backend)


@settings(max_examples=15)
@given(seed=st.integers(0, 10**6), rows=st.integers(12, 30), lags=st.integers(0, 11))
def test_any_lags_and_clusters_follow_the_definition(seed, rows, lags):
    data = panel(rows=rows, seed=seed)
    for kind in ({"errors": "hac", "lags": lags}, KINDS[-1]):
        check(data, "y ~ x + factor(g)", model_rows(data), kind)


def test_negative_eigenvalues_become_zero(backend):
    data = panel()
    rows = [[1, x * 1e5, g == 1, g == 2] for x, g in zip(data["x"], data["g"])]
    data["x"] = [row[1] for row in rows]
    assert check(data, "y ~ x + factor(g)", rows, {"cluster": ["g", "year"]}, backend=backend)


@pytest.mark.parametrize("kind", [*KINDS[1:], {"errors": "hac", "lags": 70}])
@pytest.mark.parametrize("jobs", [1, 2])
def test_pieces_and_passes_change_nothing(backend, write, small_pieces, monkeypatch, kind, jobs):  # noqa: F811
    data = panel()
    fit = likelihoods.Fit(GAUSSIAN, model_rows(data), data["y"], [0] * 4)
    lines = as_csv(data).splitlines(keepends=True)
    path = write("".join([*lines[:40], *["1,,1,1,1,1\n"] * 200, *lines[40:]]))
    small_pieces(700)
    monkeypatch.setattr("purereg.inference.cluster_sums._MOST_SUMS", 28)
    model = purereg.fit(path, "y ~ x + factor(g)", backend=backend, jobs=jobs, **kind)
    assert errors(model) == near(exact_errors(fit, data, **kind)[0])


@pytest.mark.parametrize("kind", KINDS[1:])
def test_dask_keeps_the_order_of_rows(kind):
    frames, data = pytest.importorskip("dask.dataframe"), panel()
    lazy = frames.from_pandas(pd.DataFrame(data), npartitions=7)
    fit = likelihoods.Fit(GAUSSIAN, model_rows(data), data["y"], [0] * 4)
    model = purereg.fit(lazy, "y ~ x + factor(g)", **kind)
    assert errors(model) == near(exact_errors(fit, data, **kind)[0])


@pytest.mark.parametrize("kind", [{"errors": "hac", "lags": 3}, {"cluster": "firm"}])
def test_several_classes_have_a_score_each(backend, kind):
    data = panel(rows=200)
    data["y"] = [year % 3 for year in data["year"]]
    model = purereg.fit(data, "y ~ x + factor(g)", family="multinomial", backend=backend, **kind)
    peer = sm.MNLogit(data["y"], np.array(model_rows(data), float))
    beta = peer.fit(disp=0, tol=1e-13).params.ravel("F")
    u = peer.score_obs(beta) @ np.linalg.inv(peer.hessian(beta))
    if "lags" in kind:
        weights, factor = 1 - abs(np.subtract.outer(range(200), range(200))) / 4, 200 / 192
    else:
        weights, factor = np.equal.outer(data["firm"], data["firm"]), 15 / 14 * 199 / 192
    assert errors(model) == near(np.sqrt(factor * np.diag(u.T @ np.maximum(weights, 0) @ u)))


def balanced(firms=60, years=4):
    random = np.random.default_rng(1)
    firm, year = np.divmod(np.arange(firms * years), years)
    return {"y": random.normal(size=len(firm)), "firm": firm, "year": year}


def test_errors_that_are_zero_by_design_are_named(backend):
    data = balanced()
    model = purereg.fit(data, "y ~ factor(year) + factor(firm)", cluster="firm", backend=backend)
    (note,) = [note for note in model.notes if "rounding" in note]
    assert "factor(firm)[1]" in note
    assert "year" not in note
    table = data["y"].reshape(60, 4)
    changes = (table[:, 1:] - table[:, :1]).std(axis=0, ddof=1) / 60**0.5
    assert errors(model)[1:4] == near(changes * (239 / (240 - 63)) ** 0.5)


@pytest.mark.parametrize("scale", [1e-4, 1e-11])
@pytest.mark.parametrize("cluster", [None, "year"])
def test_small_levels_of_a_wide_category_keep_their_digits(backend, scale, cluster):
    data = balanced()
    data["y"] *= np.where(data["firm"] < 5, scale, 1)
    model = purereg.fit(data, "y ~ factor(firm)", errors="hc1", cluster=cluster, backend=backend)
    table = data["y"].reshape(60, 4)
    shares = (table - table.mean(axis=1, keepdims=True)) / 4
    if cluster:
        variances = ((shares[1:] - shares[0]) ** 2).sum(axis=1) * 4 / 3 * 239 / 180
    else:
        variances = (shares[1:] ** 2 + shares[0] ** 2).sum(axis=1) * 240 / 180
    assert errors(model)[1:] == near(np.sqrt(variances))
    assert not any("rounding" in note or "digits" in note for note in model.notes)


def test_the_command_line_reports_and_saves_them(write, tmp_path):
    path, saved = write(as_csv(panel(rows=100))), tmp_path / "model.json"
    assert fit_json(path, "y ~ x", "--errors", "hac")["lags"] == 4
    report = fit_json(path, "y ~ x", "--cluster", "firm", "--cluster", "year", "-o", saved)
    assert (report["cluster_counts"], report["n_clusters"]) == ([15, 9], 9)
    assert purereg.load(saved).to_dict() == report
    assert invoke("predict", saved, path, "--interval", "confidence").exit_code == 0


def test_arrays_take_two_cluster_columns_in_any_form():
    data = panel()
    expected = errors(purereg.fit(data, "y ~ x", cluster=["firm", "year"]))
    frame = pd.DataFrame(data)[["firm", "year"]]
    for cluster in ([data["firm"], data["year"]], frame, frame.values, frame.values.tolist()):
        assert errors(purereg.fit_arrays(data["x"], data["y"], cluster=cluster)) == near(expected)
    with pytest.raises(PureregError, match="one or two columns"):
        purereg.fit_arrays(data["x"], data["y"], cluster=[data["firm"], data["year"], data["g"]])


def test_a_row_without_its_cluster_is_left_out(backend):
    data = {name: np.array(column, float) for name, column in panel().items()}
    data["year"][7] = np.nan
    cluster = [data["firm"], data["year"]]
    model = purereg.fit_arrays(data["x"], data["y"], cluster=cluster, backend=backend)
    assert model.to_dict()["n_used"] == 119
    assert model.to_dict()["cluster_counts"] == [15, 9]


@pytest.mark.parametrize(
    ("options", "reason"),
    [
        ({"lags": 2}, "no effect"),
        ({"errors": "hac", "lags": 120}, "120 rows"),
        ({"errors": "hac", "lags": 10_001}, "limit"),
        ({"errors": "hac", "cluster": "firm"}, "its own"),
        ({"cluster": ["firm", "firm"]}, "twice"),
        ({"cluster": ["firm", "FIRM"]}, "twice"),
        ({"cluster": ["firm", "year", "g"]}, "one or two columns"),
        ({"errors": "hc2", "family": "multinomial"}, "several"),
    ],
)
def test_what_has_no_meaning_is_refused(options, reason):
    with pytest.raises(PureregError, match=reason):
        purereg.fit(panel(), "y ~ x", **options)


@pytest.mark.parametrize(("first", "step"), [(0, 1), (-7, 0.25), (2**60, 1), (2.0**60, 512)])
def test_clusters_are_told_apart_whatever_numbers_name_them(backend, first, step):
    generator = np.random.default_rng(0)
    x, y, codes = generator.normal(size=90), generator.normal(size=90), np.arange(90) % 15
    names = first + step * codes
    fit = sm.OLS(y, sm.add_constant(x)).fit(cov_type="cluster", cov_kwds={"groups": codes})
    frame = pd.DataFrame({"x": x, "y": y, "firm": names})
    for model in (
        purereg.fit(frame, "y ~ x", cluster="firm", backend=backend),
        purereg.fit_arrays(x[:, None], y, cluster=names, backend=backend),
    ):
        assert errors(model) == pytest.approx(fit.bse, rel=1e-10)


@pytest.mark.parametrize("levels", [20, 45])
def test_weights_leave_no_rounding_to_test_where_every_cluster_is_fitted(backend, levels):
    rows = np.arange(4 * levels - 3)
    data = {"g": (rows + 3) // 4, "y": np.sin(rows**2 + 1), "w": 1 + np.cos(rows) / 2}
    model = purereg.fit(data, "y ~ factor(g)", cluster="g", weights="w", backend=backend)
    assert errors(model)[1:] == [0] * (levels - 1)
    assert model.to_dict()["f_statistic"] is None
    assert model.anova().rows[0]["p_value"] is None
    assert any("factor(g)[1]" in note and "rounding" in note for note in model.notes)


def test_huge_identifiers_may_follow_many_small_ones(tmp_path):
    generator = np.random.default_rng(0)
    x, y, codes = generator.normal(size=900), generator.normal(size=900), np.arange(900) // 10
    names = np.where(codes < 60, codes, 2**60 + codes)
    fit = sm.OLS(y, sm.add_constant(x)).fit(cov_type="cluster", cov_kwds={"groups": codes})
    frame = pd.DataFrame({"x": x, "y": y, "firm": names})
    frame.to_parquet(tmp_path / "firms.parquet")
    for data in (frame, tmp_path / "firms.parquet"):
        assert errors(purereg.fit(data, "y ~ x", cluster="firm")) == near(fit.bse)
    assert errors(purereg.fit_arrays(x, y, cluster=names)) == near(fit.bse)
    within = sm.OLS(y, np.c_[x, pd.get_dummies(codes, dtype=float)]).fit()
    assert values(purereg.fit(frame, "y ~ x | firm")) == near(within.params[:1])


@pytest.mark.parametrize("kind", [{"errors": "hc1"}, {"cluster": "g"}])
def test_a_saturated_fit_does_not_pass_classical_errors_off_as_robust(kind):
    data = {"y": [3, 5, 9], "g": list("abc")}
    model = purereg.fit(data, "y ~ g", family="poisson", **kind)
    assert errors(model) == [None] * 3
    assert any("as many coefficients as rows" in note for note in model.notes)
