"""Data sets with pictures, as their readers take them."""

import csv
import json
import shutil
from dataclasses import replace

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pycocotools import mask as rle
from pycocotools.coco import COCO

import teamsheet
from benchmarks.peers import run_peer
from teamsheet import Match, Roster, TeamsheetError
from teamsheet.base.boxes import iou
from teamsheet.detection.student.dataset import DataSet, Still
from teamsheet.export.sampling import GAP_SECONDS, split_frames
from teamsheet.match.computed.masks import MASK_SHAPE, pack
from tests.support import numbered


def numbers_in(paths):
    return [numbered.read_number(cv2.imread(str(path), cv2.IMREAD_COLOR_RGB)) for path in paths]


@pytest.fixture(scope="module")
def counted(tmp_path_factory):
    """Each frame shows its own number, and one person."""
    folder = tmp_path_factory.mktemp("counted")
    numbered.write_boxes(folder / "boxes.txt", 100)
    match = Match.preprocess(
        numbered.write(folder / "a.mp4", frames=100), folder / "m", detections=folder / "boxes.txt"
    )
    loop = match.loop(Roster.placeholders(1))
    loop.label(1, "p01")
    match.save(loop)
    return match


@pytest.fixture
def with_masks(labelled):
    """Each mask is a head and a body with a gap between them."""
    grid = np.zeros(MASK_SHAPE, bool)
    grid[2:12, 6:18] = grid[16:46, 2:22] = True
    np.save(labelled.folder / "masks.npy", np.repeat(pack(grid[None]), len(labelled.tracklets.boxes), axis=0))
    settings = labelled.manifest.settings.changed(None, {"masks": True})
    labelled.manifest.model_copy(update={"settings": settings}).write(labelled.folder)
    return Match.open(labelled.folder)


def test_each_picture_is_the_frame_that_its_boxes_are_of(counted, tmp_path):
    options = {"images": True, "ranges": ["1-3"], "every": 5}
    folder = counted.export("coco", tmp_path / "coco", **options)
    coco = COCO(folder / "annotations" / "instances_default.json")
    frames = sorted(coco.imgs)
    assert numbers_in(folder / "images" / "default" / coco.imgs[id]["file_name"] for id in frames) == frames
    assert (len(frames), len(coco.anns)) == (10, 10)

    folder = counted.export("mot", tmp_path / "mot", **options)
    assert numbers_in(sorted((folder / "img1").iterdir())) == frames
    assert [int(row["frame"]) for row in csv.DictReader((folder / "frames.csv").read_text().splitlines())] == frames
    for number, _, *box in np.loadtxt(folder / "gt" / "gt.txt", delimiter=",")[:, :6]:
        picture = cv2.imread(str(folder / "img1" / f"{number:06.0f}.jpg"), cv2.IMREAD_COLOR_RGB)
        assert box == pytest.approx(numbered.find_box(picture), abs=2.5)

    counted.export("cvat", tmp_path / "cvat" / "own.xml", **options)
    assert numbers_in(sorted((tmp_path / "cvat" / "images").iterdir())) == frames
    labels = json.loads((tmp_path / "cvat" / "own.labels.json").read_text())
    assert (labels[0]["name"], labels[0]["attributes"][0]["values"]) == ("player", ["?", "p01"])


def test_yolo_has_the_boxes_and_masks_of_coco(with_masks, tmp_path):
    data = DataSet.read(with_masks.export("yolo", tmp_path / "yolo", ranges=["0-4"], every=10) / "data.yaml")
    coco = COCO(with_masks.export("coco", tmp_path / "a.json", ranges=["0-4"]))
    assert (len(data.train), len(data.valid), data.classes[0]) == (8, 2, "player")
    for path in data.valid:
        still, truth = Still.read(path, len(data.classes)), coco.imgToAnns[int(path.stem[-6:])]
        assert len(still.boxes) == len(truth) > 0
        for row, annotation in enumerate(truth):
            theirs, ours = rle.decode(annotation["segmentation"]) > 0, still.mask(row)
            assert (theirs & ours).sum() / (theirs | ours).sum() > 0.8
            assert iou(np.array(annotation["bbox"]), rle.toBbox(annotation["segmentation"])) > 0.6


def test_reid_has_crops_by_player_with_shot_and_number(labelled, roster, tmp_path):
    folder = labelled.export("reid", tmp_path / "reid", ranges=["0-6"], every=25, min_confidence=0.9)
    rows = list(csv.DictReader((folder / "crops.csv").read_text().splitlines()))
    assert {row["file"] for row in rows} == {str(path.relative_to(folder)) for path in folder.rglob("*.jpg")}
    assert {row["subset"] for row in rows} == {"train", "val"}
    assert len({(row["file"].split("/")[1], row["player"]) for row in rows}) == len({row["player"] for row in rows})
    for row in rows:
        assert (row["number"], row["shot"]) == (roster.find(row["player"]).number, "1")
        assert float(row["confidence"]) >= 0.9
        size = cv2.imread(str(folder / row["file"])).shape[:2]
        assert size == pytest.approx((float(row["height"]), float(row["width"])), abs=1)


def test_a_confidence_floor_takes_names_but_leaves_people_for_the_detector(labelled, tmp_path):
    every, sure = (COCO(labelled.export("coco", tmp_path / f"{n}.json", min_confidence=n)).anns for n in (0, 0.9999))
    assert min(each["score"] for each in sure.values()) >= 0.999
    assert (
        0 < sum(bool(each["player"]) for each in sure.values()) < sum(bool(each["player"]) for each in every.values())
    )
    assert sum(each["source"] != "interpolated" for each in every.values()) <= len(sure)


def test_only_the_boxes_that_the_detector_found_are_marked_so(short, tmp_path):
    boxes = np.loadtxt(short.detections, delimiter=",")
    np.savetxt(tmp_path / "boxes.txt", boxes[boxes[:, 0] % 5 == 1], "%g", ",")
    match = Match.preprocess(short.video, tmp_path / "m", detections=tmp_path / "boxes.txt")
    annotations = COCO(match.export("coco", tmp_path / "a.json")).anns.values()
    assert {each["image_id"] % 5 for each in annotations if each["detected"]} == {1}
    pictures = (match.export("yolo", tmp_path / "yolo", val=0) / "images").rglob("*.jpg")
    assert sorted(int(path.stem[-6:]) for path in pictures) == list(range(1, 50, 5))


@given(st.sets(st.integers(2, 600), max_size=12), st.floats(0.1, 0.5), st.sampled_from(["shot", "time"]))
def test_no_neighbours_leak_into_validation(original, cuts, share, by):
    first = np.array([1, *sorted(cuts)])
    shots, match = original.shots, replace(original)
    vars(match)["shots"] = type(shots)(
        first, np.r_[first[1:] - 1, 600], *(np.resize(c, len(first)) for c in list(vars(shots).values())[2:])
    )
    split = split_frames(match, np.arange(1, 601), share, by)
    is_near = np.abs(split["train"][:, None] - split["val"]) < GAP_SECONDS * match.manifest.fps - 1
    assert not (is_near & (match.shots.at(split["train"])[:, None] == match.shots.at(split["val"]))).any()
    assert share / 1.6 < len(split["val"]) / 600 < share * 1.6


def test_exporting_again_removes_the_old_pictures_and_spares_other_files(counted, tmp_path):
    folder = counted.export("yolo", tmp_path, every=10)
    (folder / "notes.txt").write_text("mine")
    counted.export("yolo", folder, every=50, val=0)
    assert len(list(folder.rglob("*.jpg"))) == 2
    assert sorted(path.name for path in folder.glob("[!.]*")) == ["data.yaml", "images", "labels", "notes.txt"]

    edited = next((folder / "labels").rglob("*.txt"))
    edited.write_text("0 0.5 0.5 0.1 0.1\n")
    with pytest.raises(TeamsheetError, match="--force"):
        counted.export("yolo", folder)
    with pytest.raises(TeamsheetError, match="another export"):
        counted.export("mot", folder, images=True)
    assert edited.read_text().startswith("0 0.5")


@pytest.mark.parametrize(
    ("format", "options", "message"),
    [
        ("csv", {"images": True}, "no pictures"),
        ("mot", {"every": 5}, "add --images"),
        ("cvat", {"images": True, "val": 0.2}, "--val"),
        ("yolo", {"val": 20}, "below 1"),
        ("yolo", {"ranges": [(0, 0.04)], "every": 1}, "too few"),
        ("csv", {"min_confidence": 90}, "from 0 to 1"),
    ],
)
def test_options_that_do_not_fit_are_refused(counted, tmp_path, format, options, message):
    with pytest.raises(TeamsheetError, match=message):
        counted.export(format, tmp_path / "out", **options)


@pytest.mark.slow
def test_datumaro_and_trackeval_read_them_with_the_pictures(with_masks, tmp_path):
    size, options = [with_masks.manifest.height, with_masks.manifest.width], {"ranges": ["2-4"], "images": True}
    first = with_masks.table().to_pandas().query("frame == 51")[["left", "top", "width", "height"]].to_numpy()
    for format, theirs in {"mot": "mot_seq", "cvat": "cvat", "coco": "coco_instances"}.items():
        folder = with_masks.export(format, tmp_path / format, **options)
        read = json.loads(run_peer("read_data_set", folder, theirs).splitlines()[-1])
        assert (read["pictures"], read["sizes"]) == (50, [size])
        (boxes,) = read["boxes"].values()
        assert np.abs(first[:, None] - boxes).max(axis=2).min(axis=1).max() < 0.11, format
    (tmp_path / "ours").mkdir()
    shutil.copy(tmp_path / "mot" / "tracks.txt", tmp_path / "ours" / "mot.txt")
    assert float(run_peer("score_folder", tmp_path / "mot", tmp_path / "ours", "MOT17").splitlines()[-1]) == 1


@pytest.mark.slow
def test_the_detector_learns_from_a_yolo_export(labelled, tmp_path):
    scores = teamsheet.train_detector(
        labelled.export("yolo", tmp_path / "a", every=10) / "data.yaml", tmp_path / "d", 150
    )
    assert scores.person_recall > 80
