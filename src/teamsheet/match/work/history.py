"""The user's work as an append-only list of steps, from which the labels and the roster are derived."""

import os
import time
from collections.abc import Iterable
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, Field, ValidationError

from teamsheet.base.errors import TeamsheetError
from teamsheet.base.files import new_token
from teamsheet.match.computed.shots import Shot
from teamsheet.match.work.corrections import Correction
from teamsheet.match.work.labels import Label, LabelKey
from teamsheet.match.work.landmarks import Landmark, Pitch
from teamsheet.match.work.roster import Player, Roster

StepKind = Literal["label", "accept", "delete", "roster", "shots", "boxes", "landmarks", "undo"]


class Step(BaseModel, frozen=True):
    """One thing that somebody did. Its number is its place in the history, from 1."""

    id: str = Field(default_factory=new_token)
    """The same in every copy of the history."""
    kind: StepKind
    time: float = Field(default_factory=time.time)
    by: str = ""
    removed: tuple[Label, ...] = ()
    added: tuple[Label, ...] = ()
    roster: Roster | None = None
    """The whole roster from here on, if the step changed it."""
    shots: tuple[Shot, ...] | None = None
    """All of the user's corrections to the shots from here on, if the step changed them."""
    corrected: tuple[Correction, ...] = ()
    uncorrected: tuple[Correction, ...] = ()
    """Earlier corrections of boxes that this step takes back."""
    pitch: Pitch | None = None
    landmarks: tuple[Landmark, ...] | None = None
    """The pitch, and all landmarks, from here on, if the step changed them."""
    undoes: str | None = None
    """The id of the step that this one takes back."""
    continues: str | None = None
    """The id of an earlier step that this one extends. Label Studio reports a large change in several batches."""


class History:
    """The steps, and the labels and roster that result. Only the holder of the match folder's lock may add a step."""

    def __init__(self, lines: Iterable[Step] = (), files: Iterable[Path] = ()) -> None:
        self.files = list(files)
        """Each new step is written to all of these."""
        self.lines: list[Step] = []
        """The steps as they are stored, one for each line of the file."""
        self.steps: list[Step] = []
        """The steps as the user sees them: each line that continues a step is merged into that step."""
        self.labels: dict[LabelKey, Label] = {}
        self.roster: Roster | None = None
        self.shots: tuple[Shot, ...] = ()
        """The corrections to the shots. A later one overrides an earlier one on the frames that they share."""
        self.corrections: dict[Correction, None] = {}
        """The corrections of boxes, in order. A later one overrides an earlier one."""
        self.pitch: Pitch | None = None
        self.landmarks: tuple[Landmark, ...] = ()
        self.labels_ever: dict[LabelKey, Label] = {}
        """Every label that was ever added, including deleted ones."""
        self.players_ever: dict[str, Player] = {}
        """The latest roster entry of everybody who was ever on the roster, by id."""
        self._numbers: dict[str, int] = {}
        for step in lines:
            self._apply(step)

    def append(self, step: Step) -> None:
        """Add a step. It is flushed to disk before this returns."""
        line = to_lines([step])
        for path in self.files:
            with path.open("a+b") as file:
                file.seek(max(file.tell() - 1, 0))
                if file.read(1) not in (b"", b"\n"):  # a write was cut short
                    file.truncate(path.read_bytes().rfind(b"\n") + 1)
                file.write(line)
                file.flush()
                os.fsync(file.fileno())
        self._apply(step)

    def set_roster(self, roster: Roster) -> None:
        """Add a step that sets the roster, unless the roster is unchanged."""
        if roster != self.roster:
            self.append(Step(kind="roster", roster=roster))

    def correcting_shots(self, corrections: Iterable[Shot]) -> Step:
        """The step that adds these corrections to the earlier ones."""
        new = tuple(corrections)
        return Step(kind="shots", shots=(*(shot for shot in self.shots if shot not in new), *new))

    def calibrating(self, pitch: Pitch, landmarks: Iterable[Landmark], by: str = "") -> Step | None:
        """The step that makes these the pitch and all the landmarks. None if they are so already."""
        new = tuple(landmarks)
        if pitch == self.pitch and set(new) == set(self.landmarks):
            return None
        return Step(kind="landmarks", by=by, pitch=None if pitch == self.pitch else pitch, landmarks=new)

    def number_of(self, step_id: str | None) -> int | None:
        return self._numbers.get(step_id or "")

    def _apply(self, step: Step) -> None:
        self.lines.append(step)
        if number := self.number_of(step.continues):
            first = self.steps[number - 1]
            both = {"removed": first.removed + step.removed, "added": first.added + step.added}
            self.steps[number - 1] = first.model_copy(update=both)
        else:
            self.steps.append(step)
            self._numbers[step.id] = len(self.steps)
        for label in step.removed:
            self.labels.pop(label.key, None)
        for label in step.added:
            self.labels[label.key] = self.labels_ever[label.key] = label
        for correction in (*step.uncorrected, *step.corrected):
            self.corrections.pop(correction, None)
        self.corrections |= dict.fromkeys(step.corrected)
        if step.shots is not None:
            self.shots = step.shots
        if step.landmarks is not None:
            self.landmarks = step.landmarks
        self.pitch = step.pitch or self.pitch
        if step.roster is not None:
            self.roster = step.roster
            self.players_ever |= {player.id: player for player in step.roster}


def to_lines(steps: Iterable[Step]) -> bytes:
    return b"".join(step.model_dump_json(exclude_defaults=True).encode() + b"\n" for step in steps)


def from_lines(stored: bytes, path: Path) -> list[Step]:
    """Parse a history file. A last line without a newline is ignored: it is a write that never completed."""
    steps = []
    for number, line in enumerate(stored.split(b"\n")[:-1], 1):
        try:
            steps.append(Step.model_validate_json(line))
        except ValidationError as error:
            raise _damaged(path, number) from error
    if stored and not steps and not stored.startswith(b'{"id":'):
        raise _damaged(path, 1)
    return steps


def _damaged(path: Path, line: int) -> TeamsheetError:
    return TeamsheetError(
        f"{path} is damaged at line {line}. Move it away: the work then comes back from TEAMSHEET_HOME or "
        "Label Studio, if the match has been served here."
    )


def joined(earlier: Iterable[Step], later: Iterable[Step]) -> list[Step]:
    """Merge two copies of a history: all steps of the first, then those that only the second has."""
    return list({step.id: step for step in (*earlier, *later)}.values())
