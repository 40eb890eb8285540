"""Ten digits in each coefficient and standard error, on problems built like NIST's hardest.

The data is generated, and the answers come from exact fractions.
"""

import random
from fractions import Fraction
from math import comb

import numpy as np
import pytest

import purereg
from support import Exact, errors, powers, values

TEN_DIGITS = {"rel": 1e-10, "abs": 0}
SEEDS = range(3)


def assert_ten_digits(model, rows, y, least_condition):
    assert np.linalg.cond(np.array(rows, dtype=float)) > least_condition
    exact = Exact(rows, y)
    assert values(model) == pytest.approx(list(map(float, exact.beta)), **TEN_DIGITS)
    assert errors(model) == pytest.approx(list(map(float, exact.errors)), **TEN_DIGITS)
    variance = model.to_dict()["residual_sd"] ** 2
    assert variance == pytest.approx(float(exact.variance), **TEN_DIGITS)


@pytest.mark.parametrize("seed", SEEDS)
def test_degree_ten_on_a_short_range_far_from_zero(backend, seed):
    """Like Filip."""
    draw = random.Random(seed)
    x = [draw.uniform(-9, -3) for _ in range(82)]
    y = [round(0.85 + 0.07 * np.tanh(2 * (v + 6.5)) + draw.gauss(0, 0.003), 4) for v in x]
    model = purereg.fit({"x": x, "y": y}, "y ~ poly(x, 10)", backend=backend)
    assert_ten_digits(model, [powers(v, 10) for v in x], y, 1e14)


@pytest.mark.parametrize("seed", SEEDS)
def test_few_rows_of_series_that_all_grow_with_the_year(backend, seed):
    """Like Longley."""
    draw = random.Random(seed)
    # Each series has a start, a yearly growth, and a standard deviation about that line.
    trends = [(83, 2.2, 1), (2e5, 2e4, 5e3), (2e3, 130, 600), (1500, 60, 500), (1e5, 1400, 300)]
    X = [
        [round(start + growth * t + draw.gauss(0, sd), 1) for start, growth, sd in trends]
        + [1947 + t]
        for t in range(16)
    ]
    y = [round(6e4 + 1800 * t - 0.03 * row[1] + draw.gauss(0, 300)) for t, row in enumerate(X)]
    model = purereg.fit_arrays(X, y, backend=backend)
    assert_ten_digits(model, [[1, *row] for row in X], y, 1e9)


@pytest.mark.parametrize("noise", [0, 1, 10**2, 10**4, 10**6])
@pytest.mark.parametrize("ratio", [1, 10])
def test_a_known_quintic_under_ever_more_noise(backend, ratio, noise):
    """Like Wampler. Sixth differences vanish on a quintic, so this noise moves no coefficient."""
    x, draw = list(range(21)), random.Random(noise)
    beta = [ratio ** (5 - power) for power in range(6)]
    y = [sum(b * v**power for power, b in enumerate(beta)) for v in x]
    for first in range(15):
        size = noise * draw.randint(-9, 9)
        for k in range(7):
            y[first + k] += size * (-1) ** k * comb(6, k)
    rows = [powers(v, 5) for v in x]
    assert Exact(rows, y).beta == list(map(Fraction, beta))
    as_terms = purereg.fit({"x": x, "y": y}, "y ~ poly(x, 5)", backend=backend)
    as_columns = purereg.fit_arrays([list(map(float, r[1:])) for r in rows], y, backend=backend)
    for model in (as_terms, as_columns):
        assert values(model) == pytest.approx(beta, **TEN_DIGITS)
        if noise:
            assert_ten_digits(model, rows, y, 1e6)
