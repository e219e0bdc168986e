"""Sampling crops from a chunk's fragments, with their features and their task pictures."""

from itertools import compress, pairwise

import numpy as np

from teamsheet.appearance import describe_colours, describe_kits
from teamsheet.appearance.numbers import NumberReader, Read
from teamsheet.base.arrays import Floats, Ints, spread
from teamsheet.base.boxes import areas, intersection
from teamsheet.match import Crops, Settings, Tracklets
from teamsheet.match.computed.pictures import picture_scores
from teamsheet.preprocess.chunk.files import CropContents
from teamsheet.preprocess.chunk.fragments import Fragments
from teamsheet.preprocess.chunk.frame_pass import ChunkObservations
from teamsheet.preprocess.chunk.shirt_numbers import read_numbers
from teamsheet.preprocess.models import Models
from teamsheet.preprocess.task_pictures import View, draw_views

_EDGE_PIXELS = 2
"""A box this close to the picture's edge is taken to be cut by it."""
_VISIBLE_AT_EDGE = 0.6
"""The share of such a person that is taken to be in view. Set by hand."""


def sample_crops(
    fragments: Fragments, seen: ChunkObservations, settings: Settings, reader: NumberReader | None
) -> tuple[Crops, Ints]:
    """Some of each fragment's detections, evenly spaced. Also returns their rows among the chunk's."""
    # The chunk's last frame is also the next one's first, which will have a crop of it.
    members = [
        own[:-1] if len(own) > 1 and seen.indices[own[-1]] == seen.last_index else own for own in fragments.members
    ]
    samples = [own[np.unique(spread(len(own), settings.crops_per_tracklet))] for own in members]
    rows = np.concatenate(samples)
    counts = np.array([len(sample) for sample in samples])
    are_spectators, reads = fragments.off_field & (not settings.spectators), dict[int, Read]()
    for sample in compress(samples, ~are_spectators):  # fans wear the players' numbers too
        reads |= read_numbers(sample, seen, reader) if reader else {}
    kits = [describe_kits([seen.cutouts[row] for row in sample], seen.extents[sample]) for sample in samples]
    crops = Crops(
        counts=counts,
        frames=seen.first + seen.indices[rows],
        heights=seen.boxes[rows, 3] / seen.size[1],
        visibility=np.concatenate([_visibility(found.boxes, seen.size) for found in seen.detections])[rows],
        sharpness=np.array([seen.cutouts[row].sharpness() for row in rows]),
        scores=seen.scores[rows],
        roles=np.concatenate([found.roles for found in seen.detections])[rows],
        off_field=np.repeat(are_spectators, counts),
        kit_colours=np.concatenate(kits, dtype=np.float32),
        numbers=np.array([reads[row].number if row in reads else "" for row in rows], "U2"),
        number_scores=np.array([reads[row].score if row in reads else 0 for row in rows], np.float32),
    )
    return crops, rows


def describe_and_draw(
    tracklets: Tracklets, crops: Crops, rows: Ints, seen: ChunkObservations, models: Models
) -> CropContents:
    features = (
        [_colours(rows, seen)] if models.backbone is None else [models.backbone([seen.cutouts[row] for row in rows])]
    )
    if models.texture:
        features.append(models.texture.describe([seen.cutouts[row] for row in rows], seen.extents[rows]))
    views = [
        View(seen.cutouts[row], seen.scenes[int(seen.indices[row])], seen.boxes[row], seen.size[0]) for row in rows
    ]
    scores = picture_scores(tracklets, crops, seen.size[1])
    drawn = [draw_views(views[start:stop], scores[start:stop]) for start, stop in pairwise(crops.offsets)]
    tiles = [tile for pictures in drawn for tile in pictures.tiles]
    return CropContents.of(np.hstack(features).astype(np.float16), tiles, [pictures.scene for pictures in drawn])


def _colours(rows: Ints, seen: ChunkObservations) -> Floats:
    """The histograms that linking used will do for a box that shows a whole body."""
    colours: Floats = np.concatenate([found.colours for found in seen.detections])[rows]
    partial = np.flatnonzero(np.diff(seen.extents[rows]) < 1)
    colours[partial] = describe_colours([seen.cutouts[row] for row in rows[partial]], seen.extents[rows[partial]])
    return colours


def _visibility(boxes: Floats, size: tuple[int, int]) -> Floats:
    covered = (intersection(boxes[:, None], boxes) * (1 - np.eye(len(boxes)))).sum(axis=1) / areas(boxes)
    low, high = boxes[:, :2], boxes[:, :2] + boxes[:, 2:]
    at_edge = ((low < _EDGE_PIXELS) | (high > np.subtract(size, _EDGE_PIXELS))).any(axis=1)
    visible: Floats = np.maximum(1 - covered, 0) * np.where(at_edge, _VISIBLE_AT_EDGE, 1)
    return visible
