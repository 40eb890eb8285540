"""The list of a model's absorbed effects, in the data's own units."""

from purereg.algebra.decimals import DecimalMatrix, many_digits
from purereg.algebra.precision import Precision
from purereg.errors import PureregError
from purereg.model.predictor import Predictor
from purereg.report.numbers import significant
from purereg.report.tables import Column, Table

_COLUMNS = [
    Column("effect", "Effect"),
    Column("level", "Level", is_label=True),
    Column("estimate", "Estimate", significant(6)),
    Column("rows", "Rows", "{:,}".format),
]
_ONLY_SUMS = (
    "The data determines only sums with one level of each effect. The effect with the most levels "
    "holds the intercept, and each other has 0 for the first level of each connected part."
)


def absorbed_table(predictor: Predictor) -> Table:
    absorbed = predictor.columns.absorbed
    if absorbed is None:
        raise PureregError("This model absorbs no effects. They stand after a bar: y ~ x | firm")
    with many_digits():
        slopes = DecimalMatrix.sum_of(predictor.coefficients.parts).column()
        constant = float(predictor.matrix.formula_coefficients(slopes, Precision.PRECISE)[0])
    largest, rows = max(absorbed.groupings, key=lambda grouping: grouping.count), []
    for grouping, values, sizes in zip(absorbed.groupings, absorbed.values, absorbed.sizes):
        estimates = values.column(0).rounded() + (constant if grouping is largest else 0.0)
        levels = zip(grouping.labels(), (estimates * predictor.unit).column(), sizes.column())
        rows += [
            {"effect": grouping.name, "level": label, "estimate": estimate, "rows": int(size)}
            for label, estimate, size in levels
            if size
        ]
    return Table(_COLUMNS, rows, [_ONLY_SUMS] if len(absorbed.groupings) > 1 else [])
