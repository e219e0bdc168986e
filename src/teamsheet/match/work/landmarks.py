"""What the user says about the pitch: its markings, and where some of them are on some frames."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

Place = tuple[float, float]
"""Metres from the centre of the pitch."""


@dataclass(frozen=True)
class Pitch:
    """It is stored whole in the history, so that a match needs no file beside it."""

    name: str
    length: float
    width: float
    lines: tuple[tuple[Place, ...], ...]
    """The painted markings. An arc is many short pieces."""
    landmarks: tuple[tuple[str, Place], ...]
    """The names and places of the points that can be clicked."""
    sprint_speed: float
    """In metres a second."""

    def __str__(self) -> str:
        return f"{self.name}, {self.length:g} x {self.width:g} m"

    def placed(self, landmarks: Iterable[Landmark]) -> tuple[Landmark, ...]:
        """Each named one gets its place on this pitch, or is left out if there is none of that name."""
        places = dict(self.landmarks)
        return tuple(replace(x, place=places.get(x.name, x.place)) for x in landmarks if not x.name or x.name in places)


@dataclass(frozen=True)
class Landmark:
    """A point of the pitch on one frame."""

    frame: int
    pixel: tuple[float, float]
    place: Place
    name: str = ""
    """Empty if it is from a file. One that was clicked moves with its name when the pitch's size changes."""
