"""Computing a match's names from the labels in its history."""

from contextlib import suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING

from teamsheet.base.errors import TeamsheetError
from teamsheet.match import Match, Naming, Roster, Settings
from teamsheet.match.plugins import NO_PLUGINS, Plugins
from teamsheet.match.work.corrections import Correction
from teamsheet.match.work.current import Work

if TYPE_CHECKING:
    from teamsheet.identity import Loop


@dataclass(frozen=True, eq=False)
class Named:
    """A match with its roster and the names that its labels give."""

    match: Match
    """It includes the parts of split tracklets, so that its rows match the naming's."""
    roster: Roster
    naming: Naming
    corrections: tuple[Correction, ...]

    @classmethod
    def of(cls, match: Match, work: Work) -> Named:
        """Use the stored naming, which needs no torch. If the labels have changed, compute and store a new one."""
        roster, naming = roster_of(match, work), match.read_naming(work)
        if naming is None:
            naming = open_loop(match, work).naming
            with suppress(OSError):  # a read-only folder can still be exported
                match.write_naming(naming)
        return cls(match.with_parts(work.parts), roster, naming, tuple(work.history.corrections))


def open_loop(
    match: Match, work: Work | None = None, settings: Settings | None = None, plugins: Plugins = NO_PLUGINS
) -> Loop:
    """A Loop with the match's roster and labels."""
    from teamsheet.identity import Loop

    work = work or match.read_work()
    loop = Loop(match, roster_of(match, work), settings, plugins)
    loop.set_labels(work.labels)
    return loop


def roster_of(match: Match, work: Work) -> Roster:
    if work.roster is None:
        raise TeamsheetError(f"Nobody in {match.folder} has a name yet. Label it with `teamsheet serve`.")
    return work.roster
