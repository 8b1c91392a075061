"""Machine operations for kernels: fused multiply-add, bit casts and the clock."""

import time
from typing import Any

import numpy as np
from llvmlite import ir
from numba.core import cgutils, types
from numba.extending import intrinsic

from rootfence.compiled.kernel import inlined


@intrinsic
def fma(typing_context: Any, a: Any, b: Any, c: Any) -> Any:
    """a * b + c with one rounding."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.fma(*arguments)

    return types.float64(types.float64, types.float64, types.float64), generate


def _reinterpret(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    return builder.bitcast(arguments[0], context.get_value_type(signature.return_type))


@intrinsic
def float_to_bits(typing_context: Any, value: Any) -> Any:
    return types.int64(types.float64), _reinterpret


@intrinsic
def bits_to_float(typing_context: Any, bits: Any) -> Any:
    return types.float64(types.int64), _reinterpret


@intrinsic
def lowest_set_bit(typing_context: Any, bits: Any) -> Any:
    """The position of the lowest 1 bit; 64 if there is none."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.cttz(arguments[0], cgutils.false_bit)

    return types.int64(types.int64), generate


@intrinsic
def now(typing_context: Any) -> Any:
    """Seconds on the clock that `rootfence.compiled.machine.clock` reads from Python."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        word, double, status = ir.IntType(64), ir.DoubleType(), ir.IntType(32)
        moment = cgutils.alloca_once(builder, ir.ArrayType(word, 2))
        read = cgutils.get_or_insert_function(
            builder.module, ir.FunctionType(status, [status, moment.type]), "clock_gettime"
        )
        builder.call(read, [status(time.CLOCK_MONOTONIC), moment])
        seconds, nanoseconds = (
            builder.sitofp(part, double)
            for part in cgutils.unpack_tuple(builder, builder.load(moment))
        )
        return builder.fadd(seconds, builder.fmul(nanoseconds, double(1e-9)))

    return types.float64(), generate


def clock() -> float:
    """Seconds on the monotonic clock that kernels read with `now`."""
    return time.clock_gettime(time.CLOCK_MONOTONIC)


@inlined
def expired(deadline: np.ndarray) -> bool:
    """Whether the clock is past `deadline[0]`, which another thread may bring forward."""
    return now() >= deadline[0]
