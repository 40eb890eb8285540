"""The suite's own test: each backend here is the Python one with a single subtle fault."""

import math
import warnings
from array import array
from functools import reduce
from operator import add, mul

import pytest

from purereg import Matrix, PythonBackend
from purereg.conformance import cases

FAULTS = []


def fault(kernel):
    """Register `function(right, *arguments)`, where `right` is the kernel as it should be."""

    def register(function):
        FAULTS.append(pytest.param(kernel, function, id=function.__name__))
        return function

    return register


def with_fault(kernel, function):
    backend = PythonBackend()
    right = getattr(backend, kernel)
    setattr(backend, kernel, lambda *arguments: function(right, *arguments))
    return backend


def mapped(matrix, function):
    columns = [list(map(function, column)) for column in matrix.columns()]
    return Matrix.wrap(columns, matrix.shape, matrix.backend)


def single(x):
    return array("f", [x])[0]


def cut(matrix, rows):
    return None if matrix is None else matrix[rows]


def design(panels, shift):
    x = panels[0].backend.stack(panels)
    return [[1.0] * len(x), *([v - s for v in c] for c, s in zip(x.columns(), shift))]


@fault("moments")
def float32_sums(right, *arguments):
    return mapped(right(*arguments), single)


@fault("moments")
def fourteen_digits(right, *arguments):
    return right(*arguments) * (1 + 1e-14)


@fault("moments")
def every_entry_near_the_worst_case(right, panels, shift, weights):
    return right(panels, shift, weights) * (1 + 2e-15)


@fault("moments")
def one_running_sum(right, panels, shift, weights):
    if weights is not None or len(shift) > 9:
        return right(panels, shift, weights)
    z = design(panels, shift)
    sums = [[reduce(add, map(mul, a, b), 0.0) for a in z] for b in z]
    return Matrix.from_columns(sums, right.__self__)


@fault("moments")
def row_after_a_full_run_dropped(right, panels, shift, weights):
    rows = slice(-1 if len(panels[0]) == 2049 else None)
    return right([panel[rows] for panel in panels], shift, cut(weights, rows))


@fault("moments")
def shifted_after_summing(right, panels, shift, weights):
    change = Matrix.identity(len(shift) + 1).tolist()
    change[0][1:] = [-centre for centre in shift]
    return Matrix(change).T @ right(panels, [0.0] * len(shift), weights) @ Matrix(change)


@fault("moments")
def weights_ignored(right, panels, shift, weights):
    return right(panels, shift, None)


@fault("moments")
def weights_taken_as_roots(right, panels, shift, weights):
    return right(panels, shift, None if weights is None else weights * weights)


@fault("moments")
def nan_taken_as_zero(right, panels, shift, weights):
    return right([mapped(p, lambda x: x if x == x else 0.0) for p in panels], shift, weights)


@fault("moments")
def rows_of_weight_zero_skipped(right, panels, shift, weights):
    rows = slice(None) if weights is None else right.__self__.nonzero(weights).column()
    return right([panel[rows] for panel in panels], shift, cut(weights, rows))


@fault("moments")
def one_triangle_only(right, *arguments):
    columns = right(*arguments).columns()
    upper = [c[: j + 1] + [0.0] * (len(c) - j - 1) for j, c in enumerate(columns)]
    return Matrix.from_columns(upper, right.__self__)


@fault("moments")
def input_shifted_in_place(right, panels, shift, weights):
    result = right(panels, shift, weights)
    for column, centre in zip(panels[0].columns(), shift):
        column[:] = [x - centre for x in column]
    return result


@fault("moments")
def second_thread_starts_weights_at_row_zero(right, panels, shift, weights):
    height = len(panels[0])
    if weights is not None and height * len(shift) >= 2**21:
        values = weights.column()
        weights = Matrix.from_columns([values[: height // 2] + values[: height - height // 2]])
    return right(panels, shift, weights)


@fault("precise_moments")
def precise_pass_is_the_fast_one(right, panels, shift, roots, low):
    return [right.__self__.moments(panels, shift, None if roots is None else roots * roots)]


@fault("precise_moments")
def twenty_five_digits(right, *arguments):
    parts = right(*arguments)
    return [*parts, parts[0] * 1e-25]


@fault("precise_moments")
def shift_rounded(right, panels, shift, roots, low):
    shifted = Matrix.wrap(design(panels, shift)[1:], (len(panels[0]), len(shift)), right.__self__)
    return right([shifted], [0.0] * len(shift), roots, low)


@fault("precise_moments")
def low_parts_ignored(right, panels, shift, roots, low):
    return right(panels, shift, roots, None)


@fault("group_sums")
def precise_sums_rounded(right, panels, codes, count, precise):
    return right(panels, codes, count, False)


@fault("group_sums")
def unused_last_codes_dropped(right, panels, codes, count, precise):
    return right(panels, codes, int(max(codes.column(), default=count - 1)) + 1, precise)


@fault("linear")
def nan_hidden_by_a_zero_coefficient(right, panels, shift, coefficients):
    if not any(map(any, coefficients[1:].columns())):
        panels = [mapped(panel, lambda _: 0.0) for panel in panels]
    return right(panels, shift, coefficients)


@fault("linear")
def two_unlisted_rows_swapped(right, *arguments):
    result = right(*arguments)
    if len(result) == 2049:
        column = result.column()
        column[1001], column[1002] = column[1002], column[1001]
    return result


@fault("column_stats")
def maximum_starts_at_zero(right, matrix):
    columns = [[least, max(most, 0.0), mean] for least, most, mean in right(matrix).columns()]
    return Matrix.wrap(columns, (3, len(columns)), right.__self__)


@fault("column_stats")
def mean_skips_nan(right, matrix):
    return right(mapped(matrix, lambda x: x if x == x else 0.0))


@fault("normalize")
def divided_before_centring(right, matrix, centres, spreads):
    scaled = right(matrix, [0.0] * len(centres), spreads)
    return right(scaled, [c / s for c, s in zip(centres, spreads)], [1.0] * len(centres))


@fault("elementwise")
def log1p_as_log(right, operation, a, b=None):
    return right("log", right("add", a, 1.0)) if operation == "log1p" else right(operation, a, b)


@fault("elementwise")
def warns_about_nan(right, *arguments):
    result = right(*arguments)
    if math.isnan(result.sum()):
        warnings.warn("invalid value", RuntimeWarning, stacklevel=1)
    return result


@fault("logistic")
def error_by_subtraction(right, logits, outcomes, weights):
    loss, _, curvatures = right(logits, outcomes, weights)
    return loss, outcomes - 1 / (1 + (-logits).apply("exp")), curvatures


@fault("logistic")
def logits_clipped(right, logits, outcomes, weights):
    return right(mapped(logits, lambda x: max(min(x, 700.0), -700.0)), outcomes, weights)


@fault("logistic")
def curvatures_weighted(right, logits, outcomes, weights):
    loss, errors, curvatures = right(logits, outcomes, weights)
    return loss, errors, curvatures if weights is None else curvatures * weights


@fault("descend")
def one_step_too_many(right, gram, target, l1, anchor, rate, steps, tolerance):
    beta, costs = right(gram, target, l1, anchor, rate, steps + 1, tolerance)
    return beta, costs[:steps]


@fault("descend")
def tolerance_on_the_squared_norm(right, gram, target, l1, anchor, rate, steps, tolerance):
    return right(gram, target, l1, anchor, rate, steps, math.sqrt(tolerance))


@fault("descend")
def cost_cancels_near_the_anchor(right, gram, target, l1, anchor, *rest):
    beta, costs = right(gram, target, l1, anchor * 0.0, *rest)
    at_anchor = (anchor.T @ (gram @ anchor / 2 - target))[0, 0]
    return beta, [cost - at_anchor for cost in costs]


@fault("sweep")
def start_ignored(right, gram, target, l1, start, sweeps, tolerance):
    return right(gram, target, l1, start * 0.0, sweeps, tolerance)


@fault("sweep")
def zeros_only_nearly(right, *arguments):
    beta, settled = right(*arguments)
    return beta + 1e-30, settled


@fault("factor")
def ridge_added_to_refused_matrices(right, gram):
    root = right(gram)
    return right(gram + Matrix.identity(len(gram)) * 1e-12) if root is None else root


@fault("solve")
def normal_equations(right, a, b):
    return right(a.T @ a, a.T @ b)


@fault("matmul")
def float32_operands(right, a, b):
    return right(mapped(a, single), mapped(b, single))


@fault("unique")
def truncated_to_integers(right, column):
    return right(mapped(column, lambda x: float(int(x)) if math.isfinite(x) else x))


@fault("nonzero")
def nan_counted_as_zero(right, column):
    return right(mapped(column, lambda x: float(abs(x) > 0)))


@fault("take")
def positions_sorted(right, matrix, rows):
    return right(matrix, Matrix.from_columns([sorted(rows.column())]))


@fault("stack")
def result_left_on_the_default_backend(right, panels):
    return right(panels).on(Matrix([]).backend)


def first_failure(backend, kernel, arrays=False):
    failures = (case.failure(backend) for case in cases(arrays) if case.call == kernel)
    return next(filter(None, failures), None)


@pytest.mark.parametrize(("kernel", "function"), FAULTS)
def test_fault_is_rejected(kernel, function):
    failure = first_failure(with_fault(kernel, function), kernel)
    assert failure is not None
    # A slip in the faulty kernel itself would be rejected too, and would prove nothing.
    assert failure["what"] != "the call" or failure["actual"].startswith("RuntimeWarning")


@pytest.mark.parametrize("layout", ["column-major", "float32"])
def test_fault_in_one_array_layout_is_rejected(layout):
    numpy = pytest.importorskip("numpy")

    def misread(right, a, b):
        if isinstance(a.data, numpy.ndarray):
            if layout == "float32":
                return Matrix(a.data @ b.data, right.__self__)
            a = Matrix(a.data.ravel("K").reshape(a.shape))
        return right(a, b)

    failure = first_failure(with_fault("matmul", misread), "matmul", arrays=True)
    assert failure["case"] == f"matmul/whole/{layout}"


@pytest.mark.parametrize(
    ("kernel", "function"), [("moments", weights_ignored), ("descend", one_step_too_many)]
)
def test_whole_fits_run_on_the_backend(kernel, function):
    assert first_failure(with_fault(kernel, function), "fit")["what"].startswith("coefficients")
