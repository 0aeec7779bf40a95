"""A float32 SIMD vector as a Numba type, as wide as the target's registers.

Numba does not vectorise ``exp``, nor keep several accumulators in registers, by itself. With this
type, kernels read like scalar code: arithmetic works between vectors and scalars, and a scalar
is rounded to float32 first, so a literal never promotes the result. Only portable LLVM
operations are used. Loads and stores are not bounds-checked, and take no negative indices.
"""

import math
import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import config, types
from numba.core import cgutils
from numba.core.codegen import get_host_cpu_features
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

from numba_ebm.kernels.arrays import Array

Vector = Any


def _register_lanes() -> int:
    features = get_host_cpu_features() if config.CPU_FEATURES is None else config.CPU_FEATURES
    enabled = features.split(",")
    return 16 if "+avx512f" in enabled else 8 if "+avx" in enabled else 4


LANES = _register_lanes()

_CACHE_LINE = 64
_INT32 = ir.IntType(32)
_FLOATS = ir.VectorType(ir.FloatType(), LANES)
_INTS = ir.VectorType(_INT32, LANES)


class _VectorType(types.Type):
    def __init__(self) -> None:
        super().__init__(name=f"float32x{LANES}")


@register_model(_VectorType)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, numba_type: Any) -> None:
        super().__init__(manager, numba_type, _FLOATS)


_VECTOR = _VectorType()


def round_up(size: int, multiple: int) -> int:
    return -(-size // multiple) * multiple


def aligned_zeros(*shape: int) -> Array:
    """A float32 array that starts on a cache line, so that no vector straddles two."""
    size = math.prod(shape)
    buffer = np.zeros(size + _CACHE_LINE // 4, np.float32)
    start = -buffer.ctypes.data % _CACHE_LINE // 4
    return buffer[start : start + size].reshape(shape)


def _shuffle(builder: Any, left: Any, right: Any, lanes: list[int]) -> Any:
    return builder.shuffle_vector(
        left, right, ir.Constant(ir.VectorType(_INT32, len(lanes)), lanes)
    )


def _as_vector(context: Any, builder: Any, value: Any, value_type: Any) -> Any:
    if value_type == _VECTOR:
        return value
    scalar = context.cast(builder, value, value_type, types.float32)
    first_lane = builder.insert_element(_FLOATS(ir.Undefined), scalar, _INT32(0))
    return _shuffle(builder, first_lane, first_lane, [0] * LANES)


def _lanewise(emit: Callable[..., Any]) -> Callable[..., Any]:
    """A code generator that hands ``emit`` every argument as a vector."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        pairs = zip(arguments, signature.args, strict=True)
        return emit(builder, *(_as_vector(context, builder, *pair) for pair in pairs))

    return generate


def _address(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    """Pointer to ``array[index]``, the first two arguments; ``index`` is an integer or a tuple."""
    array_type, index_type = signature.args[:2]
    if isinstance(index_type, types.BaseTuple):
        pairs = list(zip(cgutils.unpack_tuple(builder, arguments[1]), index_type, strict=True))
    else:
        pairs = [(arguments[1], index_type)]
    indices = [context.cast(builder, *pair, types.intp) for pair in pairs]
    array = context.make_array(array_type)(context, builder, arguments[0])
    return cgutils.get_item_pointer(context, builder, array_type, array, indices)


@intrinsic
def load(_: Any, array: Any, index: Any) -> Any:
    """The LANES values from ``array[index]`` on, converted to float32 if they are int8."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        stored = ir.VectorType(context.get_data_type(array.dtype), LANES)
        address = _address(context, builder, signature, arguments)
        values = builder.load(builder.bitcast(address, stored.as_pointer()), align=1)
        return values if array.dtype == types.float32 else builder.sitofp(values, _FLOATS)

    return (_VECTOR(array, index), generate) if array.dtype in (types.float32, types.int8) else None


@intrinsic
def store(_: Any, array: Any, index: Any, vector: Any) -> Any:
    """Write a vector to the LANES values from ``array[index]`` on."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        address = _address(context, builder, signature, arguments)
        builder.store(arguments[2], builder.bitcast(address, _FLOATS.as_pointer()), align=4)

    return (types.none(array, index, _VECTOR), generate) if array.dtype == types.float32 else None


@intrinsic
def broadcast(_: Any, array: Any, index: Any) -> Any:
    """``array[index]`` in every lane."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        value = builder.load(_address(context, builder, signature, arguments))
        return _as_vector(context, builder, value, array.dtype)

    return _VECTOR(array, index), generate


@intrinsic
def splat(_: Any, value: Any) -> Any:
    """A scalar in every lane."""
    return _VECTOR(value), _lanewise(lambda builder, vector: vector)


@intrinsic
def where_less(_: Any, left: Any, right: Any, then: Any, otherwise: Any) -> Any:
    """In each lane, ``then if left < right else otherwise``."""

    def emit(builder: Any, left: Any, right: Any, then: Any, otherwise: Any) -> Any:
        return builder.select(builder.fcmp_ordered("<", left, right), then, otherwise)

    return _VECTOR(left, right, then, otherwise), _lanewise(emit)


@intrinsic
def shift_into_exponent(_: Any, vector: Any) -> Any:
    """The floats whose sign and exponent bits are the lowest nine bits of each lane."""

    def emit(builder: Any, vector: Any) -> Any:
        shifted = builder.shl(builder.bitcast(vector, _INTS), _INTS([23] * LANES))
        return builder.bitcast(shifted, _FLOATS)

    return _VECTOR(vector), _lanewise(emit)


@intrinsic
def binary_exponent(_: Any, vector: Any) -> Any:
    """floor(log2 x) of positive lanes."""

    def emit(builder: Any, vector: Any) -> Any:
        biased = builder.lshr(builder.bitcast(vector, _INTS), _INTS([23] * LANES))
        return builder.sitofp(builder.sub(biased, _INTS([127] * LANES)), _FLOATS)

    return _VECTOR(vector), _lanewise(emit)


def _fold(builder: Any, vector: Any, width: int) -> Any:
    """Add the vector's upper half onto its lower half until ``width`` lanes are left."""
    while (half := vector.type.count // 2) >= width:
        lower = _shuffle(builder, vector, vector, list(range(half)))
        upper = _shuffle(builder, vector, vector, list(range(half, 2 * half)))
        vector = builder.fadd(lower, upper)
    return vector


@intrinsic
def lane_sum(_: Any, vector: Any) -> Any:
    """The sum of a vector's lanes."""

    def emit(builder: Any, vector: Any) -> Any:
        return builder.extract_element(_fold(builder, vector, 1), _INT32(0))

    return types.float32(vector), _lanewise(emit)


@intrinsic
def add_four_lane_sums(_: Any, array: Any, index: Any, scale: Any, vectors: Any) -> Any:
    """Add ``scale`` times the lane sums of four vectors to ``array[index : index + 4]``."""

    def interleave_and_add(builder: Any, left: Any, right: Any, pattern: list[int]) -> Any:
        lanes = [block + lane for block in range(0, LANES, 4) for lane in pattern]
        lower = _shuffle(builder, left, right, lanes)
        upper = _shuffle(builder, left, right, [lane + 2 for lane in lanes])
        return builder.fadd(lower, upper)

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        a, b, c, d = cgutils.unpack_tuple(builder, arguments[3])
        ab = interleave_and_add(builder, a, b, [0, LANES, 1, LANES + 1])
        cd = interleave_and_add(builder, c, d, [0, LANES, 1, LANES + 1])
        abcd = interleave_and_add(builder, ab, cd, [0, 1, LANES, LANES + 1])
        scaled = builder.fmul(abcd, _as_vector(context, builder, arguments[2], scale))
        sums = _fold(builder, scaled, 4)
        address = _address(context, builder, signature, arguments)
        target = builder.bitcast(address, sums.type.as_pointer())
        builder.store(builder.fadd(builder.load(target, align=4), sums), target, align=4)

    return types.none(array, index, scale, vectors), generate


def _define_operator(instruction: str, *operators: Any) -> None:
    def emit(builder: Any, left: Any, right: Any) -> Any:
        return getattr(builder, instruction)(left, right, flags=("contract",))

    def result_type(_: Any) -> Any:
        return lambda left, right: _VECTOR if _VECTOR in (left, right) else None

    operands = [
        (_VectorType, _VectorType),
        (_VectorType, types.Number),
        (types.Number, _VectorType),
    ]
    for python_operator in operators:
        type_callable(python_operator)(result_type)
        for pair in operands:
            lower_builtin(python_operator, *pair)(_lanewise(emit))


_define_operator("fadd", operator.add, operator.iadd)
_define_operator("fsub", operator.sub, operator.isub)
_define_operator("fmul", operator.mul, operator.imul)
_define_operator("fdiv", operator.truediv)
