"""`functools.cached_property` as it is from Python 3.12 on.

Before that it holds one lock for all instances, on which the threads of the folds would queue.
"""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from functools import cached_property as cached
else:

    class cached:
        def __init__(self, compute: Callable[[Any], Any]) -> None:
            self._compute = compute

        def __get__(self, instance: Any, owner: type | None = None) -> Any:
            if instance is None:
                return self
            value = vars(instance)[self._compute.__name__] = self._compute(instance)
            return value


__all__ = ["cached"]
