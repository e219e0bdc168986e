"""From the key views' cameras to every frame's."""

from collections.abc import Iterable
from itertools import islice

import numpy as np

from teamsheet.base.arrays import Floats, Ints, Picture, unit
from teamsheet.match import Match
from teamsheet.match.computed.cameras import CENTRE, LOG_FOCAL, PAN, PARAMETERS, Cameras, centred, in_pixels, rays
from teamsheet.match.work.landmarks import Pitch
from teamsheet.pitch.adjustment import PIXEL, adjust_poses, anchor_term, marking_term
from teamsheet.pitch.aiming import aim
from teamsheet.pitch.fitting import FittedCamera
from teamsheet.pitch.markings import Profiles, dotted
from teamsheet.pitch.registration import Registration

# These were set by hand.
_MAX_ERROR = 3 * PIXEL
"""A sampled frame is not placed if half of its link's points are further out than this."""
_BRIDGE_SECONDS, _CARRY_SECONDS = 2.5, 0.5
"""Motion vectors carry a camera across a gap between two placed frames of this length, or on from one for this long."""
_MAX_MISMATCH = 0.02
"""A gap is not bridged if its two ends disagree by more than this, in lengths of the picture."""
_REACH = 3
"""The painted lines are looked for this many pixels away."""
_PROBES = 0.15 * np.array([(-1, -1), (-1, 1), (1, -1), (1, 1)])
_FRAMES_A_BATCH, _VIEWS_A_BATCH = 5000, 100


def place_samples(registration: Registration, fitted: list[FittedCamera], frames: int) -> Floats:
    """A row for each frame of the match. It is NaN but for the key views, and the frames that are linked to them."""
    cameras, links = np.full((frames, PARAMETERS), np.nan), registration.links
    centres = np.full((len(registration.shots), 2), np.nan)
    for each in fitted:
        cameras[each.frames - 1], centres[registration.shots.at(each.frames)] = each.cameras, each.cameras[:, CENTRE]
    keys, samples = links.frames.T
    is_usable = ~np.isnan(cameras[keys - 1, PAN]) & ~np.isnan(centres[registration.shots.at(samples), 0])
    links = links.take(is_usable & ~np.isin(samples, list(registration.keys)))
    keys, samples = links.frames.T
    start = cameras[keys - 1]
    start[:, CENTRE] = centres[registration.shots.at(samples)]
    placed, errors = aim(start, links.points[:, 1], rays(cameras[keys - 1], links.points[:, 0]))
    is_good = np.median(errors, axis=1) < _MAX_ERROR
    cameras[samples[is_good] - 1] = placed[is_good]
    return cameras


def onto_markings(
    registration: Registration,
    fitted: list[FittedCamera],
    placed: Floats,
    views: Iterable[tuple[int, Picture]],
    pitch: Pitch,
) -> Floats:
    """Move each of these grey frames onto the painted lines. They have been placed, and are not key views."""
    cameras, links, markings, views = placed.copy(), registration.links, dotted(pitch), iter(views)
    rows = dict(zip(links.frames[:, 1].tolist(), range(len(links.frames)), strict=True))
    polarity = max(fitted, key=lambda each: len(each.frames)).polarity
    while batch := {at: Profiles.of(grey, placed[at - 1], *markings) for at, grey in islice(views, _VIEWS_A_BATCH)}:
        own = links.take(np.array([rows[frame] for frame in batch]))
        keys, frames = own.frames.T
        anchors = anchor_term(own.points[:, 1], rays(placed[keys - 1], own.points[:, 0]))
        lines = marking_term(Profiles.stack(list(batch.values())), polarity, _REACH)
        cameras[frames - 1] = adjust_poses(placed[frames - 1], [anchors, lines])
    return cameras


def fill_in(match: Match, placed: Floats) -> Cameras:
    """The frames between the placed ones follow the camera motion that preprocessing measured."""
    size, cameras = (match.manifest.width, match.manifest.height), placed.copy()
    known, frames = 1 + np.flatnonzero(~np.isnan(placed[:, PAN])), 1 + np.flatnonzero(np.isnan(placed[:, PAN]))
    for start in range(0, len(frames) * bool(len(known)), _FRAMES_A_BATCH):
        batch = frames[start : start + _FRAMES_A_BATCH]
        cameras[batch - 1] = _between(match, placed, known, batch)
    return Cameras(cameras, np.array(size))


def _between(match: Match, placed: Floats, known: Ints, frames: Ints) -> Floats:
    size, timeline = (match.manifest.width, match.manifest.height), match.timeline
    after = np.searchsorted(known, frames)
    ends = known[np.clip([after - 1, after], 0, len(known) - 1)]
    is_cut = (match.shots.at(ends) != match.shots.at(frames)) | (timeline.shots[ends - 1] != timeline.shots[frames - 1])
    seconds = np.where(is_cut, np.inf, np.abs(timeline.times[ends - 1] - timeline.times[frames - 1]))
    probes = np.tile(np.pad(in_pixels(_PROBES, size), ((0, 0), (0, 2))), (len(frames), 1, 1))
    there = timeline.from_stabilised(ends[..., None], np.stack([timeline.to_stabilised(frames[:, None], probes)] * 2))
    directions = rays(placed[ends - 1], centred(there[..., :2], size))

    nearest = placed[ends[seconds.argmin(axis=0), np.arange(len(frames))] - 1]
    mismatch = np.linalg.norm(directions[0] - directions[1], axis=-1).mean(axis=-1) * np.exp(nearest[:, LOG_FOCAL])
    is_bridged = (seconds.sum(axis=0) <= _BRIDGE_SECONDS) & (mismatch < _MAX_MISMATCH)
    usable = is_bridged | (seconds.min(axis=0) <= _CARRY_SECONDS)
    weights = 1 / np.maximum(seconds[:, usable], 1e-6) * (seconds[:, usable] <= _BRIDGE_SECONDS)
    cameras = np.full(nearest.shape, np.nan)
    cameras[usable] = aim(
        nearest[usable], _PROBES, unit((weights[..., None, None] * directions[:, usable]).sum(axis=0))
    )[0]
    return cameras
