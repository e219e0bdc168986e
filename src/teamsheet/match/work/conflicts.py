"""Labels that somebody should look at again."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

from teamsheet.match.work.answers import answer_title

Reason = Literal["relabelled", "two places", "looks wrong", "outdated"]


@dataclass(frozen=True)
class Conflict:
    """A label, and what speaks against it."""

    tracklet: int
    answer: str
    reason: Reason
    rival: int | None = None
    """The tracklet whose label won, if one did."""
    by: str = ""
    """Who gave the label."""
    rival_answer: str | None = None
    """The answer that won, or else the one that the model prefers."""
    rival_by: str = ""

    def describe(self, titles: Mapping[str, str]) -> str:
        """`titles` are the answers'. A player who has none appears by his id."""
        rival = answer_title(self.rival_answer, titles) if self.rival_answer else "somebody else"
        why = {
            "relabelled": f"it was also labelled {rival}{_by(self.rival_by)}, which counts",
            "two places": f"so was tracklet {self.rival}{_by(self.rival_by)}, which is elsewhere at the same time "
            "and keeps the name",
            "looks wrong": f"the other labels point to {rival}",
            "outdated": "it was accepted in bulk from a prediction that the model had already dropped",
        }
        title = answer_title(self.answer, titles)
        return f"Tracklet {self.tracklet}, labelled {title}{_by(self.by)}: {why[self.reason]}."

    def __str__(self) -> str:
        return self.describe({})


def _by(annotator: str) -> str:
    return f" by {annotator}" if annotator else ""
