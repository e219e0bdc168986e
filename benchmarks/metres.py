"""Calibration against known landmarks and positions: python -m benchmarks.metres [PART...]

The parts are landmarks, players, cuts, cameras and speed. Landmarks are model-labelled.
"""

import csv
import shutil
import sys
from itertools import combinations

import numpy as np

from benchmarks.footage import BROADCAST, BROADCAST_IN_6, Clip, print_header, print_row, timed
from teamsheet import Loop
from teamsheet.base.boxes import feet
from teamsheet.evaluation.annotator import Annotator
from teamsheet.match import build_tracks
from teamsheet.match.work.landmarks import Landmark
from teamsheet.pitch.calibrator import Calibrator
from teamsheet.pitch.descriptions import read_pitch
from teamsheet.pitch.movement import Movement
from tests.support.commands import teamsheet

BASKETBALL_TV, CLOSE_UPS = Clip("basketball-tv"), Clip("basketball-close-ups")
PITCHES = {BROADCAST: "soccer", BASKETBALL_TV: "basketball-nba"}
FAR_APART = {BROADCAST: (226, 561), BASKETBALL_TV: (1, 166)}
CLOSE_UPS_LEAD = 59
"""basketball-tv is the first shot of basketball-close-ups, from this many frames in."""


def landmarks_of(clip):
    return np.loadtxt(clip.folder / "landmarks.csv", delimiter=",", skiprows=1)


def on(table, frames):
    return table[np.isin(table[:, 0], frames)]


def landmark_file(clip, scale=1):
    """Of its two frames that are far apart. `scale` is for a resized copy of the clip."""
    table, path = on(landmarks_of(clip), FAR_APART[clip]) * [1, scale, scale, 1, 1], clip.work / "landmarks.csv"
    np.savetxt(path, table, "%g", ",", header="frame,x,y,pitch_x,pitch_y", comments="")
    return path


def cameras_from(calibrator, pitch, table):
    """None if the landmarks are refused."""
    landmarks = [Landmark(int(frame), (x, y), (across, up)) for frame, x, y, across, up in table.tolist()]
    calibration = calibrator.fit(read_pitch(pitch), landmarks)
    return calibrator.finish(calibration) if calibration.fitted else None


def errors_at(cameras, table):
    return np.linalg.norm(cameras.to_pitch(table[:, 0].astype(int), table[:, 1:3]) - table[:, 3:], axis=1)


def metres(*values):
    return ", ".join(f"{value:.2f}" for value in values)


def landmarks():
    print_header("Clip", "Frames clicked", "Usable sets", "Mean of median, 90th percentile (m)", "Worst of each")
    for clip, pitch in PITCHES.items():
        calibrator, table = Calibrator(clip.match()), landmarks_of(clip)
        for count in (1, 2):
            sets, found = list(combinations(np.unique(table[:, 0]), count)), []
            for frames in sets:
                if cameras := cameras_from(calibrator, pitch, on(table, frames)):
                    found.append(np.quantile(errors_at(cameras, table[~np.isin(table[:, 0], frames)]), (0.5, 0.9)))
            usable = f"{len(found)} of {len(sets)}"
            print_row(clip.name, count, usable, metres(*np.mean(found, axis=0)), metres(*np.max(found, axis=0)))


def players():
    """Every tracklet is labelled. Distances are compared over the frames that both sides have."""
    match, truth = BASKETBALL_TV.match(), BASKETBALL_TV.truth()
    court = np.loadtxt(BASKETBALL_TV.folder / "court.csv", delimiter=",", skiprows=1)
    loop, annotator, pitch = Loop(match, truth.roster), Annotator(match, truth), PITCHES[BASKETBALL_TV]
    for tracklet in match.tracklets.ids.tolist():
        loop.label(tracklet, annotator.answer(tracklet))
    cameras = cameras_from(Calibrator(match), pitch, on(landmarks_of(BASKETBALL_TV), FAR_APART[BASKETBALL_TV]))
    errors, distances = [], []
    for player, track in build_tracks(match, loop.naming, match.manifest.settings.max_gap_seconds).items():
        movement, true = Movement.of_person(track, match, cameras, read_pitch(pitch)), court[court[:, 1] == int(player)]
        ours = movement.on(true[:, 0].astype(int))
        speeds = np.linalg.norm(np.gradient(true[:, 2:], true[:, 0] / match.manifest.fps, axis=0), axis=1)
        errors.append(np.linalg.norm(ours[:, :2] - true[:, 2:], axis=1))
        both = np.column_stack([ours[:, 2], speeds])[~np.isnan(ours[:, 2])]
        distances.append(both.sum(axis=0))
    errors, each = np.concatenate(errors), np.divide(*np.transpose(distances)) - 1
    print_header("Positions found", "Median, 90th percentile (m)", "Distance, all", "Each, median")
    print_row(
        f"{np.isfinite(errors).mean():.0%}",
        metres(*np.nanquantile(errors, (0.5, 0.9))),
        f"{np.divide(*np.sum(distances, axis=0)) - 1:+.1%}",
        f"{np.median(np.abs(each)):.1%}",
    )


def cuts():
    """Only three landmark frames outlast the recut. So all true feet are also compared with the uncut clip's metres."""
    table = landmarks_of(BROADCAST)
    whole = cameras_from(Calibrator(BROADCAST.match()), "soccer", table)
    print_header("Recut", "Frames clicked", "With metres", "Median at the third frame (m)", "At feet: median, 90th")
    for clip in BROADCAST_IN_6:
        shots = np.genfromtxt(clip.folder / "shots.csv", delimiter=",", names=True)
        lead, corners = shots["source_first"] - shots["first"], np.column_stack([shots["left"], shots["top"]])
        carried = []
        for shot, ahead, corner in zip(shots, lead, corners, strict=True):
            own = on(table, np.arange(shot["first"], shot["last"] + 1) + ahead)
            own = np.column_stack([own[:, 0] - ahead, own[:, 1:3] * shot["zoom"] - corner, own[:, 3:]])
            carried.append(own[((own[:, 1:3] > 0) & (own[:, 1:3] < whole.size)).all(axis=1)])
        carried, boxes = np.vstack(carried), clip.truth().everyone
        rows, pixels = np.searchsorted(shots["last"], boxes.frames), feet(boxes.boxes)
        true = whole.to_pitch(
            (boxes.frames + lead[rows]).astype(int), (pixels + corners[rows]) / shots["zoom"][rows, None]
        )
        calibrator = Calibrator(clip.match())
        for frames in combinations(np.unique(carried[:, 0]).astype(int).tolist(), 2):
            cameras = cameras_from(calibrator, "soccer", on(carried, frames))
            third = np.median(errors_at(cameras, carried[~np.isin(carried[:, 0], frames)]))
            at_feet = np.nanquantile(np.linalg.norm(cameras.to_pitch(boxes.frames, pixels) - true, axis=1), (0.5, 0.9))
            print_row(clip.seed, frames, f"{cameras.is_known.mean():.1%}", metres(third), metres(*at_feet))


def cameras():
    """The share of each true shot that gets metres. Whether they are right was judged on overlays, by eye."""
    table = on(landmarks_of(BASKETBALL_TV), FAR_APART[BASKETBALL_TV]) + np.array([CLOSE_UPS_LEAD, 0, 0, 0, 0])
    known = cameras_from(Calibrator(CLOSE_UPS.match()), "basketball-nba", table).is_known
    print_header(f"Frames of {CLOSE_UPS.name}", "Kind", "With metres")
    for shot in csv.DictReader((CLOSE_UPS.folder / "shots.csv").read_text().splitlines()):
        share = known[int(shot["first"]) - 1 : int(shot["last"])].mean()
        print_row(f"{shot['first']} to {shot['last']}", shot["kind"], f"{share:.0%}")


def speed():
    print_header("Clip", "`preprocess` (s)", "`calibrate` (s)", "Share")
    for clip, pitch in PITCHES.items():
        folder, file, times = clip.work / "timed", landmark_file(clip), {}
        shutil.rmtree(folder, ignore_errors=True)
        with timed(times, "both"):
            teamsheet("preprocess", clip.video, "--match", folder)
        with timed(times, "both"):
            teamsheet("calibrate", folder, "--pitch", pitch, "--landmarks", file)
        print_row(clip.name, *times["both"], f"{times['both'][1] / times['both'][0]:.1%}")


if __name__ == "__main__":
    parts = {each.__name__: each for each in (landmarks, players, cuts, cameras, speed)}
    for name in sys.argv[1:] or parts:
        parts[name]()
