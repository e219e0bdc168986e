"""Speed, as ratios to baselines measured in the same run: python -m benchmarks.speed [clip] [label]

Run it with nothing else on the machine.
"""

import shutil
import subprocess
import sys
import time

import numpy as np
import psutil
import torch
import transformers

from benchmarks.footage import BROADCAST, WORK, print_header, print_row
from teamsheet import Loop, Settings
from teamsheet.appearance.networks import normalise
from teamsheet.evaluation.annotator import Annotator
from teamsheet.preprocess.detectors import load_detector
from teamsheet.video import Footage, to_picture


def baseline_fps(frames=30):
    """DETR-R50 on every frame at 1280x720, in eager PyTorch and fp32."""
    model = transformers.AutoModelForObjectDetection.from_pretrained(Settings().detector).eval()
    with torch.inference_mode():
        for index, (frame, _) in enumerate(Footage.open([BROADCAST.video]).frames(1, frames + 1)):
            model(pixel_values=normalise(torch.tensor(to_picture(frame, (1280, 720)))[None]).contiguous())
            if index == 0:  # that one was the warm-up
                started = time.perf_counter()
    return frames / (time.perf_counter() - started)


def time_preprocess(video, *arguments):
    """Frames a second of a whole `teamsheet preprocess` process, and the peak memory of it and its children in GB."""
    folder, frames = WORK / "timed", len(Footage.open([video]))
    shutil.rmtree(folder, ignore_errors=True)
    started, peak = time.perf_counter(), 0
    process = psutil.Popen(
        [sys.executable, "-m", "teamsheet", "preprocess", video, "--match", folder, *arguments],
        stdout=subprocess.DEVNULL,
    )
    while process.poll() is None:
        try:
            peak = max(peak, sum(each.memory_info().rss for each in [process, *process.children(recursive=True)]))
        except psutil.NoSuchProcess:
            continue
        time.sleep(0.1)
    assert process.returncode == 0
    return frames / (time.perf_counter() - started), peak / 1e9


def clip():
    load_detector(Settings().detector, (1920, 1080))  # downloaded and converted once
    baseline, (fps, memory) = baseline_fps(), time_preprocess(BROADCAST.video)
    print_header("Footage", "Baseline, frames/s", "preprocess, frames/s", "Times the baseline", "Peak GB")
    print_row(BROADCAST.name, f"{baseline:.2f}", fps, fps / baseline, f"{memory:.2f}")


def label():
    """From the thirtieth label to the next question. The default's time is the median of labels 21 to 30."""
    truth, paper = BROADCAST.truth(), Settings().changed("paper")
    times = {}
    for name, match in (
        ("default", BROADCAST.match()),
        ("paper", BROADCAST.match("paper", paper, BROADCAST.detections())),
    ):
        loop, annotator, times[name] = Loop(match, truth.roster), Annotator(match, truth), []
        for count, planned in enumerate(annotator.in_rounds()[:30], 1):
            tracklet = planned if name == "paper" else loop.suggest(1)[0]
            answer, started = annotator.answer(tracklet), time.perf_counter()
            loop.label(tracklet, answer)
            if name == "default" or count == 30:
                loop.suggest(1)
                times[name].append(time.perf_counter() - started)
    ours, theirs = np.median(times["default"][-10:]), times["paper"][0]
    print_header("Default, ms", "Its slowest, ms", "Paper preset, s", "Times faster")
    print_row(1000 * ours, 1000 * max(times["default"]), theirs, round(theirs / ours))


if __name__ == "__main__":
    for part in sys.argv[1:] or ("clip", "label"):
        {"clip": clip, "label": label}[part]()
