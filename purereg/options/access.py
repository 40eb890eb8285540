"""How data is read, and where the work runs."""

from typing import Annotated, Any, NamedTuple

from purereg.options.declaration import (
    About,
    count,
)


class ReadingOptions(NamedTuple):
    """Reading"""

    delimiter: Annotated[str | None, About("The separator, or tab or space.", metavar="CHAR")] = (
        None
    )
    decimal: Annotated[str | None, About("The decimal mark: . or ,", metavar="CHAR")] = None
    thousands: Annotated[str | None, About("The thousands separator.", metavar="CHAR")] = None
    encoding: Annotated[
        str | None, About("Such as cp1252 or utf-16.  [default: utf-8]", metavar="NAME")
    ] = None
    skip: Annotated[int | None, About("Lines to skip at the top.", count(0), "N")] = None
    skip_lines: Annotated[Any, About("Lines to leave out. -1 is the last.", metavar="2,5-9,-1")] = (
        None
    )
    header: Annotated[bool | None, About("Whether the first row names the columns.")] = None
    sheet: Annotated[
        str | None, About("The workbook's sheet.  [default: the first with cells]", metavar="NAME")
    ] = None
    na: Annotated[Any, About("A marker of missing values.", metavar="TEXT", repeatable=True)] = None
    date_format: Annotated[
        str | None,
        About("How dates are written, such as %d/%m/%Y.  [default: ISO]", metavar="FORMAT"),
    ] = None
    where: Annotated[
        str | None, About("Use only the rows where this holds: 'age < 55'.", metavar="CONDITION")
    ] = None


class BackendOptions(NamedTuple):
    """Backend"""

    backend: Annotated[
        Any,
        About(
            "python, numpy, numba, torch, auto, or a plugin.  [default: PUREREG_BACKEND or python]",
            metavar="NAME",
        ),
    ] = None
    device: Annotated[
        str | None, About("Where torch computes: cpu, cuda, cuda:1, ...", metavar="NAME")
    ] = None


class CoreOptions(NamedTuple):
    """Cores"""

    jobs: Annotated[int | None, About("Cores to use.  [default: all]", count(1), "N")] = None
    scheduler: Annotated[Any, About("Run on this Dask cluster.", metavar="ADDRESS")] = None
