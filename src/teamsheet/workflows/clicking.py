"""Calibrating in Label Studio: asking for landmarks on one frame after another, and showing how they fit."""

import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import NoReturn

import numpy as np

from teamsheet.base.errors import TeamsheetError
from teamsheet.base.progress import Progress, stage
from teamsheet.base.times import clock
from teamsheet.label_config import media_address, media_url
from teamsheet.label_config.landmark_task import (
    HOW_TO_CLICK,
    PLAN,
    advice_html,
    landmark_config,
    landmark_results,
    read_landmarks,
)
from teamsheet.match import Match
from teamsheet.match.computed.cameras import PAN
from teamsheet.match.folder import read_history
from teamsheet.match.storage.locking import is_locked
from teamsheet.match.work.landmarks import Pitch
from teamsheet.ml_backend.embedded.process import EmbeddedStudio
from teamsheet.ml_backend.home import Credentials, home
from teamsheet.ml_backend.project.landmark_tasks import LandmarkTasks, media_name
from teamsheet.ml_backend.project.media import Media
from teamsheet.ml_backend.project.record import ProjectRecord, Serving
from teamsheet.ml_backend.project.studio import Studio
from teamsheet.pitch.calibrator import Calibration, Calibrator
from teamsheet.pitch.choosing import next_frame
from teamsheet.pitch.drawing import Plan
from teamsheet.pitch.following import fill_in
from teamsheet.video import to_picture
from teamsheet.video.playback import Playback
from teamsheet.video.stills import write_still
from teamsheet.workflows.calibrating import Calibrated, draw_check, finish, record, share_with_metres

_PLAN_WIDTH, _FRAME_SIDES = 1040, (1920, 6400)
"""In pixels. A frame's longer side is scaled to lie between these, so that it fills the screen and can be zoomed."""
_POLL_SECONDS = 0.4


class Clicking:
    def __init__(self, calibrator: Calibrator, pitch: Pitch, tasks: LandmarkTasks) -> None:
        self._calibrator, self._match, self._pitch, self._tasks = calibrator, calibrator.match, pitch, tasks
        self._playback, self._version = Playback.best(self._match), 0
        self._size = self._match.manifest.width, self._match.manifest.height
        self._asked: int | None = None
        """The frame that waits for its first landmarks."""
        self._show(self._fit_and_ask(), [], None)

    @property
    def studio(self) -> Studio:
        return self._tasks.project.studio

    @property
    def url(self) -> str:
        """Of the task to start with."""
        record = ProjectRecord.read(self._match.folder)
        server = record.public_url if record and record.url == self.studio.url and not record.embedded else None
        return (server or self.studio.url) + self._tasks.address(self._asked or next(iter(self._tasks.tasks)))

    def wait(self, report: Callable[[Calibrated | str], None]) -> NoReturn:
        """Answer each submit until interrupted. `report` gets each fault, and the outcome once no frame is left."""
        while True:
            time.sleep(_POLL_SECONDS)
            if frames := take_in(self._match, self._pitch, self._tasks):
                self._asked = None if self._asked in frames else self._asked
                self._show(calibration := self._fit_and_ask(), frames, None)
                if self._asked or not calibration.fitted or any(fault.is_mistake for fault in calibration.faults):
                    for fault in calibration.faults:
                        report(fault.text)
                else:
                    self._show(calibration, frames, outcome := finish(self._calibrator, calibration))
                    report(outcome)

    def _fit_and_ask(self) -> Calibration:
        """Every clicked frame gets a task. So does the next frame, unless one is waiting or a mistake is."""
        calibration = self._calibrator.fit(self._pitch, read_history(self._match.folder).landmarks)
        for frame in sorted({each.frame for each in calibration.landmarks if each.name} - self._tasks.tasks.keys()):
            self._add(calibration, frame)
        if self._asked is None and not any(fault.is_mistake for fault in calibration.faults):
            self._asked = next_frame(
                calibration, self._calibrator.reader, self._tasks.tasks, at_any_gain=not self._tasks.tasks
            )
            if self._asked:
                self._add(calibration, self._asked)
        if not self._tasks.tasks:
            raise TeamsheetError(f"No shot of {self._match.folder} has enough of the ground in view to calibrate.")
        return calibration

    def _add(self, calibration: Calibration, frame: int) -> None:
        self._tasks.add(frame, landmark_results([x for x in calibration.landmarks if x.frame == frame], self._size))

    def _show(self, calibration: Calibration, submitted: list[int], outcome: Calibrated | None) -> None:
        self._version += 1
        tasks, times, links = self._tasks, self._match.timeline.times, {}
        notes = [self._coverage(calibration)] if calibration.fitted else []
        faults = [fault.text for fault in calibration.faults]
        if outcome:
            Media(tasks.folder).add_all([outcome.picture])
            links["See the pitch on other frames"] = media_url(tasks.project.media_address, outcome.picture.name)
            notes.append("No further frame is needed. You can stop teamsheet with Ctrl-C.")
        scale = np.clip(max(self._size), *_FRAME_SIDES) / max(self._size)
        size = round(scale * self._size[0]), round(scale * self._size[1])
        for frame, decoded in self._playback.frames(np.array(sorted(tasks.tasks))):
            picture = np.ascontiguousarray(to_picture(decoded, size))
            draw_check(picture, self._match, calibration, frame, camera := calibration.placed[frame - 1])
            write_still(tasks.folder / (name := f"{frame}-{self._version}.jpg"), picture)
            own = [f"Frame {frame}, at {clock(times[frame - 1])}."]
            own += [HOW_TO_CLICK] * (frame == self._asked)
            own += ["The pink lines should lie on the painted ones."] * (not np.isnan(camera[PAN]))
            advice = advice_html(faults, [" ".join(own), *notes], self._links(frame) | links)
            tasks.show(frame, name, advice, self._version)
        tasks.reload(submitted, self._version)

    def _links(self, shown: int) -> dict[str, str]:
        """To the other frames' tasks, that of the frame which waits first."""
        titles = {self._asked: "Next: a frame that would add more"} if self._asked else {}
        titles |= {frame: f"Back to frame {frame}" for frame in sorted(self._tasks.tasks) if frame != self._asked}
        return {text: self.studio.prefix + self._tasks.address(at) for at, text in titles.items() if at != shown}

    def _coverage(self, calibration: Calibration) -> str:
        share = share_with_metres(self._match, fill_in(self._match, calibration.placed))
        return f"{share:.0%} of the live frames have metres."


def take_in(match: Match, pitch: Pitch, tasks: LandmarkTasks) -> list[int]:
    """Make a step of each submit, which replaces the clicks on its frame. Returns the frames."""
    frames, size = [], (match.manifest.width, match.manifest.height)
    for frame, annotation in tasks.submitted():
        clicked = read_landmarks(annotation.result or [], frame, pitch, size) if annotation else []
        others = [each for each in read_history(match.folder).landmarks if each.frame != frame or not each.name]
        record(match, pitch, [*others, *clicked], tasks.project.user(annotation.author) if annotation else "")
        frames.append(frame)
    return frames


@contextmanager
def clicking(match: Match, pitch: Pitch, port: int, media_root: Path | None, progress: Progress) -> Iterator[Clicking]:
    """The project exists for the length of the block."""
    with ExitStack() as stack:
        studio = _studio(match, port, media_root, stack, progress)
        for left in LandmarkTasks.left_over(studio, match):
            take_in(match, read_history(match.folder).pitch or pitch, left)
            left.remove()
        record(match, pitch, read_history(match.folder).landmarks)

        plan, folder = Plan(pitch), studio.document_root() / media_name(match)
        folder.mkdir(parents=True, exist_ok=True)
        write_still(folder / PLAN, plan.picture(_PLAN_WIDTH))
        shares, aspect = plan.shares(np.array([at for _, at in pitch.landmarks])), float(np.divide(*plan.extent))
        config = landmark_config(pitch, shares, aspect, media_address(studio.prefix, folder.name))
        tasks = LandmarkTasks.create(studio, match, config)
        try:
            yield Clicking(Calibrator(match, progress), pitch, tasks)
        finally:
            take_in(match, pitch, tasks)
            tasks.remove()


def _studio(match: Match, port: int, media_root: Path | None, stack: ExitStack, progress: Progress) -> Studio:
    """An existing server, or the embedded one that serves the match, or else one of its own."""
    if existing := Studio.from_environment(media_root):
        existing.document_root()  # raises if it was not given
        return existing
    served = ProjectRecord.read(match.folder) if is_locked(match.folder) and Serving.read(match.folder) else None
    if served and served.embedded and served.url:
        return Studio.connect(served.url, Credentials.load().token, home() / "media", embedded=True)
    with stage(progress, "Starting Label Studio"):
        return stack.enter_context(EmbeddedStudio(port)).studio
