"""The default classifier. Each label retrains the Transformer's queries and head; its encoder is trained only once."""

import numpy as np
import torch
from torch.nn import functional

from teamsheet.identity.encoder import Tokens, TrainedEncoder, attend
from teamsheet.identity.evidence import CosineCalibration, Evidence, Examples
from teamsheet.identity.features import TrackletFeatures
from teamsheet.match import Settings

# These were set by hand on the benchmark clips.
STEPS = 12
"""Few are needed, since each class's row of the head starts as the mean of its examples."""
HEAD_LEARNING_RATE, QUERY_LEARNING_RATE = 0.3, 0.03


class QuickClassifier:
    def __init__(self, features: TrackletFeatures, settings: Settings) -> None:
        self._encoder = TrainedEncoder.of(features, settings.seed)
        self._encode(features)

    def __call__(self, features: TrackletFeatures, examples: Examples) -> Evidence:
        if features is not self._features:  # a tracklet has been split, or a split undone
            self._encode(features)
        rows, classes = examples.training_set
        known, targets = np.unique(classes, return_inverse=True)
        queries, head = self._train(torch.from_numpy(rows), torch.from_numpy(targets), len(known))
        embeddings = attend(queries, self._tokens)
        scores = np.full((len(embeddings), examples.players + 1), -np.inf, np.float32)
        scores[:, known] = self._calibration((embeddings @ head.T).numpy())
        return Evidence(scores, embeddings.numpy())

    def _encode(self, features: TrackletFeatures) -> None:
        self._features, self._tokens = features, self._encoder.tokens(features)
        self._calibration = CosineCalibration.of(attend(self._encoder.queries, self._tokens).numpy(), features)

    @torch.enable_grad()
    def _train(self, rows: torch.Tensor, targets: torch.Tensor, classes: int) -> tuple[torch.Tensor, torch.Tensor]:
        tokens = Tokens(self._tokens.values[rows], self._tokens.log_weights[rows])
        queries, weights = self._encoder.queries, torch.from_numpy(self._features.weights)[rows]
        head = torch.zeros(classes, tokens.values.shape[2])
        head = functional.normalize(head.index_add(0, targets, attend(queries, tokens) * weights[:, None]))
        for _ in range(STEPS if classes else 0):
            queries, head = queries.clone().requires_grad_(), head.requires_grad_()
            cosines = attend(queries, tokens) @ functional.normalize(head).T
            # One more class, at even odds, stands for everybody who has no label yet.
            logits = functional.pad(self._calibration.slope * (cosines - self._calibration.threshold), (0, 1))
            losses = functional.cross_entropy(logits, targets, reduction="none")
            to_queries, to_head = torch.autograd.grad(losses @ weights / weights.sum(), [queries, head])
            queries = queries.detach() - QUERY_LEARNING_RATE * to_queries
            head = functional.normalize(head.detach() - HEAD_LEARNING_RATE * to_head)
        return queries, head
