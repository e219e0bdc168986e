"""Writing a data set's pictures, against decoding the same frames: python -m benchmarks.data_sets"""

import shutil
import threading
import time

import psutil

from benchmarks.footage import BROADCAST, RUGBY, WORK, print_header, print_row
from teamsheet import Match
from teamsheet.video import Footage, to_picture


def seconds_of(work):
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def peak_megabytes(work):
    """Above what the process had before."""
    process, done = psutil.Process(), threading.Event()
    samples = [process.memory_info().rss]

    def sample():
        while not done.wait(0.02):
            samples.append(process.memory_info().rss)

    threading.Thread(target=sample).start()
    work()
    done.set()
    return (max(samples) - samples[0]) >> 20


def measure(clip):
    match, footage, out = Match.open(clip.match().folder), Footage.open([clip.video]), WORK / "data-set"

    def export(ranges=()):
        shutil.rmtree(out, ignore_errors=True)
        return match.export("coco", out, images=True, ranges=ranges, videos=[clip.video])

    memory = [peak_megabytes(lambda: export(["0-5"])), peak_megabytes(export)]
    shutil.rmtree(out)
    decoding = seconds_of(lambda: sum(1 for _ in footage.frames(1, len(footage))))
    converting = seconds_of(lambda: sum(to_picture(frame).size for frame, _ in footage.frames(1, len(footage))))
    writing = seconds_of(export)
    speeds = (round(len(footage) / seconds) for seconds in (writing, converting, decoding))
    print_row(clip.name, *speeds, f"{converting / writing:.2f}", f"{decoding / writing:.2f}", *memory)


if __name__ == "__main__":
    print_header(
        *("Footage", "Written, frames a second", "Decoded to RGB", "Only decoded", "Against RGB", "Against decoding"),
        *("More memory for 5 s, MB", "Then for 30 s"),
    )
    for each in (BROADCAST, RUGBY):
        measure(each)
