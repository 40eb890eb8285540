"""Linear regression as a course writes it: over the rows, with each function like its formula.

X has a row for each of n examples. For an intercept, its first column is ones: see `with_ones`.
Arguments may be lists, arrays or a `Matrix`, whose backend then does the arithmetic.
"""

from collections.abc import Sequence
from typing import NamedTuple

from purereg.algebra import Matrix
from purereg.algebra.normalize import mean_normalize
from purereg.data.values import as_matrix
from purereg.errors import PureregError

Values = Matrix | Sequence[float] | Sequence[Sequence[float]]


class Descent(NamedTuple):
    beta: Matrix
    costs: list[float]  # after each iteration


def normalize(X: Values) -> tuple[Matrix, list[float], list[float]]:
    """x ← (x − mean) / (max − min) for each column, with the means and the ranges.

    >>> normalized, means, ranges = normalize([[1], [2], [6]])
    >>> normalized.column(), means, ranges
    ([-0.4, -0.2, 0.6], [3.0], [5.0])
    """
    return mean_normalize(as_matrix(X))


def with_ones(X: Values) -> Matrix:
    """[1 X], so that the first coefficient is an intercept.

    >>> with_ones([[5], [7]]).tolist()
    [[1.0, 5.0], [1.0, 7.0]]
    """
    X = as_matrix(X)
    ones = Matrix.full(len(X), 1, 1.0)
    return X.backend.stack([ones, X])


def cost(X: Values, y: Values, beta: Values) -> float:
    """J(β) = (Xβ − y)ᵀ(Xβ − y) / 2n, which is half the mean squared error.

    >>> cost([[1, 0], [1, 1]], [1, 3], beta=[0, 0])
    2.5
    """
    X, y = _examples(X, y)
    beta = as_matrix(beta)
    n = len(y)
    error = X @ beta - y
    return float((error.T @ error).sum() / (2 * n))


def gradient(X: Values, y: Values, beta: Values) -> Matrix:
    """∇J(β) = Xᵀ(Xβ − y) / n, the direction in which the cost rises fastest.

    >>> gradient([[1, 0], [1, 1]], [1, 3], beta=[0, 0]).column()
    [-2.0, -1.5]
    """
    X, y = _examples(X, y)
    beta = as_matrix(beta)
    n = len(y)
    error = X @ beta - y
    return X.T @ error / n


def gradient_descent(X: Values, y: Values, learning_rate: float, iterations: int) -> Descent:
    """From β = 0, repeat β ← β − α ∇J(β), where α is the learning rate.

    >>> beta, costs = gradient_descent([[1, 0], [1, 1]], [1, 3], learning_rate=1, iterations=2)
    >>> beta.column(), costs
    ([1.25, 1.25], [0.3125, 0.078125])
    """
    X, y = _examples(X, y)
    beta = Matrix.zeros(X.shape[1])
    costs = []
    for _ in range(iterations):
        beta = beta - learning_rate * gradient(X, y, beta)
        costs.append(cost(X, y, beta))
    return Descent(beta, costs)


def normal_equation(X: Values, y: Values) -> Matrix:
    """β = (XᵀX)⁻¹ Xᵀy, where the gradient is zero. Solving is more exact than inverting.

    >>> normal_equation([[1, 0], [1, 1]], [1, 3]).column()
    [1.0, 2.0]
    """
    X, y = _examples(X, y)
    return (X.T @ X).solve(X.T @ y)


def _examples(X: Values, y: Values) -> tuple[Matrix, Matrix]:
    """As matrices. Unchecked, arithmetic would stretch a single y over all the rows."""
    X, y = as_matrix(X), as_matrix(y)
    if y.shape != (len(X), 1):
        raise PureregError(f"y needs one number for each of the {len(X):,} rows of X.")
    return X, y
