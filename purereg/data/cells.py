"""One cell of text as a plain number or a truth value, and one number as a label."""

import math
import re
from collections.abc import Container
from decimal import Decimal, InvalidOperation
from functools import lru_cache

# Besides "." and ",", a table's decimal mark can be undecided when its first rows show none.
EITHER = "either"
EITHER_IN_SEMICOLONS = "either;"

TRUTH_VALUES = {"True": 1.0, "TRUE": 1.0, "true": 1.0, "False": 0.0, "FALSE": 0.0, "false": 0.0}

_GROUPED = r"[-+−]?[1-9]\d{0,2}%s\d{3}"


def is_grouped(text: str, mark: str) -> bool:
    """Whether the mark could be separating thousands, as in 1,234."""
    return re.fullmatch(_GROUPED % re.escape(mark), text) is not None


def to_number(text: str, decimal: str = ".") -> float | None:
    if "_" in text:  # Python alone reads 1_000
        return None
    if decimal != ".":
        if decimal == "," and "." in text:
            return None
        if decimal != "," and "," in text and is_grouped(text, ","):
            return None
        if decimal == EITHER_IN_SEMICOLONS and is_grouped(text, "."):
            return None
        text = text.replace(",", ".")
    try:
        return float(text.replace("−", "-"))
    except ValueError:
        return None


def plain_numbers(
    texts: list[str], decimal: str, markers: Container[str] = (), underscores: bool = True
) -> list[float] | None:
    """The quick way for a column. None unless it holds only markers and what `float` reads.

    `underscores` says whether a cell may hold one.
    """
    plain = _as_python_writes(texts, decimal, underscores)
    if plain is None:
        return None
    try:
        return list(map(float, plain))
    except ValueError:
        pass
    try:
        return [math.nan if t in markers else float(p) for t, p in zip(texts, plain)]
    except ValueError:
        return None


def _as_python_writes(texts: list[str], decimal: str, underscores: bool) -> list[str] | None:
    """The cells with decimal points. None if `float` might read one that it should not."""
    point_is_decimal = decimal in (".", EITHER)
    if point_is_decimal and not underscores:
        return texts
    joined = "\0".join(texts)
    if "_" in joined or ("." in joined and not point_is_decimal):
        return None
    if decimal == "," and joined.count("\0") == len(texts) - 1:
        return joined.replace(",", ".").split("\0")
    return texts


def is_number(text: str, decimal: str = ".") -> bool:
    """Words such as Nan and Infinity, which Python reads as floats, are not counted."""
    if text[:1].isalpha():  # as in most labels, where `float` would be slow to fail
        return False
    value = to_number(text, decimal)
    return value is not None and (math.isfinite(value) or text[-1].isdigit())


@lru_cache(maxsize=1 << 14)
def exact_value(label: str) -> Decimal | None:
    """A label's value. Long identifiers stay distinct, as they would not in a float."""
    try:
        return Decimal(label.replace("−", "-")) if is_number(label) else None
    except InvalidOperation:
        return None


def number_label(value: float) -> str:
    return "" if value != value else repr(value + 0).removesuffix(".0")
