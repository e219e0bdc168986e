"""Speed, as ratios to baselines measured in the same run: python -m benchmarks.speed [clip] [long] [label]

Run it with nothing else on the machine.
"""

import shutil
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import av
import numpy as np
import psutil
import torch
import transformers

from benchmarks.footage import BROADCAST, WORK, print_header, print_row
from benchmarks.peers import run_peer
from teamsheet import Loop, Match, Settings
from teamsheet.detection import load_detector
from teamsheet.evaluation.annotator import Annotator
from teamsheet.runtime.hub import load_transformers
from teamsheet.runtime.pytorch import normalise
from teamsheet.runtime.threads import cores
from teamsheet.video import Footage, to_picture


def baseline_fps(frames=30):
    """DETR-R50 on every frame at 1280x720, in eager PyTorch and fp32."""
    model = load_transformers(transformers.AutoModelForObjectDetection, Settings().detector).eval()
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


def looped(minutes):
    """The broadcast clip over and over, not encoded again."""
    path = WORK / f"{minutes}-minutes.mp4"
    with av.open(str(path), "w") as whole:
        for repeat in range(2 * minutes):
            with av.open(str(BROADCAST.video)) as part:
                stream = whole.streams[0] if repeat else whole.add_stream_from_template(part.streams.video[0])
                shift = round(30 * repeat / part.streams.video[0].time_base)
                for packet in (packet for packet in part.demux(video=0) if packet.size):
                    packet.stream, packet.pts, packet.dts = stream, packet.pts + shift, packet.dts + shift
                    whole.mux(packet)
    return path


def peer_fps(frames=100):
    """ByteTrack fed by DETR through OpenVINO on every frame, on all cores. Its own start-up is not counted."""
    detector, rows, started = load_detector(Settings().detector, (1920, 1080)), [], time.perf_counter()
    with ThreadPoolExecutor(cores()) as pool:
        decoded = enumerate(Footage.open([BROADCAST.video]).frames(1, frames), 1)
        for frame, found in enumerate(pool.map(lambda each: detector(to_picture(each[1][0]), each[0]), decoded), 1):
            rows += [[frame, -1, *box, score] for box, score in zip(found.boxes, found.scores, strict=True)]
    seconds = time.perf_counter() - started
    np.savetxt(WORK / "peer-boxes.txt", rows, "%g", ",")
    tracking = run_peer("track", "ByteTrackTracker", BROADCAST.video, WORK / "peer-boxes.txt", WORK / "peer-tracks.txt")
    return frames / (seconds + float(tracking))


def long():
    peer, baseline = peer_fps(), baseline_fps()
    print(f"\nBaseline: {baseline:.2f} frames/s. ByteTrack with DETR through OpenVINO: {peer:.2f} frames/s.")
    print_header("Minutes", "Frames/s", "Times the baseline", "Times the peer", "Peak GB", "Teacher's share, %")
    for minutes in (1, 10):
        fps, memory = time_preprocess(looped(minutes))
        manifest = Match.open(WORK / "timed").manifest
        print_row(
            minutes,
            fps,
            fps / baseline,
            fps / peer,
            f"{memory:.2f}",
            100 * manifest.teacher_frames / manifest.detection_frames,
        )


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
    for part in sys.argv[1:] or ("clip", "long", "label"):
        {"clip": clip, "long": long, "label": label}[part]()
