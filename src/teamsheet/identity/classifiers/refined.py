"""The paper's classifier with R_img trained too. It needs pixels, so only `refine` makes one."""

from dataclasses import dataclass, field

import numpy as np
import torch

from teamsheet.appearance.backbone import Backbone
from teamsheet.base.arrays import Ints, Picture
from teamsheet.base.progress import Progress
from teamsheet.identity.classifiers.paper import train_and_score
from teamsheet.identity.evidence import Evidence, Examples
from teamsheet.identity.features import TrackletFeatures
from teamsheet.match import Settings
from teamsheet.runtime.pytorch import best_device


@dataclass(eq=False)
class RefinedClassifier:
    backbone: Backbone
    """It stays in evaluation mode: four tracklets are too few people for batch statistics."""
    pixels: Picture
    places: Ints
    """(tracklet, sampled crop): where each is in `pixels`."""
    settings: Settings
    progress: Progress
    losses: list[float] = field(default_factory=list)

    def __call__(self, features: TrackletFeatures, examples: Examples) -> Evidence:
        evidence, self.losses = train_and_score(
            self._read, len(self.places), examples, self.settings, self.backbone.parameters(), self.progress
        )
        return evidence

    def _read(self, rows: Ints) -> torch.Tensor:
        crops, repeats = np.unique(self.places[rows], return_inverse=True)
        features: torch.Tensor = self.backbone(torch.from_numpy(self.pixels[crops]).to(best_device()))
        return features[torch.from_numpy(repeats)]
