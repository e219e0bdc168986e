"""Finding the tracklets that each label applies to.

A label stores a few of its tracklet's boxes (its anchors), so it can be placed on new tracklets after preprocessing
again.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from teamsheet.base.arrays import Floats, Ints, ranges
from teamsheet.match.computed.splits import Splitter
from teamsheet.match.computed.tracklets import Tracklets
from teamsheet.match.work.answers import MIXED, SKIPPED, is_team
from teamsheet.match.work.labels import Anchor, Label, LabelKey

Placement = dict[int, tuple[Anchor, ...]]
"""The tracklets that a label is on, each with the anchors that lie on it. Empty if the label is set aside."""


@dataclass(frozen=True)
class _Claim:
    """A label from an earlier run of preprocessing, with those of its anchors that lie on one current tracklet."""

    label: Label
    anchors: tuple[Anchor, ...]

    @property
    def frames(self) -> range:
        return range(self.anchors[0][0], self.anchors[-1][0] + 1)


def place(labels: Sequence[Label], splitter: Splitter) -> dict[LabelKey, Placement]:
    """Place each label on its own tracklet if that still shows the same person, and otherwise by its anchors."""
    placements: dict[LabelKey, Placement] = {label.key: {} for label in labels}
    claims = defaultdict(list)
    for label, pairs in zip(labels, _rows_under(labels, splitter), strict=True):
        own = splitter.whole_row(label.tracklet)
        if own is not None and (not label.anchors or own in pairs[:, 1]):
            placements[label.key][label.tracklet] = label.anchors
            continue
        by_row: dict[int, list[Anchor]] = defaultdict(list)
        for anchor, row in sorted(dict(pairs.tolist()).items()):
            by_row[row].append(label.anchors[anchor])
        by_row = {row: anchors for row, anchors in by_row.items() if _follows(row, anchors, label, splitter.tracklets)}
        # "Mixed" and "skipped" are dropped if they match several tracklets, since they need not be true of each.
        if len(by_row) == 1 or label.answer not in (MIXED, SKIPPED):
            for row, anchors in by_row.items():
                claims[int(splitter.tracklets.ids[row])].append(_Claim(label, tuple(sorted(anchors))))
    for whole, own_claims in claims.items():
        for tracklet, claim in _share_out(whole, own_claims, splitter):
            placements[claim.label.key][tracklet] = claim.anchors
    return placements


def _follows(row: int, anchors: list[Anchor], label: Label, tracklets: Tracklets) -> bool:
    """Whether the tracklet matches at least half of the label's anchors that fall within its frames.

    This rules out somebody who only crosses in front of the labelled person, and so matches a single anchor.
    """
    return 2 * len(anchors) >= sum(tracklets.first[row] <= frame <= tracklets.last[row] for frame, *_ in label.anchors)


def _share_out(tracklet: int, claims: list[_Claim], splitter: Splitter) -> Iterator[tuple[int, _Claim]]:
    """Yield each claim with the tracklet or part that it applies to.

    If the labels say that the tracklet shows two people, each claim goes to the part that has most of its anchors.
    """
    mixed = max((claim for claim in claims if claim.label.answer == MIXED), key=lambda c: len(c.frames), default=None)
    named = [claim for claim in claims if claim.label.answer not in (MIXED, SKIPPED)]
    named = [claim for claim in named if not is_team(claim.label.answer)]
    has_two = any(a.label.answer != b.label.answer and a.frames[-1] < b.frames[0] for a in named for b in named)
    for part in splitter.parts(tracklet) if mixed or has_two else ():
        frames, inside, outside = splitter.span(part).frames, [], []
        for claim in claims:
            anchors = tuple(anchor for anchor in claim.anchors if anchor[0] in frames)
            is_for_the_whole = mixed is not None and claim.label.tracklet == mixed.label.tracklet
            if 2 * len(anchors) > len(claim.anchors) and not is_for_the_whole:
                inside.append(_Claim(claim.label, anchors))
            else:
                outside.append(claim)
        yield from _share_out(part, inside, splitter)
        claims = outside
    yield from ((tracklet, claim) for claim in claims)


def _rows_under(labels: Sequence[Label], splitter: Splitter) -> list[Ints]:
    """For each label, the (anchor index, tracklet row) pairs whose boxes match, in order of increasing IoU."""
    tracklets, counts = splitter.tracklets, np.array([len(label.anchors) for label in labels], np.int64)
    anchors: Floats = np.array([anchor for label in labels for anchor in label.anchors]).reshape(-1, 5)
    owners, places = ranges(0 * counts, counts)
    which, rows, fit = tracklets.matching(anchors[:, 0].astype(np.int64), anchors[:, 1:])
    order = np.lexsort((fit, owners[which]))
    which = which[order]
    pairs = np.column_stack([places[which], rows[order]])
    return np.split(pairs, np.searchsorted(owners[which], np.arange(1, len(labels))))[: len(labels)]
