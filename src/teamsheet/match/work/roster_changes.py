"""Matching a new roster against the match's current one, so that players keep their ids and labels.

A new roster is refused unless every player who has labels is recognised in it with certainty.
"""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, field, replace
from difflib import SequenceMatcher
from typing import NoReturn

from teamsheet.base.errors import TeamsheetError
from teamsheet.match.work.history import History
from teamsheet.match.work.roster import Player, Roster, unused_ids

_TYPO_SIMILARITY = 0.85
"""Two names are taken for spellings of one if difflib's ratio is at least this. One wrong letter in seven passes."""
Test = Callable[[Player, Player], bool]
"""Whether a new row and an earlier player are one person."""


def revise(new: Roster, history: History, trust_ids: bool = False, taken: Collection[str] = ()) -> Roster:
    """Return `new` with known players under their earlier ids, and newcomers under ids that were never used.

    With `trust_ids`, an id in the new roster is believed even if the rest of its row differs. No newcomer is given an
    id that is in `taken`.
    """
    if history.roster is None:
        return new
    edit = _Edit(new, history.roster, history)
    edit.check_given_ids(trust_ids)
    edit.recognise()
    for player in history.roster:
        if player.id in edit.labelled and player.id not in edit.ids.values():
            edit.refuse_absence(player)
    fresh = unused_ids({*history.players_ever, *edit.ever_labelled, *edit.ids.values(), *taken})
    players = [replace(player, id=edit.ids.get(row) or next(fresh)) for row, player in enumerate(new)]
    made = [player.id for player, given in zip(players, new, strict=True) if given.id in new.made_ids]
    return _with_team_answers(Roster(tuple(players), tuple(made)), history.roster, edit.labelled)


def _with_team_answers(new: Roster, old: Roster, labelled: Collection[str]) -> Roster:
    """A team keeps its answer under a new name, if most of its players have that one now."""
    teams_now, answers = {player.id: player.team for player in new}, dict[str, str]()
    for team, answer in sorted(old.team_answers.items(), key=lambda pair: pair[1] not in labelled):
        members = [teams_now.get(player.id, "") for player in old if player.team == team]
        heir = next((name for name in new.teams if 2 * members.count(name) > len(members)), team)
        if heir in new.teams and heir not in answers:
            answers[heir] = answer
        elif answer in labelled:
            raise TeamsheetError(
                f"Some labels say only that a player is in {team}, which is not a team of the new roster. Check that "
                "this is the right roster. Put the team back, or delete those labels first."
            )
    for team in new.teams:  # a new team can have the former name of a renamed one
        answer = new.team_answers[team]
        while team not in answers and answer in answers.values():
            answer += "+"
        answers.setdefault(team, answer)
    return replace(new, renamed_teams=tuple(pair for pair in answers.items() if pair not in new.team_answers.items()))


def describe_changes(old: Roster | None, new: Roster) -> list[str]:
    """A line for each player who was added, changed or removed."""
    if old is None:
        return [f"{len(new)} people"]
    before = {player.id: player for player in old}
    lines = [
        f"{before[p.id].description} is now {p.description}" if p.id in before else f"Added {p.description}"
        for p in new
        if before.get(p.id) != p
    ]
    lines += [f"Removed {player.description}" for player in old if player.id not in new.ids]
    return lines or (["The order changed"] if old.ids != new.ids else [])


@dataclass(eq=False)
class _Edit:
    new: Roster
    old: Roster
    history: History
    ids: dict[int, str] = field(init=False)
    """The ids decided so far, by row of the new roster."""

    def __post_init__(self) -> None:
        self.ids = {row: p.id for row, p in enumerate(self.new) if p.id not in self.new.made_ids}
        self.labelled = {label.answer for label in self.history.labels.values()}
        self.labelled |= {correction.player for correction in self.history.corrections}
        self.ever_labelled = {label.answer for label in self.history.labels_ever.values()}
        self.ever_labelled |= {correction.player for step in self.history.steps for correction in step.corrected}

    def check_given_ids(self, trust: bool) -> None:
        """Raise if the new roster gives somebody an id under which another person has ever had labels."""
        known = self.history.players_ever
        pairs = [(self.new.players[row], known[id]) for row, id in self.ids.items() if id in known]
        # If at least half of the known ids keep their names, this is an edit of the same roster and its ids are meant.
        is_same_list = 2 * sum(_same_name(row, was) for row, was in pairs) >= len(pairs)
        for row, was in pairs if not trust else ():
            is_moved = not _same_name(row, was) and (
                any(_same_name(other, was) for other in self.new) or any(_same_name(row, other) for other in self.old)
            )
            is_deliberate = was.id in self.old.made_ids or (is_same_list and was.id in self.old.ids)
            if was.id in self.ever_labelled and (is_moved or not (is_deliberate or _is_evidently(row, was))):
                raise TeamsheetError(
                    f"{was.description} has labels under the id {was.id}, which the new roster gives to "
                    f"{row.description}. If that is somebody else, check that this is the right roster, and give "
                    "each player the id that `teamsheet status` shows. If it is the same person, add --trust-ids."
                )

    def recognise(self) -> None:
        """Match rows to earlier players: current players before former ones, and the most reliable tests first."""
        former = [player for id, player in self.history.players_ever.items() if id not in self.old.ids]
        for earlier in (self.old.players, former):
            for test in (_is_unchanged, _is_namesake, _wears_the_same_shirt):
                self._pair(earlier, test)
        # Placeholders, and players whose rows are identical, are matched by position if no other row has moved.
        old_rows = {player.id: row for row, player in enumerate(self.old)}
        if len(self.new) >= len(self.old) and all(old_rows.get(id, row) == row for row, id in self.ids.items()):
            for row, (player, was) in enumerate(zip(self.new, self.old, strict=False)):
                if row not in self.ids and (_is_placeholder(was) or _is_unchanged(player, was)):
                    self.ids[row] = was.id

    def refuse_absence(self, player: Player) -> NoReturn:
        given = [row for row in self.new if row.id not in self.new.made_ids and _is_evidently(row, player)]
        if given and player.name:
            raise TeamsheetError(
                f"{player.description} has labels under the id {player.id}, but the new roster says {given[0].id}. "
                f"Put {player.id} back in that row, or remove the column `id`."
            )
        raise TeamsheetError(
            f"{player.description} has labels but is not for certain in the new roster. Check that this is the right "
            f"roster. If the player is in it, write {player.id} in that row of a column `id`; if not, put the player "
            "back, or delete the labels first."
        )

    def _pair(self, earlier: Collection[Player], test: Test) -> None:
        """Give a row an earlier player's id if the two pass the test with each other and with nobody else."""
        free = [player for player in earlier if player.id not in self.ids.values()]
        hits = {row: [was.id for was in free if test(player, was)] for row, player in self._unsettled()}
        claims = defaultdict(list)
        for row, ids in hits.items():
            for id in ids:
                claims[id].append(row)
        self.ids |= {rows[0]: id for id, rows in claims.items() if len(rows) == len(hits[rows[0]]) == 1}

    def _unsettled(self) -> Iterator[tuple[int, Player]]:
        return ((row, player) for row, player in enumerate(self.new) if row not in self.ids)


def _words(text: str) -> list[str]:
    """Split text into words, ignoring letter case, accents and punctuation."""
    letters = (c for c in unicodedata.normalize("NFKD", text.casefold()) if unicodedata.category(c) != "Mn")
    return re.findall(r"\w+", "".join(letters).replace("'", ""))


def _agree(one: str, two: str) -> bool:
    """Whether two values have the same words, or one of them is empty."""
    return not one or not two or _words(one) == _words(two)


def _is_placeholder(player: Player) -> bool:
    return not (player.number or player.team) and re.fullmatch(r"Player \d+", player.name) is not None


def _same_name(new: Player, old: Player) -> bool:
    return bool(_words(old.name)) and sorted(_words(new.name)) == sorted(_words(old.name))


def _is_unchanged(new: Player, old: Player) -> bool:
    return (new.number, new.name, new.team) == (old.number, old.name, old.team)


def _is_namesake(new: Player, old: Player) -> bool:
    """Whether the names are the same, and at most one of number and team differs."""
    return _same_name(new, old) and (_agree(new.number, old.number) or _agree(new.team, old.team))


def _wears_the_same_shirt(new: Player, old: Player) -> bool:
    """Whether number and team agree, and the earlier name was empty or has only been corrected or completed.

    The shirt alone is not enough, since somebody else may wear that number in another match.
    """
    same_shirt = bool(old.number) and new.number == old.number and _agree(new.team, old.team)
    return same_shirt and (not old.name or _is_respelt(new.name, old.name))


def _is_respelt(new: str, old: str) -> bool:
    shorter, longer = sorted((_words(new), _words(old)), key=lambda words: len("".join(words)))
    is_completed = all(any(word.startswith(start) for word in longer) for start in shorter)
    is_corrected = SequenceMatcher(None, " ".join(shorter), " ".join(longer)).ratio() >= _TYPO_SIMILARITY
    return bool(shorter) and (is_completed or is_corrected)


def _is_evidently(new: Player, old: Player) -> bool:
    """Whether a row that has an earlier player's id is consistent with being that player."""
    if old.name and not _is_placeholder(old):
        return _is_unchanged(new, old) or _is_namesake(new, old) or _is_respelt(new.name, old.name)
    return _agree(new.number, old.number) and _agree(new.team, old.team)
