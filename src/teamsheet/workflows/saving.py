"""Between a Loop in Python and the match folder."""

from typing import TYPE_CHECKING

from teamsheet.base.errors import TeamsheetError
from teamsheet.match import Match
from teamsheet.match.work.history import Step
from teamsheet.match.work.roster_changes import revise
from teamsheet.workflows.syncing import offer_naming, take_step, up_to_date

if TYPE_CHECKING:
    from teamsheet.identity import Loop


def save_loop(match: Match, loop: Loop) -> None:
    """Store the loop's roster and labels, and its names if they are those of all the folder's labels.

    Of the folder's labels, only those that the loop has had and taken back are deleted.
    """
    if loop.match.manifest.id != Match.open(match.folder).manifest.id:
        raise TeamsheetError(f"That loop is of other tracklets than {match.folder} now has.")
    work = up_to_date(match).work
    roster = revise(loop.roster, work.history)
    if roster.ids != loop.roster.ids or roster.team_answers != loop.roster.team_answers:
        raise TeamsheetError(
            f"{match.folder} knows that loop's players by other ids. Start from `match.loop(roster)`, which uses those."
        )
    if roster != work.roster:
        take_step(match, Step(kind="roster", roster=roster))
        work = match.read_work()
    stored = set(work.labels)
    added = [label for label in loop.labels if label not in stored]
    removed = [place for place, label in work.placed.items() if label in loop.taken_back]
    if step := work.step("label" if added else "delete", added, removed):
        take_step(match, step, naming=loop.naming)
    else:
        offer_naming(match, loop.naming)
