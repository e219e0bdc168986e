"""Taking the user's corrections to an export back into the match."""

import re
from pathlib import Path

import numpy as np

from teamsheet.base.errors import TeamsheetError
from teamsheet.base.progress import Progress, silently
from teamsheet.label_config.video_task import read_video_task
from teamsheet.match import Match
from teamsheet.match.computed.shots import SHOT_KINDS, Shot
from teamsheet.match.correcting import correction_step
from teamsheet.match.exported import Exported, names_of, path_of
from teamsheet.match.work.corrections import Correction, summarise
from teamsheet.readers.cvat import read_cvat
from teamsheet.readers.keyframes import Keyframes
from teamsheet.readers.mot import LIMIT_MEGABYTES, read_mot
from teamsheet.readers.shot_table import ShotRow, read_shot_table
from teamsheet.readers.tables import read_text
from teamsheet.workflows.naming import roster_of
from teamsheet.workflows.syncing import take_step, up_to_date

_LEAST_KEPT_SHARE = 0.25
"""A file that has fewer of an export's boxes unchanged is more likely from elsewhere than edited. Set by hand."""
_HEAD_BYTES = 4096
_SHOT_HEADER = re.compile(r"\bfirst\b.*\blast\b|\blast\b.*\bfirst\b", re.IGNORECASE)
_MOT_ROW = re.compile(r'^(?:[ \t,;|"]*-?[\d.]+[ \t,;|"]){6}[ \t,;|"]*-?[\d.]', re.MULTILINE)


def import_file(match: Match, path: Path, force: bool = False, progress: Progress = silently) -> str:
    """Take in an edited table of shots, or edited tracks. Returns what was changed, in words."""
    if not path.is_file():
        raise TeamsheetError(f"{path}: no such file.")
    if _has_tracks(path):
        summary = summarise(import_boxes(match, path, force, progress))
        return f"Boxes: {summary}." if summary else f"{path} has no new edits. Nothing was changed."
    changed = import_shots(match, path, progress)
    return "\n".join(f"Now {shot}." for shot in changed) or f"{path} has the shots as they are. Nothing was changed."


def _has_tracks(path: Path) -> bool:
    """A spreadsheet saves both shots and MOTChallenge rows as .csv or .txt."""
    with path.open("rb") as file:
        head = file.read(_HEAD_BYTES).replace(b"\0", b"").decode("latin-1")
    is_text = path.suffix.lower() == ".txt" or (_MOT_ROW.search(head) and "time" not in head)
    return path.suffix.lower() in (".xml", ".json", ".zip") or bool(is_text and not _SHOT_HEADER.search(head))


def import_shots(match: Match, path: Path, progress: Progress = silently) -> list[Shot]:
    """Make one step of the rows that differ from the match's shots, and return those."""
    present = match.shots.rows()
    wanted = [_as_shot(row, present[match.shots.at(np.array(row.first))], match) for row in read_shot_table(path)]
    if changed := sorted(set(wanted) - set(present), key=lambda shot: shot.first):
        take_step(match, match.read_work().history.correcting_shots(changed), progress)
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


def import_boxes(match: Match, path: Path, force: bool = False, progress: Progress = silently) -> list[Correction]:
    """Make one step of the boxes that differ from the export that the file was made from, and return those.

    The export is the one, of all in this format, that the file differs least from.
    """
    format, edited = _read_tracks(path, match)
    work = up_to_date(match, progress).work
    roster, compared, errors = roster_of(match, work), {}, []
    for name in names_of(match.folder, format):
        try:
            compared[name] = Exported.load(path_of(match.folder, name)).compare(edited, match, roster)
        except TeamsheetError as error:
            errors.append(error)
    name = min(compared, key=lambda name: len(compared[name].changed.frames), default="")
    nearest = compared.get(name)
    is_unlike = nearest is None or (nearest.kept_share < _LEAST_KEPT_SHARE and not force)
    if errors and is_unlike:
        raise errors[0]
    if nearest is None:
        raise TeamsheetError(
            f"{match.folder} has no record of a {format} export, so it cannot tell what was edited in {path}. "
            "Export again, and edit that file."
        )
    if is_unlike:
        raise TeamsheetError(
            f"{path} has at most {nearest.kept_share:.0%} of the boxes of any export of {match.folder} as they were. "
            "Check that it is of this match, with the same frames and track numbers. If you meant to, add --force."
        )
    step = correction_step(match, work, nearest.changed, name)
    if step:
        take_step(match, step, progress)
    return list(step.corrected) if step else []


def _read_tracks(path: Path, match: Match) -> tuple[str, Keyframes]:
    """The format goes by the file's suffix. CVAT gives its exports as archives."""
    manifest, suffix = match.manifest, path.suffix.lower()
    if path.stat().st_size > LIMIT_MEGABYTES << 20:
        raise TeamsheetError(f"{path} is over the limit of {LIMIT_MEGABYTES} MB. Export and edit a --range.")
    if suffix == ".zip":
        raise TeamsheetError(f"{path} is an archive. Unpack it, and give its annotations.xml.")
    if suffix == ".xml":
        return "cvat", read_cvat(path)
    if suffix == ".json":
        text = read_text(path, LIMIT_MEGABYTES)
        return "label-studio", read_video_task(text, (manifest.width, manifest.height), str(path))
    found = read_mot(path, manifest.frames)
    numbers, tracks = np.unique(found.ids, return_inverse=True)
    rows = np.column_stack([tracks, found.frames, found.boxes, np.ones(len(tracks)), np.zeros(len(tracks))])
    return "mot", Keyframes.of(str(path), list(map(str, numbers.tolist())), rows.astype(float))
