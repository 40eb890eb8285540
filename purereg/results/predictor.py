"""A fitted model applied to rows: predictions, intervals and diagnostics in the data's units."""

from __future__ import annotations

import math
from typing import Any, NamedTuple

from purereg.algebra import Backend, Matrix
from purereg.design.batch import Batch
from purereg.design.design import Design
from purereg.design.levels import Levels
from purereg.errors import PureregError
from purereg.solvers.distributions import critical_value
from purereg.solvers.fit import Fit
from purereg.solvers.residuals import Evaluator

Columns = dict[str, Matrix]
_INVERSES = ("log", "log10", "log1p", "sqrt")
_FULL_LEVERAGE = 1 - 1e-10


class Predictor(NamedTuple):
    evaluator: Evaluator
    middle: Matrix | None  # of a robust covariance
    variance: float | None  # σ² in the basis, and 1 for two classes. None: there are no errors.
    df: int | None  # of the t distribution, or None for the normal
    rank: int

    @classmethod
    def of(cls, fit: Fit) -> Predictor:
        rank, residual_df = len(fit.slots), fit.rows - len(fit.slots)
        variance = 1.0 if fit.classes else fit.rss / residual_df if residual_df > 0 else None
        df = None if fit.classes else fit.clusters - 1 if fit.clusters else residual_df
        return cls(Evaluator.of(fit), fit.middle, None if fit.root is None else variance, df, rank)

    @property
    def design(self) -> Design:
        return self.evaluator.layout.design

    @property
    def unit(self) -> float:
        return math.ldexp(1.0, self.evaluator.basis.exponents[-1])

    @property
    def transform(self) -> str | None:
        """The logarithm or root that the response is of a column."""
        response = self.design.terms.response
        simple = response.kind == "call" and response.children[0].kind == "column"
        return (
            response.text
            if simple and response.text in _INVERSES and not self.design.binary
            else None
        )

    def on(self, backend: Backend) -> Predictor:
        middle = None if self.middle is None else self.middle.on(backend)
        return self._replace(evaluator=self.evaluator.on(backend), middle=middle)

    def check_interval(self, interval: str | None) -> None:
        if interval and self.variance is None:
            raise PureregError(
                "This model has no standard errors, so it has no intervals. That is so after a "
                "penalty, a descent that stopped short, or a fit with no rows to spare."
            )
        if interval == "prediction" and self.design.binary:
            raise PureregError(
                "A class has no prediction interval. For its probability, use --interval "
                "confidence."
            )

    def predictions(self, interval: str | None, level: float, batch: Batch) -> Columns:
        """For two classes, `prediction` is 1 where the positive one is likelier."""
        evaluator = self.evaluator
        centre = evaluator.fitted(evaluator.rows(batch)).rounded()
        columns = {"prediction": centre}
        if interval and self.variance is not None:
            variances = abs(evaluator.variances(batch, self.middle))
            variances = variances if self.middle is not None else variances * self.variance
            if interval == "prediction":
                variances += (
                    self.variance if batch.weights is None else self.variance / batch.weights
                )
            reach = variances.apply("sqrt") * critical_value(level, self.df)
            columns |= {"lower": centre - reach, "upper": centre + reach}
        if self.design.binary:
            columns = {name: _probability(logit) for name, logit in columns.items()}
            # Adding 0 · logit keeps a NaN, which a comparison would hide.
            likelier = (-centre).apply("less", 0.0) + centre * 0.0
            return columns | {"prediction": likelier, "probability": columns["prediction"]}
        return {name: self.in_data_units(values) for name, values in columns.items()}

    def all_predictions(self, interval: str | None, level: float, batch: Batch) -> Columns:
        """With each also on the scale of the response's own column."""
        columns = self.predictions(interval, level, batch)
        if not self.transform:
            return columns
        column = self.design.response_columns[0]
        return columns | {
            f"{name}_{column}": self.back_transformed(v) for name, v in columns.items()
        }

    def diagnostics(self, batch: Batch) -> Columns:
        evaluator = self.evaluator
        fitted = evaluator.fitted(evaluator.rows(batch))
        residuals, curvatures = evaluator.residuals(batch, fitted)
        leverages = standardized = residuals * math.nan
        if self.variance is not None:
            leverages = evaluator.leverages(batch, curvatures)
            precisions = 1.0 / (self.variance * (1.0 - leverages))
            precisions = precisions if curvatures is None else precisions / curvatures
            precisions = precisions if batch.weights is None else precisions * batch.weights
            # A row of leverage 1 is fitted exactly whatever its value: 0 / 0 leaves it empty.
            defined = leverages.apply("less", _FULL_LEVERAGE)
            standardized = residuals * precisions.apply("sqrt") * defined / defined
        first = (
            {"probability": _probability(fitted.rounded())}
            if self.design.binary
            else {"prediction": self.in_data_units(fitted.rounded())}
        )
        return first | {
            "residual": residuals * self.unit,
            "standardized_residual": standardized,
            "leverage": leverages,
            "cooks_distance": standardized
            * standardized
            * leverages
            / ((1.0 - leverages) * self.rank),
        }

    def in_data_units(self, fitted: Matrix) -> Matrix:
        values = fitted + self.evaluator.basis.shift[-1]
        return values if self.unit == 1 else values * self.unit

    def back_transformed(self, values: Matrix) -> Matrix:
        if self.transform == "sqrt":  # no root is negative
            return ((values + abs(values)) / 2.0) ** 2.0
        if self.transform == "log10":
            return Matrix.full(1, 1, 10.0) ** values
        return values.apply("exp") - 1.0 if self.transform == "log1p" else values.apply("exp")

    def class_values(self) -> list[Any]:
        """The classes as Python would write them: numbers, booleans or text."""
        labels = self.evaluator.classes
        if set(labels) == {"False", "True"}:
            return [label == "True" for label in labels]
        if Levels(labels).by_value:
            numbers = [label.replace("−", "-") for label in labels]
            return [int(n) if n.removeprefix("-").isdecimal() else float(n) for n in numbers]
        return list(labels)


class Saved(NamedTuple):
    """All that a model is, and that its file holds."""

    predictor: Predictor
    report: dict[str, Any]
    typical: dict[str, list[float]]
    cost_history: list[float]


def _probability(logits: Matrix) -> Matrix:
    return 1.0 / (1.0 + (-logits).apply("exp"))
