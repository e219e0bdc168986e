"""Teaching the student from a labelled data set."""

from dataclasses import replace
from pathlib import Path

from teamsheet.appearance.device import on_any_device
from teamsheet.match import TeamsheetError
from teamsheet.match.progress import Progress, silently
from teamsheet.preprocess.student.dataset import DataSet, Still
from teamsheet.preprocess.student.inputs import PIXELS
from teamsheet.preprocess.student.scoring import Scores, score
from teamsheet.preprocess.student.storage import save
from teamsheet.preprocess.student.taught import CARD, Card
from teamsheet.preprocess.student.training import Course, train

STEPS = 2000
MAX_OUTLINES = 20_000
"""Kept in memory to learn masks from."""


def train_detector(config: Path, folder: Path, steps: int = STEPS, progress: Progress = silently) -> Scores:
    """Train on the data set's `train`, write the detector into `folder`, and score it on `val`."""
    data = DataSet.read(config)
    folder.mkdir(parents=True, exist_ok=True)
    if not (folder / CARD).exists() and any(folder.iterdir()):
        raise TeamsheetError(f"{folder} has other files in it. Give --out a new or empty folder.")
    lessons = []
    for done, path in enumerate([*data.train, *data.valid], 1):  # a bad file in either is found before training
        still = Still.read(path, len(data.classes))
        if done <= len(data.train):
            lesson = still.lesson(PIXELS)
            lessons.append(replace(lesson, outlines=lesson.outlines[: max(1, MAX_OUTLINES // len(data.train))]))
        progress("Reading the data set", done, len(data.train) + len(data.valid))
    if not any(len(lesson.boxes) for lesson in lessons):
        raise TeamsheetError(f"{config}: no training picture has labels. They go in a `labels` folder beside `images`.")
    course = Course(steps, variety=0.4, tune_trunk=True)
    network = on_any_device(lambda: train(lessons, len(data.classes), course, progress))
    masks = any(lesson.outlines for lesson in lessons)
    save(network, Card(classes=data.classes, pixels=PIXELS, motion=False, masks=masks), folder)
    return on_any_device(lambda: score(folder, (Still.read(path, len(data.classes)) for path in data.valid)))
