"""The summary of a fit, and of scores, from the dicts that `--json` prints."""

from typing import Any

from purereg.errors import counted, listed, one_line
from purereg.report.numbers import linear_expression, p_value, readable
from purereg.report.tables import Section, Table, as_text

Report = dict[str, Any]

_LONGEST_FORMULA, _LONGEST_EQUATION = 300, 100
_MEASURES = {"rmse": "RMSE", "mae": "MAE", "mape": "MAPE", "r_squared": "R²"}
_MEASURES |= {"accuracy": "Accuracy", "log_loss": "Log loss", "auc": "AUC"}


def summary_text(report: Report, with_notes: bool = True) -> str:
    return as_text(summary_sections(report, with_notes))


def summary_sections(report: Report, with_notes: bool = True) -> list[Section]:
    notes = [f"Note: {note}" for note in side_notes(report)] if with_notes else []
    return [
        _paragraph(_heading(report)),
        _paragraph(_equation(report)),
        _coefficients(report) if report["terms"] else "",
        _paragraph([*_baselines(report), *report["dependencies"]]),
        _paragraph([*_goodness(report), *_method(report)]),
        score_table(report["scores"]) if "scores" in report else "",
        _paragraph(notes),
    ]


def side_notes(report: Report) -> list[str]:
    """The notes that the summary does not already give."""
    shown = {*report["left_out"], *report["dependencies"]}
    return [note for note in report["notes"] if note not in shown]


def score_text(scores: Report, response: str) -> str:
    sections: list[Section] = [score_table({response: scores})]
    if cells := scores.get("confusion_matrix"):
        negative, positive = cells["classes"]
        first = map(readable, (cells["true_negative"], cells["false_positive"]))
        second = map(readable, (cells["false_negative"], cells["true_positive"]))
        heads = ["", f"Predicted {negative}", f"Predicted {positive}"]
        sections.append([heads, [f"Actual {negative}", *first], [f"Actual {positive}", *second]])
    return as_text(sections)


def score_table(parts: dict[str, Report]) -> Table:
    keys = [key for key in _MEASURES if key in next(iter(parts.values()))]

    def row(name: str, rows: int, scores: Report) -> list[str]:
        cells = [
            f"{readable(100 * scores[key], 4)}%"
            if key == "mape" and scores[key]
            else readable(scores[key])
            for key in keys
        ]
        return [name, f"{rows:,}", *cells]

    table = [["", "Rows", *(_MEASURES[key] for key in keys)]]
    table += [row(name, scores["n_used"], scores) for name, scores in parts.items()]
    for name, scores in parts.items():
        if original := scores.get("original_scale"):
            label = f"{name}, as {original['column']}" if len(parts) > 1 else original["column"]
            table.append(row(label, scores["n_used"], original))
    return table


def _paragraph(lines: list[str]) -> str:
    return "\n".join(map(one_line, lines))


def _heading(report: Report) -> list[str]:
    formula = report["formula"]
    if len(formula) > _LONGEST_FORMULA:
        formula = formula[:_LONGEST_FORMULA].rpartition(" + ")[0] + " + ..."
    binary = report["family"] == "binomial"
    lines = [f"{'Logistic' if binary else 'Linear'} regression: {formula}"]
    if binary:
        lines.append(f"The positive class is {report['positive']}, against {report['classes'][0]}.")
    used = counted(report["n_used"], "row")
    if report["n_used"] != report["n_rows"]:
        used = f"{report['n_used']:,} of {counted(report['n_rows'], 'row')}"
    weighted = f", weighted by {report['weights']}" if report["weights"] else ""
    return [*lines, f"Fitted on {used}{weighted}.", *report["left_out"]]


def _equation(report: Report) -> list[str]:
    parts = [
        (term["name"], term["coefficient"]) for term in report["terms"] if term["coefficient"] != 0
    ]
    if len(parts) > 12 or any(value is None for _, value in parts):
        return []
    left = report["response"]
    if report["family"] == "binomial":
        left = f"logit P({left} = {report['positive']})"
    right = linear_expression([("" if name == "(Intercept)" else name, b) for name, b in parts], 5)
    return [f"    {left} = {right}"] if len(left + right) <= _LONGEST_EQUATION else []


def _coefficients(report: Report) -> Table:
    terms, binary = report["terms"], report["family"] == "binomial"
    level = f"{100 * report['level']:g}%"
    columns = {"coefficient": "Coefficient"}
    if any(term["std_error"] is not None for term in terms):
        columns |= {
            "std_error": "Std. error",
            "statistic": "z" if binary else "t",
            "p_value": "p-value",
        }
        columns |= {"ci_low": f"{level} low", "ci_high": f"{level} high"}
    extras = {"odds_ratio": "Odds ratio", "standardized": "Standardized", "vif": "VIF"}
    columns |= {key: heading for key, heading in extras.items() if key in terms[0]}

    def cell(key: str, value: float | None) -> str:
        if key == "statistic" and value is not None and abs(value) < 1e5:
            return f"{value:.2f}"
        return (
            p_value(value)
            if key == "p_value"
            else readable(value, 6 if key == "coefficient" else 4)
        )

    rows = [[term["name"], *(cell(key, term[key]) for key in columns)] for term in terms]
    return [["Term", *columns.values()], *rows]


def _baselines(report: Report) -> list[str]:
    names = "\n".join(term["name"] for term in report["terms"])
    levels = [f"{factor}[{level}]" for factor, level in report["baselines"].items()]
    absent = [level for level in levels if level not in names]
    return [f"Compared with: {listed(absent, 6)}."] if absent else []


def _goodness(report: Report) -> list[str]:
    def known(*pieces: tuple[str, str]) -> str:
        return ", ".join(
            f"{label} {readable(report[key])}" for label, key in pieces if report[key] is not None
        )

    if report["family"] == "binomial":
        lines = [
            known(
                ("Deviance", "deviance"),
                ("null deviance", "null_deviance"),
                ("McFadden's R²", "pseudo_r_squared"),
            )
        ]
        if report["deviance_p_value"] is not None:
            lines.append(f"Against the null model: p-value {p_value(report['deviance_p_value'])}")
    else:
        lines = [
            known(
                ("R²", "r_squared"),
                ("adjusted R²", "adj_r_squared"),
                ("residual SD", "residual_sd"),
            )
        ]
        if not report["intercept"] and report["r_squared"] is not None:
            lines.append(
                "R² is uncentred, as the model has no intercept: it is not comparable with others."
            )
        if report["f_statistic"] is not None:
            df = report["n_clusters"] - 1 if report["n_clusters"] else report["df_residual"]
            lines.append(
                f"F {readable(report['f_statistic'])} on {report['df_model']:,} and {df:,} degrees "
                f"of freedom, p-value {p_value(report['f_p_value'])}"
            )
    lines.append(known(("Log-likelihood", "log_likelihood"), ("AIC", "aic")))
    return list(filter(None, lines))


def _method(report: Report) -> list[str]:
    lines = []
    if report["n_clusters"]:
        lines.append(
            f"Standard errors are clustered by {report['cluster']} ({report['n_clusters']:,} "
            "clusters)."
        )
    elif report["errors"] in ("hc1", "hc3"):
        lines.append(f"Standard errors are robust ({report['errors'].upper()}).")
    if report["alpha"]:
        ratio, path = report["l1_ratio"], report["cross_validation"]
        kind = {0: "Ridge", 1: "Lasso"}.get(ratio) or f"Elastic net (l1 ratio {ratio:g})"
        how = path and (
            f"by {path['folds']}-fold cross-validation"
            if path["folds"]
            else "on the validation rows"
        )
        lines.append(
            f"{kind} penalty, alpha {report['alpha']:.4g}{f', chosen {how}' if how else ''}."
        )
        if path and (errors := [error for error in path["errors"] if error is not None]):
            binary = report["family"] == "binomial"
            least = (
                f"log loss {readable(min(errors))}"
                if binary
                else f"RMSE {readable(min(errors) ** 0.5)}"
            )
            lines.append(f"On the held-out rows: {least}.")
        if ratio:
            zeros = sum(term["coefficient"] == 0 for term in report["terms"])
            lines.append(
                f"It sets {zeros:,} of {counted(report['df_model'], 'coefficient')} to zero."
            )
    if report["solver"] == "gd":
        outcome = "converged" if report["converged"] else "had not converged"
        lines.append(
            f"Gradient descent {outcome} after {counted(report['iterations'], 'iteration')}."
        )
    return lines
