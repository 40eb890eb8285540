"""The formula's own coefficients, as combinations of those in the basis."""

from collections.abc import Iterable
from decimal import Decimal

from purereg.algebra import Matrix
from purereg.algebra.decimals import DecimalMatrix, many_digits
from purereg.algebra.precision import Precision
from purereg.design.model_matrix import Combination
from purereg.errors import PureregError
from purereg.inference.covariance import Covariance
from purereg.model.predictor import WHY_NO_ERRORS, Predictor
from purereg.report.report import Report

NO_ERRORS = f"This model has no standard errors. {WHY_NO_ERRORS}"


class Coefficients:
    """Combinations have decimals as their multiples, so that nothing cancels on the way."""

    def __init__(self, predictor: Predictor, report: Report) -> None:
        self.predictor, self.matrix = predictor, predictor.matrix
        self.clusters = report.n_clusters
        self._mixtures = self.matrix.mixtures(Precision.PRECISE)
        by_output = DecimalMatrix.sum_of(predictor.coefficients.parts).columns()
        self._values = [value for column in by_output for value in column]
        names = {term.name for term in report.terms}
        slots = [slot for slot, name in enumerate(predictor.columns.names) if name in names]
        self.positions = self.matrix.positions(slots)  # of the report's terms

    def require_errors(self) -> Covariance:
        """The covariance in the basis."""
        if self.predictor.covariance is None:
            raise PureregError(NO_ERRORS)
        return self.predictor.covariance

    def scaled(self, position: int) -> Combination:
        """A formula's coefficient, but for its power of two."""
        return self._mixtures.get(position) or {position: Decimal(1)}

    def unit(self, position: int) -> Decimal:
        """That power."""
        with many_digits():
            return Decimal(2) ** self.matrix.exponent_of(position)

    def value(self, combination: Combination) -> Decimal:
        """Without the response's shift, which only the intercept has."""
        with many_digits():
            products = (Decimal(m) * self._values[p] for p, m in combination.items())
            return sum(products, Decimal(0))

    def covariance_matrix(self) -> Matrix:
        """In the data's units and the order of the terms."""
        covariance = self.require_errors()
        if not self.positions:
            return Matrix.zeros(0, 0)
        units = Matrix([float(self.unit(position)) for position in self.positions])
        scaled = covariance.of(list(map(self.scaled, self.positions))) * covariance.scale
        return (scaled + scaled.T) / 2.0 * units * units.T


def combined(parts: Iterable[tuple[Decimal | float, Combination]]) -> Combination:
    """The sum of some multiples of combinations."""
    total: Combination = {}
    with many_digits():
        for factor, combination in parts:
            if not factor:
                continue
            for position, multiple in combination.items():
                total[position] = total.get(position, 0) + Decimal(factor) * Decimal(multiple)
    return total
