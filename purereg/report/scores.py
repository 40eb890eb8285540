"""Error measures as tables."""

from purereg.report.numbers import percentage, readable, whole
from purereg.report.report import Scores
from purereg.report.tables import Column, Section, Table

_MEASURES = [
    Column("rmse", "RMSE", readable),
    Column("mae", "MAE", readable),
    Column("mape", "MAPE", percentage),
    Column("r_squared", "R²", readable),
    Column("mean_deviance", "Mean deviance", readable),
    Column("accuracy", "Accuracy", readable),
    Column("log_loss", "Log loss", readable),
    Column("auc", "AUC", readable),
]


def score_sections(scores: Scores, response: str) -> list[Section]:
    sections: list[Section] = [score_table({response: scores})]
    if "confusion_matrix" in scores:
        sections += [_confusion_table(scores["confusion_matrix"]), _rates_table(scores["by_class"])]
    return sections


def score_table(parts: dict[str, Scores]) -> Table:
    """A row for each part of the data."""
    keys = set(next(iter(parts.values())))
    if "log_loss" in keys:  # which is half of it
        keys.discard("mean_deviance")
    measures = [column for column in _MEASURES if column.key in keys]
    rows = [{"part": name, **scores} for name, scores in parts.items()]
    for name, scores in parts.items():
        if original := scores.get("original_scale"):
            label = f"{name}, as {original['column']}" if len(parts) > 1 else original["column"]
            rows.append({"part": label, "n_used": scores["n_used"], **original})
    columns = [Column("part", ""), Column("n_used", "Rows", whole), *measures]
    return Table(columns, [{column.key: row[column.key] for column in columns} for row in rows])


def _confusion_table(matrix: Scores) -> Table:
    classes = matrix["classes"]
    predicted = [f"Predicted {label}" for label in classes]
    rows = [
        {"actual": f"Actual {label}", **dict(zip(predicted, row))}
        for label, row in zip(classes, matrix["counts"])
    ]
    return Table(
        [Column("actual", ""), *(Column(name, name, readable) for name in predicted)], rows
    )


def _rates_table(by_class: list[Scores]) -> Table:
    rates = {"precision": "Precision", "recall": "Recall", "f1": "F1"}
    columns = [Column(key, heading, readable) for key, heading in rates.items()]
    return Table([Column("class", ""), *columns], by_class)
