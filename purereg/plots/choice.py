"""Which plot to draw, and which inputs go along its axes."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from purereg.access import Access, reading
from purereg.algebra import Backend
from purereg.data.names import Header
from purereg.errors import PureregError, UsageError, option, quoted
from purereg.model.row_results import RowJob
from purereg.model.saved import Saved
from purereg.options import ACCESS, refuse_unused
from purereg.plots.inputs import Input, describe_inputs, factor_columns
from purereg.plots.sample import Sample, sample_rows
from purereg.plugins import require

if TYPE_CHECKING:
    from matplotlib.figure import Figure


_INPUT = option("input", keyword="inputs")
_WITH_INPUTS, _WITHOUT_DATA = ("fit", "surface"), ("cost", "path")


def plot(
    saved: Saved,
    data: Any,
    y: Any,
    kind: str | None,
    names: Sequence[str],
    options: dict[str, Any],
    backend: Backend | None,
) -> "Figure":
    """`names` are the inputs along the axes, and `options` say how to read the data."""
    kind = kind or _suited(saved, data is not None, names)
    if names and kind not in _WITH_INPUTS:
        raise UsageError(f"A {kind} plot has no input along an axis, so {_INPUT} has no effect.")
    if data is None or kind in _WITHOUT_DATA:
        given = ACCESS.grouped(options)[0]
        refuse_unused(given, given._fields, "data to read")
        return _draw(saved, None, kind, names)
    predictor, access = saved.predictor, Access.of(options, backend)
    with reading(
        predictor.design, data, access, y, labelled=True, by_column=True, split=saved.split
    ) as rows:
        with_parts = kind == "residuals" and "part" in RowJob.diagnosing(saved, rows).labels
        sample = sample_rows(predictor, rows, with_parts)
    return _draw(saved, sample, kind, names)


def _draw(saved: Saved, sample: Sample | None, kind: str, names: Sequence[str]) -> "Figure":
    require("matplotlib", "plot", "Plotting")
    from purereg.plots import canvas, curves, diagnostics, training

    if kind == "cost":
        _need(
            bool(saved.cost_history),
            f"A cost plot needs a model fitted with {option('solver', 'gd')}.",
        )
        return training.cost_plot(saved)
    if kind == "path":
        _need(
            bool(saved.report.cross_validation),
            f"A path plot needs a model fitted with {option('alpha', 'cv')}.",
        )
        return training.path_plot(saved)
    if kind in ("residuals", "roc"):
        _need(
            kind != "roc" or saved.predictor.family.categorical,
            f"A ROC curve needs {option('family', 'binomial')}.",
        )
        if sample is None:
            raise PureregError(f"A {kind} plot needs the data: purereg plot MODEL DATA -o IMAGE")
        return (diagnostics.roc_plot if kind == "roc" else diagnostics.residual_plot)(saved, sample)
    inputs = _ordered(describe_inputs(saved, sample), names)
    _need(
        bool(inputs), f"The model has no input to plot against. Try {option('kind', 'residuals')}."
    )
    if kind == "surface":
        across = [i for i in inputs if not i.levels][:2]
        _check_used(names, inputs, across)
        _need(
            len(across) == 2,
            f"A surface needs two inputs that are numbers. Try {option('kind', 'fit')}.",
        )
        return curves.surface_plot(saved, sample, across, [i for i in inputs if i not in across])
    along, *rest = inputs
    by = next((i for i in rest if i.levels and 1 < len(i.levels) <= len(canvas.COLOURS)), None)
    _check_used(names, inputs, [along, by])
    return curves.fit_plot(saved, sample, along, by, [i for i in rest if i is not by])


def _suited(saved: Saved, has_data: bool, names: Sequence[str]) -> str:
    design, factors = saved.predictor.design, factor_columns(saved)
    inputs = [design.inputs[Header(design.inputs, "The model").position(name)] for name in names]
    numbers = sum(name not in factors for name in inputs or design.inputs)
    if not has_data and not names and (saved.cost_history or saved.report.cross_validation):
        return "path" if saved.report.cross_validation else "cost"
    if numbers == 2 and (names or not (factors or (has_data and design.family.categorical))):
        return "surface"
    if names or not has_data or (design.inputs and numbers <= 1 and len(design.inputs) <= 3):
        return "fit"
    return "roc" if design.family.categorical else "residuals"


def _ordered(inputs: list[Input], names: Sequence[str]) -> list[Input]:
    """Those that the user names, then numbers, then categories."""
    header = Header([i.name for i in inputs], "The model")
    first = [inputs[position] for position in dict.fromkeys(map(header.position, names))]
    return first + sorted((i for i in inputs if i not in first), key=lambda i: bool(i.levels))


def _check_used(names: Sequence[str], inputs: list[Input], shown: Sequence[Input | None]) -> None:
    """The inputs that the user names stand first."""
    for unused in (i for i in inputs[: len(set(names))] if i not in shown):
        raise UsageError(
            f"This plot has no place for {quoted(unused.name)}. Name one input, with or without a "
            f"small category, or for a surface two numbers, with {_INPUT}."
        )


def _need(condition: bool, message: str) -> None:
    if not condition:
        raise PureregError(message)
