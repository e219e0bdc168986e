"""Who each tracklet is thought to be, given the labels."""

import io
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from enum import IntEnum
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from pydantic import BaseModel

from teamsheet.base.arrays import Bools, Floats, Ints, Strings
from teamsheet.base.errors import TeamsheetError
from teamsheet.base.files import atomic
from teamsheet.match.computed.tracklets import Crops
from teamsheet.match.work.answers import NOT_PLAYERS
from teamsheet.match.work.conflicts import Conflict

SURE_CONFIDENCE = 0.8
"""A name with a lower confidence is shown as doubtful, and does not rule anybody out on the screen. Set by hand."""


class Source(IntEnum):
    """Where a box's name came from."""

    LABELLED = 0
    ACCEPTED = 1
    PREDICTED = 2
    INTERPOLATED = 3


class Prediction(NamedTuple):
    name: str | None
    """A roster id, OTHER, MIXED or SEVERAL if it is labelled so, or None if the evidence is too poor."""
    confidence: float
    """The chance that the best guess is right."""


class Chances(NamedTuple):
    """Each tracklet's chance of being each player."""

    tracklets: Ints
    answers: tuple[str, ...]
    """The roster's ids, and then OTHER."""
    values: Floats
    """(tracklet, answer). What a row lacks of 1 is the chance of a player who has not been found yet."""


class Summary(BaseModel, frozen=True):
    digest: str
    """A hash of the labels and the roster that this naming was computed from."""
    estimate: float
    """The share of the roster's tracked time that is thought to be named right."""
    player_estimates: dict[str, float]
    conflicts: list[Conflict]

    def reviews(self, titles: Mapping[str, str]) -> dict[int, str]:
        """What is wrong with each tracklet that is to be reviewed. `titles` are the answers'."""
        lines = defaultdict(list)
        for conflict in self.conflicts:
            lines[conflict.tracklet].append(conflict.describe(titles))
        return {tracklet: " ".join(own) for tracklet, own in lines.items()}


@dataclass(frozen=True, eq=False)
class Naming:
    """The predicted identities. Each array has one row for each tracklet."""

    ids: Ints
    """The match's tracklets, and the parts of those that the labels have split."""
    guesses: Strings
    """The likeliest answer, however unlikely."""
    confidences: Floats
    named: Bools
    """Whether the guess is good enough to be the tracklet's name."""
    ranks: Ints
    """0 for a prediction, and from 1 up for labelled tracklets. Where two tracklets with the same name share frames,
    the one with the higher rank gets those frames."""
    accepted: Bools
    """Whether its label is from a bulk accept. Its confidence is then the model's, and not 1."""
    summary: Summary

    def prediction(self, tracklet: int) -> Prediction:
        rows = np.flatnonzero(self.ids == tracklet)
        if not len(rows):
            raise TeamsheetError(f"This match has no tracklet {tracklet!r}.")
        return self.at(int(rows[0]))

    def at(self, row: int) -> Prediction:
        return Prediction(str(self.guesses[row]) if self.named[row] else None, float(self.confidences[row]))

    @property
    def sources(self) -> Ints:
        return np.select([self.accepted, self.ranks > 0], [Source.ACCEPTED, Source.LABELLED], Source.PREDICTED)

    @property
    def sure(self) -> Bools:
        """The tracklets that are named as a player with little doubt."""
        sure: Bools = self.named & (self.confidences >= SURE_CONFIDENCE) & ~np.isin(self.guesses, NOT_PLAYERS)
        return sure

    def hidden(self, crops: Crops) -> Bools:
        """The spectators: those who stay off the field, unless a label or the model names them as a player."""
        is_player = self.named & ~np.isin(self.guesses, NOT_PLAYERS)
        hidden: Bools = crops.spectators & ~is_player
        return hidden

    def save(self, path: Path) -> None:
        arrays: dict[str, Any] = vars(self) | {"summary": self.summary.model_dump_json()}
        with atomic(path) as scratch:
            np.savez(scratch, **arrays)

    @classmethod
    def load(cls, contents: bytes) -> Naming:
        with np.load(io.BytesIO(contents), allow_pickle=False) as stored:
            arrays = dict(stored)
        return cls(summary=Summary.model_validate_json(str(arrays.pop("summary"))), **arrays)
