"""Cases that are called again, from threads and after pickling (SPEC.md, section 6.5)."""

from collections.abc import Iterator
from typing import Any

from . import samples
from .cases import Case
from .descent import descend_case, sweep_case
from .elementwise import elementwise_case
from .fits import logistic_fit_case
from .large_systems import dominant, positive_definite
from .samples import Sample
from .systems import factor_case, matmul_case, solve_case
from .tables import INF, NAN, Table, drawn, encoded, patched

SMALL_TRIALS = {"again": ("lists", "row-major"), "threads": ("own", "lists"), "pickled": ("own",)}
LARGE_TRIALS = {"again": ("lists", "row-major"), "threads": ("own",)}
_OTHER_SEED = 1000


def cases() -> Iterator[Case]:
    for vector in _kernels("short", 133, 5, 5):
        yield tried(vector, SMALL_TRIALS, each_argument=True)
    # A cache or a buffer often serves only the inputs that are large enough to pay for it.
    for vector in _kernels("long", 70_001, 2, 131):
        yield tried(vector, LARGE_TRIALS, each_argument=False)
    # Settings that silence warnings belong to one thread.
    x = drawn(9, 3, 1, patches=[(0, 0, INF), (1, 0, -INF), (2, 1, NAN)])
    spoiled = Sample("non-finite-on-threads", x, ())
    for vector in (*samples.rowwise(spoiled), *samples.cross_products(spoiled)):
        yield tried(vector, {"threads": ("own",)}, each_argument=False)
    logarithm = elementwise_case("log", spoiled.name, x, None, ())
    yield tried(logarithm, {"threads": ("own",)}, each_argument=False)
    terms = "(Intercept) area town[b] town[c]"
    in_worker = logistic_fit_case("in-a-worker", "area + town", terms, {})
    yield in_worker | {"layouts": (), "trials": {"process": ("lists",)}}


def _kernels(name: str, height: int, width: int, size: int) -> Iterator[Case]:
    sample = Sample(name, drawn(height, width, 6), ())
    yield from samples.rowwise(sample)
    yield from samples.weighted_cross_products(sample)
    yield from samples.on_columns(name, height, ())
    square, problem, start = drawn(size, size, 2), dominant(size), drawn(size, 1, 3)
    yield matmul_case(f"{name}-square", square, drawn(size, size, 4), ())
    yield solve_case(name, problem.gram, drawn(size, 2, 5), ())
    yield factor_case(name, positive_definite(size), ())
    yield descend_case(name, problem, 0.5 / size, 3, anchor=start, layouts=())
    yield sweep_case(name, problem, 2, 0.0, start, ())


def tried(vector: Case, trials: dict[str, Any], each_argument: bool) -> Case:
    """The decoys differ in one entry, then in one argument at a time, and last in all."""
    arguments = vector["arguments"]
    others = {name: _other(encoded(value)) for name, value in arguments.items()}
    others = {name: other for name, other in others.items() if other != encoded(arguments[name])}
    name, first = next(item for item in arguments.items() if item[0] != "operation")
    # First, because a cache by content would go on giving the right answer once it had seen it.
    decoys = [{name: _nudged(first) if isinstance(first, Table) else [_nudged(first[0])]}]
    if each_argument and len(others) > 1:
        decoys += [{name: other} for name, other in others.items()]
    return vector | {"trials": trials, "decoys": [*decoys, others]}


def _other(value: Any) -> Any:
    """Another argument of the same kind and shape."""
    if isinstance(value, list):
        return list(map(_other, value))
    if isinstance(value, float):
        return value / 2
    if not isinstance(value, dict):
        return value
    if "list" in value:
        return {"list": _other(value["list"])}
    return value | {"seed": value["seed"] + _OTHER_SEED}


def _nudged(table: Table) -> Table:
    """One entry on the diagonal, or as near as can be, that a sparse fingerprint would miss."""
    row = table.height // 3 | 1
    place = min(row, table.width - 1)
    value = table.columns[place][row]
    return patched(table, [(row, place, 0.0 if table.width == 1 and value else 2 * abs(value) + 9)])
