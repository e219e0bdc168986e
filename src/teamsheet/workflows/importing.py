"""Taking the user's corrections to an export back into the match."""

from pathlib import Path

import numpy as np

from teamsheet.base.errors import TeamsheetError
from teamsheet.base.progress import Progress, silently
from teamsheet.match import Match
from teamsheet.match.computed.shots import SHOT_KINDS, Shot
from teamsheet.readers.shot_table import ShotRow, read_shot_table
from teamsheet.workflows.syncing import correct_shots


def import_shots(match: Match, path: Path, progress: Progress = silently) -> list[Shot]:
    """Make one step of the rows that differ from the match's shots, and return those."""
    present = match.shots.rows()
    wanted = [_as_shot(row, present[match.shots.at(np.array(row.first))], match) for row in read_shot_table(path)]
    if changed := sorted(set(wanted) - set(present), key=lambda shot: shot.first):
        correct_shots(match, changed, progress)
    return changed


def _as_shot(row: ShotRow, present: Shot, match: Match) -> Shot:
    """`present` is the shot that the row starts in, which fills its empty cells."""
    if row.first < 1 or row.last > match.manifest.frames:
        raise TeamsheetError(f"{row.where}: the match has frames 1 to {match.manifest.frames}.")
    kind = next((kind for kind in SHOT_KINDS if kind == (row.kind or present.kind)), None)
    if kind is None:
        raise TeamsheetError(f"{row.where}: `kind` must be wide, close or other, not {row.kind!r}.")
    replay = present.replay if row.replay is None else row.replay
    return Shot(row.first, row.last, kind, replay, present.camera if row.camera is None else row.camera)
