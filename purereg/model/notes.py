"""What a report says of a fit in words: the rows that it left out, and what is unusual in it."""

import math
from collections.abc import Iterator

from purereg.design.design import source_of
from purereg.design.tally import Tally
from purereg.errors import counted, listed, option
from purereg.inference.distributions import chi_squared_tail
from purereg.model.predictor import Predictor
from purereg.options import DescentOptions
from purereg.report.report import Report
from purereg.solvers.estimate import Estimate

# Overdispersion is clear where Pearson's χ² is this many times its degrees of freedom, which
# shrinks standard errors by a tenth or more, and where chance would seldom make it so.
_OVERDISPERSED, _OVERDISPERSED_P = 1.25, 1e-3


def rows_left_out(estimate: Estimate, tally: Tally) -> list[str]:
    notes = list(tally.left_out())
    if estimate.perfect_rows:
        rows = counted(estimate.perfect_rows, "row")
        why = "only one row or one outcome" if estimate.family.limits else "only one row"
        notes.append(
            f"{rows} left out, which the absorbed effects fit perfectly, as in a level with {why}."
        )
    if names := listed(estimate.matrix.columns.separated_names):
        rows = counted(tally.used - estimate.perfect_rows - estimate.rows, "row")
        notes.append(
            f"{rows} set aside, as a level with only one outcome has no coefficient: {names}."
        )
    return notes


def notes_on_fit(
    estimate: Estimate, descent: DescentOptions, report: Report, predictor: Predictor
) -> Iterator[str]:
    columns = predictor.columns
    if huge := [term.name for term in report.terms if term.coefficient is None]:
        yield f"No float can hold the coefficient of {listed(huge)}. Predictions are not affected."
    for factor, levels in zip(columns.design.factors, columns.levels):
        yield from levels.notes(source_of(factor).spelled())
        if len(levels) == 1 and columns.design.intercept and not columns.separated:
            yield f"{factor.spelled()} has one level in the rows used, so it explains nothing."
    if estimate.inverse is not None and predictor.dispersion is None:
        yield "There are as many coefficients as rows, so errors cannot be estimated."
    is_tested = estimate.family.least_squares and estimate.deviance and report.df_model
    if predictor.robust and is_tested and not report.f_statistic:
        yield "There is no robust F test: the coefficients' covariance is too near singular."
    if report.family != columns.design.family.name:
        yield (
            "The counts vary no more than Poisson counts do: θ runs to infinity, so this is the "
            "Poisson fit."
        )
    else:
        yield from _notes_on_dispersion(estimate, report)
    if descent.normalize != "mean" and descent.learning_rate is None:
        yield (
            f"{option('normalize')} is for {option('learning_rate')}. Without one, descent scales "
            "the columns by itself."
        )


def _is_beyond_chance(estimate: Estimate, pearson: float, df: int) -> bool:
    """One event at a tiny mean inflates χ², so the deviance or many rows must agree with it."""
    tails = [chi_squared_tail(estimate.deviance, df)]
    scatter = (estimate.pearson_squares or math.nan) - 2 * pearson + estimate.rows
    if 0 < scatter < math.inf:  # Σ (r² − 1)² of the rows' own terms, to judge the excess by
        tails.append(chi_squared_tail((pearson - df) / scatter * (pearson - df), 1))
    return max(chi_squared_tail(pearson, df), min(tails)) < _OVERDISPERSED_P


def _notes_on_dispersion(estimate: Estimate, report: Report) -> Iterator[str]:
    families, pearson, df = estimate.family.if_overdispersed, estimate.pearson, report.df_residual
    if not (families and pearson and df):
        return
    if pearson > _OVERDISPERSED * df and _is_beyond_chance(estimate, pearson, df):
        harm = ", so the standard errors are too small" if report.errors == "classical" else ""
        advice = " or ".join(option("family", name) for name in families)
        yield (
            f"The response is overdispersed: it varies {pearson / df:.3g} times as much as this "
            f"family allows{harm}. Use {advice}."
        )
