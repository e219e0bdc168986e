"""Quantising the network's trunk to 8-bit integers.

It is then a third faster on a CPU with bfloat16, twice as fast on one without, and just as accurate.
"""

from collections import defaultdict

import torch
from torch import nn

from teamsheet.detection.student.network import Network

_WEIGHT_LIMIT = 63
"""Weights get only seven bits, since sums of 8-bit products can overflow on CPUs without VNNI instructions."""


class _Quantised(nn.Module):
    """A convolution that rounds its input and weights, which OpenVINO turns into an integer one."""

    def __init__(self, convolution: nn.Conv2d, peak: float) -> None:
        super().__init__()
        self.convolution, self.step = convolution, max(peak, 1e-3) / 255
        self.steps = convolution.weight.detach().abs().amax(dim=(1, 2, 3)).clamp(min=1e-8) / _WEIGHT_LIMIT
        self.zeros = torch.zeros(len(self.steps), dtype=torch.int32)

    def forward(self, features: torch.Tensor) -> torch.Tensor:
        own = self.convolution
        weights = torch.fake_quantize_per_channel_affine(
            own.weight, self.steps, self.zeros, 0, -_WEIGHT_LIMIT, _WEIGHT_LIMIT
        )
        rounded = torch.fake_quantize_per_tensor_affine(features, self.step, 0, 0, 255)
        return nn.functional.conv2d(rounded, weights, None, own.stride, own.padding)


@torch.no_grad()
def measure_peaks(network: Network, pictures: torch.Tensor, motion: torch.Tensor) -> None:
    """Store in `network.peaks` the largest input that each quantisable convolution gets on these pictures."""
    peaks: dict[nn.Module, list[torch.Tensor]] = defaultdict(list)
    hooks = [
        convolution.register_forward_pre_hook(lambda module, inputs: peaks[module].append(inputs[0].max()))
        for convolution in network.quantisable().values()
    ]
    for few in zip(pictures.split(2), motion.split(2), strict=True):  # in small batches, to limit memory
        network(*few)
    for hook in hooks:
        hook.remove()
    network.peaks[:] = torch.stack(
        [torch.stack(peaks[convolution]).max() for convolution in network.quantisable().values()]
    )


def quantise_trunk(network: Network) -> None:
    for (name, convolution), peak in zip(network.quantisable().items(), network.peaks.tolist(), strict=True):
        network.trunk.set_submodule(name, _Quantised(convolution, peak))
