"""The paper's slow last pass: training R_img together with the Transformer."""

import tempfile
from collections import defaultdict
from pathlib import Path

import numpy as np

from teamsheet.appearance import Cutout
from teamsheet.appearance.backbone import CROP_SIZE, Backbone
from teamsheet.identity import Loop
from teamsheet.identity.cast import Cast
from teamsheet.identity.classifiers.paper import CROPS
from teamsheet.identity.classifiers.refined import Refined
from teamsheet.match import MIXED, SKIPPED, Match, Settings, TeamsheetError
from teamsheet.match import folder as layout
from teamsheet.match.arrays import Ints, Picture
from teamsheet.match.progress import Progress, silently
from teamsheet.match.settings import PRESETS
from teamsheet.video import Footage, to_picture
from teamsheet.workflows.syncing import fetch_labels_if_any_may_be_missing


def refine(match: Match, settings: Settings, progress: Progress = silently) -> list[float]:
    """Store the refined names, which lapse with the labels' hash. Returns each epoch's loss."""
    fetch_labels_if_any_may_be_missing(match, progress)
    with layout.locked(match.folder), tempfile.TemporaryDirectory() as scratch:
        labels = match.read_labels()
        if all(label.answer in (SKIPPED, MIXED) for label in labels):
            raise TeamsheetError(f"{match.folder} has no labels to refine on. Label it with `teamsheet serve`.")
        name = PRESETS["paper"]["appearance"] if settings.appearance == "colours" else settings.appearance
        backbone = Backbone.load(name)
        wanted = Cast(match).sampled_crops(np.arange(len(match.tracklets)), CROPS)
        crops, places = np.unique(wanted, return_inverse=True)
        pixels = _cut_out(match, crops, Path(scratch, "crops"), progress)
        classifier = Refined(backbone, pixels, places, settings, progress)
        loop = Loop(match, match.adopt_roster(None), settings, classifier)
        loop.set_labels(labels)
        match.write_naming(loop.naming)
    return classifier.losses


def _cut_out(match: Match, crops: Ints, path: Path, progress: Progress) -> Picture:
    """These crops' pixels from the working copy, kept on disk: a whole match has gigabytes of them."""
    frames = match.crops.frames[crops]
    boxes = match.tracklets.boxes[match.tracklets.box_index(match.crops.rows[crops], frames)]
    by_frame = defaultdict(list)
    for place, frame in enumerate(frames.tolist()):
        by_frame[frame].append(place)
    pixels = np.memmap(path, np.uint8, "w+", shape=(len(crops), *CROP_SIZE[::-1], 3))
    copy = Footage.open([match.folder / layout.MEDIA / layout.VIDEO])
    for frame, (decoded, _) in enumerate(copy.frames(1, len(copy)), 1):
        if frame in by_frame:
            picture = to_picture(decoded)
            for place in by_frame[frame]:
                box = boxes[place] * np.tile(np.divide(copy.size, (match.manifest.width, match.manifest.height)), 2)
                pixels[place] = Cutout.of(picture, box).stretched(CROP_SIZE)
        progress("Cutting out crops", frame, len(copy))
    return pixels
