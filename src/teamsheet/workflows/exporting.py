"""Sync, then export."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from teamsheet.export import FORMATS, Result
from teamsheet.match import Match, Naming, Roster, TeamsheetError, build_tracks
from teamsheet.match import folder as layout
from teamsheet.match.labels import NOT_PLAYERS
from teamsheet.match.progress import Progress, silently
from teamsheet.match.times import Range, clock
from teamsheet.ml_backend.home import home
from teamsheet.ml_backend.link import Link
from teamsheet.workflows.naming import current_naming, roster_of
from teamsheet.workflows.syncing import fetch_labels_if_any_may_be_missing


def export(
    match: Match,
    format: str,
    path: Path | None = None,
    players: Sequence[str] = (),
    ranges: Sequence[Range] = (),
    videos: Sequence[Path] = (),
    progress: Progress = silently,
) -> tuple[Result, Path]:
    """Write the named tracks, of all or some players and times. Without a file name, it is named after the match."""
    if format not in FORMATS:
        raise TeamsheetError(f"There is no format {format!r}. Choose from: {', '.join(FORMATS)}.")
    chosen = FORMATS[format]
    if path is None or (path.is_dir() and chosen.suffix):
        path = (path or Path()) / f"{match.folder.resolve().stem}-{format}{chosen.suffix}"
    if path.is_file() and not chosen.suffix:
        raise TeamsheetError(f"{path} is a file. For {format}, give --out the name of a folder.")
    check_not_ours(path, match, videos)
    fetch_labels_if_any_may_be_missing(match, progress)
    if chosen.needs_names or players or match.read_roster():
        result, _ = gather(match, players, ranges, videos, progress)
    else:
        frames = match.timeline.frames_in(ranges or match.manifest.settings.ranges)
        result = Result(match, Roster(()), {}, frames, np.arange(len(match.tracklets)), videos, progress=progress)
    path.parent.mkdir(parents=True, exist_ok=True)
    chosen.write(replace(result, publish=_publisher(match)), path)
    return result, path


def _publisher(match: Match) -> Callable[[Path], str] | None:
    """If the match has a project on the embedded server, whose media folder is ours to fill."""
    link = Link.read(match)
    if not link.embedded or link.url is None:
        return None

    def publish(path: Path) -> str:
        from teamsheet.ml_backend.media import Media

        Media(home() / "media" / link.media).add(path)
        return link.media

    return publish if (home() / "media" / link.media).is_dir() else None


def gather(
    match: Match,
    players: Sequence[str] = (),
    ranges: Sequence[Range] = (),
    videos: Sequence[Path] = (),
    progress: Progress = silently,
) -> tuple[Result, Naming]:
    roster = roster_of(match)
    wanted = [roster.find(player).id for player in players] or roster.ids
    frames = np.intersect1d(match.timeline.frames_in(ranges), match.timeline.frames_in(match.manifest.settings.ranges))
    if not len(frames):
        raise TeamsheetError(f"That --range has none of the match, which ends at {clock(match.timeline.times[-1])}.")
    naming = current_naming(match, roster)
    match = match.with_parts(naming.ids)
    every = build_tracks(match, naming, match.manifest.settings.max_gap_seconds)
    tracks = {
        id: every[id].take(np.isin(every[id].frames, frames)) for id in roster.ids if id in every and id in wanted
    }
    split = np.isin(naming.ids, match.split)
    nameless = np.flatnonzero((~naming.named | np.isin(naming.guesses, NOT_PLAYERS)) & ~split & (not players))
    tracks = {id: track for id, track in tracks.items() if len(track.frames)}
    return Result(match, roster, tracks, frames, nameless, videos, progress=progress), naming


def check_not_ours(path: Path, match: Match, videos: Sequence[Path] = ()) -> None:
    """An export must never replace the labels, or the footage."""
    target, folder = path.resolve(), match.folder.resolve()
    sources = [(folder / video).resolve() for video in match.manifest.video_paths] + [v.resolve() for v in videos]
    is_own = target.parent == folder and target.suffix in (".json", ".npz", ".npy") and target.stem in layout.OWN_NAMES
    if is_own or target in sources or folder / layout.MEDIA in target.parents:
        raise TeamsheetError(f"{path} is one of the match's own files. Choose another name.")
