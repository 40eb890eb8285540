"""Accurate, repeatable sums from the standard's functions, whose own order of adding is open."""

from typing import Any

# Each round of a pairwise sum adds this many terms. More would drift, and fewer take more calls.
_TERMS = 8


def pairwise_sum(xp: Any, terms: Any) -> Any:
    """The sum along the first axis."""
    leftovers = []
    while (count := terms.shape[0]) > _TERMS:
        whole = count - count % _TERMS
        if whole < count:
            leftovers.append(xp.sum(terms[whole:, ...], axis=0))
        shape = (_TERMS, whole // _TERMS, *terms.shape[1:])
        terms = xp.sum(xp.reshape(terms[:whole, ...], shape), axis=0)
    total = xp.sum(terms, axis=0)
    return total + sum(leftovers[1:], leftovers[0]) if leftovers else total


class SortedGroups:
    """Sums by group without scattering, which the standard lacks and a GPU does in any order.

    The entries are sorted by group. In round r each adds the entry 2ʳ places on, if that is of
    its group, until a group's first entry holds its sum (Hillis and Steele's scan). A zero after
    the last entry stands in wherever there is nothing to add.
    """

    def __init__(self, xp: Any, groups: Any, count: int) -> None:
        self._xp, length, device = xp, groups.shape[0], groups.device
        nothing = xp.asarray([length], dtype=xp.int64, device=device)
        groups = xp.concat([groups, xp.asarray([count], dtype=xp.int64, device=device)])
        self._order = xp.argsort(groups, stable=True)
        ordered = xp.take(groups, self._order, axis=0)

        codes = xp.arange(count, dtype=xp.int64, device=device)
        starts = xp.astype(xp.searchsorted(ordered, codes), xp.int64)
        self._firsts = xp.where(xp.take(ordered, starts, axis=0) == codes, starts, nothing)

        places = xp.arange(length + 1, dtype=xp.int64, device=device)
        self._partners: list[Any] = []
        while True:
            ahead = xp.minimum(places + 2 ** len(self._partners), nothing)
            partners = xp.where(xp.take(ordered, ahead, axis=0) == ordered, ahead, nothing)
            if bool(xp.all(partners == nothing)):
                break
            self._partners.append(partners)

    def sums(self, values: Any) -> Any:
        xp = self._xp
        zeros = xp.zeros((1, values.shape[1]), dtype=xp.float64, device=values.device)
        partial = xp.take(xp.concat([values, zeros]), self._order, axis=0)
        for partners in self._partners:
            partial = partial + xp.take(partial, partners, axis=0)
        return xp.take(partial, self._firsts, axis=0)
