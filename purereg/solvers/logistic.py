"""Logistic regression by Newton's method with step halving, and the test for separation."""

import math
from collections.abc import Callable
from contextlib import ExitStack
from decimal import Decimal
from functools import partial

from purereg.algebra import Matrix
from purereg.design.gram import Gram
from purereg.design.summary import many_digits
from purereg.errors import PureregError, Separation, listed
from purereg.options import Options
from purereg.solvers.direct import fit_direct
from purereg.solvers.fit import Fit
from purereg.solvers.least_squares import Solution, System
from purereg.solvers.likelihood import (
    Evaluation,
    Likelihood,
    choose_classes,
    class_weights,
    null_model,
)
from purereg.solvers.passes import Passes
from purereg.solvers.sample import Sample

_ROUNDING = 1 + 1e-12
MOST_STEPS, _MOST_HALVINGS = 200, 60
# The last step may move no term's share of the logit by more than this.
_STEP_TOLERANCE, _ROUGH_TOLERANCE = 3e-10, 0.1
_MOST_FAST_INFLATION, _MOST_PRECISE_INFLATION = 1e5, 1e20
# Towards an optimum the predicted gain falls ever faster. Along a separating direction it falls by
# e a step, for ever. A fall like that down to this gain, in rows' worth of weight, is separation.
_SEPARATED_GAIN, _STEADY_STEPS = 1e-15, 3
_CURVED_STEPS = 0.3  # a longer step is past where a second-order correction holds


def fit_logistic(passes: Passes, options: Options, rough: bool = False) -> Fit:
    with ExitStack() as open_samples:
        sample = None if rough or options.solver == "gd" else Sample.of(passes, open_samples)
        fit = sample and sample.fitted(partial(fit_logistic, options=options, rough=True))
        start = fit and fit.coefficients
        if fit is None:
            # Least squares settles the basis, and which terms are dependent.
            fit, sample = fit_direct(passes), None
            fit.classes, fit.blur = choose_classes(passes, options.positive), 0.0
        totals = class_weights(passes, fit.classes)
        null_coefficients, null_deviance = null_model(passes, totals)
        tolerance = _ROUGH_TOLERANCE if rough else _STEP_TOLERANCE
        with many_digits():
            _newton(passes, fit, start or null_coefficients, sum(totals), tolerance, sample)
    fit.explained = null_deviance - fit.rss
    return fit


def halved_until_lower(
    evaluate: Callable[[float], Evaluation], loss: float
) -> tuple[float, Evaluation]:
    """The first of the step sizes 1, 1/2, 1/4, ... that does not raise the loss beyond rounding."""
    for halvings in range(_MOST_HALVINGS):
        evaluation = evaluate(0.5**halvings)
        if evaluation.loss <= loss * _ROUNDING:
            return 0.5**halvings, evaluation
    raise not_converged()


def not_converged() -> PureregError:
    return PureregError(
        "Newton's method did not reach a point where the gradient vanishes. The terms may nearly "
        "separate the classes, or depend on each other: remove some, or raise --alpha."
    )


def _newton(
    passes: Passes, fit: Fit, start: Matrix, weight: float, tolerance: float, sample: Sample | None
) -> None:
    layout, units = fit.layout, _units(fit)
    likelihood = Likelihood(layout, fit.basis, fit.classes, fit.inflation > _MOST_FAST_INFLATION)
    coefficients = step = _decimals(start)
    row_weight = weight / fit.rows
    current, gains, steady = likelihood.newton(passes, coefficients), [math.inf], 0
    for iteration in range(1, MOST_STEPS + 1):
        solution = _solved(fit, current)
        most = _MOST_PRECISE_INFLATION if likelihood.precise else _MOST_FAST_INFLATION
        if solution is None or solution.inflation > most:
            if not likelihood.precise:
                likelihood = likelihood._replace(precise=True)
                current = likelihood.newton(passes, coefficients)
            elif steady:
                raise _separation(fit, step, units)
            else:
                coefficients, current = _guarded_step(passes, fit, likelihood, coefficients)
            continue
        step = _decimals(solution.coefficients)
        gains.append(float(sum(solution.explained)) / row_weight)  # gᵀH⁻¹g
        steady = steady + 1 if 0.2 < gains[-1] / (gains[-2] or 1.0) < 0.6 else 0
        if steady >= _STEADY_STEPS and gains[-1] < _SEPARATED_GAIN:
            raise _separation(fit, step, units)
        moved = max(abs(float(change)) * unit for change, unit in zip(step.column(), units))
        at_rounding = gains[-1] < 1e-22 or gains[-2] <= gains[-1] < 1e-18 * fit.rows
        if moved < tolerance or at_rounding:
            fit.coefficients, fit.iterations = coefficients + step, iteration
            fit.rss = 2 * current.loss - gains[-1] * row_weight
            fit.take_covariance(solution)
            return
        if sample and moved < _CURVED_STEPS and not likelihood.precise:
            step = _decimals(sample.curved(likelihood, coefficients, solution))
        trial = likelihood.newton(passes, coefficients + step)
        if trial.loss <= current.loss * _ROUNDING:
            coefficients, current = coefficients + step, trial
        else:
            coefficients, current = _guarded_step(passes, fit, likelihood, coefficients)
        # Every row on the wrong side costs at least log 2, so here there is none.
        if not layout.design.weights and current.loss < math.log(2):
            raise _separation(fit, coefficients, units)
    raise not_converged()


def _guarded_step(
    passes: Passes, fit: Fit, likelihood: Likelihood, start: Matrix
) -> tuple[Matrix, Evaluation]:
    """Rows far on the wrong side have no curvature, and send Newton's step beyond any halving."""
    guarded = likelihood._replace(guarded=True).newton(passes, start)
    solution = _solved(fit, guarded)
    if solution is None:
        raise not_converged()

    def moved(size: float) -> Matrix:
        return start + _decimals(solution.coefficients) * _decimals(Matrix([size]))

    size, reached = halved_until_lower(lambda s: likelihood.newton(passes, moved(s)), guarded.loss)
    return moved(size), reached


def _solved(fit: Fit, evaluation: Evaluation) -> Solution | None:
    gram = Gram.of(evaluation.derivatives, fit.layout)
    return System(gram, fit.layout.unused(fit.aliased)).solve() if all(gram.diagonal) else None


def _units(fit: Fit) -> list[float]:
    """How large each slot's column is, in the rows where it is not near 0."""
    layout, squares = fit.layout, fit.dense_moments
    units = [1.0]
    for slot, column in enumerate(layout.columns[1:], 1):
        powers = layout.design.effects[column.effect].powers
        spread = math.prod(fit.basis.spreads[variable] ** power for variable, power in powers)
        units.append(max(spread, math.sqrt(squares[slot][1]) if slot in squares else 0.0))
    return units


def _separation(fit: Fit, direction: Matrix, units: list[float]) -> PureregError:
    layout = fit.layout
    shares = [abs(float(value)) * unit for value, unit in zip(direction.column(), units)]
    largest = max(shares[1:], default=0.0)
    names = [layout.names[slot] for slot in range(1, layout.size) if shares[slot] > 1e-3 * largest]
    return Separation(
        f"The classes are separated by {listed(names)}: some rows can be predicted without error, "
        "so the coefficients grow without bound.\n"
        "Add a penalty, as in --alpha 0.01 or --alpha cv, or remove those terms."
    )


def _decimals(column: Matrix) -> Matrix:
    return Matrix.from_columns([list(map(Decimal, column.column()))])
