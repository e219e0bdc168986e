"""The preprocessing job: check the match folder, work through the chunks that are missing, join them."""

import logging
import shutil
from collections.abc import Callable, Sequence
from functools import partial
from itertools import pairwise
from pathlib import Path

import numpy as np

from teamsheet.appearance.device import on_any_device
from teamsheet.match import SKIPPED, Match, Settings, Timeline, layout
from teamsheet.match.files import atomic
from teamsheet.match.locking import locked
from teamsheet.match.manifest import Manifest
from teamsheet.match.progress import Progress, silently, stage, ticker
from teamsheet.match.times import clock
from teamsheet.match.work import Work
from teamsheet.preprocess import claiming
from teamsheet.preprocess.chunk_work import ChunkWork, chunks_folder
from teamsheet.preprocess.crew import assemble_crew, check_models
from teamsheet.preprocess.detectors.mot_file import MotFile
from teamsheet.preprocess.joining import join_chunks
from teamsheet.preprocess.plan import Chunk, plan_chunks
from teamsheet.preprocess.student.taught import CARD, Card
from teamsheet.preprocess.workers import Workers, on_own_cores
from teamsheet.video import Footage, join_copies
from teamsheet.video.playback import Playback

log = logging.getLogger(__name__)


def preprocess(
    videos: Sequence[Path],
    folder: Path,
    settings: Settings | None = None,
    detections: Path | None = None,
    progress: Progress = silently,
    before_work: Callable[[Match | None], None] = lambda replaced: None,
    workers: Workers = on_own_cores,
) -> Match:
    """Make a match folder of the videos, or finish one. A finished one is opened as it is.

    If it was made with other settings it is made again. `before_work` is called once the inputs have been checked, if
    there is anything to do, with the finished match that is about to be replaced.
    """
    settings = settings or Settings()
    footage = Footage.open(videos)
    given = MotFile.read(detections, len(footage), footage.size) if detections else None
    wanted, found = claiming.describe(footage, folder, settings, detections), claiming.earlier_work(folder)
    if found and found.complete and claiming.changes(folder, found, wanted):
        # A typo must not cost the finished work.
        on_any_device(partial(check_models, settings, footage.size, has_boxes=given is not None))
        before_work(Match(folder, found))
    elif not (found and found.complete):
        before_work(None)
    for video, (start, end) in zip(videos, footage.spans, strict=True):
        if len(videos) > 1 and settings.ranges and not any(low < end and high > start for low, high in settings.ranges):
            log.warning("No --range touches %s, which is %s to %s of the match.", video, clock(start), clock(end))
    folder.mkdir(parents=True, exist_ok=True)
    with locked(folder):
        manifest = claiming.claim(folder, wanted)
        if not manifest.complete:
            frames = np.unique(given.found.frames) if given else None
            chunks = plan_chunks(footage, settings.detections_per_second, frames, settings.ranges)
            on_any_device(
                partial(_work_through, chunks, footage, given, manifest, folder.absolute(), workers, progress)
            )
            _finish(footage, chunks, manifest, folder, progress)
        shutil.rmtree(folder / layout.CHUNKS, ignore_errors=True)
    return Match.open(folder)


def _work_through(
    chunks: list[Chunk],
    footage: Footage,
    given: MotFile | None,
    manifest: Manifest,
    folder: Path,
    workers: Workers,
    progress: Progress,
) -> None:
    """Those that are not done yet. Every path is absolute from here on, since workers have their own folder."""
    place = chunks_folder(folder, manifest)
    if missing := [chunk for chunk in chunks if not (place / chunk.name).exists()]:
        place.mkdir(parents=True, exist_ok=True)
        footage, settings = footage.absolute(), manifest.settings.absolute()
        looks, total = sum(len(chunk.looks) for chunk in chunks), sum(map(len, chunks))
        crew = assemble_crew(footage, settings, given, looks, folder, workers, progress)
        done = total - sum(map(len, missing))
        if workers is on_own_cores:
            with stage(progress, "Loading models"):
                crew()
        progress("Finding players", done, total)
        workers(ChunkWork(footage, settings, crew, place), missing, ticker(progress, "Finding players", total, done))


def _finish(footage: Footage, chunks: list[Chunk], manifest: Manifest, folder: Path, progress: Progress) -> None:
    folders = [chunks_folder(folder, manifest) / chunk.name for chunk in chunks]
    joints = join_chunks(folders, footage.times, manifest, folder, progress)
    match = Match(folder, manifest)
    stops = [min(chunk.last + 1, then.first) for chunk, then in pairwise(chunks)] + [chunks[-1].last + 1]
    times = [match.timeline.copy_times[chunk.first - 1 : stop - 1] for chunk, stop in zip(chunks, stops, strict=True)]
    with atomic(folder / layout.MEDIA / layout.VIDEO) as copy:
        join_copies(zip([part / layout.VIDEO for part in folders], times, strict=True), copy)
    footage.save_indices(folder / layout.CACHE)
    Playback.of_copy(match)  # which saves its index too
    for damage in footage.describe_damage(np.unique(np.concatenate([joint.lost for joint in joints]))):
        log.warning("%s", damage)
    taught = Card.read(folder / layout.DETECTOR).taught_frames if (folder / layout.DETECTOR / CARD).exists() else []
    looks = len(np.unique(np.concatenate([joint.looks for joint in joints])))
    teacher_looks = len(taught) + len(np.unique(np.concatenate([joint.teacher_frames for joint in joints])))
    _list_moved_labels(match.read_work(), match.timeline)
    manifest.model_copy(update={"complete": True, "looks": looks, "teacher_looks": teacher_looks}).write(folder)


def _list_moved_labels(work: Work, timeline: Timeline) -> None:
    """Those that do not fit exactly one of the new tracklets."""
    for label in work.history.labels.values():
        found = work.placement(label)
        if len(found) != 1 and label.answer != SKIPPED:
            when = clock(timeline.times[label.anchors[0][0] - 1]) if label.anchors else "an unknown time"
            fate = (
                f"now spans tracklets {', '.join(map(str, found))}" if found else "fits no tracklet, and is set aside"
            )
            log.warning("The label %s at %s %s.", label.answer, when, fate)
