"""Working on the chunks that are missing, and merging them: into early editions if asked, and then the whole match."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import chain
from pathlib import Path

import numpy as np

from teamsheet.base.arrays import Floats, Ints
from teamsheet.base.progress import Progress, Tick, stage, ticker
from teamsheet.detection.student.model_info import MODEL_INFO, ModelInfo
from teamsheet.match import Match, layout
from teamsheet.match.storage.manifest import Manifest
from teamsheet.preprocess.chunk.files import ChunkSummary
from teamsheet.preprocess.chunk.job import ChunkJob
from teamsheet.preprocess.executors.executor import Executor, Lazy
from teamsheet.preprocess.inputs import Inputs
from teamsheet.preprocess.merge import NobodyFoundError, merge_chunks
from teamsheet.preprocess.models import ModelChoice, Models, choose_models
from teamsheet.preprocess.plan import Chunk, plan_chunks, plan_early_editions, stretches_of
from teamsheet.preprocess.sampling import choose_frames, read_pictures
from teamsheet.runtime.device import on_any_device
from teamsheet.video import Footage
from teamsheet.video.graphics import Graphic, edges_of, find_graphics
from teamsheet.video.playback import Playback

FINDING = "Finding players"
"""The stage whose progress is that of the whole match."""
# These were set by hand.
_GRAPHIC_SAMPLES = 32
"""Score graphics are looked for on this many frames."""
_CHUNKS_BEFORE_TEACHING = 4
"""Early editions of up to this many chunks do not wait for the student. The teacher searches them."""
_MIN_GROWTH = 1.5
"""After a resume, an early edition is made only if it has this many times the chunks of the last."""
_FEWEST_QUESTIONS, _QUESTION_SECONDS = 4, 1
"""An early edition is worth labelling if it has this many tracklets on the field that last this long."""


@dataclass(frozen=True)
class Edition:
    """Its files are written. It counts once its manifest is."""

    manifest: Manifest
    warnings: list[str]


@dataclass(frozen=True, eq=False)
class Unfinished:
    """A match that has work left. It can be sent to another process."""

    inputs: Inputs
    manifest: Manifest

    def editions(self, executor: Executor, progress: Progress, early: bool = False) -> Iterator[Edition]:
        work, manifest = _Work(self.inputs, self.manifest, executor, progress), self.manifest
        for chunks in plan_early_editions(work.chunks) if early else ():
            on_any_device(partial(work.process, chunks, len(chunks) <= _CHUNKS_BEFORE_TEACHING))
            if edition := work.merge_early(manifest):
                manifest = edition.manifest
                yield edition
        on_any_device(partial(work.process, work.chunks, False))
        yield work.merge_all(manifest)


class _Work:
    def __init__(self, inputs: Inputs, manifest: Manifest, executor: Executor, progress: Progress) -> None:
        self._inputs, self._executor, self._progress = inputs, executor, progress
        given, settings = np.unique(inputs.box_file.found.frames) if inputs.box_file else None, inputs.settings
        self.chunks = plan_chunks(inputs.footage, settings.detections_per_second, given, settings.ranges)
        self._place = inputs.folder.absolute() / layout.CHUNKS / manifest.id
        """Named after the manifest, so that a worker that outlives its command cannot add to another run."""
        self._models: dict[bool, Lazy[Models]] = {}

    def process(self, chunks: list[Chunk], is_urgent: bool) -> None:
        if missing := [chunk for chunk in chunks if not self._is_done(chunk)]:
            self._place.mkdir(parents=True, exist_ok=True)
            inputs, models = self._inputs.absolute(), self._models_for(is_urgent)
            job = ChunkJob(inputs.footage, inputs.settings, models, self._graphics, self._place)
            done, total = sum(map(len, filter(self._is_done, self.chunks))), sum(map(len, self.chunks))
            self._progress(FINDING, done, total)
            self._executor.map(job, missing, ticker(self._progress, FINDING, total, done))

    def merge_early(self, last: Manifest) -> Edition | None:
        """Of all chunks that are done. None if that would add little, or has nothing worth asking."""
        done = list(filter(self._is_done, self.chunks))
        new = [chunk for chunk in done if not chunk.is_in(chain(*last.early))]
        if not _MIN_GROWTH * (len(done) - len(new)) <= len(done) < len(self.chunks):
            return None
        match = Match(self._inputs.folder, last.model_copy(update={"early": [*last.early, stretches_of(new)]}))
        try:
            self._merge(done, match)
        except NobodyFoundError:
            return None
        is_lasting = match.tracklets.lengths >= _QUESTION_SECONDS * last.fps
        return (
            Edition(match.manifest, []) if (is_lasting & ~match.crops.spectators).sum() >= _FEWEST_QUESTIONS else None
        )

    def merge_all(self, last: Manifest) -> Edition:
        footage, folder = self._inputs.footage, self._inputs.folder
        summaries = self._merge(self.chunks, Match(folder, last.model_copy(update={"complete": True})))
        lost, searched, by_teacher = (
            np.unique(np.concatenate([getattr(each, name) for each in summaries]))
            for name in ("lost", "detection_frames", "teacher_frames")
        )
        taught = folder / layout.DETECTOR
        teaching = len(ModelInfo.read(taught).taught_frames) if (taught / MODEL_INFO).exists() else 0
        counts = {"detection_frames": len(searched), "teacher_frames": teaching + len(by_teacher)}
        return Edition(last.model_copy(update={"complete": True, **counts}), list(footage.describe_damage(lost)))

    def _merge(self, chunks: list[Chunk], match: Match) -> list[ChunkSummary]:
        footage, planned = self._inputs.footage, np.concatenate([np.arange(x.first, x.stop) for x in self.chunks])
        summaries = merge_chunks([self._folder(x) for x in chunks], footage.times, planned, match, self._progress)
        Playback.of_copy(match)  # opening it stores its frame index, which later commands would otherwise wait for
        footage.save_indices(match.folder / layout.CACHE)
        return summaries

    def _folder(self, chunk: Chunk) -> Path:
        return self._place / chunk.name

    def _is_done(self, chunk: Chunk) -> bool:
        return self._folder(chunk).exists()

    def _models_for(self, is_urgent: bool) -> Lazy[Models]:
        """Teach the student first, unless the work is urgent and can do without."""
        choice = self._choice
        if is_urgent := is_urgent and choice.can_start_untaught:
            choice = choice.untaught()
        else:
            self._models.pop(True, None)  # so that their memory is free for the teaching
            choice.teach(self._executor, self._progress)
        if is_urgent not in self._models:
            self._models = {is_urgent: Lazy(choice.load)}
        if self._executor.is_local:
            with stage(self._progress, "Loading models"):
                self._models[is_urgent]()
        return self._models[is_urgent]

    @cached_property
    def _choice(self) -> ModelChoice:
        detection_frames = sum(len(chunk.detection_frames) for chunk in self.chunks)
        return choose_models(self._inputs.absolute(), detection_frames, self._progress)

    @cached_property
    def _graphics(self) -> list[Graphic]:
        footage = self._inputs.footage.absolute()
        runs = choose_frames(footage, _GRAPHIC_SAMPLES, self._inputs.frames)
        with stage(self._progress, "Looking for score graphics"):
            samples = self._executor.map(partial(_read_edges, footage), runs, lambda: None)
        return find_graphics([edges for run in samples for edges in run], footage.size)


def _read_edges(footage: Footage, run: Ints, tick: Tick) -> list[Floats]:
    return list(map(edges_of, read_pictures(footage, run)))
