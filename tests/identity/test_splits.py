import numpy as np
import pytest

from teamsheet import MIXED, SEVERAL, Loop, TeamsheetError
from teamsheet.evaluation.annotator import Annotator


@pytest.fixture
def loop(swapped, unnumbered):
    return Loop(swapped.match, unnumbered)


def test_mixed_splits_a_tracklet_where_the_person_changes(loop, swapped, truth):
    before = set(loop.suggest(1000))
    loop.label(swapped.tracklet, MIXED)
    first, second = sorted(set(loop.suggest(1000)) - before)
    match = swapped.match
    assert np.array_equal(np.vstack([match.boxes(first), match.boxes(second)]), match.boxes(swapped.tracklet))
    assert match.boxes(second)[0, 0] == pytest.approx(swapped.frame, abs=6)

    annotator = Annotator(loop.match, truth)
    for part in (first, second):
        loop.label(part, annotator.true_answer(part))
    assert len(loop.tracks()) == 2
    assert loop.conflicts() == []


def test_the_longer_part_of_a_split_is_asked_about_next(loop, swapped):
    loop.label(swapped.tracklet, MIXED)
    longer = max(loop.match.parts, key=lambda part: len(swapped.match.boxes(part)))
    assert loop.suggest(1) == [longer]


def test_two_people_in_one_box_are_neither_split_nor_named_nor_asked_about(loop, swapped):
    loop.label(swapped.tracklet, SEVERAL)
    assert not loop.match.parts
    assert swapped.tracklet not in loop.suggest(1000)
    assert (loop.prediction(swapped.tracklet).name, loop.tracks()) == (SEVERAL, {})


def test_deleting_mixed_undoes_the_split(loop, swapped):
    before = loop.suggest(1000)
    loop.label(swapped.tracklet, MIXED)
    assert len(loop.match.parts) == 2
    loop.unlabel(swapped.tracklet)
    assert loop.suggest(1000) == before


def test_a_labelled_part_keeps_the_split_until_the_whole_is_named(loop, swapped):
    loop.label(swapped.tracklet, MIXED)
    part = min(loop.match.parts)
    loop.label(part, "1")
    loop.unlabel(swapped.tracklet)
    assert loop.prediction(part).name == "1"
    loop.label(swapped.tracklet, "2")
    assert list(loop.tracks()) == ["2"]
    assert (part, "relabelled") in [(conflict.tracklet, conflict.reason) for conflict in loop.conflicts()]


def test_parts_can_be_split_again_but_not_for_ever(loop, swapped):
    tracklet = swapped.tracklet
    for _ in range(5):
        loop.label(tracklet, MIXED)
        tracklet = max(loop.match.parts)
    assert 4 <= len(loop.match.parts) <= 6
    with pytest.raises(TeamsheetError, match="no tracklet"):
        loop.match.boxes(10**30)


def test_a_split_whose_parts_are_named_does_not_lower_the_estimate(original, roster, annotator):
    loop = Loop(original, roster)
    for _ in range(2 * len(roster)):
        (question,) = loop.suggest(1)
        loop.label(question, annotator.answer(question))
    before, longest = loop.estimate(), int(original.tracklets.ids[original.tracklets.lengths.argmax()])
    loop.label(longest, MIXED)
    for part in loop.match.parts:
        loop.label(part, annotator.answer(longest))
    assert loop.estimate() == pytest.approx(before, abs=0.01)
