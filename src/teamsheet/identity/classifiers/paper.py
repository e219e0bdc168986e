"""The classifier of Maglo et al. (2022), sections 3.3 and 4.1, trained from random weights on the labels."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

import numpy as np
import torch
from torch import nn
from torch.nn import functional

from teamsheet.base.arrays import Ints
from teamsheet.base.progress import Progress, silently
from teamsheet.identity.evidence import Evidence, Examples
from teamsheet.identity.features import TrackletFeatures
from teamsheet.match import Settings
from teamsheet.runtime.device import on_any_device
from teamsheet.runtime.pytorch import best_device
from teamsheet.runtime.seeding import seeded

CROPS = 10
WIDTH = 128
HEADS = 16
ENCODER_LAYERS = 16
QUERIES = 32
BEST_QUERIES = 4
BATCH = 4
LEARNING_RATE = 9e-5
WEIGHT_DECAY = 1e-4
FEED_FORWARD = 512
"""The paper does not give it. With this the model has its "about 4 million" parameters."""

_SCORING_BATCH = 16

Read = Callable[[Ints], torch.Tensor]
"""From tracklet rows to their crops' features, the paper's T^1: (tracklet, crop, feature)."""


class TrackletTransformer(nn.Module):
    def __init__(self, features: int, classes: int) -> None:
        super().__init__()
        self.reduce = nn.Linear(features, WIDTH)
        self.encoder = nn.Sequential(
            *(nn.TransformerEncoderLayer(WIDTH, HEADS, FEED_FORWARD, batch_first=True) for _ in range(ENCODER_LAYERS))
        )
        self.decoder = nn.TransformerDecoderLayer(WIDTH, HEADS, FEED_FORWARD, batch_first=True)
        self.queries = nn.Parameter(torch.randn(QUERIES, WIDTH))
        self.norm = nn.BatchNorm1d(WIDTH)
        self.head = nn.Linear(WIDTH, classes)
        for weights in (*self.encoder.parameters(), *self.decoder.parameters()):
            if weights.dim() > 1:
                nn.init.xavier_uniform_(weights)
        for linear in (self.reduce, self.head):
            nn.init.kaiming_normal_(linear.weight)

    def forward(self, crops: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        """Scores and features of each tracklet's best queries: (tracklet, query, class or feature)."""
        found = self.decoder(self.queries.expand(len(crops), -1, -1), self.encoder(self.reduce(crops)))
        features = self.norm(found.flatten(0, 1)).view_as(found)
        scores = self.head(features)
        best = scores.softmax(dim=2).amax(dim=2).topk(BEST_QUERIES, dim=1).indices[..., None]
        return scores.take_along_dim(best, dim=1), features.take_along_dim(best, dim=1)


def id_loss(scores: torch.Tensor, targets: torch.Tensor) -> torch.Tensor:
    return functional.cross_entropy(scores.flatten(0, 1), targets.repeat_interleave(scores.shape[1]))


def triplet_loss(features: torch.Tensor, targets: torch.Tensor) -> torch.Tensor:
    """Batch-hard with a soft margin: log(1 + exp(farthest of the same class - nearest of another))."""
    distances = (features[:, None] - features).square().sum(dim=2).clamp(min=1e-12).sqrt()
    same = targets[:, None] == targets
    hardest = distances.masked_fill(~same, 0).amax(dim=1) - distances.masked_fill(same, 1e6).amin(dim=1)
    return functional.softplus(hardest).mean()


def train_and_score(
    read: Read,
    tracklets: int,
    examples: Examples,
    settings: Settings,
    backbone: Iterable[nn.Parameter] = (),
    progress: Progress = silently,
) -> tuple[Evidence, list[float]]:
    """Returns the evidence and each epoch's loss. `backbone` has the parameters behind `read` that learn too."""
    rows, classes = examples.training_set
    targets = torch.from_numpy(classes).to(best_device())
    with_triplets = settings.association == "rnmf" if settings.triplet_loss is None else settings.triplet_loss
    with seeded(settings.seed):
        model = TrackletTransformer(read(np.arange(1)).shape[2], examples.players + 1).to(best_device())
        parameters = [*model.parameters(), *backbone]
        optimiser = torch.optim.AdamW(parameters, LEARNING_RATE, weight_decay=WEIGHT_DECAY, fused=True)
        losses = np.zeros(settings.epochs if len(rows) else 0)
        for epoch in range(len(losses)):
            for batch in torch.randperm(len(rows)).split(BATCH):
                scores, features = model(read(rows[batch.numpy()]))
                loss = id_loss(scores, targets[batch])
                if with_triplets:
                    loss = loss + triplet_loss(features.flatten(0, 1), targets[batch].repeat_interleave(BEST_QUERIES))
                optimiser.zero_grad()
                loss.backward()
                optimiser.step()
                losses[epoch] += loss.item() * len(batch) / len(rows)
            progress("Training", epoch + 1, len(losses))

    model.eval()
    with torch.no_grad():
        outputs = [model(read(part)) for part in np.array_split(np.arange(tracklets), 1 + tracklets // _SCORING_BATCH)]
    scores, features = (torch.cat(parts).mean(dim=1).cpu() for parts in zip(*outputs, strict=True))
    log_odds = scores.log_softmax(dim=1).numpy() + np.log(np.float32(examples.players + 1))
    log_odds[:, np.setdiff1d(np.arange(examples.players + 1), classes)] = -np.inf
    return Evidence(log_odds, functional.normalize(features).numpy()), losses.tolist()


@dataclass(frozen=True)
class PaperClassifier:
    """With R_img frozen: it uses the features that preprocessing stored."""

    settings: Settings

    def __call__(self, features: TrackletFeatures, examples: Examples) -> Evidence:
        def read(rows: Ints) -> torch.Tensor:
            stored = features.match.features[features.sampled_crops(rows, CROPS)]
            return torch.from_numpy(stored).to(best_device(), torch.float32)

        return on_any_device(lambda: train_and_score(read, len(features), examples, self.settings)[0])
