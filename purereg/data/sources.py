"""From whatever a user passes as data to a source."""

import io
import os
import sys
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from purereg.algebra import Matrix
from purereg.data.chunk import Source
from purereg.data.format import Format
from purereg.data.text.file import TextFile
from purereg.data.text.source import TextSource
from purereg.data.text.stream import TextStream, spooled, utf8_or
from purereg.errors import PureregError, UsageError, one_line, option

if TYPE_CHECKING:
    from purereg.data.arrays import Inputs

_PARQUET, _WORKBOOK = (".parquet", ".pq"), (".xlsx", ".xlsm")
_TEXT_OPTIONS = set(Format._fields) - {"sheet"}
_SHEET_OPTIONS = set(Format._fields) - {"delimiter", "decimal", "encoding"}


def open_source(data: Any, given: Format, expected: Sequence[str]) -> Source:
    """`expected` are the names of the columns that will be asked for, as far as they are known."""
    if isinstance(data, Source):
        return data
    _check_format(given, data)
    if _is_files(data):
        names = _names_of(data)
        source = _open_files(names, given, expected)
        source.files = list(map(os.path.abspath, names))
        return source
    if _is_stream(data):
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
    if (
        isinstance(data, list | tuple | Matrix)
        or hasattr(type(data), "__dlpack__")
        or _is_scipy(data)
    ):
        return array_source(data, {})
    from purereg.data.frames import FrameSource

    return FrameSource(data)


def array_source(inputs: Any, extras: dict[str, Any]) -> "Inputs":
    """Columns x1, x2, ... with named columns beside them."""
    if is_dask(inputs):
        from purereg.data.collections import DaskArray

        return DaskArray(inputs, extras)
    from purereg.data.arrays import ArraySource, NamedArray

    if _is_scipy(inputs.values if isinstance(inputs, NamedArray) else inputs):
        from purereg.data.sparse import SparseSource

        return SparseSource(inputs, extras)
    return ArraySource(inputs, extras)


def _is_scipy(data: Any) -> bool:
    """Whether it is one of SciPy's sparse matrices or arrays."""
    sparse = sys.modules.get("scipy.sparse")
    return sparse is not None and bool(sparse.issparse(data))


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
    from purereg.forks import where_polars_runs

    text, notes = where_polars_runs(read_sheet, name, os.path.abspath(name), given.sheet)
    stream = spooled(io.BytesIO(text), one_line(name), None)
    file = TextFile(stream, given._replace(delimiter=",", decimal="."), expected)
    file.notes[:0] = notes
    return file


def shared_format(given: Format, *inputs: Any) -> list[Format]:
    """For each input of one call, the options that it can use, and any that none of them can."""
    usable = list(map(_usable_options, inputs))
    used = set().union(*usable)
    return [given._replace(**dict.fromkeys(used - own)) for own in usable]


def _check_format(given: Format, data: Any) -> None:
    named = {name for name, value in zip(given._fields, given) if value is not None}
    if named and (unusable := named - _usable_options(data)):
        name = min(unusable)
        needed = "a workbook" if name == "sheet" else "a text file"
        raise UsageError(f"{option(name)} is for {needed}, and this data is none.")


def _usable_options(data: Any) -> set[str]:
    if not _is_files(data):
        return set(_TEXT_OPTIONS if _is_stream(data) else ())
    usable: set[str] = set()
    for name in map(str.lower, _names_of(data)):
        if not name.endswith(_PARQUET):
            usable |= _SHEET_OPTIONS if name.endswith(_WORKBOOK) else _TEXT_OPTIONS
    return usable


def _is_files(data: Any) -> bool:
    first = data[0] if isinstance(data, list | tuple) and len(data) > 0 else data
    return isinstance(first, str | os.PathLike)


def _names_of(files: Any) -> list[str]:
    patterns = files if isinstance(files, list | tuple) else [files]
    return [name for pattern in patterns for name in file_names(pattern)]


def _is_stream(data: Any) -> bool:
    is_table = hasattr(type(data), "columns") or hasattr(data, "dtype")
    return not is_table and hasattr(data, "read")


def _stream(name: str, given: Format) -> TextStream:
    encoding = utf8_or(given.encoding)
    if name == "-":
        return _copied(getattr(sys.stdin, "buffer", sys.stdin), "standard input", encoding)
    if os.path.isdir(name):
        pattern = one_line(os.path.join(name, "*.csv"))
        raise PureregError(f"{one_line(name)} is a folder. For the files in it, pass '{pattern}'.")
    stream = TextStream(one_line(name), os.path.realpath(name), encoding)
    if os.path.isfile(name) and os.path.isfile(stream.path):
        return stream._replace(zipped=name.lower().endswith(".gz"))
    with TextStream(stream.name, name).opened() as pipe:
        return spooled(pipe, stream.name, encoding)


def _copied(file: Any, name: str, encoding: str | None) -> TextStream:
    if file is None or getattr(file, "closed", False):
        raise PureregError(f"Cannot read {name.lower()}: it is closed.")
    return spooled(file, name, encoding)
