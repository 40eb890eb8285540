"""The numbers that describe a fit, as the dict that `fit --json` prints. They follow R."""

import math
from decimal import Decimal
from typing import Any

from purereg.algebra import Matrix
from purereg.algebra.pure.systems import square_root
from purereg.design.summary import many_digits
from purereg.design.tally import Tally
from purereg.errors import listed, worded
from purereg.options import DEFAULT_FOLDS, Options
from purereg.report.numbers import linear_expression
from purereg.results.predictor import Predictor
from purereg.solvers.distributions import chi_squared_tail, critical_value, f_tail, two_sided_p
from purereg.solvers.fit import Fit, in_floats, rescaled

_INFERENCE = ("std_error", "statistic", "p_value", "ci_low", "ci_high")


def coefficients(fit: Fit) -> dict[str, float | None]:
    values, names = _estimates(fit), fit.layout.names
    return {names[slot]: fit.in_data_units(slot, values[slot]) for slot in fit.slots}


def describe(
    fit: Fit, predictor: Predictor, options: Options, tally: Tally, backend: str, notes: list[str]
) -> dict[str, Any]:
    design, names = fit.layout.design, fit.layout.names
    terms = _terms(fit, predictor, options.level)
    dependencies = [_dependency(fit, slot) for slot in sorted(fit.aliased)]
    notes = [*map(worded, notes), *tally.left_out(), *dependencies, *fit.notes]
    if huge := [term["name"] for term in terms if term["coefficient"] is None]:
        notes.append(
            f"No float can hold the coefficient of {listed(huge)}. Predictions are not affected."
        )
    for factor, levels in zip(design.factors, fit.layout.levels):
        if len(levels) == 1 and design.intercept:
            notes.append(
                f"{factor.spelled()} has one level in the rows used, so it explains nothing."
            )
    if fit.root is not None and predictor.variance is None:
        notes.append("There are as many coefficients as rows, so errors cannot be estimated.")
    report = {
        "formula": design.terms.spelled(),
        "response": design.terms.response.spelled(),
        "family": options.family,
        "solver": options.solver,
        "backend": backend,
        "n_rows": tally.rows,
        "n_used": fit.rows,
        "missing": dict(sorted(tally.missing.items())),
        "left_out": tally.left_out(),
        "intercept": design.intercept,
        "weights": design.weights,
        "terms": terms,
        "aliased": [names[slot] for slot in sorted(fit.aliased)],
        "dependencies": dependencies,
        "baselines": {f.spelled(): n.labels[0] for f, n in zip(design.factors, fit.layout.levels)},
        "errors": "cluster" if design.cluster else options.errors,
        "cluster": design.cluster,
        "n_clusters": fit.clusters,
        "level": options.level,
        "df_model": predictor.rank - design.intercept,
        "df_residual": None if fit.alpha else fit.rows - predictor.rank,
        **dict.fromkeys(["r_squared", "adj_r_squared", "f_statistic", "f_p_value", "residual_sd"]),
        **(_binomial(fit, predictor) if fit.classes else _gaussian(fit, predictor, tally)),
        "alpha": fit.alpha,
        "l1_ratio": options.l1_ratio if fit.alpha else None,
        "cross_validation": fit.path and {
            "folds": (options.folds or DEFAULT_FOLDS) if fit.path.spreads else None,
            "alphas": fit.path.alphas,
            "errors": fit.path.errors,
            "std_errors": fit.path.spreads,
        },
        "converged": fit.converged,
        "iterations": fit.iterations,
        "notes": notes,
    }  # fmt: skip
    if (
        fit.middle is not None
        and fit.rss
        and report["df_model"]
        and not (fit.classes or report["f_statistic"])
    ):
        notes.append(
            "There is no robust F test: the coefficients' covariance is too near singular."
        )
    strict: dict[str, Any] = _finite(report)
    return strict


def _estimates(fit: Fit) -> list[Any]:
    values = fit.formula_coefficients()
    if not fit.blur or fit.rss:
        return values
    # In an exact fit, a coefficient within the rounding of the sums is an exact zero.
    with many_digits():
        blur = Decimal(fit.blur)
        return [
            v if v * v > blur * blur * w else 0.0 for v, w in zip(values, fit.formula_variances())
        ]


def _terms(fit: Fit, predictor: Predictor, level: float) -> list[dict[str, Any]]:
    values, terms = _estimates(fit), []
    variances = None if predictor.variance is None else fit.formula_variances()
    deviation = 1.0 if fit.middle is not None else math.sqrt(predictor.variance or 0.0)
    for slot in fit.slots:
        term: dict[str, Any] = {"name": fit.layout.names[slot]}
        term |= {"coefficient": fit.in_data_units(slot, values[slot]), **dict.fromkeys(_INFERENCE)}
        if variances:
            with many_digits():
                value, error = (
                    Decimal(values[slot]),
                    Decimal(square_root(variances[slot])) * Decimal(deviation),
                )
                reach = error * Decimal(critical_value(level, predictor.df))
                bounds = {"std_error": error, "ci_low": value - reach, "ci_high": value + reach}
                statistic = float(value / error)
            term |= {name: fit.in_data_units(slot, bound) for name, bound in bounds.items()}
            if not math.isnan(statistic):
                term |= {"statistic": statistic, "p_value": two_sided_p(statistic, predictor.df)}
        if fit.classes:
            pairs = {"odds_ratio": "coefficient", "odds_low": "ci_low", "odds_high": "ci_high"}
            term |= {name: _exp(term[source]) for name, source in pairs.items()}
        terms.append(term)
    return terms


def _gaussian(fit: Fit, predictor: Predictor, tally: Tally) -> dict[str, Any]:
    rows, rank, exponent = fit.rows, predictor.rank, fit.basis.exponents[-1]
    total, slopes = fit.total_squares, rank - fit.layout.design.intercept
    measures: dict[str, Any] = dict.fromkeys(["log_likelihood", "aic"])
    if total:
        explained = fit.explained / total if slopes or not fit.converged else 0.0
        measures["r_squared"] = explained if explained < 0.5 else 1 - fit.rss / total
    if fit.alpha or rows == rank:
        return measures
    measures["residual_sd"] = rescaled(math.sqrt(fit.rss / (rows - rank)), exponent)
    if total:
        unexplained = fit.rss / total if slopes or not fit.converged else 1.0
        measures["adj_r_squared"] = 1 - unexplained * (rows - rank + slopes) / (rows - rank)
    if fit.rss:
        log_variance = math.log(fit.rss) - math.log(rows) + 2 * exponent * math.log(2)
        likelihood = (tally.log_weights - rows * (math.log(2 * math.pi) + 1 + log_variance)) / 2
        measures |= {"log_likelihood": likelihood, "aic": 2 * (rank + 1) - 2 * likelihood}
    if slopes and predictor.variance and predictor.df:
        wald = fit.explained / predictor.variance if fit.middle is None else _robust_wald(fit)
        if wald is not None:
            measures |= {
                "f_statistic": wald / slopes,
                "f_p_value": f_tail(wald / slopes, slopes, predictor.df),
            }
    return measures


def _robust_wald(fit: Fit) -> float | None:
    """βᵀV⁻¹β over the slopes. None where there are too few clusters for V to have an inverse."""
    assert fit.root is not None and fit.middle is not None
    slopes, backend = [slot for slot in fit.slots if slot], fit.middle.backend
    root = in_floats(fit.root).on(backend)[slopes, :]
    covariance = root @ fit.middle @ root.T
    inverse_root = backend.factor(covariance)
    if inverse_root is None or (fit.clusters and fit.clusters <= len(slopes)):
        return None
    if max(w * w * v for w, v in zip(inverse_root.diagonal(), covariance.diagonal())) > 1e9:
        return None
    whitened: Matrix = inverse_root.T @ in_floats(fit.coefficients)[slopes, :]
    return float((whitened * whitened).sum())


def _binomial(fit: Fit, predictor: Predictor) -> dict[str, Any]:
    slopes, null = predictor.rank - fit.layout.design.intercept, fit.rss + fit.explained
    tested = slopes and fit.root is not None and fit.middle is None
    return {
        "log_likelihood": -fit.rss / 2,
        "aic": None if fit.alpha else fit.rss + 2 * predictor.rank,
        "classes": list(fit.classes),
        "positive": fit.classes[1],
        "deviance": fit.rss,
        "null_deviance": null,
        "pseudo_r_squared": fit.explained / null,
        "deviance_p_value": chi_squared_tail(fit.explained, slopes) if tested else None,
    }


def _dependency(fit: Fit, slot: int) -> str:
    """The relation in the formula's own columns and units, solved for the dropped one."""
    layout, relation = fit.layout, {s: Decimal(m) for s, m in fit.aliased[slot].items()}
    with many_digits():
        sums, sizes = dict(relation), {s: abs(m) for s, m in relation.items()}
        for source, target, multiple in fit.basis.expansion(layout, Decimal):
            if source in relation:
                sums[target] = sums.get(target, 0) + multiple * relation[source]
                sizes[target] = sizes.get(target, 0) + abs(multiple * relation[source])
        parts = []
        for other in sorted(sums.keys() - {slot}):
            if abs(sums[other]) > sizes[other] / 10**12:
                exponent = fit.basis.exponent_of(layout, slot) - fit.basis.exponent_of(
                    layout, other
                )
                parts.append((other, rescaled(-sums[other] / sums[slot], exponent) or math.nan))
    name = layout.names[slot]
    if all(other == 0 for other, _ in parts):
        value = parts[0][1] if parts else 0
        return f"{name} is dropped: it is constant, {value:.6g} in every row used."
    right = linear_expression(
        [(layout.names[other] if other else "", m) for other, m in parts[:8]], 6
    )
    more = f" + {len(parts) - 8:,} more terms" if len(parts) > 8 else ""
    return f"{name} is dropped: it depends on earlier terms, as {name} = {right}{more}."


def _exp(value: float | None) -> float | None:
    return None if value is None or value > 709 else math.exp(value)


def _finite(value: Any) -> Any:
    """JSON has no infinity and no NaN."""
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    if isinstance(value, dict):
        return {key: _finite(item) for key, item in value.items()}
    return list(map(_finite, value)) if isinstance(value, list) else value


def typical_values(fit: Fit) -> dict[str, list[float]]:
    """The mean and standard deviation of each variable that is a term by itself, for plots."""
    layout, basis, typical = fit.layout, fit.basis, {}
    shifts = basis.shifts(layout)
    for slot, (mean, square) in fit.dense_moments.items():
        if slot and (effect := layout.design.effects[layout.columns[slot].effect]).degree == 1:
            variable = effect.powers[0][0]
            unit, deviation = 2.0 ** basis.exponents[variable], math.sqrt(abs(square - mean * mean))
            values = [(mean + shifts[slot]) * unit, deviation * unit]
            if all(map(math.isfinite, values)):
                typical[layout.design.variables[variable].spelled()] = values
    return typical
