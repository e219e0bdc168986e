"""The torch module behind `texture.py`. It is needed only until OpenVINO has converted it, or on a GPU."""

import torch
from torch import nn
from torch.nn import functional

from teamsheet.appearance.colours import STRIPES
from teamsheet.runtime.hub import STUDENT_TRUNK, load_timm
from teamsheet.runtime.pytorch import normalise

_CENTRE_SPREAD = 0.45
"""Standard deviation of the Gaussian that favours the middle columns of a box, in half-widths. Set by hand."""


class StripePooling(nn.Module):
    """Maps crops, as bytes, to (crop, stripe, channel) square roots of the mean activations of two stages."""

    def __init__(self) -> None:
        super().__init__()
        self.trunk = load_timm(STUDENT_TRUNK, features_only=True, out_indices=(1, 2))

    def forward(self, crops: torch.Tensor) -> tuple[torch.Tensor]:
        stripes = []
        for maps in self.trunk(normalise(crops)):
            columns = torch.linspace(-1, 1, maps.shape[3] + 2, device=maps.device)[1:-1]
            rows = (maps * (-((columns / _CENTRE_SPREAD) ** 2) / 2).softmax(dim=0)).sum(dim=3)
            stripes.append(functional.adaptive_avg_pool1d(rows, STRIPES))
        return (torch.cat(stripes, dim=1).transpose(1, 2).sqrt(),)
