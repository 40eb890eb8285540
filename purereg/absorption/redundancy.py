"""What the data leaves open of the effects: the changes v with D v = 0.

Within a connected part of the graph of two effects, a constant can pass from one to the other.
Three effects can be redundant in further ways, as age, period and cohort are. Those are found by
taking from arbitrary changes all that shows in the rows, and counting what is left.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import NamedTuple

from purereg.absorption.cells import Cells
from purereg.absorption.system import System, by_size
from purereg.algebra import Matrix
from purereg.algebra.double import Double
from purereg.algebra.optional import kernel
from purereg.algebra.pure.systems import Factorization
from purereg.algebra.sparse import counting, sums_by, zeros

# So many arbitrary changes are tried at first, then four times as many, and so on up to the most.
_FIRST_PROBES, MOST_PROBES = 1, 256
# The mean square of a probe is about 1. This little of it is the error of a solve, and this small
# a share of what is left is the rounding of its cross-products.
_SOLVE_ERROR, _ROUNDING = 1e-14, 1e-11


class Parts(NamedTuple):
    """The connected parts of an effect and a larger one, each named by its first level."""

    effect: int
    larger: int
    own: Matrix  # for each level of the effect, the first level that it is connected to
    of_larger: Matrix  # likewise, or 0 for a level without rows
    count: int  # type: ignore[assignment]

    @classmethod
    def of(cls, cells: Cells, effect: int, larger: int) -> Parts:
        own, other = cells.counts[effect], cells.counts[larger]
        starts, ends = cells.codes[effect], cells.codes[larger] + own
        parts: Matrix = kernel(starts.backend, "components")(starts, ends, own + other)
        larger_parts = parts[own:] * parts[own:].apply("less", own)
        rows = sums_by(parts[:own], own, [cells.by_level[effect]])[:, 1]
        return cls(effect, larger, parts[:own], larger_parts, len(starts.backend.nonzero(rows)))


class Redundancy(NamedTuple):
    connections: list[Parts]  # for each effect but the largest, from the smallest up
    freedom: list[Matrix]  # by effect: arbitrary ones of the changes, as columns
    count: int  # type: ignore[assignment]
    is_exact: bool  # otherwise there may be more

    @classmethod
    def of(cls, cells: Cells) -> Redundancy:
        """The cells' sums count their rows."""
        order, connections = by_size(cells.counts), list[Parts]()
        for place, effect in enumerate(order[1:], 1):
            candidates = (Parts.of(cells, effect, larger) for larger in order[:place])
            connections.insert(0, max(candidates, key=lambda parts: parts.count))
        arbitrary = [Double(part, None, False) for part in _probes(cells, 1)]
        freedom = [a.high - b.high for a, b in zip(arbitrary, normalized(arbitrary, connections))]
        count = sum(parts.count for parts in connections)
        if len(order) < 3:
            return cls(connections, freedom, count, True)
        system, probes = System(cells), _FIRST_PROBES
        while True:
            hidden = _hidden_changes(system, connections, probes)
            further = _rank(hidden)
            if further < probes or probes == MOST_PROBES:
                break
            probes *= 4
        if further:
            freedom = [a.backend.stack([a, b[:, 0]]) for a, b in zip(freedom, hidden)]
        return cls(connections, freedom, count + further, further < probes)


def normalized(effects: Sequence[Double], connections: Sequence[Parts]) -> list[Double]:
    """The same sums, with 0 for the first level of each connected part but the largest effect's."""
    effects = list(effects)
    for parts in connections:
        own, backend = effects[parts.effect], parts.own.backend
        effects[parts.effect] = own.plus(own.taken(backend, parts.own).map(Matrix.__neg__))
        effects[parts.larger] = effects[parts.larger].plus(own.taken(backend, parts.of_larger))
    return effects


def _probes(cells: Cells, width: int) -> list[Matrix]:
    """Numbers with no pattern that data could share, for the levels that have rows."""
    probes, largest = [], by_size(cells.counts)[0]
    for effect, sizes in enumerate(cells.by_level):
        if effect == largest:  # a change that no row shows is determined by the others' parts
            probes.append(zeros(sizes.backend, len(sizes), width))
            continue
        squares = (counting(sizes.backend, len(sizes)) + math.sqrt(effect + 2.5)) ** 2.0
        angles = squares * Matrix([[math.sqrt(j + math.pi) for j in range(width)]])
        probes.append(angles.apply("sin") * (1.0 - sizes.apply("equal", 0.0)))
    return probes


def _hidden_changes(system: System, connections: Sequence[Parts], width: int) -> list[Matrix]:
    """Arbitrary changes that no row shows, less those that the connections account for."""
    probes, sizes = _probes(system.cells, width), system.cells.by_level
    shown = system.solve(system.times(probes), [sizes[0].sum()] * width).changes
    changes = normalized([Double(a - b, None, False) for a, b in zip(probes, shown)], connections)
    return [c.high * (1.0 - rows.apply("equal", 0.0)) for c, rows in zip(changes, sizes)]


def _rank(changes: Sequence[Matrix]) -> int:
    stacked = Matrix.vstack(changes)
    factorization, kept = Factorization(), list[int]()
    for j, products in enumerate((stacked.T @ stacked).columns()):
        candidate = factorization.project([products[i] for i in (*kept, j)])
        gross = products[j] * (1 + sum(b * b for b in candidate.coefficients))
        if candidate.pivot > _SOLVE_ERROR * len(stacked) + _ROUNDING * gross:
            factorization.accept(candidate)
            kept.append(j)
    return len(kept)
