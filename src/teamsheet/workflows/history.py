"""Describing the steps of a match's history in words."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

from teamsheet.base.times import clock
from teamsheet.match import Label, Match
from teamsheet.match.work.answers import answer_title
from teamsheet.match.work.corrections import Correction, summarise
from teamsheet.match.work.history import History, Step
from teamsheet.match.work.roster_changes import describe_changes

_ROSTER_CHANGES_SHOWN = 3


@dataclass(frozen=True)
class Entry:
    step: int
    time: float
    by: str
    kind: str
    added: int
    removed: int
    text: str


def describe_history(match: Match, history: History) -> Iterator[Entry]:
    """An entry for each step. Players appear under the names that they had at that step."""
    past = History()
    for number, step in enumerate(history.steps, 1):
        roster, shots, landmarks = past.roster, past.shots, past.landmarks
        past.append(step)
        describer = _Describer(match, {id: player.title for id, player in past.players_ever.items()})
        parts = describer.boxes(step) + describer.labels(step)
        if step.roster:
            changes = describe_changes(roster, step.roster)
            more = len(changes) - _ROSTER_CHANGES_SHOWN
            parts.append("Roster: " + "; ".join(changes[:_ROSTER_CHANGES_SHOWN] + [f"{more} more"] * (more > 0)))
        if step.kind == "shots":
            corrected = [shot for shot in step.shots or () if shot not in shots] or past.shots[-1:]
            parts.append(f"Shots: {corrected[0]}" + f"; {len(corrected) - 1} more" * (len(corrected) > 1))
        parts += [f"Pitch: {step.pitch}"] * bool(step.pitch)
        if frames := sorted({each.frame for each in set(landmarks) ^ set(past.landmarks)}):
            counts = Counter(each.frame for each in past.landmarks)
            parts.append("Landmarks: " + ", ".join(f"{counts[frame]} on frame {frame}" for frame in frames))
        undone = [f"Undid step {history.number_of(step.undoes)}"] if step.undoes else []
        text = ". ".join(undone + parts)
        yield Entry(number, step.time, step.by, step.kind, len(step.added), len(step.removed), text)


@dataclass(frozen=True)
class _Describer:
    match: Match
    titles: dict[str, str]

    def boxes(self, step: Step) -> list[str]:
        def where(corrections: tuple[Correction, ...]) -> str:
            players = list(dict.fromkeys(self.titles.get(each.player, each.player) for each in corrections))
            start = clock(self.match.timeline.times[min(each.first for each in corrections) - 1])
            whose = players[0] if len(players) == 1 else _count(len(players), "player")
            return f"of {whose} from {start}: {summarise(corrections)}"

        both = (("Took back boxes", step.uncorrected), ("Boxes", step.corrected))
        return [f"{verb} {where(corrections)}" for verb, corrections in both if corrections]

    def labels(self, step: Step) -> list[str]:
        # If a label was on several tracklets, deleting it from one adds it back for the others. That is not listed.
        added, removed = () if step.kind == "delete" else step.added, step.removed
        if step.kind == "accept":
            return [f"Accepted {_count(len(added), 'prediction')} in bulk"]
        if len(added) == 1 and len(removed) <= 1 and step.kind == "label":
            if added[0].confirmed and all(old.answer == added[0].answer for old in removed):
                return [f"Confirmed {self._label(added[0])}"]
            return [self._label(added[0]) + "".join(f", instead of {self._answer(old)}" for old in removed)]
        adding, removing = ("Brought back", "Took back") if step.kind == "undo" else ("Added", "Deleted")
        return [
            f"{verb} {self._label(labels[0]) if len(labels) == 1 else _count(len(labels), 'label')}"
            for verb, labels in ((removing, removed), (adding, added))
            if labels
        ]

    def _label(self, label: Label) -> str:
        at = f" at {clock(self.match.timeline.times[label.anchors[0][0] - 1])}" if label.anchors else ""
        return f"{self._answer(label)} for tracklet {label.tracklet}{at}"

    def _answer(self, label: Label) -> str:
        return answer_title(label.answer, self.titles)


def _count(number: int, noun: str) -> str:
    return f"{number} {noun}{'s' * (number != 1)}"
