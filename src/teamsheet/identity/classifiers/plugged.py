"""A user's own classifier. Its chances are used as they are, except that nobody may be in two places."""

from dataclasses import dataclass

import numpy as np
from scipy.special import softmax

from teamsheet.base.errors import TeamsheetError
from teamsheet.identity.association.iterative import associate_iteratively
from teamsheet.identity.evidence import Belief, Evidence, Examples
from teamsheet.identity.features import TrackletFeatures
from teamsheet.match import OTHER
from teamsheet.match.plugins import Classify

_ROUNDING = 1e-3
"""A tracklet's chances may add up to this much over 1."""
_LEAST_LEFT_OVER = 1e-6


@dataclass(frozen=True)
class PluggedClassifier:
    classify: Classify

    def __call__(self, features: TrackletFeatures, examples: Examples) -> Evidence:
        """It is not called before there is a label."""
        answers, (rows, classes), means = [*examples.roster.ids, OTHER], examples.training_set, features.means
        chances = np.zeros((len(features), len(answers)), np.float32)
        given = self.classify(means[rows], [answers[at] for at in classes], means.copy()) if len(rows) else {}
        try:
            for answer, column in given.items():
                chances[:, answers.index(answer)] = column
        except (AttributeError, TypeError, ValueError) as error:
            raise TeamsheetError(
                f"The classifier must return a dict from some of {', '.join(answers)} to {len(features)} chances each."
            ) from error
        left_over = 1 - chances.sum(axis=1, keepdims=True)
        if not ((chances >= 0).all() and (left_over >= -_ROUNDING).all()):
            raise TeamsheetError(
                "The classifier's chances must be from 0 to 1, and add up to at most 1 for a tracklet."
            )
        with np.errstate(divide="ignore"):
            return Evidence(np.log(chances / np.maximum(left_over, _LEAST_LEFT_OVER)), means)


def associate_as_given(features: TrackletFeatures, evidence: Evidence, examples: Examples) -> Belief:
    """The paper's iterative association, but each tracklet keeps its lesser chances too."""
    chances = softmax(np.pad(evidence.scores, ((0, 0), (0, 1))), axis=1)[:, :-1]
    chosen = associate_iteratively(features, evidence, examples).chances
    is_lesser = chances < chosen.max(axis=1, keepdims=True)
    is_lesser[examples.rows] = False
    return Belief(np.where(is_lesser, chances, chosen))
