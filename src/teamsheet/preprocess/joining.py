"""Joining the chunks into a match. Features and pictures are streamed, one chunk at a time."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, fields
from itertools import pairwise
from pathlib import Path

import numpy as np

from teamsheet.appearance import Whitening
from teamsheet.match import Crops, Settings, TeamsheetError, Timeline, Tracklets, layout
from teamsheet.match.arrays import Floats, Ints, offsets_of, ranges, spread
from teamsheet.match.boxes import iou
from teamsheet.match.files import row_writer
from teamsheet.match.ids import IDS_A_FRAME, TrackletIds
from teamsheet.match.manifest import Manifest
from teamsheet.match.progress import Progress
from teamsheet.match.timeline import close_gaps
from teamsheet.preprocess.ball import track_ball
from teamsheet.preprocess.pictures import draw_strip, most_telling
from teamsheet.preprocess.pieces import Joints, Sights, is_worth_keeping

SEAM_IOU = 0.6
ADAPTATION_CROPS = 8000


@dataclass(frozen=True, eq=False)
class _Part:
    """One chunk that has pieces, and where they go."""

    folder: Path
    rows: Ints
    """The tracklet row of each piece, or -1 for one that is dropped."""
    crops: Crops


def join_chunks(
    chunks: Sequence[Path], times: Floats, manifest: Manifest, folder: Path, progress: Progress
) -> list[Joints]:
    """Write the match's arrays and pictures."""
    joints = [Joints.load(chunk / "joints.npz") for chunk in chunks]
    timeline = _join_timelines(joints, times, manifest.fps)
    timeline.save(folder / layout.TIMELINE)
    if manifest.settings.ball:
        balls = np.concatenate([joint.balls for joint in joints])
        track_ball(balls[:, 0].astype(np.int64), balls[:, 1:], timeline).save(folder / layout.BALL)

    peopled = [chunk for chunk, joint in zip(chunks, joints, strict=True) if len(joint.scores)]
    pieces = [Tracklets.load(chunk / "tracklets.npz") for chunk in peopled]
    rows, heads, first, last = _chain(joints, pieces, manifest.settings)
    if not len(first):
        raise TeamsheetError(
            f"Nobody was found in {manifest.name}. If it does show people, try --set min_score=0.6, "
            "or give another detector's boxes with --detections."
        )
    tracklets = _join_boxes(pieces, rows, _piece_ids(joints, manifest.tracklet_ids)[heads], first, last)
    tracklets.save(folder / layout.TRACKLETS)
    parts = [_Part(c, own, Crops.load(c / "crops.npz")) for c, own in zip(peopled, rows, strict=True)]
    crops, places = _join_crops(parts)
    crops.save(folder / layout.CROPS)
    _write_features(parts, places, len(crops.frames), manifest.settings.adapt, folder / layout.FEATURES)
    _write_pictures(parts, tracklets, folder / layout.MEDIA, progress)
    if manifest.settings.masks:
        _write_masks(parts, pieces, tracklets, folder / layout.MASKS)
    return joints


def _join_timelines(joints: list[Joints], times: Floats, fps: float) -> Timeline:
    """What is left out between two ranges is a shot of its own."""
    steps, copy_times = np.tile([1.0, 0, 0], (len(times), 1)), np.full(len(times), np.nan)
    for joint in joints:
        steps[joint.frames[1:] - 1] = joint.steps[1:]
    frames = np.unique(np.concatenate([joint.frames for joint in joints]))
    copy_times[frames - 1] = close_gaps(times, frames, fps)
    edges = 1 + np.flatnonzero(np.diff(np.isnan(copy_times)))
    return Timeline.from_steps(
        times, steps, np.union1d(edges, np.concatenate([j.cuts for j in joints]) - 1), copy_times
    )


def _piece_ids(joints: list[Joints], ids: TrackletIds) -> Ints:
    """An id for each piece, which depends on its own chunk alone. A tracklet has the id of its first piece."""
    for joint in joints:
        if len(joint.scores) > IDS_A_FRAME * (len(joint.frames) - 1):
            raise TeamsheetError(
                f"Frames {joint.frames[0]} to {joint.frames[-1]} have {len(joint.scores)} tracklets, over the limit "
                f"of {IDS_A_FRAME} new ones a frame. Raise min_score, or give a longer --range."
            )
    return np.concatenate([ids.from_frame(int(joint.frames[0])) + np.arange(len(joint.scores)) for joint in joints])


def _chain(joints: list[Joints], pieces: list[Tracklets], settings: Settings) -> tuple[list[Ints], Ints, Ints, Ints]:
    """The tracklet row of each piece, chunk by chunk, and each tracklet's first piece, first frame and last frame."""
    if not pieces:
        none = np.empty(0, np.int64)
        return [], none, none, none
    starts = offsets_of([len(joint.scores) for joint in joints])
    heads = np.arange(starts[-1])
    for n, (before, after) in enumerate(pairwise(joints)):
        same = iou(before.exits[:, None], after.entries) * (before.frames[-1] == after.frames[0])
        best = (same == same.max(axis=0, initial=0)) & (same == same.max(axis=1, initial=0)[:, None])
        old, new = np.nonzero(best & (same > SEAM_IOU))
        heads[starts[n + 1] + new] = heads[starts[n] + old]

    first, last = np.concatenate([p.first for p in pieces]), np.concatenate([p.last for p in pieces])
    scores = np.concatenate([joint.scores * ~joint.spectators for joint in joints])
    np.maximum.at(last, heads, last.copy())
    np.maximum.at(scores, heads, scores.copy())
    kept = np.flatnonzero((heads == np.arange(len(heads))) & is_worth_keeping(last - first + 1, scores, settings))
    kept = kept[np.argsort(first[kept], kind="stable")]
    rows = np.full(len(heads), -1)
    rows[kept] = np.arange(len(kept))
    return np.split(rows[heads], np.cumsum([len(p) for p in pieces])[:-1]), kept, first[kept], last[kept]


def _join_boxes(pieces: list[Tracklets], rows: list[Ints], ids: Ints, first: Ints, last: Ints) -> Tracklets:
    total = int((last - first + 1).sum())
    joined = Tracklets(ids, first, last, np.zeros((total, 4), np.float32), np.zeros(total, bool))
    for piece, own in zip(pieces, rows, strict=True):
        which, frames, at = piece.unroll(np.flatnonzero(own >= 0))
        to = joined.box_index(own[which], frames)
        joined.boxes[to], joined.detected[to] = piece.boxes[at], piece.detected[at]
    return joined


def _join_crops(parts: list[_Part]) -> tuple[Crops, list[Ints]]:
    """All crops by tracklet, and for each part where its crops went (-1 for those dropped)."""
    rows = np.concatenate([part.rows[part.crops.rows] for part in parts])
    order = np.argsort(rows, kind="stable")[(rows < 0).sum() :]
    columns = {
        field.name: np.concatenate([getattr(part.crops, field.name) for part in parts])[order]
        for field in fields(Crops)
        if field.name != "counts"
    }
    places = np.full(len(rows), -1)
    places[order] = np.arange(len(order))
    seams = np.cumsum([len(part.crops.frames) for part in parts])[:-1]
    return Crops(np.bincount(rows[order]), **columns), np.split(places, seams)


def _write_features(parts: list[_Part], places: list[Ints], total: int, adapt: bool, path: Path) -> None:
    whitening = _fit_whitening(parts, total) if adapt else None
    with row_writer(path, total) as write:
        for part, to in zip(parts, places, strict=True):
            features = Sights.load(part.folder / "sights.npz").features
            features = (whitening(features) if whitening else features).astype(np.float16)
            for piece in np.flatnonzero(part.rows >= 0):
                low, high = part.crops.offsets[piece : piece + 2]
                write(to[low], features[low:high])


def _write_masks(parts: list[_Part], pieces: list[Tracklets], tracklets: Tracklets, path: Path) -> None:
    with row_writer(path, len(tracklets.boxes)) as write:
        for part, own in zip(parts, pieces, strict=True):
            masks = np.load(part.folder / layout.MASKS, allow_pickle=False)
            for piece in np.flatnonzero(part.rows >= 0):
                low, high = own.offsets[piece : piece + 2]
                write(int(tracklets.box_index(part.rows[piece], own.first[piece])), masks[low:high])


def _fit_whitening(parts: list[_Part], total: int) -> Whitening:
    """From whole tracklets, taken evenly from all of the match."""
    count = 1 + max(part.rows.max() for part in parts)
    sampled = np.unique(spread(count, max(1, min(count, count * ADAPTATION_CROPS // total))))
    features, people = [], []
    for part in parts:
        pieces = np.flatnonzero(np.isin(part.rows, sampled))
        which, crops = ranges(part.crops.offsets[pieces], part.crops.offsets[pieces + 1])
        features.append(Sights.load(part.folder / "sights.npz").features[crops])
        people.append(part.rows[pieces[which]])
    return Whitening.fit(np.concatenate(features), np.concatenate(people))


def _write_pictures(parts: list[_Part], tracklets: Tracklets, media: Path, progress: Progress) -> None:
    media.mkdir(exist_ok=True)
    last_part = {row: part for part in parts for row in part.rows.tolist()}
    tiles: dict[int, list[tuple[float, bytes]]] = defaultdict(list)
    scenes: dict[int, tuple[float, bytes]] = {}
    for done, part in enumerate(parts, 1):
        sights, crops = Sights.load(part.folder / "sights.npz"), part.crops
        for piece in np.flatnonzero(part.rows >= 0):
            row, own = int(part.rows[piece]), range(*crops.offsets[piece : piece + 2])
            tiles[row] += [(crops.legibility[crop], tile) for crop in own if (tile := sights.jpeg(crop))]
            scene = crops.legibility[own].max(), sights.jpeg(len(crops.frames) + piece)
            scenes[row] = max(scene, scenes.get(row, scene))
            if last_part[row] is part:
                legibility, jpegs = zip(*tiles.pop(row), strict=True)
                strip = draw_strip([jpegs[at] for at in most_telling(np.array(legibility))])
                (media / layout.strip_name(tracklets.ids[row])).write_bytes(strip)
                (media / layout.scene_name(tracklets.ids[row])).write_bytes(scenes.pop(row)[1])
        progress("Drawing tasks", done, len(parts))
