"""A Dask cluster as the workers. They see the same files at the same paths, and only jobs and outcomes travel."""

import logging
import pickle
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from itertools import count
from typing import Any

import cv2

from teamsheet.appearance.device import on_any_device
from teamsheet.match.arrays import on_one_thread
from teamsheet.match.errors import TeamsheetError, explain
from teamsheet.match.progress import Progress, Tick, stage
from teamsheet.preprocess.workers import Item, Outcome, Workers

try:
    import distributed
except ModuleNotFoundError:
    raise TeamsheetError('--scheduler needs Dask. In a clone of teamsheet: pip install ".[cluster]"') from None

CONNECT_SECONDS = 10


@contextmanager
def connect(address: str, progress: Progress) -> Iterator[Workers]:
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

    def __call__(self, job: Callable[[Item, Tick], Outcome], items: Sequence[Item], tick: Tick) -> list[Outcome]:
        """The job is a task too, so each worker keeps one copy with its networks, and a lost one is made again."""
        gone = TeamsheetError(f"The scheduler at {self.address} went away. The same command resumes.")
        if self.client.status != "running":
            raise gone
        with warnings.catch_warnings(action="ignore"):  # of its size, if it has a whole match's box file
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


def _work(item: Item, job: Callable[[Item, Tick], Outcome]) -> tuple[int, Outcome] | str:
    """On a worker. Returns how often the job ticked and its outcome, or else why it failed.

    Not as an exception, since one that PyAV's has caused cannot be unpickled.
    """
    cv2.setNumThreads(1)
    ticks = count()
    try:
        with on_one_thread():
            outcome = on_any_device(partial(job, item, ticks.__next__))
    except FileNotFoundError as error:
        return (
            f"A Dask worker cannot see {str(error.filename).removeprefix('file:')}. Each needs the videos and the "
            "match folder at the same paths as this machine."
        )
    except (TeamsheetError, OSError) as error:
        return f"On a Dask worker: {explain(error)}"
    return next(ticks), outcome
