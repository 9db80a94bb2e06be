import numpy  # noqa: F401
from threadpoolctl import threadpool_limits

from switchscribe.core.threads import _blas, one_thread


def test_overlapping_limits_hold_until_the_last_ends_and_then_are_lifted():
    def threads():
        return {own["num_threads"] for own in _blas().info()}

    with threadpool_limits(2, "blas"):
        first, second = one_thread(), one_thread()
        first.__enter__(), second.__enter__(), first.__exit__(None, None, None)
        assert threads() == {1}
        second.__exit__(None, None, None)
        assert threads() == {2}
