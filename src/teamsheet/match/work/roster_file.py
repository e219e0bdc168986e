"""A roster together with the file that it was read from, to tell the user what was understood."""

from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from teamsheet.match.work.roster import ROLES, Roster
from teamsheet.readers.roster_table import RosterTable


@dataclass(frozen=True)
class RosterFile:
    path: Path
    roster: Roster
    ignored: tuple[str, ...] = ()
    """The headings of the columns that were not used."""

    @classmethod
    def read(cls, path: Path) -> RosterFile:
        table = RosterTable.read(path)
        return cls(path, Roster.from_table(table), table.ignored)

    def __str__(self) -> str:
        """A summary of the roles, teams and shirt numbers that were read, and of the columns that were ignored."""
        teams, kinds = Counter(p.team for p in self.roster if p.team), Counter(p.kind for p in self.roster)
        numbers = [player.number for player in self.roster if player.number]
        parts = [
            ", ".join(f"{count} {kind}{'s' * (count > 1)}" for kind in ROLES if (count := kinds[kind])),
            "Teams: " + (", ".join(f"{team} ({count})" for team, count in teams.items()) or "none"),
            "Shirt numbers: " + (", ".join(numbers) or "none"),
            *(["Columns ignored: " + ", ".join(self.ignored)] if self.ignored else []),
        ]
        return f"{self.path}: {'. '.join(parts)}."
