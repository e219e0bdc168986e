"""CSV with one row for each shot. `teamsheet import` takes it back after editing."""

from pathlib import Path

import numpy as np

from teamsheet.base.files import write_text
from teamsheet.export.result import Result

COLUMNS = "first,last,kind,replay,camera,shot,start"


def write(result: Result, path: Path) -> None:
    """A shot that the chosen frames touch is written whole."""
    shots, times = result.match.shots, result.match.timeline.times
    every = shots.rows()
    lines = [
        f"{shot.first},{shot.last},{shot.kind},{shot.replay:d},{shot.camera},{row + 1},{times[shot.first - 1]:.3f}"
        for row in np.unique(shots.at(result.frames)).tolist()
        for shot in [every[row]]
    ]
    write_text(path, "\n".join([COLUMNS, *lines, ""]))
