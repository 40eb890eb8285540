"""Least squares, with as much precision as the data needs: a fast pass, a precise one, or exact."""

import math
from decimal import Decimal
from functools import partial

from purereg.design.basis import Basis
from purereg.design.batch import Batch
from purereg.design.design import Design
from purereg.design.gram import Gram
from purereg.design.summary import EXACT, FAST, Summary, many_digits
from purereg.errors import PureregError, counted, listed
from purereg.solvers.fit import Fit
from purereg.solvers.least_squares import Solution, System
from purereg.solvers.passes import Passes, summarize_batch
from purereg.solvers.rank import Relation, solve_with_rank
from purereg.solvers.wide import FEWEST_COLUMNS

# Estimated relative errors that are accepted. The promise is 1e-10, and the estimate is typical,
# not a bound. On little data more precision is nearly free, so more is asked.
_TOLERANCE, _TOLERANCE_PER_ROW, _TIGHTEST = 2.5e-11, 1e-15, 1e-13
# Up to this many columns the precise solve is cheap, so the fast one must keep 13 digits.
_NARROW, _MOST_INFLATION = 40, 400.0
# Converting the coefficients of higher powers back cancels digits whatever the data.
_HIGHEST_FAST_DEGREE = 2
_CHEAP_EXACT_PRODUCTS = 5_000_000
_WIDEST_EXACT = 300


def fit_direct(passes: Passes) -> Fit:
    design = passes.design
    if design.degree <= _HIGHEST_FAST_DEGREE:
        summary = passes.summary()
        gram, rows = Gram.of(summary, passes.layout), _checked_rows(passes)
        solution = System(gram, passes.layout.unused(gram.empty)).solve()
        if solution and (passes.layout.size > _NARROW or solution.inflation < _MOST_INFLATION):
            fit = _fit(passes, summary, gram, solution, {})
            tolerance = min(max(rows * _TOLERANCE_PER_ROW, _TIGHTEST), _TOLERANCE)
            if _is_accurate(fit, solution, tolerance, with_errors=True):
                return fit
    if design.degree > 1:
        passes.survey()
    with many_digits():
        return _fit_precisely(passes)


def _fit_precisely(passes: Passes) -> Fit:
    rows, layout, exact = _checked_rows(passes), passes.layout, False
    cheap = rows * layout.size**2 < 2 * _CHEAP_EXACT_PRODUCTS and layout.size < FEWEST_COLUMNS
    while True:
        summary = passes.exact_summary() if exact else passes.summary(precise=True)
        gram = Gram.of(summary, layout)
        unused, helper = layout.unused(gram.empty), None if exact else passes.data.backend
        solution, aliased = solve_with_rank(gram, layout, passes.basis, unused, helper)
        if leaning := _centred_on(passes, {*aliased, *gram.empty}):
            passes.uncentre(leaning)
            continue
        fit = _fit(passes, summary, gram, solution, aliased)
        tolerance = _TIGHTEST / 100 if cheap else _TOLERANCE
        settled = exact or (summary.error == EXACT and layout.size < FEWEST_COLUMNS)
        if settled or _is_accurate(fit, solution, tolerance, with_errors=cheap):
            break
        if layout.size > _WIDEST_EXACT:
            raise PureregError(
                "Some terms are so nearly dependent that their coefficients cannot be found to 10 "
                "digits. Remove the terms that repeat others, or add a penalty with --alpha."
            )
        exact = True
    if aliased and passes.design.weights:
        _check_weights_hide_nothing(passes, fit)
    if not passes.design.binary and fit.total_squares and rows > len(fit.slots):
        if float(solution.rss) < 1e-28 * float(solution.magnitude):
            fit.notes.append(
                "The fit is exact up to rounding, so its errors and tests mean little."
            )
        elif summary.error * float(solution.magnitude) > 1e-10 * float(solution.rss):
            digits = math.log10(float(solution.rss / solution.magnitude) / summary.error)
            fit.notes.append(f"The fit is so close that its errors have about {digits:.0f} digits.")
    return fit


def _fit(
    passes: Passes, summary: Summary, gram: Gram, solution: Solution, aliased: dict[int, Relation]
) -> Fit:
    fit = Fit(passes, summary, solution.coefficients)
    fit.aliased = {**{slot: {slot: 1} for slot in gram.empty}, **aliased}
    fit.take_solution(solution)
    # The shortcut for wide problems keeps fewer digits than exact sums have.
    error = summary.error if passes.layout.size < FEWEST_COLUMNS else max(summary.error, 1e-40)
    floor = error * float(solution.magnitude)
    fit.rss = float(solution.rss) if solution.rss > floor else 0.0
    if summary.error != FAST:
        fit.blur = 10 * error * math.sqrt(float(solution.magnitude) * solution.inflation)
    # Summed directly, a small explained part keeps the digits that a difference would lose.
    explained = float(sum(solution.explained[passes.design.intercept :]))
    fit.explained = fit.total_squares - fit.rss if gram.absorbed else explained
    return fit


def _is_accurate(fit: Fit, solution: Solution, tolerance: float, with_errors: bool) -> bool:
    """Whether errors in the sums leave each coefficient within tolerance of itself or its error."""
    error, magnitude = fit.summary.error, float(solution.magnitude)
    if error * solution.inflation > tolerance:
        return False
    if with_errors and error * magnitude > tolerance * fit.rss:
        return False
    deviation = math.sqrt(fit.rss / max(fit.rows - len(fit.slots), 1))
    blur = error * math.sqrt(magnitude * solution.inflation) / tolerance
    if blur <= deviation or (not with_errors and fit.rss < 1e-28 * magnitude):
        return True
    values, variances = fit.formula_coefficients(), fit.formula_variances()
    return all(blur * math.sqrt(variances[slot]) <= abs(values[slot]) for slot in fit.slots)


def _checked_rows(passes: Passes) -> int:
    coefficients, rows = len(passes.layout.active), passes.data.tallies[0].used
    if rows < coefficients:
        raise PureregError(
            f"There are {counted(rows, 'usable row')} for {coefficients:,} coefficients, so no one "
            "fit is best. Use fewer terms, or add a penalty, as in --alpha 1 or --alpha cv. "
            + " ".join(passes.data.tallies[0].left_out())
        )
    return rows


def _centred_on(passes: Passes, dropped: set[int]) -> set[int]:
    """The effects whose centred columns hold a dropped column, and so must not be centred."""
    expansion = passes.basis.expansion(passes.layout, Decimal) if dropped else ()
    return {
        passes.layout.columns[source].effect
        for source, target, _ in expansion
        if target
        and ((target in dropped) > (source in dropped) or (source in dropped and target > source))
    }


def _check_weights_hide_nothing(passes: Passes, fit: Fit) -> None:
    """Positive weights cannot make columns dependent, but extreme ones can make them look so."""
    summary = passes.data.reduce(partial(_unweighted_summary, passes.design, fit.basis))
    gram = Gram.of(summary, fit.layout)
    unused = fit.layout.unused(gram.empty)
    aliased = solve_with_rank(gram, fit.layout, fit.basis, unused, passes.data.backend)[1]
    if len(aliased) + len(gram.empty) < len(fit.aliased):
        hidden = [fit.layout.names[slot] for slot in fit.aliased if slot not in aliased]
        raise PureregError(
            f"The weights are so unequal that the light rows, which alone determine "
            f"{listed(hidden)}, are lost in rounding. Bring the weights closer together."
        )


def _unweighted_summary(design: Design, basis: Basis, batch: Batch) -> Summary:
    return summarize_batch(design, basis, True, batch._replace(weights=None))
