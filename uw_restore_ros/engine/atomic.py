"""A counter that kernels in several threads can share. Numba has atomics only for GPUs."""

from collections.abc import Callable

from llvmlite.ir import IRBuilder, Value
from numba import types
from numba.core.base import BaseContext
from numba.core.typing import Signature
from numba.extending import intrinsic


@intrinsic
def take(typing_context: object, counter: types.Array) -> tuple[Signature, Callable[..., Value]]:
    """Add 1 to `counter[0]` atomically, and return what it was."""

    def generate(
        context: BaseContext, builder: IRBuilder, signature: Signature, arguments: list[Value]
    ) -> Value:
        cell = context.make_array(counter)(context, builder, arguments[0]).data
        return builder.atomic_rmw("add", cell, context.get_constant(types.intp, 1), "monotonic")

    return types.intp(counter), generate
