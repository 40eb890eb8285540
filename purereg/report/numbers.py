"""Numbers as people like to read them."""

from collections.abc import Callable, Sequence
from functools import partial


def readable(value: float | None, digits: int = 5) -> str:
    """To so many significant digits, with no exponent at everyday sizes."""
    if value is None:
        return "-"
    return f"{value:.0f}" if 10 ** (digits - 1) <= abs(value) < 1e9 else f"{value:.{digits}g}"


def significant(digits: int) -> Callable[[float | None], str]:
    return partial(readable, digits=digits)


def whole(value: int | None) -> str:
    return "-" if value is None else f"{value:,}"


def percentage(share: float | None) -> str:
    return f"{readable(100 * share, 4)}%" if share else readable(share)


def statistic(value: float | None) -> str:
    return f"{value:.2f}" if value is not None and abs(value) < 1e5 else readable(value, 4)


def p_value(value: float | None) -> str:
    if value is None:
        return "-"
    if value >= 1e-4:
        return f"{value:.4f}"
    return f"{value:.1e}" if value > 1e-300 else "<1e-300"


def linear_expression(parts: Sequence[tuple[str, float]], digits: int) -> str:
    """A sum of multiples of names. An empty name is the constant."""
    text = ""
    for name, multiple in parts:
        size = readable(abs(multiple), digits)
        product = name if name and size == "1" else " * ".join(filter(None, [size, name]))
        plus, minus = (" + ", " - ") if text else ("", "-")
        text += (minus if multiple < 0 else plus) + product
    return text or "0"
