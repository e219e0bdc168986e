"""A user's own parts for the loop. They are given to each command, and never stored in a match folder."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from numpy.typing import ArrayLike

from teamsheet.base.arrays import Floats, Picture
from teamsheet.base.errors import TeamsheetError

Embed = Callable[[list[Picture]], ArrayLike]
Classify = Callable[[Floats, list[str], Floats], Mapping[str, ArrayLike]]
Choose = Callable[[Any], Iterable[int]]


@dataclass(frozen=True, eq=False)
class Plugins:
    embeddings: Embed | Floats | None = None
    """A function from RGB crops to one row each, or the array that `Match.embed` made with such a function."""
    classifier: Classify | None = None
    """Takes the labelled tracklets' embeddings, their answers, and all tracklets' embeddings. It returns, for each
    answer that it knows, its chance for each of all the tracklets."""
    questions: Choose | None = None
    """Takes the Loop, and returns tracklet ids, the best question first."""

    def __post_init__(self) -> None:
        for name in ("classifier", "questions"):
            if getattr(self, name) is not None and not callable(getattr(self, name)):
                raise TeamsheetError(f"The plug-in `{name}` must be a function.")

    @property
    def changes_names(self) -> bool:
        return self.embeddings is not None or self.classifier is not None


NO_PLUGINS = Plugins()
