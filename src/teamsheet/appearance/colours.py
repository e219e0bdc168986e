"""Colour histograms of the person, not the background, in horizontal stripes, and the mean colours of his kit.

Hair, skin, socks and boots tell team-mates apart. Within one shot, these histograms do that better than ResNet or
DINOv2 features do, at a tenth of the cost.
"""

from collections.abc import Sequence

import cv2
import numpy as np

from teamsheet.appearance.extent import are_out_of_view
from teamsheet.base.arrays import Floats, Ints, Picture
from teamsheet.base.cutouts import Cutout

STRIPES = 8
COLOURS = 16 * 4 * 4
"""The number of histogram bins: 16 hues, 4 saturations and 4 values."""
_SIZE, _MARGIN, _BANDS = (40, 92), (10, 2), 24
"""A box is resized to `_SIZE` with `_MARGIN` pixels around it. Colours are counted in `_BANDS` thin horizontal bands,
which are then blended into the stripes."""
_ROWS = _SIZE[1] + 2 * _MARGIN[1]
_CENTRE_SPREAD = 0.7
"""Standard deviation of the Gaussian that favours the middle columns of a box, in half-widths. Set by hand."""
_CENTRE = np.exp(-0.5 * (np.linspace(-1, 1, _SIZE[0]) / _CENTRE_SPREAD) ** 2).astype(np.float32)
_GRAPHIC_WEIGHT = 1e-6
"""Pixels under a score graphic count only if a stripe has nothing else."""
# Stripes overlap, so that a box that sits a little high or low gives nearly the same features.
_BAND_SHARES = np.exp(
    -2 * ((np.arange(_BANDS) + 0.5) * STRIPES / _BANDS - (np.arange(STRIPES) + 0.5)[:, None]) ** 2
).astype(np.float32)

# These were set by hand on the benchmark clips.
_KIT_PARTS = np.array([(0.18, 0.42), (0.47, 0.6), (0.76, 0.9)])
"""Where shirt, shorts and socks start and end, in body heights from the head."""
_KIT_CENTRE = np.exp(-0.5 * (np.linspace(-1, 1, _SIZE[0]) / 0.45) ** 2).astype(np.float32)
"""Favours the middle columns further, since the arms are not part of the kit."""
_DARK_LEVEL = 20
"""Added before the logarithm, so that noise in black cloth is not magnified."""
_OPPONENTS = np.array([(1 / 3, 1 / 3, 1 / 3), (1.5, -1.5, 0), (0, -1.5, 1.5)])


def describe_colours(cutouts: Sequence[Cutout], extents: Floats | None = None) -> Floats:
    """Return a unit vector for each cutout. The dot product of two is their histograms' Bhattacharyya coefficient.

    The stripes divide each box. With `extents`, from `body_extents`, they divide the body, and those that the box does
    not show are NaN.
    """
    if not cutouts:
        return np.empty((0, STRIPES * COLOURS), np.float32)
    extents = np.tile([0.0, 1.0], (len(cutouts), 1)) if extents is None else extents
    top, bottom = extents.T[..., None]
    windows, weights = _weighted_windows(cutouts)
    inside = np.ascontiguousarray(windows[:, :, _MARGIN[0] : -_MARGIN[0]])
    hsv: Picture = cv2.cvtColor(inside.reshape(-1, _SIZE[0], 3), cv2.COLOR_RGB2HSV_FULL).reshape(inside.shape)
    colour = (hsv[..., 0] & 0xF0) | (hsv[..., 1] >> 6 << 2) | (hsv[..., 2] >> 6)
    own_band = ((top * _ROWS + (bottom - top) * np.arange(_ROWS)) * _BANDS // _ROWS).astype(np.intp)
    band = np.arange(len(cutouts))[:, None] * _BANDS + own_band
    counts = _count(band[..., None] * COLOURS + colour, weights, len(cutouts) * _BANDS * COLOURS)
    stripes = _BAND_SHARES @ counts.reshape(len(cutouts), _BANDS, COLOURS)
    stripes[are_out_of_view(extents, STRIPES)] = np.nan
    shares: Floats = stripes / (STRIPES * stripes.sum(axis=2, keepdims=True))
    return np.sqrt(shares).reshape(len(cutouts), -1)


def describe_kits(cutouts: Sequence[Cutout], extents: Floats) -> Floats:
    """The mean log brightness, redness and blueness of shirt, shorts and socks. A part that is out of view is NaN.

    Unlike a histogram, these all just shift by the same amount when the light or the white balance changes.
    """
    windows, weights = _weighted_windows(cutouts)
    weights *= _KIT_CENTRE
    logs = np.log(windows[:, :, _MARGIN[0] : -_MARGIN[0]] + np.float32(_DARK_LEVEL))
    rows = (weights[:, :, None] @ logs)[:, :, 0] @ _OPPONENTS.T
    down = (extents[:, :1] + np.diff(extents) * (np.arange(_ROWS) + 1 / 2) / _ROWS)[:, None]
    in_part = (down > _KIT_PARTS[:, :1]) & (down < _KIT_PARTS[:, 1:])
    totals = in_part @ weights.sum(axis=2, keepdims=True)
    means: Floats = in_part @ rows / np.where(totals > 0, totals, np.nan)
    return means.reshape(len(cutouts), -1)


def _weighted_windows(cutouts: Sequence[Cutout]) -> tuple[Picture, Floats]:
    """The boxes with their margins, and how likely each pixel between the side margins is to show the person."""
    windows = np.stack([cutout.stretched(_SIZE, _MARGIN) for cutout in cutouts])
    weights = _foreground(windows)
    for cutout, own in zip(cutouts, weights, strict=True):
        for low, high in cutout.graphics:
            left, upper, right, lower = np.clip(np.r_[low, high] * np.tile((_SIZE[0], _ROWS), 2), 0, None).astype(int)
            own[upper:lower, left:right] *= _GRAPHIC_WEIGHT
    return windows, weights


def _foreground(windows: Picture) -> Floats:
    """Weight each pixel of the box: less towards the sides, and less if its colour is also found beside the box."""
    red, green, blue = np.moveaxis(windows >> 4, -1, 0)
    colour = (red.astype(np.int32) << 8 | green << 4 | blue) + (np.arange(len(windows)) << 12)[:, None, None]
    inside = colour[:, :, _MARGIN[0] : -_MARGIN[0]]
    outside = np.concatenate([colour[:, :, : _MARGIN[0] - 1], colour[:, :, 1 - _MARGIN[0] :]], axis=2)
    in_box = _count(inside, np.broadcast_to(_CENTRE / _CENTRE.sum(), inside.shape), len(windows) << 12)
    beside_box = np.bincount(outside.ravel(), minlength=len(in_box)).astype(np.float32) / outside.shape[2]
    weights: Floats = ((in_box / (in_box + beside_box + 1e-9)) ** 2)[inside] * _CENTRE
    return weights


def _count(bins: Ints, weights: Floats, size: int) -> Floats:
    return np.bincount(bins.ravel(), weights.ravel(), minlength=size).astype(np.float32)
