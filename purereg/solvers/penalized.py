"""Penalized linear regression. Cross-validation needs one pass: a summary for each fold."""

from functools import partial, reduce
from operator import add

from purereg.algebra import Matrix
from purereg.design.basis import Basis
from purereg.design.batch import Batch, seen_rows
from purereg.design.layout import Layout
from purereg.design.summary import Summary
from purereg.options import Options
from purereg.progress import tracked
from purereg.solvers import cross_validation
from purereg.solvers.fit import Fit, Path
from purereg.solvers.normalization import Moments, Normalization, full_gram
from purereg.solvers.passes import Passes, summarize_batch
from purereg.solvers.penalty import Penalty, minimize, minimize_roughly
from purereg.solvers.ridge_path import ridge_path

_CANDIDATES = 60
_LANCZOS_SPAN = 1e6  # columns more unlike in size than this would be lost in its rounding


def standardization(moments: Moments, passes: Passes, options: Options) -> Normalization:
    """The columns on which the penalty is taken."""
    method = "zscore" if options.standardize else "centred"
    return Normalization.of(method, moments, passes.layout, passes.basis)


def penalty_for(alpha: float, options: Options, layout: Layout) -> Penalty:
    return Penalty.of(alpha, options.l1_ratio, [1.0] * layout.size)


def constant_columns(normalization: Normalization, moments: Moments) -> dict[int, dict[int, float]]:
    """As `Fit.aliased`. A penalty settles every other dependence."""
    unused = [slot for slot, scale in enumerate(normalization.scales) if slot and not scale]
    return {slot: {0: -moments.means[slot], slot: 1.0} for slot in unused}


def fit_penalized(passes: Passes, options: Options) -> Fit:
    backend, folds = passes.data.backend, passes.data.recipe.dealing.folds
    summaries, summary = passes.fold_summaries(folds)
    layout = passes.layout
    moments = Moments.of(full_gram(summary, layout, backend))
    normalization = standardization(moments, passes, options)
    cost, path = normalization.quadratic(moments), None
    if isinstance(options.alpha, str):
        alphas = cross_validation.candidate_alphas(cost, options.l1_ratio, _CANDIDATES)
        if folds:
            filled = cross_validation.filled_folds(summaries, passes.data.tallies[0].used)
            summaries = [summaries[fold] for fold in filled]
        else:
            summaries = [passes.data.reduce(partial(_held_out_summary, layout, passes.basis), 1)]
        if not all(summaries):
            raise cross_validation.too_few_rows(0)
        held_out = [full_gram(part, layout, backend) for part in summaries]
        path = _path(passes, options, alphas, held_out, None if folds else moments.gram)
    alpha = cross_validation.best_alpha(passes, path) if path else float(options.alpha or 0)
    beta = minimize(cost, penalty_for(alpha, options, layout))
    fit = Fit(passes, summary, normalization.to_basis(beta))
    fit.aliased = constant_columns(normalization, moments)
    fit.rss = moments.squared_errors(fit.coefficients)[0]
    fit.explained = fit.total_squares - fit.rss
    cross_validation.record_choice(fit, options, alpha, path)
    return fit


def _path(
    passes: Passes,
    options: Options,
    alphas: list[float],
    held_out: list[Matrix],
    training: Matrix | None,
) -> Path:
    """Without a `training` gram, each held-out part is predicted from all the others."""
    losses, squared_unit = [], 4.0 ** passes.basis.exponents[-1]
    for i, gram in enumerate(tracked(held_out, "Cross-validating", len(held_out))):
        others = reduce(add, held_out[:i] + held_out[i + 1 :]) if training is None else training
        coefficients = _coefficients(passes, options, alphas, Moments.of(others))
        losses.append([rss * squared_unit for rss in Moments.of(gram).squared_errors(coefficients)])
    return cross_validation.scored_path(alphas, losses, [gram[0, 0] for gram in held_out])


def _coefficients(
    passes: Passes, options: Options, alphas: list[float], moments: Moments
) -> Matrix:
    normalization = standardization(moments, passes, options)
    cost = normalization.quadratic(moments)
    curvatures = cost.gram.diagonal()
    if not options.l1_ratio and max(curvatures) < _LANCZOS_SPAN * min(curvatures):
        return normalization.to_basis(ridge_path(cost, alphas))
    betas = [Matrix.zeros(len(cost.gram)).on(cost.gram.backend)]
    squared_unit = normalization.response_unit**2 / moments.weight
    remaining = variance = moments.deviations()[-1] ** 2 * moments.weight * squared_unit
    for i, alpha in enumerate(alphas):
        # A lasso's path is straight between its kinks, and the alphas fall by a constant ratio.
        start = (
            betas[-1] + (betas[-1] - betas[-2]) * (alphas[1] / alphas[0]) if i > 1 else betas[-1]
        )
        penalty = penalty_for(alpha, options, passes.layout)
        betas.append(minimize_roughly(cost, penalty, start, max(remaining, 1e-12 * variance)))
        if i % 5 == 4:
            remaining = moments.squared_errors(normalization.to_basis(betas[-1]))[0] * squared_unit
    return normalization.to_basis(cost.gram.backend.stack(betas[1:]))


def _held_out_summary(layout: Layout, basis: Basis, batch: Batch) -> Summary | None:
    batch = seen_rows(batch, layout.design, layout.levels)[0]
    return summarize_batch(layout.design, basis, False, batch) if batch.size else None
