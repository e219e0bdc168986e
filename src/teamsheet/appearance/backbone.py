"""The paper's R_img: a ResNet-50 that sees crops at 256x128."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

import numpy as np
import timm
import torch
from torch import nn

from teamsheet.appearance.cutouts import Cutout
from teamsheet.appearance.hub import download, from_hub, loading, timm_source
from teamsheet.appearance.networks import best_device, normalise, read_weights
from teamsheet.match.arrays import Floats, Picture

CROP_SIZE = (128, 256)


class Backbone(nn.Module):
    """From crops as bytes, (n, 256, 128, 3), to 2048 features each."""

    def __init__(self, trunk: nn.Module, neck: nn.Module) -> None:
        super().__init__()
        self.trunk, self.neck = trunk, neck

    @classmethod
    def load(cls, name: str) -> "Backbone":
        """By timm name, or from a checkpoint: a file, or `hf:OWNER/REPO/FILE` on the Hugging Face hub."""
        if name.startswith("hf:"):
            *repository, file = name.removeprefix("hf:").split("/", 2)
            name = str(download("/".join(repository), file))
        if Path(name).is_file():
            with loading(name):
                backbone = cls._from_checkpoint(read_weights(Path(name)))
        else:
            create = partial(timm.create_model, name, True, pretrained_cfg_overlay=timm_source(name), num_classes=0)
            backbone = cls(from_hub(name, create), nn.Identity())
        return backbone.eval().to(best_device())

    @classmethod
    def _from_checkpoint(cls, weights: dict[str, torch.Tensor]) -> "Backbone":
        """A plain ResNet-50, or Luo et al.'s Market-1501 model: `base`, last stride 1, and a `bottleneck`."""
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

    def describe(self, cutouts: Sequence[Cutout]) -> Floats:
        return self.describe_crops(np.stack([cutout.stretched(CROP_SIZE) for cutout in cutouts]))

    @torch.inference_mode()
    def describe_crops(self, crops: Picture) -> Floats:
        batches = torch.from_numpy(crops).split(16)
        return torch.cat([self(batch.to(best_device())).cpu() for batch in batches]).numpy()
