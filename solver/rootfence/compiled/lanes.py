"""Explicit 64-byte vectors for kernels: 8 doubles or 16 singles.

LLVM maps them to whatever the processor has (one AVX-512 register, two of AVX2, four of NEON).
Each lane follows IEEE 754. `+ - * /`, `abs`, comparisons and `& | ~` on their masks work lane by
lane, and a scalar operand is spread over the lanes.
"""

import math
import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba.core import cgutils, types
from numba.core.typing import templates
from numba.extending import intrinsic, lower_builtin, models, register_model
from numpy.typing import DTypeLike

VECTOR_BYTES = 64
DOUBLES = 8
SINGLES = 16


def padded(length: int, lanes: int = DOUBLES) -> int:
    """The least positive multiple of `lanes` that holds `length`."""
    return max(1, -(-length // lanes)) * lanes


def aligned_zeros(shape: int | tuple[int, ...], dtype: DTypeLike = np.float64) -> np.ndarray:
    """Zeros that start on a vector boundary, so that no load straddles two cache lines."""
    size = math.prod((shape,) if isinstance(shape, int) else shape) * np.dtype(dtype).itemsize
    raw = np.zeros(size + VECTOR_BYTES, np.uint8)
    start = -raw.ctypes.data % VECTOR_BYTES
    return raw[start : start + size].view(dtype).reshape(shape)


class _Lanes(types.Type):
    def __init__(self, element: Any, count: int) -> None:
        self.element, self.count = element, count
        super().__init__(f"Lanes[{element} x {count}]")


def _lanes_of(element: Any) -> _Lanes:
    return _Lanes(element, VECTOR_BYTES * 8 // element.bitwidth)


@register_model(_Lanes)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, lanes: _Lanes) -> None:
        element = manager.lookup(lanes.element).get_value_type()
        super().__init__(manager, lanes, ir.VectorType(element, lanes.count))


def _spread(context: Any, builder: Any, value: Any, source: Any, lanes: _Lanes) -> Any:
    if isinstance(source, _Lanes):
        return value
    index = ir.IntType(32)
    undefined = ir.Constant(context.get_value_type(lanes), ir.Undefined)
    scalar = context.cast(builder, value, source, lanes.element)
    first = builder.insert_element(undefined, scalar, index(0))
    return builder.shuffle_vector(first, undefined, ir.VectorType(index, lanes.count)(None))


def _common_lanes(operands: Any) -> _Lanes | None:
    vectors = {operand for operand in operands if isinstance(operand, _Lanes)}
    return vectors.pop() if len(vectors) == 1 else None


def _generator(emit: Callable[..., Any]) -> Callable[..., Any]:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        lanes = _common_lanes(signature.args)
        assert lanes is not None
        pairs = zip(arguments, signature.args, strict=True)
        return emit(builder, *(_spread(context, builder, *pair, lanes) for pair in pairs))

    return generate


def _call(name: str, builder: Any, *vectors: Any) -> Any:
    vector = vectors[0].type
    function = cgutils.get_or_insert_function(
        builder.module,
        ir.FunctionType(vector, [vector] * len(vectors)),
        f"llvm.{name}.v{vector.count}{vector.element.intrinsic_name}",
    )
    return builder.call(function, vectors)


def _define(
    operation: Any, emit: Callable[..., Any], *, arity: int = 2, mask: bool = False
) -> None:
    def infer(_: Any, operands: Any, keywords: Any) -> Any:
        lanes = _common_lanes(operands)
        if lanes is None:
            return None
        result = _Lanes(types.boolean, lanes.count) if mask else lanes
        return result(*map(types.unliteral, operands))

    members = {"key": operation, "generic": infer}
    templates.infer_global(operation)(type("Lanewise", (templates.AbstractTemplate,), members))
    mixed = [(_Lanes, _Lanes), (_Lanes, types.Number), (types.Number, _Lanes)]
    for operands in mixed if arity == 2 else [(_Lanes,)]:
        lower_builtin(operation, *operands)(_generator(emit))


def _comparison(symbol: str) -> Callable[..., Any]:
    return lambda builder, a, b: builder.fcmp_ordered(symbol, a, b)


for _name, _emit in {
    "add": ir.IRBuilder.fadd,
    "sub": ir.IRBuilder.fsub,
    "mul": ir.IRBuilder.fmul,
    "truediv": ir.IRBuilder.fdiv,
    "and": ir.IRBuilder.and_,
    "or": ir.IRBuilder.or_,
}.items():
    _define(getattr(operator, f"__{_name}__"), _emit)
    _define(getattr(operator, f"__i{_name}__"), _emit)
for _name, _symbol in {"lt": "<", "le": "<=", "gt": ">", "ge": ">=", "eq": "=="}.items():
    _define(getattr(operator, _name), _comparison(_symbol), mask=True)
_define(operator.neg, ir.IRBuilder.fneg, arity=1)
_define(operator.invert, lambda builder, a: builder.xor(a, a.type([1] * a.type.count)), arity=1)
_define(abs, lambda builder, a: _call("fabs", builder, a), arity=1)


def _address(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    """Where lanes start in a C-contiguous array; the index is an integer or a (row, column)."""
    array_type, index_type = signature.args[:2]
    array = context.make_array(array_type)(context, builder, arguments[0])
    if isinstance(index_type, types.BaseTuple):
        row, column = (
            context.cast(builder, part, part_type, types.intp)
            for part, part_type in zip(
                cgutils.unpack_tuple(builder, arguments[1]), index_type, strict=True
            )
        )
        offset = builder.add(builder.mul(row, builder.extract_value(array.shape, 1)), column)
    else:
        offset = context.cast(builder, arguments[1], index_type, types.intp)
    vector = context.get_value_type(_lanes_of(array_type.dtype))
    return builder.bitcast(builder.gep(array.data, [offset]), vector.as_pointer())


@intrinsic
def load(typing_context: Any, array: Any, index: Any) -> Any:
    """The lanes that start at `array[index]`. The caller pads the array to hold them."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_address(context, builder, signature, arguments), align=4)

    return (_lanes_of(array.dtype)(array, index), generate) if array.layout == "C" else None


@intrinsic
def store(typing_context: Any, array: Any, index: Any, value: Any) -> Any:
    """Write lanes, or one scalar in every lane, from `array[index]` on."""
    lanes = _lanes_of(array.dtype)

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        vector = _spread(context, builder, arguments[2], signature.args[2], lanes)
        builder.store(vector, _address(context, builder, signature, arguments), align=4)

    return (types.void(array, index, value), generate) if array.layout == "C" else None


@intrinsic
def spread(typing_context: Any, value: Any) -> Any:
    """A float32 or float64 in every lane."""
    scalar = types.unliteral(value)

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return _spread(context, builder, arguments[0], scalar, signature.return_type)

    return _lanes_of(scalar)(scalar), generate


def _lanewise(emit: Callable[..., Any], *operands: Any) -> Any:
    lanes = _common_lanes(operands)
    return None if lanes is None else (lanes(*operands), _generator(emit))


@intrinsic
def multiply_add(typing_context: Any, a: Any, b: Any, c: Any) -> Any:
    """a * b + c, fused where the processor can: allow for two roundings."""
    return _lanewise(lambda builder, *vectors: _call("fmuladd", builder, *vectors), a, b, c)


def _pick(symbol: str) -> Callable[..., Any]:
    return lambda builder, a, b: builder.select(builder.fcmp_ordered(symbol, a, b), a, b)


@intrinsic
def smaller(typing_context: Any, a: Any, b: Any) -> Any:
    """The lesser in each lane; `b` where either is NaN."""
    return _lanewise(_pick("<"), a, b)


@intrinsic
def larger(typing_context: Any, a: Any, b: Any) -> Any:
    """The greater in each lane; `b` where either is NaN."""
    return _lanewise(_pick(">"), a, b)


@intrinsic
def where(typing_context: Any, mask: Any, a: Any, b: Any) -> Any:
    """`a` in the lanes that the mask holds, else `b`."""
    lanes = _lanes_of(types.float64 if mask.count == DOUBLES else types.float32)

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        pairs = zip(arguments[1:], signature.args[1:], strict=True)
        return builder.select(arguments[0], *(_spread(context, builder, *p, lanes) for p in pairs))

    return lanes(mask, a, b), generate


@intrinsic
def mask_bits(typing_context: Any, mask: Any) -> Any:
    """An integer whose bit i is lane i of the mask."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.zext(builder.bitcast(arguments[0], ir.IntType(mask.count)), ir.IntType(64))

    return types.int64(mask), generate


def _reduction(combine: Callable[..., Any], lanes: _Lanes) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        index, vector = ir.IntType(32), arguments[0]
        while (half := vector.type.count // 2) > 0:
            halves = (ir.VectorType(index, half)(list(range(i, i + half))) for i in (0, half))
            vector = combine(builder, *(builder.shuffle_vector(vector, vector, h) for h in halves))
        return builder.extract_element(vector, index(0))

    return lanes.element(lanes), generate


@intrinsic
def total(typing_context: Any, lanes: Any) -> Any:
    """The sum of the lanes, pairwise."""
    return _reduction(ir.IRBuilder.fadd, lanes)


@intrinsic
def least(typing_context: Any, lanes: Any) -> Any:
    return _reduction(_pick("<"), lanes)


@intrinsic
def greatest(typing_context: Any, lanes: Any) -> Any:
    return _reduction(_pick(">"), lanes)


@intrinsic
def gather(typing_context: Any, array: Any, indices: Any, start: Any) -> Any:
    """The lanes `array[indices[start]]`, `array[indices[start + 1]]`, and so on."""
    lanes = _lanes_of(array.dtype)

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        values, positions = (
            context.make_array(signature.args[i])(context, builder, arguments[i]).data
            for i in (0, 1)
        )
        vector = ir.Constant(context.get_value_type(lanes), ir.Undefined)
        for lane in range(lanes.count):
            offset = builder.add(arguments[2], arguments[2].type(lane))
            position = builder.load(builder.gep(positions, [offset]))
            value = builder.load(builder.gep(values, [position]))
            vector = builder.insert_element(vector, value, ir.IntType(32)(lane))
        return vector

    return lanes(array, indices, types.intp), generate
