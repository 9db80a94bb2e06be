"""Keeps numpy's matrix products to the thread that asks for them."""

from contextlib import AbstractContextManager
from functools import cache

from threadpoolctl import ThreadpoolController


@cache
def _blas() -> ThreadpoolController:
    return ThreadpoolController().select(internal_api="openblas")


def one_thread() -> AbstractContextManager[object]:
    """More would spin against torch's."""
    limit: AbstractContextManager[object] = _blas().limit(limits=1)
    return limit
