"""Running jobs on a Dask cluster. Its workers see the same files at the same paths, so no video is sent to them."""

import logging
import pickle
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from itertools import count
from typing import Any

from teamsheet.base.errors import TeamsheetError, explain
from teamsheet.base.progress import Progress, Tick, stage
from teamsheet.preprocess.executors.executor import Executor
from teamsheet.runtime.device import on_any_device
from teamsheet.runtime.threads import on_one_thread

try:
    import distributed
except ModuleNotFoundError:
    raise TeamsheetError('--scheduler needs Dask. In a clone of teamsheet: pip install ".[cluster]"') from None

CONNECT_SECONDS = 10


@contextmanager
def connect(address: str, progress: Progress) -> Iterator[Executor]:
    for name in ("distributed", "distributed.client"):
        logging.getLogger(name).setLevel(logging.CRITICAL)  # their tracebacks would bury our one message
    try:
        client = distributed.Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise TeamsheetError(
            f"No Dask scheduler answers at {address}. Start one with `dask scheduler`, and give the address that "
            "it prints, such as tcp://127.0.0.1:8786."
        ) from error
    with client:
        with stage(progress, "Waiting for a Dask worker"):
            client.wait_for_workers(1)
        yield _Cluster(client, address)


@dataclass(frozen=True, eq=False)
class _Cluster:
    client: Any
    address: str
    is_local = False

    def map[Item, Outcome](
        self, job: Callable[[Item, Tick], Outcome], items: Sequence[Item], tick: Tick
    ) -> list[Outcome]:
        """The job is itself a Dask task, so each worker keeps one copy of it and loads its networks once."""
        gone = TeamsheetError(f"The scheduler at {self.address} went away. The same command resumes.")
        if self.client.status != "running":
            raise gone
        with warnings.catch_warnings(action="ignore"):  # Dask warns of a job that holds a large box file
            shared = self.client.submit(pickle.loads, pickle.dumps(job), pure=False)
        futures = self.client.map(_work, items, job=shared, pure=False)
        outcomes = {}
        try:
            for future in distributed.as_completed(futures, loop=self.client.loop):
                if isinstance(result := future.result(), str):
                    raise TeamsheetError(result)
                ticks, outcomes[future.key] = result
                for _ in range(ticks):
                    tick()
        except distributed.KilledWorker as error:
            raise TeamsheetError("Several Dask workers died on the same work. Give each 2 GB or more.") from error
        except distributed.CancelledError as error:
            raise gone from error
        finally:
            for future in (shared, *futures):
                future.release()
        return [outcomes[future.key] for future in futures]


def _work[Item, Outcome](item: Item, job: Callable[[Item, Tick], Outcome]) -> tuple[int, Outcome] | str:
    """On a worker. Returns how often the job ticked and its outcome, or else why it failed.

    A failure is returned as text, because an exception that was caused by one of PyAV's cannot be unpickled.
    """
    ticks = count()
    try:
        with on_one_thread(opencv=True):
            outcome = on_any_device(partial(job, item, ticks.__next__))
    except FileNotFoundError as error:
        return (
            f"A Dask worker cannot see {str(error.filename).removeprefix('file:')}. Each needs the videos and the "
            "match folder at the same paths as this machine."
        )
    except (TeamsheetError, OSError) as error:
        return f"On a Dask worker: {explain(error)}"
    return next(ticks), outcome
