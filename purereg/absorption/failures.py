"""Why a fit with absorbed effects can fail, and what the user can do about it."""

from collections.abc import Iterator
from contextlib import contextmanager

from purereg.errors import PureregError, Separation
from purereg.families import Family
from purereg.solvers.convergence import NotConverged, Unbounded

_NO_MAXIMUM = "Newton's method did not reach a point where the gradient vanishes."


class TooDependent(Exception):
    """No precision gives the slopes their digits."""


class WeaklyConnected(Exception):
    """Conjugate gradients have not solved for the effects."""


@contextmanager
def explained(is_weighted: bool, family: Family | None = None) -> Iterator[None]:
    """Give the `family` where its own likelihood is fitted.

    Rows that run away then lose their curvature, which may show as any of the failures.
    """
    try:
        yield
    except (TooDependent, WeaklyConnected, NotConverged, Unbounded) as failure:
        raise _error(failure, is_weighted, family) from None


def _error(failure: Exception, is_weighted: bool, family: Family | None) -> PureregError:
    if family and family.limits:
        return Separation(
            f"{_NO_MAXIMUM} The terms and the absorbed effects together separate the outcomes, or "
            "nearly: some rows can be predicted without error, so coefficients grow without bound."
            "\nRemove terms, absorb fewer effects, or merge the levels that have few rows."
        )
    if family and not family.is_concave:
        return PureregError(
            f"{_NO_MAXIMUM} Under the {family.link.name} link, a level whose responses are about 0 "
            "or less beside the others' has no finite effect. Leave out such levels, or choose "
            "another link."
        )
    if isinstance(failure, WeaklyConnected):
        other = "bring the weights closer together" if is_weighted else "merge some levels"
        return PureregError(
            "The levels of the absorbed effects are so weakly connected that the slopes cannot be "
            f"found to 10 digits. Absorb fewer effects, or {other}."
        )
    if isinstance(failure, TooDependent):
        return PureregError(
            "Within the absorbed effects, some terms are so nearly dependent that their "
            "coefficients cannot be found to 10 digits. Remove the terms that repeat others."
        )
    return PureregError(f"{_NO_MAXIMUM} Remove terms, or absorb fewer effects.")
