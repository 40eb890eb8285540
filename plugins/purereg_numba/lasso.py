"""The lasso's path by the active-set method that the specification describes.

`columns` has the matrix's columns as its rows. With weights, a pull is a column's product with the
residual scores. Without, the matrix is G, and the residual scores are the pulls themselves.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from purereg_numba.compiler import exact, vectorized

# What rounding may leave of a dependent column's square, or add to a pull beside the largest one.
_ROUNDING = 2.3e-13
_ENTERING = 32  # columns between two looks at all the pulls
_MOST_LOOKS = 1_000


class _State(NamedTuple):
    columns: Any
    weights: Any  # empty if the columns are those of G
    l1: Any
    beta: Any
    signs: Any  # of an active coefficient that is penalized, and else 0
    active: Any  # positions, of which the first `count[0]` are in use
    count: Any
    root: Any  # W with W Wᵀ = G⁻¹ for those


@exact
def path(columns: Any, weights: Any, target: Any, l1: Any, start: Any, alphas: Any) -> Any:
    """A row of coefficients for each α."""
    size = len(columns)
    most = min(size, columns.shape[1] + 1)
    active, count = np.zeros(most, np.int64), np.zeros(1, np.int64)
    root = np.empty((most, most))
    state = _State(columns, weights, l1, np.zeros(size), np.zeros(size), active, count, root)
    base = target.copy()  # the scores where all coefficients are 0
    for j in np.concatenate((np.nonzero(l1 == 0)[0], np.nonzero((l1 != 0) & (start != 0))[0])):
        direction, pivot, square = _project(state, j)
        if pivot > _ROUNDING * square and count[0] < most:
            _add(state, j, direction, pivot, start[j], np.sign(start[j]) * (l1[j] != 0))
    moved = np.nonzero(start)[0]
    scores = _scores(state, base, start, moved)
    bounds, lengths, steepest = np.empty(size), np.empty(size), 0.0
    for j in range(size):
        bounds[j] = abs(_pull(state, scores, j))
        lengths[j] = math.sqrt(_dot(columns[j], columns[j])) if len(weights) else 0.0
        steepest = max(steepest, bounds[j] / l1[j] if l1[j] else 0.0)
    betas = np.zeros((len(alphas), size))
    for step, alpha in enumerate(alphas):
        bound = alpha + _ROUNDING * max(alpha, steepest)
        _settle(state, scores, alpha)
        for _ in range(_MOST_LOOKS):
            last, scores = scores, _scores(state, base, start, moved)
            entering = _strongest(state, scores, last, bounds, lengths, bound)
            if not _enter_all(state, scores, entering, alpha, bound):
                break
        for j in active[: count[0]]:
            betas[step, j] = state.beta[j]
    return betas


@vectorized
def _dot(a: Any, b: Any) -> float:
    """Over the length of the first."""
    total = 0.0
    for i in range(len(a)):
        total += a[i] * b[i]
    return total


@vectorized
def _add_multiple(total: Any, factor: float, values: Any) -> None:
    for i in range(len(total)):
        total[i] += factor * values[i]


@exact
def _scores(state: Any, base: Any, start: Any, moved: Any) -> Any:
    """The target, less what the move from the start has taken of it."""
    change = np.zeros(len(base))
    for j in state.active[: state.count[0]]:
        if not start[j]:
            _add_multiple(change, state.beta[j], state.columns[j])
    for j in moved:
        _add_multiple(change, state.beta[j] - start[j], state.columns[j])
    return base - state.weights * change if len(state.weights) else base - change


@exact
def _pull(state: Any, scores: Any, j: int) -> Any:
    return _dot(scores, state.columns[j]) if len(state.weights) else scores[j]


@exact
def _strongest(state: Any, scores: Any, last: Any, bounds: Any, lengths: Any, bound: float) -> Any:
    """The inactive columns whose pulls most exceed their penalties.

    The scores are a multiple of the last ones and a remainder, which limits how far any pull has
    grown. So most columns need not be read.
    """
    square = _dot(last, last)
    multiple = _dot(last, scores) / square if square > 0 else 0.0
    remainder = scores - multiple * last
    reach = math.sqrt(_dot(remainder, remainder)) + _ROUNDING * math.sqrt(square)
    columns, l1, signs, by_rows = state.columns, state.l1, state.signs, len(state.weights) > 0
    found, excesses, count = np.empty(len(l1), np.int64), np.empty(len(l1)), 0
    for j in range(len(l1)):
        bounds[j] = abs(multiple) * bounds[j] + lengths[j] * reach if by_rows else abs(scores[j])
        if bounds[j] > bound * l1[j] > 0 and not signs[j]:
            if by_rows:
                bounds[j] = abs(_dot(scores, columns[j]))
            if bounds[j] > bound * l1[j]:
                found[count], excesses[count] = j, bounds[j] / l1[j]
                count += 1
    return found[np.argsort(-excesses[:count], kind="mergesort")[:_ENTERING]]


@exact
def _settle(state: Any, scores: Any, alpha: float) -> None:
    """Head for the optimum with these signs, and drop each coefficient that reaches zero."""
    excess = np.empty(state.count[0])
    for i, j in enumerate(state.active[: state.count[0]]):
        excess[i] = _pull(state, scores, j) - alpha * state.signs[j] * state.l1[j]
    while len(excess):
        direction = _solve(state.root, excess)[0]
        length, blocking = _first_zero(state, direction, 1.0)
        _move(state, direction, length, blocking)
        if blocking < 0:
            break
        excess[blocking] = excess[-1]
        excess = excess[:-1] * (1 - length)


@exact
def _enter_all(state: Any, scores: Any, entering: Any, alpha: float, bound: float) -> bool:
    """Let each enter whose pull is still too strong. False if none could."""
    involved = np.concatenate((state.active[: state.count[0]], entering))
    before, has_moved = state.beta[involved], False
    products = np.empty(len(state.l1) if len(entering) else 0)  # only those involved are set
    for j in entering:
        pull = _pull(state, scores, j)
        products[involved] = _products(state, j, involved)
        for place, i in enumerate(involved):
            pull -= products[i] * (state.beta[i] - before[place])
        if abs(pull) > bound * state.l1[j]:
            excess = abs(pull) - alpha * state.l1[j]
            has_moved |= _enter(state, j, products, np.sign(pull), excess)
    return has_moved


@exact
def _enter(state: Any, j: int, products: Any, side: float, excess: float) -> bool:
    """Move β_j off zero, and the active ones so that their pulls stay, until its excess goes."""
    value, least_pivot = 0.0, _ROUNDING * products[j]
    while least_pivot > 0:
        fit, explained = _solve(state.root, products[state.active[: state.count[0]]])
        is_dependent = products[j] - explained < least_pivot
        pivot, direction = max(products[j] - explained, least_pivot), -side * fit
        length, blocking = _first_zero(state, direction, excess / pivot)
        if blocking < 0 and ((is_dependent and not value) or len(fit) == len(state.active)):
            break
        _move(state, direction, length, blocking)
        value += side * length
        excess -= length * pivot
        if blocking < 0:
            _add(state, j, fit, pivot, value, side)
            return True
    return False


@exact
def _first_zero(state: Any, direction: Any, reach: float) -> tuple[float, int]:
    """How far the active coefficients can go with their signs, and the place of the one to stop."""
    length, blocking = reach, -1
    for place, change in enumerate(direction):
        j = state.active[place]
        if state.signs[j] * change < 0 and max(-state.beta[j] / change, 0.0) < length:
            length, blocking = max(-state.beta[j] / change, 0.0), place
    return length, blocking


@exact
def _move(state: Any, direction: Any, length: float, blocking: int) -> None:
    for place, change in enumerate(direction):
        state.beta[state.active[place]] += length * change
    if blocking >= 0:
        _drop(state, blocking)


@exact
def _products(state: Any, j: int, others: Any) -> Any:
    columns = state.columns
    if not len(state.weights):
        return columns[j][others]
    weighted, products = state.weights * columns[j], np.empty(len(others))
    for place, i in enumerate(others):
        products[place] = _dot(weighted, columns[i])
    return products


@exact
def _project(state: Any, j: int) -> Any:
    """A column's fit on the active ones, the square of what is left, and its own square."""
    products = _products(state, j, np.append(state.active[: state.count[0]], j))
    fit, explained = _solve(state.root, products[:-1])
    return fit, products[-1] - explained, products[-1]


@exact
def _solve(root: Any, right: Any) -> Any:
    """G⁻¹ right, and rightᵀ G⁻¹ right."""
    shares, solution = np.zeros(len(right)), np.empty(len(right))
    for i in range(len(right)):
        _add_multiple(shares, right[i], root[i])
    for i in range(len(right)):
        solution[i] = _dot(shares, root[i])
    return solution, _dot(shares, shares)


@exact
def _add(state: Any, j: int, fit: Any, pivot: float, value: float, side: float) -> None:
    root, last, norm = state.root, state.count[0], math.sqrt(pivot)
    for i in range(last):
        root[i, last], root[last, i] = -fit[i] / norm, 0.0
    root[last, last] = 1 / norm
    state.active[last], state.beta[j], state.signs[j] = j, value, side
    state.count[0] += 1


@exact
def _drop(state: Any, place: int) -> None:
    """Householder's reflection moves that row's weight into the last column. Both then go."""
    root, active, last = state.root, state.active, state.count[0] - 1
    state.beta[active[place]] = state.signs[active[place]] = 0.0
    normal = root[place, : last + 1].copy()
    normal[last] += math.copysign(math.sqrt(_dot(normal, normal)), normal[last])
    factor = 2 / _dot(normal, normal)
    active[place] = active[last]
    for i in range(last + 1):
        root[place, i] = root[last, i]
    for i in range(last):
        _add_multiple(root[i, :last], -factor * _dot(normal, root[i]), normal)
    state.count[0] = last
