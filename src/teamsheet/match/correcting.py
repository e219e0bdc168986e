"""Applying the user's corrections to the tracks, and making a step of the history from new ones."""

import time
from collections.abc import Iterable, Mapping

import numpy as np

from teamsheet.base.arrays import Bools, Floats, Ints, ranges
from teamsheet.base.boxes import SAME_BOX_IOU, intersection, iou
from teamsheet.match.folder import Match
from teamsheet.match.naming import Source
from teamsheet.match.tracks import NO_ORIGIN, Track
from teamsheet.match.work.corrections import CorrectedBoxes, Correction
from teamsheet.match.work.current import Work
from teamsheet.match.work.history import Step
from teamsheet.match.work.labels import Label


def correct_tracks(tracks: Mapping[str, Track], corrected: CorrectedBoxes) -> dict[str, Track]:
    """A deletion takes the player's box only if it is still at that place, since names can change."""
    tracks = dict(tracks)
    for player in np.unique(corrected.players).tolist():
        own, track = corrected.take(corrected.players == player), tracks.get(player, Track.join([]))
        _, ours, theirs = np.intersect1d(own.frames, track.frames, return_indices=True)
        is_same = intersection(own.was[ours], track.boxes[theirs]) > 0
        origins, is_kept = np.full(len(own.frames), NO_ORIGIN), np.ones(len(track.frames), bool)
        origins[ours[is_same]] = track.origins[theirs[is_same]]
        is_kept[theirs[is_same | own.exists[ours]]] = False
        ones = np.ones(len(own.frames))
        drawn = Track(own.frames, own.now, np.full(len(ones), Source.LABELLED), ones, origins, ones < 1)
        both = Track.join([track.take(is_kept), drawn.take(own.exists)])
        tracks[player] = both.take(np.argsort(both.frames))
    return tracks


def without_corrected(nameless: Track, corrected: CorrectedBoxes) -> Track:
    """The boxes of people without a name, less those that a correction replaces. They must be in order of frame."""
    is_kept = np.ones(len(nameless.frames), bool)
    for boxes in (corrected.was, corrected.now):
        is_kept[_on_same_person(nameless, corrected.frames, boxes)] = False
    return nameless.take(is_kept)


def _on_same_person(track: Track, frames: Ints, boxes: Floats) -> Ints:
    given, rows = ranges(np.searchsorted(track.frames, frames), np.searchsorted(track.frames, frames, "right"))
    return np.compress(iou(boxes[given], track.boxes[rows]) >= SAME_BOX_IOU, rows)


def correction_step(
    match: Match, work: Work, changed: CorrectedBoxes, source: str, by: str = "", replaces: bool = False
) -> Step | None:
    """The step that makes these changes, or None if they have all been made.

    If it `replaces` them, earlier corrections from this source are taken back.
    """
    earlier = [each for each in work.history.corrections if replaces and each.source == source]
    others = [each for each in work.history.corrections if each not in earlier]
    changed = changed.take(~_are_in_effect(changed, others))
    wanted = changed.as_corrections(source)
    new, gone = (tuple(each for each in one if each not in two) for one, two in ((wanted, earlier), (earlier, wanted)))
    if not (new or gone):
        return None
    labels = _labels_of(match.with_parts(work.parts), CorrectedBoxes.of(new), by)
    return Step(kind="boxes", by=by, corrected=new, uncorrected=gone, added=tuple(labels))


def _are_in_effect(changed: CorrectedBoxes, corrections: Iterable[Correction]) -> Bools:
    def rows(table: CorrectedBoxes) -> list[tuple[str, int, bytes]]:
        boxes = np.nan_to_num(table.now.astype(float).round(2), nan=-1).astype(np.float32)
        return list(zip(table.players.tolist(), table.frames.tolist(), map(bytes, boxes), strict=True))

    present = set(rows(CorrectedBoxes.of(corrections)))
    return np.array([row in present for row in rows(changed)], bool)


def _labels_of(match: Match, changed: CorrectedBoxes, by: str) -> Iterable[Label]:
    """A tracklet is labelled if a player's boxes were put on most of it. A box that was only adjusted says nothing."""
    placed = changed.take(changed.exists & ~(iou(changed.was, changed.now) >= SAME_BOX_IOU))
    given, rows, _ = match.tracklets.matching(placed.frames, placed.now)
    for player in np.unique(placed.players).tolist():
        counts = np.bincount(rows[placed.players[given] == player], minlength=len(match.tracklets))
        for tracklet in match.tracklets.ids[2 * counts > match.tracklets.lengths].tolist():
            if tracklet not in match.split:
                yield Label(tracklet, player, time.time(), match.anchors(tracklet), by)
