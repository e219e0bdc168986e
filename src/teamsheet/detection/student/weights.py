"""Saving and loading a student's weights. They are safetensors, so loading somebody else's runs no code."""

from pathlib import Path

import safetensors.torch
import torch
from torch import nn

from teamsheet.base.files import atomic, write_text
from teamsheet.detection.student.model_info import MODEL_INFO, WEIGHTS, ModelInfo
from teamsheet.detection.student.network import Network
from teamsheet.runtime.hub import loading


class _Head(nn.Module):
    def __init__(self, network: Network, head: str) -> None:
        super().__init__()
        self.network, self.head = network, head

    def forward(self, *inputs: torch.Tensor) -> tuple[torch.Tensor, ...]:
        if self.head == "masks":
            return (self.network.masks(*inputs),)
        logits, sides, classes = self.network(*inputs)
        return logits.sigmoid(), sides, classes


def save(network: Network, info: ModelInfo, folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    (folder / MODEL_INFO).unlink(missing_ok=True)
    with atomic(folder / WEIGHTS) as scratch:
        scratch.write_bytes(safetensors.torch.save({k: v.contiguous() for k, v in network.state_dict().items()}))
    write_text(folder / MODEL_INFO, info.model_dump_json())


def load_head(folder: Path, head: str) -> nn.Module:
    """Load the network as a module that runs one of its heads. `head` is "boxes" or "masks"."""
    network = Network(len(ModelInfo.read(folder).classes), pretrained=False)
    with loading(str(folder)):
        weights = safetensors.torch.load_file(folder / WEIGHTS)
        weights.pop("peaks", None)  # 0.1.0 stored the trunk's ranges too
        network.load_state_dict(weights)
    return _Head(network, head).eval()
