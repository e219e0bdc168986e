"""The preprocessing job: check the match folder, work through the chunks that are missing, join them."""

import logging
import os
import secrets
import shutil
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor, as_completed
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

import cv2
import numpy as np

from teamsheet.match import Match, Settings, TeamsheetError, Tracklets
from teamsheet.match import folder as layout
from teamsheet.match.arrays import Ints
from teamsheet.match.files import PARTIAL_PREFIX, atomic
from teamsheet.match.folder import Manifest
from teamsheet.match.progress import Progress, silently
from teamsheet.match.splits import NUMBERS_A_TRACKLET
from teamsheet.match.times import clock
from teamsheet.preprocess.crew import Crew
from teamsheet.preprocess.detectors.mot_file import MotFile
from teamsheet.preprocess.detectors.runtime import cores
from teamsheet.preprocess.joining import join_chunks
from teamsheet.preprocess.pieces import write_pieces
from teamsheet.preprocess.plan import Chunk, plan_chunks
from teamsheet.preprocess.relabelling import carry_over
from teamsheet.preprocess.student.taught import CARD, Card
from teamsheet.preprocess.watching import watch
from teamsheet.video import Footage, join_copies
from teamsheet.video.footage import fingerprint

log = logging.getLogger(__name__)


def preprocess(
    videos: Sequence[Path],
    folder: Path,
    settings: Settings | None = None,
    detections: Path | None = None,
    progress: Progress = silently,
    before_redoing: Callable[[Match], None] = lambda match: None,
) -> Match:
    """Make a match folder of the videos, or finish one. A finished one is opened as it is.

    If it was made with other settings it is made again, after `before_redoing` has had the old one.
    """
    settings = settings or Settings()
    footage = Footage.open(videos)
    given = MotFile.read(detections, len(footage)) if detections else None
    wanted = Manifest(
        id=secrets.token_hex(6),
        name=" ".join(videos[0].absolute().stem.encode(errors="replace").decode().split()),
        video_paths=[Path(os.path.relpath(video.resolve(), folder.resolve())).as_posix() for video in videos],
        videos=[fingerprint(video) for video in videos],
        detections=fingerprint(detections) if detections else None,
        width=footage.size[0],
        height=footage.size[1],
        fps=footage.fps,
        frames=len(footage),
        settings=settings,
    )
    _make_folder(folder)
    if (
        (folder / layout.MANIFEST).exists()
        and (old := Manifest.read(folder)).complete
        and _changes(folder, old, wanted)
    ):
        before_redoing(Match(folder, old))
    with layout.locked(folder):
        manifest = _claim(folder, wanted)
        if not manifest.complete:
            frames = np.unique(given.found.frames) if given else None
            chunks = plan_chunks(footage, settings.detections_per_second, frames, settings.ranges)
            missing = [chunk for chunk in chunks if not _chunk_folder(folder, chunk).exists()]
            if missing:
                crew = Crew.assemble(footage, settings, given, sum(len(c.looks) for c in chunks), folder, progress)
                work = ChunkWork(footage, settings, crew, folder)
                _run(work, missing, sum(chunk.last - chunk.first + 1 for chunk in chunks), progress)
            _finish(footage, chunks, manifest, folder, progress)
        shutil.rmtree(folder / layout.CHUNKS, ignore_errors=True)
    return Match.open(folder)


@dataclass(frozen=True, eq=False)
class ChunkWork:
    """A chunk's result depends on these and on nothing else."""

    footage: Footage
    settings: Settings
    crew: Crew
    folder: Path

    def __call__(self, chunk: Chunk, tick: Callable[[], None]) -> None:
        done = _chunk_folder(self.folder, chunk)
        scratch = done.with_name(PARTIAL_PREFIX + secrets.token_hex(4))
        scratch.mkdir(parents=True)
        with atomic(scratch / layout.VIDEO) as copy:
            seen = watch(self.footage, chunk, self.crew, copy, tick)
        write_pieces(seen, chunk.first, self.footage.size, self.settings, self.crew, scratch)
        scratch.rename(done)


def _chunk_folder(folder: Path, chunk: Chunk) -> Path:
    return folder / layout.CHUNKS / f"{chunk.first}-{chunk.last}"


def _make_folder(folder: Path) -> None:
    if folder.is_file():
        raise TeamsheetError(f"{folder} is a file. Give --match a folder.")
    folder.mkdir(parents=True, exist_ok=True)
    if not (folder / layout.MANIFEST).exists() and any(not p.name.startswith(".") for p in folder.iterdir()):
        raise TeamsheetError(f"{folder} has other files in it. Give --match a new or empty folder.")


def _changes(folder: Path, found: Manifest, wanted: Manifest) -> list[str]:
    if found.videos != wanted.videos:
        raise TeamsheetError(f"{folder} was made from another video. Give --match another folder.")
    return found.settings.preprocess_differences(wanted.settings) + ["detections"] * (
        found.detections != wanted.detections
    )


def _claim(folder: Path, wanted: Manifest) -> Manifest:
    """The folder's manifest if its work can go on, or else a new one in a folder cleared of that work."""
    for leftover in [*folder.glob(f"{PARTIAL_PREFIX}*"), *folder.glob(f"{layout.MEDIA}/{PARTIAL_PREFIX}*")]:
        leftover.unlink()
    if (folder / layout.MANIFEST).exists():
        found = Manifest.read(folder)
        changes = _changes(folder, found, wanted)
        if not changes:
            found = found.model_copy(update={"video_paths": wanted.video_paths})
            found.write(folder)
            return Match(folder, found).with_naming_settings(wanted.settings).manifest
        log.warning(
            "%s was made with other settings (%s), and is made again. Labels are kept.", folder, ", ".join(changes)
        )
        used = len(Tracklets.load(folder / layout.TRACKLETS)) * NUMBERS_A_TRACKLET if found.complete else 0
        unused = found.first_tracklet + used
        wanted = wanted.model_copy(update={"first_tracklet": unused})
        found.model_copy(update={"complete": False, "first_tracklet": unused}).write(folder)
        for name in (layout.NAMING, layout.MASKS, layout.BALL, layout.TASKS):
            (folder / name).unlink(missing_ok=True)
        for name in (layout.CHUNKS, layout.MEDIA, layout.CACHE, layout.DETECTOR):
            shutil.rmtree(folder / name, ignore_errors=True)
    wanted.write(folder)
    return wanted


def _run(work: ChunkWork, chunks: list[Chunk], total: int, progress: Progress) -> None:
    """Decoders, encoders and networks release the interpreter's lock, so threads keep every core busy."""
    done = total - sum(chunk.last - chunk.first + 1 for chunk in chunks)
    counting, stopped = threading.Lock(), threading.Event()

    def tick() -> None:
        nonlocal done
        if stopped.is_set():
            raise CancelledError
        with counting:
            done += 1
            progress("Finding players", done, total)

    cv2.setNumThreads(1)
    pool = ThreadPoolExecutor(min(cores(), 8) + (len(chunks) < 4 * cores()))  # one more evens out a short job
    try:
        for future in as_completed([pool.submit(work, chunk, tick) for chunk in chunks]):
            future.result()
    finally:
        stopped.set()
        pool.shutdown(cancel_futures=True)


def _finish(footage: Footage, chunks: list[Chunk], manifest: Manifest, folder: Path, progress: Progress) -> None:
    folders = [_chunk_folder(folder, chunk) for chunk in chunks]
    joints = join_chunks(folders, footage.times, manifest, folder, progress)
    match = Match(folder, manifest)
    stops = [min(chunk.last + 1, then.first) for chunk, then in pairwise(chunks)] + [chunks[-1].last + 1]
    times = [match.timeline.copy_times[chunk.first - 1 : stop - 1] for chunk, stop in zip(chunks, stops, strict=True)]
    with atomic(folder / layout.MEDIA / layout.VIDEO) as copy:
        join_copies(zip([part / layout.VIDEO for part in folders], times, strict=True), copy)
    _report_damage(footage, np.unique(np.concatenate([joint.lost for joint in joints])))
    taught = Card.read(folder / layout.DETECTOR).taught_frames if (folder / layout.DETECTOR / CARD).exists() else []
    looks = len(np.unique(np.concatenate([joint.looks for joint in joints])))
    teacher_looks = len(taught) + len(np.unique(np.concatenate([joint.teacher_frames for joint in joints])))
    _keep_labels(match)
    manifest.model_copy(update={"complete": True, "looks": looks, "teacher_looks": teacher_looks}).write(folder)


def _keep_labels(match: Match) -> None:
    """Move the labels of earlier tracklets to the new ones. Stopped at any point, it can be run again."""
    labels, aside = match.read_labels(), layout.read_labels(match.folder / layout.UNPLACED)
    if old := [label for label in dict.fromkeys(labels + aside) if label.tracklet not in match.tracklets]:
        moved, unplaced = carry_over(old, match)
        current = [label for label in labels if label.tracklet in match.tracklets]
        layout.write_labels(match.folder / layout.UNPLACED, old)
        match.write_labels(dict.fromkeys(current + moved))
        layout.write_labels(match.folder / layout.UNPLACED, unplaced)


def _report_damage(footage: Footage, lost: Ints) -> None:
    if len(lost):
        first, last = (clock(footage.times[frame - 1]) for frame in lost[[0, -1]])
        log.warning("%d frames from %s to %s are damaged; the picture stands still there.", len(lost), first, last)
    for video in footage.videos:
        steps = np.diff(video.times)
        if len(gaps := np.flatnonzero(steps > max(0.3, 8 * float(np.median(steps))))):
            seconds, first = steps[gaps].sum(), clock(video.times[gaps[0]])
            log.warning(
                "%s has no pictures for %.1f s in all, first at %s. It may be damaged.", video.path, seconds, first
            )
        if video.declared_seconds > video.times[-1] + 1:
            ends, should = clock(video.times[-1]), clock(video.declared_seconds)
            log.warning("%s is cut off: it ends at %s, but should last %s.", video.path, ends, should)
