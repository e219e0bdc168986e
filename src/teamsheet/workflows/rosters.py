"""Deciding which roster each served match gets."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from teamsheet.base.errors import TeamsheetError
from teamsheet.match import Roster
from teamsheet.match.storage.manifest import InputFile, Manifest
from teamsheet.match.work.history import History
from teamsheet.match.work.roster_changes import describe_changes, revise
from teamsheet.ml_backend.project.match_state import MatchState


@dataclass(frozen=True)
class GivenRoster:
    """A roster from the command line."""

    roster: Roster
    file: Path | None = None
    trust_ids: bool = False

    def revised(self, folder: Path, history: History, taken: Sequence[str] = ()) -> Roster:
        """The roster with the ids that its players already have in this match. New players get no id in `taken`."""
        try:
            return revise(self.roster, history, self.trust_ids, taken)
        except TeamsheetError as error:
            raise TeamsheetError(f"{folder}: {error}") from None


@dataclass(frozen=True, eq=False)
class RosterPlan:
    """Which roster one match is to have."""

    state: MatchState
    given: GivenRoster | None
    passed_over: bool = False
    """Whether a single roster was given that is meant for other matches, and differs from this match's."""

    def roster(self) -> Roster:
        """The roster that the match will have. Raises if a label would lose its player or pass to somebody else."""
        folder, history = self.state.match.folder, self.state.work.history
        if self.given:
            return self.given.revised(folder, history, [seen.answer for seen in self.state.record.unused])
        if history.roster is None:
            raise TeamsheetError(
                f"{folder} has no roster yet. Give --roster FILE or --players N: a match that has a roster keeps it."
            )
        return history.roster

    def apply(self) -> list[str]:
        """Store the roster, and return the messages for the user."""
        folder, work, roster = self.state.match.folder, self.state.work, self.roster()
        changes = describe_changes(work.roster, roster) if work.roster else []
        work.set_roster(roster)
        if self.given and self.given.file:
            Manifest.read(folder).model_copy(update={"roster_file": InputFile.of(self.given.file, folder)}).write(
                folder
            )
        kept = ["It keeps its own. To change it, give --roster once for each match."] * self.passed_over
        return [f"Roster of {folder.name}: {change}" for change in changes + kept]


def plan_rosters(states: Sequence[MatchState], rosters: Sequence[GivenRoster]) -> list[RosterPlan]:
    """Pair the matches with the given rosters, in order if there is one for each.

    A single roster goes to the matches that have none yet, and to those that got theirs from the same file.
    """
    if len(rosters) == len(states):
        return [RosterPlan(state, given) for state, given in zip(states, rosters, strict=True)]
    if len(rosters) > 1:
        raise TeamsheetError(
            f"There are {len(rosters)} rosters for {len(states)} matches. Give one for each, in the same order."
        )
    return [
        RosterPlan(state, rosters[0])
        if rosters and _is_for(rosters[0], state)
        else RosterPlan(state, None, passed_over=bool(rosters) and rosters[0].roster != state.work.roster)
        for state in states
    ]


def _is_for(given: GivenRoster, state: MatchState) -> bool:
    known = state.match.manifest.roster_file
    is_same_file = known and given.file and known.is_same(InputFile.of(given.file, state.match.folder))
    return state.work.roster is None or bool(is_same_file)
