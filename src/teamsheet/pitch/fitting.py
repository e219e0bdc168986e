"""Fitting a camera to each group of linked key views that has landmarks."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np

from teamsheet.base.arrays import Bools, Floats, Ints
from teamsheet.match.computed.cameras import LOG_FOCAL, PARAMETERS, POSITION, axes
from teamsheet.match.work.landmarks import Landmark, Pitch
from teamsheet.pitch import advice
from teamsheet.pitch.adjustment import Term, adjust, click_term, link_term, marking_term
from teamsheet.pitch.advice import Fault
from teamsheet.pitch.aiming import spread_along
from teamsheet.pitch.markings import POINTS, Profiles, dotted
from teamsheet.pitch.registration import Links, Registration
from teamsheet.pitch.resection import MISFIT, Clicks, resect_without_slips

# These were set by hand on the benchmark clips.
_CLICK_OUTLIERS = (30, 3)
"""The clicks first pull from afar, since links drift, and then only from near by. In pixels."""
_ROUNDS = ((6, 0.25), (10, 0.6), (10, np.inf), (5, np.inf), (2, np.inf))
"""In each round the painted lines are looked for this many pixels away, in the views that point within this many
pictures' lengths of a clicked one. Further off, the first guess may be nearer to a wrong line than to the right one."""
_BROKEN_LINK = 3
"""A link is dropped if half of its points are this many pixels out."""
_MIN_SUPPORT, _SUPPORT_SHARE, _MIN_LOOKED_AT = 0.15, 0.35, 30
"""If the clicked views show the first share of their markings, a shot must show the second share of that, provided that
so many places could be looked at."""
_CONFIRMED = 0.4
"""A view is right if this share of the most places that are looked at have a line on them."""
_BESIDE = 0.3
"""Two cameras can show the same stand if they are within this share of their distance from the centre of the pitch."""


@dataclass(frozen=True, eq=False)
class FittedCamera:
    frames: Ints
    """Its key views."""
    cameras: Floats
    clicks: Clicks
    """The landmarks that fit."""
    polarity: int
    """1 if the lines are light, and -1 if they are dark."""
    is_confirmed: Bools
    """For each view, whether the painted lines show that it is right."""


@dataclass(eq=False)
class Fit:
    cameras: list[FittedCamera] = field(default_factory=list)
    faults: list[Fault] = field(default_factory=list)


def fit_cameras(registration: Registration, clicks: Clicks, pitch: Pitch) -> Fit:
    """Every clicked frame must be a key view. The one with the most landmarks starts the first camera."""
    fit, free = Fit(), np.array(sorted(registration.keys))
    links = registration.links
    for frame in np.unique(clicks.frames).tolist():
        if clicks.on(frame).are_mirrored():
            fit.faults.append(advice.mirrored(frame))
            clicks = clicks.take(clicks.frames != frame)
    while len(clicks):
        seed = max(np.unique(clicks.frames), key=lambda f: (clicks.on(f).suffice(pitch), len(clicks.on(f))))
        group = links.reachable(free, seed)
        found = _fit_group(registration, links.within(group), group, clicks.on(group), int(seed), pitch)
        if isinstance(found, Fault):
            fit.faults.append(found)
            clicks = clicks.take(~np.isin(clicks.frames, found.frames))
            continue
        linked = links.reachable(np.array(sorted(registration.keys)), seed)
        if rival := next((each for each in fit.cameras if each.frames[0] in linked and _apart(each, found)), None):
            fit.faults.append(advice.disagreeing(found.clicks.frames, rival.clicks.frames))
        else:
            fit.cameras.append(found)
            fit.faults += _misfits(found, clicks.on(found.frames))
            free = np.setdiff1d(free, found.frames)
        clicks = clicks.take(~np.isin(clicks.frames, found.frames))
    return fit


def _fit_group(
    registration: Registration, links: Links, frames: Ints, clicks: Clicks, seed: int, pitch: Pitch
) -> FittedCamera | Fault:
    first = clicks.on(seed) if clicks.on(seed).suffice(pitch) else clicks
    if not first.suffice(pitch):
        return advice.too_few(first, pitch)
    if (resected := resect_without_slips(first, pitch)) is None:
        return advice.inconsistent(first.frames, pitch)
    cameras: Floats = np.full((len(frames), PARAMETERS), np.nan)
    cameras[np.searchsorted(frames, seed)] = resected[1][np.searchsorted(resected[0], seed)]
    cameras = spread_along(cameras, frames, links)
    given, doubted = clicks, set(first.landmarks) - set(resected[2].landmarks)
    clicks = clicks.take(np.array([each not in doubted for each in clicks.landmarks]))

    while True:
        shots = registration.shots.at(frames)
        linking = link_term(np.searchsorted(frames, links.frames), links.points)
        cameras, profiles = _adjusted(registration, frames, cameras, linking, clicks, pitch)
        clicks = given.on(frames).take(given.on(frames).errors(cameras, frames) <= MISFIT)
        if not clicks.suffice(pitch):
            return advice.inconsistent(first.frames, pitch)
        is_sound = np.median(np.linalg.norm(linking(cameras[linking.views]), axis=2), axis=1) < _BROKEN_LINK
        is_own = _shows_markings(profiles, shots, np.isin(frames, clicks.frames)) | (frames == seed)
        kept = links.take(is_sound).reachable(frames[is_own], seed)
        if len(kept) == len(frames):
            return FittedCamera(frames, cameras, clicks, profiles.polarity(), profiles.support() >= _CONFIRMED * POINTS)
        cameras, frames = cameras[np.isin(frames, kept)], kept
        links, clicks = links.take(is_sound).within(kept), clicks.on(kept)


def _adjusted(
    registration: Registration, frames: Ints, cameras: Floats, linking: Term, clicks: Clicks, pitch: Pitch
) -> tuple[Floats, Profiles]:
    """First on the links and the clicks, and then on the painted lines too."""
    shots, markings = registration.shots.at(frames), dotted(pitch)
    for outlier in _CLICK_OUTLIERS:
        clicking = click_term(np.searchsorted(frames, clicks.frames), clicks.points, clicks.places, outlier)
        cameras = adjust(cameras, shots, [linking, clicking])

    def look() -> Profiles:
        views = (registration.keys[frame].grey for frame in frames.tolist())
        return Profiles.stack([Profiles.of(*each, *markings) for each in zip(views, cameras, strict=True)])

    apart = from_clicked(cameras, cameras[clicking.views[:, 0]])
    for reach, within in _ROUNDS:
        profiles = look().only(apart <= within)
        cameras = adjust(cameras, shots, [linking, clicking, marking_term(profiles, profiles.polarity(), reach)])
    return cameras, look()


def from_clicked(cameras: Floats, clicked: Floats) -> Floats:
    """How far each view points from the nearest of the others, in lengths of its picture."""
    cosines = (axes(cameras)[:, 2] @ axes(clicked)[:, 2].T).max(axis=1)
    apart: Floats = np.arccos(cosines.clip(-1, 1)) * np.exp(cameras[:, LOG_FOCAL])
    return apart


def _shows_markings(profiles: Profiles, shots: Ints, is_clicked: Bools) -> Bools:
    """For each view, whether its shot has the painted lines where they should be. Another camera's has not."""
    support, looked_at = profiles.support(), profiles.looked_at
    usual = support[is_clicked].sum() / max(float(looked_at[is_clicked].sum()), 1)
    found, expected = (np.bincount(shots, each)[shots] for each in (support, looked_at))
    is_judged = (usual >= _MIN_SUPPORT) & (expected >= _MIN_LOOKED_AT) & ~np.isin(shots, shots[is_clicked])
    return np.asarray(~is_judged | (found >= _SUPPORT_SHARE * usual * expected))


def _apart(one: FittedCamera, two: FittedCamera) -> bool:
    here, there = one.cameras[0, POSITION], two.cameras[0, POSITION]
    return bool(np.linalg.norm(here - there) > _BESIDE * np.linalg.norm(here))


def _misfits(camera: FittedCamera, clicks: Clicks) -> Iterator[Fault]:
    for frame in np.unique(clicks.frames).tolist():
        own: Sequence[Landmark] = [each for each in clicks.on(frame).landmarks if each not in camera.clicks.landmarks]
        if 2 * len(own) > len(clicks.on(frame)) > 1:
            yield advice.disagreeing(np.array([frame]), camera.clicks.frames)
        else:
            yield from map(advice.misfit, own)
