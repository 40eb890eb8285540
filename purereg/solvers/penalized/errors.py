"""What can go wrong in a penalized fit."""

from purereg import limits
from purereg.errors import PureregError, option


class BeyondFloats(PureregError):
    """A fit with more columns than rows works in floats, and these have not been enough."""

    def __init__(self, *_: object) -> None:
        super().__init__(
            "With so many columns, the fit cannot reach 10 digits: the penalty is too small for "
            "columns that nearly depend on each other, unpenalized ones do so, or their units "
            f"differ too much. Raise {option('alpha')}, or rescale or leave out such columns."
        )


def unsettled() -> PureregError:
    return PureregError(
        "The penalty is too small to settle terms that depend on each other. "
        f"Raise {option('alpha')}, or leave it out so that dependent terms are dropped."
    )


def too_few_rows(part: str) -> PureregError:
    return PureregError(
        f"There are too few rows to fill {part}. Lower {option('folds')}, or give "
        f"{option('alpha')} a number."
    )


def too_wide(columns: int, for_descent: bool) -> PureregError:
    most = f"{limits.DENSE_COEFFICIENTS:,}"
    if for_descent:
        reason = f"descent takes at most {most}. Use {option('solver', 'direct')}."
    else:
        reason = (
            f"past {most} the limit is {most} rows, where each counts once for every class but "
            "the first. Use fewer columns, or fewer rows."
        )
    return PureregError(f"The model has {columns:,} columns, and {reason}")
