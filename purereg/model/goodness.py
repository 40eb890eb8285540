"""How well an estimate fits as a whole. The measures follow R's `lm` and `glm`."""

import math

from purereg.algebra.precision import rescaled
from purereg.inference.distributions import chi_squared_tail, f_tail
from purereg.model.predictor import Predictor
from purereg.report.report import Report, finite
from purereg.solvers.estimate import Estimate

# Past this inflation among the slopes, a Wald statistic would have few digits.
_MOST_INFLATION = 1e9


def with_goodness(report: Report, estimate: Estimate, predictor: Predictor) -> Report:
    if estimate.family.least_squares:
        measures = _of_least_squares(report, estimate, predictor)
    else:
        measures = _of_deviance(report, estimate, predictor)
    return report._replace(**finite(measures | _of_likelihood(estimate)))


def _of_likelihood(estimate: Estimate) -> dict[str, float | None]:
    family = estimate.family
    if family.dispersed and (estimate.alpha or estimate.rows == estimate.rank):
        return {}
    likelihood = family.log_likelihood(estimate.deviance, estimate.likelihood_sums)
    if likelihood is None:
        return {}
    likelihood -= estimate.rows * estimate.matrix.basis.exponents[-1] * math.log(2)
    if estimate.alpha:
        return {"log_likelihood": likelihood}
    parameters = estimate.rank + family.parameters
    return {
        "log_likelihood": likelihood,
        "aic": 2 * parameters - 2 * likelihood,
        "bic": math.log(estimate.rows) * parameters - 2 * likelihood,
    }


def _of_least_squares(
    report: Report, estimate: Estimate, predictor: Predictor
) -> dict[str, float | None]:
    rss, total, slopes = estimate.deviance, estimate.deviance + estimate.explained, report.df_model
    spare_rows, exponent = estimate.rows - estimate.rank, estimate.matrix.basis.exponents[-1]
    is_null = not slopes and estimate.converged and not report.absorbed
    measures: dict[str, float | None] = {}
    if total > 0:  # whichever share is smaller has more digits
        explained = 0.0 if is_null else estimate.explained / total
        measures["r_squared"] = explained if explained < 0.5 else 1 - rss / total
    if (within := estimate.explained_within) is not None and within + rss > 0:
        measures["within_r_squared"] = within / (within + rss)
    if estimate.alpha or not spare_rows:
        return measures
    measures["residual_sd"] = rescaled(math.sqrt(rss / spare_rows), exponent)
    measures["dispersion"] = rescaled(rss / spare_rows, 2 * exponent)
    if total > 0:
        unexplained = 1.0 if is_null else rss / total
        measures["adj_r_squared"] = (
            1 - unexplained * (estimate.rows - report.intercept) / spare_rows
        )
    if slopes and predictor.dispersion and predictor.df:
        wald = _slopes_wald(report, estimate, predictor)
        if wald is not None:
            measures["f_statistic"] = wald / slopes
            measures["f_p_value"] = f_tail(wald / slopes, slopes, predictor.df)
    return measures


def _slopes_wald(report: Report, estimate: Estimate, predictor: Predictor) -> float | None:
    """βᵀV⁻¹β over the slopes. None where there are too few clusters for V to have an inverse."""
    if predictor.robust is None:
        within = estimate.explained_within
        explained = estimate.explained if within is None else within
        return explained / (predictor.dispersion or math.nan)
    slopes = [slot for slot in estimate.slots if slot]
    if report.n_clusters and report.n_clusters <= len(slopes):
        return None
    from purereg.inference.quadratic_form import quadratic_form

    values = [float(estimate.coefficients[slot]) for slot in slopes]
    form = quadratic_form(predictor.robust, slopes, values, _MOST_INFLATION)
    return form / predictor.robust.scale if form is not None and predictor.robust.scale else None


def _of_deviance(
    report: Report, estimate: Estimate, predictor: Predictor
) -> dict[str, float | None]:
    null, slopes = estimate.deviance + estimate.explained, report.df_model
    measures = {"deviance": estimate.deviance, "dispersion": estimate.dispersion}
    if not math.isfinite(null):
        return measures
    measures["null_deviance"] = null
    measures["pseudo_r_squared"] = estimate.explained / null if null > 0 else None
    if slopes and predictor.dispersion and predictor.robust is None and not report.absorbed:
        fall = estimate.explained / predictor.dispersion
        measures["deviance_p_value"] = (
            f_tail(fall / slopes, slopes, predictor.df)
            if predictor.df
            else chi_squared_tail(fall, slopes)
        )
    return measures
