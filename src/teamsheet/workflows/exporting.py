"""Exporting a match's tracks, after fetching its latest labels."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from teamsheet.base.arrays import Ints
from teamsheet.base.errors import TeamsheetError
from teamsheet.base.progress import Progress, silently
from teamsheet.base.times import Range, clock
from teamsheet.export import FORMATS, Format, Result
from teamsheet.export.sampling import SplitBy, split_frames, thin_out
from teamsheet.match import Match, Roster, Track, build_tracks
from teamsheet.match.computed.cameras import Cameras
from teamsheet.match.correcting import correct_tracks, without_corrected
from teamsheet.match.exported import Exported
from teamsheet.match.tracks import nameless_boxes
from teamsheet.match.work.answers import NOT_PLAYERS
from teamsheet.match.work.corrections import CorrectedBoxes
from teamsheet.match.work.landmarks import Pitch
from teamsheet.ml_backend.home import home
from teamsheet.ml_backend.project.record import ProjectRecord
from teamsheet.pitch.metres import Metres
from teamsheet.workflows.data_sets import writing_data_set
from teamsheet.workflows.metres import calibration_of
from teamsheet.workflows.naming import Named
from teamsheet.workflows.outputs import refuse_inputs, writing
from teamsheet.workflows.syncing import up_to_date

VALIDATION_SHARE = 0.2
"""The usual share."""

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Selection:
    """What to export. With nothing chosen, it is everything."""

    players: Sequence[str] = ()
    ranges: Sequence[Range] = ()
    min_confidence: float = 0

    def __post_init__(self) -> None:
        if not 0 <= self.min_confidence <= 1:
            raise TeamsheetError(f"The least confidence must be from 0 to 1, not {self.min_confidence:g}.")


EVERYTHING = Selection()


@dataclass(frozen=True)
class DataSetOptions:
    images: bool = False
    every: int | None = None
    """Keep one frame in this many."""
    val: float | None = None
    """The share of the frames that is kept apart for validation."""
    split_by: SplitBy = "shot"

    def check(self, format: str, is_folder: bool) -> None:
        chosen = FORMATS[format]
        if self.images and chosen.pictures == "never":
            with_pictures = [name for name, each in FORMATS.items() if each.pictures != "never"]
            raise TeamsheetError(f"{format} has no pictures. --images is for {', '.join(with_pictures)}.")
        if self.every is not None and (self.every < 1 or chosen.pictures == "never"):
            raise TeamsheetError("--every is a number from 1 up, for a format that can have pictures.")
        if self.every and chosen.is_sequence and not self.images:
            raise TeamsheetError(f"A {format} track has every frame of its video. To thin it out, add --images.")
        if self.val and not (0 < self.val < 1 and is_folder and not chosen.is_sequence):
            raise TeamsheetError("--val is a share below 1, for yolo, reid, or coco with --images into a folder.")


@dataclass(frozen=True)
class ExportOptions:
    selection: Selection = EVERYTHING
    videos: Sequence[Path] = ()
    """Where the source videos are, if they have moved."""
    force: bool = False
    """Whether to replace a file that is not an earlier export."""
    data_set: DataSetOptions = DataSetOptions()
    has_map: bool = False


def export(
    match: Match,
    format: str,
    path: Path | None = None,
    options: ExportOptions | None = None,
    progress: Progress = silently,
) -> tuple[Result, Path]:
    """Write the named tracks. Without a file name, the file is named after the match."""
    options = options or ExportOptions()
    if format not in FORMATS:
        raise TeamsheetError(f"There is no format {format!r}. Choose from: {', '.join(FORMATS)}.")
    chosen, selection = FORMATS[format], options.selection
    has_pictures = options.data_set.images or chosen.pictures == "always"
    is_named_file = path is not None and path.suffix.lower() == chosen.suffix != ""
    suffix = "" if has_pictures and not is_named_file else chosen.suffix
    options.data_set.check(format, is_folder=has_pictures and not suffix)
    if path is None or (path.is_dir() and suffix):
        path = (path or Path()) / f"{match.folder.resolve().stem}-{format}{suffix}"
    refuse_inputs(path, match, options.videos)  # `writing` checks this too, but only after the slow fetch of the labels
    if path.is_file() and not suffix:
        raise TeamsheetError(f"{path} is a file. For {format}, give --out the name of a folder.")

    if options.has_map and format != "video":
        raise TeamsheetError("--map is for --format video.")

    state, needs_metres = up_to_date(match, progress), chosen.metres == "needed" or options.has_map
    calibration = calibration_of(match, progress) if needs_metres or chosen.metres == "if known" else None
    if needs_metres and calibration is None:
        raise TeamsheetError(f"{match.folder} has no metres yet. Start with `teamsheet calibrate`.")
    if chosen.needs_names or selection.players or (state.work.roster and format != "shots"):
        result = gather(Named.of(match, state.work), selection, calibration)
    else:
        result = _without_names(match, selection)
    result = replace(
        _sampled(result, chosen, options.data_set, CorrectedBoxes.of(state.work.history.corrections).frames),
        is_renumbered=chosen.is_sequence and (has_pictures or chosen.pictures == "never"),
        has_map=options.has_map,
        videos=options.videos,
        served_folder=_served_folder(state.record),
        url_prefix=state.record.prefix,
        progress=progress,
    )
    if has_pictures:
        folder, name = (path.parent, path.name) if suffix else (path, None)
        with writing_data_set(folder, chosen.entries(result, name), match, options.force, options.videos) as scratch:
            chosen.write_data_set(result, scratch, name)
    else:
        with writing(chosen.files(result, path), match, options.force, options.videos):
            chosen.write(result, path)
    if chosen.is_sequence:
        try:
            keep_for_import(result, format)
        except OSError:
            log.warning("%s cannot be written to, so edits of this export cannot be imported.", match.folder)
    return result, path


def keep_for_import(result: Result, format: str) -> str:
    exported = Exported.of(result.tracks, FORMATS[format].track_names(result), result.frames, result.is_renumbered)
    return exported.keep(result.match.folder, format)


def _sampled(result: Result, format: Format, options: DataSetOptions, corrected: Ints) -> Result:
    """A format that always has pictures is for training, so by default it is thinned out and split."""
    is_for_training = format.pictures == "always"
    if options.every or is_for_training:
        result = result.on(thin_out(result.match, result.frames, options.every, corrected))
        if not len(result.frames):
            raise TeamsheetError("Nobody was detected on those frames. Choose a longer --range, or give --every 1.")
    share = VALIDATION_SHARE * is_for_training if options.val is None else options.val
    split = split_frames(result.match, result.frames, share, options.split_by) if share else None
    return replace(result, step=options.every or 1, split=split)


def _served_folder(record: ProjectRecord) -> Path | None:
    """The project's media folder on the embedded server, which an export may add files to. None if there is none."""
    folder = home() / "media" / record.media
    return folder if record.embedded and record.url is not None and folder.is_dir() else None


def gather(named: Named, selection: Selection = EVERYTHING, calibration: tuple[Pitch, Cameras] | None = None) -> Result:
    """Build the tracks of the selected players and times, with the user's corrections, as the formats take them.

    A box whose name is less sure than the selection asks counts as somebody's without a name.
    """
    match, roster, naming = named.match, named.roster, named.naming
    frames, wanted = _frames(match, selection), [roster.find(player).id for player in selection.players] or roster.ids
    every = build_tracks(match, naming, match.manifest.settings.max_gap_seconds)
    every = {id: track.take(track.confidences >= selection.min_confidence) for id, track in every.items()}
    corrected = CorrectedBoxes.of(named.corrections)
    every = correct_tracks(every, corrected)

    is_nameless = ~naming.named | np.isin(naming.guesses, NOT_PLAYERS) | (naming.confidences < selection.min_confidence)
    is_nameless &= ~np.isin(naming.ids, match.split) & ~naming.hidden(match.crops) & (not selection.players)
    nameless = without_corrected(_sure_boxes(match, np.flatnonzero(is_nameless), selection), corrected)
    tracks = {id: every[id] for id in roster.ids if id in every and id in wanted}
    metres = Metres.measure(match, *calibration, tracks, with_ball=not selection.players) if calibration else None
    result = Result(match, roster, tracks, frames, nameless, metres).on(frames)
    return replace(result, tracks={id: track for id, track in result.tracks.items() if len(track.frames)})


def _without_names(match: Match, selection: Selection) -> Result:
    frames, nameless = _frames(match, selection), _sure_boxes(match, np.flatnonzero(~match.crops.spectators), selection)
    return Result(match, Roster(()), {}, frames, nameless).on(frames)


def _sure_boxes(match: Match, rows: Ints, selection: Selection) -> Track:
    boxes = nameless_boxes(match, rows)
    return boxes.take(boxes.confidences >= selection.min_confidence)


def _frames(match: Match, selection: Selection) -> Ints:
    preprocessed = 1 + np.flatnonzero(~np.isnan(match.timeline.copy_times))
    frames = np.intersect1d(match.timeline.frames_in(selection.ranges), preprocessed)
    if not len(frames):
        raise TeamsheetError(f"That --range has none of the match, which ends at {clock(match.timeline.times[-1])}.")
    return frames
