"""The labelled clips, and what the benchmarks keep of them between runs."""

import os
import pickle
import shutil
import subprocess
import sys
import time
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from unittest import mock

import av
import numpy as np

from teamsheet import Match, Roster, Settings
from teamsheet.base.files import atomic
from teamsheet.detection import load_detector
from teamsheet.evaluation.truth import Truth
from teamsheet.preprocess import preprocess
from teamsheet.preprocess.chunk.frame_pass import FramePass
from teamsheet.preprocess.plan import plan_chunks
from teamsheet.video import Encoder, Footage, to_picture
from tests.support.simulated_match import SimulatedMatch

ROOT = Path(__file__).parent.parent
DATA = Path(os.environ.get("TEAMSHEET_DATA", ROOT.parent / "shared" / "data"))
WORK = Path(os.environ.get("TEAMSHEET_BENCHMARKS", ROOT / "build" / "benchmarks"))
"""Delete it to measure afresh."""


@dataclass(frozen=True)
class Clip:
    name: str

    @property
    def folder(self):
        return DATA / self.name

    @property
    def video(self):
        return self.folder / "video.mp4"

    @property
    def work(self):
        (WORK / self.name).mkdir(parents=True, exist_ok=True)
        return WORK / self.name

    def truth(self, team=None):
        roster = Roster.read(self.folder / "roster.csv")
        roster = Roster.of([player for player in roster if team in (None, player.team)])
        return Truth.read(self.folder / "truth.txt", 10**6, roster)

    def detections(self):
        """The default detector's boxes on every frame, so that all methods start from the same ones."""
        path = self.work / "detections.txt"
        if not path.exists():
            footage, rows = Footage.open([self.video]), []
            detector = load_detector(Settings().detector, footage.size)
            for frame, (decoded, _) in enumerate(footage.frames(1, len(footage)), 1):
                found = detector(to_picture(decoded), frame)
                rows += [[frame, -1, *box, score] for box, score in zip(found.boxes, found.scores, strict=True)]
            np.savetxt(path, rows, "%g", ",")
        return path

    def sparse_detections(self):
        """The same, on only the frames that the default looks at."""
        path, rows = self.work / "sparse-detections.txt", np.loadtxt(self.detections(), delimiter=",")
        chunks = plan_chunks(Footage.open([self.video]), Settings().detections_per_second)
        np.savetxt(
            path, rows[np.isin(rows[:, 0], np.concatenate([chunk.detection_frames for chunk in chunks]))], "%g", ","
        )
        return path

    def match(self, variant="default", settings=None, detections=None) -> Match:
        return preprocess([self.video], self.work / variant, settings, detections)

    def observations(self):
        """What the frame pass finds in each chunk. It is kept, so that the tracker can run again without it."""
        path = self.work / "observations.pickle"
        if not path.exists():
            found, run = [], FramePass.run

            def observe(frame_pass, chunk, copy, tick):
                found.append(seen := run(frame_pass, chunk, copy, tick))
                shutil.copy(copy, self.work / f"{chunk.name}.mp4")
                return seen

            self._preprocess_with(observe)
            path.write_bytes(pickle.dumps(sorted(found, key=lambda seen: seen.first)))
        return pickle.loads(path.read_bytes())

    def tracked_again(self) -> Match:
        """From the kept observations, with the tracker as it is now."""
        found = {seen.first: seen for seen in self.observations()}

        def observe(frame_pass, chunk, copy, tick):
            shutil.copy(self.work / f"{chunk.name}.mp4", copy)
            return found[chunk.first]

        with (
            mock.patch("teamsheet.preprocess.models.choose_teacher"),
            mock.patch("teamsheet.preprocess.editions._Work._graphics", []),
        ):
            return self._preprocess_with(observe, Settings(tiles="1x1"))

    def _preprocess_with(self, observe, settings=None):
        shutil.rmtree(self.work / "tracked-again", ignore_errors=True)
        with mock.patch.object(FramePass, "run", observe):
            return self.match("tracked-again", settings)


@dataclass(frozen=True)
class Recut(Clip):
    """A clip cut into shuffled shots, each with its own zoom, softness and light. Half of its time is left out."""

    source: Clip
    shots: int
    seed: int

    @classmethod
    def of(cls, source, shots, seed):
        return cls(f"{source.name}-{shots}-shots-{seed}", source, shots, seed)

    @property
    def folder(self):
        if not (self.work / "clip" / "shots.csv").exists():
            program, options = DATA.parent / "tools" / "recut.py", (f"--seed={self.seed}", f"--shots={self.shots}")
            subprocess.run([sys.executable, program, self.source.folder, self.work / "clip", *options], check=True)
        return self.work / "clip"


BROADCAST, RETOUCHED, BASKETBALL = CLIPS = tuple(map(Clip, ("soccer-broadcast", "soccer-retouched", "basketball-4k")))
TWO_CAMERAS, RUGBY = Clip("basketball-two-cameras"), Clip("rugby-tv")
BROADCAST_IN_6, RETOUCHED_IN_12 = (
    [Recut.of(clip, shots, seed) for seed in range(3)] for clip, shots in ((BROADCAST, 6), (RETOUCHED, 12))
)


NO_REPEATS = [
    *(f"{name}/video" for name in ("soccer-broadcast", "rugby-tv", "basketball-two-cameras", "soccer-tv")),
    *(f"{name}/video" for name in ("basketball-close-ups", "soccer-retouched")),
    *(f"clips/{name}" for name in ("soccer-406p", "cricket-portrait", "soccer-fixed-wide-hevc", "soccer-60fps")),
    "clips/basketball-panorama",
]
"""Every clip but basketball-4k and basketball-tv, whose play is in two of these."""


def join_clips(name, parts, size):
    """The clips one after another at 25 frames a second, with bars where their shape differs. Also their starts."""
    path, starts, footages = WORK / f"{name}.mp4", [1], [Footage.open([DATA / f"{part}.mp4"]) for part in parts]
    shown = [np.bincount(np.searchsorted(f.times, np.arange(0, f.times[-1], 0.04) + 1e-6) - 1) for f in footages]
    starts += (1 + np.cumsum([counts.sum() for counts in shown])).tolist()
    if not path.exists():
        WORK.mkdir(parents=True, exist_ok=True)
        with atomic(path) as scratch, Encoder(scratch, size, 25, preset="veryfast", crf="20", g="50") as encoder:
            for footage, counts, start in zip(footages, shown, starts, strict=False):
                frames = (_with_bars(frame, size) for frame, _ in footage.frames(1, len(footage)))
                repeated = (frame for frame, count in zip(frames, counts, strict=False) for _ in range(count))
                for index, frame in enumerate(repeated, start - 1):
                    encoder.write(frame, index / 25)
    return path, starts


def looped(video, minutes):
    """A video of 25 frames a second over and over, not encoded again. It ends on a key frame."""
    path, frames = WORK / f"{video.stem}-{minutes}-minutes.mp4", len(Footage.open([video]))
    if not path.exists():
        with atomic(path) as scratch, av.open(scratch, "w", format="mp4") as whole:
            for start in range(0, 25 * 60 * minutes, frames):
                with av.open(video) as part:
                    stream = whole.streams[0] if start else whole.add_stream_from_template(part.streams.video[0])
                    base = part.streams.video[0].time_base
                    for packet in (packet for packet in part.demux(video=0) if packet.size):
                        shift = round(start / 25 / base)
                        if packet.is_keyframe and (packet.pts + shift) * base >= 60 * minutes:
                            break
                        packet.stream, packet.pts, packet.dts = stream, packet.pts + shift, packet.dts + shift
                        whole.mux(packet)
    return path


def _with_bars(frame, size):
    scale = min(size[0] / frame.width, size[1] / frame.height)
    width, height = round(scale * frame.width), round(scale * frame.height)
    if (width, height) == size:
        return frame
    left, top = (size[0] - width) // 2, (size[1] - height) // 2
    bars = ((top, size[1] - height - top), (left, size[0] - width - left), (0, 0))
    return np.pad(to_picture(frame, (width, height)), bars)


def simulated_match(minutes=90, seed=0):
    """The synthetic whole match. It is generated once, and starts with no labels."""
    folder = WORK / f"simulated-{minutes}-{seed}"
    if not (folder / "people.npy").exists():
        shutil.rmtree(folder, ignore_errors=True)
        np.save(folder / "people.npy", SimulatedMatch.generate(folder, minutes, seed).people)
    match = Match.open(folder)
    match.write_labels([])
    return SimulatedMatch(match, match.read_roster(), np.load(folder / "people.npy"))


@contextmanager
def timed(times, name):
    """Adds the block's seconds to the list `times[name]`."""
    started = time.perf_counter()
    yield
    times.setdefault(name, []).append(time.perf_counter() - started)


def print_row(*cells):
    print("| " + " | ".join(f"{c:.1f}" if isinstance(c, float) else str(c) for c in cells) + " |", flush=True)


def print_header(*cells):
    print()
    print_row(*cells)
    print("|" + "---|" * len(cells))
