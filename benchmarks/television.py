"""Shots, boxes and tracklets on footage with cuts: python -m benchmarks.television [teacher] [student] [CLIP...]

`student` forces teaching. The shots and spots are model-labelled.
"""

import csv
import sys

import numpy as np
from scipy.optimize import linear_sum_assignment

from benchmarks.footage import CLIPS, Clip, print_header, print_row
from teamsheet import Settings
from teamsheet.evaluation.annotator import Annotator
from teamsheet.evaluation.curve import ceiling

TELEVISION = tuple(map(Clip, ("rugby-tv", "soccer-tv", "basketball-close-ups", "basketball-tv")))
TOLERANCE = {"cut": 2, "dissolve": 12, "wipe": 12}
"""In frames, as the data's notes give it."""
DETECTORS = {"teacher": ("default", Settings()), "student": ("taught", Settings(teach="always"))}


def read_table(clip, name):
    path = clip.folder / name
    return list(csv.DictReader(path.read_text().splitlines())) if path.exists() else []


def shot_scores(clip, match):
    """Changes found, of how many, and false ones; then the % of frames of the right kind, and marked as replays."""
    whole = {"first": 1, "last": match.manifest.frames, "kind": "wide", "replay": "0"}
    true, shots = read_table(clip, "shots.csv") or [whole], match.shots
    found = sum(any(abs(shots.first[1:] - int(row["first"])) <= TOLERANCE[row["entered_by"]]) for row in true[1:])
    lengths, frames = [int(row["last"]) - int(row["first"]) + 1 for row in true], 1 + np.arange(match.manifest.frames)
    kinds, replays = (np.repeat([row[column] for row in true], lengths) for column in ("kind", "replay"))
    is_right = (kinds == "wide") == (shots.kinds[shots.at(frames)] == "wide")
    marked = [100 * shots.is_replay(frames)[replays == flag].mean() if flag in replays else "" for flag in "10"]
    return f"{found} of {len(true) - 1}", len(shots) - 1 - found, 100 * is_right.mean(), *marked


def exported_rows(match):
    """The tracklets that are exported before any label."""
    return np.flatnonzero(~match.crops.spectators)


def spot_scores(clip, match):
    """The % of spots that a box of their own contains, and the boxes a spot."""
    spots = np.array([[row[key] for key in ("frame", "x", "y")] for row in read_table(clip, "spots.csv")], float)
    if not len(spots):
        return "", ""
    _, frames, at = match.tracklets.unroll(exported_rows(match))
    boxed = boxes = 0
    for frame in np.unique(spots[:, 0]):
        here, points = match.tracklets.boxes[at[frames == frame]], spots[spots[:, 0] == frame, None, 1:]
        contains = ((points >= here[:, :2]) & (points <= here[:, :2] + here[:, 2:])).all(axis=2)
        boxed, boxes = boxed + contains[linear_sum_assignment(contains, maximize=True)].sum(), boxes + len(here)
    return 100 * boxed / len(spots), f"{boxes / len(spots):.2f}"


def tracklet_scores(clip, match):
    """Tracklets exported and hidden, the % of exported boxes in those of a second or more, ceiling and purity."""
    lengths = match.tracklets.lengths[exported_rows(match)]
    long = 100 * lengths[lengths >= match.manifest.fps].sum() / lengths.sum()
    counts = f"{len(lengths)}, {match.crops.spectators.sum()}"
    if not (clip.folder / "truth.txt").exists():
        return counts, long, "", ""
    annotator = Annotator(match, truth := clip.truth())
    players = annotator.tally[:, :-1]
    return counts, long, ceiling(match, truth, annotator, Settings()), 100 * players.max(axis=1).sum() / players.sum()


if __name__ == "__main__":
    clips = [Clip(name) for name in sys.argv[1:] if name not in DETECTORS] or [*TELEVISION, *CLIPS]
    for detector in [name for name in sys.argv[1:] if name in DETECTORS] or DETECTORS:
        print_header(
            *(f"The {detector}", "Changes found", "False", "Kind right", "Replay marked", "Live marked"),
            *(
                "Spots boxed",
                "Boxes a spot",
                "Tracklets, hidden",
                "In 1 s or more",
                "Ceiling",
                "Purity",
                "Teacher's frames",
            ),
        )
        for clip in clips:
            match = clip.match(*DETECTORS[detector])
            scores = (*shot_scores(clip, match), *spot_scores(clip, match), *tracklet_scores(clip, match))
            print_row(clip.name, *scores, f"{match.manifest.teacher_frames} of {match.manifest.detection_frames}")
