"""A numba type of `WIDTH` single-precision floats that add, subtract, multiply and divide as one.

A running sum can't be vectorised along the patients, but it can across models or cuts. With this type a kernel
for `WIDTH` of them reads like the kernel for one. LLVM splits it into whatever registers the processor has.
A tile is a C-ordered float32 array of shape (rows, WIDTH). Nothing here checks bounds.

Plain loops are nearly as fast wherever the innermost one can run over hundreds of genes. Use this type only where
`benchmarks/lanes.py` shows it at least 1.5 times as fast.
"""

import operator
from typing import Any

from llvmlite import ir
from numba import extending, types
from numba.core import cgutils
from numba.extending import lower_builtin, models, register_model, type_callable

# Untyped, because callers leave out an intrinsic's first parameter and mypy doesn't know.
intrinsic: Any = extending.intrinsic

WIDTH = 32
PER_CACHE_LINE = 16
_INT = ir.IntType(32)
_FLOATS, _INTS = ir.VectorType(ir.FloatType(), WIDTH), ir.VectorType(_INT, WIDTH)


class Lanes(types.Type):
    pass


LANES = Lanes("Lanes")
register_model(Lanes)(lambda manager, kind: models.PrimitiveModel(manager, kind, _FLOATS))


def _repeat(context: Any, builder: Any, values: Any, kinds: Any) -> Any:
    """Fill the lanes with some numbers in turn."""
    vector = _FLOATS(ir.Undefined)
    for lane, (value, kind) in enumerate(zip(values, kinds, strict=True)):
        vector = builder.insert_element(vector, context.cast(builder, value, kind, types.float32), _INT(lane))
    return builder.shuffle_vector(vector, vector, _INTS([lane % len(values) for lane in range(WIDTH)]))


def _operands(context: Any, builder: Any, signature: Any, values: Any) -> list[Any]:
    """Give lanes as they are, and a number in every lane."""
    pairs = zip(values, signature.args, strict=True)
    return [value if kind == LANES else _repeat(context, builder, [value], [kind]) for value, kind in pairs]


def _address(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    """Point at `array[index]`, where the index is a number or a tuple, and the axes that it leaves out are at 0."""
    kind, index_kind = signature.args[:2]
    index = cgutils.unpack_tuple(builder, values[1]) if isinstance(index_kind, types.BaseTuple) else [values[1]]
    index += [index[0].type(0)] * (kind.ndim - len(index))
    array = context.make_array(kind)(context, builder, values[0])
    return cgutils.get_item_pointer(context, builder, kind, array, index)


def _holds_lanes(array: Any) -> bool:
    return bool(array.dtype == types.float32 and array.layout == "C")


@intrinsic
def broadcast(typing: Any, number: Any) -> Any:
    """Put a number in every lane."""
    return LANES(number), lambda *call: _operands(*call)[0]


@intrinsic
def alternate(typing: Any, even: Any, odd: Any) -> Any:
    """Put one number in the even lanes, and another in the odd ones."""
    return LANES(even, odd), lambda context, builder, _, values: _repeat(context, builder, values, (even, odd))


@intrinsic
def load(typing: Any, array: Any, index: Any) -> Any:
    """Read the `WIDTH` values from `array[index]` on: in a tile, a row."""

    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        address = _address(context, builder, signature, values)
        return builder.load(builder.bitcast(address, _FLOATS.as_pointer()), align=4)

    return (LANES(array, index), build) if _holds_lanes(array) else None


@intrinsic
def store(typing: Any, array: Any, index: Any, lanes: Any) -> Any:
    """Write the `WIDTH` values from `array[index]` on."""

    def build(context: Any, builder: Any, signature: Any, values: Any) -> None:
        address = _address(context, builder, signature, values)
        builder.store(values[2], builder.bitcast(address, _FLOATS.as_pointer()), align=4)

    return (types.void(array, index, LANES), build) if _holds_lanes(array) else None


@intrinsic
def prefetch(typing: Any, array: Any, index: Any) -> Any:
    """Ask for `array[index]` to be brought into the cache, without waiting for it."""

    def build(context: Any, builder: Any, signature: Any, values: Any) -> None:
        address = builder.bitcast(_address(context, builder, signature, values), cgutils.voidptr_t)
        read, keep, data = map(_INT, (0, 3, 1))
        kind = ir.FunctionType(ir.VoidType(), [address.type, _INT, _INT, _INT])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(function, [address, read, keep, data])

    return types.void(array, index), build


@intrinsic
def if_at_most(typing: Any, value: Any, limit: Any, then: Any, otherwise: Any) -> Any:
    """Give `then if value <= limit else otherwise`, lane by lane."""

    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        left, right, *choices = _operands(context, builder, signature, values)
        return builder.select(builder.fcmp_ordered("<=", left, right), *choices)

    return LANES(value, limit, then, otherwise), build


@intrinsic
def any_above(typing: Any, value: Any, limit: Any) -> Any:
    """Tell whether `value > limit` in any lane, which NaN never is."""

    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        above = builder.fcmp_ordered(">", *_operands(context, builder, signature, values))
        bits = ir.IntType(WIDTH)
        return builder.icmp_unsigned("!=", builder.bitcast(above, bits), bits(0))

    return types.boolean(value, limit), build


@intrinsic
def square_root(typing: Any, lanes: Any) -> Any:
    def build(context: Any, builder: Any, _: Any, values: Any) -> Any:
        kind = ir.FunctionType(_FLOATS, [_FLOATS])
        return builder.call(cgutils.get_or_insert_function(builder.module, kind, f"llvm.sqrt.v{WIDTH}f32"), values)

    return LANES(LANES), build


@intrinsic
def power_of_two(typing: Any, exponent: Any) -> Any:
    """Raise 2 to whole numbers between -126 and 127."""

    def build(context: Any, builder: Any, _: Any, values: Any) -> Any:
        biased = builder.add(builder.fptosi(values[0], _INTS), _INTS([127] * WIDTH))
        return builder.bitcast(builder.shl(biased, _INTS([23] * WIDTH)), _FLOATS)

    return LANES(LANES), build


def _define(instruction: str, *operators: Any) -> None:
    def result_type(left: Any, right: Any) -> Any:
        return LANES if LANES in (left, right) else None

    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        # Never reordered, since rounding decides between a tree's equally good splits.
        return getattr(builder, instruction)(*_operands(context, builder, signature, values), flags=["contract"])

    for each in operators:
        type_callable(each)(lambda _: result_type)
        for kinds in (Lanes, Lanes), (Lanes, types.Number), (types.Number, Lanes):
            lower_builtin(each, *kinds)(build)


_define("fadd", operator.add, operator.iadd)
_define("fsub", operator.sub, operator.isub)
_define("fmul", operator.mul, operator.imul)
_define("fdiv", operator.truediv)
