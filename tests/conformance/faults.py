"""Generating wrong backends: every method crossed with every kind of fault, at every block size.

A fault wraps one method of the NumPy backend. It is `function(right, arguments)`, where `right`
makes the correct call and `arguments` holds them by name.
"""

import inspect
import threading
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from purereg import Matrix
from purereg.algebra import optional
from purereg_numpy.backend import NumpyBackend

ROW_BLOCKS = (4, 64, 256, 1000, 4096, 2**14, 2**16, 2**17, 2**20)
TILES = (4, 16, 32, 64, 128, 256, 512)
WIDE_TILES = (*TILES, 1024, 4096)
INTEGERS = [f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)]
NARROW_TYPES = ["bool", "float16", "float32", *INTEGERS]
ON_SCALED_DATA = {
    "solve",
    "factor",
    "precise_moments",
    "logistic",
    "descend",
    "sweep",
    *optional.DEFAULTS,
}
ON_CODES = ("nonzero", "components")  # whose arguments float32 holds, as far as they matter
STEP_BLOCKS = {"descend": (4, 256, 1024, 4096, 2**16), "sweep": (2, 64, 1024)}


class Dimension(NamedTuple):
    """One axis of one argument, and the sizes of block in which a kernel might walk along it."""

    argument: str
    axis: int
    blocks: tuple


def rows(*arguments, blocks=ROW_BLOCKS):
    return [Dimension(argument, 0, blocks) for argument in arguments]


def columns(*arguments, blocks=TILES):
    return [Dimension(argument, 1, blocks) for argument in arguments]


# The first dimension of each method is that of its main argument.
DIMENSIONS = {
    "stack": rows("panels") + columns("panels", blocks=WIDE_TILES),
    "take": rows("matrix", "rows") + columns("matrix", blocks=WIDE_TILES),
    "nonzero": rows("column"),
    "unique": rows("column"),
    "elementwise": rows("a") + rows("b", blocks=(64, 2**16)) + columns("a", blocks=WIDE_TILES),
    "matmul": rows("a") + columns("a", "b", blocks=(*TILES, 2**16)),
    "solve": rows("a", "b", blocks=TILES) + columns("b"),
    "factor": rows("gram", blocks=TILES),
    "column_stats": rows("matrix") + columns("matrix", blocks=WIDE_TILES),
    "normalize": rows("matrix") + columns("matrix", blocks=WIDE_TILES),
    "linear": rows("panels") + columns("panels", blocks=WIDE_TILES) + columns("coefficients"),
    "moments": rows("panels", "weights") + columns("panels", blocks=(*TILES, 2048)),
    "precise_moments": rows("panels", "roots")
    + rows("low", blocks=ROW_BLOCKS[:-1])
    + columns("panels", "low"),
    "group_sums": rows("panels", "codes") + columns("panels", blocks=WIDE_TILES),
    "transposed_linear": rows("panels", "values")
    + columns("panels", blocks=WIDE_TILES)
    + columns("values"),
    "derivatives": rows("panels", "scores", "curvatures")
    + columns("panels", blocks=(*TILES, 2048))
    + columns("scores", "curvatures"),
    "group_moments": rows("panels", "codes", "weights")
    + rows("centres", blocks=(4, 64, 256, 2**16))
    + columns("panels", "centres", blocks=TILES[:2]),
    "sparse_times": rows("values", "rows", "columns")
    + rows("matrix", blocks=ROW_BLOCKS[:-2])
    + columns("matrix"),
    "level_sums": rows("panels", "weights", "scores", "codes") + columns("panels"),
    "within_levels": rows("panels", "codes") + columns("panels"),
    "components": rows("starts", "ends", blocks=ROW_BLOCKS[:-1]),
    "erfcx": rows("column"),
    "lasso_path": rows("matrix", "weights", "target", blocks=TILES)
    + columns("matrix", blocks=WIDE_TILES)
    + rows("l1", "start", blocks=WIDE_TILES),
    "logistic": rows("logits", "outcomes", "weights"),
    "descend": rows("gram", "target", "l1", "anchor", blocks=TILES),
    "sweep": rows("gram", "target", "l1", "start", blocks=TILES),
}


class Fault(NamedTuple):
    method: str
    name: str
    function: Callable
    # Which cases could show it. Leaving out the others saves time, and makes rejection no easier.
    suspects: Callable = lambda case: True

    def __repr__(self):
        return f"{self.method}: {self.name}"


class Faulty(NumpyBackend):
    def __init__(self, fault):
        super().__init__()
        self.fault = fault
        correct = optional.kernel(NumpyBackend(), fault.method)
        signature = inspect.signature(correct)

        def right(arguments):
            return each_matrix(lambda m: Matrix(m, self), correct(**arguments))

        def method(*arguments):
            return fault.function(right, signature.bind(*arguments).arguments)

        setattr(self, fault.method, method)

    def __reduce__(self):
        return NumpyBackend, ()


def each_matrix(function, value):
    if isinstance(value, Matrix):
        return function(value)
    if isinstance(value, list | tuple):
        return type(value)(each_matrix(function, item) for item in value)
    return value


def matrices(value):
    found = []
    each_matrix(found.append, value)
    return found


def changed(value, change):
    """A matrix, or panels side by side, after `change` has been made to a copy of the entries."""
    parts = matrices(value)
    if not parts:
        return value
    array = np.hstack([np.asarray(part, dtype=float) for part in parts])
    with np.errstate(all="ignore"):
        change(array)
    matrix = Matrix(array, parts[0].backend)
    return matrix if isinstance(value, Matrix) else [matrix]


def shape_of(described):
    """Of an argument as a vector describes it."""
    if isinstance(described, list) and described:
        return shape_of(described[0])[0], sum(shape_of(panel)[1] for panel in described)
    if isinstance(described, dict):
        return tuple(described.get("split", described)["shape"])
    return 0, 0


def larger_than(dimension, size):
    def suspects(case):
        return shape_of(case.vector["arguments"][dimension.argument])[dimension.axis] > size

    return suspects


# Faults in reading an argument. Each changes an array whose first axis is the one in blocks.


def dropped_tail(array, block):
    array[len(array) // block * block :] = 0


def dropped_last_full_block(array, block):
    if len(array) % block == 0:
        array[-block:] = 0


def narrow_index(array, block):
    array[:] = array[np.arange(len(array)) % block]


def shifted_block(array, block):
    array[block : 2 * block] = array[block - 1 : min(2 * block, len(array)) - 1].copy()


def single_precision(array, block):
    array[:] = array.astype(np.float32)


def misread(dimension, block, change, right, arguments):
    def past_one_block(array):
        if array.shape[dimension.axis] > block:
            change(array.swapaxes(0, dimension.axis), block)

    value = changed(arguments[dimension.argument], past_one_block)
    return right(arguments | {dimension.argument: value})


# Faults in one place of the result, far from its ends.


def missed_tile(array, row, column):
    column += np.argmax(abs(array[row, column:]) > 1e-9 * abs(array).max())  # zeros are no loss
    array[row : row + 4, column : column + 4] = 0


def swapped_rows(array, row, column):
    other = np.flatnonzero((array != array[row]).any(1))[-1:]
    array[[row, *other]] = array[[*other, row]]


def errors_that_cancel(array, row, column):
    error = 1e-5 * np.abs(array).max()
    array[row, column] += error
    array[row - 1, column] -= error


def miswritten(dimension, block, change, right, arguments):
    def inside(array):
        if array.size:
            change(array, len(array) * 3 // 7, array.shape[1] * 5 // 7)

    result = right(arguments)
    sizes = [matrix.shape[dimension.axis] for matrix in matrices(arguments[dimension.argument])]
    if (sum if dimension.axis else max)([0, *sizes]) <= block:
        return result
    return each_matrix(lambda matrix: changed(matrix, inside), result)


def block_faults(method):
    main = DIMENSIONS[method][0].argument
    for dimension in DIMENSIONS[method]:
        for block in dimension.blocks:
            kinds = [(misread, dropped_tail), (misread, narrow_index), (misread, shifted_block)]
            if block >= 2**20:
                kinds = kinds[:2]
            elif dimension.argument == main:
                kinds += [(misread, single_precision)] if method not in ON_CODES else []
                kinds += [(miswritten, c) for c in (missed_tile, swapped_rows, errors_that_cancel)]
                if block in (64, 2**16) and dimension.blocks != (*TILES, 2**16):
                    kinds += [(misread, dropped_last_full_block)]
            for wrapper, change in kinds:
                axis = ("rows", "columns")[dimension.axis]
                name = f"{change.__name__} past {block} {axis} of {dimension.argument}"
                function = partial(wrapper, dimension, block, change)
                yield Fault(method, name, function, larger_than(dimension, block))


def count_faults(method):
    """Too few panels, steps or groups, and codes in too narrow a type."""
    main = DIMENSIONS[method][0].argument

    def first_panels(block, right, arguments):
        kept, rest = arguments["panels"][:block], arguments["panels"][block:]
        return right(arguments | {"panels": kept + changed(rest, lambda array: array.fill(0))})

    def several_panels(case):
        return isinstance(case.vector["arguments"]["panels"], dict)

    panel_blocks = (1, 2, 16) if method == "group_moments" else (1, 2, 32, 256)
    for block in panel_blocks if main == "panels" else ():
        yield Fault(method, f"only {block} panels", partial(first_panels, block), several_panels)

    def whole_runs(name, block, right, arguments):
        count = arguments[name]
        return right(arguments | {name: count - count % block if count > block else count})

    for block in STEP_BLOCKS.get(method, ()):
        name = "steps" if method == "descend" else "sweeps"
        function = partial(whole_runs, name, block)
        suspects = partial(lambda n, b, case: case.vector["arguments"][n] > b, name, block)
        yield Fault(method, f"dropped {name} past runs of {block}", function, suspects)

    def narrow_codes(name, dtype, right, arguments):
        def narrow(array):
            if (array % 1 == 0).all() and ((array >= 0) & (array < 2**53)).all():
                narrowed = array.astype(np.int64).astype(dtype)
                array[:] = np.minimum(np.abs(narrowed.astype(float)), array)

        return right(arguments | {name: changed(arguments[name], narrow)})

    named = {"take": "rows", "unique": "column", "sparse_times": "columns", "components": "ends"}
    by_level = ["group_sums", "group_moments", "level_sums", "within_levels"]
    codes = (named | dict.fromkeys(by_level, "codes")).get(method)
    for dtype in ("int8", "uint8", "int16", "uint16", "float32") if codes else ():
        if dtype != "float32" or method in ("take", "unique"):  # no chunk has 2²⁴ groups
            yield Fault(method, f"codes as {dtype}", partial(narrow_codes, codes, dtype))


def layout_faults(method):
    main = DIMENSIONS[method][0]

    def reinterpreted(when, change, right, arguments):
        def misread_array(matrix):
            wrong = isinstance(matrix.data, np.ndarray) and when(matrix.data)
            return Matrix(change(matrix.data), matrix.backend) if wrong else matrix

        return right({name: each_matrix(misread_array, x) for name, x in arguments.items()})

    def in_layout(layout, case):
        return case.layout == layout

    def zeroed(array):
        return np.zeros(array.shape)

    for dtype in NARROW_TYPES:
        function = partial(reinterpreted, lambda a, dtype=dtype: a.dtype == dtype, zeroed)
        yield Fault(method, f"misreads {dtype}", function, partial(in_layout, dtype))
    for layout, when in {
        "reversed": lambda array: len(array) > 64 and array.strides[0] < 0,
        "strided": lambda array: len(array) > 64 and not array.flags.forc,
        "float32": lambda array: len(array) > 64 and array.dtype == "float32",
        "big-endian": lambda array: not array.dtype.isnative,
        "unaligned": lambda array: not array.flags.aligned,
    }.items():
        function = partial(reinterpreted, when, zeroed)
        yield Fault(method, f"misreads {layout} arrays", function, partial(in_layout, layout))

    def first_layout_for_all(right, arguments):
        kinds = {type(matrix.data) for matrix in matrices(list(arguments.values()))}
        name = main.argument
        value = changed(arguments[name], lambda array: np.multiply(array, len(kinds), out=array))
        return right(arguments | {name: value})

    if len({dimension.argument for dimension in DIMENSIONS[method]}) > 1 or method == "stack":
        yield Fault(method, "mixed layouts", first_layout_for_all, lambda case: "+" in case.layout)

    def flushed(right, arguments):
        def flush(array):
            array[np.abs(array) < np.finfo(float).tiny] = 0

        return right({name: changed(value, flush) for name, value in arguments.items()})

    def small(case):
        return shape_of(case.vector["arguments"][main.argument])[0] < 64

    # The others get only columns that the core has already scaled.
    if method not in ON_SCALED_DATA:
        yield Fault(method, "flushes subnormals", flushed, small)


def stale_cache(key):
    results = {}

    def function(right, arguments):
        found = key(arguments)
        if found not in results:
            results[found] = right(arguments), arguments  # kept, so that no identity is reused
        return results[found][0]

    return function


def by_identity(arguments):
    return tuple(id(matrix.data) for matrix in matrices(list(arguments.values())))


def by_ends(arguments):
    """All but the matrices' inner entries."""
    ends = partial(each_matrix, lambda m: [m.shape, np.asarray(m, dtype=float)[[0, -1]].tobytes()])
    return repr([ends(value) for value in arguments.values()])


def shared_buffer():
    buffers = {}

    def reused(position, matrix):
        buffer = buffers.setdefault((position, matrix.shape[1]), np.empty(2**18))
        view = buffer[: matrix.data.size].reshape(matrix.shape)
        view[:] = matrix.data
        return Matrix(view, matrix.backend)

    def function(right, arguments):
        positions = iter(range(9))
        return each_matrix(lambda matrix: reused(next(positions), matrix), right(arguments))

    return function


def shared_scratch():
    scratch = {}

    def function(right, arguments):
        scratch["arguments"] = arguments
        return right(scratch["arguments"])

    return function


def main_thread_only(right, arguments):
    result = right(arguments)
    if threading.current_thread() is threading.main_thread():
        return result
    return each_matrix(
        lambda matrix: changed(matrix, lambda a: np.multiply(a, 1.001, out=a)), result
    )


def state_faults(method):
    main = DIMENSIONS[method][0]
    for size, least in (("any", 0), ("large", 2**16 if main.blocks == ROW_BLOCKS else 128)):
        for name, trial, function in (
            ("stale cache by identity", "again", stale_cache(by_identity)),
            ("stale cache by first and last rows", "again", stale_cache(by_ends)),
            ("shared buffer", "again", shared_buffer()),
            ("shared scratch", "threads", shared_scratch()),
            ("wrong off the main thread", "threads", main_thread_only),
        ):

            def suspects(case, trial=trial, least=least):
                return case.trial == trial and larger_than(main, least)(case)

            yield Fault(method, f"{name}, at {size} size", function, suspects)


def faults(method):
    for kinds in (block_faults, count_faults, layout_faults, state_faults):
        yield from kinds(method)
