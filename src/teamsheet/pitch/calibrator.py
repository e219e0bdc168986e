"""From a match and its landmarks to each frame's camera. Results are kept in the match folder's cache."""

import hashlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from teamsheet.base.arrays import Floats, Ints
from teamsheet.base.progress import Progress, silently, stage
from teamsheet.match import Match, layout
from teamsheet.match.computed.cameras import PAN, Cameras
from teamsheet.match.work.landmarks import Landmark, Pitch
from teamsheet.pitch.advice import Fault
from teamsheet.pitch.fitting import FittedCamera, fit_cameras
from teamsheet.pitch.following import fill_in, onto_markings, place_samples
from teamsheet.pitch.plausibility import implausible
from teamsheet.pitch.reading import ViewReader, sampled_frames
from teamsheet.pitch.registration import Registration
from teamsheet.pitch.resection import Clicks
from teamsheet.pitch.views import View
from teamsheet.runtime.threads import on_one_thread

_VERSION = 1
"""Raise it whenever the method changes, so that cached results are not used."""


@dataclass(frozen=True, eq=False)
class Calibration:
    pitch: Pitch
    landmarks: tuple[Landmark, ...]
    registration: Registration
    fitted: list[FittedCamera]
    faults: list[Fault]
    placed: Floats
    """The cameras of the sampled frames, in a row for each frame."""


class Calibrator:
    def __init__(self, match: Match, progress: Progress = silently) -> None:
        self.match, self._progress = match, progress
        self._registrations: dict[Path, Registration] = {}
        self._clicked: dict[int, View] = {}

    @cached_property
    def reader(self) -> ViewReader:
        return ViewReader(self.match)

    def fit(self, pitch: Pitch, landmarks: Sequence[Landmark]) -> Calibration:
        """The first call reads the video. Later ones are quick."""
        manifest, is_there = self.match.manifest, ~np.isnan(self.match.timeline.copy_times)
        landmarks = tuple(each for each in pitch.placed(landmarks) if is_there[each.frame - 1])
        clicks = Clicks.of(landmarks, (manifest.width, manifest.height))
        with on_one_thread(opencv=True):
            registration = self._registered(self._shots_to_follow(clicks.frames)).copy()
            new = np.setdiff1d(clicks.frames, [*registration.keys, *self._clicked])
            self._clicked |= {view.frame: view for view in self.reader.views(new)} if len(new) else {}
            for frame in sorted(set(clicks.frames.tolist()) - set(registration.keys)):
                registration.add_key(self._clicked[frame])
            with stage(self._progress, "Fitting the camera"):
                fit = fit_cameras(registration, clicks, pitch)
            faults = {each: implausible(self.match, registration, each, pitch) for each in fit.cameras}
            fitted = [each for each, fault in faults.items() if fault is None]
            placed = place_samples(registration, fitted, manifest.frames)
        return Calibration(
            pitch, landmarks, registration, fitted, [*fit.faults, *filter(None, faults.values())], placed
        )

    def finish(self, calibration: Calibration) -> Cameras:
        """Every frame's camera. It reads the video once more."""
        path = self._cameras_path(calibration.pitch, calibration.landmarks)
        if path.exists():
            return Cameras.load(path)
        registration, placed = calibration.registration, calibration.placed
        frames = np.setdiff1d(1 + np.flatnonzero(~np.isnan(placed[:, PAN])), list(registration.keys))
        with on_one_thread(opencv=True):
            if len(frames):
                greys = self._counted("Following the lines", self.reader.greys(frames), len(frames))
                placed = onto_markings(registration, calibration.fitted, placed, greys, calibration.pitch)
            cameras = fill_in(self.match, placed)
        _store(path, cameras.save)
        return cameras

    def cameras(self, pitch: Pitch, landmarks: Sequence[Landmark]) -> Cameras:
        path = self._cameras_path(pitch, pitch.placed(landmarks))
        return Cameras.load(path) if path.exists() else self.finish(self.fit(pitch, landmarks))

    def _shots_to_follow(self, clicked: Ints) -> Ints:
        """The wide ones, and those like a clicked one that is not. Beside a small court, all may be close."""
        shots = self.match.shots
        is_wide, own = shots.kinds == "wide", shots.at(clicked)
        is_like_clicked = (shots.kinds == "close") & np.isin(shots.cameras, shots.cameras[own[~is_wide[own]]])
        chosen = np.union1d(np.flatnonzero(is_wide | is_like_clicked), own)
        return chosen if is_wide.any() else np.arange(len(shots))

    def _registered(self, shots: Ints) -> Registration:
        path = self._path("views", shots.tolist())
        if path not in self._registrations and path.exists():
            self._registrations = {path: Registration.load(path, self.match.shots)}
        elif path not in self._registrations:
            registration, frames = Registration(self.match.shots), sampled_frames(self.match, shots)
            registration.follow(self._counted("Following the camera", self.reader.views(frames), len(frames)))
            _store(path, registration.save)
            self._registrations = {path: registration}
        return self._registrations[path]

    def _cameras_path(self, pitch: Pitch, landmarks: Iterable[Landmark]) -> Path:
        is_there = ~np.isnan(self.match.timeline.copy_times)
        rows = sorted((x.frame, *map(float, x.pixel + x.place)) for x in landmarks if is_there[x.frame - 1])
        return self._path("cameras", [float(pitch.length), pitch.lines, rows, self.match.shots.rows()])

    def _path(self, kind: str, inputs: object) -> Path:
        key = (_VERSION, self.match.manifest.edition, self.match.shots.first.tolist(), inputs)
        return self.match.folder / layout.CACHE / f"{kind}-{hashlib.sha256(repr(key).encode()).hexdigest()[:16]}.npz"

    def _counted[Item](self, name: str, items: Iterable[Item], total: int) -> Iterator[Item]:
        for done, item in enumerate(items, 1):
            yield item
            self._progress(name, done, total)


def _store(path: Path, save: Callable[[Path], None]) -> None:
    """It replaces the earlier file of its kind. A folder that cannot be written to works too, only slower."""
    with suppress(OSError):
        path.parent.mkdir(exist_ok=True)
        for earlier in path.parent.glob(f"{path.name.partition('-')[0]}-*.npz"):
            earlier.unlink()
        save(path)
