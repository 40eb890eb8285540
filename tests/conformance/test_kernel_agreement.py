"""On drawn inputs, each backend's kernels agree with the Python ones.

Both sides may use their whole tolerance, so the bounds are twice the specification's.
"""

import math
from fractions import Fraction

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from purereg import Matrix, get_backend
from purereg.algebra import PYTHON
from purereg.conformance.layouts import laid_out

U = 2.0**-53
quick = settings(max_examples=25, derandomize=True, deadline=None, database=None)
numbers = st.floats(1e-6, 1e6) | st.floats(-1e6, -1e-6) | st.integers(-3, 3).map(float)
layouts = st.sampled_from(
    ["lists", "own", "view", "row-major", "column-major", "strided", "reversed", "float32", "int64"]
)


@pytest.fixture(scope="module", params=["numpy", "numba", "torch"])
def other(request):
    pytest.importorskip("numpy")
    pytest.importorskip(request.param)
    return get_backend(request.param)


def matrices(height, width, entries=numbers):
    column = st.lists(entries, min_size=height, max_size=height)
    columns = st.lists(column, min_size=width, max_size=width)
    return columns.map(lambda drawn: Matrix.wrap(drawn, (height, width), PYTHON))


@st.composite
def tables(draw, least=0):
    return draw(matrices(draw(st.integers(least, 13)), draw(st.integers(least, 5))))


@st.composite
def shifted_panels(draw):
    """Two panels, their shift, and Z."""
    x = draw(tables())
    split, shift = draw(st.integers(0, x.shape[1])), draw(matrices(x.shape[1], 1)).column()
    z = [[1.0] * len(x), *([v - s for v in c] for c, s in zip(x.columns(), shift))]
    return [x[:, :split], x[:, split:]], shift, Matrix.from_columns(z)


@st.composite
def grams(draw):
    """Symmetric with a dominant diagonal, so that the condition number is under 3."""
    size = draw(st.integers(1, 6))
    a = draw(matrices(size, size, st.integers(-100, 100).map(lambda n: n / 100)))
    return (a + a.T) / (4 * size) + Matrix.identity(size)


def both(other, data, kernel, *arguments):
    layout = data.draw(layouts)

    def moved(value):
        if isinstance(value, Matrix):
            return laid_out(other, layout, [list(c) for c in value.columns()], len(value))
        return list(map(moved, value)) if isinstance(value, list) else value

    return getattr(other, kernel)(*map(moved, arguments)), getattr(PYTHON, kernel)(*arguments)


def entries(value):
    """Column after column. A list of matrices stands for its exact sum."""
    if isinstance(value, list):
        return [sum(map(Fraction, parts)) for parts in zip(*map(entries, value))]
    return [x for column in value.columns() for x in column]


def beyond(actual, expected, bounds):
    """The pairs of entries that differ by more than their bounds."""
    triples = zip(entries(actual), entries(expected), entries(bounds), strict=True)
    return [(a, b) for a, b, bound in triples if repr(a) != repr(b) and not abs(a - b) <= bound]


def length_products(z, weights):
    lengths = Matrix.from_columns([((z * z).T @ weights).column()]).apply("sqrt")
    return lengths * lengths.T


@quick
@given(tables(1), st.data())
def test_storage(other, x, data):
    rows = data.draw(matrices(4, 1, st.integers(0, len(x) - 1)))
    calls = {"stack": [[x, x[:, 0]]], "take": [x, rows], "nonzero": [x[:, 0]], "unique": [x[:, 0]]}
    for kernel, arguments in calls.items():
        actual, expected = both(other, data, kernel, *arguments)
        assert actual == expected, kernel


@quick
@given(tables(), st.data())
def test_elementwise(other, a, data):
    b = data.draw(matrices(*a.shape))
    for operation in ("add", "subtract", "multiply", "equal", "less"):
        actual, expected = both(other, data, "elementwise", operation, a, b)
        assert actual == expected, operation
    calls = [(name, a) for name in ("abs", "negative", "sqrt", "log", "log10", "sin", "cos")]
    calls += [("exp", a / 2000), ("log1p", a), ("divide", a, b), ("power", a, b / 1e5)]
    for call in calls:
        actual, expected = both(other, data, "elementwise", *call)
        assert beyond(actual, expected, 16 * U * abs(expected)) == [], call[0]


@quick
@given(tables(), st.data())
def test_matmul(other, a, data):
    b = data.draw(matrices(a.shape[1], 2))
    bounds = 2 * (len(b) + 1) * U * abs(a) @ abs(b)
    assert beyond(*both(other, data, "matmul", a, b), bounds) == []


@quick
@given(grams(), st.data())
def test_solve_and_factor(other, gram, data):
    for call in (("solve", gram, data.draw(matrices(len(gram), 1))), ("factor", gram)):
        actual, expected = both(other, data, *call)
        bound = 24 * len(gram) * U * max(map(abs, entries(expected)))
        assert beyond(actual, expected, Matrix.full(*expected.shape, bound)) == [], call[0]


@quick
@given(tables(1), st.data())
def test_column_stats_and_normalize(other, x, data):
    bounds = PYTHON.column_stats(abs(x)) * Matrix([0, 0, 64 * U])
    assert beyond(*both(other, data, "column_stats", x), bounds) == []
    centres, spreads = data.draw(matrices(x.shape[1], 2, st.floats(0.1, 1e3))).columns()
    actual, expected = both(other, data, "normalize", x, centres, spreads)
    assert beyond(actual, expected, 8 * U * abs(expected)) == []


@quick
@given(shifted_panels(), st.integers(1, 2), st.data())
def test_linear(other, problem, outputs, data):
    panels, shift, z = problem
    b = data.draw(matrices(len(shift) + 1, outputs))
    bounds = 2 * (len(shift) + 3) * U * abs(z) @ abs(b)
    assert beyond(*both(other, data, "linear", panels, shift, b), bounds) == []


@quick
@given(shifted_panels(), st.booleans(), st.data())
def test_moments(other, problem, weighted, data):
    panels, shift, z = problem
    factors = abs(data.draw(matrices(len(z), 1))) if weighted else Matrix.full(len(z), 1, 1.0)
    given_factors = factors if weighted else None
    fast = both(other, data, "moments", panels, shift, given_factors)
    assert beyond(*fast, 64 * U * length_products(z, factors)) == []
    precise = both(other, data, "precise_moments", panels, shift, given_factors, None)
    assert beyond(*precise, 2e-28 * length_products(z, factors * factors)) == []


@quick
@given(tables(), st.booleans(), st.data())
def test_group_sums(other, x, precise, data):
    codes = data.draw(matrices(len(x), 1, st.integers(0, 3)))
    bounds = PYTHON.group_sums([abs(x)], codes, 4, False)[0] * (2e-28 if precise else 64 * U)
    assert beyond(*both(other, data, "group_sums", [x], codes, 4, precise), bounds) == []


@quick
@given(st.integers(0, 20), st.data())
def test_logistic(other, height, data):
    logits = data.draw(matrices(height, 1, st.floats(-800, 800) | numbers))
    outcomes = data.draw(matrices(height, 1, st.sampled_from([0.0, 1.0])))
    weights = data.draw(st.none() | matrices(height, 1, st.floats(0.1, 10)))
    actual, expected = both(other, data, "logistic", logits, outcomes, weights)
    assert math.isclose(actual[0], expected[0], rel_tol=96 * U, abs_tol=2e-300)
    for column, wanted in zip(actual[1:], expected[1:], strict=True):
        assert beyond(column, wanted, 32 * U * abs(wanted) + 2e-300) == []


@quick
@given(grams(), st.integers(0, 20), st.data())
def test_descend_and_sweep(other, gram, steps, data):
    vectors = data.draw(matrices(len(gram), 3, st.floats(-1, 1)))
    problem = gram, vectors[:, 0], abs(vectors[:, 1]) / 4, vectors[:, 2]
    # 120 updates of 6 coefficients, each at most 2, add up to less than this.
    near = {"rel": 0, "abs": 2e-12}
    actual, expected = both(other, data, "descend", *problem, 0.5, steps, 0.0)
    assert actual[0].column() == pytest.approx(expected[0].column(), **near)
    assert actual[1] == pytest.approx(expected[1], **near)
    actual, expected = both(other, data, "sweep", *problem, steps, 0.0)
    assert actual[0].column() == pytest.approx(expected[0].column(), **near)
