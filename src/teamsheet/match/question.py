"""What the model can tell the annotator about a tracklet that it asks about."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Question:
    tracklet: int
    run: list[int]
    """The other tracklets that very probably show the same person, just before or after."""
    candidates: dict[str, float]
    """The chance of each player who has been found and could be him, the likeliest first."""
    newcomer: float
    """The chance that he is a player who has not been found yet."""
    number: str
    """What was read on his shirt, if anything."""
