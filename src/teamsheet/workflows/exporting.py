"""Sync, then export."""

from pathlib import Path

from teamsheet.export import FORMATS, Result
from teamsheet.match import Match, TeamsheetError, build_tracks
from teamsheet.match.progress import Progress, silently
from teamsheet.workflows.naming import current_naming
from teamsheet.workflows.syncing import fetch_labels_if_any_may_be_missing


def export(match: Match, format: str, path: Path | None = None, progress: Progress = silently) -> tuple[Result, Path]:
    """Write the named tracks. The default path is in the current folder, named after the match."""
    if format not in FORMATS:
        raise TeamsheetError(f"There is no format {format!r}. Choose from: {', '.join(FORMATS)}.")
    write, suffix = FORMATS[format]
    path = path or Path(f"{match.folder.resolve().stem}-tracks{suffix}")
    if path.is_dir():
        raise TeamsheetError(f"{path} is a folder. Give --out a file name.")
    if path.resolve().parent == match.folder.resolve() and path.suffix in (".json", ".npz", ".npy"):
        raise TeamsheetError(f"{path} could replace one of the match's own files. Choose another name.")
    fetch_labels_if_any_may_be_missing(match, progress)
    roster = match.read_roster()
    if roster is None:
        raise TeamsheetError(f"Nobody in {match.folder} has a name yet. Label it with `teamsheet serve`.")
    tracks = build_tracks(match, current_naming(match, roster), match.manifest.settings.max_gap_seconds)
    result = Result(match, roster, tracks)
    path.parent.mkdir(parents=True, exist_ok=True)
    write(result, path)
    return result, path
