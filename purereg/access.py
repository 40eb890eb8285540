"""How one call reaches its data: the file's format, the backend, and where the work runs."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from operator import attrgetter
from typing import TYPE_CHECKING, Any, NamedTuple, cast

from purereg.algebra import PYTHON, Backend
from purereg.data.chunk import Request, Source
from purereg.data.format import Format
from purereg.data.kinds import for_new_data
from purereg.data.sources import array_source, open_source
from purereg.design.design import Design
from purereg.design.sides import Side
from purereg.errors import UsageError, one_line, quoted
from purereg.execution.dataset import Dataset
from purereg.execution.shard import Holdout, Preparation
from purereg.formula.nodes import CONSTANTS, as_typed
from purereg.options import ACCESS, CoreOptions
from purereg.plugins import AUTO, get_backend
from purereg.threads import thread_limit

if TYPE_CHECKING:
    from purereg.data.arrays import Inputs
    from purereg.design.where import Where


_of_format = attrgetter(*Format._fields)


class Access(NamedTuple):
    backend: Backend
    format: Format
    cells: Request  # the markers of missing values, the format of dates, and the rows to use
    cores: CoreOptions
    automatic: bool = False  # `for_data` is to choose the backend
    device: str | None = None
    notes: tuple[str, ...] = ()

    @classmethod
    def of(cls, given: dict[str, Any], default: Backend | None = None) -> Access:
        reading, (backend, device), cores = ACCESS.grouped(given)
        if backend is None and default is not None:
            backend = default if device is None else default.name
        text = Format._make(_of_format(reading))
        where = None if reading.where is None else _parsed(reading.where)
        cells = Request({}, _markers(reading.na), reading.date_format, where=where)
        access = cls(get_backend(backend, device), text.checked(), cells, cores)
        if access.backend is AUTO or backend == "auto":
            return access._replace(backend=PYTHON, automatic=True, device=device)
        return access

    def for_data(self, data: Any) -> Access:
        """With the backend that suits this data, if the caller left the choice open."""
        if not self.automatic:
            return self
        from purereg.execution.auto import automatic_backend

        backend, note = automatic_backend(data, self.device)
        return self._replace(backend=backend, automatic=False, notes=(note,))

    @contextmanager
    def opened(self, data: Any, expected: Sequence[str]) -> Iterator[Source]:
        tested = self.cells.where.condition.columns() if self.cells.where else []
        named = dict.fromkeys([*expected, *(name for name in tested if name not in CONSTANTS)])
        source = open_source(data, self.format, [name for name in named if name])
        try:
            if self.notes:
                source.notes = [*source.notes, *self.notes]
            with thread_limit(self.cores.jobs):
                if self.cores.scheduler is None:
                    yield source
                    return
                from purereg.execution.cluster import connected

                with connected(self.cores.scheduler) as source.scheduler:
                    yield source
        finally:
            source.close()


def _parsed(condition: str) -> Where:
    from purereg.design.where import Where
    from purereg.formula.parser import parse_condition

    return Where(parse_condition(condition))


def _markers(na: Any) -> tuple[str, ...] | None:
    if na is None:
        return None
    several = isinstance(na, Iterable) and not isinstance(na, str)
    return tuple(map(str, na)) if several else (str(na),)


def _as_fitted(design: Design, source: Source, where: Where | None) -> Where | None:
    """With the condition that chose the fitted rows too, if the data has its columns."""
    fitted: Where | None = design.request.where
    if fitted and not _lacking(fitted, source):
        return fitted.both(where)
    return where


def unapplied_condition(design: Design, source: Source) -> Iterator[str]:
    """A note, if the data cannot tell which rows meet the fit's condition."""
    fitted = design.request.where
    if fitted and (names := _lacking(fitted, source)):
        yield (
            f"The fit's condition {one_line(fitted.condition.written(as_typed))} is not applied, "
            f"as the data has no column {quoted(names[0])}."
        )


def _lacking(where: Where, source: Source) -> list[str]:
    return [name for name in where.condition.columns() if name not in source.header]


def _check_sides(design: Design, arrays: Source, names: list[str]) -> None:
    for side, name in design.sides.items():
        if name in names and name not in arrays.header:
            raise UsageError(
                f"The model was fitted with {side.value}, so these rows need theirs. "
                f"Pass them as {side.value}=, or pass a table that has {quoted(name)}."
            )


@contextmanager
def reading(
    design: Design,
    data: Any,
    access: Access,
    y: Any = None,
    *,
    labelled: bool = False,
    weighted: bool | None = False,
    verbatim: Sequence[str] = (),
    by_column: bool = False,
    split: Holdout | None = None,
) -> Iterator[Dataset]:
    """New data, read as the model's own was.

    `labelled` rows have their response, and their weights if the data does. `weighted` ones must
    have weights, and with None there, they have them if the data does. `verbatim` columns also come
    as text. `by_column` keeps an array's columns apart. With the model's `split`, the rows stand
    for those that it was fitted on.
    """
    access, names = access.for_data(data), list(design.inputs)
    if labelled:
        names += [*design.response_columns, *filter(None, [design.sides.get(Side.TRIALS)])]
    if y is not None:
        data = array_source(data, {design.response_columns[0]: y})
    with access.opened(data, [*names, *verbatim]) as source:
        weights_if_any = labelled or weighted is None
        if design.weights and (weighted or (weights_if_any and design.weights in source.header)):
            names.append(design.weights)
        where: Where | None = access.cells.where
        if split is not None:
            where = _as_fitted(design, source, where)
            groups = design.sides.get(Side.FOLD_BY)
            if groups and (split.shares or groups in source.header):
                names.append(groups)
        if source.input_names:
            if design.by_position:
                cast("Inputs", source).match(design.inputs)
            if labelled:
                _check_sides(design, source, names)
            is_plain = not by_column and access.cells.na is None and where is None
            source.whole = is_plain and design.reads_straight(source.input_names)
        where = where and where.looked_up(source.header, names)
        source.select([*names, *verbatim, *(where.own if where else ())])
        request = design.reading(names)._replace(verbatim=tuple(verbatim))
        if access.cells.na is not None:
            request = request._replace(na=(*(request.na or ()), *access.cells.na))
        request = request._replace(date_format=access.cells.date_format or request.date_format)
        request = for_new_data(request, source)
        request = where.added_to(request, source) if where else request
        preparation = Preparation(design, request, access.backend, split or Holdout())
        with Dataset(source, preparation) as dataset:
            yield dataset
