"""Absorbed effects, against the same models with indicator columns in 80-digit arithmetic."""

import json
import math
import pickle
import random
from itertools import product

import mpmath as mp
import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from scipy.linalg import orth
from scipy.optimize import linprog
from statsmodels.api import GLM
from statsmodels.genmod.families import Binomial, Poisson

import likelihoods
import purereg
from purereg import PureregError
from purereg.absorption import cells, streams, system
from purereg.data import memory
from purereg.groups import together

NORMAL = likelihoods.Model(lambda y, eta: -((y - eta) ** 2) / 2, lambda _: 1, lambda _: 1, True)


def panel(rows=72, seed=0):
    """Every firm has every year, and the sectors hold whole firms."""
    draw = random.Random(seed)
    data = {"firm": [i % 6 for i in range(rows)], "year": [2000 + i // 6 % 3 for i in range(rows)]}
    data["sector"] = ["abc"[firm // 2] for firm in data["firm"]]
    data["shift"] = [draw.choice("pqr") for _ in range(rows)]
    data["x"] = [draw.gauss(firm, 1) for firm in data["firm"]]
    data["z"] = [draw.gauss(0, 1) for _ in range(rows)]
    data["w"] = [draw.uniform(0.5, 3) for _ in range(rows)]
    eta = [0.4 * (x - firm) + 0.1 * firm for x, firm in zip(data["x"], data["firm"])]
    data["y"] = [e + draw.gauss(0, 1) for e in eta]
    data["amount"] = [math.exp(e) * draw.gammavariate(4, 0.25) for e in eta]
    data["count"] = [float(int(3 * math.exp(e) * draw.expovariate(1))) for e in eta]
    data["yes"] = [int(draw.random() < 1 / (1 + math.exp(-e))) for e in eta]
    data["tries"] = [draw.randint(2, 9) for _ in range(rows)]
    data["wins"] = [draw.randint(0, tries) for tries in data["tries"]]
    return data


DATA = panel()


def with_indicators(slopes, effects):
    """The slopes' columns, and then those of the levels that repeat no earlier ones."""
    kept = []
    for effect in effects:
        for level in dict.fromkeys(effect):
            column = [float(value == level) for value in effect]
            if np.linalg.matrix_rank([*kept, column]) > len(kept):
                kept.append(column)
    return list(zip(*slopes, *kept))


def exact_fit(slopes, effects, y, model=NORMAL, link=float, **options):
    rows = with_indicators(slopes, effects)
    guess = np.linalg.lstsq(np.array(rows, float), list(map(link, y)), rcond=None)[0]
    return likelihoods.Fit(model, rows, y, guess.tolist(), **options)


def assert_matches(model, exact, errors=None):
    count = len(model.coefficients)
    for found, beta, error in zip(model.coefficients.values(), exact.beta, exact.errors):
        assert abs(found - beta) <= 1e-10 * max(abs(beta), error)
    expected = list(map(float, errors or exact.errors))[:count]
    assert list(model.std_errors.values()) == pytest.approx(expected, rel=1e-9)
    assert model.to_dict()["df_residual"] == len(exact.y) - len(exact.beta)


def log_start(y):
    return math.log(y + 0.5)


def binary_start(y):
    return y - 0.5


@pytest.mark.parametrize(
    "effects", ["firm", "firm + year", "year + sector + firm", "firm:year + shift", "sector*year"]
)
def test_least_squares_is_the_fit_with_indicators(backend, effects):
    model = purereg.fit(DATA, f"y ~ x + z | {effects}", weights="w", backend=backend)
    terms = effects.replace("*", ":").split(" + ")
    levels = [list(zip(*(DATA[name] for name in term.split(":")))) for term in terms]
    exact = exact_fit([DATA["x"], DATA["z"]], levels, DATA["y"], weights=DATA["w"])
    assert list(model.coefficients) == ["x", "z"]
    assert_matches(model, exact)
    assert model.predict(DATA) == pytest.approx(list(map(float, exact.etas())), abs=1e-11)


FAMILIES = {
    "poisson": ("count", likelihoods.power_variance(1, False), log_start, {}),
    "quasipoisson": ("count", likelihoods.power_variance(1), log_start, {}),
    "gamma": ("amount", likelihoods.power_variance(2), math.log, {}),
    "tweedie": ("count", likelihoods.power_variance(1.5), log_start, {"power": 1.5}),
    "gaussian": ("amount", likelihoods.power_variance(0), math.log, {"link": "log"}),
    "binomial": ("yes", likelihoods.binomial(), binary_start, {}),
    "quasibinomial": (
        "yes",
        likelihoods.binomial("probit", True),
        binary_start,
        {"link": "probit"},
    ),
}


@pytest.mark.parametrize("family", FAMILIES)
def test_families_with_weights_and_an_offset(family):
    response, likelihood, start, options = FAMILIES[family]
    formula = f"{response} ~ x + offset(z / 10) | firm + year"
    options = {"family": family, "weights": "w", **options}
    sides = {"weights": DATA["w"], "offsets": [z / 10 for z in DATA["z"]]}
    effects = [DATA["firm"], DATA["year"]]
    exact = exact_fit([DATA["x"]], effects, DATA[response], likelihood, start, **sides)
    model = purereg.fit(DATA, formula, **options)
    assert_matches(model, exact)
    robust = purereg.fit(DATA, formula, cluster="shift", **options)
    assert_matches(robust, exact, exact.robust_errors("cluster", DATA["shift"]))


@pytest.mark.parametrize(
    ("response", "options"),
    [
        ("y", {"errors": "hac", "lags": 2}),
        ("y", {"errors": "hc1", "weights": "w"}),
        ("count", {"family": "negbin"}),
        ("wins", {"family": "binomial", "trials": "tries", "link": "cloglog"}),
    ],
)
def test_the_report_is_that_of_the_same_terms_as_factors(backend, response, options):
    right = "x * z + I(x^2) + shift + offset(w / 10)"
    absorbed = purereg.fit(DATA, f"{response} ~ {right} | firm + year", backend=backend, **options)
    factors = purereg.fit(DATA, f"{response} ~ {right} + factor(firm) + factor(year)", **options)
    for name, value in absorbed.coefficients.items():
        assert value == pytest.approx(factors.coefficients[name], rel=1e-8)
        assert absorbed.std_errors[name] == pytest.approx(factors.std_errors[name], rel=1e-8)
    found, expected = absorbed.to_dict(), factors.to_dict()
    for key in ("r_squared", "adj_r_squared", "aic", "bic", "deviance", "null_deviance", "theta"):
        assert found[key] == (expected[key] and pytest.approx(expected[key], rel=1e-8))
    assert found["absorbed"] == {"firm": 6, "year": 3}


def test_within_r_squared_and_f_compare_with_the_effects_alone():
    effects, y = [DATA["firm"], DATA["year"]], DATA["y"]
    fits = [exact_fit(slopes, effects, y) for slopes in ([], [DATA["x"], DATA["z"]])]
    before, after = (float(mp.fsum((a - b) ** 2 for a, b in zip(y, f.etas()))) for f in fits)
    model = purereg.fit(DATA, "y ~ x + z | firm + year")
    report = model.to_dict()
    assert report["within_r_squared"] == pytest.approx(1 - after / before, rel=1e-12)
    assert report["f_statistic"] == pytest.approx((before - after) / 2 / (after / 62), rel=1e-12)
    assert "Absorbed effects: firm (6 levels), year (3 levels)." in model.summary()
    assert "within R²" in model.summary()
    alone = purereg.fit(DATA, "y ~ 1 | firm + year", cluster="firm")
    assert alone.coefficients == {}
    assert alone.predict(DATA) == pytest.approx(list(map(float, fits[0].etas())))
    assert "Absorbed effects" in alone.summary()


@pytest.mark.parametrize(
    ("effects", "cluster", "counted"),
    [
        ("firm + year", "firm", 1 + 1 + 2),
        ("firm + year", "sector", 1 + 1 + 2),  # whose clusters hold whole firms
        ("firm + year", "shift", 1 + 1 + 5 + 2),
        ("firm", "firm", 1 + 1),
        ("firm + sector:year", "year", 1 + 1 + 5),
    ],
)
def test_effects_nested_in_clusters_cost_no_degrees_of_freedom(effects, cluster, counted):
    levels = [list(zip(*(DATA[n] for n in term.split(":")))) for term in effects.split(" + ")]
    exact = exact_fit([DATA["x"]], levels, DATA["y"])
    factor = math.sqrt((72 - len(exact.beta)) / (72 - counted))
    errors = [error * factor for error in exact.robust_errors("cluster", DATA[cluster])]
    assert_matches(purereg.fit(DATA, f"y ~ x | {effects}", cluster=cluster), exact, errors)


@pytest.mark.parametrize("cluster", [["worker"], ["team"], ["worker", "team"]])
@pytest.mark.parametrize("entries", [100, 1 << 16])
def test_many_scattered_identifiers_and_clusters(backend, monkeypatch, cluster, entries):
    """In short batches the levels outnumber the rows. In a long one, one step is enough."""
    for name in ("PYTHON", "VECTORIZED"):
        monkeypatch.setattr(memory, f"{name}_ENTRIES", entries)
    draw = np.random.default_rng(5)
    worker, firm = np.arange(1600) % 400, draw.integers(0, 5, 1600)
    x, team = draw.normal(firm / 9, 1), draw.integers(0, 80, 1600)
    names = draw.choice(10**12, 400, replace=False)[worker]
    data = {"worker": names, "firm": firm, "team": team, "x": x, "y": draw.normal(x, 1)}
    indicators = orth(np.c_[np.eye(400)[worker], np.eye(5)[firm]])
    x, y = (v - indicators @ (indicators.T @ v) for v in (x, data["y"]))
    slope = x @ y / (x @ x)
    scores = pd.DataFrame(data).assign(u=x * (y - slope * x))
    squares = [(scores.groupby(by).u.sum() ** 2).sum() for by in (*cluster, cluster)]
    meat = squares[0] if len(cluster) == 1 else squares[0] + squares[1] - squares[2]
    count, counted = (400, 6) if cluster == ["worker"] else (80, 6 if len(cluster) > 1 else 405)
    error = math.sqrt(meat * count / (count - 1) * 1599 / (1600 - counted)) / (x @ x)
    model = purereg.fit(data, "y ~ x | worker + firm", cluster=cluster, backend=backend)
    assert model.coefficients["x"] == pytest.approx(slope, rel=1e-12)
    assert model.std_errors["x"] == pytest.approx(error, rel=1e-10)
    new = {"worker": [names[7], names[7] + 1, -1, 10**13], "firm": [0] * 4, "x": [0.0] * 4}
    assert list(map(math.isnan, model.predict(new, unknown="empty"))) == [False, True, True, True]


def test_clusters_that_are_absorbed_keep_the_note_on_their_spellings():
    names = ["1.1", "1.10", "2", "3", "4", "5"]
    data = DATA | {"firm": [names[firm] for firm in DATA["firm"]]}
    assert any("spellings" in n for n in purereg.fit(data, "y ~ x | firm", cluster="firm").notes)


def chain(firms, draw, weak=1.0):
    """Each firm has a worker who stays, and shares one with the next firm."""
    rows = []
    for firm in range(firms):
        rows += [(2 * firm, firm, 1.0)] * 2
        rows += [(2 * firm + 1, firm, 1.0), (2 * firm + 1, firm, 1.0)]
        rows += [(2 * firm + 1, min(firm + 1, firms - 1), weak)]
    data = dict(zip(("worker", "firm", "w"), map(list, zip(*rows))))
    data["x"] = [draw.gauss(firm, 1) for firm in data["firm"]]
    data["y"] = [x / 2 + draw.gauss(firm**2 / 50, 1) for x, firm in zip(data["x"], data["firm"])]
    return data


@pytest.mark.parametrize("weak", [1.0, 1e-9])
def test_a_long_chain_of_firms_has_all_its_digits(backend, weak):
    """The cells form a tree, so the effects fit each cell's mean, which is easy to take exactly."""
    data = chain(400, random.Random(1), weak)
    by_cell = {}
    for worker, firm, *values in zip(*(data[name] for name in ("worker", "firm", "w", "x", "y"))):
        by_cell.setdefault((worker, firm), []).append(list(map(mp.mpf, values)))
    with mp.workdps(60):
        within = []
        for rows in by_cell.values():
            w, x, y = zip(*rows)
            x_mean, y_mean = mp.fdot(w, x) / mp.fsum(w), mp.fdot(w, y) / mp.fsum(w)
            within += [(weight, a - x_mean, b - y_mean) for weight, a, b in rows]
        square = mp.fsum(w * x * x for w, x, _ in within)
        slope = mp.fsum(w * x * y for w, x, y in within) / square
        meat = mp.fsum((w * x * (y - slope * x)) ** 2 for w, x, y in within)
        error = mp.sqrt(meat * 2000 / (2000 - 1 - len(by_cell))) / square
    model = purereg.fit(data, "y ~ x | worker + firm", weights="w", errors="hc1", backend=backend)
    assert model.coefficients["x"] == pytest.approx(float(slope), rel=1e-12)
    assert model.std_errors["x"] == pytest.approx(float(error), rel=1e-10)
    assert model.to_dict()["df_residual"] == 2000 - 1 - len(by_cell)


@pytest.mark.parametrize("third", ["", " + year"])
def test_poorly_connected_levels_with_cycles(backend, third):
    draw = np.random.default_rng(2)
    worker = np.repeat(np.arange(300), 5)
    firm = np.clip(worker // 3 + draw.choice([-1, 0, 0, 0, 0, 1], 1500), 0, 99)
    year, x = draw.integers(0, 4, 1500), draw.normal(firm / 10, 1)
    data = {"worker": worker, "firm": firm, "year": year, "x": x, "y": draw.normal(x + firm, 1)}
    model = purereg.fit(data, f"y ~ x | worker + firm{third}", backend=backend)
    indicators = [np.eye(c.max() + 1)[c] for c in (worker, firm, year)[: 3 if third else 2]]
    solution, _, rank, _ = np.linalg.lstsq(np.column_stack([x, *indicators]), data["y"], rcond=1e-9)
    assert model.coefficients["x"] == pytest.approx(solution[0], rel=1e-10)
    assert model.to_dict()["df_residual"] == 1500 - rank


@settings(max_examples=20)
@given(
    st.lists(st.tuples(*[st.integers(0, 4)] * 3), min_size=4, max_size=12),
    st.integers(1, 3),
    st.sampled_from([1.0, 1e6, 1e11]),
)
def test_any_levels_and_any_share_between_them(combinations, count, between):
    draw = random.Random(str(combinations))
    effects = list(zip(*combinations * 3))[:count]
    x = [between * math.sin(a) + draw.gauss(0, 1) for a in effects[0]]
    y = [value + between * math.cos(b) + draw.gauss(0, 1) for value, b in zip(x, effects[-1])]
    data = {"x": x, "y": y, **dict(zip("abc", effects))}
    exact = exact_fit([x], effects, y)
    assume(len(exact.beta) < len(y))
    assert_matches(purereg.fit(data, f"y ~ x | {' + '.join('abc'[:count])}"), exact)


def test_age_period_and_cohort_are_redundant_once_more(backend):
    draw = random.Random(3)
    age, period = map(list, zip(*list(product(range(4), range(5))) * 2))
    data = {"age": age, "period": period, "cohort": [p - a for a, p in zip(age, period)]}
    data |= {name: [draw.gauss(0, 1) for _ in age] for name in "xy"}
    model = purereg.fit(data, "y ~ x | age + period + cohort", backend=backend)
    assert_matches(model, exact_fit([data["x"]], [age, period, data["cohort"]], data["y"]))
    with pytest.raises(PureregError, match="no fitted rows connect"):
        model.predict({"age": [1], "period": [3], "cohort": [0], "x": [0.0]})


@pytest.mark.parametrize(("response", "family"), [("y", "gaussian"), ("count", "poisson")])
def test_terms_that_the_effects_absorb_are_dropped(backend, response, family):
    data = DATA | {"size": [math.exp(firm) for firm in DATA["firm"]]}
    data["both"] = [x / 3 + year for x, year in zip(DATA["x"], DATA["year"])]
    options = {"family": family, "backend": backend, "errors": "hc1"}
    model = purereg.fit(data, f"{response} ~ size + x + both + sector | firm + year", **options)
    plain = purereg.fit(data, f"{response} ~ x | firm + year", **options)
    assert model.coefficients == pytest.approx(plain.coefficients, rel=1e-10)
    assert model.std_errors == pytest.approx(plain.std_errors, rel=1e-9)
    assert model.to_dict()["aliased"] == ["size", "both", "sector[b]", "sector[c]"]
    assert "size is dropped: nothing is left of it beside the absorbed effects." in model.notes
    assert (
        "both is dropped: nothing is left of it beside x and the absorbed effects." in model.notes
    )
    assert model.predict(data) == pytest.approx(plain.predict(data), rel=1e-9)
    with pytest.warns(UserWarning, match="In 72 rows, the dependency"):
        model.predict(data | {"size": [0.0] * 72})


def test_weights_do_not_pass_a_term_off_as_absorbed():
    data = DATA | {"size": [math.exp(firm) for firm in DATA["firm"]], "w": [1e-40, *DATA["w"][1:]]}
    formula = "y ~ x + size | firm + year"
    assert purereg.fit(data, formula, weights="w").to_dict()["aliased"] == ["size"]
    data["size"][0] += 1
    with pytest.raises(PureregError, match="light rows, which alone determine size"):
        purereg.fit(data, formula, weights="w")


def test_an_interaction_outlives_its_absorbed_main_effect():
    model = purereg.fit(DATA, "y ~ year * x | firm + year")
    with mp.workdps(60):
        trend = [mp.mpf(year) * x for year, x in zip(DATA["year"], DATA["x"])]
    assert_matches(model, exact_fit([DATA["x"], trend], [DATA["firm"], DATA["year"]], DATA["y"]))


def test_nearly_dependent_terms_have_ten_digits_or_are_refused(backend):
    for gap in (1e-4, 1e-8):
        near = [x + gap * z for x, z in zip(DATA["x"], DATA["z"])]
        data, formula = DATA | {"near": near}, "y ~ x + near | firm + year"
        if gap < 1e-6:
            with pytest.raises(PureregError, match="10 digits"):
                purereg.fit(data, formula, backend=backend)
            continue
        exact = exact_fit([DATA["x"], near], [DATA["firm"], DATA["year"]], DATA["y"])
        assert_matches(purereg.fit(data, formula, backend=backend), exact)


def test_an_exact_fit_says_so():
    y = [3.0 * tries + firm**2 for tries, firm in zip(DATA["tries"], DATA["firm"])]
    model = purereg.fit(DATA | {"y": y}, "y ~ tries | firm + year", cluster="firm")
    assert model.coefficients["tries"] == pytest.approx(3, rel=1e-14)
    flat = purereg.fit(DATA | {"y": list(map(math.sin, DATA["firm"]))}, "y ~ x | firm + year")
    assert flat.coefficients == {"x": 0}
    assert any("exact up to rounding" in note for note in model.notes)


@pytest.mark.parametrize("family", ["poisson", "quasipoisson", "gamma"])
@pytest.mark.parametrize("errors", ["classical", "hc1"])
@pytest.mark.parametrize("right", ["| firm + year", "+ factor(firm)"])
def test_a_response_that_is_constant_within_levels_has_no_slope(family, errors, right):
    y = [math.exp(math.sin(firm)) for firm in DATA["firm"]]
    model = purereg.fit(DATA | {"y": y}, f"y ~ x {right}", family=family, errors=errors)
    (slope,) = (term for term in model.to_dict()["terms"] if term["name"] == "x")
    assert slope["coefficient"] == 0
    assert slope["p_value"] in (None, 1)


def test_a_level_that_the_link_cannot_reach_is_named_as_the_cause():
    y = [-1.0 if firm == 2 else amount for firm, amount in zip(DATA["firm"], DATA["amount"])]
    with pytest.raises(PureregError, match="a level whose responses are about 0 or less"):
        purereg.fit(DATA | {"y": y}, "y ~ x | firm + year", link="log")


@pytest.mark.parametrize("weights", [None, "w"])
def test_a_solve_that_fails_speaks_of_weights_only_if_there_are_some(monkeypatch, weights):
    monkeypatch.setattr(system, "_FEWEST_ITERATIONS", 0)
    monkeypatch.setattr(system, "_ITERATIONS_PER_LEVEL", 0)
    with pytest.raises(PureregError, match="weakly connected") as failure:
        purereg.fit(DATA, "y ~ x | firm + year", weights=weights)
    assert ("weights" in str(failure.value)) == bool(weights)


def test_steps_that_shrink_by_a_steady_factor_are_no_runaway():
    """Under the log link they do, and a few heavy rows make the others' gains look tiny."""
    draw = np.random.default_rng(7)
    firm, x = np.arange(120) % 20, draw.normal(size=120)
    y, w = np.exp(3 * np.sin(firm) + x / 3) * draw.gamma(9, 1 / 9, 120), draw.lognormal(0, 3, 120)
    data = {"firm": firm, "x": x, "y": y, "w": w}
    model = purereg.fit(data, "y ~ x | firm", link="log", weights="w")
    likelihood = likelihoods.power_variance(0)
    assert_matches(model, exact_fit([x], [firm], y, likelihood, math.log, weights=list(w)))


@pytest.mark.parametrize("seed", range(6))
def test_counts_of_very_unequal_sizes_and_weights(seed):
    """The effects' moves are long and cancel each other, so no level can be moved as if alone."""
    draw, worker = np.random.default_rng(seed), np.arange(48) % 8
    firm = np.where(np.arange(48) < 8, (worker + 1) % 4, worker % 4)
    x, w = draw.normal(size=48), draw.lognormal(0, 2, 48)
    y = 1.0 + draw.poisson(np.exp(3 + 2.5 * (np.sin(worker) + np.cos(firm)) + x / 3))
    data = {"worker": worker, "firm": firm, "x": x, "y": y, "w": w}
    model = purereg.fit(data, "y ~ x | worker + firm", family="poisson", weights="w")
    likelihood = likelihoods.power_variance(1, False)
    assert_matches(model, exact_fit([x], [worker, firm], y, likelihood, math.log, weights=list(w)))


def extended(**rows):
    count = len(next(iter(rows.values())))
    return {name: column + rows.get(name, column[:count]) for name, column in DATA.items()}


def test_rows_that_their_own_level_fits_are_left_out(backend):
    # Without firm 7's only row, 1999 has one row, and without that, so has firm 8.
    data = extended(
        firm=[7, 8, 8, 9, 9], year=[1999, 1999, 2000, 2000, 2001], count=[1, 2, 3, 0, 0]
    )
    model = purereg.fit(data, "count ~ x | firm + year", family="poisson", backend=backend)
    plain = purereg.fit(DATA, "count ~ x | firm + year", family="poisson")
    assert model.coefficients == pytest.approx(plain.coefficients, rel=1e-10)
    assert model.std_errors == pytest.approx(plain.std_errors, rel=1e-9)
    assert model.to_dict()["absorbed"] == {"firm": 6, "year": 3}
    assert model.notes[0].startswith("5 rows left out, which the absorbed effects fit")
    assert list(map(math.isnan, model.predict(data))) == [False] * 72 + [True] * 5
    scores = model.score(data)
    assert scores["n_used"] == 72
    assert scores["notes"] == [
        "5 rows with an absorbed level that was fitted perfectly and so has no effect left out."
    ]


def test_an_ordinary_level_with_one_outcome_is_set_aside_too():
    data = extended(shift=["s", "s", "p"], firm=[0, 7, 7], count=[0, 0, 4])
    model = purereg.fit(data, "count ~ x + shift | firm", family="poisson")
    plain = purereg.fit(DATA, "count ~ x + shift | firm", family="poisson")
    assert model.coefficients == pytest.approx(plain.coefficients, rel=1e-10)
    assert model.to_dict()["separated"] == ["shift[s]"]
    assert [note[:16] for note in model.notes[:2]] == ["1 row left out, ", "2 rows set aside"]


def test_other_separation_is_an_error(backend):
    above = [int(x > firm) for x, firm in zip(DATA["x"], DATA["firm"])]
    with pytest.raises(PureregError, match="separate the outcomes"):
        purereg.fit(DATA | {"yes": above}, "yes ~ x | firm", family="binomial", backend=backend)


def test_a_zero_that_alone_joins_two_parts_is_left_out(backend, tmp_path):
    data = extended(firm=[7, 7, 7], year=[1999, 1999, 2000], count=[1, 2, 0], x=[0.0, 1.0, 2.0])
    model = purereg.fit(data, "count ~ x | firm + year", family="poisson", backend=backend)
    rest = pd.DataFrame(data).iloc[:-1]
    years = np.where(rest.firm == 7, 2000, rest.year)  # as 1999 repeats firm 7
    peer = smf.glm("count ~ x + C(firm) + C(year)", rest.assign(year=years), family=Poisson())
    peer = peer.fit(tol=1e-14)
    assert model.coefficients["x"] == pytest.approx(peer.params["x"], rel=1e-10)
    assert model.std_errors["x"] == pytest.approx(peer.bse["x"], rel=1e-8)
    assert model.notes[0].startswith("1 row left out")
    model.save(tmp_path / "model.json")
    with pytest.warns(UserWarning, match=r"In 1 row, the prediction is the only outcome"):
        predictions = purereg.load(tmp_path / "model.json").predict(data, backend=backend)
    assert predictions == pytest.approx([*peer.fittedvalues, 0.0], rel=1e-8)
    assert model.score(data)["n_used"] == 75


@pytest.mark.parametrize("family", ["poisson", "binomial"])
@pytest.mark.parametrize("seed", range(4))
def test_just_the_separated_rows_of_a_sparse_panel_are_left_out(family, seed):
    """A linear program finds all the rows that the effects can move towards their limit."""
    draw, worker = np.random.default_rng(seed), np.arange(240) // 6
    firm = np.where(draw.random(240) < 0.1, draw.integers(0, 20, 240), worker // 2)
    y = draw.poisson(0.8, 240) if family == "poisson" else draw.integers(0, 2, 240)
    data = pd.DataFrame({"worker": worker, "firm": firm, "x": draw.normal(size=240), "y": y})
    towards = np.where(y == 0, -1.0, 1.0)[:, None] * np.c_[np.eye(40)[worker], np.eye(20)[firm]]
    fixed = (y > 0) & (family == "poisson")
    program = linprog(
        np.r_[np.zeros(60), -np.ones(240)],
        np.r_[np.c_[-towards, np.eye(240)], np.c_[towards, 0 * np.eye(240)][fixed]],
        np.zeros(240 + fixed.sum()),
        bounds=[(None, None)] * 60 + [(0, 1)] * 240,
    )
    rest = data[program.x[60:] < 0.5]
    columns = np.c_[rest.x, orth(towards[rest.index] * np.where(rest.y == 0, -1, 1)[:, None])]
    peer = GLM(rest.y, columns, Poisson() if family == "poisson" else Binomial()).fit(tol=1e-14)
    model = purereg.fit(data, "y ~ x | worker + firm", family=family)
    assert model.coefficients["x"] == pytest.approx(peer.params.iloc[0], rel=1e-8)
    assert model.std_errors["x"] == pytest.approx(peer.bse.iloc[0], rel=1e-6)


def test_unseen_and_unconnected_levels_are_like_unseen_categories(backend):
    data = extended(firm=[7, 7], year=[1999, 1999])
    model = purereg.fit(data, "y ~ x | firm + year", backend=backend)
    new = {"firm": [0, 7, 7, 50], "year": [2001, 1999, 2001, 2001], "x": [0.0] * 4}
    with pytest.raises(PureregError, match=r"row 4, absorbed effect .firm.: .* the level .50."):
        model.predict(new)
    with pytest.raises(PureregError, match=r"row 3, no fitted rows connect firm .7. and year"):
        model.predict({name: column[:3] for name, column in new.items()})
    assert list(map(math.isnan, model.predict(new, unknown="empty"))) == [False, False, True, True]


def test_the_listed_effects_add_up_to_the_predictions_after_saving(backend, tmp_path):
    data = DATA | {"y": [1e160 * y for y in DATA["y"]], "x": [x + 100 for x in DATA["x"]]}
    fitted = purereg.fit(data, "y ~ x + I(x^2) | shift + sector:year", backend=backend)
    fitted.save(tmp_path / "model.json")
    model = pickle.loads(pickle.dumps(purereg.load(tmp_path / "model.json")))
    rows = model.absorbed_effects().rows
    effects = {row["level"]: row["estimate"] for row in rows}
    assert (effects["p"], len(rows), sum(row["rows"] for row in rows)) == (0, 3 + 9, 2 * 72)
    linear, square = model.coefficients.values()
    expected = [
        linear * x + square * x * x + effects[shift] + effects[f"{sector}:{year}"]
        for x, shift, sector, year in zip(*(data[n] for n in ("x", "shift", "sector", "year")))
    ]
    assert model.predict(data) == pytest.approx(expected, rel=1e-8)
    assert model.predict(data) == pytest.approx(fitted.predict(data), rel=1e-13)


def test_questions_on_the_slopes_are_answered():
    model = purereg.fit(DATA, "y ~ x * z + shift | firm")
    factors = purereg.fit(DATA, "y ~ x * z + shift + factor(firm)")
    for ask in (purereg.Model.anova, lambda m: m.test("x = z"), lambda m: m.effects(DATA)):
        expected = [row for row in ask(factors).rows if "firm" not in row["term"]]
        assert ask(model).column("p_value") == pytest.approx([r["p_value"] for r in expected])
    larger = purereg.fit(DATA, "y ~ x * z + shift | firm + year")
    same = purereg.fit(DATA, "y ~ x * z + shift + factor(firm) + factor(year)")
    expected = factors.compare(same).rows[1]["statistic"]
    assert model.compare(larger).rows[1]["statistic"] == pytest.approx(expected)
    other = purereg.fit(DATA, "y ~ x * z + shift | sector:year")
    assert model.compare(other).rows[1]["statistic"] is None
    found, expected = model.diagnose(DATA), factors.diagnose(DATA)
    assert found["residual"] == pytest.approx(expected["residual"])
    assert all(map(math.isnan, found["leverage"]))


def test_what_needs_the_effects_own_errors_is_refused():
    model = purereg.fit(DATA, "y ~ x | firm")
    counts = purereg.fit(DATA, "count ~ x | firm", family="poisson")
    for ask in (
        lambda: model.predict(DATA, interval="confidence"),
        lambda: model.means(DATA, "x", at=[1]),
        lambda: model.effects(DATA, "firm"),
        lambda: counts.effects(DATA),
    ):
        with pytest.raises(PureregError, match="standard errors of the absorbed effects"):
            ask()
    with pytest.raises(PureregError, match="absorbs no effects"):
        purereg.fit(DATA, "y ~ x").absorbed_effects()


def test_plots_are_drawn_or_refused():
    pytest.importorskip("matplotlib")
    model = purereg.fit(DATA, "y ~ x | firm")
    assert len(model.plot(DATA).axes) == 3
    assert model.plot().axes
    for kind in ("fit", "surface", "effects", "learning"):
        with pytest.raises(PureregError, match="absorbed effects"):
            model.plot(DATA, kind=kind)


@pytest.mark.parametrize(
    ("formula", "options", "message"),
    [
        ("y ~ x | firm", {"errors": "hc3"}, "leverage"),
        ("y ~ x | firm", {"alpha": 1}, "factor"),
        ("y ~ x | firm", {"solver": "gd"}, "factor"),
        ("y ~ x | firm", {"vif": True}, "factor"),
        ("shift ~ x | firm", {"family": "multinomial"}, "factor"),
        ("y ~ x | firm^2", {}, "firm:year"),
        ("y ~ x | firm^year", {}, "firm:year"),
        ("y ~ x | firm | z ~ w", {}, "one bar"),
        ("y ~ x | .", {}, "After the bar"),
        ("y ~ x | 0", {}, "After the bar"),
        ("y ~ x | firm + offset(z)", {}, "After the bar"),
        ("y ~ x | y", {}, "is the response"),
        ("y ~ x | z", {}, "fit every row perfectly"),
    ],
)
def test_refusals_give_the_reason(formula, options, message):
    with pytest.raises(PureregError, match=message):
        purereg.fit(DATA, formula, **options)


def test_a_large_category_among_the_terms_is_sent_behind_the_bar(monkeypatch):
    monkeypatch.setattr(purereg.limits, "DENSE_COEFFICIENTS", 4)
    with pytest.raises(PureregError, match="behind the bar"):
        purereg.fit(DATA, "y ~ factor(firm) | year")


def test_a_dot_leaves_out_the_absorbed_columns_and_gaps_are_counted():
    data = {name: DATA[name] for name in ("y", "x", "firm", "sector")}
    data["firm"] = [None, *DATA["firm"][1:]]
    report = purereg.fit(data, "y ~ . - 1 | factor(firm) + sector").to_dict()
    assert (report["formula"], report["missing"]) == ("y ~ x | firm + sector", {"firm": 1})


def test_identifiers_stay_apart_however_large_or_spelled(write):
    expected = purereg.fit(DATA, "y ~ x | firm").coefficients
    for names in ([2**60 + i for i in range(6)], ["1.1", "1.10", "01", "1", "2", "3"]):
        data = DATA | {"firm": [names[firm] for firm in DATA["firm"]]}
        assert purereg.fit(data, "y ~ x | firm").coefficients == pytest.approx(expected)
    late = {name: DATA[name] * 4 for name in "xy"} | {"firm": [0] * 284 + [2**60, 2**60 + 1] * 2}
    within = sm.OLS(late["y"], np.c_[late["x"], pd.get_dummies(late["firm"], dtype=float)]).fit()
    assert purereg.fit(late, "y ~ x | firm").coefficients["x"] == pytest.approx(within.params[0])


@pytest.mark.parametrize("formula", ["y ~ x | firm", "y ~ x + z | firm + year"])
def test_each_group_absorbs_its_own_effects(backend, monkeypatch, formula):
    monkeypatch.setattr(together, "_FEWEST_GROUPS", 1)
    groups = purereg.fit(DATA, formula, by="shift", backend=backend)
    predictions = groups.predict(DATA)
    for shift, model in groups.items():
        alone = purereg.fit(DATA, formula, where=f'shift == "{shift}"')
        assert numbers_of(model) == pytest.approx(numbers_of(alone))
        rows = [i for i, own in enumerate(DATA["shift"]) if own == shift]
        expected = alone.predict({name: [DATA[name][i] for i in rows] for name in DATA})
        assert [predictions[i] for i in rows] == pytest.approx(expected, nan_ok=True)


def numbers_of(model):
    return [*model.coefficients.values(), *model.std_errors.values(), model.aic]


STREAMED = [
    ("y ~ x + shift | firm + sector:year", {"cluster": ["firm", "shift"], "split": "80/20"}),
    ("count ~ x | firm + year + shift", {"family": "poisson", "errors": "hac"}),
]


@pytest.mark.parametrize(("formula", "options"), STREAMED)
def test_rows_that_are_not_held_give_the_same_fit(backend, monkeypatch, formula, options):
    data = extended(firm=[7], year=[2000])
    expected = numbers_of(purereg.fit(data, formula, **options))
    for name in ("PYTHON", "VECTORIZED"):
        monkeypatch.setattr(memory, f"{name}_ENTRIES", 100)
        monkeypatch.setattr(memory, f"PARALLEL_{name}_ENTRIES", 0)
    monkeypatch.setattr(streams, "MOST_HELD_IN_PYTHON", 0)
    monkeypatch.setattr(streams, "MOST_HELD_VECTORIZED", 0)
    monkeypatch.setattr(cells, "_MOST_UNSORTED", 10)
    model = purereg.fit(data, formula, backend=backend, jobs=2, **options)
    assert numbers_of(model) == pytest.approx(expected, rel=1e-9)


def test_a_dask_cluster_gives_the_same_fit(monkeypatch):
    frames, distributed = pytest.importorskip("dask.dataframe"), pytest.importorskip("distributed")
    formula, options = STREAMED[1]
    lazy = frames.from_dict(DATA, npartitions=2)
    monkeypatch.setattr(streams, "MOST_HELD_VECTORIZED", 0)
    with distributed.Client(n_workers=1, dashboard_address=None, set_as_default=False) as client:
        model = purereg.fit(lazy, formula, backend="numpy", scheduler=client, **options)
    assert numbers_of(model) == pytest.approx(numbers_of(purereg.fit(DATA, formula, **options)))


def test_the_command_line_lists_the_effects(cli, write):
    path = write("g,x,y\na,0,1\na,1,3\nb,0,10\nb,2,14\nb,1,12\n")
    assert cli("fit", path, "y ~ x | g", "-o", "model.json").returncode == 0
    rows = json.loads(cli("show", "model.json", "--absorbed", "--json").stdout)["rows"]
    assert [(r["level"], r["estimate"], r["rows"]) for r in rows] == [
        ("a", pytest.approx(1), 2),
        ("b", pytest.approx(10), 3),
    ]
    assert "no leverages" in cli("diagnose", "model.json", path).stderr
