"""Whole jobs that the window and the command line share."""

from collections.abc import Callable, Collection, Iterable
from typing import Any

# Wraps the items of a long job, to show its progress or to stop it by raising. `tqdm` is one.
Progress = Callable[[Collection[Any]], Iterable[Any]]
