"""Labels, and the rule that says which one holds when two conflict."""

import hashlib
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

from teamsheet.match.computed.ids import TrackletIds
from teamsheet.match.computed.splits import Splitter
from teamsheet.match.computed.tracklets import Tracklets
from teamsheet.match.work.answers import MIXED, NOT_PLAYERS, SKIPPED, is_team
from teamsheet.match.work.conflicts import Conflict, Reason
from teamsheet.match.work.roster import Roster

Anchor = tuple[int, float, float, float, float]
"""One box of a labelled tracklet: frame, left, top, width, height."""
LabelKey = tuple[int, str, float]

ACCEPT_GAP_SECONDS = 0.5
"""Annotations at most this far apart belong to one bulk accept. In an accept of 10,500 annotations, Label Studio's
timestamps were at most 0.2 s apart."""


@dataclass(frozen=True)
class Label:
    """One answer to "who is this?"."""

    tracklet: int
    answer: str
    """A roster id, a team's answer, OTHER, MIXED, SEVERAL or SKIPPED."""
    time: float
    """When it was last changed, in seconds since 1970."""
    anchors: tuple[Anchor, ...] = ()
    """A few of the tracklet's boxes. They identify the person even after preprocessing has replaced the tracklet."""
    annotator: str = ""
    origin: Literal["person", "bulk"] = "person"
    confidence: float | None = None
    """Only for a bulk accept: the model's confidence in this answer at the time, if the model was running."""
    outdated: bool = False
    """Only for a bulk accept: whether the accepted prediction was stale, because the model had changed its answer."""
    confirmed: bool = False
    """Whether this answer had been given for the tracklet before. It is then no longer listed for review."""

    @property
    def key(self) -> LabelKey:
        """Identifies the label in the history."""
        return self.tracklet, self.answer, self.time

    @property
    def precedence(self) -> tuple[bool, float, float, int]:
        """A sort key. A person's label beats a bulk accept; then the later label wins, and then the more confident."""
        return self.origin == "person", self.time, self.confidence or 0, self.tracklet

    def conflict(self, reason: Reason, winner: Label | None = None) -> Conflict:
        rival, rival_answer, rival_by = (
            (winner.tracklet, winner.answer, winner.annotator) if winner else (None, None, "")
        )
        return Conflict(self.tracklet, self.answer, reason, rival, self.annotator, rival_answer, rival_by)


def accepted_together(labels: Iterable[Label]) -> list[list[Label]]:
    """Labels from bulk accepts, in order of time and grouped by the click that made them."""
    groups: list[list[Label]] = []
    for label in sorted(labels, key=lambda x: x.time):
        if not groups or label.time - groups[-1][-1].time > ACCEPT_GAP_SECONDS:
            groups.append([])
        groups[-1].append(label)
    return groups


def _team_answers_first(label: Label) -> tuple[bool, bool, float, float, int]:
    """By precedence, except that a person's answer that gives only the team says less than his colleague's name."""
    return label.origin == "person", not is_team(label.answer), *label.precedence[1:]


def parts_called_for(labels: Iterable[Label], splitter: Splitter) -> frozenset[int]:
    """Return the ids of the parts that the labels require.

    A tracklet is split if it is labelled "mixed" or one of its parts has a label, unless a label of higher precedence
    names the whole tracklet.
    """
    split: dict[int, bool] = {}
    telling = (label for label in labels if label.answer != SKIPPED)
    for label in sorted(telling, key=_team_answers_first):
        split |= dict.fromkeys(splitter.ids.ancestors(label.tracklet), True) | {label.tracklet: label.answer == MIXED}
    holds = [whole for whole in split if all(split[each] for each in (whole, *splitter.ids.ancestors(whole)))]
    return frozenset(part for whole in holds for part in splitter.parts(whole))


def settle(
    labels: Iterable[Label], tracklets: Tracklets, ids: TrackletIds, split: Collection[int] = ()
) -> tuple[list[Label], list[Conflict]]:
    """Resolve conflicts. Return the winning label of each tracklet, lowest precedence first, and the conflicts.

    A label that loses only some frames, to the same name on another tracklet, is in both lists. The tracklets in
    `split` count as mixed, whatever their own labels say.
    """
    answers = sorted((label for label in labels if label.answer != SKIPPED), key=_team_answers_first)
    winners = {label.tracklet: label for label in answers if label.tracklet in tracklets}
    implied = [
        Label(whole, MIXED, 0) for whole in sorted(split) if whole not in winners or winners[whole].answer != MIXED
    ]
    winners |= {label.tracklet: label for label in implied}
    conflicts = [
        label.conflict("relabelled", winner)
        for label in answers
        if (winner := winners.get(label.tracklet) or _label_of_the_whole(label, winners, ids)) is None
        or (winner.answer != label.answer and not winner.confirmed)
        if not is_team(label.answer)
    ]
    held = [label for label in implied + answers if winners.get(label.tracklet) is label]

    on_screen: dict[str, list[tuple[int, Label]]] = defaultdict(list)
    beaten_by: dict[Label, Label] = {}
    for label in sorted(held, key=lambda x: tracklets.row(x.tracklet)):  # which is in order of first frame
        if label.answer in NOT_PLAYERS or is_team(label.answer):
            continue
        row = tracklets.row(label.tracklet)
        rivals = [(last, rival) for last, rival in on_screen[label.answer] if last >= tracklets.first[row]]
        for _, rival in rivals:
            loser, winner = sorted((label, rival), key=lambda x: x.precedence)
            if not (loser.confirmed and winner.confirmed):  # they may be two boxes on one person
                beaten_by[loser] = winner
        on_screen[label.answer] = [*rivals, (tracklets.last[row], label)]
    conflicts += [loser.conflict("two places", winner) for loser, winner in beaten_by.items()]
    return held, conflicts


def _label_of_the_whole(label: Label, winners: Mapping[int, Label], ids: TrackletIds) -> Label | None:
    """For a label on a part that does not exist: the label that joined the parts again."""
    return next((winners[whole] for whole in ids.ancestors(label.tracklet) if whole in winners), None)


@dataclass(frozen=True, eq=False)
class SettledLabels:
    """The result of `settle`, together with the roster and the digest of the labels and roster."""

    held: list[Label]
    conflicts: list[Conflict]
    roster: Roster
    digest: str


def digest(labels: Iterable[Label], roster: Roster, others: Sequence[object] = ()) -> str:
    """A hash of these and of anything else that names depend on, to tell whether a stored naming is current."""
    answers = [
        (x.tracklet, x.answer, x.origin, x.confidence, x.outdated, x.confirmed)
        for x in sorted(labels, key=lambda x: x.precedence)
    ]
    players = [(player.id, player.number, player.team, player.role, player.on, player.off) for player in roster]
    return hashlib.sha256(repr((answers, players, *others)).encode()).hexdigest()[:16]
