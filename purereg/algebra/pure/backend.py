"""The Python backend. A new backend inherits from it and overrides what it can speed up."""

import math
from itertools import compress, repeat
from operator import mul, neg
from typing import Any

from purereg.algebra.matrix import Matrix
from purereg.algebra.protocol import Panels, Shift
from purereg.algebra.pure import descent, elementwise, sums, systems
from purereg.algebra.pure.systems import dot
from purereg.errors import PureregError, option

# Keeps p (1 − p) positive at any logit, so that the core can divide by it.
LEAST_CURVATURE = 1e-100


class PythonBackend:
    """Implements `Backend`, whose docstrings say what each method computes."""

    name = "python"
    vectorized = False

    def __init__(self, device: str | None = None) -> None:
        if device not in (None, "cpu"):
            raise PureregError(
                f"The {self.name} backend runs on the CPU only, not on device '{device}'. "
                f"For a GPU, use {option('backend', 'torch')}."
            )

    def stack(self, panels: Panels) -> Matrix:
        return self._matrix(_columns(panels), len(panels[0]))

    def take(self, matrix: Matrix, rows: Matrix) -> Matrix:
        positions = list(map(int, rows.column()))
        picked = [list(map(column.__getitem__, positions)) for column in _columns([matrix])]
        return self._matrix(picked, len(positions))

    def nonzero(self, column: Matrix) -> Matrix:
        return self._column(list(compress(range(len(column)), column.column())))

    def unique(self, column: Matrix) -> tuple[Matrix, Matrix]:
        entries = column.column()
        values = sorted(set(entries))
        positions = {value: position for position, value in enumerate(values)}
        return self._column(values), self._column(list(map(positions.__getitem__, entries)))

    def elementwise(self, operation: str, a: Matrix, b: Matrix | float | None = None) -> Matrix:
        if b is None:
            return self._matrix([elementwise.apply(operation, c) for c in _columns([a])], len(a))
        if not isinstance(b, Matrix):
            others = [b] * a.shape[0]
            results = [elementwise.apply(operation, c, others) for c in _columns([a])]
            return Matrix.wrap(results, a.shape, self)
        if a.shape == b.shape and a.in_lists and b.in_lists:
            results = [elementwise.apply(operation, x, y) for x, y in zip(a.data, b.data)]
            return Matrix.wrap(results, a.shape, self)
        height, width = (m if n == 1 else n for n, m in zip(a.shape, b.shape))
        pairs = zip(_stretched(a, height, width), _stretched(b, height, width))
        return self._matrix([elementwise.apply(operation, x, y) for x, y in pairs], height)

    def matmul(self, a: Matrix, b: Matrix) -> Matrix:
        rows = _columns([a.T])
        products = [list(map(dot, rows, repeat(column))) for column in _columns([b])]
        return self._matrix(products, len(a))

    def solve(self, a: Matrix, b: Matrix) -> Matrix | None:
        solution = systems.eliminate(_columns([a.T]), _columns([b.T]))
        return None if solution is None else self._matrix(solution, b.shape[1]).T

    def factor(self, gram: Matrix) -> Matrix | None:
        factorization = systems.Factorization()
        for column in _columns([gram]):
            candidate = factorization.project(column[: len(factorization) + 1])
            if not 0 < candidate.pivot < math.inf:
                return None
            factorization.accept(candidate)
        return self._matrix(factorization.inverse_root(), len(gram))

    def column_stats(self, matrix: Matrix) -> Matrix:
        return self._matrix([[min(c), max(c), sums.mean(c)] for c in _columns([matrix])], 3)

    def normalize(self, matrix: Matrix, centres: Shift, spreads: Shift) -> Matrix:
        normalized = [
            [(x - centre) / spread for x in column]
            for column, centre, spread in zip(_columns([matrix]), centres, spreads)
        ]
        return self._matrix(normalized, len(matrix))

    def linear(self, panels: Panels, shift: Shift, coefficients: Matrix) -> Matrix:
        columns, outputs = _columns(panels), list[list[float]]()
        for intercept, *slopes in _columns([coefficients]):
            total = [intercept] * len(panels[0])
            for column, centre, slope in zip(columns, shift, slopes):
                # Covariance factors are triangular. Only a NaN could outlive a zero slope.
                if slope or not outputs:
                    total = [t + (x - centre) * slope for t, x in zip(total, column)]
            outputs.append(total)
        return self._matrix(outputs, len(panels[0]))

    def moments(self, panels: Panels, shift: Shift, weights: Matrix | None) -> Matrix:
        roots = None if weights is None else list(map(math.sqrt, weights.column()))
        gram = sums.moments(_columns(panels), shift, roots, len(panels[0]))
        return self._matrix(gram, len(gram))

    def precise_moments(
        self, panels: Panels, shift: Shift, roots: Matrix | None, low: Matrix | None
    ) -> list[Matrix]:
        parts = sums.exact_moments(
            _columns(panels),
            shift,
            None if roots is None else roots.column(),
            None if low is None else _columns([low]),
            len(panels[0]),
        )
        return [self._matrix(part, len(part)) for part in parts]

    def group_sums(self, panels: Panels, codes: Matrix, count: int, precise: bool) -> list[Matrix]:
        parts = sums.group_sums(_columns(panels), codes.column(), count, precise)
        return [self._matrix(part, count) for part in parts]

    def logistic(
        self, logits: Matrix, outcomes: Matrix, weights: Matrix | None
    ) -> tuple[float, Matrix, Matrix]:
        signs = [1.0 if outcome > 0 else -1.0 for outcome in outcomes.column()]
        margins = list(map(mul, signs, logits.column()))
        # Working from the smaller probability keeps every digit at large logits.
        odds = list(map(math.exp, map(neg, map(abs, margins))))
        larger = [1.0 / (1.0 + o) for o in odds]
        smaller = list(map(mul, odds, larger))
        misses = [q if m > 0 else p for m, p, q in zip(margins, larger, smaller)]
        errors = list(map(mul, signs, misses))
        losses = [loss if m > 0 else loss - m for m, loss in zip(margins, map(math.log1p, odds))]
        variances = map(mul, smaller, larger)
        curvatures = [LEAST_CURVATURE if v < LEAST_CURVATURE else v for v in variances]
        if weights is not None:
            losses = elementwise.apply("multiply", losses, weights.column())
        return sums.total(losses), self._column(errors), self._column(curvatures)

    def descend(
        self, gram: Matrix, target: Matrix, l1: Matrix, anchor: Matrix,
        rate: float, steps: int, tolerance: float,
    ) -> tuple[Matrix, list[float]]:  # fmt: skip
        beta, costs = descent.descend(
            gram.columns(), target.column(), l1.column(), anchor.column(), rate, steps, tolerance
        )
        return self._column(beta), costs

    def sweep(
        self, gram: Matrix, target: Matrix, l1: Matrix, start: Matrix, sweeps: int, tolerance: float
    ) -> tuple[Matrix, bool]:
        beta = list(start.column())
        settled = descent.sweep(
            gram.columns(), target.column(), l1.column(), beta, sweeps, tolerance
        )
        return self._column(beta), settled

    def _matrix(self, columns: list[list[Any]], height: int) -> Matrix:
        return Matrix.wrap(columns, (height, len(columns)), self)

    def _column(self, values: list[Any]) -> Matrix:
        return self._matrix([values], len(values))

    def __repr__(self) -> str:
        return f"<purereg backend {self.name}>"

    def __reduce_ex__(self, protocol: Any) -> Any:
        # Matrix tells the default backend by identity, in other processes too.
        return "PYTHON" if self is PYTHON else super().__reduce_ex__(protocol)


def _columns(panels: Panels) -> list[list[Any]]:
    columns = []
    for panel in panels:
        if panel.in_lists or "float" in str(getattr(panel.data, "dtype", "")):
            columns += panel.columns()
        else:
            columns += [list(map(float, column)) for column in panel.columns()]
    return columns


def _stretched(matrix: Matrix, height: int, width: int) -> list[list[Any]]:
    columns = _columns([matrix])
    if len(matrix) != height:
        columns = [column * height for column in columns]
    return columns if len(columns) == width else columns * width


PYTHON = PythonBackend()
