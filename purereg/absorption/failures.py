"""Why a fit with absorbed effects can fail, and what the user can do about it."""

from collections.abc import Iterator
from contextlib import contextmanager

from purereg.errors import PureregError, Separation
from purereg.solvers.convergence import NotConverged, Unbounded


class TooDependent(Exception):
    """No precision gives the slopes their digits."""


class WeaklyConnected(Exception):
    """Conjugate gradients have not solved for the effects."""


@contextmanager
def explained(is_weighted: bool, may_separate: bool = False) -> Iterator[None]:
    """Rows that run away to a limit lose their curvature, which may show as any of the failures."""
    try:
        yield
    except (TooDependent, WeaklyConnected, NotConverged, Unbounded) as failure:
        if may_separate or isinstance(failure, Unbounded):
            raise Separation(
                "Newton's method did not reach a point where the gradient vanishes. The terms and "
                "the absorbed effects together separate the outcomes, or nearly: some rows can be "
                "predicted without error, so coefficients grow without bound.\nRemove terms, "
                "absorb fewer effects, or merge the levels that have few rows."
            ) from None
        if isinstance(failure, WeaklyConnected):
            other = "bring the weights closer together" if is_weighted else "merge some levels"
            raise PureregError(
                "The levels of the absorbed effects are so weakly connected that the slopes cannot "
                f"be found to 10 digits. Absorb fewer effects, or {other}."
            ) from None
        raise PureregError(
            "Within the absorbed effects, some terms are so nearly dependent that their "
            "coefficients cannot be found to 10 digits. Remove the terms that repeat others."
        ) from None
