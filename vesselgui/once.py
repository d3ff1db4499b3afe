"""Attributes that are computed when first needed, and at most once."""

import threading
from collections.abc import Callable
from typing import Any, Generic, TypeVar

Value = TypeVar("Value")


class once(Generic[Value]):
    """Like `cached_property`, but with a lock for each object.

    Python 3.11's has one lock for all objects, so photographs would wait for one another, and
    3.12's has none, so two threads could both run a network.
    """

    def __init__(self, compute: Callable[[Any], Value]) -> None:
        self._compute = compute

    def __set_name__(self, owner: type, name: str) -> None:
        self.name = name

    def __get__(self, instance: object, owner: type | None = None) -> Value:
        known = vars(instance)
        with known.setdefault(f"_{self.name}_lock", threading.Lock()):
            if self.name not in known:
                known[self.name] = self._compute(instance)
        return known[self.name]
