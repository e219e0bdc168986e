import json

import cv2
import pytest

from benchmarks.footage import BASKETBALL, BROADCAST, RETOUCHED
from teamsheet import Settings
from teamsheet.evaluation.annotator import Annotator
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
    assert cv2.imread(str(tmp_path / "a.png")).std() > 10
    assert match.read_labels() == []


def test_a_human_annotator_slips_within_the_team_and_skips_the_small(original, truth, annotator):
    tracklet = int(original.tracklets.ids[original.tracklets.lengths.argmax()])
    right, wrong = annotator.answer(tracklet), Annotator(original, truth, slips=1).answer(tracklet)
    assert right != wrong
    assert (int(right) > 6) == (int(wrong) > 6)
    assert Annotator(original, truth, min_height=0.5).answer(tracklet) == "skipped"


@pytest.mark.slow
@pytest.mark.parametrize(
    ("clip", "floors"), [(BROADCAST, {1: 87, 2: 91}), (RETOUCHED, {1: 88, 2: 91}), (BASKETBALL, {3: 85})], ids=str
)
def test_real_footage_is_named_as_well_as_ever(clip, floors, tmp_path):
    if not clip.video.exists():
        pytest.skip(f"{clip.video} is not here")
    result = evaluate(preprocess([clip.video], tmp_path), clip.truth(), Settings(), Trial(list(floors), seeds=5))
    assert all(point.named_idf1 >= floors[point.labels_per_person] for point in result.curve), result
