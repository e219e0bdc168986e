"""One tracklet, as the Python API describes it."""

from dataclasses import dataclass

from teamsheet.match.folder import Match


@dataclass(frozen=True)
class Tracklet:
    id: int
    first: int
    last: int
    """Its first and last frame, counting from 1."""
    seconds: float
    shot: int
    """Counting from 1, as in the exports."""
    crop_frames: tuple[int, ...]
    """The frames of its crops."""
    is_spectator: bool
    part_of: int | None
    """For a part of a split, the tracklet that was split."""


def describe_tracklets(match: Match) -> list[Tracklet]:
    """In order of first frame. A tracklet that has been split is replaced by its parts."""
    tracklets, crops, ids = match.tracklets, match.crops, match.manifest.tracklet_ids
    columns = (tracklets.ids, tracklets.first, tracklets.last, match.shots.at(tracklets.first), crops.spectators)
    return [
        Tracklet(
            id,
            first,
            last,
            (last - first + 1) / match.manifest.fps,
            shot + 1,
            tuple(crops.frames[crops.offsets[row] : crops.offsets[row + 1]].tolist()),
            is_spectator,
            next(iter(ids.ancestors(id)), None),
        )
        for row, (id, first, last, shot, is_spectator) in enumerate(zip(*(c.tolist() for c in columns), strict=True))
        if id not in match.split
    ]
