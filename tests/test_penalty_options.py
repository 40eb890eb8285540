"""cv1se, unpenalized terms, groups that stay together, and the coefficients' paths."""

import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import purereg
from proved_optima import exact_optimum
from purereg import PureregError
from purereg.data import memory
from purereg.data.folds import deal_groups
from support import houses, numbers, values

X, Y, CLASSES = numbers(60, 6)
GROUPS = np.repeat(np.arange(12), [1, 2, 3, 4, 5, 5, 5, 5, 6, 7, 8, 9])
TABLE = {"a": X[:, 0], "b": X[:, 1], "firm": GROUPS, "y": Y}


def response(family):
    return Y if family == "gaussian" else CLASSES


@pytest.mark.parametrize("family", ["gaussian", "binomial"])
def test_one_standard_error_rule(family):
    model = purereg.fit_arrays(X, response(family), alpha="cv1se", l1_ratio=1, family=family)
    alpha, path = model.to_dict()["alpha"], model.to_dict()["cross_validation"]
    best = np.argmin(path["errors"])
    within = np.array(path["errors"]) <= path["errors"][best] + path["std_errors"][best]
    assert alpha == max(np.array(path["alphas"])[within]) > path["alphas"][best]
    expected = exact_optimum(X.T.tolist(), response(family), alpha, 1, values(model), family)
    assert values(model) == pytest.approx(expected, rel=1e-10, abs=0)
    assert "within one standard error" in model.summary()


@pytest.mark.parametrize("family", ["gaussian", "binomial"])
@pytest.mark.parametrize("ratio", [0.0, 0.5, 1.0])
@pytest.mark.parametrize("alpha", [0.1, "cv"])
def test_unpenalized_columns(backend, family, ratio, alpha):
    y, options = response(family), {"l1_ratio": ratio, "family": family, "backend": backend}
    model = purereg.fit_arrays(X, y, alpha=alpha, unpenalized=["x2", "x5"], **options)
    alpha = model.to_dict()["alpha"]
    expected = exact_optimum(X.T.tolist(), y, alpha, ratio, values(model), family, free=(1, 4))
    assert values(model) == pytest.approx(expected, rel=1e-10, abs=0)


@pytest.mark.parametrize("family", ["gaussian", "binomial"])
def test_descent_leaves_them_unpenalized_too(family):
    y = response(family)
    options = {"alpha": 0.05, "l1_ratio": 0.5, "family": family, "solver": "gd"}
    model = purereg.fit_arrays(X, y, unpenalized="x2", **options)
    expected = exact_optimum(X.T.tolist(), y, 0.05, 0.5, values(model), family, free=[1])
    assert values(model) == pytest.approx(expected, rel=2e-6, abs=0)


@pytest.mark.parametrize("family", ["gaussian", "binomial"])
def test_the_penalties_start_where_the_penalized_slopes_vanish(family):
    y, options = response(family), {"l1_ratio": 1, "family": family, "unpenalized": "x1"}
    path = purereg.fit_arrays(X, y, alpha="cv", **options).to_dict()["cross_validation"]
    intercept, slope = exact_optimum(
        X.T[:1].tolist(), y, 0, 0, values(purereg.fit_arrays(X[:, :1], y, family=family)), family
    )
    eta = intercept + slope * X[:, 0]
    residuals = y - (eta if family == "gaussian" else 1 / (1 + np.exp(-eta)))
    assert path["alphas"][0] == pytest.approx(max(abs(residuals @ X / X.std(0))) / 60, rel=1e-9)


@pytest.mark.parametrize("ratio", [0.0, 1.0])
def test_cross_validation_beside_an_unpenalized_quartic_in_years(ratio):
    years = 1990 + np.arange(60) % 30
    powers = [f"year^{power}" for power in (2, 3, 4)]
    formula, free = f"y ~ a + b + year + {' + '.join(powers)}", ["year", *powers]
    raw, centred = (
        purereg.fit(TABLE | {"year": t}, formula, alpha="cv", l1_ratio=ratio, unpenalized=free)
        for t in (years, (years - 2005) / 16)
    )
    errors = [model.to_dict()["cross_validation"]["errors"] for model in (raw, centred)]
    assert errors[0] == pytest.approx(errors[1], rel=1e-5)
    columns = [
        X[:, 0].tolist(),
        X[:, 1].tolist(),
        *([int(t) ** p for t in years] for p in range(1, 5)),
    ]
    expected = exact_optimum(
        columns, Y, raw.to_dict()["alpha"], ratio, values(raw), free=range(2, 6)
    )
    assert values(raw) == pytest.approx(expected, rel=1e-10, abs=0)


def test_a_term_or_one_of_its_coefficients():
    def kept(name):
        options = {"alpha": 1e9, "l1_ratio": 1, "unpenalized": name}
        model = purereg.fit(houses(), "price ~ area + town", **options)
        return [term for term, value in model.coefficients.items() if value][1:]

    assert kept("town") == ["town[Oslo]", "town[Tromsø]"]
    assert kept("town[Oslo]") == ["town[Oslo]"]
    with pytest.raises(PureregError, match=r"(?s)towm.*'area', 'town'.*town\[Oslo\]"):
        kept("towm")


def test_dependent_unpenalized_columns_are_dropped():
    columns = np.column_stack([X, 0.1 * X[:, 0] + X[:, 1]])
    model = purereg.fit_arrays(columns, Y, alpha="cv", unpenalized=["x1", "x2", "x7"])
    assert model.to_dict()["aliased"] == ["x7"]
    expected = exact_optimum(
        X.T.tolist(), Y, model.to_dict()["alpha"], 0, values(model), free=(0, 1)
    )
    assert values(model) == pytest.approx(expected, rel=1e-10)


@pytest.mark.parametrize("level", "abc")
@pytest.mark.parametrize("family", ["binomial", "poisson"])
def test_an_unpenalized_level_with_one_outcome_is_named(level, family):
    site = np.array(list("abc"))[np.arange(60) % 3]
    data = TABLE | {"site": site, "y": CLASSES * (site != level)}
    with pytest.raises(PureregError, match=rf"only one at site\[{level}\], so"):
        purereg.fit(data, "y ~ a + site", family=family, alpha=0.1, unpenalized="site")


def test_a_group_may_lack_an_unpenalized_level():
    half = np.arange(60) // 30
    data = TABLE | {"half": half, "site": np.array(list("abc"))[np.arange(60) % (3 - half)]}
    options = {"alpha": 1e9, "l1_ratio": 1, "by": "half"}
    models = purereg.fit(data, "y ~ a + site", unpenalized="site[c]", **options)
    others, own = Y[:30][np.arange(30) % 3 < 2].mean(), Y[2:30:3].mean()
    assert values(models[0]) == pytest.approx([others, 0, 0, own - others])
    assert values(models[1]) == pytest.approx([Y[30:].mean(), 0, 0])
    assert "This group has no coefficient 'site[c]' to leave unpenalized." in models[1].notes
    with pytest.raises(PureregError, match="names no term"):
        purereg.fit(data, "y ~ a + site", unpenalized="sight[c]", **options)


def test_unpenalized_columns_that_separate():
    with pytest.raises(PureregError, match="unpenalized terms separate the outcomes by x1,"):
        purereg.fit_arrays(
            X, X[:, 0] > X[:, 0].mean(), family="binomial", alpha=1, unpenalized="x1"
        )


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"unpenalized": "a"}, "no effect without alpha"),
        ({"alpha": 1, "unpenalized": [1]}, "names of terms"),
        ({"alpha": 1, "fold_by": "firm"}, "no effect without split"),
        ({"alpha": "cv1se", "split": "60/20/20"}, "spread over folds"),
        ({"alpha": "cv", "folds": 13, "fold_by": "firm"}, "12 groups .* 13 folds"),
    ],
)
def test_options_that_cannot_be_met(options, message):
    with pytest.raises(PureregError, match=message):
        purereg.fit(TABLE, "y ~ a + b", **options)


def test_as_many_folds_as_groups_leave_out_one_group_each(backend):
    model = purereg.fit_arrays(X, Y, alpha="cv", folds=12, fold_by=GROUPS, backend=backend)
    path, squares = model.to_dict()["cross_validation"], 0.0
    for group in range(12):
        rest, own = group != GROUPS, group == GROUPS
        beta = exact_optimum(X[rest].T.tolist(), Y[rest], path["alphas"][25], 0, [0] * 7)
        squares += np.sum((Y[own] - beta[0] - X[own] @ beta[1:]) ** 2)
    assert path["errors"][25] == pytest.approx(squares / 60, rel=1e-7)


def test_groups_fall_alike_in_any_container_order_and_chunking(write, monkeypatch):
    options = {"alpha": "cv", "folds": 3, "split": "70/30", "fold_by": "firm"}
    first = purereg.fit(TABLE, "y ~ .", **options)
    assert list(first.coefficients) == ["(Intercept)", "a", "b"]
    order = np.random.default_rng(0).permutation(60)
    lines = [f"{X[i, 0]},{X[i, 1]},{GROUPS[i]}.0,{Y[i]}" for i in order]
    others = [
        purereg.fit(write("\n".join(["a,b,firm,y", *lines])), "y ~ .", **options),
        purereg.fit(TABLE | {"firm": list(map(str, GROUPS))}, "y ~ .", **options),
        purereg.fit_arrays(X[order, :2], Y[order], **options | {"fold_by": GROUPS[order]}),
    ]
    monkeypatch.setattr(memory, "PYTHON_ENTRIES", 32)
    monkeypatch.setattr(memory, "PARALLEL_PYTHON_ENTRIES", 64)
    others.append(purereg.fit(TABLE, "y ~ .", jobs=2, **options))
    for other in others:
        errors = [model.to_dict()["cross_validation"]["errors"] for model in (first, other)]
        assert errors[1] == pytest.approx(errors[0], rel=1e-9)
        assert values(other) == pytest.approx(values(first), rel=1e-9)
    assert values(purereg.fit(TABLE, "y ~ .", seed=1, **options)) != pytest.approx(values(first))


@pytest.mark.parametrize("split", [None, "70/30"])
def test_the_groups_of_the_folds_are_not_needed_again(split):
    pytest.importorskip("matplotlib")
    model = purereg.fit(TABLE, "y ~ .", alpha="cv", fold_by="firm", split=split)
    beta = values(model)
    assert model.diagnose(TABLE)["residual"] == pytest.approx(Y - beta[0] - X[:, :2] @ beta[1:])
    assert model.plot(TABLE, kind="learning").axes[0].lines


def test_a_saved_model_knows_the_parts_of_its_groups(tmp_path):
    purereg.fit(TABLE, "y ~ .", split="70/30", fold_by="firm").save(tmp_path / "model.json")
    model = purereg.load(tmp_path / "model.json")
    parts = np.array(model.diagnose({name: column[::-1] for name, column in TABLE.items()})["part"])
    fitted = parts[::-1] == "train"
    assert not set(GROUPS[fitted]) & set(GROUPS[~fitted])
    assert abs(fitted.sum() - 42) <= 1
    design = np.column_stack([np.ones(60), X[:, :2]])
    assert values(model) == pytest.approx(np.linalg.lstsq(design[fitted], Y[fitted])[0], rel=1e-10)


@given(st.lists(st.integers(1, 1000), min_size=5, max_size=40), st.integers(2, 5))
def test_groups_are_dealt_evenly_whatever_their_order(sizes, folds):
    named = {f"g{i}": size for i, size in enumerate(sizes)}
    places = deal_groups(named, [1] * folds, "s")
    assert places == deal_groups(dict(reversed(named.items())), [1] * folds, "s")
    rows = np.bincount([places[group] for group in named], sizes, folds)
    assert rows.min() > 0
    assert np.ptp(rows) <= max(sizes)
    assert set(deal_groups(named, [98, 1, 1], "s").values()) == {0, 1, 2}


def test_paths_of_the_coefficients_are_recorded_and_drawn(tmp_path):
    pytest.importorskip("matplotlib")
    purereg.fit_arrays(X, Y, alpha="cv", l1_ratio=1).save(tmp_path / "model.json")
    model = purereg.load(tmp_path / "model.json")
    path = model.to_dict()["cross_validation"]
    recorded = [path["coefficients"][f"x{j}"][20] for j in range(1, 7)]
    expected = exact_optimum(X.T.tolist(), Y, path["alphas"][20], 1, [0, *recorded])
    assert recorded == pytest.approx(expected[1:] * X.std(0), rel=1e-3)
    drawn = [list(line.get_ydata()) for line in model.plot(kind="path").axes[1].lines[:6]]
    assert drawn == list(path["coefficients"].values())


def test_on_the_command_line(cli, write):
    rows = (",".join(map(str, row)) for row in zip(*TABLE.values()))
    table = write("\n".join([",".join(TABLE), *rows]))
    options = ["--alpha", "cv1se", "--unpenalized", "a", "--fold-by", "firm", "--json"]
    report = json.loads(cli("fit", table, "y ~ .", *options).stdout)
    assert (report["unpenalized"], report["fold_by"]) == (["a"], "firm")
    coefficients = [term["coefficient"] for term in report["terms"]]
    expected = exact_optimum(X.T[:2].tolist(), Y, report["alpha"], 0, coefficients, free=[0])
    assert coefficients == pytest.approx(expected, rel=1e-10)


@pytest.mark.parametrize("ratio", [0.0, 1.0])
def test_cross_validation_where_the_log_link_is_not_concave(ratio):
    """At the null model, the curvature along a rare class with large responses is negative."""
    rare = np.arange(60) % 6 == 0
    x, y = np.column_stack([rare, X[:, 0]]), np.exp(3 * rare) + 0.1 * np.cos(np.arange(60))
    model = purereg.fit_arrays(x, y, link="log", alpha="cv", l1_ratio=ratio)
    alpha, beta = model.to_dict()["alpha"], np.array(values(model))
    mean, slope = np.exp(beta[0] + x @ beta[1:]), beta[1] * rare.std()
    pull = rare @ ((y - mean) * mean) / 60 / rare.std()
    assert pull == pytest.approx(alpha * (ratio + (1 - ratio) * slope), rel=1e-6)


def test_a_penalized_multinomial_fit_names_its_baseline():
    model = purereg.fit_arrays(X, GROUPS % 3, family="multinomial", alpha=0.1)
    assert any("coefficients against '0'" in note for note in model.notes)


def test_a_polynomial_and_a_product_are_freed_as_they_are_typed():
    a, b = X[:, 0], X[:, 1]
    formula, free = "y ~ poly(a, 2) + a:b + firm", ["poly(a,2)", "b:a"]
    model = purereg.fit(TABLE, formula, alpha=1e6, l1_ratio=1, unpenalized=free)
    expected = np.linalg.lstsq(np.c_[np.ones(60), a, a * a, a * b], Y)[0]
    found = [model.coefficients[name] for name in ("(Intercept)", "a", "a^2", "a:b", "firm")]
    assert found == pytest.approx([*expected, 0])
