"""What the figures draw, against NumPy, statsmodels and scikit-learn."""

import numpy as np
import pytest
import statsmodels.api as sm
from hypothesis import given, settings
from hypothesis import strategies as st
from matplotlib.colors import to_hex
from sklearn.metrics import auc, roc_auc_score
from statsmodels.stats.proportion import proportion_confint

import purereg
from purereg.plots.means import bins_of
from support import as_csv

N = 120
RANDOM = np.random.default_rng(7)
X, Z, EXPOSURE = RANDOM.uniform(0, 2, N), RANDOM.normal(size=N), RANDOM.uniform(1, 9, N)
TRIALS = RANDOM.integers(5, 40, N)
ETA = 0.8 * X + 0.5 * Z - 0.7
DATA = {
    "x": X,
    "z": Z,
    "exposure": EXPOSURE,
    "trials": TRIALS,
    "g": np.array(["a", "b", "c"] * (N // 3)),
    "y": ETA + RANDOM.normal(size=N),
    "count": RANDOM.poisson(EXPOSURE * np.exp(ETA)),
    "cost": RANDOM.gamma(3, np.exp(ETA)),
    "wins": RANDOM.binomial(TRIALS, 1 / (1 + np.exp(-ETA))),
    "sold": (ETA + RANDOM.logistic(size=N) > 0).astype(int),
    "grade": np.array(["p", "q", "r"])[np.digitize(ETA + RANDOM.logistic(size=N), [-0.6, 0.9])],
}
DESIGN = np.column_stack([np.ones(N), X, Z])
FROM_MEDIAN = Z - np.sort(Z)[N // 2 - 1]
LOG = sm.families.links.Log()


def glm(y, family, **options):
    return sm.GLM(y, DESIGN, family, **options).fit(tol=1e-13)


def dots(axes):
    """The first scatter's x and y, in the order of x."""
    spots = np.array(axes.collections[0].get_offsets())
    return spots[np.argsort(spots[:, 0])].T


def labels(axes):
    return {text.get_text(): text.xy for text in axes.texts}


def test_a_linear_fit_shows_partial_residuals():
    slope = np.linalg.lstsq(DESIGN, DATA["y"])[0][2]
    axes = purereg.fit(DATA, "y ~ x + z").plot(DATA, kind="fit").axes[0]
    assert dots(axes)[1] == pytest.approx((DATA["y"] - slope * FROM_MEDIAN)[np.argsort(X)])


@settings(max_examples=8, deadline=None, derandomize=True)
@given(st.lists(st.floats(-100, 100), min_size=8, max_size=8))
def test_the_line_of_a_panel_runs_through_its_points(effects):
    firm = np.arange(N) % 8
    data = {"x": X + firm, "firm": firm, "y": DATA["y"] + np.array(effects)[firm]}
    axes = purereg.fit(data, "y ~ x + factor(firm)").plot(data, kind="fit").axes[0]
    line = np.polyfit(*axes.lines[0].get_data(), 1)
    assert np.polyfit(*dots(axes), 1) == pytest.approx(line, abs=1e-8)


def test_of_equally_common_levels_the_middle_one_is_held():
    data = DATA | {"y": DATA["y"] + np.array([90, -90, 0] * (N // 3))}
    figure = purereg.fit(data, "y ~ x + z + g").plot(data, kind="surface")
    assert "g = c" in figure.get_supxlabel()


def test_a_surface_shows_partial_residuals():
    slope = np.linalg.lstsq(np.column_stack([DESIGN, EXPOSURE]), DATA["y"])[0][3]
    axes = purereg.fit(DATA, "y ~ x + z + exposure").plot(DATA, kind="surface").axes[0]
    heights = np.concatenate([scatter._offsets3d[2] for scatter in axes.collections[1:]])
    expected = DATA["y"] - slope * (EXPOSURE - np.sort(EXPOSURE)[N // 2 - 1])
    assert np.sort(heights) == pytest.approx(np.sort(expected))


def test_counts_are_scaled_to_the_held_exposure():
    slope = glm(DATA["count"], sm.families.Poisson(), exposure=EXPOSURE).params[2]
    model = purereg.fit(DATA, "count ~ x + z + offset(log(exposure))", family="poisson")
    rates = DATA["count"] / EXPOSURE * np.exp(-slope * FROM_MEDIAN)
    expected = rates * np.sort(EXPOSURE)[N // 2 - 1]
    assert dots(model.plot(DATA, kind="fit").axes[0])[1] == pytest.approx(expected[np.argsort(X)])


def test_shares_keep_their_odds_ratio_and_show_their_trials():
    wins, losses = DATA["wins"], TRIALS - DATA["wins"]
    slope = glm(np.column_stack([wins, losses]), sm.families.Binomial()).params[2]
    model = purereg.fit(DATA, "wins ~ x + z", family="binomial", trials="trials")
    axes = model.plot(DATA, kind="fit").axes[0]
    expected = wins / (wins + losses * np.exp(slope * FROM_MEDIAN))
    assert dots(axes)[1] == pytest.approx(expected[np.argsort(X)])
    areas = np.sort(axes.collections[0].get_sizes())
    assert areas / areas[0] == pytest.approx(np.sort(TRIALS) / TRIALS.min())


def test_classes_are_pooled_into_shares():
    data = DATA | {"x": np.arange(N) % 4}
    axes = purereg.fit(data, "sold ~ x", family="binomial").plot(data).axes[0]
    assert dots(axes)[1] == pytest.approx(DATA["sold"].reshape(-1, 4).mean(axis=0))


def test_each_class_has_a_curve():
    classes = np.unique(DATA["grade"], return_inverse=True)[1]
    expected = sm.MNLogit(classes, DESIGN[:, :2]).fit(disp=False, tol=1e-12)
    lines = purereg.fit(DATA, "grade ~ x", family="multinomial").plot(DATA).axes[0].lines
    probabilities = expected.predict(sm.add_constant(np.array(lines[0].get_xdata())))
    assert np.transpose([line.get_ydata() for line in lines]) == pytest.approx(probabilities)


def test_with_two_categories_points_and_legend_agree_in_colour():
    axes = purereg.fit(DATA, "y ~ grade + g").plot(DATA).axes[0]
    scatters = [c for c in axes.collections if len(c.get_offsets()) == N // 3]
    shown = [to_hex(scatter.get_facecolor()[0]) for scatter in scatters]
    assert shown == [to_hex(handle.get_color()) for handle in axes.get_legend().legend_handles]
    assert len(set(shown)) == 3


@pytest.mark.parametrize(
    ("response", "family", "reference"),
    [("count", "poisson", sm.families.Poisson()), ("cost", "gamma", sm.families.Gamma(LOG))],
)
def test_residuals_suit_the_family(response, family, reference):
    expected = glm(DATA[response], reference)
    leverages = expected.get_hat_matrix_diag(observed=False)
    standardized = expected.resid_deviance / np.sqrt(expected.scale * (1 - leverages))
    model = purereg.fit(DATA, f"{response} ~ x + z", family=family)
    against_fit, quantiles, _, influence = model.plot(DATA, kind="residuals").axes
    assert dots(against_fit)[1] == pytest.approx(
        expected.resid_pearson[np.argsort(expected.mu)], abs=1e-5
    )
    assert dots(quantiles)[1] == pytest.approx(np.sort(standardized), abs=1e-5)
    assert dots(influence)[0] == pytest.approx(np.sort(leverages), abs=1e-6)
    assert against_fit.get_ylabel() == "Pearson residual"


def test_the_worst_rows_are_labelled_by_their_place(write):
    data = {"x": X.tolist(), "z": Z.tolist(), "y": DATA["y"].tolist()}
    expected = sm.OLS(DATA["y"], DESIGN).fit()
    worst = np.argsort(-abs(expected.resid))[:3]
    weightiest = np.argsort(-expected.get_influence().cooks_distance[0])[:3]
    model = purereg.fit(data, "y ~ x + z")
    axes = model.plot(data, kind="residuals").axes
    assert set(labels(axes[3])) == {f"row {row + 1}" for row in weightiest}
    for row in worst:
        spot = expected.fittedvalues[row], expected.resid[row]
        assert labels(axes[0])[f"row {row + 1}"] == pytest.approx(spot)
    axes = model.plot(write(as_csv(data)), kind="residuals").axes
    assert set(labels(axes[0])) == {f"line {row + 2}" for row in worst}


@pytest.mark.parametrize("backend", ["python", "numpy"])
def test_the_worst_rows_of_a_large_file_are_found_outside_the_sample(write, backend):
    outliers = {700: 50, 31_000: -70, 59_999: 60}
    rows = (f"{i % 97},{outliers.get(i, i % 3) if i % 1000 != 5 else ''}" for i in range(60_000))
    path = write("x,y\n" + "\n".join(rows))
    figure = purereg.fit(path, "y ~ x").plot(path, kind="residuals", backend=backend)
    assert set(labels(figure.axes[0])) == {f"line {row + 2}" for row in outliers}
    assert "sample of 5,000 of 59,940 rows" in figure.get_supxlabel().replace("\n", " ")


def test_only_training_rows_have_a_leverage():
    axes = purereg.fit(DATA, "y ~ x + z", split="75/25").plot(DATA, kind="residuals").axes
    assert [len(scatter.get_offsets()) for scatter in axes[0].collections[:2]] == [90, 30]
    leverages = np.ma.compressed(axes[3].collections[0].get_offsets()[:, 0])
    assert (len(leverages), leverages.sum()) == (90, pytest.approx(3))


def test_effects_are_average_predictions_with_their_intervals():
    expected = glm(DATA["sold"], sm.families.Binomial())
    model = purereg.fit(DATA, "sold ~ x + z", family="binomial")
    [axes] = model.plot({"x": X, "z": Z}, kind="effects", inputs="z").axes
    z, averages = axes.lines[0].get_data()
    band = axes.collections[0].get_paths()[0].vertices
    for position in (0, len(z) // 2, -1):
        rows = np.column_stack([DESIGN[:, :2], np.full(N, z[position])])
        found = expected.get_prediction(rows, which="mean", average=True)
        assert averages[position] == pytest.approx(found.predicted)
        assert np.unique(band[band[:, 0] == z[position], 1]) == pytest.approx(
            found.conf_int().ravel()
        )


def test_trials_may_also_be_an_input_that_is_held():
    model = purereg.fit(DATA, "wins ~ x + trials", family="binomial", trials="trials")
    shares = dots(model.plot(DATA, kind="fit").axes[0])[1]
    assert len(shares) == N
    assert 0 <= shares.min() < shares.max() <= 1


def test_each_class_has_a_roc_curve():
    classes = np.unique(DATA["grade"], return_inverse=True)[1]
    probabilities = sm.MNLogit(classes, DESIGN).fit(disp=False).predict()
    axes = purereg.fit(DATA, "grade ~ x + z", family="multinomial").plot(DATA).axes[0]
    areas = [auc(*line.get_data()) for line in axes.lines[1:]]
    assert areas == pytest.approx(
        [roc_auc_score(classes == c, probabilities[:, c]) for c in range(3)]
    )


def test_a_roc_curve_counts_each_trial():
    model = purereg.fit(DATA, "wins ~ x", family="binomial", trials="trials")
    x, y = model.plot(DATA, kind="roc").axes[0].lines[1].get_data()
    counts = np.concatenate([DATA["wins"], TRIALS - DATA["wins"]])
    expected = roc_auc_score(np.repeat([1, 0], N), np.tile(X, 2), sample_weight=counts)
    assert auc(x, y) == pytest.approx(expected)


def test_calibration_has_shares_with_wilsons_intervals():
    expected = glm(DATA["sold"], sm.families.Binomial()).mu
    bins = np.argsort(expected).reshape(6, 20)
    axes = (
        purereg.fit(DATA, "sold ~ x + z", family="binomial").plot(DATA, kind="calibration").axes[0]
    )
    x, shares = axes.lines[0].get_data()
    assert x == pytest.approx(expected[bins].mean(axis=1))
    assert shares == pytest.approx(DATA["sold"][bins].mean(axis=1))
    bounds = proportion_confint(DATA["sold"][bins].sum(axis=1), 20, method="wilson")
    assert (
        pytest.approx(np.array(bounds)) == np.array(axes.collections[0].get_segments())[:, :, 1].T
    )


@given(st.lists(st.integers(0, 40), max_size=300))
def test_bins_hold_each_row_once_and_keep_equal_values_together(values):
    x = np.array(values)
    bins = bins_of(x)
    assert sorted(row for rows in bins for row in rows) == list(range(len(x)))
    assert all(x[bins[i]].max() < x[bins[i + 1]].min() for i in range(len(bins) - 1))


def test_ratios_stand_on_a_log_axis_with_their_intervals():
    expected = glm(DATA["count"], sm.families.Poisson())
    [axes] = purereg.fit(DATA, "count ~ x + z", family="poisson").plot(kind="coefficients").axes
    assert (axes.get_xscale(), axes.get_xlabel()) == ("log", "Rate ratio (log scale)")
    assert axes.lines[0].get_xdata() == pytest.approx(np.exp(expected.params[1:]))
    bounds = np.array(axes.collections[0].get_segments())[:, :, 0]
    assert bounds == pytest.approx(np.exp(expected.conf_int()[1:]))


def test_several_models_share_rows_and_scales_have_their_own_axes():
    data = DATA | {"z": Z * 1e6}
    small, large = (purereg.fit(data, formula) for formula in ("y ~ x", "y ~ x + z"))
    first, second = small.plot(large).axes
    slopes = np.linalg.lstsq(DESIGN, DATA["y"])[0]
    assert first.lines[0].get_xdata() == pytest.approx(np.polyfit(X, DATA["y"], 1)[:1])
    assert first.lines[1].get_xdata() == pytest.approx(slopes[1:2])
    assert second.lines[1].get_xdata() * 1e6 == pytest.approx(slopes[2:])
    assert [name.get_text() for name in second.get_yticklabels()] == ["z"]


def test_of_many_terms_the_levels_of_a_large_category_give_way():
    data = {"x": np.tile(X, 2), "y": np.arange(2 * N) % 7, "firm": np.arange(2 * N) // 3}
    model = purereg.fit(data, "y ~ factor(firm) + x")
    figure = model.plot(kind="coefficients")
    names = [name.get_text() for axes in figure.axes for name in axes.get_yticklabels()]
    assert (len(names), "x" in names) == (60, True)
    assert "20 more terms" in figure.get_supxlabel().replace("\n", " ")
    [axes] = model.plot(kind="coefficients", inputs="x").axes
    assert [name.get_text() for name in axes.get_yticklabels()] == ["x"]
