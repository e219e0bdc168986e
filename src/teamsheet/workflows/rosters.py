"""Giving each match that is served its roster."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from teamsheet.match import Roster, TeamsheetError
from teamsheet.match.history import History, Step
from teamsheet.match.manifest import InputFile, Manifest
from teamsheet.match.roster_changes import describe_changes, revise
from teamsheet.ml_backend.record import Record


@dataclass(frozen=True)
class Offer:
    """A roster from the command line."""

    roster: Roster
    file: Path | None = None
    trust_ids: bool = False

    def revised(self, folder: Path, history: History, taken: Sequence[str] = ()) -> Roster:
        try:
            return revise(self.roster, history, self.trust_ids, taken)
        except TeamsheetError as error:
            raise TeamsheetError(f"{folder}: {error}") from None


@dataclass(frozen=True, eq=False)
class RosterPlan:
    """What becomes of one match's roster."""

    record: Record
    offer: Offer | None
    passed_over: bool = False
    """The one roster that was given is for other matches."""

    def roster(self) -> Roster:
        """Refuses if a label would lose its player or pass to somebody else."""
        folder, history = self.record.match.folder, self.record.work.history
        if self.offer:
            return self.offer.revised(folder, history, [seen.answer for seen in self.record.link.unused])
        if history.roster is None:
            raise TeamsheetError(
                f"{folder} has no roster yet. Give --roster FILE or --players N: a match that has a roster keeps it."
            )
        return history.roster

    def carry_out(self) -> list[str]:
        """Returns what to tell the user."""
        folder, work, roster = self.record.match.folder, self.record.work, self.roster()
        changes = describe_changes(work.roster, roster) if work.roster else []
        if roster != work.roster:
            work.take(Step(kind="roster", roster=roster))
        if self.offer and self.offer.file:
            Manifest.read(folder).model_copy(update={"roster_file": InputFile.of(self.offer.file, folder)}).write(
                folder
            )
        kept = ["It keeps its own. To change it, give --roster once for each match."] * self.passed_over
        return [f"Roster of {folder.name}: {change}" for change in changes + kept]


def plan_rosters(records: Sequence[Record], offers: Sequence[Offer]) -> list[RosterPlan]:
    """There is a roster for each match, or one for those that have none or that had theirs from the same file."""
    if len(offers) == len(records):
        return [RosterPlan(record, offer) for record, offer in zip(records, offers, strict=True)]
    if len(offers) > 1:
        raise TeamsheetError(
            f"There are {len(offers)} rosters for {len(records)} matches. Give one for each, in the same order."
        )
    return [
        RosterPlan(record, offers[0])
        if offers and _is_for(offers[0], record)
        else RosterPlan(record, None, passed_over=bool(offers) and offers[0].roster != record.work.roster)
        for record in records
    ]


def _is_for(offer: Offer, record: Record) -> bool:
    known = record.match.manifest.roster_file
    is_same_file = known and offer.file and known.is_same(InputFile.of(offer.file, record.match.folder))
    return record.work.roster is None or bool(is_same_file)
