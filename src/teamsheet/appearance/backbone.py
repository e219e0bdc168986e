"""A ResNet-50 that computes features from crops 256 pixels high and 128 wide. It is R_img in Maglo et al. (2022)."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import timm
import torch
from torch import nn

from teamsheet.base.arrays import Floats
from teamsheet.base.cutouts import Cutout
from teamsheet.runtime.hub import download, load_timm, loading
from teamsheet.runtime.pytorch import best_device, normalise, read_weights

CROP_SIZE = (128, 256)
_BATCH = 16


class Backbone(nn.Module):
    """Maps crops, as bytes of shape (n, 256, 128, 3), to 2048 features each."""

    def __init__(self, trunk: nn.Module, neck: nn.Module) -> None:
        super().__init__()
        self.trunk, self.neck = trunk, neck

    @classmethod
    def load(cls, name: str) -> Backbone:
        """Load a timm model by name, or a checkpoint: a file, or `hf:OWNER/REPO/FILE` on the Hugging Face hub."""
        if name.startswith("hf:"):
            *repository, file = name.removeprefix("hf:").split("/", 2)
            name = str(download("/".join(repository), file))
        if Path(name).is_file():
            with loading(name):
                backbone = cls._from_checkpoint(read_weights(Path(name)))
        else:
            backbone = cls(load_timm(name, num_classes=0), nn.Identity())
        return backbone.eval().to(best_device())

    @classmethod
    def _from_checkpoint(cls, weights: dict[str, torch.Tensor]) -> Backbone:
        """Load the weights of a plain ResNet-50, or of Luo et al.'s Market-1501 re-identification model.

        The latter stores its trunk under `base`, has a last stride of 1, and ends in a batch norm called `bottleneck`.
        """
        trunk = timm.create_model("resnet50", num_classes=0)
        if "base.conv1.weight" not in weights:
            trunk.load_state_dict({k: v for k, v in weights.items() if not k.startswith(("fc.", "classifier."))})
            return cls(trunk, nn.Identity())
        for name in ("layer4.0.conv2", "layer4.0.downsample.0"):
            convolution = trunk.get_submodule(name)
            assert isinstance(convolution, nn.Conv2d)
            convolution.stride = (1, 1)
        neck = nn.BatchNorm1d(2048)
        for part, prefix in ((trunk, "base."), (neck, "bottleneck.")):
            part.load_state_dict({k.removeprefix(prefix): v for k, v in weights.items() if k.startswith(prefix)})
        return cls(trunk, neck)

    def forward(self, crops: torch.Tensor) -> torch.Tensor:
        features: torch.Tensor = self.neck(self.trunk(normalise(crops)))
        return features

    @torch.inference_mode()
    def describe(self, cutouts: Sequence[Cutout]) -> Floats:
        crops = np.stack([cutout.stretched(CROP_SIZE) for cutout in cutouts])
        batches = torch.from_numpy(crops).split(_BATCH)
        return torch.cat([self(batch.to(best_device())).cpu() for batch in batches]).numpy()
