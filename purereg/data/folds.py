"""Dealing rows into folds or parts by their position or group, the same on every backend."""

import math
from collections.abc import Mapping, Sequence
from functools import lru_cache
from hashlib import shake_128

_ROUNDS = 4096


def deal(shares: Sequence[int], seed: str, start: int, count: int) -> bytes:
    """The group of each of `count` rows from position `start` on.

    Each round of sum(shares) rows holds exactly those shares, in an order that a hash of the seed
    and the position picks. So sizes are as even as they can be, and sorted rows are spread out.
    """
    divisor = math.gcd(*shares)
    cards = bytes(group for group, share in enumerate(shares) for _ in range(share // divisor))
    orders, span = _orders(cards, seed), _ROUNDS * len(cards)
    first, last = start // span, (start + count - 1) // span
    picks = b"".join(_hash(f"{seed} rows {n}", _ROUNDS) for n in range(first, last + 1))
    skipped, offset = divmod(start - first * span, len(cards))
    picks = picks[skipped : skipped + (offset + count) // len(cards) + 1]
    return b"".join(map(orders.__getitem__, picks))[offset : offset + count]


@lru_cache(maxsize=8)
def _orders(cards: bytes, seed: str) -> list[bytes]:
    """One shuffle for each value of a byte. Python's own shuffle may change between versions."""
    keys = _hash(f"{seed} orders", 256 * 4 * len(cards))
    keyed = [(keys[4 * i : 4 * i + 4], card) for i, card in enumerate(cards * 256)]
    rounds = (sorted(keyed[i : i + len(cards)]) for i in range(0, len(keyed), len(cards)))
    return [bytes(card for _, card in shuffled) for shuffled in rounds]


def _hash(text: str, length: int) -> bytes:
    return shake_128(text.encode()).digest(length)


def deal_groups(sizes: Mapping[str, int], shares: Sequence[int], seed: str) -> dict[str, int]:
    """The place of each group, whatever order they come in. No place stays empty.

    Large groups go first, so that small ones can even out the rest, and a hash orders those of
    about one size. Each goes where the rows lag furthest behind their share (Sainte-Laguë's rule).
    """
    order = sorted(sizes, key=lambda g: (-sizes[g].bit_length(), _hash(f"{seed} {g}", 8), g))
    rows, places = [0] * len(shares), {}
    for dealt, group in enumerate(order):
        open_places = [place for place, count in enumerate(rows) if not count]
        if len(open_places) < len(order) - dealt:
            open_places = list(range(len(shares)))
        loads = [((2 * rows[place] + sizes[group]) / shares[place], place) for place in open_places]
        places[group] = min(loads)[1]
        rows[places[group]] += sizes[group]
    return places
