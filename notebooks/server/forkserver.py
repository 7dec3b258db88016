"""Imports what the pages need once, and forks a kernel for each page. It opens no index and sees no visitor's state.

Run as a module, with a socket for standard input. Each line that comes is a JSON list of a kernel's arguments,
environment and folder, and is answered with its process id. It ends when the socket closes, and its kernels with it.
"""

import gc
import json
import os
import select
import signal
import socket
import sys
from collections.abc import Iterator
from contextlib import suppress
from importlib import import_module

KERNEL = ("ipykernel.kernelapp", "ipykernel.debugger", "IPython.core.debugger", "IPython.core.oinspect")
FIRST_PAINT = (*KERNEL, "personsearch_widgets.search.search_view")
FIRST_CLICK = ("personsearch.media", "scipy.linalg", "scipy.sparse", "scipy.stats", "sklearn.svm")
# ipywidgets registers with the kernel when it is imported, which was before there was one.
OPTIONS = ("--ext=ipywidgets", "--HistoryManager.enabled=False")


def warm_up() -> Iterator[object]:
    """In small steps, the most needed first, so that an early page waits for one step at most."""
    with suppress(Exception):  # a broken library is reported by the page that needs it, and the others work
        yield from map(import_module, (*FIRST_PAINT, *FIRST_CLICK))
        import numpy as np

        import personsearch_widgets
        from personsearch import voice
        from personsearch.figures import parts

        yield parts.figure(parts.line([0], [0])).to_json()
        yield from (getattr(personsearch_widgets, name) for name in personsearch_widgets.__all__)
        yield voice.mfcc(np.ones(voice.RATE, np.float32))  # which loads librosa


def serve() -> tuple[list[str], dict[str, str], str]:
    """Returns in each new kernel's process, with what it was asked to be."""
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)  # the system clears away the kernels that end
    gc.disable()  # a collection writes to every object, after which its memory is no longer shared
    steps = warm_up()
    with socket.socket(fileno=os.dup(0)) as server, server.makefile("rb") as requests:
        while True:
            while not _has_request(server):
                if next(steps, None) is None:  # all is warm
                    break
            line = requests.readline()
            if not line:
                sys.exit()
            for module in FIRST_PAINT:  # or each of several early kernels would do this for itself
                import_module(module)
            gc.freeze()
            process_id = os.fork()
            if process_id == 0:  # in the new kernel
                arguments, environment, folder = json.loads(line)
                return arguments, environment, folder
            server.sendall(b"%d\n" % process_id)


def _has_request(server: socket.socket) -> bool:
    readable, _, _ = select.select([server], [], [], 0)
    return bool(readable)


def run_kernel(arguments: list[str], environment: dict[str, str], folder: str) -> None:
    import numpy as np
    from ipykernel.kernelapp import IPKernelApp

    os.setsid()
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    gc.enable()
    os.chdir(folder)
    os.environ.update(environment)
    np.random.seed()  # or every page would draw the same numbers
    kernel = IPKernelApp.instance(parent_handle=os.getppid())
    kernel.initialize([*arguments, *OPTIONS])  # type: ignore[no-untyped-call]
    kernel.start()  # type: ignore[no-untyped-call]


if __name__ == "__main__":
    run_kernel(*serve())
