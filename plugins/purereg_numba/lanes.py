"""Four floats in one vector register, for the loops that the compiler cannot vectorize itself."""

from typing import Any

import numba
from llvmlite import ir
from numba.core import cgutils
from numba.extending import models, register_model

from purereg_numba.compiler import operation

WIDTH = 4
_VECTOR = ir.VectorType(ir.DoubleType(), WIDTH)
_INDEX = ir.IntType(32)


class _Lanes(numba.types.Type):  # type: ignore[misc]
    pass


_LANES = _Lanes(name="Lanes")
register_model(_Lanes)(lambda manager, kind: models.PrimitiveModel(manager, kind, _VECTOR))


def _pointer(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    array = context.make_array(signature.args[0])(context, builder, arguments[0])
    entry = cgutils.get_item_pointer(context, builder, signature.args[0], array, arguments[1:3])
    return builder.bitcast(entry, _VECTOR.as_pointer())


@operation
def read(_: Any, array: Any, row: Any, column: Any) -> Any:
    """array[row, column : column + 4]"""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_pointer(context, builder, signature, arguments), align=8)

    return _LANES(array, numba.intp, numba.intp), generate


@operation
def write(_: Any, array: Any, row: Any, column: Any, lanes: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        builder.store(arguments[3], _pointer(context, builder, signature, arguments), align=8)

    return numba.void(array, numba.intp, numba.intp, _LANES), generate


@operation
def fetch(_: Any, address: Any) -> Any:
    """The four floats at an address."""

    def generate(_: Any, builder: Any, __: Any, arguments: Any) -> Any:
        return builder.load(builder.inttoptr(arguments[0], _VECTOR.as_pointer()), align=8)

    return _LANES(numba.int64), generate


@operation
def splat(_: Any, number: Any) -> Any:
    def generate(_: Any, builder: Any, __: Any, arguments: Any) -> Any:
        first = builder.insert_element(_VECTOR(None), arguments[0], _INDEX(0))
        return _shuffled(builder, first, first, [0] * WIDTH)

    return _LANES(numba.float64), generate


@operation
def add(_: Any, a: Any, b: Any) -> Any:
    return _LANES(_LANES, _LANES), lambda _, builder, __, arguments: builder.fadd(*arguments)


@operation
def subtract(_: Any, a: Any, b: Any) -> Any:
    return _LANES(_LANES, _LANES), lambda _, builder, __, arguments: builder.fsub(*arguments)


def _multiply_add(instruction: str) -> Any:
    def typed(_: Any, a: Any, b: Any, c: Any) -> Any:
        def generate(_: Any, builder: Any, __: Any, arguments: Any) -> Any:
            kind = ir.FunctionType(_VECTOR, [_VECTOR] * 3)
            name = f"llvm.{instruction}.v{WIDTH}f64"
            function = cgutils.get_or_insert_function(builder.module, kind, name)
            return builder.call(function, arguments)

        return _LANES(_LANES, _LANES, _LANES), generate

    return operation(typed)


fused = _multiply_add("fma")  # a · b + c rounded once, in software if it must be
multiply_add = _multiply_add("fmuladd")  # a · b + c in the processor's fastest way


@operation
def total(_: Any, lanes: Any) -> Any:
    def generate(_: Any, builder: Any, __: Any, arguments: Any) -> Any:
        a, b, c, d = (builder.extract_element(arguments[0], _INDEX(i)) for i in range(WIDTH))
        return builder.fadd(builder.fadd(a, c), builder.fadd(b, d))

    return numba.float64(_LANES), generate


@operation
def transposed(_: Any, a: Any, b: Any, c: Any, d: Any) -> Any:
    """The columns of the 4 × 4 block with these rows."""
    result = numba.types.UniTuple(_LANES, WIDTH)

    def generate(context: Any, builder: Any, _: Any, rows: Any) -> Any:
        pairs = [
            [_shuffled(builder, rows[i], rows[i + 1], [j, j + 4, j + 2, j + 6]) for i in (0, 2)]
            for j in (0, 1)
        ]
        columns = [
            _shuffled(builder, top, bottom, [j, j + 1, j + 4, j + 5])
            for j in (0, 2)
            for top, bottom in pairs
        ]
        return context.make_tuple(builder, result, columns)

    return result(_LANES, _LANES, _LANES, _LANES), generate


def _shuffled(builder: Any, a: Any, b: Any, picks: list[int]) -> Any:
    return builder.shuffle_vector(a, b, ir.VectorType(_INDEX, WIDTH)(picks))
