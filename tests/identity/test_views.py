"""Naming across cuts, on the simulated match. benchmarks/cuts.py measures it on real footage."""

from unittest import mock

import numpy as np
import pytest

from teamsheet import Loop, Roster
from teamsheet.identity.association import joint
from teamsheet.identity.classifiers import quick
from teamsheet.identity.features import TrackletFeatures
from teamsheet.identity.views import ViewModel
from teamsheet.match import Label, Player
from tests.support.simulated_match import SQUAD, SimulatedMatch


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    return SimulatedMatch.generate(tmp_path_factory.mktemp("simulated"), minutes=4)


def one_label_each(made):
    """With no numbers on the roster, on each player's longest tracklet."""
    roster = Roster.of([Player(player.id, team=player.team) for player in made.roster])
    loop, lengths = Loop(made.match, roster), made.match.tracklets.lengths
    rows = [int((lengths * (made.answers == player)).argmax()) for player in roster.ids]
    loop.set_labels(Label(row + 1, str(made.answers[row]), 0) for row in rows)
    return loop


def test_kits_are_found_without_labels_under_each_shot_s_light(made):
    kits = TrackletFeatures(made.match).kits.argmax(axis=1)
    one, two = (kits[(made.people > first) & (made.people < first + SQUAD)] for first in (0, SQUAD))
    assert np.bincount(one).argmax() != np.bincount(two).argmax()
    assert min(np.bincount(team).max() / len(team) for team in (one, two)) > 0.93


def test_one_label_a_player_names_him_in_other_shots_and_never_as_an_opponent(made):
    loop = one_label_each(made)
    naming, right = loop.naming, made.named_right(loop.naming)
    assert right > 0.85
    assert abs(loop.estimate() - right) < 0.1
    is_named = naming.named & (naming.guesses != "other") & (made.answers != "other")
    in_team = (naming.guesses[is_named].astype(int) - 1) // SQUAD == made.people[is_named] // SQUAD
    assert np.average(in_team, weights=made.match.tracklets.lengths[is_named]) > 0.995


def test_centring_makes_a_player_in_another_shot_more_alike_than_a_team_mate_in_this_one(made, monkeypatch):
    def margin():
        features = TrackletFeatures(made.match)
        rows = np.flatnonzero((made.people > 0) & (made.people < SQUAD) & (features.weights > 0.7))
        cosines, same = features.means[rows] @ features.means[rows].T, made.people[rows, None] == made.people[rows]
        together = features.views[rows, None] == features.views[rows]
        return cosines[same & ~together].mean() - cosines[~same & together].mean()

    assert margin() > 0.1
    monkeypatch.setattr(ViewModel, "centres", lambda *_: 0)
    assert margin() < 0


def test_retraining_names_more_right_on_average(made, tmp_path, monkeypatch):
    def named_right():
        return np.mean([each.named_right(one_label_each(each).naming) for each in matches])

    matches = [made, *(SimulatedMatch.generate(tmp_path / str(seed), minutes=4, seed=seed) for seed in (1, 2, 3))]
    trained = named_right()
    monkeypatch.setattr(quick.OutputLayer, "of", lambda *_: None)
    assert trained > named_right() + 0.005


def test_a_brief_stray_label_does_not_make_a_group_stand_for_two_players(made):
    answers, lengths = made.answers.copy(), made.match.tracklets.lengths
    answers[lengths <= np.quantile(lengths, 0.1)] = "5"
    loop = Loop(made.match, made.roster)
    loop.set_labels(Label(row + 1, str(answer), 0) for row, answer in enumerate(answers))
    with mock.patch.object(joint, "match_groups", wraps=joint.match_groups) as matching:
        loop.suggest(1)
    seeds = matching.call_args.args[1].seeds
    assert ((seeds > 0.9).sum(axis=1) > 1).mean() < 0.005


def test_the_output_layer_scores_an_example_as_if_it_had_been_left_out():
    random = np.random.default_rng(0)
    inputs, targets, weights = random.normal(size=(20, 6)), random.random((20, 3)), 4 * random.random(20)
    is_known = np.arange(20) < 4
    scores = quick.OutputLayer.of(inputs, weights, is_known)(targets)
    for row in (0, 7):
        without = quick.OutputLayer.of(inputs, weights * (np.arange(20) != row), is_known)
        assert scores[row] == pytest.approx(without(targets)[row], abs=1e-4)


def test_names_are_the_same_however_the_labels_came_about(made):
    loop = Loop(made.match, made.roster)
    for turn in range(8):
        (question,) = loop.suggest(1)
        loop.label(
            question, "mixed" if turn == 3 else "1" if question > len(made.answers) else made.answers[question - 1]
        )
    loop.unlabel(loop.labels[1].tracklet)
    afresh = Loop(made.match, made.roster)
    afresh.set_labels(loop.labels)
    assert np.array_equal(afresh.naming.confidences, loop.naming.confidences)
