"""A numba type of `WIDTH` floats that add, subtract, multiply and divide as one, in vector registers.

A running sum can't be vectorised along the patients, but it can across models. With this type a kernel for
`WIDTH` models reads like the kernel for one. LLVM splits it into whatever registers the processor has.
A tile is a C-ordered float64 array of shape (rows, WIDTH). Nothing here checks bounds.
"""

import operator
from typing import Any

from llvmlite import ir
from numba import extending, types
from numba.core import cgutils
from numba.extending import models, overload, register_model

from lungsig.kernels.jit import FAST_MATH

# Untyped, because callers leave out an intrinsic's first parameter and mypy doesn't know.
intrinsic: Any = extending.intrinsic

WIDTH = 16
_VECTOR = ir.VectorType(ir.DoubleType(), WIDTH)
_lane = ir.IntType(32)


class _LanesType(types.Type):
    pass


_lanes = _LanesType("Lanes")
register_model(_LanesType)(lambda manager, kind: models.PrimitiveModel(manager, kind, _VECTOR))


def _pack(builder: Any, numbers: list[Any]) -> Any:
    vector = _VECTOR(ir.Undefined)
    for lane, number in enumerate(numbers):
        vector = builder.insert_element(vector, number, _lane(lane))
    return vector


def _widen(context: Any, builder: Any, value: Any, kind: Any) -> Any:
    if kind == _lanes:
        return value
    return _pack(builder, [context.cast(builder, value, kind, types.float64)] * WIDTH)


def _pointer(context: Any, builder: Any, kind: Any, array: Any, row: Any, column: Any) -> Any:
    view = context.make_array(kind)(context, builder, array)
    return cgutils.get_item_pointer(context, builder, kind, view, [row, column])


@intrinsic
def broadcast(typing: Any, number: Any) -> Any:
    """Put `number` in every lane."""
    return _lanes(number), lambda context, builder, _, values: _widen(context, builder, values[0], number)


@intrinsic
def load(typing: Any, array: Any, row: Any, column: Any) -> Any:
    """Read `array[row, column : column + WIDTH]`, of float32 or float64 in any memory order."""

    def build(context: Any, builder: Any, _: Any, values: Any) -> Any:
        data, at, start = values
        if array.layout == "C":
            stored = ir.VectorType(context.get_value_type(array.dtype), WIDTH)
            pointer = builder.bitcast(_pointer(context, builder, array, data, at, start), stored.as_pointer())
            vector = builder.load(pointer, align=1)
            return vector if stored == _VECTOR else builder.fpext(vector, _VECTOR)
        columns = [builder.add(start, start.type(lane)) for lane in range(WIDTH)]
        numbers = [builder.load(_pointer(context, builder, array, data, at, each)) for each in columns]
        return _pack(builder, [context.cast(builder, each, array.dtype, types.float64) for each in numbers])

    return _lanes(array, types.intp, types.intp), build


@intrinsic
def store(typing: Any, tile: Any, row: Any, lanes: Any) -> Any:
    """Write `tile[row]`."""
    if tile != types.float64[:, ::1]:
        return None

    def build(context: Any, builder: Any, _: Any, values: Any) -> Any:
        pointer = _pointer(context, builder, tile, values[0], values[1], values[1].type(0))
        builder.store(values[2], builder.bitcast(pointer, _VECTOR.as_pointer()), align=1)

    return types.void(tile, types.intp, _lanes), build


def _define(instruction: str, *operators: Any) -> None:
    @intrinsic
    def apply(typing: Any, left: Any, right: Any) -> Any:
        def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            operands = (_widen(context, builder, *pair) for pair in zip(values, signature.args, strict=True))
            return getattr(builder, instruction)(*operands, flags=FAST_MATH)

        return _lanes(left, right), build

    def choose(left, right):  # type: ignore[no-untyped-def]  # numba wants the same signature as the lambda's
        return (lambda left, right: apply(left, right)) if _lanes in (left, right) else None

    for each in operators:
        overload(each)(choose)


_define("fadd", operator.add, operator.iadd)
_define("fsub", operator.sub, operator.isub)
_define("fmul", operator.mul, operator.imul)
_define("fdiv", operator.truediv)
