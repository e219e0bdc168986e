"""The default classifier: a Transformer whose encoder is trained once, and whose decoder is retrained on each label.

The encoder has only ever seen one person within one shot. The decoder's output layer learns what stays the same across
shots, from the labels, the numbers that were read and the matches that are sure.
"""

import numpy as np
import torch
from scipy import sparse
from torch.nn import functional

from teamsheet.base.arrays import Floats, spread, unit
from teamsheet.identity.encoder import TrainedEncoder
from teamsheet.identity.evidence import MAX_TRAINING_EXAMPLES, CosineCalibration, Evidence, Examples
from teamsheet.identity.features import TrackletFeatures
from teamsheet.match import Settings

# These were set by hand. `python -m benchmarks.cuts training` shows what the steps gain.
STEPS, LEARNING_RATE, MOMENTUM = 8, 4.0, 0.5
TEMPERATURE = 0.2
FEATURE_WEIGHT = 1.5
"""The output layer sees a tracklet's mean features too, at this length, beside the encoder's unit vector."""


class QuickClassifier:
    def __init__(self, features: TrackletFeatures, settings: Settings) -> None:
        self._encoder = TrainedEncoder.of(features, settings.seed)
        self._features, self._embeddings = features, self._encoder.embeddings(features)

    def __call__(self, features: TrackletFeatures, examples: Examples) -> Evidence:
        """A class scores by the mean of its labelled tracklets."""
        if features is not self._features:  # a tracklet has been split, or a split undone
            self._features, self._embeddings = features, self._encoder.embeddings(features)
        (rows, classes), embeddings = examples.training_set, self._embeddings
        known = np.unique(classes)
        members = (known[:, None] == classes) * features.weights[rows]
        looks = CosineCalibration.of(embeddings, features)(embeddings @ unit(members @ embeddings[rows]).T)
        scores = np.full((len(embeddings), examples.players + 1), -np.inf, np.float32)
        scores[:, known] = looks + features.view_model.kit_log_odds(members @ features.kits[rows], features.kits).T
        return Evidence(scores, embeddings, self._retrain)

    def _retrain(self, shares: sparse.csr_array, people: Floats) -> Floats:
        embeddings = unit(shares @ self._embeddings)
        people = people[:, np.count_nonzero(people, axis=0) > 1]
        rows = np.flatnonzero(people.any(axis=1))
        if not (len(rows) and STEPS):
            return embeddings
        inputs = np.hstack([embeddings, FEATURE_WEIGHT * unit(shares @ self._features.means)])
        rows = rows[np.unique(spread(len(rows), MAX_TRAINING_EXAMPLES))]
        layer = _train_output_layer(*map(torch.from_numpy, (inputs[rows], embeddings[rows], people[rows])))
        return unit(embeddings + inputs @ layer.numpy())


@torch.enable_grad()
def _train_output_layer(inputs: torch.Tensor, embeddings: torch.Tensor, people: torch.Tensor) -> torch.Tensor:
    """A residual layer that starts at zero. Each example must pick its own person by that person's other examples."""
    layer = velocity = torch.zeros(inputs.shape[1], embeddings.shape[1])
    weights, targets = people.max(dim=1)
    for _ in range(STEPS):
        layer = layer.clone().requires_grad_()
        outputs = functional.normalize(embeddings + inputs @ layer)
        sums = people.T @ outputs
        dots = outputs @ sums.T
        rest = ((sums**2).sum(dim=1) - 2 * people * dots + people**2).clamp(min=1e-4).sqrt()
        losses = functional.cross_entropy((dots - people) / rest / TEMPERATURE, targets, reduction="none")
        (gradient,) = torch.autograd.grad(losses @ weights / weights.sum(), layer)
        velocity = MOMENTUM * velocity + gradient
        layer = layer.detach() - LEARNING_RATE * velocity
    return layer
