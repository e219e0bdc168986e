"""A frame's ORB features, and the points that two frames share."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from teamsheet.base.arrays import Floats, Ints, Picture, spread, unit
from teamsheet.match.computed.cameras import centred

PIXELS = 960 * 540
"""Frames are compared at this size. The constants below were set by hand on the benchmark clips, in its pixels."""
POINTS = 48
"""A link keeps this many of its points, repeated if it has fewer."""
_CORNERS, _FEATURES, _FAST_THRESHOLD, _LEVELS, _BORDER = 4000, 900, 10, 6, 16
_CELL = 60
"""Features are taken from cells of this side in turn, so that no advert or graphic has most of them."""
_LOWE_RATIO, _INLIER_PIXELS = 0.85, 2.0
_MIN_INLIERS, _MIN_CELLS = 20, 8
_MAX_ZOOM = 2.5
_STRONG_INLIERS, _STRONG_OVERLAP = 60, 0.5
_PROBES = np.stack(np.meshgrid(*[(np.arange(8) + 0.5) / 8] * 2), axis=-1).reshape(-1, 1, 2)
_THUMBNAIL_SHRINK, _DETAIL_BLUR, _MIN_LIKENESS = 8, 4, 0.22
_LAYOUT_SIZE, _QUALITY = (24, 14), 85


@dataclass(frozen=True, eq=False)
class View:
    frame: int
    pixels: Floats
    descriptors: Ints
    size: tuple[int, int]
    thumbnail: Picture
    jpeg: Ints
    """A whole match can have a few thousand key views."""

    @property
    def grey(self) -> Picture:
        return np.asarray(cv2.imdecode(self.jpeg, cv2.IMREAD_GRAYSCALE))

    @property
    def is_rich(self) -> bool:
        """Whether it has features enough to be recognised later."""
        return len(self.pixels) >= _FEATURES // 2

    @cached_property
    def detail(self) -> Floats:
        """Where a thumbnail is lighter (1) or darker (-1) than its surroundings."""
        small = self.thumbnail.astype(np.float32)
        return np.asarray(np.sign(small - cv2.GaussianBlur(small, (0, 0), _DETAIL_BLUR)))

    @cached_property
    def layout(self) -> Floats:
        """A unit vector that is alike for views of much the same direction and zoom."""
        cells = cv2.resize(self.thumbnail, _LAYOUT_SIZE, interpolation=cv2.INTER_AREA).ravel().astype(np.float32)
        return unit(cells - cells.mean())

    @classmethod
    def of(cls, frame: int, grey: Picture, hidden: Floats) -> View:
        """`hidden` are the boxes of people and graphics, which do not move with the ground."""
        is_open = np.ones(grey.shape, bool)
        for left, top, right, bottom in np.c_[hidden[:, :2], hidden[:, :2] + hidden[:, 2:]].clip(0).astype(int):
            is_open[top : bottom + 1, left : right + 1] = False
        orb = cv2.ORB.create(
            _CORNERS,
            nlevels=_LEVELS,
            edgeThreshold=_BORDER,
            scoreType=cv2.ORB_FAST_SCORE,
            fastThreshold=_FAST_THRESHOLD,
        )
        corners = orb.detect(grey)
        pixels = np.reshape(cv2.KeyPoint.convert(corners), (-1, 2))
        usable = np.flatnonzero(is_open[tuple(pixels.astype(int).T[::-1])])
        strongest = usable[np.argsort([-corners[at].response for at in usable.tolist()], stable=True)]
        chosen = strongest[np.argsort(_turns(pixels[strongest]), kind="stable")[:_FEATURES]]
        kept, descriptors = orb.compute(grey, [corners[at] for at in chosen])
        thumbnail = cv2.resize(grey, None, None, 1 / _THUMBNAIL_SHRINK, 1 / _THUMBNAIL_SHRINK, cv2.INTER_AREA)
        jpeg = cv2.imencode(".jpg", grey, [cv2.IMWRITE_JPEG_QUALITY, _QUALITY])[1]
        pictures = (grey.shape[1], grey.shape[0]), thumbnail, jpeg
        if not kept:
            return cls(frame, np.empty((0, 2), np.float32), np.empty((0, 32), np.uint8), *pictures)
        # A corner lies in the centre of its pyramid level's pixel.
        scales = orb.getScaleFactor() ** np.array([[corner.octave] for corner in kept], np.float32)
        return cls(frame, cv2.KeyPoint.convert(kept) + scales / 2, np.asarray(descriptors), *pictures)


@dataclass(frozen=True, eq=False)
class Link:
    points: Floats
    """(2, POINTS, 2): the same things in one view and in the other, as centred points."""
    inliers: int
    overlap: float
    """The share of each view that the other shows, whichever is less."""

    @property
    def is_strong(self) -> bool:
        return self.inliers >= _STRONG_INLIERS and self.overlap >= _STRONG_OVERLAP


def link(one: View, two: View) -> Link | None:
    """None unless the two seem to be taken from one place."""
    if min(len(one.pixels), len(two.pixels)) < _MIN_INLIERS:
        return None
    distances, nearest = cv2.batchDistance(one.descriptors, two.descriptors, cv2.CV_32S, normType=cv2.NORM_HAMMING, K=2)
    rows = np.flatnonzero(distances[:, 0] < _LOWE_RATIO * distances[:, 1])
    rows = rows[np.argsort(distances[rows, 0], kind="stable")]
    if len(rows) < _MIN_INLIERS:
        return None
    pairs = np.stack([one.pixels[rows], two.pixels[nearest[rows, 0]]])
    homography, is_inlier = cv2.findHomography(pairs[0], pairs[1], cv2.USAC_FAST, _INLIER_PIXELS, maxIters=500)
    if homography is None:
        return None
    pairs = pairs[:, is_inlier.ravel() > 0]
    turns = _turns(pairs[0])
    if len(turns) < _MIN_INLIERS or min((turns == 0).sum(), (_turns(pairs[1]) == 0).sum()) < _MIN_CELLS:
        return None
    zoom = np.divide(*pairs.std(axis=1).sum(axis=1))
    if not 1 / _MAX_ZOOM < zoom < _MAX_ZOOM or _likeness(one, two, homography) < _MIN_LIKENESS:
        return None
    moved = (cv2.perspectiveTransform(_PROBES * one.size, each) for each in (homography, np.linalg.pinv(homography)))
    overlap = min(((each >= 0) & (each < one.size)).all(axis=2).mean() for each in moved)
    kept = np.argsort(turns, kind="stable")[:POINTS]
    points = centred(pairs[:, kept[spread(len(kept), POINTS)]], one.size).astype(np.float32)
    return Link(points, len(turns), float(overlap))


def _turns(pixels: Floats) -> Ints:
    """For each, how many earlier ones are in its cell."""
    cells = (pixels // _CELL).astype(np.int64) @ (1, 1 << 16)
    order, turns = np.argsort(cells, kind="stable"), np.empty(len(cells), np.int64)
    turns[order] = np.arange(len(cells)) - np.searchsorted(cells[order], cells[order])
    return turns


def _likeness(one: View, two: View, homography: Floats) -> float:
    """How well the pictures correlate where they overlap. Two cameras can share an advert, but not this."""
    grow = np.diag([_THUMBNAIL_SHRINK, _THUMBNAIL_SHRINK, 1.0])
    moved = cv2.warpPerspective(
        one.detail, np.linalg.inv(grow) @ homography @ grow, two.detail.shape[::-1], borderValue=np.nan
    )
    shared = ~np.isnan(moved)
    return float(np.mean(np.sign(moved[shared]) * two.detail[shared])) if shared.any() else 0
