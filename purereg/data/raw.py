"""Python's values and NumPy's arrays as raw columns: numbers, dates, categories or text."""

import math
from collections.abc import Sequence
from datetime import date, datetime, timedelta, timezone
from decimal import Decimal
from typing import Any

from purereg.algebra import Matrix
from purereg.data.cells import number_label
from purereg.data.chunk import Categories, Dates, RawColumn
from purereg.errors import PureregError, quoted
from purereg.limits import FIRST_INEXACT

_EPOCH, _DAY = datetime(1970, 1, 1, tzinfo=timezone.utc), timedelta(days=1)
_NONE = type(None)


def is_missing(value: Any) -> bool:
    """None, NaN, or the NaT and NA of NumPy and pandas, which equal nothing."""
    if value is None:
        return True
    equal = value == value
    return equal is not True and str(equal) in ("False", "<NA>", "--")


def cell_text(value: Any) -> str:
    """What a file would hold."""
    if type(value) is str:
        return value
    if is_missing(value):
        return ""
    if isinstance(value, timedelta):
        return repr(value / _DAY)
    return value.isoformat() if isinstance(value, date) else str(value)


def read_list(name: str, values: Sequence[Any], numeric: bool) -> RawColumn:
    """`numeric` says that numbers are wanted, and not labels."""
    types = set(map(type, values))
    if types == {str}:
        return list(values)
    if str in types:
        return list(map(cell_text, values))
    if not types <= {float, int, bool, _NONE}:
        values = list(map(_plain, values))
        types = set(map(type, values))
    if not numeric and all(map(is_missing, values)):
        return [""] * len(values)  # which says nothing of the column's kind
    if types <= {float, int, _NONE} or (numeric and types <= {float, int, bool, _NONE}):
        return _read_numbers(values, types, numeric)
    return _read_objects(name, values, types - {_NONE})


def read_array(array: Any, numeric: bool) -> RawColumn | None:
    """One dimension of a NumPy array or a tensor. None where its values are needed one by one."""
    kind = kind_of(array)
    if kind in "Mm":
        return read_times(array)
    if kind == "b" and not numeric:
        return Categories(Matrix(array), ["False", "True"])
    if kind in "bf" or (kind in "iu" and (numeric or are_exact(array))):
        return Matrix(array)
    return None


def read_times(times: Any) -> Dates | Matrix:
    """Dates count as days, and so do the durations between them."""
    days = Matrix(as_days(times))
    return Dates(days) if times.dtype.kind == "M" else days


def as_digits(raw: RawColumn) -> RawColumn:
    """Whole numbers as text, in which a format such as %Y%m%d can find dates."""
    if not isinstance(raw, Matrix):
        return raw
    texts = [number_label(float(value)) for value in raw.column()]
    return texts if all(text.isdecimal() for text in texts if text) else raw


def kind_of(array: Any) -> str:
    """NumPy's letter for the kind of an array's values, also for other libraries' arrays."""
    if getattr(array.dtype, "kind", "V") != "V" or hasattr(array, "__array_interface__"):
        return str(array.dtype.kind)
    words = {"bool": "b", "complex": "c", "int": "i"}
    return next((kind for word, kind in words.items() if word in str(array.dtype)), "f")


def are_exact(integers: Any) -> bool:
    """Whether floats keep all these whole numbers apart."""
    return not ((integers >= FIRST_INEXACT) | (integers <= -FIRST_INEXACT)).any()


def as_days(times: Any) -> Any:
    """NumPy's durations in days, or its dates in days since 1970."""
    import numpy

    spans = times.astype(f"{times.dtype.kind}8[us]").view("m8[us]")
    return spans / numpy.timedelta64(1, "D")


def _plain(value: Any) -> Any:
    """None for what is missing, and Python's own types for numbers and NumPy's dates."""
    if type(value).__name__ in ("datetime64", "timedelta64"):
        value = value.astype(f"{value.dtype.kind}8[us]")
    if hasattr(value, "tolist"):  # iterating over an array or a tensor gives these
        value = value.tolist()
    if is_missing(value):
        return None
    if isinstance(value, timedelta):
        return value / _DAY
    if isinstance(value, Decimal):
        return float(value) if abs(value) < FIRST_INEXACT else value
    return value


def _read_numbers(values: Sequence[Any], types: set[type], numeric: bool) -> RawColumn:
    """Where labels may be wanted, whole numbers that floats would merge become text."""
    filled = [math.nan if v is None else v for v in values] if _NONE in types else values
    try:
        floats = list(map(float, filled))
    except OverflowError:
        return list(map(cell_text, values))
    if not numeric and int in types and any(abs(value) >= FIRST_INEXACT for value in floats):
        return list(map(cell_text, values))
    return Matrix.from_columns([floats])


def _read_objects(name: str, values: Sequence[Any], types: set[type]) -> RawColumn:
    for odd in types:
        if issubclass(odd, list | dict | set | complex):
            raise PureregError(
                f"Column {quoted(name)} holds values of the type {odd.__name__}, which are neither "
                "numbers, dates nor categories. Convert it, or leave it out of the formula."
            )
    if all(issubclass(found, date) for found in types):
        return Dates(Matrix([math.nan if value is None else _days(value) for value in values]))
    return list(map(cell_text, values))


def _days(day: date) -> float:
    moment = day if isinstance(day, datetime) else datetime(day.year, day.month, day.day)
    return ((moment if moment.tzinfo else moment.replace(tzinfo=timezone.utc)) - _EPOCH) / _DAY
