"""Progress and messages of long work: on standard error, unless the caller has a place for them."""

import os
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from tqdm import tqdm

Item = TypeVar("Item")
Result = TypeVar("Result")
Progress = Callable[[str, int, int], None]
"""Called with the stage's name, the steps done and the steps in all."""
Warn = Callable[[str], object]
"""Called with a message about something that was left out, while the rest goes on."""
MOST_PROBLEMS = 20  # in one message


def track(items: Iterable[Item], stage: str, total: int, progress: Progress | None = None) -> Iterator[Item]:
    """Yield `items`, and count each as done when the next is asked for."""
    if progress is None:
        yield from tqdm(items, desc=stage, total=total, delay=0.5, mininterval=0.2 if sys.stderr.isatty() else 2)
        return
    progress(stage, 0, total)
    for done, item in enumerate(items, 1):
        yield item
        progress(stage, done, total)


def in_threads(
    work: Callable[[Item], Result], items: Sequence[Item], stage: str, progress: Progress | None
) -> Iterator[Result]:
    """`work` on each item, in order and on every core. It is for work that frees the interpreter, as decoding does."""
    threads = ThreadPoolExecutor(os.cpu_count())
    try:
        yield from track(threads.map(work, items), stage, len(items), progress)
    finally:
        threads.shutdown(cancel_futures=True)


def warn_of(problems: Iterable[str], heading: str, warn: Warn) -> None:
    """One message for them all, if there are any. An unplugged drive gives thousands."""
    if distinct := list(dict.fromkeys(problems)):
        more = [f"There are {len(distinct) - MOST_PROBLEMS:,} more."] if len(distinct) > MOST_PROBLEMS else []
        warn("\n".join([heading, *distinct[:MOST_PROBLEMS], *more]))


def tell(message: str) -> None:
    """Say something that is not a result."""
    tqdm.write(message, file=sys.stderr)
