"""What a fit with absorbed effects can be asked for, and the whole of it."""

from collections.abc import Mapping, Sequence

from purereg.absorption.fit import AbsorbedFit
from purereg.absorption.sample import Sample
from purereg.design.stream import Stream
from purereg.errors import UsageError, option
from purereg.inference.sandwich import Sandwich
from purereg.options import FitOptions
from purereg.solvers.estimate import Estimate
from purereg.solvers.survey import Survey

_AS_TERMS = "write y ~ x + factor(firm) in place of y ~ x | firm"


def absorb(
    stream: Stream, orders: Mapping[str, Sequence[str]], options: FitOptions
) -> tuple[Survey, Estimate, Sandwich | None]:
    _check(options)
    fit = AbsorbedFit(Sample.of(stream, orders, options.model.positive))
    if options.inference.kind == "classical":
        return fit.survey, fit.estimate(), None
    from purereg.absorption.robust import robust

    return fit.survey, *robust(fit, options.inference)


def _check(options: FitOptions) -> None:
    inference, family = options.inference, options.family
    if inference.kind in ("hc2", "hc3"):
        raise UsageError(
            f"{option('errors', inference.kind)} needs each row's leverage, which absorbed effects "
            f"do not give. Use {option('errors', 'hc1')}, or {_AS_TERMS}."
        )
    needs_columns = {
        option("family", family.name): family.terms_by_class,
        option("alpha"): options.penalty.alpha,
        option("solver", "gd"): options.descent.solver == "gd",
        option("vif"): inference.vif,
        option("standardized"): inference.standardized,
    }
    for name, is_given in needs_columns.items():
        if is_given:
            raise UsageError(
                f"{name} works on the columns of terms, and absorbed effects have none. To use it, "
                f"{_AS_TERMS}."
            )
