"""The default classifier: a Transformer whose encoder is trained once, and whose output layer is refit on each label.

The encoder has only ever seen one person within one shot. The output layer has a weight vector for each person, and
learns what stays the same across shots from the labels, the numbers that were read and the matches so far.
"""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from teamsheet.base.arrays import Bools, Floats, Ints, spread, unit
from teamsheet.identity.encoder import TrainedEncoder
from teamsheet.identity.evidence import CosineCalibration, Evidence, Examples
from teamsheet.identity.features import TrackletFeatures
from teamsheet.match import Settings

# These were set by hand on the tuning clips. `python -m benchmarks.cuts training` shows what the layer gains.
RIDGE = 1.0
"""The penalty on the layer's squared weights, in clear examples."""
FEATURE_WEIGHT = 2.0
"""The layer sees a tracklet's mean features too, at this length, beside the encoder's unit vector."""
MOST_EXAMPLES = 1500
"""Of the groups without a label, the layer is trained on this many, which bounds its time on a whole match."""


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
        return Evidence(scores, embeddings, self._output_layer)

    def _output_layer(self, shares: sparse.csr_array, weights: Floats, is_known: Bools) -> OutputLayer:
        inputs = np.hstack([unit(shares @ self._embeddings), FEATURE_WEIGHT * unit(shares @ self._features.means)])
        return OutputLayer.of(unit(inputs), weights, is_known)


@dataclass(frozen=True, eq=False)
class OutputLayer:
    """Weighted ridge regression from each group's features to its people. The costly part needs no targets."""

    inputs: Floats
    examples: Ints
    solution: Floats
    """(feature, example): times the examples' targets, it gives the layer's weights."""
    leverages: Floats
    """For each example, the share of its own output that comes from its own target."""

    @classmethod
    def of(cls, inputs: Floats, weights: Floats, is_known: Bools) -> OutputLayer:
        """`is_known` are the groups that a label or a number names."""
        usable = np.flatnonzero(weights)
        sample = usable[spread(len(usable), min(len(usable), MOST_EXAMPLES))]
        known = np.flatnonzero(is_known)
        examples = np.union1d(sample, known[np.argsort(-weights[known])[:MOST_EXAMPLES]])
        own = inputs[examples]
        weighted = own.T * weights[examples].astype(np.float32)
        solution = np.linalg.inv(weighted @ own + RIDGE * np.eye(own.shape[1], dtype=np.float32)) @ weighted
        return cls(inputs, examples, solution, np.einsum("ef,fe->e", own, solution))

    def __call__(self, targets: Floats) -> Floats:
        """Train on (group, person) chances, and score every group.

        An example is scored as if it had been left out of the training, so a wrong match cannot confirm itself.
        """
        own, leverages = targets[self.examples].astype(np.float32), self.leverages[:, None]
        scores: Floats = self.inputs @ (self.solution @ own)
        scores[self.examples] = (scores[self.examples] - leverages * own) / (1 - leverages)
        return scores
