"""Which plot to draw, and which inputs go along its axes."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from purereg.data.names import Header
from purereg.errors import PureregError
from purereg.plots.inputs import Input, describe_inputs, factor_columns
from purereg.plots.sample import Sample
from purereg.plugins import require
from purereg.results.predictor import Saved

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def draw(saved: Saved, sample: Sample | None, kind: str | None, names: Sequence[str]) -> "Figure":
    require("matplotlib", "plot", "Plotting")
    from purereg.plots import canvas, curves, diagnostics, training

    kind = kind or _suited(saved, sample is not None, names)
    if kind == "cost":
        _need(bool(saved.cost_history), "A cost plot needs a model fitted with --solver gd.")
        return training.cost_plot(saved)
    if kind == "path":
        _need(
            bool(saved.report["cross_validation"]),
            "A path plot needs a model fitted with --alpha cv.",
        )
        return training.path_plot(saved)
    if kind in ("residuals", "roc"):
        _need(
            kind != "roc" or saved.predictor.design.binary, "A ROC curve needs --family binomial."
        )
        if sample is None:
            raise PureregError(f"A {kind} plot needs the data: purereg plot MODEL DATA -o IMAGE")
        return (diagnostics.roc_plot if kind == "roc" else diagnostics.residual_plot)(saved, sample)
    inputs = _ordered(describe_inputs(saved, sample), names)
    _need(bool(inputs), "The model has no input to plot against. Try --kind residuals.")
    if kind == "surface":
        across = [i for i in inputs if not i.levels][:2]
        _need(len(across) == 2, "A surface needs two inputs that are numbers. Try --kind fit.")
        return curves.surface_plot(saved, sample, across, [i for i in inputs if i not in across])
    along, *rest = inputs
    by = next((i for i in rest if i.levels and 1 < len(i.levels) <= len(canvas.COLOURS)), None)
    return curves.fit_plot(saved, sample, along, by, [i for i in rest if i is not by])


def _suited(saved: Saved, has_data: bool, names: Sequence[str]) -> str:
    design, factors = saved.predictor.design, factor_columns(saved)
    inputs = [design.inputs[Header(design.inputs, "The model").position(name)] for name in names]
    numbers = sum(name not in factors for name in inputs or design.inputs)
    if not has_data and not names and (saved.cost_history or saved.report["cross_validation"]):
        return "path" if saved.report["cross_validation"] else "cost"
    if numbers == 2 and (names or not (factors or (has_data and design.binary))):
        return "surface"
    if names or not has_data or (design.inputs and numbers <= 1 and len(design.inputs) <= 3):
        return "fit"
    return "roc" if design.binary else "residuals"


def _ordered(inputs: list[Input], names: Sequence[str]) -> list[Input]:
    """Those that the user names, then numbers, then categories."""
    header = Header([i.name for i in inputs], "The model")
    first = [inputs[position] for position in dict.fromkeys(map(header.position, names))]
    return first + sorted((i for i in inputs if i not in first), key=lambda i: bool(i.levels))


def _need(condition: bool, message: str) -> None:
    if not condition:
        raise PureregError(message)
