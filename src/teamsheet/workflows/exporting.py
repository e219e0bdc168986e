"""Sync, then export."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from teamsheet.export import FORMATS, Result
from teamsheet.match import Match, Roster, TeamsheetError, build_tracks
from teamsheet.match.labels import NOT_PLAYERS
from teamsheet.match.progress import Progress, silently
from teamsheet.match.times import Range, clock
from teamsheet.ml_backend.home import home
from teamsheet.ml_backend.link import Link
from teamsheet.workflows.naming import Named
from teamsheet.workflows.outputs import refuse_inputs, writing
from teamsheet.workflows.syncing import up_to_date


@dataclass(frozen=True)
class Selection:
    """What to export. With nothing chosen, it is everything."""

    players: Sequence[str] = ()
    ranges: Sequence[Range] = ()


EVERYTHING = Selection()


def export(
    match: Match,
    format: str,
    path: Path | None = None,
    selection: Selection = EVERYTHING,
    *,
    videos: Sequence[Path] = (),
    force: bool = False,
    progress: Progress = silently,
) -> tuple[Result, Path]:
    """Write the named tracks. Without a file name, it is named after the match.

    `videos` says where the source videos are, if they have moved. `force` replaces a file that is no export.
    """
    if format not in FORMATS:
        raise TeamsheetError(f"There is no format {format!r}. Choose from: {', '.join(FORMATS)}.")
    chosen = FORMATS[format]
    if path is None or (path.is_dir() and chosen.suffix):
        path = (path or Path()) / f"{match.folder.resolve().stem}-{format}{chosen.suffix}"
    refuse_inputs(path, match, videos)
    if path.is_file() and not chosen.suffix:
        raise TeamsheetError(f"{path} is a file. For {format}, give --out the name of a folder.")
    record = up_to_date(match, progress)
    if chosen.needs_names or selection.players or record.work.roster:
        result = gather(Named.of(match, record.work), selection)
    else:
        frames = match.timeline.frames_in(selection.ranges or match.manifest.settings.ranges)
        result = Result(match, Roster(()), {}, frames, np.arange(len(match.tracklets)))
    result = replace(
        result,
        videos=videos,
        served_folder=_served_folder(record.link),
        url_prefix=record.link.prefix,
        progress=progress,
    )
    with writing(chosen.files(result, path), match, force, videos):
        chosen.write(result, path)
    return result, path


def _served_folder(link: Link) -> Path | None:
    """If the match has a project on the embedded server, whose media folder is ours to fill."""
    folder = home() / "media" / link.media
    return folder if link.embedded and link.url is not None and folder.is_dir() else None


def gather(named: Named, selection: Selection = EVERYTHING) -> Result:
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
    tracks = {id: track for id, track in tracks.items() if len(track.frames)}
    return Result(match, roster, tracks, frames, np.flatnonzero(is_nameless & (not selection.players)))
