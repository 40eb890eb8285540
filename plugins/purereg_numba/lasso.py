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
    bounds, lengths, steepest = np.abs(_pulls(state, scores, np.arange(size))), np.zeros(size), 0.0
    for j in range(size):
        lengths[j] = math.sqrt(_row_dot(columns, j, columns[j])) if len(weights) else 0.0
        steepest = max(steepest, bounds[j] / l1[j] if l1[j] and not start[j] else 0.0)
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


# The next three take a row by its number, as making a view of it would cost more than its sum.
@vectorized
def _row_dot(rows: Any, i: int, vector: Any) -> float:
    total = 0.0
    for m in range(len(vector)):
        total += rows[i, m] * vector[m]
    return total


@vectorized
def _row_dots(rows: Any, picked: Any, vector: Any) -> Any:
    """Four at a time, which share each reading of the vector and overlap their additions."""
    totals, whole = np.empty(len(picked)), len(picked) & -4
    for place in range(0, whole, 4):
        a, b, c, d = picked[place], picked[place + 1], picked[place + 2], picked[place + 3]
        s = t = u = v = 0.0
        for m in range(len(vector)):
            x = vector[m]
            s, t = s + rows[a, m] * x, t + rows[b, m] * x
            u, v = u + rows[c, m] * x, v + rows[d, m] * x
        totals[place], totals[place + 1], totals[place + 2], totals[place + 3] = s, t, u, v
    for place in range(whole, len(picked)):
        totals[place] = _row_dot(rows, picked[place], vector)
    return totals


@vectorized
def _combined(rows: Any, picked: Any, factors: Any, length: int) -> Any:
    """The sum of each picked row times its factor."""
    total, whole = np.zeros(length), len(picked) & -4
    for place in range(0, whole, 4):
        a, b, c, d = picked[place], picked[place + 1], picked[place + 2], picked[place + 3]
        s, t, u, v = factors[place], factors[place + 1], factors[place + 2], factors[place + 3]
        for m in range(length):
            total[m] += s * rows[a, m] + t * rows[b, m] + u * rows[c, m] + v * rows[d, m]
    for place in range(whole, len(picked)):
        a, s = picked[place], factors[place]
        for m in range(length):
            total[m] += s * rows[a, m]
    return total


@exact
def _scores(state: Any, base: Any, start: Any, moved: Any) -> Any:
    """The target, less what the move from the start has taken of it."""
    active = state.active[: state.count[0]]
    involved = np.concatenate((active[start[active] == 0], moved))
    change = _combined(state.columns, involved, state.beta[involved] - start[involved], len(base))
    return base - state.weights * change if len(state.weights) else base - change


@exact
def _pulls(state: Any, scores: Any, positions: Any) -> Any:
    return _row_dots(state.columns, positions, scores) if len(state.weights) else scores[positions]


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
    l1, signs, by_rows = state.l1, state.signs, len(state.weights) > 0
    suspects, count = np.empty(len(l1), np.int64), 0
    for j in range(len(l1)):
        bounds[j] = abs(multiple) * bounds[j] + lengths[j] * reach if by_rows else abs(scores[j])
        suspects[count] = j
        count += (bounds[j] > bound * l1[j]) & (l1[j] > 0) & (signs[j] == 0)
    pulls, excesses, found = _pulls(state, scores, suspects[:count]), np.empty(count), 0
    for place in range(count):
        j = suspects[place]
        bounds[j] = abs(pulls[place])
        if bounds[j] > bound * l1[j]:
            suspects[found], excesses[found] = j, bounds[j] / l1[j]
            found += 1
    return suspects[np.argsort(-excesses[:found], kind="mergesort")[:_ENTERING]]


@exact
def _settle(state: Any, scores: Any, alpha: float) -> None:
    """Head for the optimum with these signs, and drop each coefficient that reaches zero."""
    active = state.active[: state.count[0]]
    excess = _pulls(state, scores, active) - alpha * state.signs[active] * state.l1[active]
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
    pulls = _pulls(state, scores, entering)
    for turn, j in enumerate(entering):
        pull = pulls[turn]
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
    return _row_dots(columns, others, state.weights * columns[j])


@exact
def _project(state: Any, j: int) -> Any:
    """A column's fit on the active ones, the square of what is left, and its own square."""
    products = _products(state, j, np.append(state.active[: state.count[0]], j))
    fit, explained = _solve(state.root, products[:-1])
    return fit, products[-1] - explained, products[-1]


@exact
def _solve(root: Any, right: Any) -> Any:
    """G⁻¹ right, and rightᵀ G⁻¹ right."""
    rows = np.arange(len(right))
    shares = _combined(root, rows, right, len(right))
    return _row_dots(root, rows, shares), _dot(shares, shares)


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
    along = _row_dots(root, np.arange(last), normal)
    for i in range(last):
        multiple = factor * along[i]
        for m in range(last):
            root[i, m] -= multiple * normal[m]
    state.count[0] = last
