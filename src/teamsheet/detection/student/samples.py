"""The student's training samples, from a teacher or a data set, and the random batches that are drawn from them."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import cv2
import numpy as np

from teamsheet.base.arrays import Bools, Floats, Ints, Picture
from teamsheet.base.boxes import areas, centres, clip
from teamsheet.base.cutouts import Cutout
from teamsheet.detection.student.inputs import MASK_CROP, STRIDE

PATCH = 192
"""The side of a square training patch, in pixels of the student's input."""
_CELLS = PATCH // STRIDE
_PATCHES_A_PICTURE = 3
_JPEG_QUALITY = 96

# Sampling and augmentation. These were set by hand.
_CLASS_BALANCE = 0.6
"""An object's chance of being chosen is divided by this power of the number of its class in the picture."""
_OBJECT_PATCH_SHARE = 0.75
"""This share of the patches is centred near an object, and the rest anywhere in the picture."""
_CENTRE_JITTER = 60
"""Such a patch's centre is up to this many pixels from the object's, in each direction."""
_MOTION_SHARE = 0.7
"""Only this share of the patches keeps its motion, so that the student also works on a shot's first frame."""
_BOX_JITTER = (0.07, 0.03)
"""Standard deviation of the noise on the edges of a masked crop's box, as shares of its width and height."""
_BRIGHTNESS_JITTER, _COLOUR_JITTER = 0.4, 0.2
"""Standard deviations of the log brightness and of the channel mixing, at an augmentation of 1."""

# Training targets. These were set by hand.
_MIN_SHOWN = 0.6
"""An object counts as sure only if more than this share of its box is inside the patch."""
_PEAK_SPREAD = (0.2, 0.12)
"""Standard deviation of an object's Gaussian objectness peak, as shares of its width and height."""
_MIN_PEAK_SPREAD = 0.45
"""The smallest such standard deviation, in cells."""
_BACKGROUND_OBJECTNESS = 0.02
"""Around an object that is not sure, only cells where its peak is below this count as background."""


@dataclass(frozen=True, eq=False)
class TrainingSample:
    """One picture at the student's scale, with its objects."""

    jpeg: Ints
    """The picture is kept as JPEG bytes, since a data set may have thousands of pictures."""
    motion: Floats | None
    boxes: Floats
    classes: Ints
    sure: Bools
    """Which boxes are reliable. The loss ignores the others: they count neither as objects nor as background."""
    masked_crops: Sequence[Cutout] = field(default_factory=list)
    """Objects at full resolution, each with its mask as a fourth channel."""

    @staticmethod
    def compress(picture: Picture) -> Ints:
        jpeg: Ints = cv2.imencode(".jpg", picture, [cv2.IMWRITE_JPEG_QUALITY, _JPEG_QUALITY])[1]
        return jpeg


def masked_crop(picture: Picture, mask: Bools, box: Floats) -> Cutout:
    pixels, inside = Cutout.of(picture, box), Cutout.of(mask.view(np.uint8) * np.uint8(255), box)
    return Cutout(np.dstack([pixels.pixels, inside.pixels]), pixels.box)


@dataclass(frozen=True, eq=False)
class Batch:
    """Training patches, and the targets for each cell of the network's output."""

    pictures: Picture
    motion: Floats
    objectness: Floats
    counted: Floats
    """1 for the cells that count in the objectness loss, and 0 for those that it ignores."""
    sides: Floats
    classes: Ints


def draw_batch(
    samples: Sequence[TrainingSample], count: int, augmentation: float, random: np.random.Generator
) -> Batch:
    """Draw random patches. Most are near an object, since most of a frame is empty; rare classes are favoured.

    `augmentation` is the strength of the random changes in scale and colour.
    """
    patches = []
    for sample in (samples[at] for at in random.integers(len(samples), size=count // _PATCHES_A_PICTURE)):
        picture = cv2.imdecode(np.asarray(sample.jpeg, np.uint8), cv2.IMREAD_COLOR)
        assert picture is not None
        odds = sample.sure / np.bincount(sample.classes, minlength=1)[sample.classes] ** _CLASS_BALANCE
        for _ in range(_PATCHES_A_PICTURE):
            middle = random.uniform(0, picture.shape[1::-1])
            if odds.any() and random.random() < _OBJECT_PATCH_SHARE:
                box = random.choice(sample.boxes, p=odds / odds.sum())
                middle = centres(box) + random.uniform(-_CENTRE_JITTER, _CENTRE_JITTER, 2)
            patches.append(_patch(sample, picture, middle, augmentation, random))
    return Batch(*map(np.stack, zip(*patches, strict=True)))


def draw_masked_crops(
    masked_crops: Sequence[Cutout], count: int, augmentation: float, random: np.random.Generator
) -> tuple[Picture, Floats]:
    """Draw random crops and their masks. Noise is added to the boxes, to imitate a detector's errors."""
    crops, masks = [], []
    for masked_crop in (masked_crops[at] for at in random.integers(len(masked_crops), size=count)):
        low, high = random.normal(0, _BOX_JITTER, (2, 2)) * masked_crop.box[2:]
        both = replace(masked_crop, box=masked_crop.box + np.r_[low, high - low]).stretched(MASK_CROP)
        both = np.ascontiguousarray(both[:, :: random.choice([-1, 1])])
        crops.append(_recolour(both[..., :3], augmentation, random))
        masks.append(cv2.resize(both[..., 3], None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA) / np.float32(255))
    return np.stack(crops), np.stack(masks)


def _patch(
    sample: TrainingSample, picture: Picture, middle: Floats, augmentation: float, random: np.random.Generator
) -> tuple[Picture, Floats, Floats, Floats, Floats, Ints]:
    scale = np.exp(random.uniform(-augmentation, augmentation)) * np.array([random.choice([-1, 1]), 1])
    shift = PATCH / 2 - scale * middle
    pixels = cv2.warpAffine(picture, np.column_stack([np.diag(scale), shift + (scale - 1) / 2]), (PATCH, PATCH))
    motion: Floats = np.zeros((_CELLS, _CELLS, 2), np.float32)
    if sample.motion is not None and random.random() < _MOTION_SHARE:
        warp = np.column_stack([np.diag(scale), shift / STRIDE + (scale - 1) / 2])
        motion = (cv2.warpAffine(sample.motion, warp, (_CELLS, _CELLS)) * scale).astype(np.float32)
    sizes = sample.boxes[:, 2:] * np.abs(scale)
    boxes = np.concatenate([centres(sample.boxes) * scale + shift - sizes / 2, sizes], axis=1)
    return _recolour(pixels, augmentation, random), motion, *_targets(boxes, sample.classes, sample.sure)


def _targets(boxes: Floats, classes: Ints, sure: Bools) -> tuple[Floats, Floats, Floats, Ints]:
    """Return the `objectness`, `counted`, `sides` and `classes` of one patch of a `Batch`.

    Objectness is a Gaussian that is 1 in the cell at an object's centre. Each cell takes its box and class from the
    object whose Gaussian is highest there.
    """
    shown = areas(clip(boxes, PATCH, PATCH)) / np.maximum(areas(boxes), 1e-6)
    boxes, classes, sure = boxes[shown > 0], classes[shown > 0], (sure & (shown > _MIN_SHOWN))[shown > 0]
    if not len(boxes):
        nothing = np.zeros((_CELLS, _CELLS), np.float32)
        return nothing, nothing + 1, np.ones((4, _CELLS, _CELLS), np.float32), nothing.astype(np.int64)
    cells = (np.arange(_CELLS) + 0.5) * STRIDE
    off = (cells - centres(boxes)[..., None]) ** 2
    spread = np.maximum(boxes[:, 2:] * _PEAK_SPREAD, _MIN_PEAK_SPREAD * STRIDE)[..., None]
    near = np.exp(-(off - np.minimum(off.min(axis=2, keepdims=True), STRIDE**2 / 4)) / (2 * spread**2))
    heat = near[:, 1, :, None] * near[:, 0, None, :]
    owner, best = heat.argmax(axis=0), heat.max(axis=0)
    points, own = np.stack(np.meshgrid(cells, cells), axis=-1), boxes[owner]
    sides = np.concatenate([points - own[..., :2], own[..., :2] + own[..., 2:] - points], axis=-1)
    return (
        (best * sure[owner]).astype(np.float32),
        (sure[owner] | (best < _BACKGROUND_OBJECTNESS)).astype(np.float32),
        sides.transpose(2, 0, 1).astype(np.float32),
        classes[owner],
    )


def _recolour(pixels: Picture, augmentation: float, random: np.random.Generator) -> Picture:
    brightness = np.exp(random.normal(0, _BRIGHTNESS_JITTER * augmentation))
    mixing = brightness * (np.eye(3) + random.normal(0, _COLOUR_JITTER * augmentation, (3, 3)))
    return cv2.transform(np.ascontiguousarray(pixels), mixing)
