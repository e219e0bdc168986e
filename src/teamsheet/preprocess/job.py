"""The preprocessing job: check the match folder, work through the chunks that are missing, join them."""

import logging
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

from teamsheet.match import Match, Settings
from teamsheet.match import folder as layout
from teamsheet.match.files import PARTIAL_PREFIX, atomic
from teamsheet.match.folder import Manifest
from teamsheet.match.progress import Progress, silently
from teamsheet.preprocess import claiming
from teamsheet.preprocess.crew import Crew, check_models
from teamsheet.preprocess.detectors.mot_file import MotFile
from teamsheet.preprocess.detectors.runtime import cores
from teamsheet.preprocess.joining import join_chunks
from teamsheet.preprocess.pieces import write_pieces
from teamsheet.preprocess.plan import Chunk, plan_chunks
from teamsheet.preprocess.relabelling import keep_labels
from teamsheet.preprocess.student.taught import CARD, Card
from teamsheet.preprocess.watching import watch
from teamsheet.video import Footage, join_copies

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
    wanted, found = claiming.describe(footage, folder, settings, detections), claiming.earlier_work(folder)
    if found and found.complete and claiming.changes(folder, found, wanted):
        check_models(settings, footage.size, has_boxes=given is not None)  # a typo must not cost the finished work
        before_redoing(Match(folder, found))
    folder.mkdir(parents=True, exist_ok=True)
    with layout.locked(folder):
        manifest = claiming.claim(folder, wanted)
        if not manifest.complete:
            frames = np.unique(given.found.frames) if given else None
            chunks = plan_chunks(footage, settings.detections_per_second, frames, settings.ranges)
            missing = [chunk for chunk in chunks if not _chunk_folder(folder, chunk).exists()]
            if missing:
                crew = Crew.assemble(footage, settings, given, sum(len(c.looks) for c in chunks), folder, progress)
                total = sum(chunk.last - chunk.first + 1 for chunk in chunks)
                _run(ChunkWork(footage, settings, crew, folder), missing, total, progress)
                del crew  # joining needs the memory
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
    for damage in footage.describe_damage(np.unique(np.concatenate([joint.lost for joint in joints]))):
        log.warning("%s", damage)
    taught = Card.read(folder / layout.DETECTOR).taught_frames if (folder / layout.DETECTOR / CARD).exists() else []
    looks = len(np.unique(np.concatenate([joint.looks for joint in joints])))
    teacher_looks = len(taught) + len(np.unique(np.concatenate([joint.teacher_frames for joint in joints])))
    keep_labels(match)
    manifest.model_copy(update={"complete": True, "looks": looks, "teacher_looks": teacher_looks}).write(folder)
