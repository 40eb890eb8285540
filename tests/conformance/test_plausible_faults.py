"""NumPy backends that are wrong in the ways that a hurried author's would be. All are rejected."""

import threading

import pytest

from purereg import Matrix
from purereg.conformance import cases, run

np = pytest.importorskip("numpy")

from purereg_numpy.backend import NumpyBackend  # noqa: E402

CASES = cases(True)
FAULTS = []


def fault(kernel, vector, when=lambda *_: True):
    """Register a method that stands in for the kernel on the arguments that `when` accepts.

    `vector` names one that rejects it, which spares the test all the others.
    """

    def register(function):
        def method(self, *arguments):
            if not when(*arguments):
                return getattr(NumpyBackend, kernel)(self, *arguments)
            with np.errstate(all="ignore"):
                return function(self, *arguments)

        kind = type(function.__name__, (NumpyBackend,), {kernel: method})
        FAULTS.append(pytest.param(kernel, vector, kind, id=function.__name__))
        return function

    return register


RIGHT = NumpyBackend()


def values(matrix):
    return np.asarray(matrix, dtype=float)


def design(panels, shift):
    return np.hstack([np.ones((len(panels[0]), 1)), np.hstack([*map(values, panels)]) - shift])


def own(backend, array):
    return Matrix(np.asarray(array, dtype=float), backend)


def tall(first, *_):
    return len(first[0] if isinstance(first, list) and first else first) > 2**16


def wide(first, *_):
    return sum(p.shape[1] for p in (first if isinstance(first, list) else [first])) > 200


def of_kind(kinds):
    def when(first, *_):
        data = (first[0] if isinstance(first, list) and first else first).data if first else []
        return isinstance(data, np.ndarray) and data.dtype.kind in kinds

    return when


@fault("moments", "weighted-131072-by-1", tall)
def blocks_added_in_one_running_sum(self, panels, shift, weights):
    z = design(panels, shift)
    z *= 1 if weights is None else np.sqrt(values(weights))
    return own(self, sum(z[i : i + 8].T @ z[i : i + 8] for i in range(0, len(z), 8)))


@fault(
    "moments", "offset-37-by-263", lambda panels, shift, weights: wide(panels) and weights is None
)
def shift_applied_afterwards_when_wide(self, panels, shift, weights):
    change = np.eye(len(shift) + 1)
    change[0, 1:] = np.negative(shift)
    return own(self, change.T @ values(RIGHT.moments(panels, [0.0] * len(shift), None)) @ change)


@fault(
    "moments", "weighted-long", lambda panels, shift, weights: tall(panels) and weights is not None
)
def weights_in_single_precision_when_tall(self, panels, shift, weights):
    return NumpyBackend.moments(self, panels, shift, own(self, values(weights).astype("f")))


@fault("moments", "weighted-263-panels", lambda panels, *_: len(panels) > 16)
def one_shift_for_each_of_many_panels(self, panels, shift, weights):
    return NumpyBackend.moments(self, panels, [*shift[:16], *shift[:-16]], weights)


@fault(
    "moments",
    "weighted-32-by-256",
    lambda panels, shift, weights: wide(panels) and weights is not None,
)
def far_tile_not_mirrored(self, panels, shift, weights):
    gram = values(RIGHT.moments(panels, shift, weights)).copy()
    gram[256:, 128:192] = 0
    return own(self, gram)


@fault(
    "moments",
    "weighted-non-finite-70001-by-3",
    lambda panels, shift, weights: tall(panels) and weights is not None,
)
def weightless_rows_left_out_when_tall(self, panels, shift, weights):
    kept = RIGHT.nonzero(weights)
    panels = [RIGHT.take(panel, kept) for panel in panels]
    return NumpyBackend.moments(self, panels, shift, RIGHT.take(weights, kept))


@fault(
    "moments",
    "equal-weights",
    lambda panels, shift, weights: weights is not None and len(weights) > 1,
)
def equal_weights_taken_for_none(self, panels, shift, weights):
    equal = np.ptp(values(weights)) == 0
    return NumpyBackend.moments(self, panels, shift, None if equal else weights)


@fault("moments", "tiny", lambda panels, shift, weights: weights is not None)
def tiny_weights_taken_for_zero(self, panels, shift, weights):
    kept = np.where(values(weights) < 1e-30, 0, values(weights))
    return NumpyBackend.moments(self, panels, shift, own(self, kept))


@fault(
    "moments",
    "weighted-int8-range",
    lambda panels, shift, weights: of_kind("iu")(panels) and not any(shift),
)
def unshifted_integers_multiplied_as_integers(self, panels, shift, weights):
    gram, x = values(RIGHT.moments(panels, shift, weights)).copy(), panels[0].data
    if len(panels) == 1 and x.dtype.itemsize < 8:
        gram[1:, 1:] = (x * x.dtype.type(1)).T @ (x * weights.data) if weights else x.T @ x
    return own(self, gram)


@fault("moments", "whole-panel-first", lambda panels, shift, weights: len(panels) > 1)
def panels_cast_to_the_first_ones_type(self, panels, shift, weights):
    dtype = getattr(panels[0].data, "dtype", float)
    cast = [own(self, values(panel).astype(dtype)) for panel in panels]
    return NumpyBackend.moments(self, cast, shift, weights)


@fault("moments", "non-finite-70001-by-3", tall)
def nan_to_num_in_late_blocks(self, panels, shift, weights):
    x = design(panels, 0)[:, 1:]
    x[2**15 :] = np.nan_to_num(x[2**15 :], posinf=np.inf, neginf=-np.inf)
    return NumpyBackend.moments(self, [own(self, x)], shift, weights)


@fault("moments", "weighted-short", lambda panels, shift, weights: weights is not None)
def roots_cached_by_identity(self, panels, shift, weights):
    if getattr(self, "seen", None) is not weights.data:
        self.seen, self.kept = weights.data, own(self, values(weights).copy())
    return NumpyBackend.moments(self, panels, shift, self.kept)


@fault("moments", "weighted-short")
def shift_kept_on_the_instance(self, panels, shift, weights):
    self.shift = shift
    return NumpyBackend.moments(self, panels, self.shift, weights)


@fault(
    "precise_moments",
    "weighted-31-by-255",
    lambda panels, shift, roots, low: wide(panels) and low is not None,
)
def low_parts_dropped_when_wide(self, panels, shift, roots, low):
    return NumpyBackend.precise_moments(self, panels, shift, roots, None)


@fault("precise_moments", "weighted-long", tall)
def halves_merged_in_one_float(self, panels, shift, roots, low):
    def half(rows):
        cut = [None if matrix is None else matrix[rows] for matrix in (roots, low)]
        return RIGHT.precise_moments([panel[rows] for panel in panels], shift, *cut)

    pairs = zip(half(slice(2**16)), half(slice(2**16, None)))
    return [own(self, values(a) + values(b)) for a, b in pairs]


@fault("precise_moments", "31-by-255", wide)
def one_tile_without_its_low_part(self, *arguments):
    high, *lows = [values(part).copy() for part in RIGHT.precise_moments(*arguments)]
    for low in lows:
        low[130:134, 200:204] = 0
    return [own(self, part) for part in (high, *lows)]


@fault(
    "precise_moments",
    "whole-70001-by-2",
    lambda panels, shift, roots, low: tall(panels) and roots and not low,
)
def roots_multiplied_in_when_tall(self, panels, shift, roots, low):
    squares = own(self, np.sqrt(values(roots) ** 2 * (1 + 2**-52)))
    return NumpyBackend.precise_moments(self, panels, shift, squares, None)


@fault(
    "group_sums",
    "offset-140009-by-1",
    lambda panels, codes, count, precise: len(codes) > 10**5 and not precise,
)
def plain_bincount_when_tall(self, panels, codes, count, precise):
    groups = values(codes)[:, 0].astype(int)
    columns = [np.ones(len(groups)), *(column for p in panels for column in values(p).T)]
    return [own(self, np.stack([np.bincount(groups, x, count) for x in columns], 1))]


@fault(
    "group_sums", "10007-groups", lambda panels, codes, count, precise: count > 1000 and not precise
)
def differences_of_a_cumulative_sum(self, panels, codes, count, precise):
    groups = values(codes)[:, 0]
    order = np.argsort(groups, kind="stable")
    z = np.hstack([np.ones((len(groups), 1)), *map(values, panels)])[order]
    totals = np.vstack([np.zeros(z.shape[1]), z.cumsum(0)])
    return [own(self, np.diff(totals[np.searchsorted(groups[order], range(count + 1))], axis=0))]


@fault("group_sums", "counts-of-one-group", lambda panels, codes, count, precise: not panels)
def counts_in_sixteen_bits(self, panels, codes, count, precise):
    return [own(self, np.bincount(values(codes)[:, 0].astype(int), None, count).astype("u2"))]


@fault(
    "group_sums",
    "precise-10007-groups",
    lambda panels, codes, count, precise: count > 5000 and precise,
)
def precise_only_for_few_groups(self, panels, codes, count, precise):
    return NumpyBackend.group_sums(self, panels, codes, count, False)


@fault("group_sums", "rising-codes", lambda panels, codes, count, precise: len(codes) > 5000)
def sorted_codes_repeat_an_empty_group(self, panels, codes, count, precise):
    parts = [values(part).copy() for part in RIGHT.group_sums(panels, codes, count, precise)]
    if (np.diff(values(codes)[:, 0]) >= 0).all():  # as reduceat does
        parts[0][parts[0][:, 0] == 0] = 1
    return [own(self, part) for part in parts]


@fault("linear", "whole-70001-by-2", lambda panels, shift, coefficients: tall(panels))
def shift_folded_into_the_intercept_when_tall(self, panels, shift, coefficients):
    b = values(coefficients)
    return own(self, design(panels, 0)[:, 1:] @ b[1:] + (b[0] - np.array(shift) @ b[1:]))


@fault("linear", "offset-square-11", lambda panels, shift, coefficients: coefficients.shape[1] > 8)
def shift_folded_in_for_many_outputs(self, panels, shift, coefficients):
    b = values(coefficients)
    return own(self, design(panels, 0)[:, 1:] @ b[1:] + (b[0] - np.array(shift) @ b[1:]))


@fault("linear", "zero-times-non-finite-7-by-263", lambda panels, shift, coefficients: wide(panels))
def zero_coefficients_skipped_when_wide(self, panels, shift, coefficients):
    used = values(coefficients).any(1)
    return own(self, design(panels, shift)[:, used] @ values(coefficients)[used])


@fault(
    "linear",
    "offset-square-131",
    lambda panels, shift, coefficients: len(shift) + 1 == coefficients.shape[1] > 16,
)
def square_coefficients_taken_as_triangular(self, panels, shift, coefficients):
    return own(self, design(panels, shift) @ np.triu(values(coefficients)))


@fault("column_stats", "long", tall)
def mean_of_the_blocks_means(self, matrix):
    x = values(matrix)
    means = [x[i : i + 2**16].mean(0) for i in range(0, len(x), 2**16)]
    return own(self, [x.min(0), x.max(0), np.mean(means, 0)])


@fault("column_stats", "equal-terms", tall)
def mean_down_the_rows_of_a_c_array(self, matrix):
    x = np.ascontiguousarray(values(matrix))
    return own(self, [x.min(0), x.max(0), x.mean(0)])


@fault("column_stats", "huge-of-one-sign")
def extremes_start_at_a_large_number(self, matrix):
    least, most, mean = values(RIGHT.column_stats(matrix))
    return own(self, [np.minimum(least, 3.4e38), np.maximum(most, -3.4e38), mean])


@fault("normalize", "31-by-255", wide)
def scaled_before_centring_when_wide(self, matrix, centres, spreads):
    return own(self, values(matrix) / spreads - np.divide(centres, spreads))


@fault("normalize", "tiny")
def epsilon_added_to_the_spread(self, matrix, centres, spreads):
    return own(self, (values(matrix) - centres) / np.add(spreads, 1e-30))


@fault("normalize", "long", lambda matrix, *_: tall(matrix) and type(matrix.data) is np.ndarray)
def centred_in_place_when_tall(self, matrix, centres, spreads):
    x = values(matrix)
    x = x if x.flags.writeable else x.copy()
    x -= centres
    return own(self, x / spreads)


@fault("take", "rising", lambda matrix, rows: len(rows) == len(matrix) > 100)
def whole_range_judged_by_its_ends(self, matrix, rows):
    whole = rows[0, 0] == 0 and rows[-1, 0] == len(matrix) - 1
    return matrix.on(self) if whole else NumpyBackend.take(self, matrix, rows)


@fault("take", "rising", lambda matrix, rows: len(rows) > 1000)
def rising_positions_turned_into_a_mask(self, matrix, rows):
    positions = values(rows)[:, 0].astype(int)
    rising = (np.diff(positions) >= 0).all()
    return own(self, values(matrix)[np.unique(positions) if rising else positions])


@fault("nonzero", "long", tall)
def only_positive_entries_when_tall(self, column):
    return own(self, np.flatnonzero(~(values(column) <= 0)))


@fault("nonzero", "all-but-one", tall)
def nan_counted_as_zero_when_tall(self, column):
    return own(self, np.flatnonzero(np.abs(values(column)) > 0))


@fault("unique", "far-outliers", tall)
def whole_numbers_judged_from_the_first_rows(self, column):
    x = values(column)[:, 0]
    return NumpyBackend.unique(self, own(self, x if (x[:1000] % 1).any() else x // 1))


@fault("unique", "neighbours", tall)
def close_values_merged_when_tall(self, column):
    x = values(column)[:, 0]
    _, first, codes = np.unique(x.round(12), return_index=True, return_inverse=True)
    return own(self, x[first]), own(self, codes)


@fault("unique", "int8-range", of_kind("i"))
def offset_from_the_least_in_the_inputs_type(self, column):
    x = column.data[:, 0]
    offsets, codes = np.unique(x - x.min(), return_inverse=True) if len(x) else (x, x)
    return own(self, offsets + x.min() if len(x) else x), own(self, codes)


@fault(
    "elementwise",
    "abs-int8-range",
    lambda operation, a, b=None: operation == "abs" and of_kind("i")(a),
)
def absolute_value_in_the_inputs_type(self, operation, a, b=None):
    return own(self, np.abs(a.data))


@fault(
    "elementwise",
    "power-to--2",
    lambda operation, a, b=None: operation == "power" and np.isscalar(b),
)
def whole_exponent_loses_its_sign(self, operation, a, b):
    return own(self, values(a) ** (abs(b) if b % 1 == 0 else b))


@fault(
    "elementwise",
    "log1p-tall-and-tiny",
    lambda operation, a, b=None: operation == "log1p" and tall(a),
)
def log1p_as_log_when_tall(self, operation, a, b=None):
    return own(self, np.log(1 + values(a)))


@fault("elementwise", "sin-many-turns", lambda operation, a, b=None: operation == "sin")
def angle_reduced_in_float64(self, operation, a, b=None):
    return own(self, np.sin(np.where(abs(values(a)) > 1000, values(a) % (2 * np.pi), values(a))))


@fault("matmul", "long-square", lambda a, b: len(a) == b.shape[1] > 32)
def square_product_taken_as_symmetric(self, a, b):
    product = np.triu(values(a) @ values(b))
    return own(self, product + np.triu(product, 1).T)


@fault("solve", "singular-143", lambda a, b: len(a) > 100)
def least_squares_when_large(self, a, b):
    return own(self, np.linalg.lstsq(values(a), values(b))[0])


@fault("solve", "128-rows", lambda a, b: len(a) > 100)
def positive_definite_assumed_when_large(self, a, b):
    lower = np.tril(values(a))
    return NumpyBackend.solve(self, own(self, lower + np.tril(lower, -1).T), b)


@fault("factor", "289-rows", lambda gram: len(gram) > 256)
def jitter_when_large(self, gram):
    return NumpyBackend.factor(self, own(self, values(gram) * (1 + 1e-10 * np.eye(len(gram)))))


@fault("factor", "nearly-singular-131", lambda gram: len(gram) > 100)
def small_pivots_refused_when_large(self, gram):
    root = NumpyBackend.factor(self, gram)
    return root if root and values(root).diagonal().max() ** 2 * values(gram).max() < 1e10 else None


@fault("factor", "289-rows", lambda gram: len(gram) > 256)
def rounding_left_below_the_diagonal(self, gram):
    root = RIGHT.factor(gram)
    return root and own(self, values(root) + 1e-17 * np.tril(values(root).T, -1))


@fault("factor", "529-rows", lambda gram: len(gram) > 512)
def one_tile_in_single_precision(self, gram):
    root = values(RIGHT.factor(gram)).copy()
    root[64:128, 64:128] = root[64:128, 64:128].astype("f")
    return own(self, root)


@fault("logistic", "weighted-131072-rows", tall)
def textbook_errors_when_tall(self, logits, outcomes, weights):
    loss, _, curvatures = NumpyBackend.logistic(self, logits, outcomes, weights)
    return loss, own(self, values(outcomes) - 1 / (1 + np.exp(-values(logits)))), curvatures


@fault("logistic", "uint8-range", lambda logits, outcomes, weights: of_kind("u")(outcomes))
def signs_in_an_unsigned_type(self, logits, outcomes, weights):
    return NumpyBackend.logistic(
        self, logits, own(self, (2 * outcomes.data - 1) / 2 + 0.5), weights
    )


@fault(
    "logistic",
    "weighted-131072-rows",
    lambda logits, outcomes, weights: tall(logits) and weights is not None,
)
def loss_in_a_running_sum_when_weighted(self, logits, outcomes, weights):
    losses = np.logaddexp(0, values(logits) * (1 - 2 * values(outcomes))) * values(weights)
    return float(losses.cumsum()[-1]), *NumpyBackend.logistic(self, logits, outcomes, weights)[1:]


@fault("descend", "70001-steps", lambda *arguments: arguments[5] > 10_000)
def costs_kept_for_ten_thousand_steps(self, *arguments):
    beta, costs = NumpyBackend.descend(self, *arguments)
    return beta, costs[:10_000]


@fault("descend", "tolerance-131", lambda gram, *_: len(gram) > 100)
def tolerance_ignored_when_wide(self, *arguments):
    return NumpyBackend.descend(self, *arguments[:-1], 0.0)


@fault("descend", "long", lambda gram, *_: len(gram) > 100)
def first_penalty_for_all_when_wide(self, gram, target, l1, *rest):
    return NumpyBackend.descend(self, gram, target, l1 * 0.0 + l1[-1, 0], *rest)


@fault("sweep", "long", lambda gram, *_: len(gram) > 100)
def all_coordinates_at_once_when_wide(self, gram, target, l1, start, sweeps, tolerance):
    g, beta = values(gram), values(start)[:, 0]
    for _ in range(sweeps):
        pull = values(target)[:, 0] - g @ beta + g.diagonal() * beta
        beta = np.sign(pull) * np.maximum(abs(pull) - values(l1)[:, 0], 0) / g.diagonal()
    return own(self, beta), RIGHT.sweep(gram, target, l1, start, sweeps, tolerance)[1]


@fault("sweep", "sparse-start-131", lambda gram, *_: len(gram) > 100)
def zeros_of_the_start_never_enter_when_wide(self, gram, target, l1, start, sweeps, tolerance):
    barred = np.where((values(start) == 0) & values(start).any(), 1e300, values(l1))
    return NumpyBackend.sweep(self, gram, target, own(self, barred), start, sweeps, tolerance)


@fault("sweep", "1031-sweeps")
def at_most_a_thousand_sweeps(self, gram, target, l1, start, sweeps, tolerance):
    return NumpyBackend.sweep(self, gram, target, l1, start, min(sweeps, 1000), tolerance)


@fault("stack", "whole-panel-first", lambda panels: len(panels) > 1)
def stacked_in_the_common_type(self, panels):
    arrays = [values(p) if type(p.data) is list else p.data for p in panels]
    return own(self, np.hstack([array.astype(arrays[0].dtype) for array in arrays]))


@pytest.mark.parametrize(("kernel", "vector", "kind"), FAULTS)
def test_fault_is_rejected(kernel, vector, kind):
    backend = kind()
    chosen = [case for case in CASES if (case.call, case.vector["name"]) == (kernel, vector)]
    failure = next(filter(None, (case.failure(backend) for case in chosen)), None)
    assert failure is not None
    # A slip in the faulty kernel itself would be rejected too, and would prove nothing.
    assert failure["what"] != "the call", failure["actual"]


class Locked(NumpyBackend):
    """Correct: its scratch space is shared, but under a lock, which also prevents pickling."""

    def __init__(self):
        super().__init__()
        self.lock = threading.Lock()

    def factor(self, gram):
        with self.lock:
            self.scratch = gram
            return super().factor(self.scratch)


class SharedWithinOneLine(NumpyBackend):
    def normalize(self, matrix, centres, spreads):
        out = vars(self).setdefault(str(matrix.shape), np.empty(matrix.shape))
        with np.errstate(all="ignore"):
            return own(self, np.divide(values(matrix) - centres, spreads, out=out).copy())


def test_a_lock_makes_shared_scratch_correct():
    assert run(Locked(), only="factor")["failures"] == []


def test_race_within_one_line_is_found_every_time():
    for _ in range(3):
        (failure,) = run(SharedWithinOneLine(), only="normalize", fail_fast=True)["failures"]
        assert (failure["case"], failure["section"]) == ("normalize/short/own/threads", "2.5")
