"""Floats in one vector register, for the loops that the compiler cannot vectorize itself."""

from collections.abc import Sequence
from functools import reduce
from typing import Any

import numba
from llvmlite import binding, ir
from numba.core import cgutils
from numba.extending import models, register_model

from purereg_numba.compiler import operation

WIDTH = 4
# The most that one of this processor's registers holds. Only cross-products gain by more than four.
WIDEST = 8 if binding.get_host_cpu_features().get("avx512f") else WIDTH
_INDEX = ir.IntType(32)


class _Lanes(numba.types.Type):  # type: ignore[misc]
    def __init__(self, width: int) -> None:
        super().__init__(name=f"Lanes{width}")
        self.width = width


def _vector(lanes: _Lanes) -> Any:
    return ir.VectorType(ir.DoubleType(), lanes.width)


_LANES, _WIDEST = _Lanes(WIDTH), _Lanes(WIDEST)
register_model(_Lanes)(lambda manager, kind: models.PrimitiveModel(manager, kind, _vector(kind)))


def _pointer(context: Any, builder: Any, signature: Any, arguments: Any, lanes: _Lanes) -> Any:
    array = context.make_array(signature.args[0])(context, builder, arguments[0])
    entry = cgutils.get_item_pointer(context, builder, signature.args[0], array, arguments[1:3])
    return builder.bitcast(entry, _vector(lanes).as_pointer())


def _read(lanes: _Lanes) -> Any:
    def typed(_: Any, array: Any, row: Any, column: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            return builder.load(_pointer(context, builder, signature, arguments, lanes), align=8)

        return lanes(array, numba.intp, numba.intp), generate

    return operation(typed)


read, read_widest = _read(_LANES), _read(_WIDEST)  # array[row, column : column + their width]


@operation
def write(_: Any, array: Any, row: Any, column: Any, lanes: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        builder.store(
            arguments[3], _pointer(context, builder, signature, arguments, lanes), align=8
        )

    return numba.void(array, numba.intp, numba.intp, lanes), generate


@operation
def fetch(_: Any, address: Any) -> Any:
    """The four floats at an address."""

    def generate(_: Any, builder: Any, __: Any, arguments: Any) -> Any:
        return builder.load(builder.inttoptr(arguments[0], _vector(_LANES).as_pointer()), align=8)

    return _LANES(numba.int64), generate


@operation
def fetch_singles(_: Any, address: Any) -> Any:
    """The same, where they are float32."""

    def generate(_: Any, builder: Any, __: Any, arguments: Any) -> Any:
        pointer = builder.inttoptr(arguments[0], ir.VectorType(ir.FloatType(), WIDTH).as_pointer())
        return builder.fpext(builder.load(pointer, align=4), _vector(_LANES))

    return _LANES(numba.int64), generate


def _splat(lanes: _Lanes) -> Any:
    def typed(_: Any, number: Any) -> Any:
        def generate(_: Any, builder: Any, __: Any, arguments: Any) -> Any:
            first = builder.insert_element(_vector(lanes)(None), arguments[0], _INDEX(0))
            return _shuffled(builder, first, first, [0] * lanes.width)

        return lanes(numba.float64), generate

    return operation(typed)


splat, splat_widest = _splat(_LANES), _splat(_WIDEST)  # a number in every lane


@operation
def packed(_: Any, a: Any, b: Any, c: Any, d: Any) -> Any:
    def generate(_: Any, builder: Any, __: Any, numbers: Any) -> Any:
        lanes = _vector(_LANES)(None)
        for i, number in enumerate(numbers):
            lanes = builder.insert_element(lanes, number, _INDEX(i))
        return lanes

    return _LANES(*[numba.float64] * WIDTH), generate


@operation
def add(_: Any, a: Any, b: Any) -> Any:
    return _LANES(_LANES, _LANES), lambda _, builder, __, arguments: builder.fadd(*arguments)


@operation
def subtract(_: Any, a: Any, b: Any) -> Any:
    return _LANES(_LANES, _LANES), lambda _, builder, __, arguments: builder.fsub(*arguments)


@operation
def multiply(_: Any, a: Any, b: Any) -> Any:
    return a(a, a), lambda _, builder, __, arguments: builder.fmul(*arguments)


def _multiply_add(instruction: str) -> Any:
    def typed(_: Any, a: Any, b: Any, c: Any) -> Any:
        def generate(_: Any, builder: Any, __: Any, arguments: Any) -> Any:
            kind = ir.FunctionType(_vector(a), [_vector(a)] * 3)
            name = f"llvm.{instruction}.v{a.width}f64"
            function = cgutils.get_or_insert_function(builder.module, kind, name)
            return builder.call(function, arguments)

        return a(a, a, a), generate

    return operation(typed)


fused = _multiply_add("fma")  # a · b + c rounded once, in software if it must be
multiply_add = _multiply_add("fmuladd")  # a · b + c in the processor's fastest way


@operation
def folded(_: Any, lanes: Any) -> Any:
    """Four lanes with the same total."""

    def generate(_: Any, builder: Any, __: Any, arguments: Any) -> Any:
        fours = (range(first, first + WIDTH) for first in range(0, lanes.width, WIDTH))
        parts = [_shuffled(builder, arguments[0], arguments[0], four) for four in fours]
        return reduce(builder.fadd, parts)

    return _LANES(lanes), generate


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


def _shuffled(builder: Any, a: Any, b: Any, picks: Sequence[int]) -> Any:
    return builder.shuffle_vector(a, b, ir.VectorType(_INDEX, len(picks))(list(picks)))
