"""Finding where one shot ends and the next begins: cuts, dissolves and wipes.

It works on thumbnails. Two of them are compared by their detail, after optical flow has taken the motion out. That
*mismatch* is near 0 within a shot, even across a flash or a fast pan, and about 0.75 across a cut.
"""

from collections.abc import Iterator
from typing import Literal, NamedTuple, get_args

import cv2
import numpy as np
from numpy.typing import NDArray

from teamsheet.base.arrays import Picture

THUMBNAIL_SIZE = (128, 72)
CONTEXT_SECONDS = 1.2
"""A transition can be told only if the thumbnails go on for about this long after it starts."""

# These were set by hand on the television clips, and on dissolves and wipes made from them.
_NOISE_BLUR, _DETAIL_BLUR, _CONTRAST_WINDOW = 0.7, 3.0, 17
"""Detail lies between two blurs, and is scaled by the contrast in a window. All three are in thumbnail pixels."""
_FLAT_CONTRAST = 3.0
"""Detail that is much fainter than this, in grey levels, counts for little."""
_DETAIL_GAIN = 40
"""Stores a detail of the usual contrast as this many levels of a byte."""
_CUT_MARGIN, _CUT_RATIO, _CUT_NEIGHBOURS = 0.18, 2.0, 3
"""A cut's mismatch exceeds that of its neighbours on each side both by this much and by this factor."""
_OTHER_SHOT_MISMATCH = 0.4
"""The two ends of a dissolve or wipe differ by more than this."""
_BLEND_HALF_SECONDS = (0.08, 0.16, 0.32, 0.6)
"""Half the lengths of the dissolves that are looked for."""
_SHORTEST_STEADY_HALF = 3
"""With at least this many frames on each side, two frames in a row must look like the middle."""
_BLEND_SIZE = (32, 18)
"""At this size people's own motion hardly shows."""
_MIN_BLEND_DIFFERENCE = 10
"""The mean difference between the two ends of a dissolve, out of 255."""
_MIN_BLEND_SHARE = 0.3
"""The middle of a dissolve is at least this share of the way from each end."""
_BLEND_ERROR, _FAINT_BLEND_ERROR, _FAINT_CONTRAST = 0.16, 0.3, 0.8
"""How far the middle may lie outside its two ends, as a share of their difference. The second limit holds if it
has at most the third's share of their contrast, as the mean of two pictures does."""
_WIPE_HALF_SECONDS = 0.8
_WIPE_SHARE, _WIPE_EDGE_SHARE = 0.5, 0.1
"""A logo's colours fill the first share of the picture at its peak, and the wipe lasts while they fill the second."""
_MIN_WIPE_SECONDS = 0.2
"""Anything shorter is a flash."""
_COLOUR_LEVELS = 6
_COLOUR_SLACK = 2
"""A colour is new as far as there is over this many times as much of it as before and after."""

Transition = Literal["cut", "dissolve", "wipe"]
TRANSITIONS: tuple[Transition, ...] = get_args(Transition)


class ShotChange(NamedTuple):
    frame: int
    """The new shot's first frame. In a gradual change, that is the middle one."""
    transition: Transition
    start: int
    stop: int
    """The frames from `start` up to `stop` show a mixture of the two shots, or a logo."""

    def overlaps(self, other: ShotChange) -> bool:
        return self.start <= other.stop and other.start <= self.stop


class ShotFinder:
    """Is given a stretch of footage frame by frame, and then says where its shots change."""

    def __init__(self) -> None:
        self.pictures: list[Picture] = []
        self.contrasts: list[float] = []
        self.steps: list[float] = []
        """Each frame's mismatch with the one before."""
        self._details: list[Picture] = []
        self._flow = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_ULTRAFAST)
        self._flow.setFinestScale(1)

    def add(self, thumbnail: Picture) -> bool:
        """Returns whether this frame may start a shot, as far as can be told without those after it."""
        detail, contrast = _detail(thumbnail)
        self.pictures.append(thumbnail)
        self.contrasts.append(contrast)
        self._details.append(detail)
        self.steps.append(self.mismatch(len(self) - 2, len(self) - 1))
        return self.steps[-1] > _cut_limit(max(self.steps[-1 - _CUT_NEIGHBOURS : -1], default=0))

    def changes(self, fps: float) -> list[ShotChange]:
        """In order. Where several kinds overlap they are one change, such as a wipe that hides a cut."""
        cuts = list(_cuts(self))
        found: list[ShotChange] = []
        for change in (*_wipes(self, cuts, fps), *cuts, *_dissolves(self, fps)):
            if not any(map(change.overlaps, found)):
                found.append(change)
        return sorted(found)

    def __len__(self) -> int:
        return len(self.pictures)

    def mismatch(self, one: int, two: int) -> float:
        """From 0 for the same detail to about 1 for unrelated detail. Indices are held to the ends."""
        first, second = (self._details[min(max(index, 0), len(self) - 1)] for index in (one, two))
        flow = self._flow.calc(first, second, None)  # type: ignore[call-overload]
        flags = cv2.INTER_LINEAR | cv2.WARP_RELATIVE_MAP
        moved = cv2.remap(second, flow, None, flags, borderValue=128)
        a, b = (picture.astype(np.float32) - 128 for picture in (first, moved))
        return float(((a - b) ** 2).mean() / ((a**2 + b**2).mean() + _FLAT_CONTRAST**2))


def _detail(picture: Picture) -> tuple[Picture, float]:
    """The picture's detail as bytes around 128, with the same contrast everywhere, and its mean contrast before."""
    grey = cv2.GaussianBlur(cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY).astype(np.float32), (0, 0), _NOISE_BLUR)
    detail = cv2.subtract(grey, cv2.GaussianBlur(grey, (0, 0), _DETAIL_BLUR))
    contrast = np.sqrt(cv2.blur(cv2.multiply(detail, detail), (_CONTRAST_WINDOW, _CONTRAST_WINDOW)) + _FLAT_CONTRAST**2)
    return np.clip(128 + _DETAIL_GAIN * detail / contrast, 0, 255).astype(np.uint8), float(detail.std())


def _cut_limit(usual: float) -> float:
    return max(usual + _CUT_MARGIN, usual * _CUT_RATIO)


def _cuts(frames: ShotFinder) -> Iterator[ShotChange]:
    steps = np.array(frames.steps)
    for index in np.flatnonzero(steps > _CUT_MARGIN).tolist():
        near = steps[max(index - _CUT_NEIGHBOURS, 0) : index + _CUT_NEIGHBOURS + 1]
        # The highest neighbour is passed over, since a cut can take two frames in interlaced or converted footage.
        limit = _cut_limit(np.sort(np.r_[0, 0, near])[-3])
        # After a flash that whites out a frame or two, the same picture comes back.
        across = ((index - 1, index + 1), (index - 1, index + 2), (index - 2, index), (index - 3, index))
        is_peak = steps[index] > limit and steps[index] >= steps[index - 1 : index + 2].max()
        if is_peak and all(frames.mismatch(*pair) > limit for pair in across):
            yield ShotChange(index, "cut", index, index)


def _dissolves(frames: ShotFinder, fps: float) -> Iterator[ShotChange]:
    """Each pixel of a dissolve's middle lies between its values at the two ends. So does each of a plain wipe's."""
    small = [cv2.resize(picture, _BLEND_SIZE, interpolation=cv2.INTER_AREA) for picture in frames.pictures]
    pixels, contrasts = np.array(small, np.float32).reshape(len(frames), -1), np.array(frames.contrasts)
    candidates = []
    for half in sorted({max(1, round(seconds * fps)) for seconds in _BLEND_HALF_SECONDS}):
        before, after = _either_side(pixels, half)
        whole, first, second = (
            np.abs(a - b).mean(axis=1) for a, b in ((before, after), (before, pixels), (pixels, after))
        )
        errors = (first + second) / np.maximum(whole, 1e-3) - 1
        is_faint = contrasts < _FAINT_CONTRAST * np.mean(_either_side(contrasts, half), axis=0)
        is_faint &= contrasts < np.minimum(*_either_side(contrasts, half))
        is_between = errors < np.where(is_faint, _FAINT_BLEND_ERROR, _BLEND_ERROR)
        is_midway = (whole > _MIN_BLEND_DIFFERENCE) & (np.minimum(first, second) > _MIN_BLEND_SHARE * whole)
        fits = is_between & is_midway
        fits &= np.any(_either_side(fits, 1), axis=0) | (half < _SHORTEST_STEADY_HALF)  # one end may be a flash
        candidates += [(errors[index], int(index), half) for index in np.flatnonzero(fits)]
    for _, index, half in sorted(candidates):
        if frames.mismatch(index - half, index + half) > _OTHER_SHOT_MISMATCH:
            yield ShotChange(index, "dissolve", index - half, index + half)


def _wipes(frames: ShotFinder, cuts: list[ShotChange], fps: float) -> Iterator[ShotChange]:
    """A logo wipe fills the picture with colours that are in neither shot."""
    counts = [cv2.calcHist([p], [0, 1, 2], None, [_COLOUR_LEVELS] * 3, [0, 256] * 3).ravel() for p in frames.pictures]
    shares = np.array(counts) / np.prod(THUMBNAIL_SIZE)
    around = np.maximum(*_either_side(shares, max(1, round(_WIPE_HALF_SECONDS * fps))))
    new = np.maximum(shares - _COLOUR_SLACK * around, 0).sum(axis=1)
    edges = np.flatnonzero(np.diff(new > _WIPE_EDGE_SHARE, prepend=False, append=False))
    for start, stop in edges.reshape(-1, 2).tolist():
        is_short_shot = {start, stop} <= {cut.frame for cut in cuts}
        is_logo = new[start:stop].max() > _WIPE_SHARE and stop - start >= _MIN_WIPE_SECONDS * fps
        if is_logo and not is_short_shot and frames.mismatch(start - 1, stop) > _OTHER_SHOT_MISMATCH:
            yield ShotChange((start + stop) // 2, "wipe", start - 1, stop + 1)


def _either_side[T: np.generic](rows: NDArray[T], distance: int) -> tuple[NDArray[T], NDArray[T]]:
    """For each row, the rows this far before and after it, or else the first and the last."""
    indices = np.arange(len(rows))
    return rows[np.maximum(indices - distance, 0)], rows[np.minimum(indices + distance, len(rows) - 1)]
