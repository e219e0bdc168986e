"""From labels to a score for each tracklet and class. Each method is one file, and one line here."""

from collections.abc import Callable

from teamsheet.identity.classifiers.nearest import classify_by_nearest
from teamsheet.identity.classifiers.paper import PaperClassifier
from teamsheet.identity.classifiers.quick import QuickClassifier
from teamsheet.identity.evidence import Evidence, Examples
from teamsheet.identity.features import TrackletFeatures
from teamsheet.match import Settings

Classifier = Callable[[TrackletFeatures, Examples], Evidence]
"""Trains on the examples and scores every tracklet. Its result must not depend on earlier calls."""

CLASSIFIERS: dict[str, Callable[[TrackletFeatures, Settings], Classifier]] = {
    "quick": QuickClassifier,
    "paper": lambda features, settings: PaperClassifier(settings),
    "nearest": lambda features, settings: classify_by_nearest,
}
"""Each makes a classifier, once for a match. It is given the features from before any split."""
