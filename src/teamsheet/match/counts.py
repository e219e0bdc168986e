"""The counts that the screen, `status` and the report all show."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np

from teamsheet.match.naming import Naming
from teamsheet.match.work.answers import NOT_PLAYERS, SKIPPED
from teamsheet.match.work.corrections import Correction
from teamsheet.match.work.labels import Label


@dataclass(frozen=True)
class Counts:
    labels: int
    """All answers but skips, and each run of one player's corrected boxes."""
    accepted: int
    """Those of them that were accepted in bulk."""
    skipped: int
    corrected_boxes: int
    found: int
    """The players who have a tracklet, by a label or by their number."""
    to_review: int
    """The tracklets that have a conflict."""

    @classmethod
    def of(cls, labels: Sequence[Label], naming: Naming | None, corrections: Collection[Correction]) -> Counts:
        skipped = sum(label.answer == SKIPPED for label in labels)
        found = len(np.setdiff1d(naming.guesses[naming.named], NOT_PLAYERS)) if naming else 0
        to_review = len({conflict.tracklet for conflict in naming.summary.conflicts}) if naming else 0
        accepted, boxes = sum(label.origin == "bulk" for label in labels), sum(map(len, corrections))
        return cls(len(labels) - skipped + len(corrections), accepted, skipped, boxes, found, to_review)
