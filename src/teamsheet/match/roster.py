"""The people to be named."""

from collections import Counter
from collections.abc import Callable, Collection, Hashable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import count
from pathlib import Path

from teamsheet.match.errors import TeamsheetError

MAX_PLAYERS = 200
ROLES = ("player", "goalkeeper", "referee")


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
        if role in ("gk", "goalie") or "keeper" in role:
            return "goalkeeper"
        return "referee" if role in ("ref", "umpire", "linesman", "official") or "referee" in role else "player"

    @property
    def title(self) -> str:
        """How he is shown: 7 Keller, or Blue 7 if he has no name."""
        parts = (self.number, self.name) if self.name or not self.number else (self.team, self.number)
        return " ".join(parts).strip() or self.id


@dataclass(frozen=True)
class Roster:
    players: tuple[Player, ...]
    made_ids: tuple[str, ...] = ()
    """The ids that teamsheet made because the file gave none."""

    @classmethod
    def read(cls, path: str | Path) -> "Roster":
        """Read a CSV or xlsx file with any of the columns id, number, name, team, role, on and off."""
        from teamsheet.match.roster_file import read_players

        return cls.of(read_players(Path(path)))

    @classmethod
    def placeholders(cls, size: int) -> "Roster":
        if not 1 <= size <= MAX_PLAYERS:
            raise TeamsheetError(f"A roster has 1 to {MAX_PLAYERS} people, not {size}.")
        return cls.of([Player("", name=f"Player {n}") for n in range(1, size + 1)])

    @classmethod
    def of(cls, players: list[Player]) -> "Roster":
        """A roster of these players, with an id made for each who has none."""
        fresh = _unused_ids({player.id for player in players})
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
        """By id, and no two alike."""
        counts = Counter(player.title for player in self)
        return {p.id: p.title if counts[p.title] == 1 else f"{p.title} ({f'{p.team} {p.id}'.strip()})" for p in self}

    def find(self, wanted: str) -> Player:
        """By id, or else by name."""
        found = [p for p in self if p.id == wanted] or [
            p for p in self if wanted.casefold() in (p.name.casefold(), p.title.casefold())
        ]
        if len(found) != 1:
            raise TeamsheetError(f"{wanted!r} is not one player. The ids are: {', '.join(self.ids)}.")
        return found[0]

    def succeeding(self, earlier: "Roster", labelled: Collection[str]) -> "Roster":
        """This roster as an edit of `earlier`: a player with no id of his own gets the one that he had."""
        given = set(self.ids) - set(self.made_ids)
        unknown = [player for player in self if player.id not in given]
        former = [player for player in earlier if player.id not in given]
        kept: dict[str, str] = {}
        for key in _ways_to_recognise(self, earlier):
            for new, old in _unique_pairs(unknown, former, key):
                kept[new.id] = old.id
                unknown.remove(new)
                former.remove(old)
        for player in former:
            if player.id in labelled:
                raise TeamsheetError(
                    f"{player.title} has labels but is not in the new roster. Put the player back (a column "
                    f"`id` with {player.id} in that row says who is meant), or delete the labels first."
                )
        fresh = _unused_ids(given | set(earlier.ids))
        kept |= {player.id: next(fresh) for player in unknown}
        return Roster(tuple(replace(p, id=kept.get(p.id, p.id)) for p in self), tuple(kept.values()))


def _unused_ids(taken: Collection[str]) -> Iterator[str]:
    return (made for made in (f"p{n:02}" for n in count(1)) if made not in taken)


def _ways_to_recognise(new: Roster, old: Roster) -> Iterator[Callable[[Player], Hashable]]:
    """Keys that stay the same through an edit, surest first. None says nothing."""
    yield lambda p: (p.team.casefold(), p.number, p.name.casefold())
    yield lambda p: (p.team.casefold(), p.name.casefold()) if p.name else None
    yield lambda p: p.name.casefold() or None
    yield lambda p: (p.team.casefold(), p.number) if p.number else None
    # Without shirt numbers only the row is left to go by, and only if no row has moved.
    old_rows = {player.name: row for row, player in enumerate(old)}
    if len(new) >= len(old) and all(old_rows.get(p.name, row) == row for row, p in enumerate(new)):
        rows = {id(p): row for roster in (new, old) for row, p in enumerate(roster)}
        numbered = {row for row, p in enumerate(old) if p.number}
        yield lambda p: None if rows[id(p)] in numbered else rows[id(p)]


def _unique_pairs(
    new: list[Player], old: list[Player], key: Callable[[Player], Hashable]
) -> list[tuple[Player, Player]]:
    new_counts, old_counts = Counter(map(key, new)), Counter(map(key, old))
    unique = {key(p): p for p in old if key(p) is not None and new_counts[key(p)] == old_counts[key(p)] == 1}
    return [(p, unique[key(p)]) for p in new if key(p) in unique]
