"""The summary of a fit: its heading, equation, coefficients, goodness and method."""

from purereg.errors import counted, listed, one_line
from purereg.families import Family
from purereg.report.numbers import linear_expression, p_value, readable, significant, statistic
from purereg.report.report import Report
from purereg.report.scores import score_table
from purereg.report.tables import Column, Section, Table, as_text

_LONGEST_FORMULA, _LONGEST_EQUATION, _MOST_EQUATION_TERMS = 300, 100, 12
# More coefficients than this that a lasso sets to zero are counted, and not listed.
_MOST_LISTED_ZEROS = 10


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
        _paragraph([*_baselines(report), *report.dependencies]),
        _paragraph([*goodness, likelihood, *_method(report, family)]),
        score_table(report.scores) if report.scores else "",
        _paragraph(notes),
    ]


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
    for key, heading in {"standardized": "Standardized", "vif": "VIF"}.items():
        if key in extras:
            columns.append(Column(key, heading, significant(4)))
    return Table(columns, [term.to_dict() for term in report.terms])


def _listed_coefficients(report: Report) -> Section:
    table = coefficient_table(report)
    others = [row for row in table.rows if row["coefficient"] != 0]
    zeros = len(table.rows) - len(others)
    if report.alpha and zeros > _MOST_LISTED_ZEROS:
        return Table(table.columns, others, footer=f"The other {zeros:,} coefficients are zero.")
    return table if table.rows else ""


def _paragraph(lines: list[str]) -> str:
    return "\n".join(one_line(line) for line in lines if line)


def _heading(report: Report, family: Family) -> list[str]:
    formula = report.formula
    if len(formula) > _LONGEST_FORMULA:
        formula = formula[:_LONGEST_FORMULA].rpartition(" + ")[0] + " + ..."
    lines = [f"{family.title} regression: {formula}"]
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
    return [*lines, f"Fitted on {used}{weighted}.", *report.left_out]


def _equation(report: Report, family: Family) -> list[str]:
    terms = [term for term in report.terms if term.coefficient != 0]
    parts = [
        ("" if term.name == "(Intercept)" else term.name, term.coefficient)
        for term in terms
        if term.coefficient is not None and "class" not in term.extras
    ]
    if len(parts) < len(terms) or len(parts) > _MOST_EQUATION_TERMS or "offset(" in report.formula:
        return []
    left = report.response
    if report.positive is not None:
        left = f"{report.link} P({left} = {report.positive})"
    elif not family.least_squares:
        left = f"{report.link} mean({left}{f' / {report.trials}' if report.trials else ''})"
    right = linear_expression(parts, 5)
    return [f"    {left} = {right}"] if len(left + right) <= _LONGEST_EQUATION else []


def _baselines(report: Report) -> list[str]:
    names = "\n".join(term.name for term in report.terms)
    levels = [f"{factor}[{level}]" for factor, level in report.baselines.items()]
    absent = [level for level in levels if level not in names]
    return [f"Compared with: {listed(absent, 6)}."] if absent else []


def _known(values: dict[str, float | None]) -> str:
    return ", ".join(f"{label} {readable(x)}" for label, x in values.items() if x is not None)


def _least_squares_goodness(report: Report) -> list[str]:
    measures = {"R²": report.r_squared, "adjusted R²": report.adj_r_squared}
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
    lines = []
    if report.n_clusters:
        clusters = f"{report.cluster} ({report.n_clusters:,} clusters)"
        lines.append(f"Standard errors are clustered by {clusters}.")
    elif report.errors not in ("classical", "cluster"):
        lines.append(f"Standard errors are robust ({report.errors.upper()}).")
    if report.alpha:
        lines += _penalty(report, family)
    if report.solver == "gd":
        outcome = "converged" if report.converged else "had not converged"
        steps = counted(report.iterations or 0, "iteration")
        lines.append(f"Gradient descent {outcome} after {steps}.")
    return lines


def _penalty(report: Report, family: Family) -> list[str]:
    ratio, path = report.l1_ratio or 0.0, report.cross_validation
    kind = {0.0: "Ridge", 1.0: "Lasso"}.get(ratio) or f"Elastic net (l1 ratio {ratio:g})"
    lines = [f"{kind} penalty, alpha {report.alpha:.4g}."]
    if path:
        how = f"by {path.folds}-fold cross-validation" if path.folds else "on the validation rows"
        lines = [f"{lines[0][:-1]}, chosen {how}."]
        least = min((error for error in path.errors if error is not None), default=None)
        if least is not None:
            name, value = (
                ("RMSE", least**0.5) if family.least_squares else (loss_name(family), least)
            )
            where = "In cross-validation" if path.folds else "On the validation rows"
            lines.append(f"{where}: {name} {readable(value)}.")
    if ratio:
        zeros = sum(term.coefficient == 0 for term in report.terms)
        lines.append(f"It sets {zeros:,} of {counted(report.df_model, 'coefficient')} to zero.")
    return lines


def loss_name(family: Family) -> str:
    """What held-out rows are scored by when they choose a penalty."""
    if family.least_squares:
        return "mean squared error"
    return "log loss" if family.categorical else "mean deviance"
