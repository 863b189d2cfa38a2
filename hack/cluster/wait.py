"""Waiting on conditions."""

import inspect
import time
from collections.abc import Callable
from typing import TypeVar

T = TypeVar("T")

TIMEOUT = 30.0


def eventually(check: Callable[[], T | None], what: str = "", timeout: float = TIMEOUT) -> T:
    """Polls until `check` returns something true, and returns that.

    An AssertionError or a LookupError (a field that is not there yet) counts as "not yet", and the last
    one becomes the cause of the failure.
    """
    deadline = time.monotonic() + timeout
    pause = 0.005
    while True:
        cause: Exception | None = None
        try:
            if result := check():
                return result
        except (AssertionError, LookupError) as error:
            cause = error
        if time.monotonic() > deadline:
            raise AssertionError(f"waited {timeout:g}s for {what or _describe(check)}") from cause
        time.sleep(pause)
        pause = min(pause * 1.5, 0.1)


def _describe(check: Callable[[], object]) -> str:
    try:
        return inspect.getsource(check).strip()
    except (OSError, TypeError):
        return repr(check)
