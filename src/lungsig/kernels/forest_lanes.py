"""Sixteen float32 values that compiled code keeps in registers and works on at once.

numba vectorises only an innermost loop, and leaves that loop's running totals in memory. The log-rank sweep
needs a running total for every cut, so it names its vectors itself. LLVM maps them to whatever the processor
has. `+`, `-` and `*` work lane by lane.
"""

import operator
from typing import Any

from llvmlite import ir
from numba import extending, types
from numba.core import cgutils
from numba.extending import lower_builtin, models, register_model, type_callable

# Its declared type doesn't know that callers leave out the first argument.
intrinsic: Any = extending.intrinsic

WIDTH = 16
_VECTOR = ir.VectorType(ir.FloatType(), WIDTH)
_INDICES = ir.VectorType(ir.IntType(32), WIDTH)


class _Lanes(types.Type):
    pass


_LANES = _Lanes("lanes")
register_model(_Lanes)(lambda manager, kind: models.PrimitiveModel(manager, kind, _VECTOR))


def _address(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    data = context.make_array(signature.args[0])(context, builder, arguments[0]).data
    return builder.bitcast(builder.gep(data, [arguments[1]]), _VECTOR.as_pointer())


@intrinsic
def load(typing: Any, array: Any, start: Any) -> Any:
    """Read `array[start : start + WIDTH]` from a contiguous float32 array."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_address(context, builder, signature, arguments), align=4)

    return _LANES(array, types.intp), generate


@intrinsic
def store(typing: Any, array: Any, start: Any, lanes: Any) -> Any:
    """Write `array[start : start + WIDTH]`."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        builder.store(arguments[2], _address(context, builder, signature, arguments), align=4)

    return types.void(array, types.intp, _LANES), generate


@intrinsic
def spread(typing: Any, value: Any) -> Any:
    """Put one number in every lane."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        first = builder.insert_element(_VECTOR(None), arguments[0], ir.IntType(32)(0))
        return builder.shuffle_vector(first, first, _INDICES(None))

    return _LANES(types.float32), generate


@intrinsic
def at_most(typing: Any, left: Any, right: Any) -> Any:
    """Give 1 in the lanes where `left <= right`, and 0 in the others."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.uitofp(builder.fcmp_ordered("<=", *arguments), _VECTOR)

    return _LANES(_LANES, _LANES), generate


@intrinsic
def holds(typing: Any, lanes: Any, value: Any) -> Any:
    """Tell whether any lane equals `value`, which has been spread."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        equal = builder.bitcast(builder.fcmp_ordered("==", *arguments), ir.IntType(WIDTH))
        return builder.icmp_unsigned("!=", equal, equal.type(0))

    return types.boolean(_LANES, _LANES), generate


@intrinsic
def push(typing: Any, lanes: Any, value: Any) -> Any:
    """Drop the first lane and append `value`, which has been spread."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.shuffle_vector(*arguments, _INDICES(list(range(1, WIDTH + 1))))

    return _LANES(_LANES, _LANES), generate


@intrinsic
def prefetch(typing: Any, array: Any, start: Any) -> Any:
    """Ask for `array[start]` to be brought into the cache, without waiting for it."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        address = builder.bitcast(_address(context, builder, signature, arguments), cgutils.voidptr_t)
        read, keep, data = map(ir.IntType(32), (0, 3, 1))
        kind = ir.FunctionType(ir.VoidType(), [address.type, read.type, keep.type, data.type])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(function, [address, read, keep, data])

    return types.void(array, types.intp), generate


def _define(operation: Any, instruction: str) -> None:
    type_callable(operation)(lambda _: lambda left, right: _LANES if left == right == _LANES else None)
    lower_builtin(operation, _Lanes, _Lanes)(
        lambda context, builder, signature, arguments: getattr(builder, instruction)(*arguments)
    )


_define(operator.add, "fadd")
_define(operator.sub, "fsub")
_define(operator.mul, "fmul")
