"""The textbook against exact arithmetic, and the fast solvers against the textbook."""

import doctest
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import purereg
from purereg import Matrix, PureregError, textbook
from support import Exact, numbers, values

problems = st.builds(numbers, st.integers(8, 30), st.integers(1, 3), st.integers(0, 10**6))


def exactly(array):
    return np.vectorize(Fraction)(np.array(array, dtype=float))


def floats(array):
    return array.astype(float).tolist()


def in_data_units(beta, means, ranges):
    intercept, *slopes = beta.column()
    slopes = np.array(slopes) / ranges
    return [intercept - slopes @ means, *slopes]


def test_the_examples_in_the_docstrings():
    failed, attempted = doctest.testmod(textbook)
    assert (failed, attempted > 0) == (0, True)


def test_each_function_against_exact_arithmetic(backend):
    inputs, y, _ = numbers(12, 2)
    normalized, means, ranges = textbook.normalize(Matrix(inputs).on(purereg.get_backend(backend)))
    X = textbook.with_ones(normalized)
    exact, Z, target = exactly(inputs), exactly(X.tolist()), exactly(y)
    centres, spreads = exact.sum(axis=0) / 12, exact.max(axis=0) - exact.min(axis=0)
    assert means + ranges == pytest.approx(floats(centres) + floats(spreads), rel=1e-14)
    assert np.allclose(normalized.tolist(), floats((exact - centres) / spreads), 0, 1e-14)

    beta, costs = exactly([0, 0, 0]), []
    for _ in range(5):
        beta = beta - Fraction(1, 2) * (Z.T @ (Z @ beta - target)) / 12
        costs.append(float(sum((Z @ beta - target) ** 2) / 24))
    descent = textbook.gradient_descent(X, y, learning_rate=0.5, iterations=5)
    assert descent.beta.backend.name == backend
    assert descent.beta.column() == pytest.approx(floats(beta), rel=1e-13)
    assert descent.costs == pytest.approx(costs, rel=1e-13)
    assert textbook.cost(X, y, floats(beta)) == pytest.approx(costs[-1], rel=1e-13)
    slope = floats(Z.T @ (Z @ beta - target) / 12)
    assert textbook.gradient(X, y, floats(beta)).column() == pytest.approx(slope, rel=1e-12)
    best = list(map(float, Exact(X.tolist(), y.tolist()).beta))
    assert textbook.normal_equation(X, y).column() == pytest.approx(best, rel=1e-12)


@settings(max_examples=30)
@given(problems, st.floats(0.01, 1.5), st.integers(1, 60))
def test_descent_in_a_fit_is_the_textbooks(problem, rate, steps):
    inputs, y, _ = problem
    normalized, means, ranges = textbook.normalize(inputs)
    assert (normalized, means, ranges) == purereg.normalize(inputs)
    beta, costs = textbook.gradient_descent(textbook.with_ones(normalized), y, rate, steps)
    model = purereg.fit_arrays(inputs, y, solver="gd", learning_rate=rate, iterations=steps)
    assert values(model) == pytest.approx(in_data_units(beta, means, ranges), rel=1e-9)
    assert model.cost_history == pytest.approx(costs, rel=1e-9)


@settings(max_examples=30)
@given(problems, st.sampled_from(["direct", "gd"]))
def test_both_solvers_solve_the_normal_equation(problem, solver):
    inputs, y, _ = problem
    normalized, means, ranges = textbook.normalize(inputs)
    beta = textbook.normal_equation(textbook.with_ones(normalized), y)
    found = values(purereg.fit_arrays(inputs, y, solver=solver))
    tolerance = 1e-6 if solver == "gd" else 1e-9
    assert found == pytest.approx(in_data_units(beta, means, ranges), rel=tolerance)


def test_too_large_a_rate_shows_in_the_costs(backend):
    X = Matrix([[1, 0], [1, 1]]).on(purereg.get_backend(backend))
    costs = textbook.gradient_descent(X, [1, 3], learning_rate=100, iterations=200).costs
    assert costs[0] < costs[1] < costs[2]
    assert not np.isfinite(costs[-1])


def test_mistakes_are_named():
    with pytest.raises(PureregError, match="singular"):
        textbook.normal_equation([[1, 2], [2, 4], [3, 6]], [1, 2, 3])
    with pytest.raises(PureregError, match="2×2 matrix by a 3×1"):
        textbook.cost([[1, 0], [1, 1]], [1, 3], [0, 0, 0])


@pytest.mark.parametrize("y", [[1], [1, 2, 3], [[1, 2], [3, 4]]])
def test_y_has_one_number_for_each_row(y):
    for function in (textbook.cost, textbook.gradient):
        with pytest.raises(purereg.PureregError, match="each of the 2 rows"):
            function([[1, 2], [2, 4]], y, [0, 0])


def test_a_missing_value_is_not_called_singular():
    with pytest.raises(purereg.PureregError, match="missing or infinite"):
        textbook.normal_equation([[1, 0], [1, float("nan")], [1, 2]], [1, 2, 3])
