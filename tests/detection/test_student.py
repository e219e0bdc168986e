"""Teaching, on the drawn match. benchmarks/student.py measures it on real footage."""

import json
from types import SimpleNamespace

import cv2
import numpy as np
import pytest
from pycocotools.coco import COCO

from benchmarks.footage import BROADCAST
from benchmarks.student import ALONE, ball_scores
from teamsheet import Settings, TeamsheetError
from teamsheet.base.progress import silently
from teamsheet.detection import Detections
from teamsheet.detection.scales import ScaledTeacher
from teamsheet.detection.spot_checks import SpotCheckedDetector
from teamsheet.detection.student.dataset import DataSet, Still
from teamsheet.detection.student.model_info import MODEL_INFO
from teamsheet.evaluation.curve import Trial, evaluate
from teamsheet.evaluation.drawing import draw_pitch, draw_player
from teamsheet.evaluation.truth import Truth
from teamsheet.match import Timeline
from teamsheet.preprocess import distillation, preprocess
from teamsheet.preprocess.inputs import Inputs
from teamsheet.preprocess.models import choose_models
from teamsheet.tracking.ball import track_ball
from teamsheet.video import Footage
from teamsheet.workflows.exporting import export
from tests.support.commands import teamsheet


@pytest.fixture(scope="module")
def dataset(tmp_path_factory):
    root, random = tmp_path_factory.mktemp("dataset"), np.random.default_rng(0)
    for split, count in (("train", 12), ("valid", 3)):
        for part in ("images", "labels"):
            (root / split / part).mkdir(parents=True)
        for index in range(count):
            picture, rows = draw_pitch(random)[:540, :960].copy(), []
            for place in range(8):
                height = random.uniform(75, 110)
                box = np.array([30 + 115 * place, random.uniform(100, 400), 0.42 * height, height])
                alone = np.zeros_like(picture)
                for canvas in (picture, alone):
                    draw_player(canvas, box, ("Red", "Blue")[place % 2], place + 1, stride=index)
                contours = cv2.findContours(
                    alone.any(axis=2).astype(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE
                )[0]
                polygon = (max(contours, key=len)[:, 0] + 0.5) / (960, 540)
                rows.append(" ".join(map(str, [1, *polygon.ravel()])))
            ball = random.integers((50, 60), (900, 95))
            cv2.circle(picture, ball.tolist(), 7, (255, 255, 255), cv2.FILLED)
            rows.append(" ".join(map(str, [0, *(ball / (960, 540)), 14 / 960, 14 / 540])))
            cv2.imwrite(str(root / split / "images" / f"{index}.jpg"), picture[..., ::-1])
            (root / split / "labels" / f"{index}.txt").write_text("\n".join(rows))
    (root / "data.yaml").write_text("train: ../train/images\nval: valid/images\nnames: [ball, player]\n")
    return root / "data.yaml"


@pytest.fixture(scope="module")
def trained(dataset):
    folder = dataset.with_name("detector")
    return folder, json.loads(teamsheet("train-detector", dataset, "--out", folder, "--steps", 220, "--json").stdout)


def coverage(match, made):
    truth = Truth.read(made.truth, match.manifest.frames)
    return truth.tally(match)[:, :-1].sum() / len(truth.rostered.ids)


@pytest.mark.slow
def test_a_data_set_teaches_boxes_and_masks_and_scores_them(trained):
    ball, player = trained[1]["classes"]
    assert (ball["objects"], ball["mask_map"], player["objects"]) == (3, None, 24)
    assert min(player["recall"], player["precision"]) > 80
    assert min(player["box_map"], player["mask_map"]) > 25
    assert trained[1]["person_mask_iou"] > 70


@pytest.mark.slow
def test_a_taught_detector_is_reused_and_coco_needs_no_label(trained, short, tmp_path):
    match = preprocess([short.video], tmp_path / "match", Settings(detector=str(trained[0]), masks=True, ball=True))
    assert match.manifest.teacher_frames == 0
    assert coverage(match, short) > 0.8
    coco = COCO(export(match, "coco", tmp_path / "coco.json")[1])
    assert [category["name"] for category in coco.cats.values()] == ["player", "goalkeeper", "referee", "ball"]
    assert [image["frame"] for image in coco.imgs.values()] == list(range(1, 51))
    people = coco.loadAnns(coco.getAnnIds(catIds=1))
    assert len(people) == len(match.tracklets.boxes)
    assert len({person["track_id"] for person in people}) == len(match.tracklets)
    for person in people[::20]:
        left, top, width, height = cv2.boundingRect(np.ascontiguousarray(coco.annToMask(person)))
        assert (left + width / 2, top + height / 2) == pytest.approx(
            np.add(person["bbox"][:2], np.divide(person["bbox"][2:], 2)), abs=12
        )
        assert 0.1 < person["area"] / np.prod(person["bbox"][2:]) < 0.9


def test_the_match_teaches_its_own_detector_and_sam_its_masks(short, tmp_path, monkeypatch):
    monkeypatch.setattr(distillation, "SAMPLES", (8, 8))
    monkeypatch.setattr(distillation, "MASK_SAMPLES", 1)
    monkeypatch.setattr(distillation, "run_in_child_with_progress", lambda job, progress: job(progress))
    settings = Settings(teach="always", teaching_steps=200, masks=True, spot_checks=False)
    match = preprocess([short.video], tmp_path, settings)
    assert match.manifest.teacher_frames == 8
    assert coverage(match, short) > 0.6
    assert 0.2 < np.unpackbits(match.masks[:]).mean() < 0.8


def test_a_reused_student_is_checked_by_the_detector_and_tiles_that_taught_it(short, tmp_path):
    info = {"classes": ["player"], "pixels": 1000, "motion": True, "masks": False}
    (tmp_path / MODEL_INFO).write_text(json.dumps(info | {"teacher": "a/b", "tiles": [3, 2], "taught_frames": [1]}))
    inputs = Inputs(Footage.open([short.video]), Settings(detector=str(tmp_path)), None, tmp_path)
    choice = choose_models(inputs, 10, silently)
    assert (choice.teacher.grid, choice.student_finds_people) == ((3, 2), True)
    with pytest.raises(TeamsheetError, match="a/b"):
        choice.teacher.detector()


@pytest.mark.parametrize(
    ("row", "cause"), [("2 0.5 0.5 0.1 0.1", "line 2"), ("1 400 300 20 50", "shares"), ("1 0.5", "line 2")]
)
def test_a_bad_label_row_is_named(dataset, tmp_path, row, cause):
    for part in ("images", "labels"):
        (tmp_path / part).mkdir()
    (tmp_path / "images" / "a.jpg").write_bytes(DataSet.read(dataset).train[0].read_bytes())
    (tmp_path / "labels" / "a.txt").write_text(f"0 0.5 0.5 0.1 0.1\n{row}\n")
    with pytest.raises(TeamsheetError, match=cause):
        Still.read(tmp_path / "images" / "a.jpg", classes=2)


def test_the_teacher_takes_over_while_the_student_is_lost():
    picture, people = np.zeros((100, 900, 3), np.uint8), np.array([[100.0 * n, 10, 30, 70] for n in range(8)])

    def found(boxes):
        return Detections.tidy(boxes, np.ones(len(boxes)), picture)

    class Student:
        def detect(self, picture, frame):
            return found(people[: 2 if 10 <= frame < 15 else 8])

    detect = SpotCheckedDetector(ScaledTeacher([lambda picture, frame: found(people)]), Student())
    assert all(len(detect(picture, frame, frame).boxes) == 8 for frame in range(25))
    assert detect.teacher_frames == [0, *range(10, 19)]
    detect.new_shot()
    detect(picture, 25, 25)
    detect(picture + 40, 26, 26)
    assert detect.teacher_frames[-2:] == [25, 26]


@pytest.mark.parametrize(("missed_height", "teacher_frames"), [(20, 1), (100, 5)], ids=["a far bench", "players"])
def test_a_disagreement_counts_by_the_people_s_size(missed_height, teacher_frames):
    picture = np.zeros((720, 1280, 3), np.uint8)
    people = np.array([[100.0 * n, 300, 10, 100 if n < 6 else missed_height] for n in range(12)])

    def finding(boxes):
        return lambda *_: Detections.tidy(boxes, np.ones(len(boxes)), picture)

    detect = SpotCheckedDetector(ScaledTeacher([finding(people[:6])]), SimpleNamespace(detect=finding(people)))
    for frame in range(5):
        detect(picture, frame, None)
    assert len(detect.teacher_frames) == teacher_frames


def test_one_ball_is_followed_past_decoys_and_through_a_short_gap():
    random, seen = np.random.default_rng(0), np.r_[1:20, 26:50, 120:140]
    ball = np.column_stack([seen, 8 * seen, np.tile([300, 15, 15, 0.6], (len(seen), 1))])
    decoys = np.column_stack([np.arange(1, 141), random.uniform(0, 1000, (140, 2)), np.tile([15, 15, 0.65], (140, 1))])
    rows = np.concatenate([ball, decoys[::3]])
    rows = rows[np.argsort(rows[:, 0], kind="stable")]
    timeline = Timeline.from_steps(np.arange(140) / 25, np.tile([1.0, 0, 0], (140, 1)), np.empty(0, int))
    track = track_ball(rows[:, 0].astype(int), rows[:, 1:], timeline)
    assert track.frames.tolist() == [*range(1, 50), *range(120, 140)]
    assert track.boxes[:, 0] == pytest.approx(8 * track.frames)
    assert track.frames[~track.detected].tolist() == list(range(20, 26))


@pytest.mark.parametrize(
    ("line", "root"),
    [("path:", "config"), ("path: ''", "config"), ("path: team", "team"), ("path: team", "elsewhere/team")],
    ids=["null", "empty", "from the current folder", "from the datasets folder"],
)
def test_a_data_set_s_path_is_found_as_ultralytics_finds_it(tmp_path, monkeypatch, line, root):
    for folder in ("config", f"{root}/images", "Ultralytics"):
        (tmp_path / folder).mkdir(parents=True)
    (tmp_path / root / "images" / "a.jpg").touch()
    (tmp_path / "Ultralytics" / "settings.json").write_text(json.dumps({"datasets_dir": str(tmp_path / "elsewhere")}))
    (tmp_path / "config" / "data.yaml").write_text(f"{line}\ntrain: images\nval: images\nnames: [player]\n")
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path))
    monkeypatch.chdir(tmp_path)
    assert DataSet.read(tmp_path / "config" / "data.yaml").train == [tmp_path / root / "images" / "a.jpg"]


@pytest.mark.slow
@pytest.mark.skipif(not BROADCAST.video.exists(), reason="the real footage is not here")
def test_on_real_footage_the_student_alone_names_players_and_finds_the_ball(tmp_path):
    match = preprocess([BROADCAST.video], tmp_path, ALONE)
    assert evaluate(match, BROADCAST.truth(), Settings(), Trial([2], seeds=3)).curve[0].named_idf1 > 91.5
    assert min(ball_scores(match)) >= 70
