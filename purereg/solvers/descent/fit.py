"""A fit by gradient descent, at the user's rate or with automatic steps."""

from __future__ import annotations

from purereg.algebra.precision import Precision
from purereg.errors import PureregError, counted, option
from purereg.options import DescentOptions, PenaltyOptions
from purereg.solvers.descent.accelerated import accelerated
from purereg.solvers.descent.divergence import divergence, has_diverged
from purereg.solvers.descent.in_backend import in_the_backend
from purereg.solvers.descent.problem import CONVERGED, LeastSquaresProblem, Problem, problem_of
from purereg.solvers.descent.steps import Run, at_rate
from purereg.solvers.estimate import Estimate
from purereg.solvers.survey import Survey


def descend(
    survey: Survey, direct: Estimate, options: DescentOptions, penalty: PenaltyOptions
) -> Estimate:
    """The estimate that descent reaches, in place of the direct one."""
    problem = problem_of(survey, direct, options, penalty)
    run = run_descent(problem, options)
    rate = options.learning_rate
    if rate is not None and run.arrival is None and has_diverged(problem, rate, run.costs):
        raise divergence(problem, rate)
    distance = problem.distance(run.beta)
    if distance > CONVERGED and not (rate or options.iterations or options.tolerance):
        raise PureregError(
            f"Gradient descent did not reach the optimum in {len(run.costs):,} iterations, because "
            "the terms are too nearly dependent, or a coefficient is too small beside the others. "
            f"Use {option('solver', 'direct')}."
        )
    reached = direct._replace(
        coefficients=problem.coefficients(run.beta),
        precision=Precision.FAST,
        rounding=0.0,
        converged=distance <= CONVERGED,
        iterations=len(run.costs),
        cost_history=run.costs,
    )
    if not reached.converged:
        return _stopped_short(problem, reached, run, distance)
    return reached._replace(iterations=len(run.costs) if run.arrival is None else run.arrival)


def run_descent(problem: Problem, options: DescentOptions) -> Run:
    rate, steps, tolerance = options.learning_rate, options.most_steps, options.tolerance or 0.0
    if rate is None:
        return accelerated(problem, steps, tolerance)
    if isinstance(problem, LeastSquaresProblem):
        return in_the_backend(problem, rate, steps, tolerance)
    return at_rate(problem, rate, steps, tolerance)


def _stopped_short(problem: Problem, reached: Estimate, run: Run, distance: float) -> Estimate:
    cost = problem.evaluate(run.beta)[0]
    deviance = (cost - problem.penalty.at(run.beta)) / problem.unit_cost
    gap = f"{distance:.2g} times its size" if distance >= 10 else f"{100 * distance:.3g}%"
    note = (
        f"Gradient descent stopped short after {counted(len(run.costs), 'iteration')}: the cost "
        f"is {cost:.8g} against {problem.least_cost:.8g} at the optimum, and a coefficient is "
        f"off by {gap}. Raise {option('iterations')}, or leave out {option('learning_rate')} and "
        f"{option('tolerance')}."
    )
    return reached._replace(
        deviance=deviance,
        explained=reached.explained + reached.deviance - deviance,
        pearson=None,
        inverse=None,
        notes=[*reached.notes, note],
    )
