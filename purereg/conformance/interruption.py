"""Making two calls overlap for certain, instead of hoping that two threads happen to."""

import sys
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor, wait
from types import FrameType
from typing import Any, TypeVar

T = TypeVar("T")

# A rival that takes longer is probably waiting for a lock, so the interrupted call moves on.
_PATIENCE_SECONDS = 0.25


def interrupted(call: Callable[[], T], rival: Callable[[], object], packages: set[str]) -> T:
    """Make `call`, and at each step of the packages' code, the whole of `rival` on another thread.

    The calling thread's tracer is replaced, so this belongs on a thread of its own.
    """
    rivals: list[Future[object]] = []
    visited = set()

    def pause(frame: FrameType, event: str, _: Any) -> Any:
        if frame.f_globals.get("__name__", "").partition(".")[0] not in packages:
            return None
        step = frame.f_code, frame.f_lasti
        if (
            event in ("line", "c_call")
            and step not in visited
            and (not rivals or rivals[-1].done())
        ):
            visited.add(step)
            rivals.append(pool.submit(rival))
            wait(rivals[-1:], _PATIENCE_SECONDS)
        return pause

    with ThreadPoolExecutor(1) as pool:
        sys.settrace(pause)  # before each line
        sys.setprofile(pause)  # and within a line, before each call of a built-in
        try:
            result = call()
        finally:
            sys.setprofile(None)
            sys.settrace(None)
    for future in rivals:
        future.result()
    return result
