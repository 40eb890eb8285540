"""How one call reaches its data: the file's format, the backend, and where the work runs."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple, TypedDict

from purereg.algebra import Backend
from purereg.data.chunk import Source
from purereg.data.format import Format
from purereg.data.sources import array_source, open_source
from purereg.errors import ShapeError, UsageError, counted
from purereg.execution.dataset import Dataset
from purereg.execution.feed import Recipe
from purereg.options import check_value, markers
from purereg.plugins import get_backend
from purereg.results.predictor import Predictor
from purereg.threads import thread_limit


class AccessOptions(TypedDict, total=False):
    """The keywords that every method that reads data takes."""

    backend: str | Backend | None
    device: str | None
    jobs: int | None
    scheduler: Any
    delimiter: str | None
    decimal: str | None
    thousands: str | None
    encoding: str | None
    skip: int | None
    skip_lines: Any
    header: bool | None
    sheet: str | None
    na: Any
    date_format: str | None


class Access(NamedTuple):
    backend: Backend
    format: Format = Format()
    jobs: int | None = None
    scheduler: Any = None
    na: tuple[str, ...] | None = None
    date_format: str | None = None

    @classmethod
    def of(cls, given: AccessOptions, default: Backend | None = None) -> "Access":
        for name in given.keys() - AccessOptions.__annotations__.keys():
            raise UsageError(f"There is no option '{name}' here.")
        backend, device, jobs = given.get("backend"), given.get("device"), given.get("jobs")
        check_value("jobs", jobs)
        if backend is None and default is not None:
            backend = default if device is None else default.name
        text = Format._make(map(given.get, Format._fields)).checked()
        cells = markers(given.get("na")), given.get("date_format")
        return cls(get_backend(backend, device), text, jobs, given.get("scheduler"), *cells)

    @contextmanager
    def opened(self, data: Any, expected: Sequence[str]) -> Iterator[Source]:
        source = open_source(data, self.format, expected)
        try:
            with thread_limit(self.jobs):
                if self.scheduler is None:
                    yield source
                    return
                from purereg.execution.cluster import connected

                with connected(self.scheduler) as source.scheduler:
                    yield source
        finally:
            source.close()


@contextmanager
def reading(
    predictor: Predictor, data: Any, access: Access, y: Any = None, labelled: bool = False,
    weighted: bool = False, verbatim: Sequence[str] = (), by_column: bool = False,
) -> Iterator[Dataset]:  # fmt: skip
    """New data, read as the model's own was. Labelled rows have their weights if the data does."""
    design = predictor.design
    names = [*design.inputs, *(design.response_columns if labelled else ())]
    if y is not None:
        data = array_source(data, {design.response_columns[0]: y})
    with access.opened(data, [*names, *verbatim]) as source:
        if design.weights and (weighted or (labelled and design.weights in source.header)):
            names.append(design.weights)
        if source.input_names and design.inputs == [f"x{j + 1}" for j in range(len(design.inputs))]:
            if len(source.input_names) != len(design.inputs) and design.response_columns == ["y"]:
                raise ShapeError(
                    f"X has {counted(len(source.input_names), 'column')}, and the model has "
                    f"{counted(len(design.inputs), 'input')}. Pass a list of rows, even for one "
                    "row."
                )
            source.whole = not by_column and design.reads_straight(source.input_names)
        source.select([*names, *verbatim])
        request = design.reading(names)._replace(verbatim=tuple(verbatim))
        if access.na is not None:
            request, source.whole = request._replace(na=(*(request.na or ()), *access.na)), False
        request = request._replace(date_format=access.date_format or request.date_format)
        with Dataset(source, Recipe(design, request, access.backend)) as dataset:
            yield dataset
