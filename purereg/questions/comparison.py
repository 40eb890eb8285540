"""Models side by side, each tested against the one before it where that has a meaning."""

import math
from collections.abc import Iterator, Sequence

from purereg.design.design import source_of
from purereg.errors import UsageError
from purereg.model.coefficients import Coefficients
from purereg.model.fingerprint import agree
from purereg.model.saved import Saved
from purereg.questions.nesting import added_slots
from purereg.questions.wald import Joint, omission_test, why_untested
from purereg.report.numbers import p_value, significant, statistic, whole
from purereg.report.report import Report, finite
from purereg.report.summary import shortened_formula
from purereg.report.tables import Column, Table

# Two fits of one model agree to this share of its deviance.
_SAME_DEVIANCE = 1e-8
# Under these, another baseline class only restates the model.
_SYMMETRIC_LINKS = ("logit", "probit")


class _Untestable(Exception):
    """With the reason."""


def compare_models(models: Sequence[Saved], names: Sequence[str] = ()) -> Table:
    if len(models) < 2:
        raise UsageError("Give two or more models to compare.")
    names = names or [str(number) for number in range(1, len(models) + 1)]
    rows = [_row(name, model) for name, model in zip(names, models)]
    notes = []
    for index in range(1, len(models)):
        try:
            kind, test = _tested(models[index - 1], models[index], models)
            rows[index] |= {"test": kind, **finite(test._asdict())}
        except _Untestable as reason:
            notes.append(
                f"Model {names[index]} is not tested against {names[index - 1]}: {reason}."
            )
    columns = [
        Column("model", "Model"),
        Column("n_used", "Rows", whole),
        Column("coefficients", "Coefficients", whole),
        Column("deviance", "Deviance", significant(6)),
        Column("aic", "AIC", significant(6)),
        Column("bic", "BIC", significant(6)),
    ]
    if kinds := dict.fromkeys(str(row["test"]) for row in rows if row["test"]):
        columns.append(Column("df", "Df", whole))
        columns.append(Column("statistic", " or ".join(kinds), statistic))
        columns.append(Column("p_value", "p-value", p_value))
    footer = (f"{name}: {shortened_formula(model.report)}" for name, model in zip(names, models))
    return Table(columns, rows, notes, "\n".join(line.replace("\n", " ") for line in footer))


def _row(name: str, model: Saved) -> dict[str, object]:
    report = model.report
    return {
        "model": name,
        "formula": report.formula,
        "n_used": report.n_used,
        "coefficients": model.predictor.rank,
        "df_residual": report.df_residual,
        "deviance": _deviance(report),
        "log_likelihood": report.log_likelihood,
        "aic": report.aic,
        "bic": report.bic,
        **dict.fromkeys(["test", *Joint._fields]),
    }


def _deviance(report: Report) -> float | None:
    """For a linear model, the residual sum of squares."""
    if report.deviance is not None or report.dispersion is None or report.df_residual is None:
        return report.deviance
    return report.dispersion * report.df_residual


def _tested(first: Saved, second: Saved, models: Sequence[Saved]) -> tuple[str, Joint]:
    small, large = sorted([first, second], key=lambda model: model.predictor.rank)
    if reason := next(_obstacles(small, large), None):
        raise _Untestable(reason)
    df = large.predictor.rank - small.predictor.rank
    if _fits_worse(large.report, small.report):
        raise _Untestable("the larger model fits worse, so their rows must differ")
    if large.predictor.robust is not None:
        return "Wald F" if large.predictor.df else "Wald χ²", _wald(small, large, df)
    if large.predictor.df is None:
        lower, higher = small.report.log_likelihood, large.report.log_likelihood
        if lower is None or higher is None:
            raise _Untestable("their likelihoods are not known")
        return "χ²", Joint.of(max(2 * (higher - lower), 0.0), df, None)
    # As in R, the largest model that holds them both gives the dispersion.
    holding = (model for model in models if not any(_obstacles(large, model)))
    largest = max([large, *holding], key=lambda model: model.predictor.rank).report
    before, after = _deviance(small.report), _deviance(large.report)
    if before is None or after is None or not largest.dispersion:
        raise _Untestable("there is no residual variance to test against")
    return "F", Joint.of(max(before - after, 0.0) / largest.dispersion, df, largest.df_residual)


def _fits_worse(large: Report, small: Report) -> bool:
    """Deviances under different values of θ are not on one scale."""
    before, after = _deviance(small), _deviance(large)
    if before is None or after is None or small.theta != large.theta:
        return False
    return after > before * (1 + _SAME_DEVIANCE)


def _wald(small: Saved, large: Saved, df: int) -> Joint:
    """A fall in deviance says nothing under robust errors, so the added coefficients are tested."""
    coefficients = Coefficients(large.predictor, large.report)
    test = omission_test(coefficients, added_slots(small.predictor, large.predictor) or [])
    if test.df != df:
        raise _Untestable(
            "robust errors need a Wald test, and the smaller model is not the larger one with "
            "some coefficients at zero"
        )
    if test.p_value is None:
        raise _Untestable(why_untested(coefficients))
    return test


def _obstacles(small: Saved, large: Saved) -> Iterator[str]:
    """Why the first cannot be tested within the second, the weightiest reason first."""
    a, b = small.report, large.report
    for difference in _differences_in_data(small, large):
        yield f"{difference}, so their AIC and BIC cannot be compared either"
    if (a.family, a.link, a.power) != (b.family, b.link, b.power):
        yield "they differ in family or link"
    if _baseline(small) != _baseline(large) and _depends_on_baseline(large):
        yield "their baseline classes differ, which matters under this link or with an offset"
    if small.predictor.covariance is None or large.predictor.covariance is None:
        yield "one has no standard errors, as after a penalty"
    if not (small.fingerprint and large.fingerprint):
        yield "one was saved without a record of its rows, so fit it again"
    if added_slots(small.predictor, large.predictor) is None:
        yield "neither has all the other's terms and the same offset, so judge by AIC or BIC"
    if small.predictor.rank >= large.predictor.rank:
        yield "they are the same model"
    if small.predictor.robust is not None and large.predictor.robust is None:
        yield "only the smaller has robust errors, so fit the larger with them too"


def _baseline(model: Saved) -> Sequence[str]:
    return model.predictor.family.classes[:1]


def _depends_on_baseline(model: Saved) -> bool:
    has_offset = model.predictor.design.terms.offset is not None
    return has_offset or model.report.link not in _SYMMETRIC_LINKS


def _differences_in_data(first: Saved, second: Saved) -> Iterator[str]:
    a, b = first.report, second.report
    responses = {source_of(model.predictor.design.terms.response) for model in (first, second)}
    if len(responses) > 1 or a.trials != b.trials:
        yield "their responses differ"
    if a.separated != b.separated:
        yield "different rows were set aside for levels with only one outcome"
    if a.n_used != b.n_used:
        yield f"they were fitted on {a.n_used:,} and {b.n_used:,} rows"
    if not agree(first.fingerprint, second.fingerprint) or not _same_null_fit(first, second):
        yield "their rows, values or weights differ"


def _same_null_fit(first: Saved, second: Saved) -> bool:
    """True also where they have different null models, which tell nothing."""
    a, b = first.report, second.report
    settings = [
        (r.family, r.link, r.power, r.theta, r.intercept, model.predictor.design.terms.offset)
        for r, model in ((a, first), (b, second))
    ]
    if settings[0] != settings[1] or a.null_deviance is None or b.null_deviance is None:
        return True
    return math.isclose(a.null_deviance, b.null_deviance, rel_tol=_SAME_DEVIANCE)
