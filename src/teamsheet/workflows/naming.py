"""The names that a match folder's labels give."""

from contextlib import suppress
from typing import TYPE_CHECKING

from teamsheet.match import Match, Naming, Roster, Settings, TeamsheetError

if TYPE_CHECKING:
    from teamsheet.identity import Loop


def open_loop(match: Match, roster: Roster, settings: Settings | None = None) -> "Loop":
    """A Loop with the folder's labels."""
    from teamsheet.identity import Loop

    loop = Loop(match, roster, settings)
    loop.set_labels(match.read_labels())
    return loop


def roster_of(match: Match) -> Roster:
    roster = match.read_roster()
    if roster is None:
        raise TeamsheetError(f"Nobody in {match.folder} has a name yet. Label it with `teamsheet serve`.")
    return roster


def current_naming(match: Match, roster: Roster) -> Naming:
    """The stored naming, which needs no torch, or a new one if the labels have changed since."""
    naming = match.read_naming()
    if naming is None:
        naming = open_loop(match, roster).naming
        with suppress(OSError):  # a read-only folder can still be exported
            match.write_naming(naming)
    return naming
