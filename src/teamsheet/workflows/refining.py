"""The paper's slow last pass, which trains the image backbone (its R_img) together with the Transformer."""

import tempfile
from typing import IO

import numpy as np

from teamsheet.appearance.backbone import CROP_SIZE, Backbone
from teamsheet.base.arrays import Ints, Picture
from teamsheet.base.cutouts import Cutout
from teamsheet.base.errors import TeamsheetError
from teamsheet.base.progress import Progress, silently
from teamsheet.identity.classifiers.paper import CROPS
from teamsheet.identity.classifiers.refined import RefinedClassifier
from teamsheet.identity.features import TrackletFeatures
from teamsheet.match import MIXED, SEVERAL, SKIPPED, Match, Settings
from teamsheet.match.settings import PRESETS
from teamsheet.match.storage.locking import locked
from teamsheet.match.work.answers import is_team
from teamsheet.runtime.device import on_any_device
from teamsheet.workflows.crops import pictures_of
from teamsheet.workflows.naming import open_loop
from teamsheet.workflows.syncing import up_to_date


def refine(match: Match, settings: Settings, progress: Progress = silently) -> list[float]:
    """Train, and store the refined names, which are used until the labels change. Returns each epoch's loss."""
    up_to_date(match, progress)
    # A TemporaryFile can be closed and removed while it is still memory-mapped, even on Windows.
    with locked(match.folder), tempfile.TemporaryFile() as scratch:
        work = match.read_work()
        if all(label.answer in (SKIPPED, MIXED, SEVERAL) or is_team(label.answer) for label in work.labels):
            raise TeamsheetError(f"{match.folder} has no labels to refine on. Label it with `teamsheet serve`.")
        name = PRESETS["paper"]["appearance"] if settings.appearance == "colours" else settings.appearance
        on_any_device(lambda: Backbone.load(name))  # so that a failure comes before the crops are cut
        loop = open_loop(match, work, settings)
        wanted = TrackletFeatures(loop.match).sampled_crops(np.arange(len(loop.match.tracklets)), CROPS)
        crops, places = np.unique(wanted, return_inverse=True)
        pixels = _cut_out(loop.match, crops, scratch, progress)

        def train() -> list[float]:
            classifier = RefinedClassifier(Backbone.load(name), pixels, places, settings, progress)
            loop.classify_with(classifier)
            match.write_naming(loop.naming)
            return classifier.losses

        return on_any_device(train)


def _cut_out(match: Match, crops: Ints, file: IO[bytes], progress: Progress) -> Picture:
    """Cut out these crops into an array that is mapped to `file`, since a whole match has gigabytes of them."""
    pixels = np.memmap(file, np.uint8, "w+", shape=(len(crops), *CROP_SIZE[::-1], 3))
    for place, picture, box in pictures_of(match, crops, progress):
        pixels[place] = Cutout.of(picture, box).stretched(CROP_SIZE)
    return pixels
