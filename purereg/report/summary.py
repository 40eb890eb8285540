"""The summary of a fit: its heading, equation, coefficients, goodness and method."""

from purereg.errors import counted, listed, one_line
from purereg.families import Family
from purereg.report.numbers import linear_expression, p_value, readable, significant, statistic
from purereg.report.report import Report
from purereg.report.tables import Column, Section, Table, as_text

_LONGEST_FORMULA, _LONGEST_EQUATION, _MOST_EQUATION_TERMS = 300, 100, 12
_MOST_DEPENDENCIES = 20  # a penalized model may drop more terms than anyone reads


def summary_text(report: Report) -> str:
    return as_text(summary_sections(report))


def summary_sections(report: Report, with_notes: bool = True) -> list[Section]:
    family = report.fitted_family
    notes = [f"Note: {note}" for note in side_notes(report)] if with_notes else []
    goodness = (
        _least_squares_goodness(report) if family.least_squares else _goodness(report, family)
    )
    likelihood = _known({"Log-likelihood": report.log_likelihood, "AIC": report.aic})
    return [
        _paragraph(_heading(report, family)),
        _paragraph(_equation(report, family)),
        _listed_coefficients(report),
        _paragraph([*_baselines(report), *_dependencies(report)]),
        _paragraph([*goodness, likelihood, *_method(report, family)]),
        _scores(report),
        _paragraph(notes),
    ]


def _scores(report: Report) -> Section:
    if not report.scores:
        return ""
    from purereg.report.scores import score_table

    return score_table(report.scores)


def side_notes(report: Report) -> list[str]:
    """The notes that the summary does not already give."""
    shown = {*report.left_out, *report.dependencies}
    return [note for note in report.notes if note not in shown]


def coefficient_table(report: Report) -> Table:
    family, extras = report.fitted_family, report.terms[0].extras if report.terms else {}
    level, ratio = f"{100 * report.level:g}%", family.ratio
    has_errors = any(term.std_error is not None for term in report.terms)
    columns = [Column("class", "Class")] if "class" in extras else []
    columns += [
        Column("name", "Term", is_label=True),
        Column("coefficient", "Coefficient", significant(6)),
    ]
    if has_errors:
        columns += [
            Column("std_error", "Std. error", significant(4)),
            Column("statistic", "t" if family.dispersed else "z", statistic),
            Column("p_value", "p-value", p_value),
        ]
    # An interval stands beside what it is an interval of.
    if ratio:
        columns.append(Column(f"{ratio}_ratio", f"{ratio.capitalize()} ratio", significant(4)))
    if has_errors:
        columns.append(Column(f"{ratio or 'ci'}_low", f"{level} low", significant(4)))
        columns.append(Column(f"{ratio or 'ci'}_high", f"{level} high", significant(4)))
    checks = {"standardized": "Standardized", "vif": "VIF"}
    if any((term.extras.get("vif_df") or 0) > 1 for term in report.terms):
        checks |= {"vif_df": "Df", "vif_adjusted": "VIF^(1/2Df)"}
    for key, heading in checks.items():
        if key in extras:
            columns.append(Column(key, heading, significant(4)))
    return Table(columns, [term.to_dict() for term in report.terms])


def _listed_coefficients(report: Report) -> Section:
    table = coefficient_table(report)
    if not report.alpha:
        return table if table.rows else ""
    from purereg.report.penalty import abridged

    return abridged(table)


def _dependencies(report: Report) -> list[str]:
    more = len(report.dependencies) - _MOST_DEPENDENCIES
    rest = [f"{counted(more, 'more term')} dropped."] if more > 0 else []
    return [*report.dependencies[:_MOST_DEPENDENCIES], *rest]


def _paragraph(lines: list[str]) -> str:
    return "\n".join(one_line(line) for line in lines if line)


def shortened_formula(report: Report) -> str:
    if len(report.formula) <= _LONGEST_FORMULA:
        return report.formula
    return report.formula[:_LONGEST_FORMULA].rpartition(" + ")[0] + " + ..."


def _heading(report: Report, family: Family) -> list[str]:
    lines = [f"{family.title} regression: {shortened_formula(report)}"]
    if report.classes and report.positive is not None:
        lines.append(f"The positive class is {report.positive}, against {report.classes[0]}.")
    elif report.classes:
        lines.append(f"Each class is compared with {report.classes[0]}.")
    elif report.trials:
        lines.append(f"The response counts successes among {report.trials}.")
    used = counted(report.n_used, "row")
    if report.n_used != report.n_rows:
        used = f"{report.n_used:,} of {counted(report.n_rows, 'row')}"
    weighted = f", weighted by {report.weights}" if report.weights else ""
    return [*lines, f"Fitted on {used}{weighted}.", *report.left_out, *_absorbed(report)]


def _absorbed(report: Report) -> list[str]:
    effects = [f"{name} ({counted(n, 'level')})" for name, n in (report.absorbed or {}).items()]
    return [f"Absorbed effects: {listed(effects, len(effects))}."] if effects else []


def _equation(report: Report, family: Family) -> list[str]:
    terms = [term for term in report.terms if term.coefficient != 0]
    parts = [
        ("" if term.name == "(Intercept)" else term.name, term.coefficient)
        for term in terms
        if term.coefficient is not None and "class" not in term.extras
    ]
    is_whole = len(parts) == len(terms) and not (report.absorbed or "offset(" in report.formula)
    if not is_whole or len(parts) > _MOST_EQUATION_TERMS:
        return []
    left = report.response
    if report.positive is not None:
        left = f"{report.link} P({left} = {report.positive})"
    elif not family.least_squares:
        share = f"{left} / {report.trials}" if report.trials else left
        left = f"{report.link} mean({share})"
    right = linear_expression(parts, 5)
    return [f"    {left} = {right}"] if len(left + right) <= _LONGEST_EQUATION else []


def _baselines(report: Report) -> list[str]:
    absent = report.absent_baselines
    return [f"Compared with: {listed(absent, 6)}."] if absent else []


def _known(values: dict[str, float | None]) -> str:
    return ", ".join(f"{label} {readable(x)}" for label, x in values.items() if x is not None)


def _least_squares_goodness(report: Report) -> list[str]:
    measures = {"R²": report.r_squared, "adjusted R²": report.adj_r_squared}
    measures["within R²"] = report.within_r_squared
    lines = [_known(measures | {"residual SD": report.residual_sd})]
    if not report.intercept and report.r_squared is not None:
        lines.append(
            "R² is uncentred, as the model has no intercept: it is not comparable with others."
        )
    if report.f_statistic is not None:
        df = report.n_clusters - 1 if report.n_clusters else report.df_residual
        lines.append(
            f"F {readable(report.f_statistic)} on {report.df_model:,} and {df:,} degrees "
            f"of freedom, p-value {p_value(report.f_p_value)}"
        )
    return lines


def _goodness(report: Report, family: Family) -> list[str]:
    measures = {"Deviance": report.deviance, "null deviance": report.null_deviance}
    share = "McFadden's R²" if report.classes else "share explained"
    lines = [_known(measures | {share: report.pseudo_r_squared})]
    dispersion = report.dispersion if family.dispersed else None
    lines.append(
        _known({"Dispersion": dispersion, "θ": report.theta, "variance power": report.power})
    )
    if report.deviance_p_value is not None:
        lines.append(f"Against the null model: p-value {p_value(report.deviance_p_value)}")
    return lines


def _method(report: Report, family: Family) -> list[str]:
    lines = report.about_errors()
    if report.alpha:
        from purereg.report.penalty import about_penalty

        lines += about_penalty(report, family)
    if report.solver == "gd":
        outcome = "converged" if report.converged else "had not converged"
        steps = counted(report.iterations or 0, "iteration")
        lines.append(f"Gradient descent {outcome} after {steps}.")
    return lines
