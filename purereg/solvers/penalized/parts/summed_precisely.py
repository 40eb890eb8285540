"""Penalized solves in decimals, for columns so nearly dependent that floats lose their digits."""

from __future__ import annotations

from collections.abc import Sequence
from decimal import Decimal

from purereg.algebra import Matrix
from purereg.algebra.costs import filled, not_zero
from purereg.algebra.precision import CANCELLING_TERMS, FEW_PRODUCTS, Number, Precision
from purereg.algebra.pure.systems import dot
from purereg.design.gram import Gram
from purereg.design.stream import Stream
from purereg.solvers.convergence import Step
from purereg.solvers.least_squares import total_squares
from purereg.solvers.likelihood import Point
from purereg.solvers.penalized.caching import cached
from purereg.solvers.penalized.errors import unsettled
from purereg.solvers.penalized.parts.part import Part, SquaresFit
from purereg.solvers.penalized.penalty import Penalty
from purereg.solvers.penalized.quadratics.exact import Guess, Weights, minimize_exactly
from purereg.solvers.penalized.quadratics.levels import LevelQuadratic
from purereg.solvers.penalized.quadratics.quadratic import Quadratic
from purereg.solvers.penalized.vectors import positions_of


class PreciseSolver:
    """Each solve is given its quadratic in floats too, which has the penalty and makes a guess."""

    def __init__(self, part: Part, stream: Stream, compact: bool) -> None:
        self._part, self._stream, self._compact = part, stream, compact

    def fit_squares(self, floats: Quadratic, alpha: float, rough: Matrix) -> SquaresFit:
        survey, matrix = self._part.survey, self._part.matrix
        start, guess = list(map(Decimal, rough.column())), _guess(floats, alpha, rough)
        is_small = survey.stream.tally.used * matrix.size**2 < FEW_PRODUCTS
        precision: Precision | None = Precision.PRECISE
        while precision and (is_small or precision is not Precision.EXACT):
            moments = survey.moments(precision)
            gram = Gram.of(moments, matrix.columns, self._compact)
            weights = self._weights(gram, floats.penalty, alpha)
            beta, inflation = self._minimum(gram, _gradient(gram, start), start, weights, guess)
            if gram.precision.withstands(inflation):
                both = [c + g for c, g in zip(gram.products_with(-1), _gradient(gram, beta))]
                rss = max(float(gram.matrix.diagonal()[-1] - dot(both, beta)), 0.0)
                total = total_squares(moments, matrix.design.intercept)
                return SquaresFit(beta, rss, total, moments, inflation > CANCELLING_TERMS)
            precision = gram.precision.finer
        raise unsettled()

    def newton_step(self, point: Point, hessian: Gram, floats: Quadratic, alpha: float) -> Step:
        origin = list(map(Decimal, point.coefficients))
        weights = self._weights(self._gram, floats.penalty, alpha)
        guess = _guess(floats, alpha, floats.origin)
        goal, inflation = self._minimum(hessian, point.gradient, origin, weights, guess)
        change = [value - start for value, start in zip(goal, origin)]
        ridge = sum(l2 * change[position] ** 2 for position, l2 in weights.l2.items())
        return Step(change, float(dot(change, hessian.times(change)) + ridge), inflation)

    def _minimum(
        self,
        gram: Gram,
        gradient: Sequence[Number],
        origin: list[Decimal],
        weights: Weights,
        guess: Guess,
    ) -> tuple[list[Decimal], float]:
        helper = self._part.backend
        guess = guess._replace(entangled=guess.entangled if gram.apart else ())
        beta, inflation = minimize_exactly(gram, gradient, origin, weights, guess, helper)
        return filled(beta, len(origin), Decimal(0)), inflation

    def _weights(self, gram: Gram, penalty: Penalty, alpha: float) -> Weights:
        """For sums. Near dependence magnifies the rounding of a standard deviation too."""
        sums, squares = gram.products_with(0), gram.squares()
        weight, spreads = sums[0], list(map(Decimal, penalty.spreads.column()))
        for slot in positions_of(self._part.varied) if self._part.options.standardize else ():
            spreads[slot] = (squares[slot] / weight - (sums[slot] / weight) ** 2).sqrt()
        flags = penalty.penalized.column()
        units = {p: spreads[p % len(sums)] * int(flags[p]) for p in positions_of(penalty.used)}
        l1 = Decimal(alpha * penalty.l1_ratio) * weight / Decimal(penalty.response_unit)
        l2 = Decimal(alpha * penalty.l2_share) * weight
        return Weights(
            {p: l1 * u for p, u in units.items()}, {p: l2 * u * u for p, u in units.items()}
        )

    @cached
    def _gram(self) -> Gram:
        moments = self._part.survey.moments_of(self._stream, Precision.PRECISE)
        assert moments is not None
        return Gram.of(moments, self._part.matrix.columns, self._compact)


def _guess(floats: Quadratic, alpha: float, start: Matrix) -> Guess:
    if isinstance(floats, LevelQuadratic):
        return floats.guess(alpha, start)
    return Guess(not_zero(start.column()))


def _gradient(gram: Gram, coefficients: list[Decimal]) -> list[Decimal]:
    """Zᵀ(y − Z β)."""
    return [c - fitted for c, fitted in zip(gram.products_with(-1), gram.times(coefficients))]
