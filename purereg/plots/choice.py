"""The kinds of plot, what each of them needs, and the one that suits a model."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from enum import Enum, auto
from typing import Any, NamedTuple

from matplotlib.figure import Figure

from purereg.access import Access, reading
from purereg.algebra import PYTHON, Backend
from purereg.errors import PureregError, UsageError, option
from purereg.model.saved import Saved
from purereg.options import ACCESS, refuse_unused
from purereg.plots.classifiers import calibration_plot, roc_plot
from purereg.plots.coefficients import coefficient_plot
from purereg.plots.curves import fit_plot
from purereg.plots.effects import effect_plot
from purereg.plots.inputs import is_category, term_inputs
from purereg.plots.learning import learning_plot
from purereg.plots.means import has_probabilities
from purereg.plots.residuals import residual_plot
from purereg.plots.subject import Subject
from purereg.plots.surface import surface_plot
from purereg.plots.training import cost_plot, path_plot
from purereg.plugins import get_backend

_MOST_INPUTS_OF_FIT = 3  # with more, one curve is too small a part of the model to be the default


class Data(Enum):
    """What a kind of plot does with a table."""

    UNUSED = auto()
    OPTIONAL = auto()
    INPUTS = auto()  # needed, but without the response
    LABELLED = auto()


class Need(NamedTuple):
    is_met: Callable[[Saved], object]
    what: str


class PlotKind(NamedTuple):
    draw: Callable[[Subject], Figure]
    data: Data
    needs: Sequence[Need] = ()
    takes_inputs: bool = False
    takes_models: bool = False


_INPUT = Need(
    lambda saved: saved.predictor.design.inputs,
    f"a model with an input to plot against. Try {option('kind', 'residuals')}",
)
_ALL_ERRORS = Need(
    lambda saved: not saved.predictor.design.absorbed,
    "a coefficient and an error for each level, which absorbed effects lack. "
    f"Try {option('kind', 'residuals')} or {option('kind', 'coefficients')}",
)
_PROBABILITIES = Need(
    lambda saved: has_probabilities(saved.predictor.family),
    f"a model of probabilities, as {option('family', 'binomial')} and "
    f"{option('family', 'multinomial')} give. Try {option('kind', 'residuals')}",
)
_REFITTING = Need(
    lambda saved: not saved.predictor.design.absorbed,
    "a model without absorbed effects. In place of y ~ x | firm, fit y ~ x + factor(firm)",
)
_DESCENT = Need(lambda saved: saved.cost_history, f"a model fitted with {option('solver', 'gd')}")
_SEARCH = Need(
    lambda saved: saved.report.cross_validation, f"a model fitted with {option('alpha', 'cv')}"
)

KINDS = {
    "fit": PlotKind(fit_plot, Data.OPTIONAL, [_ALL_ERRORS, _INPUT], takes_inputs=True),
    "surface": PlotKind(surface_plot, Data.OPTIONAL, [_ALL_ERRORS, _INPUT], takes_inputs=True),
    "effects": PlotKind(effect_plot, Data.INPUTS, [_ALL_ERRORS, _INPUT], takes_inputs=True),
    "coefficients": PlotKind(coefficient_plot, Data.UNUSED, takes_inputs=True, takes_models=True),
    "residuals": PlotKind(residual_plot, Data.LABELLED),
    "roc": PlotKind(roc_plot, Data.LABELLED, [_PROBABILITIES]),
    "calibration": PlotKind(calibration_plot, Data.LABELLED, [_PROBABILITIES]),
    "learning": PlotKind(
        lambda subject: learning_plot(subject.saved, subject.rows), Data.LABELLED, [_REFITTING]
    ),
    "cost": PlotKind(lambda subject: cost_plot(subject.saved), Data.UNUSED, [_DESCENT]),
    "path": PlotKind(lambda subject: path_plot(subject.saved), Data.UNUSED, [_SEARCH]),
}


def draw(
    subject: Subject, name: str | None, y: Any, options: dict[str, Any], backend: Backend | None
) -> Figure:
    name = name or _suited(subject)
    kind, saved = KINDS[name], subject.saved
    _check(subject, name, y)
    if subject.data is None:
        for group in ACCESS.grouped(options):
            refuse_unused(group, group._fields, "data to read")
        return kind.draw(subject)
    design, access = saved.predictor.design, _access(options, backend)
    labelled = kind.data is not Data.INPUTS
    with reading(
        design,
        subject.data,
        access,
        y,
        labelled=labelled,
        weighted=None,
        by_column=True,
        split=saved.split,
    ) as rows:
        return kind.draw(subject._replace(opened=rows))


def _access(options: dict[str, Any], backend: Backend | None) -> Access:
    """NumPy is the default here, as matplotlib has loaded it. A cluster's workers may lack it."""
    access = Access.of(options, backend)
    if access.backend is PYTHON and not (options.get("backend") or options.get("scheduler")):
        with suppress(PureregError):
            return access._replace(backend=get_backend("numpy"))
    return access


def _check(subject: Subject, name: str, y: Any) -> None:
    """The kind gets all that it needs, and nothing that it would ignore."""
    kind, chosen = KINDS[name], option("kind", name)
    for need in kind.needs:
        if not need.is_met(subject.saved):
            raise PureregError(f"{chosen} needs {need.what}.")
    if subject.names and not kind.takes_inputs:
        unused = option("input", keyword="inputs")
        raise UsageError(f"{chosen} has no input along an axis, so {unused} has no effect.")
    if subject.others and not kind.takes_models:
        raise UsageError(
            f"{chosen} draws one model. For several, use {option('kind', 'coefficients')}."
        )
    if subject.data is not None and kind.data is Data.UNUSED:
        raise UsageError(f"{chosen} is drawn from the model alone. Leave out the data.")
    if subject.data is None and kind.data in (Data.INPUTS, Data.LABELLED):
        raise UsageError(f"{chosen} needs the data. Pass it after the model.")
    if y is not None and (subject.data is None or kind.data is Data.INPUTS):
        raise UsageError("This plot shows no response, so y has no effect.")


def _suited(subject: Subject) -> str:
    saved, named, has_data = subject.saved, subject.named, subject.data is not None
    if subject.others:
        return "coefficients"
    design = saved.predictor.design
    if design.absorbed and not named:
        return "residuals" if has_data else "coefficients"
    inputs = named or term_inputs(design)
    numbers = [name for name in inputs if not is_category(design, name)]
    if named:
        return "surface" if len(numbers) == 2 else "fit"
    if not has_data and saved.report.cross_validation:
        return "path"
    if not has_data and saved.cost_history:
        return "cost"
    if len(numbers) == len(inputs) == 2 and not (has_data and design.family.categorical):
        return "surface"
    if not has_data or (len(numbers) <= 1 and 1 <= len(inputs) <= _MOST_INPUTS_OF_FIT):
        return "fit"
    return "roc" if design.family.categorical else "residuals"
