from dataclasses import replace

import pytest

from teamsheet import Loop, Roster, TeamsheetError
from teamsheet.match import Label


def renamed(roster, **names):
    return Roster.of([replace(player, team=names.get(player.team, player.team)) for player in roster])


@pytest.mark.parametrize("team", ["Red", "Blue"])
def test_a_team_answer_is_honoured_and_not_asked_again(labelled, roster, team):
    loop = Loop(labelled, roster)
    loop.set_labels(labelled.read_labels())
    (tracklet,) = loop.suggest(1)
    loop.label(tracklet, roster.team_answers[team])
    assert roster.find(loop.naming.guesses[labelled.tracklets.row(tracklet)]).team == team
    assert tracklet not in loop.suggest(1000)
    assert set(loop.tracks()) <= set(roster.ids)


def test_two_team_answers_at_once_do_not_conflict_and_neither_beats_a_name(original, roster):
    loop, (one, two) = Loop(original, roster), original.tracklets.ids[:2].tolist()
    loop.set_labels([Label(one, "1", time=1), Label(one, "team:Red", time=2), Label(two, "team:Red", time=3)])
    assert loop.prediction(one) == ("1", 1)
    assert [conflict for conflict in loop.conflicts() if conflict.reason != "looks wrong"] == []


def test_a_team_answer_follows_its_team_through_a_new_name_and_keeps_it_on_the_roster(match, roster):
    match.adopt_roster(roster)
    match.write_labels([label := Label(int(match.tracklets.ids[0]), "team:Red", time=1)])
    swapped = match.adopt_roster(renamed(roster, Red="Blue", Blue="$a & b"))
    assert swapped.team_answers == {"Blue": "team:Red", "$a & b": "team:Blue"}
    assert (match.read_roster(), match.read_labels()) == (swapped, [label])
    with pytest.raises(TeamsheetError, match="only that a player is in Blue"):
        match.adopt_roster(renamed(roster, Red="", Blue="Green"))
