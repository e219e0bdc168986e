"""Calibrating a match: recording the pitch and the landmarks, and checking the result."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from teamsheet.base.arrays import Floats, Picture, spread
from teamsheet.base.errors import TeamsheetError
from teamsheet.base.progress import Progress, silently
from teamsheet.base.times import clock
from teamsheet.export.lettering import draw_tag, stamp
from teamsheet.match import Match
from teamsheet.match.computed.cameras import PAN, Cameras
from teamsheet.match.folder import read_history
from teamsheet.match.work.landmarks import Landmark, Pitch
from teamsheet.pitch.calibrator import Calibration, Calibrator
from teamsheet.pitch.choosing import next_frame
from teamsheet.pitch.descriptions import BUILT_IN, read_pitch
from teamsheet.pitch.drawing import draw_clicks, draw_over
from teamsheet.readers.landmark_table import read_landmark_table
from teamsheet.video import fit, to_picture
from teamsheet.video.playback import Playback
from teamsheet.video.stills import write_still
from teamsheet.workflows.syncing import take_step

CHECK = "calibration.jpg"
"""In the match folder: frames with the pitch drawn over them."""
_CHECK_TILES, _CHECK_COLUMNS, _TILE_PIXELS = 6, 2, 960 * 540
_ON_A_LANDMARK = 0.05
"""A place within this many metres of a pitch's landmark is that landmark. Set by hand."""
_BEYOND = 0.25
"""No landmark lies further outside a pitch than this share of its length. A rugby in-goal can be 22 m deep."""


@dataclass(frozen=True)
class Calibrated:
    """The outcome of calibrating."""

    share: float
    """Of the live frames, those that have metres."""
    warnings: list[str]
    next_frame: int | None
    """The frame on which more landmarks would add most, if any would."""
    picture: Path
    """Frames with the pitch drawn over them, for checking."""


def choose_pitch(match: Match, name: str | Path | None, size: tuple[float, float] | None) -> Pitch:
    """Without a name, it is the pitch that the match has."""
    stored = read_history(match.folder).pitch
    if name is None and stored and size is None:
        return stored
    if name is None and not (stored and stored.name in BUILT_IN):
        raise TeamsheetError(f"Give --pitch: one of {', '.join(BUILT_IN)}, or a file that describes it.")
    return read_pitch(stored.name if name is None and stored else str(name), size)


def calibrate_from_file(match: Match, pitch: Pitch, path: Path, progress: Progress = silently) -> Calibrated:
    """The file's landmarks replace those of any earlier file, and those that were clicked on its frames.

    If they cannot be used, nothing changes.
    """
    manifest = match.manifest
    table = read_landmark_table(path, manifest.frames, (manifest.width, manifest.height))
    _check_places(table[:, 3:], pitch, path)
    given = [Landmark(int(frame), (x, y), (across, up)) for frame, x, y, across, up in table.tolist()]
    frames = {each.frame for each in given}
    if left_out := sorted(frame for frame in frames if np.isnan(match.timeline.copy_times[frame - 1])):
        raise TeamsheetError(f"{path} has landmarks on frame {left_out[0]}, which was not preprocessed.")
    landmarks = [*(x for x in read_history(match.folder).landmarks if x.name and x.frame not in frames), *given]
    calibrator = Calibrator(match, progress)
    calibration = calibrator.fit(pitch, landmarks)
    faults = [fault for fault in calibration.faults if fault.landmark is None and frames & set(fault.frames)]
    if any(fault.is_mistake for fault in faults) or not calibration.fitted:
        raise TeamsheetError(f"{path}: {' '.join(fault.text for fault in faults)}")
    record(match, pitch, landmarks)
    return finish(calibrator, calibration)


def record(match: Match, pitch: Pitch, landmarks: Iterable[Landmark], by: str = "") -> None:
    if step := read_history(match.folder).calibrating(pitch, landmarks, by):
        take_step(match, step)


def finish(calibrator: Calibrator, calibration: Calibration) -> Calibrated:
    match, cameras = calibrator.match, calibrator.finish(calibration)
    clicked, known = sorted({each.frame for each in calibration.landmarks}), 1 + np.flatnonzero(cameras.is_known)
    faulty = [frame for fault in calibration.faults for frame in fault.frames]
    others = known[spread(len(known), _CHECK_TILES - min(len(clicked), _CHECK_COLUMNS))].tolist() if len(known) else []
    frames = np.unique([*dict.fromkeys([*faulty, *clicked[:_CHECK_COLUMNS], *others])][:_CHECK_TILES])
    playback = Playback.of_copy(match)
    size, tiles = fit(playback.footage.size, _TILE_PIXELS), []
    for frame, decoded in playback.frames(frames):
        tiles.append(tile := np.ascontiguousarray(to_picture(decoded, size)))
        draw_check(tile, match, calibration, frame, cameras.parameters[frame - 1])
        caption = f"Frame {frame}, {clock(match.timeline.times[frame - 1])}"
        stamp(tile, draw_tag(caption, (30, 30, 30), size[0] // 45), 0, size[1])
    tiles += [np.zeros_like(tiles[0])] * (-len(tiles) % _CHECK_COLUMNS)
    rows = [np.hstack(tiles[at : at + _CHECK_COLUMNS]) for at in range(0, len(tiles), _CHECK_COLUMNS)]
    write_still(match.folder / CHECK, np.vstack(rows))
    warnings = [fault.text for fault in calibration.faults]
    return Calibrated(
        share_with_metres(match, cameras),
        warnings,
        next_frame(calibration, calibrator.reader, clicked),
        match.folder / CHECK,
    )


def draw_check(picture: Picture, match: Match, calibration: Calibration, frame: int, camera: Floats) -> None:
    """Draw the pitch and the frame's landmarks over its picture, which may be of any size."""
    if not np.isnan(camera[PAN]):
        draw_over(picture, camera, calibration.pitch)
    scale, misfits = picture.shape[1] / match.manifest.width, [fault.landmark for fault in calibration.faults]
    own: Sequence[Landmark] = [each for each in calibration.landmarks if each.frame == frame]
    draw_clicks(picture, [(scale * np.array(each.pixel), each not in misfits) for each in own])


def share_with_metres(match: Match, cameras: Cameras) -> float:
    frames = 1 + np.flatnonzero(~np.isnan(match.timeline.copy_times))
    live = frames[~match.shots.is_replay(frames)]
    return float(cameras.is_known[live - 1].sum() / max(len(live), 1))


def _check_places(places: Floats, pitch: Pitch, path: Path) -> None:
    """Any known point will do as a landmark. But if most are another pitch's, the wrong one was chosen."""

    def share_on(pitch: Pitch) -> float:
        own = np.array([place for _, place in pitch.landmarks])
        return float((np.linalg.norm(places[:, None] - own, axis=2).min(axis=1) < _ON_A_LANDMARK).mean())

    other = max(map(read_pitch, BUILT_IN), key=share_on)
    if other.name != pitch.name and share_on(other) > max(0.5, 2 * share_on(pitch)):
        raise TeamsheetError(
            f"{path} has the landmarks of {other}, so {pitch.name} is the wrong pitch. Give --pitch {other.name}, "
            f"or click landmarks of {pitch.name}."
        )
    outside = (np.abs(places) > np.array([pitch.length, pitch.width]) / 2 + _BEYOND * pitch.length).any(axis=1)
    if outside.any():
        x, y = places[outside][0]
        raise TeamsheetError(
            f"{path} has a landmark at ({x:g}, {y:g}), far outside the pitch ({pitch}). Check --pitch, and give metres "
            "from its centre."
        )
