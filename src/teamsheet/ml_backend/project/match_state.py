"""A match's history and project, whether its folder has been moved, copied or put back from a backup.

TEAMSHEET_HOME keeps a second copy of the history and the project record of each match that it has served. The record
says which folder the project belongs to. So an older folder can catch up, and a copy can be told from a move.
"""

import logging
from dataclasses import dataclass
from pathlib import Path

from teamsheet.base.errors import TeamsheetError
from teamsheet.base.files import write_bytes, write_text
from teamsheet.match import Match, layout
from teamsheet.match.folder import read_history
from teamsheet.match.storage.manifest import Manifest
from teamsheet.match.work.current import Work
from teamsheet.match.work.history import History, Step, joined, to_lines
from teamsheet.ml_backend.home import home
from teamsheet.ml_backend.project.record import ProjectRecord

log = logging.getLogger(__name__)


@dataclass(eq=False)
class MatchState:
    """Reading one changes nothing. Its other methods need the match folder's lock."""

    match: Match
    record: ProjectRecord
    work: Work
    recovered: int = 0
    """How many steps came from TEAMSHEET_HOME's copy, because the folder itself lacks them."""
    parted: str | None = None
    """Why the project that the folder's record names is not this folder's. `record` is then a new one."""

    @classmethod
    def read(cls, match: Match) -> MatchState:
        own, record = read_history(match.folder), _newest_record(match)
        steps, parted = own.lines, None
        if record and (holder := _other_holder(match, record)):
            parted = f"{match.folder} is a copy of {holder}, which keeps the Label Studio project."
        elif record:
            kept = read_history(_home_copy(match, record))
            if _agree_on_ids(own, kept):
                steps = joined(steps, kept.lines)
            else:
                parted = f"{match.folder} has another roster than the folder that last used its Label Studio project."
        if record and record.roster and not any(step.roster for step in steps):
            steps = [Step(id=record.mark, kind="roster", roster=record.roster), *steps]
        if record is None or parted:
            record = ProjectRecord(match=match.manifest.id)
        return cls(match, record, Work(History(steps, own.files), match.splitter), len(steps) - len(own.lines), parted)

    def attach(self, claim: bool = False) -> None:
        """Write what was recovered to the folder, and from now on keep the second copy up to date.

        Only serving may `claim` a project for this folder, so that exporting a backup takes nothing from the original.
        """
        history, copy = self.work.history, _home_copy(self.match, self.record)
        if self.recovered:
            write_bytes(self.match.folder / layout.HISTORY, to_lines(history.lines))
            log.warning(
                "%s was out of date. %d later steps of its history are back.", self.match.folder, self.recovered
            )
            self.recovered = 0
        if claim:
            copy.mkdir(parents=True, exist_ok=True)
        if copy.is_dir():
            kept, lines = copy / layout.HISTORY, to_lines(history.lines)
            if not kept.exists() or kept.read_bytes() != lines:
                write_bytes(kept, lines)
            history.files = [self.match.folder / layout.HISTORY, copy / layout.HISTORY]
            self.record.folder = self.match.folder.resolve()
            self.save_record()

    def part(self) -> None:
        """Leave the project to another folder, and start on one of this folder's own."""
        self.record = ProjectRecord(match=self.match.manifest.id)
        self.attach(claim=True)

    def save_record(self) -> None:
        self.record.revision += 1
        text = self.record.model_dump_json()
        for file in self.work.history.files:
            write_text(file.with_name(layout.PROJECT_RECORD), text)


def _home_copy(match: Match, record: ProjectRecord) -> Path:
    return home() / "matches" / f"{match.manifest.origin}-{record.key}"


def _newest_record(match: Match) -> ProjectRecord | None:
    """The folder's own record, or TEAMSHEET_HOME's copy. A backup that has none is recognised by its path."""
    own = ProjectRecord.read(match.folder)
    copies = [
        record
        for folder in (home() / "matches").glob(f"{match.manifest.origin}-*")
        if (record := ProjectRecord.read(folder))
    ]
    newest = next((record for record in copies if own and record.key == own.key), own)
    # A folder that has been on another machine names that one's embedded server, and goes back to this one's.
    if own and newest and own.revision > newest.revision and not (own.embedded and newest.embedded):
        newest = own
    if newest is None or _other_holder(match, newest):
        here = [record for record in copies if record.folder == match.folder.resolve()]
        return max(here, key=lambda record: record.revision, default=newest)
    return newest


def _other_holder(match: Match, record: ProjectRecord) -> Path | None:
    """The other folder that has the project, if it is still where it was. If not, this is that folder, moved."""
    if record.folder is None or not record.folder.is_dir() or record.folder.samefile(match.folder):
        return None
    try:
        origin, theirs = Manifest.read(record.folder).origin, ProjectRecord.read(record.folder)
    except TeamsheetError:
        return None
    return record.folder if origin == match.manifest.origin and (theirs is None or theirs.key == record.key) else None


def _agree_on_ids(own: History, kept: History) -> bool:
    """Two copies whose rosters were edited apart may have given one id to two people."""
    ours, theirs = ({step.id: step.roster for step in each.steps if step.roster} for each in (own, kept))
    if ours.keys() <= theirs.keys() or theirs.keys() <= ours.keys():
        return True
    known = {player for roster in theirs.values() for player in roster}
    return all(player in known for player in own.players_ever.values())
