"""The default classifier: the Transformer's queries and head, retrained over its cached encoder."""

import numpy as np
import torch
from torch.nn import functional

from teamsheet.identity.cast import Cast
from teamsheet.identity.encoder import Encoded, attend
from teamsheet.identity.evidence import Evidence, Examples, Likeness
from teamsheet.match import Settings

STEPS = 12
LEARNING_RATE = 0.3


class Quick:
    def __init__(self, cast: Cast, settings: Settings) -> None:
        encoded = Encoded.of(cast, settings.seed)
        self._tokens, self._trust = encoded.tokens, encoded.trust
        self._queries = encoded.queries
        self._weights = torch.from_numpy(cast.weights)
        self._likeness = Likeness.of(attend(self._queries, self._tokens, self._trust).numpy(), cast)

    def __call__(self, examples: Examples) -> Evidence:
        rows, classes = examples.lessons
        known, targets = np.unique(classes, return_inverse=True)
        queries, head = self._train(torch.from_numpy(rows), torch.from_numpy(targets), len(known))
        features = attend(queries, self._tokens, self._trust)
        scores = np.full((len(features), examples.players + 1), -np.inf, np.float32)
        scores[:, known] = self._likeness((features @ head.T).numpy())
        return Evidence(scores, features.numpy())

    @torch.enable_grad()
    def _train(self, rows: torch.Tensor, targets: torch.Tensor, classes: int) -> tuple[torch.Tensor, torch.Tensor]:
        """Each class's row of the head starts as the mean of its examples, so a few steps are enough."""
        tokens, trust, queries = self._tokens[rows], self._trust[rows], self._queries
        weights = self._weights[rows]
        head = torch.zeros(classes, tokens.shape[2])
        head = functional.normalize(head.index_add(0, targets, attend(queries, tokens, trust) * weights[:, None]))
        for _ in range(STEPS if classes else 0):
            queries, head = queries.clone().requires_grad_(), head.requires_grad_()
            cosines = attend(queries, tokens, trust) @ functional.normalize(head).T
            # One more class, at even odds, stands for everybody who has no label yet.
            logits = functional.pad(self._likeness.slope * (cosines - self._likeness.threshold), (0, 1))
            losses = functional.cross_entropy(logits, targets, reduction="none")
            to_queries, to_head = torch.autograd.grad(losses @ weights / weights.sum(), [queries, head])
            queries = queries.detach() - 0.1 * LEARNING_RATE * to_queries
            head = functional.normalize(head.detach() - LEARNING_RATE * to_head)
        return queries, head
