"""Exporting a match's tracks, after fetching its latest labels."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from teamsheet.base.errors import TeamsheetError
from teamsheet.base.progress import Progress, silently
from teamsheet.base.times import Range, clock
from teamsheet.export import FORMATS, Result
from teamsheet.match import Match, Roster, build_tracks
from teamsheet.match.work.answers import NOT_PLAYERS
from teamsheet.ml_backend.home import home
from teamsheet.ml_backend.project.record import ProjectRecord
from teamsheet.workflows.naming import Named
from teamsheet.workflows.outputs import refuse_inputs, writing
from teamsheet.workflows.syncing import up_to_date


@dataclass(frozen=True)
class Selection:
    """What to export. With nothing chosen, it is everything."""

    players: Sequence[str] = ()
    ranges: Sequence[Range] = ()


EVERYTHING = Selection()


@dataclass(frozen=True)
class ExportOptions:
    selection: Selection = EVERYTHING
    videos: Sequence[Path] = ()
    """Where the source videos are, if they have moved."""
    force: bool = False
    """Whether to replace a file that is not an earlier export."""


def export(
    match: Match,
    format: str,
    path: Path | None = None,
    options: ExportOptions | None = None,
    progress: Progress = silently,
) -> tuple[Result, Path]:
    """Write the named tracks. Without a file name, the file is named after the match."""
    options = options or ExportOptions()
    selection, videos = options.selection, options.videos
    if format not in FORMATS:
        raise TeamsheetError(f"There is no format {format!r}. Choose from: {', '.join(FORMATS)}.")
    chosen = FORMATS[format]
    if path is None or (path.is_dir() and chosen.suffix):
        path = (path or Path()) / f"{match.folder.resolve().stem}-{format}{chosen.suffix}"
    refuse_inputs(path, match, videos)  # `writing` checks this too, but only after the slow fetch of the labels
    if path.is_file() and not chosen.suffix:
        raise TeamsheetError(f"{path} is a file. For {format}, give --out the name of a folder.")
    state = up_to_date(match, progress)
    if chosen.needs_names or selection.players or (state.work.roster and format != "shots"):
        result = gather(Named.of(match, state.work), selection)
    else:
        frames = match.timeline.frames_in(selection.ranges or match.manifest.settings.ranges)
        result = Result(match, Roster(()), {}, frames, np.flatnonzero(~match.crops.spectators))
    result = replace(
        result,
        videos=videos,
        served_folder=_served_folder(state.record),
        url_prefix=state.record.prefix,
        progress=progress,
    )
    with writing(chosen.files(result, path), match, options.force, videos):
        chosen.write(result, path)
    return result, path


def _served_folder(record: ProjectRecord) -> Path | None:
    """The project's media folder on the embedded server, which an export may add files to. None if there is none."""
    folder = home() / "media" / record.media
    return folder if record.embedded and record.url is not None and folder.is_dir() else None


def gather(named: Named, selection: Selection = EVERYTHING) -> Result:
    """Build the tracks of the selected players and times, in the form that the export formats take."""
    match, roster, naming = named.match, named.roster, named.naming
    wanted = [roster.find(player).id for player in selection.players] or roster.ids
    frames = np.intersect1d(
        match.timeline.frames_in(selection.ranges), match.timeline.frames_in(match.manifest.settings.ranges)
    )
    if not len(frames):
        raise TeamsheetError(f"That --range has none of the match, which ends at {clock(match.timeline.times[-1])}.")
    every = build_tracks(match, naming, match.manifest.settings.max_gap_seconds)
    tracks = {
        id: every[id].take(np.isin(every[id].frames, frames)) for id in roster.ids if id in every and id in wanted
    }
    is_nameless = (~naming.named | np.isin(naming.guesses, NOT_PLAYERS)) & ~np.isin(naming.ids, match.split)
    is_nameless &= ~naming.hidden(match.crops)
    tracks = {id: track for id, track in tracks.items() if len(track.frames)}
    return Result(match, roster, tracks, frames, np.flatnonzero(is_nameless & (not selection.players)))
