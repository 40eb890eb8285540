"""The average prediction along each input, with the other inputs as they are in each row."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from purereg.algebra import Backend
from purereg.data.chunk import Chunk, Dates, Kind, Part, Request, Source
from purereg.data.names import Header
from purereg.errors import counted, listed
from purereg.execution.dataset import Dataset
from purereg.execution.shard import Preparation
from purereg.model.saved import Saved
from purereg.plots.canvas import GREY, MOST_LEVELS, legend, palette, panelled
from purereg.plots.inputs import Input, describe_inputs, term_inputs
from purereg.plots.marks import crowding_remark, draw_curve, draw_levels, label_along, lane
from purereg.plots.means import Band, level_name, mean_name
from purereg.plots.sample import Sample, Sampling, sample_rows
from purereg.plots.subject import Subject
from purereg.plots.values import as_chunk
from purereg.questions.means import average_predictions

_RUG_TICKS = 400  # about the width of a panel in pixels
_MOST_PANELS = 12  # that fit on a page
# Each point of a curve predicts every row. Curves share this many predictions, within the limits.
_PREDICTIONS, _FEWEST_POINTS, _MOST_POINTS = 500_000, 21, 200


class _Sampled(Source, Part):
    """A sample as a table again."""

    in_memory = True

    def __init__(self, sample: Sample) -> None:
        self._values = sample.values
        self.header = Header(list(sample.values), "The sample")

    def parts(self, backend: Backend, jobs: int) -> Sequence[Part]:
        return [self]

    def chunks(self, request: Request, backend: Backend) -> Iterator[Chunk]:
        chunk = as_chunk(self._values, backend)
        for name, kind in request.kinds.items():
            if kind is Kind.DATE:
                chunk.columns[name] = Dates(chunk.columns[name])
        yield chunk


def effect_plot(subject: Subject) -> Figure:
    saved, design = subject.saved, subject.saved.predictor.design
    sample = sample_rows(saved.predictor, subject.rows, Sampling(separated=True))
    wanted = subject.named or term_inputs(design) or design.inputs
    count = len(subject.named) or min(len(wanted), _MOST_PANELS)
    shown = describe_inputs(saved, sample, subject.named)[:count]
    points = int(np.clip(_PREDICTIONS / (sample.size * len(shown)), _FEWEST_POINTS, _MOST_POINTS))
    settings = [_settings(along, sample, points) for along in shown]
    request = subject.rows.preparation.request._replace(where=None)
    with Dataset(_Sampled(sample), Preparation(design, request, subject.rows.backend)) as rows:
        bands = [_averages(saved, rows, along, x) for along, x in zip(shown, settings)]
    remarks = _remarks(saved, sample, shown, bands, len(wanted) - len(shown))
    figure, panels = panelled(saved.report.formula, remarks, len(shown))
    for axes, along, x, band in zip(panels, shown, settings, bands):
        handles = list(_draw(axes, along, x, band))
        if not along.levels:
            _draw_rug(axes, sample.values[along.name])
        label_along(axes, along, mean_name(saved))
    if len(handles) > 1:
        legend(panels[0], list(zip(handles, saved.predictor.family.classes)), saved.report.response)
    return figure


def _settings(along: Input, sample: Sample, points: int) -> list[Any]:
    """The rows' own values where they are few, as a condition or a date part may jump there."""
    if along.levels:
        return along.labels[:MOST_LEVELS]
    own = set(sample.values[along.name])
    if len(own) <= 2:
        return sorted(own)
    return sorted({*own, *along.grid(_FEWEST_POINTS)}) if len(own) <= points else along.grid(points)


def _averages(saved: Saved, rows: Dataset, along: Input, settings: list[Any]) -> Band:
    """The table has a row for each setting and, within that, for each class."""
    table = average_predictions(saved, rows, along.name, settings)
    columns = (
        np.array(table.column(name), dtype=float) for name in ("estimate", "ci_low", "ci_high")
    )
    return Band._make(column.reshape(len(settings), -1) for column in columns)


def _draw(axes: Any, along: Input, x: list[Any], bands: Band) -> Iterator[Any]:
    count = bands.mean.shape[1]
    for column, colour in enumerate(palette(count)):
        band = bands.column(column)
        if along.levels:
            yield draw_levels(axes, lane(column, count).shift, band, colour)
        else:
            yield draw_curve(axes, x, band, colour)


def _draw_rug(axes: Any, values: list[float]) -> None:
    """It shows where a curve has rows to rest on."""
    x, step = np.unique(values), np.ptp(values) / _RUG_TICKS or 1.0
    x = x[np.unique(x // step, return_index=True)[1]]  # one tick in each step
    axes.vlines(
        x, 0, 0.025, transform=axes.get_xaxis_transform(), color=GREY, linewidth=0.5, alpha=0.5
    )


def _remarks(
    saved: Saved, sample: Sample, shown: list[Input], bands: list[Band], hidden: int
) -> Iterator[str]:
    yield "The average prediction if every row had that value, with its other inputs as they are."
    if saved.predictor.covariance is not None:
        yield f"Intervals: {level_name(saved)} confidence."
    if not all(along.levels for along in shown):
        yield "Ticks on the floor mark the rows' own values."
    if saved.report.weights in sample.values:
        yield f"Rows are weighted by {saved.report.weights}."
    if any(np.isnan(band.mean).any() for band in bands):
        yield "Where there is a gap, the model cannot estimate the average."
    if separated := saved.predictor.columns.separated_names:
        yield f"A level with only one outcome has no average: {listed(separated, 4)}."
    if hidden:
        yield f"Not shown: {counted(hidden, 'more input')}."
    yield from map(crowding_remark, shown)
    yield from sample.remarks
