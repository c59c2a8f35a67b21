"""Short float32 vectors for kernels: 4 lanes hold one pixel, 16 hold four.

numba vectorizes only plain loops, and sampling an image at scattered places is not one. These
vectors are LLVM's own, so they become AVX, SSE or NEON according to the machine. They support
`+`, `-`, `*` and `/` with each other and with numbers.
"""

from __future__ import annotations

import operator
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, overload, register_model

from active_vision.retina.kernels import FAST_MATH

_INDEX = ir.IntType(32)


class Lanes(types.Type):
    """The numba type of `count` float32 lanes."""

    def __init__(self, count: int) -> None:
        self.count = count
        super().__init__(name=f"Lanes{count}")


@register_model(Lanes)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, lanes: Lanes) -> None:
        super().__init__(manager, lanes, ir.VectorType(ir.FloatType(), lanes.count))


def _shuffle(builder: Any, vector: Any, order: Sequence[int]) -> Any:
    return builder.shuffle_vector(vector, vector, ir.Constant(ir.VectorType(_INDEX, len(order)), list(order)))


def _widen(context: Any, builder: Any, value: Any, kind: Any, count: int) -> Any:
    """Repeat a number, or a pixel, to fill `count` lanes."""
    if isinstance(kind, Lanes):
        return _shuffle(builder, value, [lane % kind.count for lane in range(count)])
    empty = ir.Constant(ir.VectorType(ir.FloatType(), 1), None)
    single = builder.insert_element(empty, context.cast(builder, value, kind, types.float32), _INDEX(0))
    return _shuffle(builder, single, [0] * count)


def _address(context: Any, builder: Any, signature: Any, args: Any, count: int) -> Any:
    """Point at `count` elements of a contiguous array, counted as if it were flat."""
    kind = signature.args[0]
    array = context.make_array(kind)(context, builder, args[0])
    first = context.cast(builder, args[1], signature.args[1], types.intp)
    if context.enable_boundscheck:
        inside = builder.and_(
            builder.icmp_signed(">=", first, first.type(0)),
            builder.icmp_signed("<=", builder.add(first, first.type(count)), array.nitems),
        )
        with cgutils.if_unlikely(builder, builder.not_(inside)):
            context.call_conv.return_user_exc(builder, IndexError, ("lanes are out of bounds",))
    stored = ir.VectorType(context.get_data_type(kind.dtype), count)
    return builder.bitcast(builder.gep(array.data, [first]), stored.as_pointer())


def _loader(count: int) -> Any:
    def load(_: Any, array: Any, index: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            value = builder.load(_address(context, builder, signature, args, count), align=1)
            if array.dtype == types.float32:
                return value
            return builder.sitofp(value, ir.VectorType(ir.FloatType(), count))

        readable = array.layout == "C" and array.dtype in (types.float32, types.int16, types.int8)
        return (Lanes(count)(array, index), generate) if readable else None

    return intrinsic(load)


def _load_planes(_: Any, array: Any, index: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        pixels = builder.load(_address(context, builder, signature, args, 64), align=1)
        planes = [_shuffle(builder, pixels, range(channel, 64, 4)) for channel in range(3)]
        return context.make_tuple(builder, signature.return_type, planes)

    readable = array.layout == "C" and array.dtype == types.float32
    return (types.UniTuple(Lanes(16), 3)(array, index), generate) if readable else None


def _store(_: Any, array: Any, index: Any, vector: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        value = args[2]
        if array.dtype != types.float32:
            value = builder.fptosi(value, ir.VectorType(context.get_data_type(array.dtype), vector.count))
        builder.store(value, _address(context, builder, signature, args, vector.count), align=1)

    return (types.none(array, index, vector), generate) if array.layout == "C" else None


def _pixel(_: Any, first: Any, second: Any, third: Any, fourth: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        vector = ir.Constant(ir.VectorType(ir.FloatType(), 4), None)
        for index, (value, kind) in enumerate(zip(args, signature.args, strict=True)):
            vector = builder.insert_element(vector, context.cast(builder, value, kind, types.float32), _INDEX(index))
        return vector

    return Lanes(4)(first, second, third, fourth), generate


def _lane(_: Any, vector: Any, index: Any) -> Any:
    return types.float32(vector, types.int32), lambda context, builder, signature, args: builder.extract_element(*args)


def _unary(result: Callable[[Lanes], Any], operation: Callable[[Any, Any], Any]) -> Any:
    def apply(_: Any, vector: Any) -> Any:
        return result(vector)(vector), lambda context, builder, signature, args: operation(builder, args[0])

    return intrinsic(apply)


def _rearrangement(order: Sequence[int]) -> Any:
    return _unary(lambda _: Lanes(len(order)), lambda builder, vector: _shuffle(builder, vector, order))


def _binary(operation: Callable[[Any, Any, Any], Any]) -> Any:
    def apply(_: Any, left: Any, right: Any) -> Any:
        count = max(kind.count for kind in (left, right) if isinstance(kind, Lanes))

        def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            first = _widen(context, builder, args[0], left, count)
            return operation(builder, first, _widen(context, builder, args[1], right, count))

        return Lanes(count)(left, right), generate

    return intrinsic(apply)


def _add(builder: Any, left: Any, right: Any) -> Any:
    return builder.fadd(left, right, flags=FAST_MATH)


def _larger(builder: Any, left: Any, right: Any) -> Any:
    return builder.select(builder.fcmp_ordered(">", left, right), left, right)


def _smaller(builder: Any, left: Any, right: Any) -> Any:
    return builder.select(builder.fcmp_ordered("<", left, right), left, right)


def _where_positive(builder: Any, test: Any, values: Any) -> Any:
    zeros = ir.Constant(values.type, None)
    return builder.select(builder.fcmp_ordered(">", test, zeros), values, zeros)


def _dot_products(_: Any, block: Any, index: Any, query: Any, pair_count: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        wide, pairs = ir.VectorType(ir.IntType(16), 32), pair_count.literal_value
        rows = _address(context, builder, signature, args, 32 * pairs)
        rows = builder.bitcast(rows, ir.VectorType(ir.IntType(8), 32).as_pointer())
        factors = builder.bitcast(context.make_array(query)(context, builder, args[2]).data, _INDEX.as_pointer())
        sums = ir.Constant(wide, None)
        for pair in range(pairs):
            row, factor = (builder.load(builder.gep(data, [_INDEX(pair)]), align=1) for data in (rows, factors))
            factor = builder.insert_element(ir.Constant(ir.VectorType(_INDEX, 1), None), factor, _INDEX(0))
            factor = builder.bitcast(_shuffle(builder, factor, [0] * 16), wide)
            sums = builder.add(sums, builder.mul(builder.sext(row, wide), factor))
        halves = (builder.sext(_shuffle(builder, sums, range(odd, 32, 2)), ir.VectorType(_INDEX, 16)) for odd in (0, 1))
        return builder.sitofp(builder.add(*halves), ir.VectorType(ir.FloatType(), 16))

    typed = isinstance(pair_count, types.IntegerLiteral) and (block.dtype, query.dtype) == (types.int8, types.int16)
    return (Lanes(16)(block, index, query, pair_count), generate) if typed else None


def _prefetch(_: Any, array: Any, index: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        address = builder.bitcast(_address(context, builder, signature, args, 1), cgutils.voidptr_t)
        kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, _INDEX, _INDEX, _INDEX])
        hint = builder.module.declare_intrinsic("llvm.prefetch", [cgutils.voidptr_t], kind)
        builder.call(hint, [address, _INDEX(0), _INDEX(3), _INDEX(1)])  # to read, to keep, data

    return types.none(array, index), generate


def _truncated(builder: Any, vector: Any) -> Any:
    return builder.sitofp(builder.fptosi(vector, ir.VectorType(_INDEX, vector.type.count)), vector.type)


def _roots(builder: Any, vector: Any) -> Any:
    kind = ir.FunctionType(vector.type, [vector.type])
    return builder.call(
        cgutils.get_or_insert_function(builder.module, kind, f"llvm.sqrt.v{vector.type.count}f32"), [vector]
    )


def _positive_bits(builder: Any, vector: Any) -> Any:
    positive = builder.fcmp_ordered(">", vector, ir.Constant(vector.type, None))
    return builder.zext(builder.bitcast(positive, ir.IntType(vector.type.count)), ir.IntType(64))


def _pixel_totals(builder: Any, vector: Any) -> Any:
    for partner in (1, 2):
        vector = _add(builder, vector, _shuffle(builder, vector, [at ^ partner for at in range(vector.type.count)]))
    return vector


def _reduction(combine: Callable[[Any, Any, Any], Any], count: int) -> Any:
    def reduce(builder: Any, vector: Any) -> Any:
        while vector.type.count > count:
            half = vector.type.count // 2
            halves = (_shuffle(builder, vector, range(start, start + half)) for start in (0, half))
            vector = combine(builder, *halves)
        return builder.extract_element(vector, _INDEX(0)) if count == 1 else vector

    return _unary(lambda _: types.float32 if count == 1 else Lanes(count), reduce)


def _overload_operators(symbols: Sequence[Any], operation: Callable[[Any, Any, Any], Any]) -> None:
    apply = _binary(operation)

    def choose(left: Any, right: Any) -> Any:
        def implementation(left: Any, right: Any) -> Any:
            return apply(left, right)

        return implementation if isinstance(left, Lanes) or isinstance(right, Lanes) else None

    for symbol in symbols:
        overload(symbol)(choose)


_overload_operators((operator.add, operator.iadd), _add)
_overload_operators((operator.sub, operator.isub), lambda builder, a, b: builder.fsub(a, b, flags=FAST_MATH))
_overload_operators((operator.mul, operator.imul), lambda builder, a, b: builder.fmul(a, b, flags=FAST_MATH))
_overload_operators((operator.truediv,), lambda builder, a, b: builder.fdiv(a, b, flags=FAST_MATH))

load4: Any = _loader(4)
"""load4(array, flat_index): four consecutive elements."""
load8: Any = _loader(8)
load16: Any = _loader(16)
"""load16(array, flat_index): sixteen consecutive elements."""
load_planes: Any = intrinsic(_load_planes)
"""load_planes(array, flat_index): sixteen float32 pixels, as a vector for each of their three colours."""
store: Any = intrinsic(_store)
"""store(array, flat_index, vector); an integer array gets the values truncated."""
pixel: Any = intrinsic(_pixel)
"""pixel(a, b, c, d): four lanes from four numbers."""
lane: Any = intrinsic(_lane)
"""lane(vector, index): one number."""
larger: Any = _binary(_larger)
smaller: Any = _binary(_smaller)
where_positive: Any = _binary(_where_positive)
"""where_positive(test, values): the values, with zero in each lane whose test is not above zero."""
dot_products: Any = intrinsic(_dot_products)
"""dot_products(block, flat_index, query, pairs): of an int16 query with 16 int8 vectors, stored (pairs, 16, 2).

The sums run in 16 bits, which vectors of length 127 cannot overflow.
"""
prefetch: Any = intrinsic(_prefetch)
"""prefetch(array, flat_index): start to bring an element's cache line from memory."""
truncated: Any = _unary(lambda kind: kind, _truncated)
roots: Any = _unary(lambda kind: kind, _roots)
positive_bits: Any = _unary(lambda _: types.int64, _positive_bits)
"""An integer with a bit set for each lane above zero."""
pixel_totals: Any = _unary(lambda kind: kind, _pixel_totals)
"""The sum of each pixel's channels, in all four of its lanes."""
total: Any = _reduction(_add, 1)
greatest: Any = _reduction(_larger, 1)
channel_sums: Any = _reduction(_add, 4)
"""The sum of a vector's four pixels."""
four_of: Any = _rearrangement([0, 1, 2, 3] * 4)
"""One pixel, four times over."""
first_pixel: Any = _rearrangement(range(4))
second_pixel: Any = _rearrangement(range(4, 8))
lumas: Any = _rearrangement([index & ~3 for index in range(16)])
"""Each of four pixels' first channel, in all four of its lanes."""
alphas: Any = _rearrangement([index | 3 for index in range(16)])
"""Likewise, the last channel."""

LANE_NUMBERS = np.arange(16, dtype=np.float32)
