from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from teamsheet import MIXED, OTHER, Loop, Roster, Settings, TeamsheetError
from teamsheet.evaluation.annotator import Annotator
from teamsheet.evaluation.metrics import Comparison
from teamsheet.evaluation.truth import Truth
from teamsheet.match import Label, Player


def ask(loop, annotator, count):
    for _ in range(count):
        (tracklet,) = loop.suggest(1)
        loop.label(tracklet, annotator.answer(tracklet))


def score(loop, truth):
    return Comparison(truth.as_boxes(loop.tracks()), truth.rostered).named_idf1()


def tracklets_of(player, match, annotator):
    """The longest first."""
    own = [int(t) for t in match.tracklets.ids if annotator.true_answer(t) == player]
    return sorted(own, key=lambda tracklet: -len(match.boxes(tracklet)))


def names(loop):
    return [loop.prediction(tracklet) for tracklet in loop.match.tracklets.ids]


def test_with_no_label_there_are_questions_and_no_names(loop):
    assert len(set(loop.suggest(5))) == 5
    assert (loop.tracks(), loop.estimate(), loop.conflicts()) == ({}, 0, [])


def test_one_label_a_player_names_the_match(loop, annotator, truth):
    ask(loop, annotator, 12)
    assert {label.answer for label in loop.labels} == set(loop.roster.ids)
    assert score(loop, truth) > 0.93
    assert loop.estimate() > 0.9


def test_questions_asked_together_are_about_different_people(loop, annotator):
    assert len({annotator.true_answer(tracklet) for tracklet in loop.suggest(8)}) == 8


def test_an_unlabelled_player_keeps_his_tracklets_and_is_asked_for_next(loop, original, annotator):
    for player in loop.roster.ids[1:]:
        loop.label(tracklets_of(player, original, annotator)[0], player)
    missing = tracklets_of("1", original, annotator)
    assert {loop.prediction(t).name for t in missing if len(original.boxes(t)) > 10} == {None}
    assert loop.suggest(1)[0] in missing
    assert loop.estimate("1") == 0 < 0.8 < loop.estimate("2")


def test_a_player_who_never_plays_gets_no_track(original, roster, annotator):
    loop = Loop(original, Roster.of([*roster, Player("99", name="Substitute", team="Red")]))
    ask(loop, annotator, 20)
    assert set(loop.tracks()) == set(roster.ids)
    assert loop.estimate() > 0.9


def test_with_one_team_on_the_roster_the_other_is_other(synthetic, original, roster):
    reds = Roster.of([player for player in roster if player.team == "Red"])
    truth = Truth.read(synthetic.truth, original.manifest.frames, reds)
    loop, annotator = Loop(original, reds), Annotator(original, truth)
    ask(loop, annotator, 9)
    assert score(loop, truth) > 0.93
    assert {loop.prediction(t).name for t in tracklets_of(OTHER, original, annotator)[:8]} == {OTHER}


def test_deleting_a_wrong_label_restores_the_earlier_names(loop, annotator):
    ask(loop, annotator, 8)
    before, (tracklet,) = names(loop), loop.suggest(1)
    loop.label(tracklet, loop.labels[0].answer)
    assert names(loop) != before
    loop.unlabel(tracklet)
    assert names(loop) == before


def test_skipped_and_mixed_tracklets_are_not_asked_again(loop):
    skipped, mixed = loop.suggest(2)
    loop.skip(skipped)
    loop.label(mixed, MIXED)
    assert set(loop.suggest(1000)) == set(loop.match.tracklets.ids.tolist()) - {skipped, mixed}
    assert loop.prediction(mixed).name == MIXED


def test_of_two_labels_in_two_places_the_later_wins_the_shared_frames(loop, original, annotator):
    early, late = tracklets_of("1", original, annotator)[0], tracklets_of("2", original, annotator)[0]
    loop.label(early, "1")
    loop.label(late, "1")
    expected = {frame: box for tracklet in (early, late) for frame, *box in original.boxes(tracklet).tolist()}
    track = {frame: box for frame, *box in loop.tracks()["1"].tolist()}
    assert len(expected) < len(original.boxes(early)) + len(original.boxes(late))
    assert {frame: track[frame] for frame in expected} == expected
    assert (early, "two places", late) in [(c.tracklet, c.reason, c.rival) for c in loop.conflicts()]


def test_a_person_s_label_beats_a_later_bulk_accept(loop):
    loop.set_labels([Label(1, "1", time=1), Label(1, "2", time=2, origin="bulk")])
    assert loop.prediction(1).name == "1"
    assert [(c.answer, c.reason) for c in loop.conflicts()] == [("2", "relabelled")]


def test_a_label_that_looks_wrong_is_honoured_and_put_up_for_review(loop, original, annotator):
    ask(loop, annotator, 20)
    assert loop.conflicts() == []
    each = [tracklets_of(player, original, annotator) for player in loop.roster.ids]
    own = max((own for own in each if len(own) > 2), key=lambda own: len(original.boxes(own[2])))
    loop.label(own[2], OTHER)
    assert loop.prediction(own[2]).name == OTHER
    assert [(c.tracklet, c.reason) for c in loop.conflicts()] == [(own[2], "looks wrong")]


def test_a_substitute_is_named_only_while_the_roster_has_him_on(original, roster, annotator):
    taught, tracklets = annotator.in_rounds()[:12], original.tracklets
    asked = (tracklets.lengths > 50) & ~np.isin(tracklets.ids, taught)
    middles = (tracklets.first + tracklets.last)[asked] / 2 / 25

    def named(on, off):
        loop = Loop(original, Roster.of([replace(player, on=on, off=off) for player in roster]))
        for tracklet in taught:
            loop.label(tracklet, annotator.true_answer(tracklet))
        return np.array([loop.prediction(t).name in roster.ids for t in tracklets.ids[asked]])

    assert middles.min() < 8 < 20 < middles.max()
    assert named(0.1, 30).all()
    assert not named(8, 20)[(middles < 8) | (middles > 20)].any()


def test_unknown_tracklets_and_players_are_refused(loop):
    with pytest.raises(TeamsheetError, match="no tracklet 9999"):
        loop.label(9999, "1")
    with pytest.raises(TeamsheetError, match="not on the roster"):
        loop.label(1, "nobody")
    assert loop.labels == ()


@pytest.mark.parametrize("association", ["joint", "iterative", "rnmf"])
@given(answers=st.dictionaries(st.integers(0, 24), st.sampled_from(["1", "2", "7", OTHER, MIXED]), max_size=10))
def test_any_labels_are_honoured_and_nobody_is_in_two_places(original, unnumbered, association, answers):
    loop = Loop(original, unnumbered, Settings(association=association))
    answers = {int(original.tracklets.ids[row]): answer for row, answer in answers.items()}
    for tracklet, answer in answers.items():
        loop.label(tracklet, answer)
    tracks, losers = loop.tracks(), {c.tracklet for c in loop.conflicts() if c.reason == "two places"}
    assert all((np.diff(track[:, 0]) > 0).all() for track in tracks.values())
    assert set(tracks) == set(answers.values()) - {OTHER, MIXED}
    assert 0 <= loop.estimate() <= 1
    for tracklet, answer in answers.items():
        assert loop.prediction(tracklet) == (answer, 1)
        if answer in tracks and tracklet not in losers:
            assert set(map(tuple, original.boxes(tracklet))) <= set(map(tuple, tracks[answer]))
