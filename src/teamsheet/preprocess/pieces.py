"""What one chunk yields: the pieces of tracklets that lie in it, with their crops and pictures."""

from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

import numpy as np

from teamsheet.match import Crops, Settings, Timeline, Tracklets, layout
from teamsheet.match.arrays import Bools, Floats, Ints, offsets_of, spread
from teamsheet.match.boxes import areas, clip, intersection
from teamsheet.match.files import Arrays, atomic
from teamsheet.preprocess.crew import Crew
from teamsheet.preprocess.linking import link
from teamsheet.preprocess.outlining import outline_pieces
from teamsheet.preprocess.pictures import draw_scene, draw_tile, most_telling
from teamsheet.preprocess.sort import cut_overlaps, link_by_sort
from teamsheet.preprocess.spectators import are_spectators
from teamsheet.preprocess.tracing import trace
from teamsheet.preprocess.watching import Look, Watched

MAX_REACH_SECONDS = 0.2
"""How far a box is carried beyond its tracklet's first or last detection."""


@dataclass(frozen=True, eq=False)
class Joints(Arrays):
    """What it takes to join a chunk to its neighbours."""

    frames: Ints
    steps: Floats
    """The camera's move on each of them."""
    cuts: Ints
    lost: Ints
    entries: Floats
    """Each piece's detection on the chunk's first frame, or an empty box."""
    exits: Floats
    """The same on its last frame."""
    scores: Floats
    """Each piece's surest detection."""
    spectators: Bools
    looks: Ints
    teacher_frames: Ints
    balls: Floats
    """Rows of frame, box and score."""


@dataclass(frozen=True, eq=False)
class Sights(Arrays):
    """The bulky part, which is read one chunk at a time."""

    features: Floats
    """One row a crop."""
    jpegs: Ints
    """A tile for each crop, most of them empty, and then a scene for each piece, end to end."""
    offsets: Ints

    def jpeg(self, index: int) -> bytes:
        return self.jpegs[self.offsets[index] : self.offsets[index + 1]].tobytes()


def is_worth_keeping(lengths: Ints, scores: Floats, settings: Settings) -> Bools:
    return (lengths >= settings.min_frames) & (scores >= settings.min_score)


def write_pieces(
    seen: Watched, first: int, size: tuple[int, int], settings: Settings, crew: Crew, folder: Path
) -> None:
    """Link a watched chunk that starts at frame `first`."""
    looks = seen.looks or [Look(0, np.empty((0, 4)), np.empty(0), np.empty(0, np.int8), np.empty((0, 0)))]
    indices = np.concatenate([np.full(len(look.boxes), look.index) for look in looks])
    boxes = np.concatenate([look.boxes for look in looks])
    scores = np.concatenate([look.scores for look in looks])

    members = _link(seen, settings)
    spans = _spans([indices[m] for m in members], seen)
    best = np.array([scores[m].max() for m in members])
    on_seam = (spans[:, 0] == 0) | (spans[:, 1] == len(seen.times) - 1)
    steps = np.stack([motion.camera for motion in seen.motions])
    ground = Timeline.from_steps(seen.times, steps, np.array(seen.cuts, np.int64)).to_ground(indices + 1, boxes)
    spectators = are_spectators(members, ground, seen.cutouts) & (not settings.spectators)
    kept = np.flatnonzero(on_seam | (is_worth_keeping(spans[:, 1] - spans[:, 0] + 1, best, settings) & ~spectators))
    members, spans = [members[piece] for piece in kept], spans[kept]

    ends = np.array([(m[0], m[-1]) for m in members], np.int64).reshape(-1, 2)
    Joints(
        frames=first + np.arange(len(steps)),
        steps=steps,
        cuts=first + np.array(seen.cuts, np.int64),
        lost=first + np.array(seen.lost, np.int64),
        entries=boxes[ends[:, 0]] * (indices[ends[:, :1]] == 0),
        exits=boxes[ends[:, 1]] * (indices[ends[:, 1:]] == len(seen.times) - 1),
        scores=best[kept],
        spectators=spectators[kept],
        looks=first + np.array([look.index for look in seen.looks], np.int64),
        teacher_frames=np.array(seen.teacher_frames, np.int64),
        balls=np.concatenate([np.empty((0, 6)), *seen.balls]),
    ).save(folder / "joints.npz")
    if not members:
        return

    found = np.concatenate(members)
    owners = np.repeat(np.arange(len(members)), [len(m) for m in members])
    traced = trace(owners, indices[found], boxes[found], spans, seen.motions, seen.times, settings.smooth_boxes)
    inside = clip(traced.boxes, *size)
    inside[:, 2:] = np.maximum(inside[:, 2:], 1)
    inside[:, :2] = np.minimum(inside[:, :2], size - inside[:, 2:])
    pieces = Tracklets(traced.ids, first + traced.first, first + traced.last, inside, traced.detected)
    pieces.save(folder / "tracklets.npz")
    if crew.outliner:
        with atomic(folder / layout.MASKS) as scratch:
            np.save(scratch, outline_pieces(pieces, first, folder / layout.VIDEO, size, crew.outliner))

    # A seam's frame is the next chunk's too, and one crop of it is enough.
    members = [m[:-1] if len(m) > 1 and indices[m[-1]] == len(seen.times) - 1 else m for m in members]
    samples = [m[np.unique(spread(len(m), settings.crops_per_tracklet))] for m in members]
    chosen = np.concatenate(samples)
    cutouts = [seen.cutouts[at] for at in chosen]
    crops = Crops(
        counts=np.array([len(sample) for sample in samples]),
        frames=first + indices[chosen],
        heights=boxes[chosen, 3] / size[1],
        visibility=np.concatenate([_visibility(look.boxes, size) for look in looks])[chosen],
        sharpness=np.array([cutout.sharpness() for cutout in cutouts]),
        scores=scores[chosen],
        roles=np.concatenate([look.roles for look in looks])[chosen],
    )
    crops.save(folder / "crops.npz")

    jpegs = [b""] * len(chosen)
    for start, stop in pairwise(crops.offsets):
        for crop in start + most_telling(crops.legibility[start:stop]):
            jpegs[crop] = draw_tile(cutouts[crop])
        clearest = chosen[start + crops.legibility[start:stop].argmax()]
        scene = seen.scenes[indices[clearest]]
        jpegs.append(draw_scene(scene, boxes[clearest] * scene.shape[1] / size[0]))
    features = crew.describe(cutouts) if crew.describe else np.concatenate([look.colours for look in looks])[chosen]
    Sights(
        features.astype(np.float16), np.frombuffer(b"".join(jpegs), np.uint8), offsets_of([len(j) for j in jpegs])
    ).save(folder / "sights.npz")


def _link(seen: Watched, settings: Settings) -> list[Ints]:
    """The detections of each piece. No piece crosses a cut."""
    members: list[Ints] = []
    before = 0
    for start, stop in pairwise([0, *seen.cuts, len(seen.times)]):
        looks = [look for look in seen.looks if start <= look.index < stop]
        if not any(len(look.boxes) for look in looks):
            continue
        if settings.linker == "sort":
            numbers = link_by_sort(looks)
        else:
            numbers = link(looks, seen.motions, seen.times, settings.link_certainty, settings.linker)
        numbers = cut_overlaps(numbers, looks, settings.cut_iou)
        members += np.split(before + np.argsort(numbers, kind="stable"), np.cumsum(np.bincount(numbers))[:-1])
        before += len(numbers)
    return members


def _spans(detected: list[Ints], seen: Watched) -> Ints:
    """Each piece's first and last frame: its share of the frames between looks, within its shot."""
    frames, looks = np.arange(len(seen.times)), np.array([look.index for look in seen.looks])
    if not detected:
        return np.empty((0, 2), np.int64)
    shots = np.searchsorted(seen.cuts, frames, side="right")
    apart = np.abs(seen.times[:, None] - seen.times[looks])
    apart[(shots[:, None] != shots[looks]) | (apart > MAX_REACH_SECONDS)] = np.inf
    owner = np.where(np.isfinite(apart.min(axis=1)), looks[apart.argmin(axis=1)], -1)
    return np.array([(frames[owner == at[0]][0], frames[owner == at[-1]][-1]) for at in detected])


def _visibility(boxes: Floats, size: tuple[int, int]) -> Floats:
    covered = (intersection(boxes[:, None], boxes) * (1 - np.eye(len(boxes)))).sum(axis=1) / areas(boxes)
    at_edge = (boxes[:, :2] < 2).any(axis=1) | (boxes[:, :2] + boxes[:, 2:] > np.subtract(size, 2)).any(axis=1)
    visible: Floats = np.maximum(1 - covered, 0) * np.where(at_edge, 0.6, 1)
    return visible
