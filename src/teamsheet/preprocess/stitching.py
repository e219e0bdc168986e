"""Joining the chunks' fragments into whole tracklets. Neighbouring chunks share one frame, where fragments meet."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from teamsheet.base.arrays import Ints, offsets_of
from teamsheet.base.boxes import iou
from teamsheet.base.errors import TeamsheetError
from teamsheet.match import Tracklets
from teamsheet.match.computed.ids import IDS_A_FRAME, TrackletIds
from teamsheet.match.storage.manifest import Manifest
from teamsheet.preprocess.chunk.files import ChunkSummary
from teamsheet.preprocess.chunk.fragments import is_worth_keeping

_BOUNDARY_IOU = 0.5
"""Two chunks' detections on their shared frame are one person if they overlap this much. They differ where the student
made one and the teacher the other. Set by hand."""


def stitch(
    summaries: Sequence[ChunkSummary], fragments: Sequence[Tracklets], cuts: Ints, manifest: Manifest
) -> tuple[Tracklets, list[Ints]]:
    """The match's tracklets, and the tracklet row of each fragment, which is -1 for one that is dropped.

    `fragments` and the rows are given chunk by chunk, for the chunks that have any.
    """
    heads, none = _first_fragments(summaries, {*cuts.tolist(), *manifest.seams}), np.empty(0, np.int64)
    first = np.concatenate([none, *(own.first for own in fragments)])
    last = np.concatenate([none, *(own.last for own in fragments)])
    scores = np.concatenate([summary.scores for summary in summaries])
    off_field = np.concatenate([summary.off_field for summary in summaries])
    # A shared frame belongs to the later chunk, so that nobody is on it twice.
    last -= last == np.repeat([summary.stop for summary in summaries], [summary.fragments for summary in summaries])
    first_detections = first + np.concatenate([none, *map(_frames_before_detection, fragments)])
    np.maximum.at(last, heads, last.copy())
    np.maximum.at(scores, heads, scores.copy())
    np.minimum.at(off_field, heads, off_field.copy())
    is_head = (heads == np.arange(len(heads))) & (first_detections <= last)
    kept = np.flatnonzero(
        is_head & is_worth_keeping(last - first + 1, scores, off_field, manifest.settings, manifest.fps)
    )
    kept = kept[np.argsort(first[kept], kind="stable")]
    rows = np.full(len(heads), -1)
    rows[kept] = np.arange(len(kept))
    by_chunk = [rows[heads[start:stop]] for start, stop in pairwise(offsets_of([len(own) for own in fragments]))]

    ids, total = _fragment_ids(summaries, manifest.tracklet_ids)[kept], int((last - first + 1)[kept].sum())
    joined = Tracklets(ids, first[kept], last[kept], np.zeros((total, 4), np.float32), np.zeros(total, bool))
    for own, own_rows in zip(fragments, by_chunk, strict=True):
        which, frames, at = own.unroll(np.flatnonzero(own_rows >= 0))
        inside = frames <= joined.last[own_rows[which]]
        to, at = joined.box_index(own_rows[which], frames)[inside], at[inside]
        joined.boxes[to], joined.detected[to] = own.boxes[at], own.detected[at]
    return joined, by_chunk


def _frames_before_detection(fragments: Tracklets) -> Ints:
    detected, starts = np.flatnonzero(fragments.detected), fragments.offsets[:-1]
    return detected[np.searchsorted(detected, starts)] - starts


def _first_fragments(summaries: Sequence[ChunkSummary], ends: set[int]) -> Ints:
    """For each fragment of the match, the first fragment of its tracklet. None is joined on across `ends`."""
    starts = offsets_of([summary.fragments for summary in summaries])
    heads = np.arange(starts[-1])
    for n, (before, after) in enumerate(pairwise(summaries)):
        overlap = iou(before.exits[:, None], after.entries) * (before.frames[-1] == after.frames[0] not in ends)
        is_best = (overlap == overlap.max(axis=0, initial=0)) & (overlap == overlap.max(axis=1, initial=0)[:, None])
        old, new = np.nonzero(is_best & (overlap > _BOUNDARY_IOU))
        heads[starts[n + 1] + new] = heads[starts[n] + old]
    return heads


def _fragment_ids(summaries: Sequence[ChunkSummary], ids: TrackletIds) -> Ints:
    """An id for each fragment, which depends on its own chunk alone. A tracklet takes that of its first fragment."""
    for summary in summaries:
        if summary.fragments > IDS_A_FRAME * (len(summary.frames) - 1):
            raise TeamsheetError(
                f"Frames {summary.frames[0]} to {summary.frames[-1]} have {summary.fragments} tracklets, over the "
                f"limit of {IDS_A_FRAME} new ones a frame. Raise min_score, or give a longer --range."
            )
    return np.concatenate([ids.from_frame(int(each.frames[0])) + np.arange(each.fragments) for each in summaries])
