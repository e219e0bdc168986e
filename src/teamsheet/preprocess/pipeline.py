"""Preprocessing from start to end: check the match folder, work on the chunks that are missing, and merge them."""

import logging
import shutil
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import pairwise
from pathlib import Path

import numpy as np

from teamsheet.base.arrays import Floats, Ints
from teamsheet.base.files import atomic
from teamsheet.base.progress import Progress, Tick, silently, stage, ticker
from teamsheet.base.times import clock
from teamsheet.detection.mot_file import MotFile
from teamsheet.detection.student.model_info import MODEL_INFO, ModelInfo
from teamsheet.match import SKIPPED, Match, Settings, layout
from teamsheet.match.storage.locking import locked
from teamsheet.match.storage.manifest import Manifest
from teamsheet.preprocess import resume
from teamsheet.preprocess.chunk.job import ChunkJob
from teamsheet.preprocess.executors.executor import Executor, Lazy
from teamsheet.preprocess.executors.local import LocalExecutor
from teamsheet.preprocess.inputs import Inputs
from teamsheet.preprocess.merge import merge_chunks
from teamsheet.preprocess.models import check_models, choose_models
from teamsheet.preprocess.plan import Chunk, plan_chunks
from teamsheet.preprocess.sampling import choose_frames, read_pictures
from teamsheet.runtime.device import on_any_device
from teamsheet.video import Footage, join_copies
from teamsheet.video.graphics import Graphic, edges_of, find_graphics
from teamsheet.video.playback import Playback

_GRAPHIC_SAMPLES = 32
"""Score graphics are looked for on this many frames. Set by hand."""

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class RunOptions:
    """How preprocessing is run. None of this changes its result."""

    progress: Progress = silently
    executor: Executor = field(default_factory=LocalExecutor)
    before_work: Callable[[Match | None], None] | None = None
    """Called after the inputs have been checked, if there is work to do. It gets the match that will be replaced."""


def preprocess(
    videos: Sequence[Path],
    folder: Path,
    settings: Settings | None = None,
    detections: Path | None = None,
    options: RunOptions | None = None,
) -> Match:
    """Make a match folder from the videos, or finish one. A folder that was made with other settings is made again."""
    footage, settings, options = Footage.open(videos), settings or Settings(), options or RunOptions()
    box_file = MotFile.read(detections, len(footage), footage.size) if detections else None
    inputs = Inputs(footage, settings, box_file, folder)
    wanted, found = resume.new_manifest(inputs, detections), resume.existing_manifest(folder)
    finished = Match(folder, found) if found and found.complete else None
    if finished is None or resume.differences(folder, finished.manifest, wanted):
        if finished:
            on_any_device(partial(check_models, inputs))  # so that a mistyped name does not cost the finished work
        if options.before_work:
            options.before_work(finished)
    _warn_of_unused_videos(inputs)
    folder.mkdir(parents=True, exist_ok=True)
    with locked(folder):
        manifest = resume.resume_or_restart(folder, wanted)
        if not manifest.complete:
            inputs = replace(inputs, settings=manifest.settings)
            given = np.unique(box_file.found.frames) if box_file else None
            chunks = plan_chunks(footage, settings.detections_per_second, given, settings.ranges)
            on_any_device(partial(_work_on_missing_chunks, chunks, inputs.absolute(), manifest, options))
            _finish(chunks, inputs, manifest, options.progress)
        shutil.rmtree(folder / layout.CHUNKS, ignore_errors=True)
    return Match.open(folder)


def _chunks_folder(folder: Path, manifest: Manifest) -> Path:
    """Named after the manifest, so that a worker that outlives its command cannot add to a run with other settings."""
    return folder / layout.CHUNKS / manifest.id


def _work_on_missing_chunks(chunks: list[Chunk], inputs: Inputs, manifest: Manifest, options: RunOptions) -> None:
    place, executor, progress = _chunks_folder(inputs.folder, manifest), options.executor, options.progress
    if missing := [chunk for chunk in chunks if not (place / chunk.name).exists()]:
        place.mkdir(parents=True, exist_ok=True)
        detection_frames, total = sum(len(chunk.detection_frames) for chunk in chunks), sum(map(len, chunks))
        models = Lazy(choose_models(inputs, detection_frames, executor, progress).load)
        if executor.is_local:
            with stage(progress, "Loading models"):
                models()
        graphics = _find_graphics(inputs, executor, progress)
        done = total - sum(map(len, missing))
        progress("Finding players", done, total)
        job = ChunkJob(inputs.footage, inputs.settings, models, graphics, place)
        executor.map(job, missing, ticker(progress, "Finding players", total, done))


def _find_graphics(inputs: Inputs, executor: Executor, progress: Progress) -> list[Graphic]:
    runs = choose_frames(inputs.footage, _GRAPHIC_SAMPLES, inputs.frames)
    with stage(progress, "Looking for score graphics"):
        samples = executor.map(partial(_read_edges, inputs.footage), runs, lambda: None)
    return find_graphics([edges for run in samples for edges in run], inputs.footage.size)


def _read_edges(footage: Footage, run: Ints, tick: Tick) -> list[Floats]:
    return list(map(edges_of, read_pictures(footage, run)))


def _finish(chunks: list[Chunk], inputs: Inputs, manifest: Manifest, progress: Progress) -> None:
    footage, folder, match = inputs.footage, inputs.folder, Match(inputs.folder, manifest)
    folders = [_chunks_folder(folder, manifest) / chunk.name for chunk in chunks]
    summaries = merge_chunks(folders, footage.times, manifest, folder, progress)
    _join_working_copy(match, chunks, folders)
    footage.save_indices(folder / layout.CACHE)
    for damage in footage.describe_damage(np.unique(np.concatenate([each.lost for each in summaries]))):
        log.warning("%s", damage)
    _warn_of_moved_labels(match)

    taught = folder / layout.DETECTOR
    teaching = len(ModelInfo.read(taught).taught_frames) if (taught / MODEL_INFO).exists() else 0
    counts = {
        "detection_frames": len(np.unique(np.concatenate([each.detection_frames for each in summaries]))),
        "teacher_frames": teaching + len(np.unique(np.concatenate([each.teacher_frames for each in summaries]))),
    }
    manifest.model_copy(update={"complete": True, **counts}).write(folder)


def _join_working_copy(match: Match, chunks: list[Chunk], folders: list[Path]) -> None:
    stops = [min(chunk.last + 1, then.first) for chunk, then in pairwise(chunks)] + [chunks[-1].last + 1]
    times = [match.timeline.copy_times[chunk.first - 1 : stop - 1] for chunk, stop in zip(chunks, stops, strict=True)]
    with atomic(match.folder / layout.MEDIA / layout.VIDEO) as copy:
        join_copies(zip([folder / layout.VIDEO for folder in folders], times, strict=True), copy)
    Playback.of_copy(match)  # opening it stores its frame index, which later commands would otherwise wait for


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
