"""A real Dask scheduler and worker processes, on loopback."""

import subprocess
import sys
import tempfile
from contextlib import ExitStack, contextmanager

import distributed

from tests.support.commands import free_port


@contextmanager
def cluster(workers):
    """Yields the scheduler's address and the worker processes.

    Each worker has one thread, runs in another working directory than the test, and is not restarted if it dies.
    """
    port = free_port()
    address = f"tcp://127.0.0.1:{port}"
    with tempfile.TemporaryDirectory() as elsewhere, ExitStack() as stack:

        def start(*arguments):
            command = [sys.executable, "-m", "dask", *map(str, arguments), "--host", "127.0.0.1", "--no-dashboard"]
            command += ["--dashboard-address", "127.0.0.1:0"]
            process = stack.enter_context(subprocess.Popen(command, cwd=elsewhere, stderr=subprocess.DEVNULL))
            stack.callback(process.kill)
            return process

        start("scheduler", "--port", port)
        processes = [start("worker", address, "--nthreads", 1, "--no-nanny") for _ in range(workers)]
        with distributed.Client(address, timeout=60) as client:
            client.wait_for_workers(workers, timeout=60)
        yield address, processes
