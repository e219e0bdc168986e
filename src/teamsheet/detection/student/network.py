"""One small network: a frame and its motion vectors in; objectness, boxes, classes and masks out.

Its trunk is the first half of an ImageNet ResNet-18. Everything after that has SiLU activations, as in
MV-Soccer, whose supplement does not give the network itself.
"""

import torch
from torch import nn
from torch.nn import functional

from teamsheet.detection.student.inputs import STRIDE
from teamsheet.runtime.hub import STUDENT_TRUNK, load_timm
from teamsheet.runtime.pytorch import normalise

WIDTH = 64
"""The number of channels in the detection head."""
# These were set by hand.
_INITIAL_WEIGHT_SCALE = 0.1
"""The output layer starts with small weights, so that its first predictions are close to its biases."""
_INITIAL_BIASES = (-4.0, 0, 0, 1, 1.9)
"""Objectness logit, x and y offset, and log width and height in cells: objects start rare and person-shaped."""
_MAX_LOG_SIZE = 6
"""The log of a box's width and height in cells is capped at this, to keep the exponential finite."""
_OFFSET_SIZE_DIVISOR = 8
"""The offset of a box's centre is predicted in units of one cell plus the box's size divided by this."""
Outputs = tuple[torch.Tensor, torch.Tensor, torch.Tensor]


def _block(inputs: int, outputs: int, kernel: int = 3, stride: int = 1) -> nn.Sequential:
    convolution = nn.Conv2d(inputs, outputs, kernel, stride, kernel // 2, bias=False)
    return nn.Sequential(convolution, nn.BatchNorm2d(outputs), nn.SiLU())


def _doubled(features: torch.Tensor) -> torch.Tensor:
    return functional.interpolate(features, scale_factor=2.0)


class Trunk(nn.Module):
    """The pretrained trunk alone, from bytes to (picture, row, column, channel) maps."""

    def __init__(self) -> None:
        super().__init__()
        self.trunk = _load_trunk(pretrained=True)

    def forward(self, pictures: torch.Tensor) -> tuple[torch.Tensor, ...]:
        return tuple(maps.permute(0, 2, 3, 1) for maps in self.trunk(normalise(pictures)))


def _load_trunk(pretrained: bool) -> nn.Module:
    trunk: nn.Module = load_timm(STUDENT_TRUNK, pretrained, features_only=True, out_indices=(1, 2))
    return trunk


class Network(nn.Module):
    def __init__(self, classes: int, pretrained: bool) -> None:
        super().__init__()
        self.trunk = _load_trunk(pretrained)
        self.fine = _block(64, WIDTH // 2, stride=2)
        self.mix = _block(128 + WIDTH // 2 + 2, WIDTH, kernel=1)
        self.coarse = nn.Sequential(_block(WIDTH, WIDTH, stride=2), _block(WIDTH, WIDTH))
        self.coarser = nn.Sequential(_block(WIDTH, WIDTH, stride=2), _block(WIDTH, WIDTH), _block(WIDTH, WIDTH))
        self.blend = _block(WIDTH, WIDTH)
        self.head = nn.Sequential(_block(WIDTH, WIDTH), _block(WIDTH, WIDTH))
        self.outputs = nn.Conv2d(WIDTH, 1 + 4 + classes, 1)
        with torch.no_grad():
            assert self.outputs.bias is not None
            self.outputs.weight *= _INITIAL_WEIGHT_SCALE
            self.outputs.bias[:5] = torch.tensor(_INITIAL_BIASES)

        self.mask_coarse = nn.Sequential(_block(128 + 2, 48, kernel=1), _block(48, 48), _block(48, 48))
        self.mask_fine = nn.Sequential(_block(48 + 64, 32, kernel=1), _block(32, 32), _block(32, 16))
        self.mask_pixels = _block(3, 8, stride=2)
        self.mask_outputs = nn.Sequential(_block(16 + 8, 16), nn.Conv2d(16, 1, 3, padding=1))

    def forward(self, pictures: torch.Tensor, motion: torch.Tensor) -> Outputs:
        """For each cell: an objectness logit, the distances to the box's four sides in pixels, and class logits."""
        fine, features = self.trunk(normalise(pictures))
        return self.boxes(fine, features, motion)

    def boxes(self, fine: torch.Tensor, features: torch.Tensor, motion: torch.Tensor) -> Outputs:
        """The same from the trunk's outputs."""
        mixed = self.mix(torch.cat([features, self.fine(fine), motion.permute(0, 3, 1, 2).to(features.dtype)], dim=1))
        coarse = self.coarse(mixed)
        found = self.outputs(self.head(mixed + _doubled(self.blend(coarse + _doubled(self.coarser(coarse)))))).float()
        size = STRIDE * found[:, 3:5].clamp(max=_MAX_LOG_SIZE).exp()
        off = found[:, 1:3] * (STRIDE + size.detach() / _OFFSET_SIZE_DIVISOR)
        return found[:, 0], torch.cat([size / 2 - off, size / 2 + off], dim=1), found[:, 5:]

    def masks(self, crops: torch.Tensor) -> torch.Tensor:
        """Return the mask logits of the person in each crop. The crop's box need not come from this network."""
        pixels = normalise(crops)
        fine, features = self.trunk(pixels)
        axes = [torch.linspace(-1, 1, side, device=crops.device) for side in features.shape[2:]]
        place = torch.stack(torch.meshgrid(axes, indexing="ij")).expand(len(crops), -1, -1, -1)
        coarse = self.mask_coarse(torch.cat([features, place.to(features.dtype)], dim=1))
        joined = self.mask_fine(torch.cat([_doubled(coarse), fine], dim=1))
        logits: torch.Tensor = self.mask_outputs(torch.cat([_doubled(joined), self.mask_pixels(pixels)], dim=1))
        return logits[:, 0].float()
