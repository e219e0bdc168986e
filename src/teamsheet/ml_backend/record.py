"""A match's history and project, whether its folder has been moved, copied or put back from a backup.

TEAMSHEET_HOME keeps a second copy of the history and the link of each match that it has served, and the link says
which folder the project belongs to. So an older folder catches up, and a copy is told from a move.
"""

import logging
from dataclasses import dataclass
from pathlib import Path

from teamsheet.match import Match, TeamsheetError, layout
from teamsheet.match.files import write_bytes, write_text
from teamsheet.match.folder import read_history
from teamsheet.match.history import History, Step, joined, to_lines
from teamsheet.match.manifest import Manifest
from teamsheet.match.work import Work
from teamsheet.ml_backend.home import home
from teamsheet.ml_backend.link import Link

log = logging.getLogger(__name__)


@dataclass(eq=False)
class Record:
    """Reading one changes nothing. Its other methods need the match folder's lock."""

    match: Match
    link: Link
    work: Work
    recovered: int = 0
    """How many of the steps the folder itself lacks."""
    parted: str | None = None
    """Why the project that the folder's link names is not this folder's. `link` is then a new one."""

    @classmethod
    def read(cls, match: Match) -> "Record":
        own, link = read_history(match.folder), _newest_link(match)
        steps, parted = own.lines, None
        if link and (holder := _other_holder(match, link)):
            parted = f"{match.folder} is a copy of {holder}, which keeps the Label Studio project."
        elif link:
            kept = read_history(_home_copy(match, link))
            if _agree_on_ids(own, kept):
                steps = joined(steps, kept.lines)
            else:
                parted = f"{match.folder} has another roster than the folder that last used its Label Studio project."
        if link and link.roster and not any(step.roster for step in steps):
            steps = [Step(id=link.mark, kind="roster", roster=link.roster), *steps]
        if link is None or parted:
            link = Link(match=match.manifest.id)
        return cls(match, link, Work(History(steps, own.files), match.splitter), len(steps) - len(own.lines), parted)

    def attach(self, claim: bool = False) -> None:
        """Write what was recovered to the folder, and from now on keep the second copy up to date.

        Only serving may `claim` a project for this folder, so that exporting a backup takes nothing from the original.
        """
        history, copy = self.work.history, _home_copy(self.match, self.link)
        if self.recovered:
            write_bytes(self.match.folder / layout.HISTORY, to_lines(history.lines))
            log.warning(
                "%s was out of date. %d later steps of its history are back.", self.match.folder, self.recovered
            )
            self.recovered = 0
        if claim:
            copy.mkdir(parents=True, exist_ok=True)
        if copy.is_dir():
            write_bytes(copy / layout.HISTORY, to_lines(history.lines))
            history.files = [self.match.folder / layout.HISTORY, copy / layout.HISTORY]
            self.link.folder = self.match.folder.resolve()
            self.save_link()

    def part(self) -> None:
        """Leave the project to another folder, and start on one of this folder's own."""
        self.link = Link(match=self.match.manifest.id)
        self.attach(claim=True)

    def save_link(self) -> None:
        self.link.revision += 1
        text = self.link.model_dump_json()
        for file in self.work.history.files:
            write_text(file.with_name(layout.LINK), text)


def _home_copy(match: Match, link: Link) -> Path:
    return home() / "matches" / f"{match.manifest.origin}-{link.key}"


def _newest_link(match: Match) -> Link | None:
    """The folder's own link or home's copy of it. A backup from before the first `serve` is known by its place."""
    own = Link.read(match.folder)
    copies = [link for folder in (home() / "matches").glob(f"{match.manifest.origin}-*") if (link := Link.read(folder))]
    newest = next((link for link in copies if own and link.key == own.key), own)
    # A folder that has been on another machine names that one's embedded server, and goes back to this one's.
    if own and newest and own.revision > newest.revision and not (own.embedded and newest.embedded):
        newest = own
    if newest is None or _other_holder(match, newest):
        here = [link for link in copies if link.folder == match.folder.resolve()]
        return max(here, key=lambda link: link.revision, default=newest)
    return newest


def _other_holder(match: Match, link: Link) -> Path | None:
    """The other folder that has the project, if it is still where it was. If not, this is that folder, moved."""
    if link.folder is None or not link.folder.is_dir() or link.folder.samefile(match.folder):
        return None
    try:
        origin, theirs = Manifest.read(link.folder).origin, Link.read(link.folder)
    except TeamsheetError:
        return None
    return link.folder if origin == match.manifest.origin and (theirs is None or theirs.key == link.key) else None


def _agree_on_ids(own: History, kept: History) -> bool:
    """Two copies whose rosters were edited apart may have given one id to two people."""
    ours, theirs = ({step.id: step.roster for step in each.steps if step.roster} for each in (own, kept))
    if ours.keys() <= theirs.keys() or theirs.keys() <= ours.keys():
        return True
    known = {player for roster in theirs.values() for player in roster}
    return all(player in known for player in own.players_ever.values())
