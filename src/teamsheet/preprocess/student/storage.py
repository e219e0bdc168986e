"""A student's weights on disk. Opening somebody else's runs no code."""

from pathlib import Path

import safetensors.torch
import torch
from torch import nn

from teamsheet.appearance.device import has_cuda, is_arm
from teamsheet.appearance.hub import loading
from teamsheet.match.files import atomic, write_text
from teamsheet.preprocess.student.eight_bits import round_trunk
from teamsheet.preprocess.student.network import Network
from teamsheet.preprocess.student.taught import CARD, WEIGHTS, Card


class _Head(nn.Module):
    def __init__(self, network: Network, head: str) -> None:
        super().__init__()
        self.network, self.head = network, head

    def forward(self, *inputs: torch.Tensor) -> tuple[torch.Tensor, ...]:
        if self.head == "masks":
            return (self.network.masks(*inputs),)
        logits, sides, classes = self.network(*inputs)
        return logits.sigmoid(), sides, classes


def save(network: Network, card: Card, folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    (folder / CARD).unlink(missing_ok=True)
    with atomic(folder / WEIGHTS) as scratch:
        scratch.write_bytes(safetensors.torch.save({k: v.contiguous() for k, v in network.state_dict().items()}))
    write_text(folder / CARD, card.model_dump_json())


def load_head(folder: Path, head: str) -> nn.Module:
    """The network's `boxes` or its `masks`."""
    network = Network(len(Card.read(folder).classes), pretrained=False)
    with loading(str(folder)):
        network.load_state_dict(safetensors.torch.load_file(folder / WEIGHTS))
    if not (has_cuda() or is_arm()):  # on Arm, OpenVINO only simulates integers, which is slower
        round_trunk(network)
    return _Head(network, head).eval()
