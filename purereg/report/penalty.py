"""What the summary says of a penalty, and of how it was chosen."""

from collections.abc import Iterator

from purereg.errors import counted, listed
from purereg.families import Family
from purereg.report.numbers import readable
from purereg.report.report import CrossValidation, Report
from purereg.report.tables import Table

_MOST_LISTED_ZEROS = 10  # more are counted, and not listed
_MOST_LISTED = 200  # a penalized model may have more terms than anyone reads


def abridged(coefficients: Table) -> Table:
    rows, hidden = coefficients.rows, []
    if (zeros := coefficients.column("coefficient").count(0)) > _MOST_LISTED_ZEROS:
        rows = [row for row in rows if row["coefficient"] != 0]
        hidden.append(f"{zeros:,} coefficients that are zero")
    if len(rows) > _MOST_LISTED:
        hidden.append(f"the last {len(rows) - _MOST_LISTED:,} of the others")
    footer = f"Not shown: {', and '.join(hidden)}." if hidden else ""
    return Table(coefficients.columns, rows[:_MOST_LISTED], footer=footer)


def about_penalty(report: Report, family: Family) -> Iterator[str]:
    ratio, path = report.l1_ratio or 0.0, report.cross_validation
    kind = {0.0: "Ridge", 1.0: "Lasso"}.get(ratio) or f"Elastic net (l1 ratio {ratio:g})"
    chosen = f", chosen {_how_chosen(report, path)}" if path else ""
    yield f"{kind} penalty, alpha {report.alpha:.4g}{chosen}."
    if path and path.rule == "cv1se":
        yield "It is the largest within one standard error of the best."
    if path and report.alpha in path.alphas:
        yield from _held_out_error(path, path.errors[path.alphas.index(report.alpha)], family)
    if report.unpenalized:
        yield f"Not penalized: {listed(report.unpenalized)}."
    if ratio:
        zeros = sum(term.coefficient == 0 for term in report.terms)
        yield f"It sets {zeros:,} of {counted(report.df_model, 'coefficient')} to zero."


def loss_name(family: Family) -> str:
    """What held-out rows are scored by when they choose a penalty."""
    if family.least_squares:
        return "mean squared error"
    return "log loss" if family.categorical else "mean deviance"


def _how_chosen(report: Report, path: CrossValidation) -> str:
    how = f"by {path.folds}-fold cross-validation" if path.folds else "on the validation rows"
    return f"{how}, with the rows of each {report.fold_by} together" if report.fold_by else how


def _held_out_error(path: CrossValidation, error: float | None, family: Family) -> Iterator[str]:
    if error is not None:
        where = "In cross-validation" if path.folds else "On the validation rows"
        name, value = ("RMSE", error**0.5) if family.least_squares else (loss_name(family), error)
        yield f"{where}: {name} {readable(value)}."
