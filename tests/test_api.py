"""The Python API, as docs/python.md describes it."""

import subprocess
import sys

import numpy as np
import pytest

import teamsheet
from teamsheet import MIXED, OTHER, Loop, Match, Plugins, Roster, Settings, TeamsheetError
from tests.support.commands import exported, status


def mean_colours(crops):
    return [crop[: len(crop) // 2].mean(axis=(0, 1)) - 128 for crop in crops]


def nearest_example(examples, answers, everyone):
    nearest = (everyone @ examples.T).argmax(axis=1)
    return {answer: 0.9 * (np.array(answers)[nearest] == answer) for answer in answers}


def test_editors_see_every_name_and_importing_needs_no_torch():
    code = "import sys, teamsheet; print('torch' in sys.modules, *dir(teamsheet))"
    has_torch, *names = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout.split()
    assert (has_torch, "Loop" in names) == ("False", True)
    assert all(getattr(teamsheet, name) for name in names)


def test_saved_labels_reach_the_commands_and_spare_those_of_others(match, roster, annotator):
    one, two = match.loop(roster), Loop(match, roster)
    a, b, c = one.suggest(3)
    for loop, tracklets in ((one, (a, b)), (two, (c,))):
        for tracklet in tracklets:
            loop.label(tracklet, annotator.answer(tracklet))
        match.save(loop)
    one.unlabel(a)
    match.save(one)
    assert {label.tracklet for label in match.read_labels()} == {b, c}
    assert status(match.folder)["labels"] == 2
    rows, _ = exported(match.folder)
    assert {row["player"] for row in rows if row["source"] == "labelled"} == {annotator.answer(b), annotator.answer(c)}


def test_crops_of_parts_make_up_the_whole(swapped, unnumbered):
    loop = Loop(swapped.match, unnumbered)
    loop.label(swapped.tracklet, MIXED)
    parts = [each for each in loop.tracklets() if each.part_of == swapped.tracklet]
    crops = dict(swapped.match.read_crops([swapped.tracklet, *(part.id for part in parts)]))
    assert [len(crops[part.id]) for part in parts] == [len(part.crop_frames) for part in parts]
    assert all(map(np.array_equal, crops[swapped.tracklet], crops[parts[0].id] + crops[parts[1].id], strict=False))
    assert list(loop.chances().tracklets) == [each.id for each in loop.tracklets()]


def test_chances_agree_with_the_predictions(labelled):
    loop = labelled.loop()
    chances = loop.chances()
    assert chances.answers == (*loop.roster.ids, OTHER)
    assert (chances.values.sum(axis=1) < 1.001).all()
    for tracklet, row in zip(chances.tracklets, chances.values, strict=True):
        name, confidence = loop.prediction(tracklet)
        assert loop.naming.prediction(tracklet) == (name, confidence)
        assert name is None or (name, confidence) == (chances.answers[row.argmax()], pytest.approx(row.max()))


def test_each_plug_in_changes_the_result_and_leaves_the_default_alone(labelled):
    def chances(**plugins):
        return labelled.loop(plugins=Plugins(**plugins)).chances().values

    usual, own = chances(), labelled.embed(mean_colours)
    shuffled = np.random.default_rng(0).permutation(np.asarray(labelled.features))  # of the usual width
    results = [chances(embeddings=own), chances(embeddings=shuffled), chances(classifier=nearest_example)]
    assert not any(np.allclose(usual, each) for each in results)
    assert set(np.unique(results[2].round(3)).tolist()) <= {0, np.float32(0.9), 1}
    assert len(list((labelled.folder / "cache").glob("encoder-*"))) == 3
    assert np.array_equal(chances(), usual)

    loop = labelled.loop(plugins=Plugins(questions=lambda loop: [each.id for each in loop.tracklets()][::-1]))
    assert loop.suggest(3) == loop.unanswered()[::-1][:3]


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda match, loop: Settings(sed=1), "no setting 'sed'"),
        (lambda match, loop: Settings(min_score=7), "min_score=7"),
        (lambda match, loop: Match.open(None), "`folder` is None"),
        (lambda match, loop: Match.preprocess("missing.mp4"), "no such video"),
        (lambda match, loop: Roster.read("missing.csv"), "no such file"),
        (lambda match, loop: Loop("final", loop.roster), "`match` is 'final'"),
        (lambda match, loop: match.loop("roster.csv"), "`roster` is 'roster.csv'"),
        (lambda match, loop: match.loop(), "no roster yet"),
        (lambda match, loop: match.export(formats="csv"), "unexpected keyword"),
        (lambda match, loop: match.read_crops([10**9]), "no tracklet"),
        (lambda match, loop: match.save(loop.labels), "Expected a Loop"),
        (lambda match, loop: match.edit(["0-1"]), "not being served"),
        (lambda match, loop: match.embed(lambda crops: [1, 2]), "as many rows"),
        (lambda match, loop: match.loop(loop.roster, plugins=Plugins(embeddings=np.ones((3, 3)))), "one for each crop"),
        (
            lambda match, loop: match.loop(loop.roster, plugins=Plugins(questions=lambda _: [-1])).suggest(),
            "tracklet -1",
        ),
        (lambda match, loop: loop.label("first", "7"), "`tracklet` is 'first'"),
        (lambda match, loop: loop.estimate("nobody"), "not one player"),
        (lambda match, loop: loop.naming.prediction(0), "no tracklet 0"),
        (lambda match, loop: (loop.label(1, "7"), match.write_labels(loop.labels)), r"match.save\(loop\)"),
    ],
)
def test_every_mistake_is_a_teamsheet_error(original, loop, mistake, message):
    with pytest.raises(TeamsheetError, match=message):
        mistake(Match.open(original.folder), loop)
