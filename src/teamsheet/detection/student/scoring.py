"""Scoring a taught detector on a data set's stills, with pycocotools."""

import contextlib
import io
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from pycocotools import mask as rle
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

from teamsheet.base.boxes import fit_inside
from teamsheet.detection.detections import is_ball
from teamsheet.detection.student.dataset import Still
from teamsheet.detection.student.inference import Segmenter, Student
from teamsheet.detection.student.model_info import ModelInfo
from teamsheet.match.computed.masks import paint

SURE = 0.4
"""Precision and recall count the boxes above this score, at IoU 0.5."""
_MOST_BOXES = 100
"""At most this many boxes of a picture are scored, as in COCO's evaluation."""


@dataclass(frozen=True)
class ClassScore:
    """One class's scores, in per cent. A score is None if the pictures have nothing to compute it from."""

    name: str
    objects: int
    precision: float | None
    recall: float | None
    box_map: float | None
    mask_map: float | None


@dataclass(frozen=True)
class Scores:
    classes: list[ClassScore]
    person_recall: float | None
    """The recall of people, counting a person as found even if the predicted role is wrong."""
    person_mask_iou: float | None
    """The mean mask IoU of the people who were found and are labelled with a polygon."""


def score(folder: Path, stills: Iterable[Still]) -> Scores:
    info, students = ModelInfo.read(folder), {}
    segmenter = Segmenter.load(folder)
    images: list[dict[str, Any]] = []
    true: list[dict[str, Any]] = []
    found: list[dict[str, Any]] = []
    for number, still in enumerate(stills):
        size = still.picture.shape[1], still.picture.shape[0]
        if size not in students:
            students[size] = Student.load(folder, size, fps=1)
        boxes, scores, kinds = students[size].search(still.picture, None)
        boxes = fit_inside(boxes[:_MOST_BOXES], size)
        images.append({"id": number, "width": size[0], "height": size[1]})
        for index, (box, kind) in enumerate(zip(still.boxes, still.classes, strict=True)):
            mask = rle.encode(np.asfortranarray(still.mask(index), np.uint8))
            true.append(_record(len(true), number, kind, box, mask) | {"plain": still.polygons[index] is None})
        for box, sure, kind, grid in zip(boxes, scores, kinds, segmenter(still.picture, boxes), strict=False):
            found.append(_record(len(found), number, kind, box, paint(grid, box, size)) | {"score": float(sure)})

    def evaluate(kind: str, true: list[dict[str, Any]], found: list[dict[str, Any]]) -> Any:
        categories = [{"id": index} for index in range(len(info.classes))]
        with contextlib.redirect_stdout(io.StringIO()):
            sets = [COCO(), COCO()]
            for each, records in zip(sets, (true, found), strict=True):
                each.dataset = {"images": images, "categories": categories, "annotations": [dict(r) for r in records]}
                each.createIndex()
            evaluation = COCOeval(*sets, kind)
            evaluation.params.areaRng, evaluation.params.areaRngLbl = [[0, 1e12]], ["all"]
            evaluation.evaluate()
            evaluation.accumulate()
        return evaluation

    def as_people(records: list[dict[str, Any]]) -> list[dict[str, Any]]:
        return [r | {"category_id": 0} for r in records if not is_ball(info.classes[r["category_id"]])]

    by_box = evaluate("bbox", true, found)
    # An object without a polygon has no true mask. Marking it as a crowd makes COCO ignore masks found there.
    by_mask = evaluate("segm", [record | {"iscrowd": int(record["plain"])} for record in true], found)
    classes = []
    for index, name in enumerate(info.classes):
        pairs, boxes_found, objects = _matches(by_box, index)
        maps = _mean_ap(by_box, index), _mean_ap(by_mask, index) if info.masks else None
        classes.append(
            ClassScore(name, objects, _percent(len(pairs), boxes_found), _percent(len(pairs), objects), *maps)
        )
    pairs, _, people = _matches(evaluate("bbox", as_people(true), as_people(found)), 0)
    overlaps = [
        float(rle.iou([found[ours]["segmentation"]], [true[theirs]["segmentation"]], [0])[0, 0])
        for ours, theirs in pairs
        if info.masks and not true[theirs]["plain"]
    ]
    return Scores(classes, _percent(len(pairs), people), _percent(sum(overlaps), len(overlaps)))


def _record(index: int, image: int, kind: int, box: Any, mask: Any) -> dict[str, Any]:
    shape = {"bbox": box.tolist(), "area": float(box[2] * box[3]), "segmentation": mask, "iscrowd": 0}
    return {"id": index + 1, "image_id": image, "category_id": int(kind)} | shape


def _matches(evaluation: Any, kind: int) -> tuple[list[tuple[int, int]], int, int]:
    """Return the (found, true) index pairs that match at IoU 0.5, and the numbers of sure and of true boxes."""
    images = [image for image in evaluation.evalImgs if image and image["category_id"] == kind]
    sure = [
        (ours - 1, int(theirs) - 1)
        for image in images
        for ours, theirs, sureness in zip(image["dtIds"], image["dtMatches"][0], image["dtScores"], strict=True)
        if sureness >= SURE
    ]
    return [pair for pair in sure if pair[1] >= 0], len(sure), sum(len(image["gtIds"]) for image in images)


def _mean_ap(evaluation: Any, kind: int) -> float | None:
    precisions = evaluation.eval["precision"][:, :, kind, 0, -1]
    return _percent(precisions[precisions >= 0].sum(), (precisions >= 0).sum())


def _percent(part: float, whole: float) -> float | None:
    return round(100 * float(part / whole), 1) if whole else None
