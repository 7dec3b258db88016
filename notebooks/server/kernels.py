"""Starts each page's kernel as a fork of one warm process, which saves its imports and shares their memory."""

import asyncio
import json
import os
import socket
import subprocess
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from importlib.metadata import EntryPoint
from typing import Any, ClassVar

import psutil
from jupyter_client.connect import KernelConnectionInfo
from jupyter_client.provisioning.factory import KernelProvisionerFactory
from jupyter_client.provisioning.local_provisioner import LocalProvisioner

# After each product OpenBLAS's threads spin for 2 to this power of cycles. The usual 26 takes the cores from other
# pages, and NumPy's threads take them from SciPy's, which doubles the time of verification.
SHORT_SPIN = {"OPENBLAS_THREAD_TIMEOUT": "18"}
ONE_THREAD = {"OPENBLAS_NUM_THREADS": "1"}  # for a class, whose pages keep all the cores busy by themselves


class ForkServer:
    """This end of `forkserver.py`."""

    def __init__(self, for_class: bool) -> None:
        self._threading = ONE_THREAD if for_class else SHORT_SPIN
        self._turn = threading.Lock()
        self._start()

    def _start(self) -> None:
        self._socket, theirs = socket.socketpair()
        with theirs:
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-Xfrozen_modules=off", "-m", f"{__package__}.forkserver"],
                stdin=theirs.fileno(),
                env=self._threading | dict(os.environ),
                start_new_session=True,  # Ctrl-C is for the server, which stops the rest in order
            )

    def fork(self, arguments: list[str], environment: dict[str, str], folder: str) -> int:
        """The process id of a new kernel."""
        with self._turn:
            if self._process.poll() is not None:
                self.close()
                self._start()
            self._socket.sendall(json.dumps([arguments, environment, folder]).encode() + b"\n")
            with self._socket.makefile("rb") as answers:
                return int(answers.readline())

    def close(self) -> None:
        self._socket.close()
        self._process.kill()
        self._process.wait()


class Forked(psutil.Process):
    """As much of `subprocess.Popen` as a provisioner uses, for a process that is not our own child."""

    stdin = stdout = stderr = None

    def poll(self) -> int | None:
        with suppress(psutil.NoSuchProcess):
            if self.is_running() and self.status() != psutil.STATUS_ZOMBIE:
                return None
        return 0

    def wait(self, timeout: float | None = None) -> int:
        return 0  # called only once `poll` has seen the end

    def send_signal(self, sig: int) -> None:
        with suppress(psutil.NoSuchProcess):
            super().send_signal(sig)


class Forking(LocalProvisioner):
    server: ClassVar[ForkServer]

    async def launch_kernel(self, cmd: list[str], **kwargs: Any) -> KernelConnectionInfo:
        arguments = cmd[cmd.index("ipykernel_launcher") + 1 :]
        self.pid = self.pgid = await asyncio.to_thread(self.server.fork, arguments, kwargs["env"], kwargs["cwd"])
        self.process = Forked(self.pid)  # type: ignore[assignment]
        return self.connection_info


@contextmanager
def forking(for_class: bool) -> Iterator[None]:
    """Within this block, Jupyter's kernels are forks. Only Linux allows that safely; elsewhere they start afresh."""
    if sys.platform != "linux":
        yield
        return
    factory = KernelProvisionerFactory.instance()
    factory.provisioners["forking"] = EntryPoint("forking", f"{__name__}:Forking", factory.GROUP_NAME)
    usual = factory.default_provisioner_name
    factory.default_provisioner_name = "forking"
    Forking.server = ForkServer(for_class)
    try:
        yield
    finally:
        factory.default_provisioner_name = usual
        Forking.server.close()
