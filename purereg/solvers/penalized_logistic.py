"""Penalized logistic regression: Newton's method, each step a penalized least-squares problem."""

from purereg.algebra import Matrix
from purereg.options import Options
from purereg.progress import tracked
from purereg.solvers import cross_validation
from purereg.solvers.fit import Fit, Path
from purereg.solvers.likelihood import (
    Evaluation,
    Likelihood,
    choose_classes,
    class_weights,
    null_model,
)
from purereg.solvers.logistic import MOST_STEPS, halved_until_lower, not_converged
from purereg.solvers.normalization import Moments, Quadratic, full_gram
from purereg.solvers.passes import Passes
from purereg.solvers.penalized import constant_columns, penalty_for, standardization
from purereg.solvers.penalty import Penalty, minimize, minimize_roughly

_CANDIDATES = 30
_LEAST_LOSS = 1e-6  # where a fold holds all of one class, the loss of the rest has no floor
# Twice the fall in the mean loss that a step predicts, below which it is the last.
_GAIN_TOLERANCE, _ROUGH_GAIN_TOLERANCE = 1e-17, 1e-4


def fit_penalized_logistic(passes: Passes, options: Options) -> Fit:
    backend, folds = passes.data.backend, passes.data.recipe.dealing.folds
    summaries, summary = passes.fold_summaries(folds)
    layout, classes = passes.layout, choose_classes(passes, options.positive)
    start, null_deviance = null_model(passes, class_weights(passes, classes))
    likelihood = Likelihood(layout, passes.basis, classes)
    moments = Moments.of(full_gram(summary, layout, backend))
    problem, path = _Problem(passes, options, likelihood, moments, start), None
    if isinstance(options.alpha, str):
        filled = (
            cross_validation.filled_folds(summaries, passes.data.tallies[0].used) if folds else []
        )
        grams = {fold: full_gram(summaries[fold], layout, backend) for fold in filled}
        path = _path(passes, options, problem, grams, start)
    alpha = cross_validation.best_alpha(passes, path) if path else float(options.alpha or 0)
    fit = Fit(passes, summary, problem.solve(alpha, rough=False))
    fit.classes, fit.iterations = classes, problem.steps
    fit.aliased = constant_columns(problem.normalization, moments)
    fit.rss = 2 * problem.current.loss
    fit.explained = null_deviance - fit.rss
    cross_validation.record_choice(fit, options, alpha, path)
    return fit


class _Problem:
    """Keeps its last solution, from which the next penalty's is a step or two away."""

    def __init__(
        self,
        passes: Passes,
        options: Options,
        likelihood: Likelihood,
        moments: Moments,
        start: Matrix,
    ) -> None:
        self._passes, self._options, self._weight = passes, options, moments.weight
        self.likelihood, self.moments, self.steps = likelihood, moments, 0
        self.normalization = standardization(moments, passes, options)
        self._beta = self.normalization.from_basis(start).on(passes.data.backend)
        self.current = self._evaluate(self._beta)

    def solve(self, alpha: float, rough: bool) -> Matrix:
        penalty = penalty_for(alpha, self._options, self._passes.layout)
        for _ in range(MOST_STEPS):
            model, beta = self.quadratic(), self._beta
            cost = Quadratic(model.gram, model.target + model.gram @ beta)
            if rough and self._options.l1_ratio:
                goal = minimize_roughly(cost, penalty, beta, self.current.loss / self._weight)
            else:
                goal = minimize(cost, penalty, beta)
            step = goal - beta
            gain = (step.T @ (model.gram @ step))[0, 0] + 2 * Penalty(
                [0.0] * len(step), penalty.l2
            ).at(step)
            scale = max(self.current.loss / self._weight, _LEAST_LOSS)
            self.steps += 1
            if rough and gain < _ROUGH_GAIN_TOLERANCE * scale:
                return self.normalization.to_basis(goal)
            self._advance(step, penalty)
            if gain < _GAIN_TOLERANCE * scale:
                return self.normalization.to_basis(goal)
        raise not_converged()

    def quadratic(self) -> Quadratic:
        """The mean loss near the current coefficients, as a function of the step."""
        passes = self._passes
        moments = Moments.of(
            full_gram(self.current.derivatives, passes.layout, passes.data.backend)
        )
        gram, target = self.normalization.quadratic(moments)
        return Quadratic(
            gram * (moments.weight / self._weight), target * (moments.weight / self._weight)
        )

    def _advance(self, step: Matrix, penalty: Penalty) -> None:
        def evaluate(size: float) -> Evaluation:
            beta = self._beta + step * size
            evaluation = self._evaluate(beta)
            return Evaluation(evaluation.loss + self._weight * penalty.at(beta), evaluation)

        now = self.current.loss + self._weight * penalty.at(self._beta)
        size, (_, self.current) = halved_until_lower(evaluate, now)
        self._beta += step * size

    def _evaluate(self, beta: Matrix) -> Evaluation:
        return self.likelihood.newton(self._passes, self.normalization.to_basis(beta))


def _path(
    passes: Passes, options: Options, whole: _Problem, grams: dict[int, Matrix], start: Matrix
) -> Path:
    """With a gram for each fold this cross-validates, and with none it uses the validation rows."""
    alphas = cross_validation.candidate_alphas(whole.quadratic(), options.l1_ratio, _CANDIDATES)
    losses, weights = [], []
    for fold in tracked(grams or [0], "Cross-validating", len(grams)):
        training, moments = whole.likelihood, whole.moments
        held_out = training._replace(role=1)
        if grams:
            others = [gram for other, gram in grams.items() if other != fold]
            training, moments = training._replace(fold=fold), Moments.of(sum(others[1:], others[0]))
            held_out = training._replace(inside=True)
        problem = _Problem(passes, options, training, moments, start)
        columns = passes.data.backend.stack([problem.solve(alpha, rough=True) for alpha in alphas])
        scored = held_out.losses(passes, columns)
        if scored is None:
            raise cross_validation.too_few_rows(len(grams))
        weights.append(scored[0])
        losses.append(scored[1])
    return cross_validation.scored_path(alphas, losses, weights)
