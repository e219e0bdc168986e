"""The baseline classifier: a class scores as its most similar labelled tracklet does."""

import numpy as np

from teamsheet.identity.evidence import CosineCalibration, Evidence, Examples
from teamsheet.identity.features import TrackletFeatures


def classify_by_nearest(features: TrackletFeatures, examples: Examples) -> Evidence:
    means, (rows, classes) = features.means, examples.training_set
    calibration = CosineCalibration.of(means, features)
    scores = np.full((len(means), examples.players + 1), -np.inf, np.float32)
    for known in np.unique(classes):
        scores[:, known] = calibration((means @ means[rows[classes == known]].T).max(axis=1))
    return Evidence(scores, means)
