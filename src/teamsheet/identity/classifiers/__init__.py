"""From labels to a score for each tracklet and class. Each method is one file, and one line here."""

from collections.abc import Callable

from teamsheet.identity.cast import Cast
from teamsheet.identity.classifiers.nearest import Nearest
from teamsheet.identity.classifiers.paper import Paper
from teamsheet.identity.classifiers.quick import Quick
from teamsheet.identity.evidence import Evidence, Examples
from teamsheet.match import Settings

Classifier = Callable[[Examples], Evidence]
"""Trains on the examples, from scratch, and scores every tracklet."""

CLASSIFIERS: dict[str, Callable[[Cast, Settings], Classifier]] = {"quick": Quick, "paper": Paper, "nearest": Nearest}
