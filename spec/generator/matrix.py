"""Cases for the operations of Matrix."""

from collections.abc import Iterator
from decimal import Decimal
from typing import Any

from .arithmetic import U, sizes, total
from .cases import EVERY, LISTS, Case, case
from .elementwise import expected
from .outputs import equals, exactly, numbers, relative
from .sums import FAST
from .systems import WHOLE_GRAM, matrix_product, solution
from .tables import INF, NAN, Table, column, drawn, empty, from_rows, integers

_A, _B = integers(4, 3, 1), integers(4, 3, 2)


def cases() -> Iterator[Case]:
    yield from _construction()
    yield from _indexing()
    for name, a in {"whole": _A, "no-rows": empty(0, 2), "no-columns": empty(2, 0)}.items():
        rows = [[xs[i] for xs in a.columns] for i in range(a.height)]
        yield case("Matrix.transpose", name, {"a": a}, {"result": exactly(rows, a.width)}, EVERY)
        entries = [x for xs in a.exact for x in xs]
        outputs = {
            "rows": equals(rows),
            "columns": equals(a.columns),
            "length": equals(a.height),
            "diagonal": equals([a.columns[j][j] for j in range(min(a.height, a.width))]),
            "sum": numbers([[total(entries)]], [[len(entries) * U * total(sizes(entries))]], 1),
        }
        yield case("Matrix.read", name, {"a": a}, outputs, EVERY)
    yield from _arithmetic()
    yield from _systems()
    pairs = {
        "same": (_A, _A, True),
        "one-bit-apart": (column(1, 2), column(1, 2 + 2**-51), False),
        "transposed": (column(1, 2), from_rows([1, 2]), False),
        "empty-of-another-height": (empty(2, 0), empty(3, 0), False),
    }
    for name, (a, b, same) in pairs.items():
        yield case("Matrix.equal", name, {"a": a, "b": b}, {"result": equals(same)})
    yield _normalized("whole", _A)
    yield _normalized("constant-column", from_rows([0.1, 1], [0.1, 2], [0.1, 6]))
    yield _normalized("one-row", from_rows([3, 4]))
    for name, a in {
        "nan": column(1, NAN),
        "infinity": column(INF, 1),
        "empty": empty(0, 2),
    }.items():
        yield case("Matrix.normalize", name, {"a": a}, "data")


def _construction() -> Iterator[Case]:
    made: dict[str, tuple[dict[str, Any], list[list[float]], int]] = {
        "rows": ({"values": [[1, 2, 3], [4, 5, 6.5]]}, [[1, 4], [2, 5], [3, 6.5]], 2),
        "flat-list": ({"values": [1, 2, 3]}, [[1, 2, 3]], 3),
        "missing-entry": ({"values": [[1, None], [3, 4]]}, [[1, 3], [NAN, 4]], 2),
        "nothing": ({"values": []}, [], 0),
        "empty-rows": ({"values": [[], []]}, [], 2),
        "identity": ({"identity": [3]}, [[1, 0, 0], [0, 1, 0], [0, 0, 1]], 3),
        "zeros": ({"zeros": [2, 3]}, [[0, 0]] * 3, 2),
        "full": ({"full": [3, 2, 0.1]}, [[0.1] * 3] * 2, 3),
    }
    for name, (arguments, columns, height) in made.items():
        yield case("Matrix.new", name, arguments, {"result": exactly(columns, height)}, LISTS)
    yield case("Matrix.new", "ragged", {"values": [[1, 2], [3]]}, "shape", LISTS)
    yield case("Matrix.new", "text", {"values": [[1, "two"]]}, "data", LISTS)


def _indexing() -> Iterator[Case]:
    every: dict[str, int] = {}
    keys: dict[str, tuple[Any, Any]] = {
        "slices": ({"start": 1, "stop": 3}, {"start": 1}),
        "backwards": ({"step": -1}, {"step": -2}),
        "lists": ([3, 0, 3], [2, 0]),
        "one-column": (every, -1),
        "one-row": (2, every),
        "no-rows": ({"stop": 0}, every),
        "no-columns": (every, []),
    }
    for name, (rows, columns) in keys.items():
        down, across = _picked(rows, _A.height), _picked(columns, _A.width)
        result = exactly([[_A.columns[j][i] for i in down] for j in across], len(down))
        arguments = {"a": _A, "rows": rows, "columns": columns}
        yield case("Matrix.index", name, arguments, {"result": result}, EVERY)
    entry = {"result": equals(_A.columns[1][3])}
    yield case("Matrix.index", "entry", {"a": _A, "rows": -1, "columns": 1}, entry, EVERY)
    row = {"result": equals([xs[2] for xs in _A.columns])}
    yield case("Matrix.index", "row-as-list", {"a": _A, "rows": 2}, row)
    yield case("Matrix.index", "past-the-end", {"a": _A, "rows": 4, "columns": 0}, "index")
    yield case("Matrix.index", "before-the-start", {"a": _A, "rows": 0, "columns": -4}, "index")


def _picked(key: Any, size: int) -> list[int]:
    if isinstance(key, dict):
        return list(range(size))[key.get("start") : key.get("stop") : key.get("step")]
    return key if isinstance(key, list) else [key]


def _arithmetic() -> Iterator[Case]:
    operands: list[tuple[str, str, Table | float, Table | float | None]] = [
        *((name, "matrices", _A, _B) for name in ("add", "subtract", "multiply", "divide")),
        *((name, "number-first", 0.3, _A) for name in ("add", "subtract", "multiply", "divide")),
        ("power", "number", _A, 2.0),
        ("subtract", "row", _A, integers(1, 3, 3)),
        ("divide", "column", _A, integers(4, 1, 4)),
        ("multiply", "column-by-row", integers(4, 1, 5), integers(1, 3, 6)),
        ("negative", "matrix", _A, None),
        ("abs", "matrix", column(-2, 0, 3), None),
        ("sqrt", "by-name", _A, None),
        ("less", "by-name", _A, _B),
    ]
    for operation, name, a, b in operands:
        result = {"result": expected(operation, a if isinstance(a, Table) else column(a), b)}
        arguments = {"operation": operation, "a": a, "b": b}
        yield case("Matrix.arithmetic", f"{operation}-{name}", arguments, result, EVERY)
    misfits = {
        "other-shape": (_A, drawn(3, 4, 7)),
        "column-and-row": (column(1, 2), drawn(1, 2, 8)),
    }
    for name, (a, b) in misfits.items():
        yield case("Matrix.arithmetic", name, {"operation": "subtract", "a": a, "b": b}, "shape")


def _systems() -> Iterator[Case]:
    b = integers(3, 2, 9)
    yield case(
        "Matrix.matmul", "whole", {"a": _A, "b": b}, {"result": matrix_product(_A, b)}, EVERY
    )
    yield case("Matrix.matmul", "other-shape", {"a": _A, "b": _B}, "shape")
    result = {"result": solution(WHOLE_GRAM, b)}
    yield case("Matrix.solve", "whole", {"a": WHOLE_GRAM, "b": b}, result, EVERY)
    # Scaling by powers of two adds no error, so this is as accurate as [[2, 1], [1, 3]] is.
    unlike = {"a": from_rows([2 * 2.0**-80, 1], [2.0**-80, 3]), "b": column(3, 4)}
    result = {"result": relative([Decimal(2**80), Decimal(1)], 32 * U)}
    yield case("Matrix.solve", "unlike-units", unlike, result)
    yield case("Matrix.solve", "not-square", {"a": _A, "b": _B}, "shape")
    yield case("Matrix.solve", "other-height", {"a": WHOLE_GRAM, "b": _A}, "shape")
    singular = {
        "singular": from_rows([1, 2, 3], [2, 4, 6], [1, 0, 1]),
        "singular-up-to-rounding": from_rows([0.1, 0.2, 0.3], [0.4, 0.5, 0.6], [0.7, 0.8, 0.9]),
    }
    for name, a in singular.items():
        yield case("Matrix.solve", name, {"a": a, "b": b}, "data")


def _normalized(name: str, a: Table) -> Case:
    means, ranges = [total(xs) / a.height for xs in a.exact], [max(x) - min(x) for x in a.exact]
    errors = [FAST * total(sizes(xs)) / a.height for xs in a.exact]
    values = [[(x - m) / r if r else r for x in xs] for xs, m, r in zip(a.exact, means, ranges)]
    within = [[e / r + 5 * U if r else r] * a.height for e, r in zip(errors, ranges)]
    outputs = {
        "normalized": numbers(values, within, a.height),
        "means": numbers([means], [errors], a.width),
        "ranges": exactly([list(map(float, ranges))], a.width),
    }
    return case("Matrix.normalize", name, {"a": a}, outputs, EVERY)
