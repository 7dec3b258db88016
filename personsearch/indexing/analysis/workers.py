"""Where analysis runs: in local processes that may crash or hang without harm, or on a Dask cluster."""

import gc
import multiprocessing
import os
import signal
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from queue import Empty, SimpleQueue
from typing import Any, Generic, TypeVar

import psutil
from loky import BrokenProcessPool, ProcessPoolExecutor, cpu_count

from personsearch.errors import InputError

Task = TypeVar("Task")
PATIENCE = 300.0  # seconds for one task, which is a minute of a recording
LINGER = 30.0  # seconds that a process waits for more work
TRIES = 2  # of a task whose process dies, since the first death may not be this file's fault
WATCH_EVERY = 0.5  # seconds between two checks that the caller is alive
ONE_THREAD = dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "OPENCV_FOR_THREADS_NUM"], "1")
ROOM_FOR_MODELS = {"LOKY_MAX_MEMORY_LEAK_SIZE": "1e9"}  # or loading them counts as a leak, and restarts the worker


class WorkerLost(InputError):
    """A task took its process with it, or never came back."""


@dataclass
class Workers(Generic[Task]):
    submit: Callable[[Task], "Future[Any]"]
    slots: int

    def run(self, tasks: deque[Task]) -> Iterator[tuple[Task, Any]]:
        """Each task with its result or its exception, as they finish. The caller may add to `tasks` meanwhile."""
        finished: SimpleQueue[tuple[Task, Future[Any]]] = SimpleQueue()
        running = 0
        while tasks or running:
            while tasks and running < 2 * self.slots:  # one waits behind each, so that no core idles
                task = tasks.popleft()
                self.submit(task).add_done_callback(lambda done, task=task: finished.put((task, done)))  # type: ignore[misc]
                running += 1
            task, future = finished.get()
            running -= 1
            yield task, future.exception() or future.result()


class Sandbox:
    """Runs calls in a process of its own, and starts another when that one is lost."""

    def __init__(self) -> None:
        self._process: Any = None
        self.closed = False
        # Dask's workers are daemons, which may have no children lest those be orphaned. Ours end with their parent.
        multiprocessing.current_process().daemon = False

    def call(self, function: Callable[..., Any], *arguments: Any) -> Any:
        for _ in range(TRIES):
            if self.closed:
                break
            if self._process is None:
                self._process = ProcessPoolExecutor(
                    1, timeout=LINGER, initializer=_serve, initargs=(os.getpid(),), env=ONE_THREAD | ROOM_FOR_MODELS
                )
            try:
                return self._process.submit(function, *arguments).result(PATIENCE)
            except BrokenProcessPool:
                self._stop()
            except TimeoutError:
                self._stop()
                raise WorkerLost(f"the decoder hung, and was stopped after {PATIENCE:.0f} s") from None
        raise WorkerLost("the decoder crashed")

    def close(self) -> None:
        self.closed = True
        self._stop()

    def _stop(self) -> None:
        process, self._process = self._process, None
        if process is not None:
            process.shutdown(kill_workers=True)


def _serve(caller: int) -> None:
    """Leave Ctrl-C to the caller, and do not outlive it."""

    def watch() -> None:
        # Windows goes on naming a parent that has died, and elsewhere a killed one lingers until it is reaped.
        with suppress(psutil.Error):
            parent = psutil.Process(caller)
            while parent.is_running() and parent.status() != psutil.STATUS_ZOMBIE:
                time.sleep(WATCH_EVERY)
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=watch, daemon=True).start()
    gc.set_threshold(100_000)  # at the usual pace, collecting takes a fifth of the time that the libraries need to load


_IDLE: SimpleQueue[Sandbox] = SimpleQueue()  # they keep their libraries and models loaded, for this run or the next


def _sandboxed(function: Callable[[Task], Any], task: Task, busy: set[Sandbox] | None = None) -> Any:
    """Call `function` in an idle sandbox, which is among the `busy` meanwhile, so that the caller can close it."""
    try:
        sandbox = _IDLE.get_nowait()
    except Empty:
        sandbox = Sandbox()
    if busy is None:
        busy = set()
    busy.add(sandbox)
    try:
        return sandbox.call(function, task)
    finally:
        busy.discard(sandbox)
        if not sandbox.closed:
            _IDLE.put(sandbox)


@contextmanager
def local_workers(function: Callable[[Task], Any], jobs: int | None) -> Iterator[Workers[Task]]:
    slots = jobs or cpu_count()
    busy: set[Sandbox] = set()
    threads = ThreadPoolExecutor(slots)
    try:
        yield Workers(lambda task: threads.submit(_sandboxed, function, task, busy), slots)
    finally:
        threads.shutdown(wait=False, cancel_futures=True)
        for sandbox in list(busy):
            sandbox.close()


@contextmanager
def dask_workers(function: Callable[[Task], Any], address: str) -> Iterator[Workers[Task]]:
    """The same calls on a cluster. Dask hands a lost worker's tasks to the others."""
    try:
        from distributed import Client
    except ImportError as error:
        raise InputError('A scheduler needs the dask extra: pip install ".[dask]" in the checkout.') from error
    with ExitStack() as stack:
        try:
            client = stack.enter_context(Client(address, timeout=10, set_as_default=False))  # type: ignore[no-untyped-call]
            client.wait_for_workers(1, timeout=60)
        except (OSError, ValueError) as error:
            raise InputError(f"No Dask scheduler with workers answers at {address}: {error}") from error
        executor = client.get_executor(pure=False)
        slots = sum(client.nthreads().values())
        yield Workers(lambda task: executor.submit(_sandboxed, function, task), slots)
