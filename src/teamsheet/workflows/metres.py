"""A match's cameras, as its history calls for them."""

from functools import lru_cache

import numpy as np
from numpy.typing import ArrayLike

from teamsheet.base.arrays import Floats
from teamsheet.base.errors import TeamsheetError
from teamsheet.base.progress import Progress, silently
from teamsheet.match import Match, layout
from teamsheet.match.computed.cameras import Cameras
from teamsheet.match.folder import read_history
from teamsheet.match.work.landmarks import Pitch


def calibration_of(match: Match, progress: Progress = silently) -> tuple[Pitch, Cameras] | None:
    """None if it has no landmarks. The cameras are fitted again if those, the shots or the tracklets have changed."""
    history = read_history(match.folder)
    if history.pitch is None or not history.landmarks:
        return None
    from teamsheet.pitch.calibrator import Calibrator

    return history.pitch, Calibrator(match, progress).cameras(history.pitch, history.landmarks)


def to_pitch(match: Match, frame: int, points: ArrayLike) -> Floats:
    if not isinstance(frame, int | float | np.number) or frame % 1 or not 1 <= frame <= match.manifest.frames:
        raise TeamsheetError(f"The match has frames 1 to {match.manifest.frames}, not {frame!r}.")
    try:
        pixels = np.asarray(points, float)
    except (TypeError, ValueError) as error:
        raise TeamsheetError(f"The points must be rows of x and y: {error}") from error
    if pixels.size and (pixels.ndim != 2 or pixels.shape[1] != 2):
        raise TeamsheetError(f"The points must be rows of x and y, but their shape is {pixels.shape}.")
    history, pixels = match.folder / layout.HISTORY, pixels.reshape(-1, 2)
    calibration = _remembered(match, history.stat().st_size if history.exists() else 0)
    if calibration is None:
        return np.full(pixels.shape, np.nan)
    return calibration[1].to_pitch(np.array([int(frame)]), pixels)


@lru_cache(4)
def _remembered(match: Match, history_bytes: int) -> tuple[Pitch, Cameras] | None:
    """`to_pitch` is called for one frame after another. The history only grows, so its size tells of any change."""
    return calibration_of(Match.open(match.folder))
