"""Carrying labels over to new tracklets, by the times and boxes that each label keeps."""

import logging
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from teamsheet.match import MIXED, SKIPPED, Label, Match
from teamsheet.match import folder as layout
from teamsheet.match.boxes import iou
from teamsheet.match.times import clock

SAME_BOX_IOU = 0.5
log = logging.getLogger(__name__)


def keep_labels(match: Match) -> None:
    """Move the labels of earlier tracklets to the new ones. Stopped at any point, it can be run again."""
    labels, aside = match.read_labels(), layout.read_labels(match.folder / layout.UNPLACED)
    if old := [label for label in dict.fromkeys(labels + aside) if label.tracklet not in match.tracklets]:
        moved, unplaced = _carry_over(old, match)
        current = [label for label in labels if label.tracklet in match.tracklets]
        layout.write_labels(match.folder / layout.UNPLACED, old)
        match.write_labels(dict.fromkeys(current + moved))
        layout.write_labels(match.folder / layout.UNPLACED, unplaced)


def _carry_over(labels: Sequence[Label], match: Match) -> tuple[list[Label], list[Label]]:
    """The labels on the match's tracklets, and those that fit none. Any that do not fit exactly one are listed."""
    tracklets, moved, unplaced = match.tracklets, [], []
    for label in labels:
        hits = []
        for frame, *box in label.anchors:
            rows = np.flatnonzero((tracklets.first <= frame) & (tracklets.last >= frame))
            overlap = iou(tracklets.boxes[tracklets.box_index(rows, np.array(frame))], np.array(box))
            if overlap.max(initial=0) >= SAME_BOX_IOU:
                hits.append(int(tracklets.ids[rows[overlap.argmax()]]))
        found = list(dict.fromkeys(hits))
        if label.answer in (MIXED, SKIPPED) and len(found) != 1:
            found = []  # these say nothing of any one part
        moved += [replace(label, tracklet=tracklet, annotation=None) for tracklet in found]
        unplaced += [] if found else [replace(label, annotation=None)]
        if len(found) != 1 and label.answer != SKIPPED:
            when = clock(match.timeline.times[label.anchors[0][0] - 1]) if label.anchors else "an unknown time"
            fate = (
                f"now spans tracklets {', '.join(map(str, found))}" if found else "fits no tracklet, and is set aside"
            )
            log.warning("The label %s at %s %s.", label.answer, when, fate)
    return moved, unplaced
