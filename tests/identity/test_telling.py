"""Questions that a person can answer, and what is shown with them."""

from dataclasses import replace

import numpy as np
import pytest

from teamsheet import Loop, Match
from teamsheet.label_config.helper_data import ScreenState
from teamsheet.match import SKIPPED, Label
from teamsheet.match.computed.pictures import best_first, picture_scores


@pytest.fixture
def half_read(match):
    """Numbers are read on every other tracklet only."""
    crops, unread = match.crops, match.crops.rows % 2 == 1
    replace(crops, numbers=np.where(unread, "", crops.numbers)).save(match.folder / "crops.npz")
    return Match.open(match.folder)


def test_a_number_comes_first_and_a_cut_off_head_last(original):
    tracklets, row = original.tracklets, int(original.crops.counts.argmax())
    own = np.arange(*original.crops.offsets[row : row + 2])
    plain = replace(original.crops, numbers=np.full(len(original.crops.frames), "", "U2"))
    order = own[best_first(picture_scores(tracklets, plain, original.manifest.height)[own])]
    best, worst = order[0], order[-1]

    plain.numbers[worst] = "12"
    read = replace(plain, number_scores=(plain.numbers != "").astype(float))
    assert own[best_first(picture_scores(tracklets, read, original.manifest.height)[own])[0]] == worst

    boxes = tracklets.boxes.copy()
    boxes[tracklets.box_index(row, plain.frames[best]), 1] = 0
    assert (
        best
        not in own[best_first(picture_scores(replace(tracklets, boxes=boxes), read, original.manifest.height)[own])]
    )


def test_an_annotator_who_needs_numbers_is_asked_about_those_who_show_one(half_read, roster, annotator, monkeypatch):
    def skips():
        loop = Loop(half_read, roster)
        for _ in range(10):
            (tracklet,) = loop.suggest(1)
            loop.label(tracklet, annotator.answer(tracklet) if loop.question(tracklet).number else SKIPPED)
        return sum(label.answer == SKIPPED for label in loop.labels)

    ours = skips()
    monkeypatch.setattr("teamsheet.identity.telling.DOUBT_POWER", 0)
    monkeypatch.setattr("teamsheet.identity.questions.CONFIRMING_SECONDS", 0)
    assert ours < skips()


def test_the_run_shows_the_same_person_and_the_candidates_his_team(loop, annotator, roster):
    teams, runs = {player.id: player.team for player in roster}, 0
    for _ in range(2 * len(roster)):
        (tracklet,) = loop.suggest(1)
        question, answer = loop.question(tracklet), annotator.answer(tracklet)
        views = ScreenState(loop.match, loop.naming).to_json([question], [])["questions"][tracklet]["views"]
        assert {view[0] for view in views} <= {tracklet, *question.run}
        runs += sum(annotator.answer(view[0]) == answer for view in views if view[0] != tracklet)
        assert all(teams[player] == teams[answer] for player in list(question.candidates)[:1] if teams[answer])
        loop.label(tracklet, answer)
    assert runs > 0


def test_a_guess_is_never_somebody_who_is_elsewhere(loop, annotator):
    for _ in range(5):
        (tracklet,) = loop.suggest(1)
        loop.label(tracklet, annotator.answer(tracklet))
    naming, tracklets = loop.naming, loop.match.tracklets
    shared = np.minimum.outer(tracklets.last, tracklets.last) - np.maximum.outer(tracklets.first, tracklets.first)
    same = (naming.guesses[:, None] == naming.guesses) & ~naming.named[:, None] & naming.sure
    assert (~naming.named).any()
    assert not (same & (shared > 10) & (naming.confidences[:, None] < 0.2)).any()


def test_a_confirmed_label_is_not_listed_again(loop):
    tracklets = loop.match.tracklets
    one, two = map(int, tracklets.ids[np.argsort(-tracklets.lengths)[:2]])
    for confirmed, listed in (((False, False), {one}), ((False, True), {one}), ((True, True), set())):
        loop.set_labels(Label(id, "1", n, confirmed=confirmed[n]) for n, id in enumerate((one, two)))
        assert {conflict.tracklet for conflict in loop.conflicts() if conflict.reason == "two places"} == listed
    assert loop.conflicts() == []
