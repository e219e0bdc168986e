"""Teaching the student from a labelled data set."""

from dataclasses import replace
from pathlib import Path

from teamsheet.base.errors import TeamsheetError
from teamsheet.base.progress import Progress, silently
from teamsheet.detection.student.dataset import DataSet, Still
from teamsheet.detection.student.inputs import PIXELS
from teamsheet.detection.student.model_info import MODEL_INFO, ModelInfo
from teamsheet.detection.student.scoring import Scores, score
from teamsheet.detection.student.training import TrainConfig, train
from teamsheet.detection.student.weights import save
from teamsheet.runtime.device import on_any_device

STEPS = 2000
MAX_MASKED_CROPS = 20_000
"""About this many crops at most are kept in memory to train the mask head."""
_AUGMENTATION = 0.4
"""The strength of the random changes in scale and colour. Set by hand."""


def train_detector(data_file: Path, folder: Path, steps: int = STEPS, progress: Progress = silently) -> Scores:
    """Train on the data set's `train`, write the detector into `folder`, and score it on `val`."""
    data = DataSet.read(data_file)
    folder.mkdir(parents=True, exist_ok=True)
    if not (folder / MODEL_INFO).exists() and any(folder.iterdir()):
        raise TeamsheetError(f"{folder} has other files in it. Give --out a new or empty folder.")
    samples = []
    for done, path in enumerate([*data.train, *data.valid], 1):  # a bad file in either is found before training
        still = Still.read(path, len(data.classes))
        if done <= len(data.train):
            sample = still.sample(PIXELS)
            samples.append(
                replace(sample, masked_crops=sample.masked_crops[: max(1, MAX_MASKED_CROPS // len(data.train))])
            )
        progress("Reading the data set", done, len(data.train) + len(data.valid))
    if not any(len(sample.boxes) for sample in samples):
        raise TeamsheetError(
            f"{data_file}: no training picture has labels. They go in a `labels` folder beside `images`."
        )
    config = TrainConfig(steps, augmentation=_AUGMENTATION, tune_trunk=True)
    network = on_any_device(lambda: train(samples, len(data.classes), config, progress))
    masks = any(sample.masked_crops for sample in samples)
    save(network, ModelInfo(classes=data.classes, pixels=PIXELS, motion=False, masks=masks), folder)
    return on_any_device(lambda: score(folder, (Still.read(path, len(data.classes)) for path in data.valid)))
