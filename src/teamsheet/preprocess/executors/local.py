"""Running jobs on this machine's cores."""

import threading
from collections.abc import Callable, Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor, as_completed

from teamsheet.base.progress import Tick
from teamsheet.runtime.threads import cores, on_one_thread, parallel_jobs

_FEW_ITEMS_A_CORE = 4
"""With fewer, a core would stand idle for much of the job while the last item ends. One more thread evens that out."""


class LocalExecutor:
    """Decoders, encoders and networks release the interpreter's lock, so threads keep every core busy."""

    is_local = True

    def map[Item, Outcome](
        self, job: Callable[[Item, Tick], Outcome], items: Sequence[Item], tick: Tick
    ) -> list[Outcome]:
        counting, stopped = threading.Lock(), threading.Event()

        def tick_or_stop() -> None:
            if stopped.is_set():
                raise CancelledError
            with counting:
                tick()

        pool = ThreadPoolExecutor(parallel_jobs() + (len(items) < _FEW_ITEMS_A_CORE * cores()))
        with on_one_thread(opencv=True):
            try:
                futures = [pool.submit(job, item, tick_or_stop) for item in items]
                for future in as_completed(futures):
                    future.result()
                return [future.result() for future in futures]
            finally:
                stopped.set()
                pool.shutdown(cancel_futures=True)
