"""Speed, as ratios to baselines in the same run: python -m benchmarks.speed [preprocess] [busy] [video] [label]

Run it with nothing else on the machine.
"""

import shutil
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress

import numpy as np
import psutil
import torch
import transformers

from benchmarks.footage import (
    BROADCAST,
    NO_REPEATS,
    RETOUCHED,
    WORK,
    join_clips,
    looped,
    print_header,
    print_row,
    timed,
)
from benchmarks.peers import run_peer
from teamsheet import Loop, Match, Settings
from teamsheet.appearance.texture import Texture
from teamsheet.detection import load_detector
from teamsheet.evaluation.annotator import Annotator
from teamsheet.runtime.hub import load_transformers
from teamsheet.runtime.pytorch import normalise
from teamsheet.runtime.threads import cores
from teamsheet.video import Footage, to_picture
from tests.support.commands import COMMAND, teamsheet

TIMED, STUDIO = WORK / "timed", "teamsheet.ml_backend.embedded.main"


def baseline_fps(frames=30):
    """DETR-R50 on every frame at 1280x720, in eager PyTorch and fp32."""
    model = load_transformers(transformers.AutoModelForObjectDetection, Settings().detector).eval()
    with torch.inference_mode():
        for index, (frame, _) in enumerate(Footage.open([BROADCAST.video]).frames(1, frames + 1)):
            model(pixel_values=normalise(torch.tensor(to_picture(frame, (1280, 720)))[None]).contiguous())
            if index == 0:  # that one was the warm-up
                started = time.perf_counter()
    return frames / (time.perf_counter() - started)


@contextmanager
def watching_memory(process, peaks):
    """Appends the peak memory of the process and its children to `peaks`, in GB. Label Studio's is left out."""

    def watch():
        while not done.wait(0.2):
            with suppress(psutil.Error):
                own = [each for each in (process, *process.children(recursive=True)) if STUDIO not in each.cmdline()]
                peaks[-1] = max(peaks[-1], sum(each.memory_info().rss for each in own) / 1e9)

    done = threading.Event()
    peaks.append(0)
    threading.Thread(target=watch, daemon=True).start()
    try:
        yield
    finally:
        done.set()


def time_preprocess(video, *arguments):
    """Frames a second of a whole `teamsheet preprocess` process, and its peak memory."""
    frames, peaks = len(Footage.open([video])), []
    shutil.rmtree(TIMED, ignore_errors=True)
    started = time.perf_counter()
    process = psutil.Popen([*COMMAND, "preprocess", video, "--match", TIMED, *arguments], stdout=subprocess.DEVNULL)
    with watching_memory(process, peaks):
        assert process.wait() == 0
    return frames / (time.perf_counter() - started), peaks[0]


def no_repeats_video():
    return join_clips("no-repeats", NO_REPEATS, (1280, 720))[0]


def ten_minutes_video():
    return looped(
        join_clips("two-clips", [f"{clip.name}/video" for clip in (BROADCAST, RETOUCHED)], (1920, 1080))[0], 10
    )


def convert_models():
    """Each network is converted once, which the timings leave out."""
    load_detector(Settings().detector, (1280, 720), eight_bits=True)
    Texture.load()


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


def preprocessing(*videos):
    convert_models()
    peer, baseline = peer_fps(), baseline_fps()
    print(f"\nBaseline: {baseline:.2f} frames/s. ByteTrack with DETR through OpenVINO: {peer:.2f} frames/s.")
    print_header("Footage", "Frames/s", "Times the baseline", "Times the peer", "Peak GB", "Teacher's share, %")
    for video in videos:
        (fps, memory), manifest = time_preprocess(video), Match.open(TIMED).manifest
        share = 100 * manifest.teacher_frames / manifest.detection_frames
        print_row(
            video.parent.name if video.stem == "video" else video.stem,
            fps,
            fps / baseline,
            fps / peer,
            f"{memory:.2f}",
            share,
        )


def busy():
    """With teaching, which suffers most. The busy process is one endless loop."""
    alone, _ = time_preprocess(BROADCAST.video, "--set", "teach=always")
    with subprocess.Popen([sys.executable, "-c", "while True: pass"]) as other:
        try:
            beside, _ = time_preprocess(BROADCAST.video, "--set", "teach=always")
        finally:
            other.kill()
    print_header("Alone, frames/s", "Beside a busy process", "Times as long")
    print_row(alone, beside, f"{alone / beside:.2f}")


def video():
    """The whole command, against the program `ffmpeg` with the same encoder and settings."""
    print_header("Footage", "`export --format video`, s", "FFmpeg, s", "Times as long")
    for clip in (BROADCAST, RETOUCHED):
        (match, truth), times, out = (clip.match(), clip.truth()), {}, WORK / "exported.mp4"
        loop, annotator = Loop(match, match.adopt_roster(truth.roster)), Annotator(match, truth)
        for tracklet in loop.suggest(2 * len(truth.roster)):
            loop.label(tracklet, annotator.answer(tracklet))
        match.write_labels(loop.labels)
        match.write_naming(loop.naming)
        settings = ["-c:v", "libx264", "-preset", "superfast", "-crf", "23", "-pix_fmt", "yuv420p"]
        for _ in range(3):
            with timed(times, "ours"):
                teamsheet("export", match.folder, "--format", "video", "--out", out, "--force")
            with timed(times, "theirs"):
                subprocess.run(
                    ["ffmpeg", "-v", "error", "-y", "-i", clip.video, *settings, WORK / "ffmpeg.mp4"], check=True
                )
        ours, theirs = map(np.median, times.values())
        print_row(clip.name, ours, theirs, f"{ours / theirs:.2f}")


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


PARTS = {
    "preprocess": lambda: preprocessing(BROADCAST.video, no_repeats_video(), ten_minutes_video()),
    "busy": busy,
    "video": video,
    "label": label,
}

if __name__ == "__main__":
    for part in sys.argv[1:] or PARTS:
        PARTS[part]()
