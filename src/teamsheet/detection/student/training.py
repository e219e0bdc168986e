"""The student's training loop, whether its samples come from a teacher or from a data set."""

from collections.abc import Generator, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch.nn import functional

from teamsheet.base.progress import Progress
from teamsheet.detection.student.network import Network, Trunk
from teamsheet.detection.student.samples import PATCH, Batch, TrainingSample, draw_batch, draw_masked_crops
from teamsheet.runtime.device import has_cuda
from teamsheet.runtime.hub import REVISIONS, STUDENT_TRUNK
from teamsheet.runtime.inference import Array, load_network
from teamsheet.runtime.pytorch import best_device, mixed_precision
from teamsheet.runtime.threads import cores, on_one_thread, parallel_jobs

PATCHES = 12
MASKED_CROPS = 16
"""Each training step uses this many patches for detection and this many crops for masks."""
LEARNING_RATE = 4e-3
OBJECTNESS_WEIGHT, COORDINATE_WEIGHT, MASK_WEIGHT, CLASS_WEIGHT = 1.0, 3.0, 2.0, 0.5
# These were set by hand.
_TRUNK_SLOWDOWN = 4
"""The pretrained trunk's learning rate is this many times lower than that of the heads."""
_WEIGHT_DECAY = 0.05
_WARM_UP_SHARE = 0.1
"""The learning rate rises for this share of the steps, and then falls."""
_MIN_NORMALISER = 8
"""Losses are divided by at least this much, so that a batch with few objects does not get large gradients."""
_MIN_BOX_OBJECTNESS = 0.05
"""Only cells whose target objectness is above this count in the box and class losses."""
_SIZE_PADDING = 2
"""Pixels added to a box's size in its relative error, so that tiny boxes do not dominate the loss."""
Maps = list[Array]
"""The trunk's outputs for a batch."""


@dataclass(frozen=True)
class TrainConfig:
    steps: int
    augmentation: float
    """The strength of the random changes in the patches' scale and colour."""
    tune_trunk: bool
    """Whether to train the trunk's last stage too. That is slower, but better when there are many samples."""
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
    optimiser = torch.optim.AdamW(groups, weight_decay=_WEIGHT_DECAY, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(
        optimiser,
        [LEARNING_RATE, LEARNING_RATE / _TRUNK_SLOWDOWN],
        config.steps + 2,
        pct_start=_WARM_UP_SHARE,
        anneal_strategy="linear",
    )
    masked_crops = [masked_crop for sample in samples for masked_crop in sample.masked_crops]
    with _sharing_the_cores(), closing(_batches(samples, config)) as batches:
        for step, (batch, maps) in enumerate(batches, 1):
            with mixed_precision():
                loss = _detection_loss(network, batch, maps, device)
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
            progress("Teaching the detector", step, config.steps)
    trained: Network = network.cpu().eval()
    return trained


@contextmanager
def _sharing_the_cores() -> Iterator[None]:
    """Half are torch's. Its threads wait for one another, so with one for each core, any busy program stalls them."""
    before = torch.get_num_threads()
    torch.set_num_threads(max(1, min(before, cores() // 2)))
    try:
        with on_one_thread(opencv=True):
            yield
    finally:
        torch.set_num_threads(before)


def _batches(samples: Sequence[TrainingSample], config: TrainConfig) -> Generator[tuple[Batch, Maps | None]]:
    """Other threads draw them ahead. On a CPU they also run a trunk that stays as it is, in 8-bit integers."""
    key = ("trunk", REVISIONS[STUDENT_TRUNK], PATCHES, PATCH)
    trunk = None if config.tune_trunk or has_cuda() else load_network(key, _build_trunk, eight_bits=True)[0]

    def prepare(step: int) -> tuple[Batch, Maps | None]:
        batch = draw_batch(samples, PATCHES, config.augmentation, np.random.default_rng([config.seed, step]))
        return batch, trunk([batch.pictures]) if trunk else None

    with ThreadPoolExecutor(parallel_jobs()) as pool:
        yield from pool.map(prepare, range(config.steps), buffersize=parallel_jobs())


def _build_trunk() -> Any:
    return Trunk().eval(), [np.zeros((PATCHES, PATCH, PATCH, 3), np.uint8)], {}


def _detection_loss(network: Network, batch: Batch, maps: Maps | None, device: torch.device) -> torch.Tensor:
    pictures, motion, heat, counted, sides, classes = (torch.from_numpy(x).to(device) for x in vars(batch).values())
    if maps is None:
        logits, reach, kinds = network(pictures, motion)
    else:
        fine, features = (torch.from_numpy(each).permute(0, 3, 1, 2) for each in maps)
        logits, reach, kinds = network.boxes(fine, features, motion)
    # A focal loss: cross-entropy times the squared error, so that the many easy empty cells do not dominate.
    errors = (
        functional.binary_cross_entropy_with_logits(logits, heat, reduction="none") * (logits.sigmoid() - heat) ** 2
    )
    objects = (heat == 1).sum().clamp(min=_MIN_NORMALISER)
    weights = heat.sqrt() * (heat > _MIN_BOX_OBJECTNESS)
    weights = weights / weights.sum().clamp(min=_MIN_NORMALISER)
    loss: torch.Tensor = (
        OBJECTNESS_WEIGHT * (errors * counted).sum() / objects
        + COORDINATE_WEIGHT * (weights * _box_error(reach, sides)).sum()
        + CLASS_WEIGHT * (weights * functional.cross_entropy(kinds, classes, reduction="none")).sum()
    )
    return loss


def _box_error(found: torch.Tensor, true: torch.Tensor) -> torch.Tensor:
    """Sum the log of 1 plus each side's error, relative to the size of the true box.

    Both boxes are given as the distances from a cell's centre to their four sides.
    """
    size = (true[:, :2] + true[:, 2:]).repeat(1, 2, 1, 1)
    return ((found - true).abs() / (size + _SIZE_PADDING)).log1p().sum(dim=1)
