"""Sums that tell whether two models were fitted to the same rows, in whatever order.

They come from the fit's own passes. Each has a name that says what it is a sum of, and two models
are compared on the names that both have.
"""

import math
from collections.abc import Iterator, Mapping, Sequence

from purereg.design.design import source_of
from purereg.design.tally import Tally
from purereg.solvers.estimate import Estimate, Margins

Fingerprint = Mapping[str, Sequence[float]]  # each a value, and the size of what was added up

# Rounding in another order, or on another backend, stays below these shares of that size and of
# the value itself. One other row among a hundred million shows.
_OF_SIZE, _OF_VALUE = 1e-10, 1e-14


def fingerprint(estimate: Estimate, tally: Tally) -> dict[str, list[float]]:
    design, dense = estimate.matrix.design, estimate.moments.dense
    margins = estimate.margins or Margins(dense.column(0), dense.column(dense.shape[1] - 1))
    weight = float(margins.sums[0])
    sums = {"log weights": [tally.log_weights, float(tally.used)], "weight": [weight, weight]}
    sums |= _of_response(estimate, margins)
    counted = [*zip(design.factors, tally.levels), (design.terms.response, tally.classes)]
    for factor, counts in counted:
        evenness = math.fsum(count * math.log(count) for count in counts.values() if count)
        sums[f"levels of {source_of(factor).spelled()}"] = [evenness, 0.0]
    return {name: pair for name, pair in sums.items() if all(map(math.isfinite, pair))}


def agree(first: Fingerprint, second: Fingerprint) -> bool:
    for name in first.keys() & second.keys():
        (a, size_a), (b, size_b) = first[name], second[name]
        if abs(a - b) > _OF_SIZE * max(size_a, size_b) + _OF_VALUE * abs(a):
            return False
    return True


def _of_response(estimate: Estimate, margins: Margins) -> Iterator[tuple[str, list[float]]]:
    """The means of the response, as the first pass took it, and of each variable.

    And their covariances with the response, which also show if it stands in other rows.
    """
    matrix, moments, design = estimate.matrix, estimate.moments, estimate.matrix.design
    basis, slots, offset = matrix.basis, matrix.columns.dense_slots, design.terms.offset
    weight = float(margins.sums[0])
    means, products = ([float(total) / weight for total in sums] for sums in margins)
    squares = [float(total) / moments.weight for total in moments.dense.diagonal()]
    response = f"{design.family.name} {design.family.link.name} response"
    if classes := estimate.family.classes:
        response += f" {classes[1]} against {classes[0]}"
    if offset is not None:
        response += f" less {offset.spelled()}"
    columns = [(response, -1, basis.exponents[-1], basis.shift[-1])]
    for j, position in enumerate(design.dense):
        if (effect := design.effects[position]).degree == 1:
            variable = effect.powers[0][0]
            place = j + 1 if moments.cells else slots[j + 1]  # exact moments are all dense
            name = design.variables[variable].spelled()
            columns.append((name, place, basis.exponents[variable], basis.shift[j]))
    for name, place, exponent, shift in columns:
        unit, size = 2.0**exponent, math.sqrt(squares[place])
        yield f"mean of {name}", [(means[place] + shift) * unit, size * unit]
        unit *= 2.0 ** basis.exponents[-1]
        covariance = products[place] - means[place] * means[-1]
        yield f"{name} with {response}", [covariance * unit, size * math.sqrt(squares[-1]) * unit]
