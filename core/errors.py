"""Errors whose message is meant for the user: one line with the cause and the cure."""

import logging
from functools import cache


class SwitchscribeError(Exception):
    """The base of every error that switchscribe raises on purpose."""

    code = "invalid"  # what an `error` event calls it


class UsageError(SwitchscribeError, ValueError):
    """An option or a combination of options cannot be honoured."""


class InputError(SwitchscribeError):
    """An input file is missing or unreadable."""


class NotFoundError(InputError):
    """There is no such meeting."""

    code = "not_found"


class ConflictError(SwitchscribeError):
    """An edit was made to something that has changed since."""

    code = "conflict"

    def __init__(self, message: str = "this was changed elsewhere meanwhile; look again") -> None:
        super().__init__(message)


class DeviceError(SwitchscribeError):
    """A microphone cannot be found or opened."""


class BusyError(SwitchscribeError):
    """It cannot be done now, but may work later."""

    code = "try_later"


class AccessError(SwitchscribeError):
    """A token, a secret or a certificate is missing or wrong."""

    code = "forbidden"


class OutputError(SwitchscribeError):
    """A result cannot be written."""

    code = "try_later"


class ModelError(SwitchscribeError):
    """A model cannot be found, downloaded or loaded."""


def first_line(error: BaseException) -> str:
    """A library's error, short enough to quote inside one of ours."""
    text = getattr(error, "strerror", None) or str(error).strip() or type(error).__name__
    return text.splitlines()[0].rstrip(".")


@cache
def say_once(notice: str) -> None:
    """For a fault that the work can go on without."""
    logging.getLogger("switchscribe").warning("%s", notice)
