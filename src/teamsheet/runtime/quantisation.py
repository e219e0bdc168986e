"""Quantising a converted network's ResNet to 8-bit integers, which makes it nearly twice as fast on a CPU.

The ranges of a ResNet's activations hardly depend on the picture, so they are measured on drawn ones. The result is
then the same for every match and on every machine.
"""

from collections.abc import Callable, Sequence
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from teamsheet.base.arrays import Picture

_WEIGHT_LIMIT = 63
"""Weights get only seven bits, since sums of 8-bit products can overflow on CPUs without VNNI instructions."""
_HEADROOM = 2
"""Ranges are widened by this factor. On the benchmark clips DETR then keeps 99 % of its sure boxes, and else 98 %."""
_PICTURES, _DISCS, _RADII, _COLOUR_SPREAD = 2, 8000, (1 / 320, 1 / 3), 40
"""How many pictures are drawn, and their discs. Radii are shares of the width. Set by hand."""
Arrays = Sequence[NDArray[Any]]


def quantise(model: Any, example: Arrays, compile: Callable[[Any], Callable[[Arrays], Arrays]]) -> None:
    """Change the first convolution and each that follows a ReLU. The model's first input is pictures, as bytes."""
    import openvino
    import openvino.opset13 as ops

    convolutions = [node for node in model.get_ordered_ops() if node.get_type_name() == "Convolution"]
    chosen = [convolutions[0], *(node for node in convolutions if _source(node).get_type_name() == "Relu")]
    sources = list({_source(node).get_name(): _source(node) for node in chosen}.values())
    peaks = [ops.reduce_max(ops.absolute(source), [0, 1, 2, 3]) for source in sources]
    means = [ops.reduce_mean(node.input_value(0), [0, 2, 3]) for node in chosen]
    measure = compile(openvino.Model(peaks + means, model.get_parameters()))
    count, height, width, _ = example[0].shape
    pictures = (np.stack([_dead_leaves(width, height, seed)] * count) for seed in range(_PICTURES))
    measured = list(zip(*(measure([picture, *example[1:]]) for picture in pictures), strict=True))
    highest = np.max(measured[: len(peaks)], axis=1).astype(np.float32)
    for source, peak in zip(sources, highest, strict=True):
        low, high = peak * np.array([0, _HEADROOM] if source.get_type_name() == "Relu" else [-128 / 127, 1], np.float32)
        users = source.output(0).get_target_inputs()
        rounded = ops.fake_quantize(source, low, high, low, high, 256)
        for user in users:
            if user.get_node().get_type_name() not in ("Abs", "ReduceMean"):
                user.replace_source_output(rounded.output(0))
    for node, inputs in zip(chosen, measured[len(peaks) :], strict=True):
        weights = node.input_value(1).get_node().get_data()
        steps = np.maximum(np.abs(weights).max(axis=(1, 2, 3), keepdims=True), 1e-8) / np.float32(_WEIGHT_LIMIT)
        whole = np.round(weights / steps).astype(np.int8)
        node.input(1).replace_source_output(ops.multiply(ops.convert(ops.constant(whole), "f32"), steps).output(0))
        # Rounding shifts each channel's mean, which would shrink DETR's boxes by 1 %.
        shift = (whole * steps - weights).sum(axis=(2, 3)) @ np.mean(inputs, axis=0)
        users = node.output(0).get_target_inputs()
        corrected = ops.add(node, -shift.astype(np.float32)[None, :, None, None])
        for user in users:
            user.replace_source_output(corrected.output(0))


def _source(convolution: Any) -> Any:
    """What its input comes from. Pooling in between can work in integers too."""
    node = convolution.input_value(0).get_node()
    return _source(node) if node.get_type_name() == "MaxPool" else node


def _dead_leaves(width: int, height: int, seed: int) -> Picture:
    """Overlapping discs with radii by a power law, which have the statistics of a photograph (Lee et al. 2001)."""
    random, picture = np.random.default_rng(seed), np.zeros((height, width, 3), np.uint8)
    for radius in np.sort(width / np.sqrt(random.uniform(_RADII[1] ** -2, _RADII[0] ** -2, _DISCS)))[::-1]:
        colour = np.clip(random.normal(random.uniform(0, 255), _COLOUR_SPREAD, 3), 0, 255).tolist()
        cv2.circle(picture, random.integers((width, height)).tolist(), round(radius), colour, cv2.FILLED, cv2.LINE_AA)
    return picture
