"""Each family has 10 digits against 80-digit arithmetic, on data that stalls other fitters."""

import mpmath as mp
import numpy as np
import pytest
import statsmodels.api as sm
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import expit

import likelihoods
import purereg
from purereg import PureregError
from purereg.errors import Separation, UsageError
from support import errors, invoke, values

ROWS = 40
FAMILIES = {
    "poisson": ({}, likelihoods.power_variance(1, dispersed=False)),
    "quasipoisson": ({}, likelihoods.power_variance(1)),
    "gamma": ({}, likelihoods.power_variance(2)),
    "tweedie": ({"power": 1.3}, likelihoods.power_variance(1.3)),
    "gaussian": ({"link": "log"}, likelihoods.power_variance(0)),
}
LINKS = ["logit", "probit", "cloglog"]


def amounts(seed, span, level, offset, outlier, weighted):
    """Responses over many orders of magnitude, with huge offsets, an outlier, or mostly zeros."""
    generator = np.random.default_rng(seed)
    x, z = generator.uniform(0, 1, ROWS).round(3), generator.normal(size=ROWS).round(2)
    offsets = generator.normal(size=ROWS).round(2) + offset * x
    mean = np.exp(level + span * x + 0.3 * z)
    counts = generator.poisson(mean * generator.gamma(3, 1 / 3, ROWS)).astype(float)
    counts[:5] += 1  # so that no direction has only zeros
    counts[3] *= outlier
    weights = 10 ** generator.uniform(0, 3, ROWS) if weighted else np.ones(ROWS)
    positive = mean * generator.gamma(2, 0.5, ROWS) * np.where(np.arange(ROWS) == 3, outlier, 1)
    return {"x": x, "z": z + 1e4, "o": offsets + offset, "w": weights, "n": counts, "v": positive}


AMOUNTS = st.builds(
    amounts,
    st.integers(0, 10**6),
    st.sampled_from([1, 8, 25]),
    st.sampled_from([-5, 0, 3]),
    st.sampled_from([0, 700]),
    st.sampled_from([1, 1e5]),
    st.booleans(),
)


def rows_of(data):
    return np.column_stack([np.ones(len(data["x"])), data["x"], data["z"]]).tolist()


def check(model, exact):
    assert exact.worst_error(values(model)) < 1e-10
    assert errors(model) == pytest.approx(list(map(float, exact.errors)), rel=1e-10, abs=0)


@pytest.mark.parametrize("backend", ["python", "numpy"])
@pytest.mark.parametrize("family", FAMILIES)
@settings(max_examples=20)
@given(data=AMOUNTS)
def test_log_links(backend, family, data):
    (options, reference), y = FAMILIES[family], "v" if family in ("gamma", "gaussian") else "n"
    formula = f"{y} ~ x + z + offset(o)"
    model = purereg.fit(data, formula, family=family, weights="w", backend=backend, **options)
    check(
        model,
        likelihoods.Fit(reference, rows_of(data), data[y], values(model), data["w"], data["o"]),
    )


@pytest.mark.parametrize("backend", ["python", "numpy"])
@settings(max_examples=20)
@given(data=AMOUNTS)
def test_negative_binomial(backend, data):
    model = purereg.fit(
        data, "n ~ x + z + offset(o)", family="negbin", weights="w", backend=backend
    )
    theta = model.to_dict()["theta"]
    reference = likelihoods.negative_binomial(theta) if theta else FAMILIES["poisson"][1]
    exact = likelihoods.Fit(
        reference, rows_of(data), data["n"], values(model), data["w"], data["o"]
    )
    check(model, exact)
    with mp.workdps(likelihoods.DIGITS):
        etas = exact.etas()

        def likelihood(log_theta):
            return likelihoods.negative_binomial_likelihood(
                exact.y, etas, exact.weights, mp.exp(log_theta)
            )

        here, slope, curvature = mp.diffs(likelihood, mp.log(theta or 1e30), 2)
    assert abs(slope / curvature) < 1e-10 if theta else slope > 0
    assert model.to_dict()["log_likelihood"] == pytest.approx(float(here), rel=1e-9)


def successes(seed, slope, level, most_trials, outlier):
    generator = np.random.default_rng(seed)
    x, z = generator.normal(size=ROWS).round(2), generator.normal(size=ROWS).round(2)
    trials = generator.integers(2, most_trials, ROWS, endpoint=True)
    wins = generator.binomial(trials, expit(level + slope * x))
    wins[:3] = 1  # so that nothing separates
    x[-1] *= outlier
    return {"x": x, "z": z + 1e4, "wins": wins, "trials": trials}


@pytest.mark.parametrize("backend", ["python", "numpy"])
@pytest.mark.parametrize("link", LINKS)
@settings(max_examples=15)
@given(
    data=st.builds(
        successes,
        st.integers(0, 10**6),
        st.sampled_from([0.5, 6]),
        st.sampled_from([-9, 0, 9]),
        st.sampled_from([2, 50, 10**9]),
        st.sampled_from([1, -20]),
    ),
    family=st.sampled_from(["binomial", "quasibinomial"]),
)
def test_successes_among_trials(backend, link, data, family):
    options = {"family": family, "link": link, "trials": "trials", "backend": backend}
    model = purereg.fit(data, "wins ~ x + z", **options)
    with mp.workdps(likelihoods.DIGITS):
        shares = [mp.mpf(int(wins)) / int(n) for wins, n in zip(data["wins"], data["trials"])]
    reference = likelihoods.binomial(link, family == "quasibinomial")
    check(
        model,
        likelihoods.Fit(reference, rows_of(data), shares, values(model), data["trials"].tolist()),
    )


DATA = amounts(0, 2, 1, 0, 1, True) | successes(0, 1, 0, 30, 1)
DATA["share"] = DATA["wins"] / DATA["trials"]
DATA["won"] = np.where(DATA["share"] > 0.4, "yes", "no")
DATA["won"][:6] = ["yes", "no"] * 3
ORDINARY = {
    "poisson": ("n", {}, sm.families.Poisson()),
    "gamma": ("v", {}, sm.families.Gamma(sm.families.links.Log())),
    "tweedie": ("n", {"power": 1.7}, sm.families.Tweedie(var_power=1.7)),
    "gaussian": ("v", {"link": "log"}, sm.families.Gaussian(sm.families.links.Log())),
    "quasibinomial": (
        "share",
        {"link": "probit"},
        sm.families.Binomial(sm.families.links.Probit()),
    ),
}


def peer(family):
    y, _, distribution = ORDINARY[family]
    design = np.column_stack([np.ones(ROWS), DATA["x"], DATA["z"] - 1e4])
    model = sm.GLM(DATA[y], design, distribution, offset=DATA["o"] / 9, var_weights=DATA["w"])
    return model.fit(tol=1e-14, tol_criterion="params", scale=1.0 if family == "poisson" else "X2")


def ours(family, **options):
    y, own, _ = ORDINARY[family]
    formula = f"{y} ~ x + I(z - 10000) + offset(o / 9)"
    return purereg.fit(DATA, formula, family=family, weights="w", **own, **options)


@pytest.mark.parametrize("family", ORDINARY)
def test_statistics_scores_and_diagnostics(backend, family, tmp_path):
    ours(family, backend=backend).save(tmp_path / "model.json")
    model, expected = purereg.load(tmp_path / "model.json", backend=backend), peer(family)
    report, found = model.to_dict(), model.diagnose(DATA)
    assert report["deviance"] == pytest.approx(expected.deviance, rel=1e-9)
    assert report["null_deviance"] == pytest.approx(expected.null_deviance, rel=1e-7)
    assert report["dispersion"] == pytest.approx(expected.scale, rel=1e-9)
    assert model.predict(DATA) == pytest.approx(expected.mu, rel=1e-9)
    assert model.score(DATA)["mean_deviance"] == pytest.approx(expected.deviance / DATA["w"].sum())
    leverages = expected.get_hat_matrix_diag(observed=False)
    standardized = expected.resid_pearson / np.sqrt(expected.scale * (1 - leverages))
    assert found["leverage"] == pytest.approx(leverages, rel=1e-7)
    assert found["standardized_residual"] == pytest.approx(standardized, rel=1e-7)


@pytest.mark.parametrize("family", ORDINARY)
def test_descent(family):
    assert values(ours(family, solver="gd")) == pytest.approx(peer(family).params, rel=1e-6)


REFERENCES = {name: reference for name, (_, reference) in FAMILIES.items()}
REFERENCES |= {
    "tweedie": likelihoods.power_variance(1.7),
    "quasibinomial": likelihoods.binomial("probit", True),
}


def exact_fit(family, guess, penalty=None):
    rows = np.column_stack([np.ones(ROWS), DATA["x"], DATA["z"] - 1e4])
    y = DATA[ORDINARY[family][0]]
    return likelihoods.Fit(REFERENCES[family], rows, y, guess, DATA["w"], DATA["o"] / 9, penalty)


@pytest.mark.parametrize("family", ORDINARY)
@pytest.mark.parametrize(("alpha", "ratio"), [(0.05, 0), (0.05, 1), ("cv", 0.5)])
def test_penalties(family, alpha, ratio):
    model = ours(family, alpha=alpha, l1_ratio=ratio)
    exact = exact_fit(family, values(model), (model.to_dict()["alpha"], ratio))
    assert exact.worst_error(values(model)) < 1e-10


@pytest.mark.parametrize("family", ORDINARY)
@pytest.mark.parametrize("kind", ["hc1", "hc3", "cluster"])
def test_robust_errors(family, kind):
    model = ours(family, **({"cluster": "trials"} if kind == "cluster" else {"errors": kind}))
    clusters = DATA["trials"] if kind == "cluster" else None
    expected = exact_fit(family, values(model)).robust_errors(kind, clusters)
    assert errors(model) == pytest.approx(expected, rel=1e-10)


@pytest.mark.parametrize("link", LINKS)
@pytest.mark.parametrize("family", ["binomial", "quasibinomial"])
def test_classes_under_each_link(backend, family, link):
    model = purereg.fit(DATA, "won ~ x + z", family=family, link=link, backend=backend)
    reference = likelihoods.binomial(link, family == "quasibinomial")
    check(
        model,
        likelihoods.Fit(reference, rows_of(DATA), (DATA["won"] == "yes") * 1.0, values(model)),
    )
    likelier = np.array(model.predict_proba(DATA)) > 0.5
    assert model.predict(DATA) == np.where(likelier, "yes", "no").tolist()


def test_theta_that_runs_to_infinity_is_reported_as_poisson(backend):
    data = {"x": [1, 2, 3, 4, 5, 6, 7, 8], "y": [2, 3, 3, 4, 5, 6, 8, 9]}
    model = purereg.fit(data, family="negbin", backend=backend)
    expected = sm.GLM(data["y"], sm.add_constant(data["x"]), sm.families.Poisson()).fit(tol=1e-14)
    assert values(model) == pytest.approx(expected.params, rel=1e-10)
    assert (model.to_dict()["family"], model.to_dict()["theta"]) == ("poisson", None)
    assert "θ runs to infinity" in model.notes[0]


def test_negative_binomial_with_a_chosen_penalty():
    report = purereg.fit(DATA, "n ~ x + z", family="negbin", alpha="cv").to_dict()
    found = [term["coefficient"] for term in report["terms"]]
    reference, penalty = likelihoods.negative_binomial(report["theta"]), (report["alpha"], 0)
    assert (
        likelihoods.Fit(reference, rows_of(DATA), DATA["n"], found, penalty=penalty).worst_error(
            found
        )
        < 1e-10
    )


def test_overdispersion_is_named_with_the_family_that_fits():
    x = np.linspace(0, 1, 200)
    generator = np.random.default_rng(0)
    calm, wild = generator.poisson(20 * np.exp(x)), generator.negative_binomial(2, 0.1, 200)
    assert purereg.fit_arrays(x, calm, family="poisson").notes == []
    assert "family='negbin'" in purereg.fit_arrays(x, wild, family="poisson").notes[0]
    grouped = purereg.fit_arrays(x, wild, family="binomial", trials=np.full(200, 200))
    assert "family='quasibinomial'" in grouped.notes[0]


def test_a_ratio_stands_beside_its_own_interval():
    model, expected = ours("poisson"), np.exp(peer("poisson").conf_int()[1])
    term = model.to_dict()["terms"][1]
    assert [term["rate_low"], term["rate_high"]] == pytest.approx(expected, rel=1e-8)
    line = next(line for line in model.summary().splitlines() if line.startswith("x "))
    assert list(map(float, line.split()[-2:])) == pytest.approx(expected, rel=1e-3)


@pytest.mark.parametrize(
    ("y", "arguments", "words"),
    [
        (0, ["--family", "gamma"], "line 3: y is 0"),
        (-1, ["--family", "tweedie", "--power", "1.5"], "line 3: y is -1"),
        (-1, ["--family", "negbin"], "line 3: y is -1"),
        (9, ["--family", "binomial", "--trials", "n"], "line 3: y is 9"),
        (2, ["--family", "quasibinomial"], "line 3: y is 2"),
    ],
)
def test_a_response_outside_the_range_names_its_line(write, y, arguments, words):
    result = invoke("fit", write(f"x,n,y\n1,5,1\n2,5,{y}\n3,5,1\n"), "y ~ x", *arguments)
    assert (result.exit_code, words in result.stderr) == (1, True)


@pytest.mark.parametrize(
    ("formula", "options", "message"),
    [
        ("n ~ x", {"family": "poisson", "link": "logit"}, "no link logit"),
        ("n ~ x", {"family": "poisson", "power": 1.5}, "no effect"),
        ("n ~ x", {"family": "tweedie"}, "needs its power"),
        ("n ~ x", {"family": "tweedie", "power": 2}, "between 1"),
        ("n ~ x", {"family": "poisson", "trials": "trials"}, "no effect"),
        ("won ~ x", {"family": "multinomial", "positive": "yes"}, "no effect"),
        ("won ~ x", {"family": "multinomial", "errors": "hc3"}, "leverage"),
        ("won ~ x + offset(o)", {"family": "multinomial"}, "no meaning"),
        ("wins ~ x", {"family": "binomial", "trials": "trials", "positive": 1}, "counts successes"),
    ],
)
def test_a_combination_without_a_meaning_is_refused(formula, options, message):
    with pytest.raises(UsageError, match=message):
        purereg.fit(DATA, formula, **options)


def test_counts_without_a_finite_fit():
    for intercept in (True, False):
        with pytest.raises(PureregError, match="mean of y is 0"):
            purereg.fit_arrays([1, 2, 3], [0, 0, 0], family="poisson", intercept=intercept)
    with pytest.raises(Separation, match="separated by x2:"):
        purereg.fit_arrays(
            [[1, 0], [2, 0], [3, 0], [1, 1], [2, 1]], [2, 1, 5, 0, 0], family="poisson"
        )


def test_an_offset_in_least_squares(backend):
    model = purereg.fit(DATA, "v ~ x + offset(1e9 * o)", backend=backend)
    expected = sm.OLS(DATA["v"] - 1e9 * DATA["o"], sm.add_constant(DATA["x"])).fit()
    assert values(model) == pytest.approx(expected.params, rel=1e-10)
    assert model.predict(DATA) == pytest.approx(expected.fittedvalues + 1e9 * DATA["o"], rel=1e-10)


def test_a_constant_response_has_nothing_explained(backend):
    model = purereg.fit(DATA | {"n": [3] * ROWS}, "n ~ x", family="poisson", backend=backend)
    assert not model.to_dict()["pseudo_r_squared"]


def test_rows_without_trials_are_counted_as_such():
    data = {"x": [1, 2, 3, 4], "y": [1, 0, 2, 4], "n": [5, 0, 5, 5]}
    model = purereg.fit(data, "y ~ x", family="binomial", trials="n")
    assert "1 row with no trials left out" in model.summary()


def test_a_count_where_none_is_possible_has_no_finite_deviance():
    data = {"g": list("aabbcc"), "y": [0, 0, 1, 2, 3, 5]}
    model = purereg.fit(data, family="poisson")
    rest = sm.families.Poisson().deviance(np.array([1, 2, 3, 5]), np.array([1.5, 1.5, 4, 4]))
    assert model.score(data)["mean_deviance"] == pytest.approx(rest / 6)
    assert model.score({"g": ["a", "b"], "y": [1, 1]})["mean_deviance"] is None


def test_a_class_that_only_one_level_has_is_separation():
    data = {"g": list("aaaabbbbcc"), "y": list("pqpqpqqpzz")}
    with pytest.raises(Separation, match="separated by g"):
        purereg.fit(data, family="multinomial")


def test_a_null_deviance_that_no_float_holds_is_left_out():
    data = amounts(1, 1, 0, 700, 1, False)
    model = purereg.fit(data, "n ~ x + offset(o)", family="poisson")
    assert model.to_dict()["null_deviance"] is None
    assert "nan" not in model.summary()


def test_rare_events_are_not_taken_for_overdispersion():
    for seed in range(40):
        generator = np.random.default_rng(seed)
        exposure = np.exp(-4 + 1.5 * generator.normal(size=500))
        data = {"e": exposure, "x": generator.normal(size=500), "y": generator.poisson(exposure)}
        assert purereg.fit(data, "y ~ x + offset(log(e))", family="poisson").notes == []
    clumped = generator.negative_binomial(0.1, 0.4, 5000)
    assert "overdispersed" in purereg.fit({"y": clumped}, "y ~ 1", family="poisson").notes[0]


def test_arrays_are_scored_and_diagnosed_with_their_weights_and_trials():
    x, wins, sides = DATA["x"], DATA["wins"], {"trials": DATA["trials"], "weights": DATA["w"]}
    model = purereg.fit_arrays(x, wins, family="binomial", **sides)
    weights = DATA["w"] * DATA["trials"]
    peer = sm.GLM(DATA["share"], sm.add_constant(x), sm.families.Binomial(), var_weights=weights)
    expected = peer.fit(tol=1e-14)
    leverages = expected.get_hat_matrix_diag(observed=False)
    assert model.diagnose(x, wins, **sides)["leverage"] == pytest.approx(leverages)
    mean_deviance = model.score(x, wins, **sides)["mean_deviance"]
    assert mean_deviance == pytest.approx(expected.deviance / DATA["w"].sum())
    with pytest.raises(UsageError, match="weights="):
        model.diagnose(x, wins, trials=DATA["trials"])
    with pytest.raises(UsageError, match="trials="):
        model.score(x, wins)


@pytest.mark.parametrize("empty", "ac")
@pytest.mark.parametrize("formula", ["y ~ g:h", "y ~ h + g:h", "y ~ g:h - 1"])
def test_a_level_of_zeros_is_set_aside_in_an_interaction(formula, empty):
    data = {"g": list("aaaabbbbcccc"), "h": list("uuvv" * 3)}
    counts = np.where(np.array(data["g"]) == empty, 0, [1, 2, 3, 5, 2, 4, 7, 1, 3, 3, 9, 4])
    model = purereg.fit(data | {"y": counts}, formula, family="poisson")
    assert model.to_dict()["separated"] == [f"g[{empty}]"]
    with pytest.warns(UserWarning, match="only outcome"):
        assert model.predict(data) == pytest.approx(counts.reshape(6, 2).mean(1).repeat(2))
