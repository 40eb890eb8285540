"""Cases for the logistic pass."""

from collections.abc import Iterator, Sequence
from decimal import Decimal
from functools import cache

from .arithmetic import ZERO, U, Vector, dot, total
from .cases import EVERY, USUAL, Case, case
from .outputs import Output, numbers
from .sums import FAST
from .tables import INF, NAN, Table, column, drawn, whole

_ROW, _UNDERFLOW, _LEAST_CURVATURE = 16 * U, Decimal("1e-300"), Decimal(1e-100)  # noqa: RUF032


def cases() -> Iterator[Case]:
    def outcomes(height: int) -> Table:
        return whole(height, 1, 1, 0, 2)

    logits, weights = whole(21, 1, 2, -9, 19), whole(21, 1, 3, 0, 5)
    yield logistic_case("whole", logits, outcomes(21), weights, EVERY)
    for height in (0, 1, 3, 33, 129):
        yield logistic_case(f"{height}-rows", drawn(height, 1, 4, -6, 12), outcomes(height))
    yield logistic_case("weighted", drawn(33, 1, 5, -6, 12), outcomes(33), drawn(33, 1, 6, 0, 3))
    yield logistic_case("near-zero", column(0, 0, -0.0, 1e-17, -1e-9), column(0, 1, 1, 1, 0))
    huge = [37, 50, 229, 231, 680, 709, 746, 1e5, 1e300]
    both_signs, ones, zeros = column(*huge, *(-x for x in huge)), [1] * len(huge), [0] * len(huge)
    yield logistic_case("huge-and-right", both_signs, column(*ones, *zeros))
    yield logistic_case("huge-and-wrong", both_signs, column(*zeros, *ones))
    yield logistic_case("large-and-wrong", column(40, -750, 800), column(0, 1, 0))
    yield logistic_case("infinite-and-right", column(INF, -INF, 1), column(1, 0, 1))
    yield logistic_case("infinite-and-wrong", column(INF, -INF, 1), column(0, 1, 1))
    yield logistic_case("nan", column(1, NAN, NAN), column(1, 0, 1))


def logistic_case(
    name: str, logits: Table, outcomes: Table, weights: Table | None = None,
    layouts: Sequence[str] = USUAL,
) -> Case:  # fmt: skip
    rows = list(map(_row, logits.columns[0], outcomes.columns[0]))
    losses, errors, curvatures = ([row[i] for row in rows] for i in range(3))
    loss = dot(losses, weights.vector) if weights else total(losses)
    outputs = {
        "loss": _output([loss], _ROW + FAST, 1),
        "errors": _output(errors, _ROW, logits.height),
        "curvatures": _output(curvatures, _ROW, logits.height),
    }
    arguments = {"logits": logits, "outcomes": outcomes, "weights": weights}
    return case("logistic", name, arguments, outputs, layouts)


@cache
def _row(logit: float, outcome: float) -> Vector:
    sign = 2 * int(outcome) - 1
    margin = sign * Decimal(logit)
    if margin.is_nan():
        return [margin] * 3
    hit, miss = 1 / (1 + (-margin).exp()), 1 / (1 + margin.exp())
    odds = (-abs(margin)).exp()
    log1p = odds if odds < Decimal("1e-50") else (1 + odds).ln()
    return [log1p + max(-margin, ZERO), sign * miss, max(hit * miss, _LEAST_CURVATURE)]


def _output(values: Vector, share: Decimal, height: int) -> Output:
    return numbers([values], [[share * abs(x) + _UNDERFLOW for x in values]], height)
