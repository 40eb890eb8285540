"""From whatever a user passes as data to a source."""

import io
import os
import sys
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from purereg.algebra import Matrix
from purereg.data.chunk import Source
from purereg.data.format import Format
from purereg.data.text.source import TextFile, TextSource
from purereg.data.text.stream import Stream, spooled, utf8_or
from purereg.errors import PureregError, UsageError, one_line, option
from purereg.forks import where_polars_runs

if TYPE_CHECKING:
    from purereg.data.arrays import Inputs

_PARQUET, _WORKBOOK = (".parquet", ".pq"), (".xlsx", ".xlsm")


def open_source(data: Any, given: Format, expected: Sequence[str]) -> Source:
    """`expected` are the names of the columns that will be asked for, as far as they are known."""
    if isinstance(data, Source):
        return data
    is_list = isinstance(data, list | tuple) and len(data) > 0
    if isinstance(data, str | os.PathLike) or (is_list and isinstance(data[0], str | os.PathLike)):
        names = [name for item in (data if is_list else [data]) for name in file_names(item)]
        source = _open_files(names, given, expected)
        source.files = list(map(os.path.abspath, names))
        return source
    _check_sheet(given, [])
    if hasattr(data, "read") and not (hasattr(data, "columns") or hasattr(data, "dtype")):
        stream = _copied(data, "The stream", utf8_or(given.encoding))
        return TextSource([TextFile(stream, given, expected)])
    return _open_object(data)


def _open_object(data: Any) -> Source:
    """Its readers are imported here, so that a run on files starts without them."""
    from purereg.data.memory import dict_source, records_source

    if hasattr(type(data), "dtype") and getattr(data.dtype, "names", None):
        return dict_source({name: data[name] for name in data.dtype.names})
    if isinstance(data, Mapping):
        return dict_source(data)
    if isinstance(data, list | tuple) and data and isinstance(data[0], Mapping):
        return records_source(data)
    if is_dask(data):
        from purereg.data.collections import DaskFrame

        return DaskFrame(data) if hasattr(type(data), "columns") else array_source(data, {})
    if isinstance(data, list | tuple | Matrix) or hasattr(type(data), "__dlpack__"):
        return array_source(data, {})
    from purereg.data.frames import FrameSource

    return FrameSource(data)


def array_source(inputs: Any, extras: dict[str, Any]) -> "Inputs":
    """Columns x1, x2, ... with named columns beside them."""
    if is_dask(inputs):
        from purereg.data.collections import DaskArray

        return DaskArray(inputs, extras)
    from purereg.data.arrays import ArraySource

    return ArraySource(inputs, extras)


def is_dask(data: Any) -> bool:
    return hasattr(type(data), "__dask_graph__")


def file_names(pattern: "str | os.PathLike[str]") -> list[str]:
    """The files that a name or a glob stands for."""
    name = os.fspath(pattern)
    if "\n" in name or "\0" in name:
        raise PureregError("This is text, not a file's name. Pass it as io.StringIO(text).")
    name = os.path.expanduser(name)
    if name == "-" or os.path.exists(name):
        return [name]
    import glob

    names = sorted(filter(os.path.isfile, glob.glob(name, recursive=True)))
    if not names:
        problem = "No file matches" if any(sign in name for sign in "*?") else "There is no file"
        raise PureregError(f"{problem} {one_line(name)}.")
    return names


def _open_files(names: list[str], given: Format, expected: Sequence[str]) -> Source:
    _check_sheet(given, names)
    tables = [name for name in names if name.lower().endswith(_PARQUET)]
    if not tables:
        return TextSource([_text_file(name, given, expected) for name in names])
    if len(tables) < len(names):
        raise PureregError("Parquet files cannot be read together with other files.")
    from purereg.data.parquet import ParquetFile, ParquetFiles

    return ParquetFiles([ParquetFile(one_line(name), os.path.abspath(name)) for name in names])


def _text_file(name: str, given: Format, expected: Sequence[str]) -> TextFile:
    if not name.lower().endswith(_WORKBOOK):
        return TextFile(_stream(name, given), given, expected)
    from purereg.data.workbook import read_sheet

    text, notes = where_polars_runs(read_sheet, name, os.path.abspath(name), given.sheet)
    stream = spooled(io.BytesIO(text), one_line(name), None)
    file = TextFile(stream, given._replace(delimiter=",", decimal="."), expected)
    file.notes[:0] = notes
    return file


def _check_sheet(given: Format, names: list[str]) -> None:
    if given.sheet is not None and not any(name.lower().endswith(_WORKBOOK) for name in names):
        raise UsageError(f"{option('sheet')} is for a workbook, and this data is none.")


def _stream(name: str, given: Format) -> Stream:
    encoding = utf8_or(given.encoding)
    if name == "-":
        return _copied(getattr(sys.stdin, "buffer", sys.stdin), "standard input", encoding)
    if os.path.isdir(name):
        pattern = one_line(os.path.join(name, "*.csv"))
        raise PureregError(f"{one_line(name)} is a folder. For the files in it, pass '{pattern}'.")
    stream = Stream(one_line(name), os.path.realpath(name), encoding)
    if os.path.isfile(name) and os.path.isfile(stream.path):
        return stream._replace(zipped=name.lower().endswith(".gz"))
    with Stream(stream.name, name).opened() as pipe:
        return spooled(pipe, stream.name, encoding)


def _copied(file: Any, name: str, encoding: str | None) -> Stream:
    if file is None or getattr(file, "closed", False):
        raise PureregError(f"Cannot read {name.lower()}: it is closed.")
    return spooled(file, name, encoding)
