"""Preprocessing from start to end: check the match folder, have its editions made, and release each in turn."""

import logging
import shutil
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

from teamsheet.base.progress import Progress, silently
from teamsheet.base.times import clock
from teamsheet.detection.mot_file import MotFile
from teamsheet.match import SKIPPED, Match, Settings, layout
from teamsheet.match.storage.locking import locked
from teamsheet.match.storage.manifest import Manifest
from teamsheet.preprocess import resume
from teamsheet.preprocess.editions import Edition, Unfinished
from teamsheet.preprocess.executors.executor import Executor
from teamsheet.preprocess.executors.local import LocalExecutor
from teamsheet.preprocess.inputs import Inputs
from teamsheet.preprocess.models import check_models
from teamsheet.runtime.device import on_any_device
from teamsheet.video import Footage

_GROWING_FIELDS = ("complete", "early", "detection_frames", "teacher_frames")
"""What an edition changes in the manifest. Serving may have changed other fields meanwhile."""
BeforeWork = Callable[[Match | None], None]
"""Called after the inputs have been checked, if there is work to do. It gets the match that will be replaced."""

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class RunOptions:
    """How preprocessing is run. None of this changes its result."""

    progress: Progress = silently
    executor: Executor = field(default_factory=LocalExecutor)
    before_work: BeforeWork | None = None


def preprocess(
    videos: Sequence[Path],
    folder: Path,
    settings: Settings | None = None,
    detections: Path | None = None,
    options: RunOptions | None = None,
) -> Match:
    """Make a match folder from the videos, or finish one. A folder that was made with other settings is made again."""
    options = options or RunOptions()
    with preprocessing(videos, folder, settings or Settings(), detections, options.before_work) as unfinished:
        for edition in unfinished.editions(options.executor, options.progress) if unfinished else ():
            release(folder, edition)
    return Match.open(folder)


@contextmanager
def preprocessing(
    videos: Sequence[Path], folder: Path, settings: Settings, detections: Path | None, before_work: BeforeWork | None
) -> Iterator[Unfinished | None]:
    """Hold the folder's lock for the block, which gets the work that is left, if any."""
    footage = Footage.open(videos)
    box_file = MotFile.read(detections, len(footage), footage.size) if detections else None
    inputs = Inputs(footage, settings, box_file, folder)
    wanted, found = resume.new_manifest(inputs, detections), resume.existing_manifest(folder)
    replaced = (
        Match(folder, found) if found and resume.differences(folder, found, wanted) and found.has_tracklets else None
    )
    if replaced:
        on_any_device(partial(check_models, inputs))  # so that a mistyped name does not cost the finished work
    if before_work and (replaced or not (found and found.complete)):
        before_work(replaced)
    _warn_of_unused_videos(inputs)
    folder.mkdir(parents=True, exist_ok=True)
    with locked(folder):
        manifest = resume.resume_or_restart(folder, wanted)
        try:
            yield None if manifest.complete else Unfinished(replace(inputs, settings=manifest.settings), manifest)
        finally:
            if Manifest.read(folder).complete:
                shutil.rmtree(folder / layout.CHUNKS, ignore_errors=True)


def release(folder: Path, edition: Edition) -> Match:
    """Make it the folder's match. The edition before it stays, since a command may still be reading that."""
    before = Manifest.read(folder)
    manifest = before.model_copy(update={name: getattr(edition.manifest, name) for name in _GROWING_FIELDS})
    manifest.write(folder)
    match = Match(folder, manifest)
    for count in range(1, len(before.early)):
        earlier = Match(folder, before.model_copy(update={"early": before.early[:count]}))
        shutil.rmtree(earlier.computed, ignore_errors=True)
    for warning in edition.warnings:
        log.warning("%s", warning)
    if manifest.complete:
        shutil.rmtree(folder / layout.CHUNKS / manifest.id, ignore_errors=True)
        _warn_of_moved_labels(match)
    return match


def _warn_of_unused_videos(inputs: Inputs) -> None:
    videos, ranges = inputs.footage.videos, inputs.settings.ranges
    for video, (start, end) in zip(videos, inputs.footage.spans, strict=True):
        if len(videos) > 1 and ranges and not any(low < end and high > start for low, high in ranges):
            log.warning("No --range touches %s, which is %s to %s of the match.", video.path, clock(start), clock(end))


def _warn_of_moved_labels(match: Match) -> None:
    """After preprocessing again: list the labels that do not fit exactly one of the new tracklets."""
    work = match.read_work()
    for label in work.history.labels.values():
        found = work.placement(label)
        if len(found) != 1 and label.answer != SKIPPED:
            when = clock(match.timeline.times[label.anchors[0][0] - 1]) if label.anchors else "an unknown time"
            fate = (
                f"now spans tracklets {', '.join(map(str, found))}" if found else "fits no tracklet, and is set aside"
            )
            log.warning("The label %s at %s %s.", label.answer, when, fate)
