"""The preprocessing job: check the match folder, work through the chunks that are missing, join them."""

import logging
import secrets
import shutil
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor, as_completed
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from teamsheet.match import Match, Settings, TeamsheetError, Tracklets
from teamsheet.match import folder as layout
from teamsheet.match.arrays import Ints
from teamsheet.match.files import PARTIAL_PREFIX, atomic
from teamsheet.match.folder import Manifest
from teamsheet.match.progress import Progress, silently
from teamsheet.match.timeline import clock
from teamsheet.preprocess.crew import Crew
from teamsheet.preprocess.detectors.mot_file import MotFile
from teamsheet.preprocess.detectors.runtime import cores
from teamsheet.preprocess.joining import join_chunks
from teamsheet.preprocess.pieces import write_pieces
from teamsheet.preprocess.plan import Chunk, plan_chunks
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
) -> Match:
    """Make a match folder of the videos, or finish one. A finished one is opened as it is."""
    settings = settings or Settings()
    footage = Footage.open(videos)
    given = MotFile.read(detections, len(footage)) if detections else None
    wanted = Manifest(
        id=secrets.token_hex(6),
        name=videos[0].stem,
        videos=[fingerprint(video) for video in videos],
        detections=fingerprint(detections) if detections else None,
        width=footage.size[0],
        height=footage.size[1],
        fps=footage.fps,
        frames=len(footage),
        settings=settings,
    )
    _make_folder(folder)
    with layout.locked(folder):
        manifest = _claim(folder, wanted)
        if not manifest.complete:
            frames = np.unique(given.found.frames) if given else None
            chunks = plan_chunks(footage, settings.detections_per_second, frames)
            missing = [chunk for chunk in chunks if not _chunk_folder(folder, chunk).exists()]
            if missing:
                crew = Crew.assemble(footage, settings, given, sum(len(c.looks) for c in chunks), folder, progress)
                crowd_looks = settings.crowd_looks and not given
                work = ChunkWork(footage, settings, crew, crowd_looks, folder)
                _run(work, missing, len(footage) + len(chunks) - 1, progress)
            _finish(footage, chunks, manifest, folder, progress)
        shutil.rmtree(folder / layout.CHUNKS, ignore_errors=True)
    return Match.open(folder)


@dataclass(frozen=True, eq=False)
class ChunkWork:
    """A chunk's result depends on these and on nothing else."""

    footage: Footage
    settings: Settings
    crew: Crew
    crowd_looks: bool
    folder: Path

    def __call__(self, chunk: Chunk, tick: Callable[[], None]) -> None:
        done = _chunk_folder(self.folder, chunk)
        scratch = done.with_name(PARTIAL_PREFIX + secrets.token_hex(4))
        scratch.mkdir(parents=True)
        with atomic(scratch / layout.VIDEO) as copy:
            seen = watch(self.footage, chunk, self.crew, self.crowd_looks, copy, tick)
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


def _claim(folder: Path, wanted: Manifest) -> Manifest:
    """The folder's manifest if its work can go on, or else a new one in a folder cleared of that work."""
    for leftover in [*folder.glob(f"{PARTIAL_PREFIX}*"), *folder.glob(f"{layout.MEDIA}/{PARTIAL_PREFIX}*")]:
        leftover.unlink()
    if (folder / layout.MANIFEST).exists():
        found = Manifest.read(folder)
        if found.videos != wanted.videos:
            raise TeamsheetError(f"{folder} was made from another video. Give --match another folder.")
        changes = found.settings.preprocess_differences(wanted.settings)
        changes += ["detections"] * (found.detections != wanted.detections)
        if not changes:
            return Match(folder, found).with_naming_settings(wanted.settings).manifest
        if layout.read_labels(folder):
            raise TeamsheetError(
                f"{folder} has labels, and was made with other settings ({', '.join(changes)}). "
                "Go on with `teamsheet serve`, or give --match another folder."
            )
        unused = Tracklets.load(folder / layout.TRACKLETS).ids[-1] + 1 if found.complete else found.first_tracklet
        wanted = wanted.model_copy(update={"first_tracklet": int(unused)})
        found.model_copy(update={"complete": False, "first_tracklet": int(unused)}).write(folder)
        (folder / layout.NAMING).unlink(missing_ok=True)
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
    times = np.split(footage.times, [chunk.first - 1 for chunk in chunks[1:]])
    with atomic(folder / layout.MEDIA / layout.VIDEO) as copy:
        join_copies(zip([part / layout.VIDEO for part in folders], times, strict=True), copy)
    _report_damage(footage, np.unique(np.concatenate([joint.lost for joint in joints])))
    taught = Card.read(folder / layout.DETECTOR).taught_frames if (folder / layout.DETECTOR / CARD).exists() else []
    looks = len(np.unique(np.concatenate([joint.looks for joint in joints])))
    teacher_looks = len(taught) + len(np.unique(np.concatenate([joint.teacher_frames for joint in joints])))
    manifest.model_copy(update={"complete": True, "looks": looks, "teacher_looks": teacher_looks}).write(folder)


def _report_damage(footage: Footage, lost: Ints) -> None:
    if len(lost):
        first, last = (clock(footage.times[frame - 1]) for frame in lost[[0, -1]])
        log.warning("%d frames from %s to %s are damaged; the picture stands still there.", len(lost), first, last)
    for video in footage.videos:
        if video.declared_seconds > video.times[-1] + 1:
            ends, should = clock(video.times[-1]), clock(video.declared_seconds)
            log.warning("%s is cut off: it ends at %s, but should last %s.", video.path, ends, should)
