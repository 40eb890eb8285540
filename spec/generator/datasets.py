"""Small made-up tables for whole fits, and the design columns that their terms' names stand for."""

from decimal import Decimal
from math import prod
from typing import Any

from .arithmetic import ONE, Columns
from .tables import whole

Data = dict[str, list[Any]]


def houses(rows: int = 36, seed: int = 1) -> Data:
    area, age, noise, luck = (_whole(rows, seed + i, 100) for i in range(4))
    town = ["cab"[i % 3] for i in range(rows)]
    price = [
        (900 + 31 * a - 12 * b + 9 * e + (400 + 7 * a) * (t == "b")) / 10
        for a, b, e, t in zip(area, age, noise, town)
    ]
    return {
        "price": price,
        "area": [(300 + 13 * a) / 10 for a in area],
        "age": [b + 1 for b in age],
        "noise": _whole(rows, seed + 4, 100),
        "town": town,
        "lift": ["yes" if i % 4 < 2 else "no" for i in range(rows)],
        "weight": [(1 + w) / 10 for w in _whole(rows, seed + 5, 30)],
        "sold": [int(a - b + 2 * e > 100) for a, b, e in zip(area, age, luck)],
    }


def curve(low: float, span: float, rows: int = 40) -> Data:
    """A bump with noise, over x from `low` to `low + span`."""
    places, noise = _whole(rows, 11, 1000), _whole(rows, 12, 100)
    bump = [(10**9 // (40_000 + (p - 400) ** 2) + e) / 1000 for p, e in zip(places, noise)]
    return {"x": [low + span * p / 1000 for p in places], "y": bump}


def shops(rows: int = 135, count: int = 45) -> Data:
    x, noise = _whole(rows, 13, 100), _whole(rows, 14, 50)
    y = [(3 * a + e + 11 * (i % count % 7)) / 10 for i, (a, e) in enumerate(zip(x, noise))]
    return {"y": y, "x": x, "shop": [f"s{i % count:02}" for i in range(rows)]}


def picked(data: Data, *names: str) -> Data:
    return {name: list(data[name]) for name in names}


def term_columns(data: Data, terms: list[str]) -> Columns:
    rows = [dict(zip(data, values)) for values in zip(*data.values())]
    return [
        [prod((_factor(row, part) for part in term.split(":")), start=ONE) for row in rows]
        for term in terms
    ]


def _factor(row: dict[str, Any], part: str) -> Decimal:
    if part == "(Intercept)":
        return ONE
    if part.endswith("]"):
        name, level = part[:-1].split("[")
        return Decimal(row[name] == level)
    if part.endswith(")"):
        function, name = part[:-1].split("(")
        return {"log": Decimal.ln, "sqrt": Decimal.sqrt}[function](Decimal(row[name]))
    name, _, power = part.partition("^")
    return Decimal(row[name]) ** int(power or 1)


def _whole(rows: int, seed: int, count: int) -> list[int]:
    return list(map(int, whole(rows, 1, seed, 0, count).columns[0]))
