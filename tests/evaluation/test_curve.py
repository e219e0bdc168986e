import json
from dataclasses import replace

import cv2
import numpy as np
import pytest

from benchmarks.footage import BASKETBALL, BROADCAST, RETOUCHED
from teamsheet import Match, Settings
from teamsheet.evaluation.annotator import Annotator, Limits
from teamsheet.evaluation.curve import Trial, evaluate
from teamsheet.preprocess import preprocess
from tests.support.commands import teamsheet


def test_evaluate_prints_the_curve_and_leaves_the_labels_alone(synthetic, match, tmp_path):
    printed = teamsheet("evaluate", match.folder, "--truth", synthetic.truth, "--json", "--plot", tmp_path / "a.png")
    result = json.loads(printed.stdout)
    half, one, *_ = result["curve"]
    assert (half["labels"], one["labels"]) == (6, 12)
    assert half["named_idf1"] < 80 < 93 < one["named_idf1"] <= result["ceiling"] + 0.1
    for point in result["curve"]:
        assert point["right"] + point["wrong"] + point["unnamed"] == pytest.approx(100, abs=0.01)
        assert point["estimate"] == pytest.approx(point["right"], abs=10)
    coloured = np.ptp(cv2.imread(str(tmp_path / "a.png")), axis=2) > 40  # axes and text are grey
    assert coloured.mean() > 0.15  # mostly the area of what is named right
    assert match.read_labels() == []


def test_a_human_annotator_slips_within_the_team_and_skips_the_small(original, truth, annotator):
    tracklet = int(original.tracklets.ids[original.tracklets.lengths.argmax()])
    right, careless = annotator.answer(tracklet), Annotator(original, truth, Limits(slips=1))
    team = {player.id for player in truth.roster if player.team == truth.roster.find(right).team}
    assert {careless.answer(tracklet) for _ in range(100)} == team - {right}

    tallest = original.boxes(tracklet)[:, 4].max() / original.manifest.height
    answers = [
        Annotator(original, truth, Limits(skip_below=share * tallest)).answer(tracklet) for share in (0.99, 1.01)
    ]
    assert answers == [right, "skipped"]


def test_a_human_annotator_gives_only_the_team_unless_he_can_read_the_number(original, truth, annotator):
    tracklet = int(original.tracklets.ids[annotator.tally[:, 0].argmax()])
    unread = Match(original.folder, original.manifest)
    vars(unread)["crops"] = replace(original.crops, numbers=np.full_like(original.crops.numbers, ""))
    cases = (original, 1), (unread, 1), (unread, 0.1)
    answers = [Annotator(match, truth, Limits(team_below=height)).answer(tracklet) for match, height in cases]
    assert answers == ["1", "team:Red", "1"]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("clip", "floors"), [(BROADCAST, {1: 87, 2: 91}), (RETOUCHED, {1: 88, 2: 91}), (BASKETBALL, {3: 85})], ids=str
)
def test_real_footage_is_named_as_well_as_ever(clip, floors, tmp_path):
    if not clip.video.exists():
        pytest.skip(f"{clip.video} is not here")
    result = evaluate(preprocess([clip.video], tmp_path), clip.truth(), Settings(), Trial(list(floors), seeds=5))
    assert all(point.named_idf1 >= floors[point.labels_per_person] for point in result.curve), result
