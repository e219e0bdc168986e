"""Names from shirt numbers. In the drawn match both teams wear 1 to 6, and every number faces the camera."""

from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest

from teamsheet import Loop, Match, Roster
from teamsheet.appearance.numbers import NumberReader
from teamsheet.base.cutouts import Cutout
from teamsheet.evaluation.drawing import draw_player
from teamsheet.identity.association.teams import team_shares
from teamsheet.identity.evidence import Examples
from teamsheet.identity.numbers import PLACES, NumberEvidence
from teamsheet.match import Player

WHOLE = np.array([0.0, 1])


def shares(loop, annotator):
    """Of the players' time: named right, and named wrong."""
    players = annotator.tally[:, :-1]
    given = loop.naming.named[:, None] & (loop.naming.guesses[:, None] == np.array(loop.roster.ids))
    return players[given].sum() / players.sum(), (players * ~given)[given.any(axis=1)].sum() / players.sum()


def longest(player, match, annotator):
    return int(match.tracklets.ids[annotator.tally[:, int(player) - 1].argmax()])


def with_reads(match, rewrite):
    """`rewrite` is given each read and its tracklet's row."""
    changed, crops = Match(match.folder, match.manifest), match.crops
    numbers = [read and rewrite(read, row) for read, row in zip(crops.numbers.tolist(), crops.rows, strict=True)]
    vars(changed)["crops"] = replace(crops, numbers=np.array(numbers, "U2"))
    return changed


def test_a_number_is_read_but_not_on_a_score_graphic():
    picture, box, reader = (
        np.full((300, 200, 3), (60, 140, 60), np.uint8),
        np.array([50.0, 40, 84, 200]),
        NumberReader.load(),
    )
    draw_player(picture, box, "Red", 27, stride=0)
    assert reader(Cutout.of(picture, box), WHOLE)[0].number == "27"
    assert reader(Cutout.of(picture, box, np.array([[0, 80, 200, 70]])), WHOLE) == []


def test_where_both_teams_have_the_same_numbers_one_answer_names_everybody(original, roster, annotator):
    for team_only in (False, True):
        loop = Loop(original, roster)
        assert loop.tracks() == {}
        (question,) = loop.suggest(1)
        answer = annotator.answer(question)
        loop.label(question, roster.team_answers[roster.find(answer).team] if team_only else answer)
        right, wrong = shares(loop, annotator)
        assert right > 0.75
        assert wrong < 0.03


def test_where_their_numbers_differ_no_label_is_needed(original, roster, annotator):
    is_blue = annotator.tally.argmax(axis=1) >= 6
    match = with_reads(original, lambda read, row: f"2{read[-1]}" if is_blue[row] else read)
    loop = Loop(match, Roster.of([replace(p, number=f"2{p.number}") if p.team == "Blue" else p for p in roster]))
    right, wrong = shares(loop, annotator)
    assert right > 0.75
    assert wrong < 0.03


@pytest.mark.parametrize(
    "counts",
    [{13: 1, 25: 1, 34: 1, 2: 1, 3: 1, 4: 1}, {13: 90, 25: 40, 34: 60} | dict.fromkeys(range(40, 60), 1)],
    ids=["half numbers", "a long match's misreads"],
)
def test_misreads_do_not_hide_whose_kit_it_is(counts):
    reads = 5 * np.eye(len(PLACES))[np.repeat(list(counts), list(counts.values()))]
    features = SimpleNamespace(view_model=SimpleNamespace(affinity=np.eye(1)), kits=np.ones((len(reads), 1)))
    groups = SimpleNamespace(features=features, kits=features.kits, numbers=(np.arange(len(reads)), reads))
    numbers = np.array([2, 11, 12, 13, 25, 34])
    roster = Roster.of([Player(str(n), number=str(n), team="Red" if n < 13 else "White") for n in numbers])
    none = np.empty(0, np.int64)
    shares = team_shares(groups, Examples(none, none, none, none, none, none, roster), numbers)
    assert shares[:, roster.teams.index("White")].min() > 0.9


def test_with_one_team_on_the_roster_its_opponents_same_numbers_name_nobody(original, roster):
    assert Loop(original, Roster.of([player for player in roster if player.team == "Red"])).tracks() == {}


def test_a_read_loses_to_a_label(original, roster, annotator):
    swapped = {"2": "3", "3": "2"}
    loop = Loop(original, Roster.of([replace(p, number=swapped.get(p.number, p.number)) for p in roster]))
    for player in roster.ids:
        loop.label(longest(player, original, annotator), player)
    assert shares(loop, annotator)[0] > 0.95


def test_half_a_number_counts_for_it_but_less_than_for_itself(original):
    odds = NumberEvidence.of(with_reads(original, lambda read, row: "4")).log_odds
    whole, half, other = odds[odds[:, PLACES["4"]].argmax(), [PLACES[number] for number in ("4", "14", "9")]]
    assert whole > half > 0 > other


def test_a_changed_number_makes_the_stored_names_stale(labelled, roster):
    assert labelled.read_naming() is not None
    labelled.adopt_roster(Roster.of([replace(p, name=f"Name {p.id}") for p in roster]))
    assert labelled.read_naming() is not None
    labelled.adopt_roster(Roster.of([replace(p, name=f"Name {p.id}", number=f"1{p.number}") for p in roster]))
    assert labelled.read_naming() is None


@pytest.mark.parametrize("number", ["", "A", "100", "٣"])
def test_a_roster_number_that_cannot_be_read_is_like_none(original, roster, annotator, number):
    loop = Loop(original, Roster.of([replace(player, number=number) for player in roster]))
    loop.label(longest("1", original, annotator), "1")
    assert list(loop.tracks()) == ["1"]
