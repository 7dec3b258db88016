"""Progress and messages of long work: on standard error, unless the caller has a place for them."""

import sys
from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

from tqdm import tqdm

Item = TypeVar("Item")
Progress = Callable[[str, int, int], None]
"""Called with the stage's name, the steps done and the steps in all."""


def track(items: Iterable[Item], stage: str, total: int, progress: Progress | None = None) -> Iterator[Item]:
    """Yield `items`, and count each as done when the next is asked for."""
    if progress is None:
        yield from tqdm(items, desc=stage, total=total, delay=0.5, mininterval=0.2 if sys.stderr.isatty() else 2)
        return
    progress(stage, 0, total)
    for done, item in enumerate(items, 1):
        yield item
        progress(stage, done, total)


def tell(message: str) -> None:
    """Say something that is not a result."""
    tqdm.write(message, file=sys.stderr)
