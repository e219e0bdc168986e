"""The Transformer's encoder, which learns to tell this match's people apart before any label.

It is trained with a contrastive loss on two facts that need no label: the crops of one tracklet show one person, and
tracklets that are on screen together show different people.
"""

import hashlib
from contextlib import suppress
from dataclasses import dataclass
from functools import partial

import numpy as np
import safetensors.torch
import torch
from torch import nn
from torch.nn import functional

from teamsheet.base.arrays import Bools, Floats, Ints, spread, unit
from teamsheet.base.files import write_bytes
from teamsheet.identity.features import TrackletFeatures
from teamsheet.match import layout
from teamsheet.match.storage.migration import FORMAT_VERSION
from teamsheet.runtime.seeding import seeded

WIDTH = 128
"""As in the paper. The other constants were set by hand on the benchmark clips and the simulated match."""
HEADS = 4
QUERIES = 4
TOKENS = 12
"""How many crops stand for a tracklet."""
_INPUT_LENGTH = 16
"""Features are scaled to this length, so that each of their few hundred numbers is about 1."""
_QUERY_SPREAD = 0.01
"""The queries start near 0, where attention is a plain mean."""
_AXES_SAMPLES, _SINGLE_CROP_WEIGHT = 1000, 0.3
"""The first projection is fitted on this many tracklet means, and on as many single crops at this weight."""
_CROPS_A_SAMPLE = 4
"""Training compares two random samples of this many crops from each tracklet."""
_MOST_CROPS_COUNTED = 20
"""A tracklet weighs in the loss as the square root of its number of crops, up to this many."""
_TEMPERATURE = 0.15
_LEARNING_RATE, _DECAY_SPEED = 2e-3, 3
"""The rate falls to 0 over the last third of the steps."""
_STEPS, _TRACKLETS_A_STEP = (100, 1500), 8
"""The fewest and the most training steps. In between, there is one step for this many tracklets."""
_HASHED_CROPS = 2000
"""The features of this many crops name the cached encoder, so that other features get one of their own."""
_MOMENTS, _BATCH = 12, 256
"""A batch is the people on screen at this many random moments, up to this many tracklets."""


class _Encoder(nn.Module):
    def __init__(self, inputs: int) -> None:
        super().__init__()
        self.reduce = nn.Linear(inputs, WIDTH)
        self.layer = nn.TransformerEncoderLayer(WIDTH, HEADS, 2 * WIDTH, 0.0, "gelu", batch_first=True, norm_first=True)
        self.queries = nn.Parameter(_QUERY_SPREAD * torch.randn(QUERIES, WIDTH))

    @torch.no_grad()
    def start_from(self, sample: torch.Tensor) -> None:
        """Start as a projection on the sample's principal axes, so that little training is needed."""
        axes = torch.linalg.svd(sample, full_matrices=False).Vh[:WIDTH]
        for weights in (*self.reduce.parameters(), self.layer.self_attn.out_proj.weight, self.layer.linear2.weight):
            weights.zero_()
        self.reduce.weight[: len(axes)] = axes

    def forward(self, crops: torch.Tensor, log_weights: torch.Tensor) -> torch.Tensor:
        """Each query attends to a tracklet's tokens, and the mean of the results is scaled to length one.

        `log_weights` says what each crop counts for before any attention.
        """
        tokens = self.layer(self.reduce(crops))
        attention = (tokens @ self.queries.T + log_weights[..., None]).softmax(dim=1).mean(dim=2)
        return functional.normalize((attention[:, None] @ tokens)[:, 0])


@dataclass(frozen=True, eq=False)
class TrainedEncoder:
    _network: _Encoder
    _whole_embeddings: Floats
    """Of the tracklets from before any split."""

    @classmethod
    def of(cls, whole: TrackletFeatures, seed: int) -> TrainedEncoder:
        """From the match folder's cache, or else trained now. It never depends on labels."""
        sample = whole.match.features[spread(len(whole.match.crops.frames), _HASHED_CROPS)]
        digest = hashlib.sha256(sample.tobytes()).hexdigest()[:12]
        path = whole.match.computed / layout.CACHE / f"encoder-{FORMAT_VERSION}-{seed}-{digest}.safetensors"
        with seeded(seed):
            network = _Encoder(whole.match.features[:1].shape[1])
            if path.exists():
                network.load_state_dict(safetensors.torch.load_file(path))
            else:
                _train(network, whole, np.random.default_rng(seed))
                with suppress(OSError):  # a read-only folder works too, only slower
                    path.parent.mkdir(exist_ok=True)
                    write_bytes(path, safetensors.torch.save(network.state_dict()))
        return cls(network.eval(), _encode(network, whole, np.arange(len(whole))))

    def embeddings(self, features: TrackletFeatures) -> Floats:
        return features.with_parts(self._whole_embeddings, partial(_encode, self._network, features))


@torch.no_grad()
def _encode(network: _Encoder, features: TrackletFeatures, rows: Ints) -> Floats:
    batches = np.array_split(rows, 1 + len(rows) // _BATCH)
    return torch.cat([_embed(network, features, own, features.sampled_crops(own, TOKENS)) for own in batches]).numpy()


def _embed(network: _Encoder, features: TrackletFeatures, rows: Ints, crops: Ints) -> torch.Tensor:
    """`crops` is (tracklet, sampled crop)."""
    inputs = _INPUT_LENGTH * functional.normalize(torch.from_numpy(features.crop_features(rows, crops)), dim=-1)
    embeddings: torch.Tensor = network(inputs, torch.from_numpy(np.log(features.crop_weights[crops])))
    return embeddings


def _train(network: _Encoder, features: TrackletFeatures, random: np.random.Generator) -> None:
    crops = features.match.crops
    network.start_from(torch.from_numpy(_sample_for_axes(features)))
    optimiser = torch.optim.AdamW(network.parameters(), _LEARNING_RATE, fused=True)
    usable = np.flatnonzero((crops.counts >= 2) & ~features.spectators)
    steps = int(np.clip(len(usable) // _TRACKLETS_A_STEP, *_STEPS)) if len(usable) > 1 else 0
    for step in range(steps):
        optimiser.param_groups[0]["lr"] = _LEARNING_RATE * min(1, _DECAY_SPEED * (1 - step / steps))
        rows = usable if len(usable) <= _BATCH else _on_screen_at_random(features, usable, random)
        comparable = _are_together(features, rows) | np.eye(len(rows), dtype=bool)
        twice = np.tile(rows, 2)[:, None]
        picked = crops.offsets[twice] + random.integers(crops.counts[twice], size=(len(twice), _CROPS_A_SAMPLE))
        one, two = _embed(network, features, twice[:, 0], picked).chunk(2)
        logits = (one @ two.T / _TEMPERATURE).masked_fill(torch.from_numpy(~comparable), -1e4)
        weights = torch.from_numpy(np.minimum(crops.counts[rows], _MOST_CROPS_COUNTED)).sqrt()
        loss = -(logits.log_softmax(0) + logits.log_softmax(1)).diagonal() @ weights / weights.sum()
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()


def _sample_for_axes(features: TrackletFeatures) -> Floats:
    match, some = features.match, np.unique(spread(len(features), _AXES_SAMPLES))
    crops = spread(len(match.crops.frames), _AXES_SAMPLES)
    singles = unit(features.crop_features(match.crops.rows[crops], crops[:, None])[:, 0])
    single_weight = _SINGLE_CROP_WEIGHT * (len(some) / _AXES_SAMPLES) ** 0.5
    return np.concatenate([features.means[some] * features.weights[some, None], single_weight * singles])


def _are_together(features: TrackletFeatures, rows: Ints) -> Bools:
    first, last = features.match.tracklets.first[rows], features.match.tracklets.last[rows]
    together: Bools = (first[:, None] < last) & (last[:, None] > first)
    return together


def _on_screen_at_random(features: TrackletFeatures, usable: Ints, random: np.random.Generator) -> Ints:
    """Everybody who is on screen at a few moments, since it is those who are known to be different people."""
    first, last = features.match.tracklets.first[usable], features.match.tracklets.last[usable]
    moments = random.choice((first + last) // 2, _MOMENTS)[:, None]
    return np.unique(usable[((first <= moments) & (last >= moments)).nonzero()[1][:_BATCH]])
