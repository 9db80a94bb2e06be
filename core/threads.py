"""Keeps numpy's matrix products to one thread, since more would spin against torch's."""

import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cache

from threadpoolctl import ThreadpoolController

_lock, _limit = threading.Lock(), ExitStack()
_users = 0  # the limit is the whole process's, so the last to leave lifts it


@cache
def _blas() -> ThreadpoolController:
    """Not torch's own, which it has on some processors."""
    every = ThreadpoolController().select(internal_api="openblas")
    paths = [
        own["filepath"]
        for own in every.info()
        if "torch" not in own["filepath"].split("site-packages")[-1]
    ]
    return every.select(filepath=paths)


@contextmanager
def one_thread() -> Iterator[None]:
    global _users
    with _lock:
        if not _users:
            _limit.enter_context(_blas().limit(limits=1))
        _users += 1
    try:
        yield
    finally:
        with _lock:
            _users -= 1
            if not _users:
                _limit.close()
