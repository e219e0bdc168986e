"""Running the tracker on a chunk's detections, which gives the fragments of tracklets that lie in that chunk."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from teamsheet.base.arrays import Bools, Floats, Ints
from teamsheet.base.boxes import fit_inside
from teamsheet.match import Settings, Timeline, Tracklets
from teamsheet.preprocess.chunk.frame_pass import ChunkObservations
from teamsheet.tracking.duplicates import are_duplicates
from teamsheet.tracking.linking import link
from teamsheet.tracking.occlusion import restore_sizes
from teamsheet.tracking.smoothing import LinkedDetections, fit_boxes
from teamsheet.tracking.sort import cut_overlaps, link_by_sort
from teamsheet.tracking.spectators import stays_off_field

MAX_CARRY_SECONDS = 0.2
"""How far a box is carried beyond its tracklet's first or last detection: the default time between detections."""
MIN_WEAK_SECONDS = 0.5
"""A tracklet with no sure detection must last this long: three detections by default. Set by hand."""


@dataclass(frozen=True, eq=False)
class Fragments:
    """One row a fragment."""

    members: list[Ints]
    """Its detections, as rows of the chunk's."""
    spans: Ints
    """The index of its first and last frame."""
    scores: Floats
    """Its highest detection score."""
    off_field: Bools


def is_worth_keeping(lengths: Ints, scores: Floats, off_field: Bools, settings: Settings, fps: float) -> Bools:
    """People in a ruck get low scores. So do spectators and mere noise, but those are off the field or do not last."""
    is_weak_player = settings.weak_boxes & ~off_field & (lengths >= MIN_WEAK_SECONDS * fps)
    return (lengths >= settings.min_frames) & ((scores >= settings.min_score) | is_weak_player)


def find_fragments(seen: ChunkObservations, settings: Settings) -> Fragments:
    """A fragment that touches the chunk's boundary is always kept, since it may go on in the next chunk."""
    members = _link_each_shot(seen, settings)
    spans = _spans([seen.indices[own] for own in members], seen)
    scores = np.array([seen.scores[own].max() for own in members])
    stabilised = Timeline.from_steps(seen.times, seen.camera_steps, seen.cuts).to_stabilised(
        seen.indices + 1, seen.boxes
    )
    off_field = np.array([stays_off_field(seen.off_field[own], stabilised[own]) for own in members], bool)
    on_boundary = (spans[:, 0] == 0) | (spans[:, 1] == seen.last_index)
    lengths = spans[:, 1] - spans[:, 0] + 1
    is_wanted = is_worth_keeping(lengths, scores, off_field, settings, seen.fps)
    if settings.weak_boxes and members:
        tracklets = np.repeat(np.arange(len(members)), list(map(len, members)))[np.argsort(np.concatenate(members))]
        is_wanted &= ~are_duplicates(seen.detections, tracklets, lengths / seen.fps)
    kept = np.flatnonzero(on_boundary | is_wanted)
    return Fragments([members[row] for row in kept], spans[kept], scores[kept], off_field[kept])


def boxes_on_every_frame(fragments: Fragments, seen: ChunkObservations, smooth: bool) -> Tracklets:
    """The fragments as tracklets, with the match's frame numbers."""
    rows = np.concatenate(fragments.members)
    owners = np.repeat(np.arange(len(fragments.members)), [len(own) for own in fragments.members])
    linked = LinkedDetections(owners, seen.indices[rows], seen.boxes[rows], fragments.spans)
    if smooth:
        zooms = np.cumprod(seen.camera_steps[:, 0], dtype=float)
        linked = restore_sizes(linked, np.concatenate(seen.covered)[rows], zooms, seen.times)
    fitted = fit_boxes(linked, seen.motions, seen.times, smooth)
    boxes = fit_inside(fitted.boxes, seen.size)
    return Tracklets(fitted.ids, seen.first + fitted.first, seen.first + fitted.last, boxes, fitted.detected)


def _link_each_shot(seen: ChunkObservations, settings: Settings) -> list[Ints]:
    members: list[Ints] = []
    before = 0
    for start, stop in pairwise([0, *seen.cuts, len(seen.times)]):
        frames = [found for found in seen.detections if start <= found.index < stop]
        if not any(len(found.boxes) for found in frames):
            continue
        if settings.linker == "sort":
            numbers = link_by_sort(frames)
        else:
            numbers = link(frames, seen.motions, seen.times, settings.link_certainty, settings.linker)
        numbers = cut_overlaps(numbers, frames, settings.cut_iou)
        members += np.split(before + np.argsort(numbers, kind="stable"), np.cumsum(np.bincount(numbers))[:-1])
        before += len(numbers)
    return members


def _spans(detected: list[Ints], seen: ChunkObservations) -> Ints:
    """Each fragment's first and last frame. A frame belongs to the nearest detection frame of its own shot."""
    if not detected:
        return np.empty((0, 2), np.int64)
    frames, searched = np.arange(len(seen.times)), np.array([found.index for found in seen.detections])
    shots = np.searchsorted(seen.cuts, frames, side="right")
    apart = np.abs(seen.times[:, None] - seen.times[searched])
    apart[(shots[:, None] != shots[searched]) | (apart > MAX_CARRY_SECONDS)] = np.inf
    nearest = np.where(np.isfinite(apart.min(axis=1)), searched[apart.argmin(axis=1)], -1)
    return np.array([(frames[nearest == own[0]][0], frames[nearest == own[-1]][-1]) for own in detected])
