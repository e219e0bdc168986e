"""The people to be named."""

import re
from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import count
from pathlib import Path
from urllib.parse import quote

from teamsheet.base.errors import TeamsheetError
from teamsheet.base.times import clock
from teamsheet.match.work.answers import NOT_PLAYERS, TEAM_PREFIX, answer_title
from teamsheet.readers.roster_table import RosterTable

MAX_PLAYERS = 200
ROLES = ("player", "goalkeeper", "referee")
_GOALKEEPER = re.compile(
    r"goal[ -]?(keeper|tender)|(?<!time )(?<!score )(?<!wicket[ -])\bkeeper|"
    r"\b(gk|gkp|goalie|netminder|tw|torwart|torhüter(in)?|gardien(ne)?|por|porter[oa]|portiere|goleir[oa]|doelman)\b"
)
_REFEREE = re.compile(
    r"referee|umpire|lines(wo)?m[ae]n|linesperson|(touch|line|side|back|field) judge|crew chief|schiedsrichter|"
    r"(?<!team )(?<!club )official|\b(ref|ar ?[12]?|tmo|sr|arbitre|[aá]rbitr[oa]|scheidsrechter)\b"
)


@dataclass(frozen=True)
class Player:
    id: str
    number: str = ""
    """Text, because 0 and 00 are different shirts."""
    name: str = ""
    team: str = ""
    role: str = ""
    on: float | None = None
    """When a substitute comes on, in seconds of the video."""
    off: float | None = None

    @property
    def kind(self) -> str:
        """The role as one of ROLES."""
        role = self.role.casefold()
        return "goalkeeper" if _GOALKEEPER.search(role) else "referee" if _REFEREE.search(role) else "player"

    @property
    def title(self) -> str:
        """The name to display, such as "7 Keller", or "Blue 7" for a player without a name."""
        parts = (self.number, self.name) if self.name or not self.number else (self.team, self.number)
        return " ".join(parts).strip() or self.id

    @property
    def description(self) -> str:
        """The title with all else that the roster says, such as 7 Keller (Blue, goalkeeper, on 63:10)."""
        times = [f"{word} {clock(at)}" for word, at in (("on", self.on), ("off", self.off)) if at is not None]
        role = "" if self.role.casefold() == "player" else self.role
        details = ", ".join(filter(None, ("" if self.number and not self.name else self.team, role, *times)))
        return f"{self.title} ({details})" if details else self.title


@dataclass(frozen=True)
class Roster:
    players: tuple[Player, ...]
    made_ids: tuple[str, ...] = ()
    """The ids that teamsheet made because the file gave none."""
    renamed_teams: tuple[tuple[str, str], ...] = ()
    """Each such team with the answer that it had before, which it keeps."""

    @classmethod
    def read(cls, path: str | Path) -> Roster:
        """Read a CSV or xlsx file with any of the columns id, number, name, team, role, on and off."""
        return cls.from_table(RosterTable.read(Path(path)))

    @classmethod
    def from_table(cls, table: RosterTable) -> Roster:
        if not 1 <= len(table.rows) <= MAX_PLAYERS:
            raise TeamsheetError(f"{table.path} lists {len(table.rows)} people. A roster has 1 to {MAX_PLAYERS}.")
        players = {line: Player(**row) for line, row in table.rows.items()}
        _check_ids_and_numbers(table.path, players)
        return cls.of(list(players.values()))

    @classmethod
    def placeholders(cls, size: int) -> Roster:
        if not 1 <= size <= MAX_PLAYERS:
            raise TeamsheetError(f"A roster has 1 to {MAX_PLAYERS} people, not {size}.")
        return cls.of([Player("", name=f"Player {n}") for n in range(1, size + 1)])

    @classmethod
    def of(cls, players: list[Player]) -> Roster:
        """A roster of these players, with an id made for each who has none."""
        fresh = unused_ids({player.id for player in players})
        known = tuple(player if player.id else replace(player, id=next(fresh)) for player in players)
        return cls(known, tuple(new.id for new, old in zip(known, players, strict=True) if not old.id))

    def __len__(self) -> int:
        return len(self.players)

    def __iter__(self) -> Iterator[Player]:
        return iter(self.players)

    @cached_property
    def ids(self) -> tuple[str, ...]:
        return tuple(player.id for player in self)

    @cached_property
    def titles(self) -> dict[str, str]:
        """Each player's title by id. Equal titles are made unique by adding the team and the id."""
        counts = Counter(player.title for player in self)
        return {p.id: p.title if counts[p.title] == 1 else f"{p.title} ({f'{p.team} {p.id}'.strip()})" for p in self}

    @cached_property
    def teams(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(player.team for player in self if player.team))

    @cached_property
    def team_places(self) -> list[int]:
        """Each player's place in `teams`, or -1."""
        return [self.teams.index(player.team) if player.team else -1 for player in self]

    @cached_property
    def team_answers(self) -> dict[str, str]:
        """For each team, the answer "somebody in this team, but I can't tell who"."""
        return {team: TEAM_PREFIX + quote(team, safe="") for team in self.teams} | dict(self.renamed_teams)

    @cached_property
    def answers(self) -> frozenset[str]:
        """All that a label can say."""
        return frozenset((*self.ids, *self.team_answers.values(), *NOT_PLAYERS))

    @cached_property
    def answer_titles(self) -> dict[str, str]:
        """Each of `answers` in words."""
        teams = {answer: f"Somebody in {team}" for team, answer in self.team_answers.items()}
        return self.titles | teams | {answer: answer_title(answer, {}) for answer in NOT_PLAYERS}

    @property
    def has_times(self) -> bool:
        """Whether it says when anybody comes on or goes off."""
        return any(player.on is not None or player.off is not None for player in self)

    def find(self, wanted: str) -> Player:
        """Find a player by id, or else by name or title."""
        found = [p for p in self if p.id == wanted] or [
            p for p in self if wanted.casefold() in (p.name.casefold(), p.title.casefold())
        ]
        if len(found) != 1:
            raise TeamsheetError(f"{wanted!r} is not one player. The ids are: {', '.join(self.ids)}.")
        return found[0]


def unused_ids(taken: Collection[str]) -> Iterator[str]:
    return (made for made in (f"p{n:02}" for n in count(1)) if made not in taken)


def _check_ids_and_numbers(path: Path, players: dict[int, Player]) -> None:
    ids: dict[str, int] = {}
    shirts: dict[tuple[str, str], int] = {}
    for line, player in players.items():
        where = f"{path}, line {line}"
        if player.id.casefold() in NOT_PLAYERS:
            raise TeamsheetError(f"{where}: the id {player.id!r} is an answer of its own. Choose another.")
        if not re.fullmatch(r"(\w[\w .#-]*)?", player.id):
            raise TeamsheetError(f"{where}: use only letters, digits and . # - _ in the id {player.id!r}.")
        if player.id and (first := ids.setdefault(player.id, line)) != line:
            raise TeamsheetError(f"{where}: the id {player.id} is already on line {first}. Change one.")
        shirt = player.team.casefold(), player.number
        if player.team and player.number.isdigit() and (first := shirts.setdefault(shirt, line)) != line:
            raise TeamsheetError(
                f"{where}: number {player.number} of team {player.team} is already "
                f"{players[first].name or 'taken'} (line {first}). Give one of them another number."
            )
