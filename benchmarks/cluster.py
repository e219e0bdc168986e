"""Two minutes of real footage on one-core Dask workers: python -m benchmarks.cluster [OPTION...]

Options go to `preprocess`. Run it with nothing else on the machine.
"""

import sys

import psutil

from benchmarks.footage import BROADCAST, looped, print_header, print_row
from benchmarks.speed import time_preprocess
from tests.support.cluster import cluster

if __name__ == "__main__":
    video, rates = looped(BROADCAST.video, 2), []
    for count in (1, 2):
        with cluster(count) as (address, workers):
            for worker, core in zip(workers, psutil.Process().cpu_affinity(), strict=False):
                for thread in psutil.Process(worker.pid).threads():
                    psutil.Process(thread.id).cpu_affinity([core])
            rates.append(time_preprocess(video, "--scheduler", address, *sys.argv[1:])[0])
    print_header("One worker, frames/s", "Two workers", "Times as fast")
    print_row(*rates, f"{rates[1] / rates[0]:.2f}")
