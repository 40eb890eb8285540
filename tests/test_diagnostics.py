"""Diagnostics of split data, Durbin and Watson's statistic, and generalized inflation factors."""

import io
import re

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
from statsmodels.stats.stattools import durbin_watson

import purereg
from support import as_csv, invoke
from test_robust_errors import near, panel
from test_scale import small_pieces  # noqa: F401

INFLUENCE = ["standardized_residual", "leverage", "cooks_distance"]


def noted_statistic(result):
    return float(re.search(r"Durbin-Watson statistic is ([\d.]+)", result.stderr)[1])


@pytest.mark.parametrize("family", ["gaussian", "poisson"])
@pytest.mark.parametrize("jobs", [1, 2])
def test_held_out_rows_are_marked_and_skipped(backend, write, tmp_path, small_pieces, family, jobs):  # noqa: F811
    frame, saved = pd.DataFrame(panel(family)), tmp_path / "model.json"
    frame.loc[[0, 50, 51], "x"] = np.nan
    for number, start in enumerate(range(0, 120, 40)):
        write(frame[start : start + 40].to_csv(index=False), f"part{number}.csv")
    files, options = str(tmp_path / "part*.csv"), {"family": family, "weights": "w"}
    purereg.fit(frame, "y ~ x + factor(g)", split="60/20/20", **options).save(saved)
    small_pieces(700)
    result = invoke("diagnose", saved, files, "--backend", backend, "--jobs", jobs)
    found = pd.read_csv(io.StringIO(result.stdout))
    assert set(found.part) == {"train", "validation", "test"}
    usable, is_train = frame.x.notna(), found.part == "train"
    assert found.loc[~is_train, INFLUENCE].isna().all(axis=None)
    assert found.residual.notna().equals(usable)

    train = frame[is_train & usable]
    kind = sm.families.Poisson() if family == "poisson" else sm.families.Gaussian()
    peer = smf.glm("y ~ x + C(g)", train, family=kind, var_weights=train.w).fit(tol=1e-14)
    assert list(found.leverage.dropna()) == pytest.approx(peer.get_hat_matrix_diag(), rel=1e-8)
    expected = durbin_watson(peer.resid_pearson)
    assert noted_statistic(result) == pytest.approx(expected, rel=1e-5)
    loaded = purereg.load(saved, backend=backend)
    assert [loaded.durbin_watson(files, jobs=jobs)] == near([expected])


def test_an_exact_fit_has_no_statistic(write, tmp_path):
    path, saved = write(as_csv({"x": [1, 2, 4, 7], "y": [3, 5, 9, 15]})), tmp_path / "model.json"
    purereg.fit(path).save(saved)
    assert "Durbin" not in invoke("diagnose", saved, path).stderr


def test_the_statistic_of_arrays_skips_missing_rows(backend):
    x, y = (np.array(panel()[name]) for name in "xy")
    y[30] = np.nan
    expected = durbin_watson(sm.OLS(y, sm.add_constant(x), missing="drop").fit().resid)
    assert [purereg.fit_arrays(x, y, backend=backend).durbin_watson(x, y)] == near([expected])


@pytest.mark.parametrize("levels", [4, 50])
@pytest.mark.parametrize("closeness", [1.0, 1e-3])
def test_a_term_has_one_generalized_factor(backend, levels, closeness):
    frame = pd.DataFrame(panel(rows=400))
    frame["firm"] = frame.x.rank().astype(int) // 3 % levels
    frame["z"] = frame.x + closeness * np.sin(frame.y)
    formula = "y ~ x + z + factor(g) + factor(firm) + w:factor(g)"
    model = purereg.fit(frame, formula, vif=True, weights="w", backend=backend)
    found = {term["name"]: term for term in model.to_dict()["terms"]}

    X = smf.ols(formula.replace("factor", "C"), frame).data.orig_exog
    centred = (X - np.average(X, axis=0, weights=frame.w)).mul(np.sqrt(frame.w), axis=0)

    def log_determinant(names):
        return 2 * np.log(abs(np.diag(np.linalg.qr(centred[names], "r")))).sum()

    slopes = list(X.columns[1:])
    starts = {"z": "z", "factor(g)[2]": "C(g)", "factor(firm)[1]": "C(firm)", "factor(g)[0]:w": "w"}
    for name, start in starts.items():
        own = [column for column in slopes if column.startswith(start)]
        others = [column for column in slopes if column not in own]
        factor = np.exp(log_determinant(own) + log_determinant(others) - log_determinant(slopes))
        expected = [factor, len(own), factor ** (0.5 / len(own))]
        assert [found[name][key] for key in ("vif", "vif_df", "vif_adjusted")] == near(expected)
