"""The baseline classifier: a class scores as its most similar labelled tracklet does."""

import numpy as np

from teamsheet.identity.cast import Cast
from teamsheet.identity.evidence import Evidence, Examples, Likeness
from teamsheet.match import Settings


class Nearest:
    def __init__(self, cast: Cast, settings: Settings) -> None:
        self._looks = cast.looks
        self._likeness = Likeness.of(cast.looks, cast)

    def __call__(self, examples: Examples) -> Evidence:
        rows, classes = examples.lessons
        scores = np.full((len(self._looks), examples.players + 1), -np.inf, np.float32)
        for known in np.unique(classes):
            scores[:, known] = self._likeness((self._looks @ self._looks[rows[classes == known]].T).max(axis=1))
        return Evidence(scores, self._looks)
