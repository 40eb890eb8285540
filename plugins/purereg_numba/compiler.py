"""How kernels are compiled, and the scalar machine operations that numba does not offer."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
from llvmlite import ir
from numba.extending import intrinsic

from purereg import backend_kit

F = TypeVar("F", bound=Callable[..., Any])


def _compiler(**options: Any) -> Callable[[F], F]:
    return cast(Callable[[F], F], numba.njit(nogil=True, error_model="numpy", **options))


def _caching_compiler(**options: Any) -> Callable[[F], F]:
    """Keeps the machine code on disk where it can. Elsewhere each process compiles anew."""

    def compiled(function: F) -> F:
        try:
            return _compiler(cache=True, **options)(function)
        except RuntimeError:  # numba has found no folder that it may write to
            return _compiler(**options)(function)

    return compiled


# Error-free sums need the operations as written. Plain sums may be reordered into vectors.
# Neither assumes finite numbers: the core finds missing values by the NaN in a result.
exact = _caching_compiler(fastmath=False)
vectorized = _caching_compiler(fastmath={"reassoc", "contract", "nsz"})
inlined = _compiler(forceinline=True, fastmath=False)
two_sum = exact(backend_kit.two_sum)


def operation(build: Callable[..., Any]) -> Any:
    """Turn a function that gives a signature and a code generator into a machine operation."""
    return intrinsic(build)


@operation
def float_at(_: Any, address: Any, position: Any) -> Any:
    """The float64 that lies `position` entries past an address."""
    return numba.float64(numba.int64, numba.int64), _load(ir.DoubleType())


@operation
def single_at(_: Any, address: Any, position: Any) -> Any:
    return numba.float32(numba.int64, numba.int64), _load(ir.FloatType())


@operation
def integer_at(_: Any, address: Any, position: Any) -> Any:
    return numba.int64(numba.int64, numba.int64), _load(ir.IntType(64))


def _load(kind: Any) -> Any:
    def generate(_: Any, builder: Any, __: Any, arguments: Any) -> Any:
        first = builder.inttoptr(arguments[0], kind.as_pointer())
        return builder.load(builder.gep(first, [arguments[1]]))

    return generate


@operation
def prefetch(_: Any, address: Any) -> Any:
    """Start fetching a line of memory into the cache. Any address is safe."""

    def generate(_: Any, builder: Any, __: Any, arguments: Any) -> None:
        byte, flag = ir.IntType(8).as_pointer(), ir.IntType(32)
        kind = ir.FunctionType(ir.VoidType(), [byte, flag, flag, flag])
        function = builder.module.declare_intrinsic("llvm.prefetch", [byte], kind)
        builder.call(function, [builder.inttoptr(arguments[0], byte), flag(0), flag(2), flag(1)])

    return numba.void(numba.int64), generate


@operation
def fma(_: Any, a: Any, b: Any, c: Any) -> Any:
    """a · b + c, rounded once."""

    def generate(_: Any, builder: Any, __: Any, arguments: Any) -> Any:
        return builder.fma(*arguments)

    return numba.float64(numba.float64, numba.float64, numba.float64), generate


@operation
def float_with_bits(_: Any, bits: Any) -> Any:
    def generate(_: Any, builder: Any, __: Any, arguments: Any) -> Any:
        return builder.bitcast(arguments[0], ir.DoubleType())

    return numba.float64(numba.int64), generate


@operation
def bits_of(_: Any, number: Any) -> Any:
    def generate(_: Any, builder: Any, __: Any, arguments: Any) -> Any:
        return builder.bitcast(arguments[0], ir.IntType(64))

    return numba.int64(numba.float64), generate
