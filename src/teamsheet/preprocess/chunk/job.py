"""All the steps for one chunk. They are the same on this machine and on a cluster."""

import shutil
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from teamsheet.base.files import PARTIAL_PREFIX, atomic, new_token
from teamsheet.base.progress import Tick
from teamsheet.match import Settings, layout
from teamsheet.preprocess.chunk.crops import describe_and_draw, sample_crops
from teamsheet.preprocess.chunk.files import CROP_CONTENTS, SUMMARY, TRAITS, ChunkSummary
from teamsheet.preprocess.chunk.fragments import Fragments, boxes_on_every_frame, find_fragments
from teamsheet.preprocess.chunk.frame_pass import ChunkObservations, FramePass
from teamsheet.preprocess.chunk.segmentation import segment
from teamsheet.preprocess.executors.executor import Lazy
from teamsheet.preprocess.models import Models
from teamsheet.preprocess.plan import Chunk
from teamsheet.preprocess.shots import FrameTraits
from teamsheet.video import Footage
from teamsheet.video.graphics import Graphic
from teamsheet.video.shot_changes import TRANSITIONS


@dataclass(frozen=True, eq=False)
class ChunkJob:
    """A chunk's result depends on these fields and on nothing else."""

    footage: Footage
    settings: Settings
    models: Lazy[Models]
    graphics: list[Graphic]
    chunks: Path
    """Each chunk gets a folder in here, which appears only when it is complete."""

    def __call__(self, chunk: Chunk, tick: Tick) -> None:
        scratch, done = self.chunks / (PARTIAL_PREFIX + new_token()), self.chunks / chunk.name
        scratch.mkdir()
        self._write(chunk, scratch, tick)
        if done.exists():  # a worker that the cluster had given up on has finished it after all
            shutil.rmtree(scratch)
        else:
            scratch.rename(done)

    def _write(self, chunk: Chunk, folder: Path, tick: Tick) -> None:
        settings, models = self.settings, self.models()
        with atomic(folder / layout.VIDEO) as copy:
            seen = FramePass(self.footage, models, self.graphics).run(chunk, copy, tick)
        fragments = find_fragments(seen, settings)
        _summarise(chunk, seen, fragments).save(folder / SUMMARY)
        FrameTraits.join(seen.traits).save(folder / TRAITS)
        if not fragments.members:
            return
        tracklets = boxes_on_every_frame(fragments, seen, settings.smooth_boxes)
        tracklets.save(folder / layout.TRACKLETS)
        if models.segmenter:
            with atomic(folder / layout.MASKS) as scratch:
                np.save(scratch, segment(tracklets, chunk.first, folder / layout.VIDEO, seen.size, models.segmenter))
        crops, rows = sample_crops(fragments, seen, settings, models.number_reader)
        crops.save(folder / layout.CROPS)
        describe_and_draw(tracklets, crops, rows, seen, models).save(folder / CROP_CONTENTS)


def _summarise(chunk: Chunk, seen: ChunkObservations, fragments: Fragments) -> ChunkSummary:
    firsts, lasts = np.array([(own[0], own[-1]) for own in fragments.members], np.int64).reshape(-1, 2).T
    changes = [(each.frame, each.start, each.stop, TRANSITIONS.index(each.transition)) for each in seen.shot_changes]
    return ChunkSummary(
        frames=seen.first + np.arange(len(seen.times)),
        stop=np.array(chunk.stop),
        camera_steps=seen.camera_steps,
        shot_changes=np.array(changes, np.int64).reshape(-1, 4) + np.array([seen.first] * 3 + [0]),
        lost=seen.first + np.array(seen.lost, np.int64),
        detection_frames=seen.first + np.array([found.index for found in seen.detections], np.int64),
        teacher_frames=np.array(seen.teacher_frames, np.int64),
        balls=np.concatenate([np.empty((0, 6)), *seen.balls]),
        entries=seen.boxes[firsts] * (seen.indices[firsts, None] == 0),
        exits=seen.boxes[lasts] * (seen.indices[lasts, None] == seen.last_index),
        scores=fragments.scores,
        off_field=fragments.off_field,
    )
