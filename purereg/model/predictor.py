"""A fitted model applied to rows: predictions and their intervals, in the data's own units."""

from __future__ import annotations

import math
from functools import partial
from typing import NamedTuple

from purereg.algebra import Backend, Matrix
from purereg.algebra.double import Double
from purereg.design.batch import Batch
from purereg.design.columns import Columns
from purereg.design.design import Design
from purereg.design.model_matrix import ModelMatrix
from purereg.design.sides import Side
from purereg.errors import PureregError, UsageError, option
from purereg.families import Family
from purereg.inference.covariance import Covariance
from purereg.inference.distributions import critical_value
from purereg.model.caveats import Dependencies, pinned_to_limits, separated_rows
from purereg.solvers.estimate import Estimate

Results = dict[str, Matrix]  # columns by name
_BASES = {"log2": 2.0, "log10": 10.0}
_INVERTIBLE = ("log", "log1p", "sqrt", *_BASES)
WHY_NO_ERRORS = (
    "That is so after a penalty, a descent that stopped short, or a fit with no rows to spare."
)


class Predictor(NamedTuple):
    """Coefficients and covariances are in the matrix's basis."""

    matrix: ModelMatrix
    family: Family
    coefficients: Double  # a column for each output
    inverse: Covariance | None  # (ZᵀWZ)⁻¹, from which leverages come
    robust: Covariance | None
    dispersion: float | None  # None if there are no standard errors
    df: int | None  # of the t distribution, or None for the normal
    rank: int
    dependencies: Dependencies | None

    @classmethod
    def of(
        cls, estimate: Estimate, robust: Covariance | None = None, clusters: int | None = None
    ) -> Predictor:
        matrix, inverse, precise = estimate.matrix, estimate.inverse, estimate.cancels
        df = clusters - 1 if clusters else estimate.rows - estimate.rank
        if robust and robust.root:
            robust = robust._replace(root=robust.root._replace(precise=robust.root.low is not None))
        return cls(
            matrix=matrix,
            family=estimate.family,
            coefficients=matrix.factors(estimate.coefficients, precise),
            inverse=inverse and Covariance.of_inverse(inverse, precise),
            robust=robust if inverse else None,
            dispersion=estimate.dispersion if inverse else None,
            df=df if estimate.family.dispersed else None,
            rank=estimate.rank,
            dependencies=Dependencies.of(estimate),
        )

    @property
    def design(self) -> Design:
        return self.matrix.design

    @property
    def columns(self) -> Columns:
        return self.matrix.columns

    @property
    def covariance(self) -> Covariance | None:
        """Of the coefficients."""
        if self.inverse is None or self.dispersion is None:
            return None
        return self.robust or self.inverse._replace(scale=self.dispersion)

    @property
    def has_leverages(self) -> bool:
        """Those of absorbed effects would take a solve for each row."""
        return self.inverse is not None and self.columns.absorbed is None

    @property
    def unit(self) -> float:
        """What the response is divided by in the basis."""
        return math.ldexp(1.0, self.matrix.basis.exponents[-1])

    @property
    def transform(self) -> str | None:
        """The logarithm or root that the response is of a column."""
        response = self.design.terms.response
        is_simple = response.kind == "call" and response.children[0].kind == "column"
        if is_simple and response.text in _INVERTIBLE and self.family.least_squares:
            return response.text
        return None

    def on(self, backend: Backend) -> Predictor:
        matrix, absorbed = self.matrix, self.columns.absorbed
        if absorbed is not None:
            matrix = matrix._replace(columns=self.columns.absorbing(absorbed.on(backend)))
        return self._replace(
            matrix=matrix,
            coefficients=self.coefficients.on(backend),
            inverse=self.inverse and self.inverse.on(backend),
            robust=self.robust and self.robust.on(backend),
        )

    def linear_predictor(self, batch: Batch) -> Double:
        """η, in the basis. For a level that has only one outcome, it stands for an infinity."""
        rows = self.matrix.rows(batch, self.coefficients.precise)
        eta = self.matrix.linear_predictor(batch, rows, self.coefficients)
        return pinned_to_limits(eta, batch, self.columns, self.family)

    def mean(self, eta: Matrix) -> Matrix:
        """In the data's units."""
        if not self.family.least_squares:
            return self.family.mean(eta)
        values = eta + self.matrix.basis.shift[-1]
        return values if self.unit == 1 else values * self.unit

    def check_interval(self, interval: str | None) -> None:
        if interval and self.columns.absorbed is not None:
            raise needs_absorbed_errors("Intervals of predictions")
        if interval and self.covariance is None:
            raise PureregError(
                f"This model has no standard errors, so it has no intervals. {WHY_NO_ERRORS}"
            )
        if interval == "prediction" and not self.family.least_squares:
            raise PureregError(
                "Only a linear model has a prediction interval. For the mean or the probability, "
                f"use {option('interval', 'confidence')}."
            )

    def check_threshold(self, threshold: float | None) -> None:
        if threshold is not None and (not self.family.categorical or self.family.terms_by_class):
            raise UsageError(
                f"{option('threshold')} chooses between the two classes of "
                f"{option('family', 'binomial')}, so it has no effect with this model."
            )

    def predictions(
        self, interval: str | None, level: float, batch: Batch, threshold: float | None = None
    ) -> Results:
        """With classes, `prediction` is the position of the one that is chosen."""
        family, eta = self.family, self.linear_predictor(batch).rounded()
        reach = partial(self._reach, batch, interval, level) if interval else None
        results = {}
        if family.categorical:
            from purereg.model.classes import class_probabilities, predicted_class

            results["prediction"] = predicted_class(family, eta, threshold)
            if family.terms_by_class:
                return results | class_probabilities(family, eta, reach)
        mean = {"probability" if family.categorical else "prediction": self.mean(eta)}
        if reach is None:
            return results | mean
        half_width = reach(None)
        bounds = {"lower": self.mean(eta - half_width), "upper": self.mean(eta + half_width)}
        return results | bounds | mean if family.categorical else mean | bounds

    def all_predictions(
        self, interval: str | None, level: float, threshold: float | None, batch: Batch
    ) -> Results:
        """With each also on the scale of the response's own column."""
        results = self.predictions(interval, level, batch, threshold)
        if not self.transform:
            return results
        column = self.design.response_columns[0]
        original = {f"{name}_{column}": self.back_transformed(v) for name, v in results.items()}
        return results | original

    def back_transformed(self, values: Matrix) -> Matrix:
        if self.transform == "sqrt":  # no root is negative
            return ((values + abs(values)) / 2.0) ** 2.0
        if self.transform in _BASES:
            return Matrix.full(1, 1, _BASES[self.transform]) ** values
        return values.apply("exp") - 1.0 if self.transform == "log1p" else values.apply("exp")

    def _reach(self, batch: Batch, interval: str, level: float, multiples: Matrix | None) -> Matrix:
        """Half the interval of the linear predictor, or of one new value."""
        assert self.covariance is not None and self.dispersion is not None
        variances = self.covariance.of_rows(batch, self.matrix, multiples)
        if interval == "prediction":
            variances += self.dispersion / batch.sides.get(Side.WEIGHTS, 1.0)
        reach = variances.apply("sqrt") * critical_value(level, self.df)
        separated = separated_rows(batch, self.columns)  # which have no standard error
        return reach if separated is None else only_where(1.0 - separated, reach)


def needs_absorbed_errors(results: str) -> PureregError:
    return PureregError(
        f"{results} need the standard errors of the absorbed effects, which are not estimated. "
        "For those, write y ~ x + factor(firm) in place of y ~ x | firm."
    )


def only_where(defined: Matrix, values: Matrix) -> Matrix:
    """NaN where `defined` is 0, as 0 / 0 is."""
    return values * defined / defined
