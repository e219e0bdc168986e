"""The one training loop, for a match's teacher and for data sets alike."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch.nn import functional

from teamsheet.base.progress import Progress
from teamsheet.detection.student.network import Network
from teamsheet.detection.student.quantisation import measure_peaks
from teamsheet.detection.student.samples import Batch, TrainingSample, draw_batch, draw_masked_crops
from teamsheet.runtime.pytorch import best_device, mixed_precision

PATCHES = 12
MASKED_CROPS = 16
LEARNING_RATE = 4e-3
OBJECTNESS_WEIGHT, COORDINATE_WEIGHT, MASK_WEIGHT, CLASS_WEIGHT = 1.0, 3.0, 2.0, 0.5


@dataclass(frozen=True)
class TrainConfig:
    steps: int
    augmentation: float
    """How far the patches' scale and colour stray."""
    tune_trunk: bool
    """Slower by half, and better where lessons are plentiful."""
    seed: int = 0


def train(samples: Sequence[TrainingSample], classes: int, config: TrainConfig, progress: Progress) -> Network:
    random, device = np.random.default_rng(config.seed), best_device()
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(config.seed)
        network = Network(classes, pretrained=True).to(device).to(memory_format=torch.channels_last)
    network.trunk.eval().requires_grad_(False)
    tunable = network.trunk.get_submodule("layer2").requires_grad_(config.tune_trunk)
    heads = [weights for name, weights in network.named_parameters() if not name.startswith("trunk.")]
    groups = [{"params": heads}, {"params": list(tunable.parameters())}]
    optimiser = torch.optim.AdamW(groups, weight_decay=0.05)
    schedule = torch.optim.lr_scheduler.OneCycleLR(
        optimiser, [LEARNING_RATE, LEARNING_RATE / 4], config.steps + 2, pct_start=0.1, anneal_strategy="linear"
    )
    masked_crops = [masked_crop for sample in samples for masked_crop in sample.masked_crops]
    for step in range(config.steps):
        with mixed_precision():
            loss = _detection_loss(network, draw_batch(samples, PATCHES, config.augmentation, random), device)
            if masked_crops:
                crops, masks = (
                    torch.from_numpy(x).to(device)
                    for x in draw_masked_crops(masked_crops, MASKED_CROPS, config.augmentation, random)
                )
                loss = loss + MASK_WEIGHT * functional.binary_cross_entropy_with_logits(network.masks(crops), masks)
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
        schedule.step()
        progress("Teaching the detector", step + 1, config.steps)
    trained: Network = network.cpu().eval()
    batch = draw_batch(samples, 2 * PATCHES, config.augmentation, random)
    measure_peaks(trained, torch.from_numpy(batch.pictures), torch.from_numpy(batch.motion))
    return trained


def _detection_loss(network: Network, batch: Batch, device: torch.device) -> torch.Tensor:
    pictures, motion, heat, counted, sides, classes = (torch.from_numpy(x).to(device) for x in vars(batch).values())
    logits, reach, kinds = network(pictures, motion)
    # Cross-entropy times the squared error, so that the many easy empty cells do not drown the rest.
    errors = (
        functional.binary_cross_entropy_with_logits(logits, heat, reduction="none") * (logits.sigmoid() - heat) ** 2
    )
    objects = (heat == 1).sum().clamp(min=8)
    weights = heat.sqrt() * (heat > 0.05)
    weights = weights / weights.sum().clamp(min=8)
    loss: torch.Tensor = (
        OBJECTNESS_WEIGHT * (errors * counted).sum() / objects
        + COORDINATE_WEIGHT * (weights * _box_error(reach, sides)).sum()
        + CLASS_WEIGHT * (weights * functional.cross_entropy(kinds, classes, reduction="none")).sum()
    )
    return loss


def _box_error(found: torch.Tensor, true: torch.Tensor) -> torch.Tensor:
    """How far each side is off, as a share of the true box. Boxes are distances from one point to their sides."""
    size = (true[:, :2] + true[:, 2:]).repeat(1, 2, 1, 1)
    return ((found - true).abs() / (size + 2)).log1p().sum(dim=1)
