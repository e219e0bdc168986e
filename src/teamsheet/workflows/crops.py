"""Tracklets' crops as pixels, and a user's own embeddings of them."""

import runpy
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import fields, replace
from itertools import islice
from pathlib import Path

import numpy as np

from teamsheet.base.arrays import Floats, Ints, Picture
from teamsheet.base.boxes import cut_out
from teamsheet.base.errors import TeamsheetError
from teamsheet.base.progress import Progress, silently
from teamsheet.match import Match
from teamsheet.match.plugins import NO_PLUGINS, Embed, Plugins
from teamsheet.video import to_picture
from teamsheet.video.playback import open_playback

_BATCH = 64
"""A user's function gets this many crops at a time. Set by hand."""


def pictures_of(match: Match, crops: Ints, progress: Progress = silently) -> Iterator[tuple[int, Picture, Floats]]:
    """In one pass over the video: each crop's place in `crops`, its whole frame, and its box in that."""
    frames = match.crops.frames[crops]
    boxes = match.tracklets.boxes[match.tracklets.box_index(match.crops.rows[crops], frames)]
    by_frame = defaultdict(list)
    for place, frame in enumerate(frames.tolist()):
        by_frame[frame].append(place)
    playback = open_playback(match)
    for done, (frame, decoded) in enumerate(playback.frames(frames), 1):
        picture = to_picture(decoded, playback.footage.size)
        for place in by_frame[frame]:
            yield place, picture, boxes[place] * playback.scale
        progress("Cutting out crops", done, len(by_frame))


def read_crops(match: Match, tracklets: Sequence[int]) -> Iterator[tuple[int, list[Picture]]]:
    """Each tracklet or part comes as soon as the video has passed its last crop."""
    wanted = defaultdict(list)
    for tracklet in dict.fromkeys(tracklets):
        for crop in match.splitter.span(tracklet).crops:
            wanted[crop].append(tracklet)
    return _by_tracklet(match.with_parts(()), wanted)


def _by_tracklet(match: Match, wanted: dict[int, list[int]]) -> Iterator[tuple[int, list[Picture]]]:
    crops = np.array(sorted(wanted), np.int64)
    last = {tracklet: crop for crop in crops.tolist() for tracklet in wanted[crop]}
    unfinished = defaultdict(list)
    for place, picture, box in pictures_of(match, crops):
        for tracklet in wanted[crops[place]]:
            unfinished[tracklet].append(cut_out(picture, box).copy())
            if last[tracklet] == crops[place]:
                yield tracklet, unfinished.pop(tracklet)


def embed(match: Match, function: Embed, progress: Progress = silently) -> Floats:
    """One row for each crop of the whole tracklets."""
    match, rows = match.with_parts(()), None
    count = len(match.crops.frames)
    crops = (
        (place, cut_out(picture, box).copy()) for place, picture, box in pictures_of(match, np.arange(count), progress)
    )
    while batch := list(islice(crops, _BATCH)):
        returned = function([crop for _, crop in batch])
        try:
            made = np.asarray(returned, np.float32)
            rows = np.zeros((count, made.shape[1]), np.float32) if rows is None else rows
            rows[[place for place, _ in batch]] = made.reshape(len(batch), rows.shape[1])
        except (IndexError, RuntimeError, TypeError, ValueError) as error:
            raise TeamsheetError(
                f"For {len(batch)} crops, `embeddings` must return as many rows of numbers, all of one length: {error}"
            ) from error
    assert rows is not None
    return rows


def with_embeddings(plugins: Plugins, match: Match, progress: Progress = silently) -> Plugins:
    """The plug-ins, with an array in place of a function for the embeddings."""
    return (
        replace(plugins, embeddings=embed(match, plugins.embeddings, progress))
        if callable(plugins.embeddings)
        else plugins
    )


def load_plugins(path: Path | None) -> Plugins:
    """Run a Python file, and take those of the plug-ins that it defines."""
    if path is None:
        return NO_PLUGINS
    if not path.is_file():
        raise TeamsheetError(f"{path}: no such file.")
    names, defined = [field.name for field in fields(Plugins)], runpy.run_path(str(path))
    if not defined.keys() & names:
        raise TeamsheetError(f"{path} defines none of: {', '.join(names)}.")
    return Plugins(**{name: defined.get(name) for name in names})
