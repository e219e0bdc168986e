"""The Transformer's encoder, which learns this match's people before any label.

Two facts come free: the crops of one tracklet show one person, and tracklets that are on screen together
show different people. A contrastive loss on just these gathers each person's tracklets in one place.
"""

from contextlib import suppress
from dataclasses import dataclass
from functools import partial

import numpy as np
import safetensors.torch
import torch
from torch import nn
from torch.nn import functional

from teamsheet.identity.cast import Cast
from teamsheet.identity.seeding import seeded
from teamsheet.match import layout
from teamsheet.match.arrays import Bools, Floats, Ints, spread, unit
from teamsheet.match.files import atomic

WIDTH = 128
QUERIES = 4
TOKENS = 12
"""Crops that stand for a tracklet."""
_VIEW = 4
"""Crops in each of the two views of a tracklet that training compares."""
_TEMPERATURE = 0.15
_LEARNING_RATE = 2e-3
_STEPS = (100, 1500)
"""For a clip, and at most."""
_FAR_APART_SECONDS = 60
_MOMENTS, _BATCH = 12, 256


@dataclass(frozen=True, eq=False)
class Encoded:
    """What the encoder made of each tracklet."""

    tokens: torch.Tensor
    """(tracklet, sampled crop, width)"""
    trust: torch.Tensor
    """(tracklet, sampled crop): the log of each crop's weight before any attention."""
    queries: torch.Tensor

    @classmethod
    def of(cls, cast: Cast, seed: int) -> "Encoded":
        if cls not in cast.kept:
            unsplit = cast.unsplit or cast
            encoder = _trained(unsplit, seed)
            cast.kept[cls] = encoder, _encode(encoder, unsplit, np.arange(len(unsplit)))
        encoder, tokens = cast.kept[cls]
        if cast.unsplit is not None:
            tokens = cast.extend(tokens, partial(_encode, encoder, cast))
        trust = np.log(cast.crop_weights[cast.sampled_crops(np.arange(len(cast)), TOKENS)])
        return cls(torch.from_numpy(tokens), torch.from_numpy(trust), encoder.queries.detach())


@torch.no_grad()
def _encode(encoder: "_Encoder", cast: Cast, rows: Ints) -> Floats:
    crops = cast.sampled_crops(rows, TOKENS)
    tokens = np.empty((*crops.shape, WIDTH), np.float32)
    for start in range(0, len(rows), _BATCH):
        tokens[start : start + _BATCH] = encoder(_read(cast, crops[start : start + _BATCH])[0]).numpy()
    return tokens


def _trained(cast: Cast, seed: int) -> "_Encoder":
    """From the match folder's cache, or else trained now. It never depends on labels."""
    path = cast.match.folder / layout.CACHE / f"encoder-{seed}.safetensors"
    with seeded(seed):
        encoder = _Encoder(cast.match.features[:1].shape[1])
        if path.exists():
            encoder.load_state_dict(safetensors.torch.load_file(path))
        else:
            _train(encoder, cast, np.random.default_rng(seed))
            with suppress(OSError):  # a read-only folder works too, only slower
                path.parent.mkdir(exist_ok=True)
                with atomic(path) as scratch:
                    scratch.write_bytes(safetensors.torch.save(encoder.state_dict()))
    return encoder.eval()


def attend(queries: torch.Tensor, tokens: torch.Tensor, trust: torch.Tensor) -> torch.Tensor:
    """The decoder: each query attends to a tracklet's tokens, and their findings make one unit vector."""
    attention = (tokens @ queries.T + trust[..., None]).softmax(dim=1).mean(dim=2)
    return functional.normalize((attention[:, None] @ tokens)[:, 0])


class _Encoder(nn.Module):
    def __init__(self, features: int) -> None:
        super().__init__()
        self.reduce = nn.Linear(features, WIDTH)
        self.layer = nn.TransformerEncoderLayer(WIDTH, 4, 2 * WIDTH, 0.0, "gelu", batch_first=True, norm_first=True)
        self.queries = nn.Parameter(0.01 * torch.randn(QUERIES, WIDTH))

    @torch.no_grad()
    def start_from(self, sample: torch.Tensor) -> None:
        """Become a projection on the sample's principal axes, so that little training is needed."""
        axes = torch.linalg.svd(sample, full_matrices=False).Vh[:WIDTH]
        for weights in (*self.reduce.parameters(), self.layer.self_attn.out_proj.weight, self.layer.linear2.weight):
            weights.zero_()
        self.reduce.weight[: len(axes)] = axes

    def forward(self, crops: torch.Tensor) -> torch.Tensor:
        tokens: torch.Tensor = self.layer(self.reduce(crops))
        return tokens


def _read(cast: Cast, crops: Ints) -> tuple[torch.Tensor, torch.Tensor]:
    features = torch.from_numpy(cast.match.features[crops]).float()
    return 16 * functional.normalize(features, dim=-1), torch.from_numpy(np.log(cast.crop_weights[crops]))


def _train(encoder: _Encoder, cast: Cast, random: np.random.Generator) -> None:
    crops = cast.match.crops
    some = np.unique(spread(len(cast), 1000))
    means = cast.looks[some] * cast.weights[some, None]
    singles = unit(cast.match.features[spread(len(crops.frames), 1000)].astype(np.float32))
    encoder.start_from(torch.from_numpy(np.concatenate([means, 0.3 * (len(some) / 1000) ** 0.5 * singles])))
    optimiser = torch.optim.AdamW(encoder.parameters(), _LEARNING_RATE, fused=True)
    usable = np.flatnonzero(crops.counts >= 2)
    steps = int(np.clip(len(usable) // 8, *_STEPS)) if len(usable) > 1 else 0
    cosines = cast.cosines_of_different_people(cast.looks)
    team_mates = float(np.quantile(cosines, 0.75)) if len(cosines) else -1
    for step in range(steps):
        optimiser.param_groups[0]["lr"] = _LEARNING_RATE * min(1, 3 * (1 - step / steps))
        rows = usable if len(usable) <= _BATCH else _on_screen_at_random(cast, usable, random)
        comparable = _are_different(cast, rows, team_mates) | np.eye(len(rows), dtype=bool)
        twice = np.tile(rows, 2)[:, None]
        picked = crops.offsets[twice] + random.integers(crops.counts[twice], size=(len(twice), _VIEW))
        features, trust = _read(cast, picked)
        one, two = attend(encoder.queries, encoder(features), trust).chunk(2)
        logits = (one @ two.T / _TEMPERATURE).masked_fill(torch.from_numpy(~comparable), -1e4)
        weights = torch.from_numpy(np.minimum(crops.counts[rows], 20)).sqrt()
        loss = -(logits.log_softmax(0) + logits.log_softmax(1)).diagonal() @ weights / weights.sum()
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()


def _are_different(cast: Cast, rows: Ints, team_mates: float) -> Bools:
    """The pairs that are taken for two people. `team_mates` is the usual cosine between two team-mates' looks.

    A substitute never shares the screen with the player he replaces, and nothing else would keep the two apart.
    So clear views that are far apart in time count too, if they are less alike than team-mates are.
    """
    first, last = cast.match.tracklets.first[rows], cast.match.tracklets.last[rows]
    clear, looks = cast.weights[rows] > 0.6, cast.looks[rows]
    apart = np.abs(first[:, None] - first) > _FAR_APART_SECONDS * cast.match.manifest.fps
    together: Bools = (first[:, None] < last) & (last[:, None] > first)
    unlike: Bools = apart & clear & clear[:, None] & (looks @ looks.T < team_mates)
    return together | unlike


def _on_screen_at_random(cast: Cast, usable: Ints, random: np.random.Generator) -> Ints:
    """Everybody who is on screen at a few moments, since only those can be compared."""
    first, last = cast.match.tracklets.first[usable], cast.match.tracklets.last[usable]
    moments = random.choice((first + last) // 2, _MOMENTS)[:, None]
    return np.unique(usable[((first <= moments) & (last >= moments)).nonzero()[1][:_BATCH]])
