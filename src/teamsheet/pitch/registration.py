"""Linking frames that show the same things, within shots and across cuts. This needs no landmarks.

A few frames are key views, which are linked to one another. Each of the other sampled frames is linked to one of them.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import chain, groupby
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from teamsheet.base.arrays import Bools, Floats, Ints
from teamsheet.base.files import atomic
from teamsheet.match.computed.shots import Shots
from teamsheet.pitch.views import POINTS, Link, View, link

# These were set by hand.
_CANDIDATES, _MOST_LINKS = 14, 5
"""A view is compared with this many key views, until it has this many links."""
_RETRY_SAMPLES = 5
"""A shot that is linked to no other is compared with them again after this many samples."""
_STORED = ("pixels", "descriptors", "size", "thumbnail", "jpeg")


@dataclass(frozen=True, eq=False)
class Links:
    """One row for each link."""

    frames: Ints
    """(link, 2): a key view, and another key view or a sampled frame."""
    points: Floats
    """(link, 2, POINTS, 2)"""

    def take(self, rows: Ints | Bools) -> Links:
        return Links(self.frames[rows], self.points[rows])

    def within(self, frames: Ints) -> Links:
        return self.take(np.flatnonzero(np.isin(self.frames, frames).all(axis=1)))

    def groups(self, frames: Ints) -> Ints:
        """For each of the frames, which are in order, a number that it shares with those that it is linked to."""
        ends = np.searchsorted(frames, self.within(frames).frames)
        graph = sparse.coo_array((np.ones(len(ends)), ends.T), (len(frames),) * 2)
        return np.asarray(connected_components(graph, directed=False)[1])

    def reachable(self, frames: Ints, start: int) -> Ints:
        groups = self.groups(frames)
        return frames[np.flatnonzero(groups == groups[np.searchsorted(frames, start)])]


@dataclass(eq=False)
class Registration:
    shots: Shots
    keys: dict[int, View] = field(default_factory=dict)
    """By frame."""
    shared: dict[tuple[int, int], Floats] = field(default_factory=dict)
    """The points of each link, by its frames."""

    @property
    def links(self) -> Links:
        frames = np.array(list(self.shared), np.int64).reshape(-1, 2)
        return Links(frames, np.array(list(self.shared.values()), float).reshape(-1, 2, POINTS, 2))

    @property
    def frames(self) -> Ints:
        """The key views, and the frames that are linked to them."""
        return np.array(sorted({*self.keys, *(frame for _, frame in self.shared)}), np.int64)

    def save(self, path: Path) -> None:
        views, links = self.keys.values(), self.links
        arrays: dict[str, Any] = {f"{name}-{view.frame}": getattr(view, name) for view in views for name in _STORED}
        with atomic(path) as scratch:
            np.savez(
                scratch, keys=list(self.keys), frames=links.frames, points=links.points.astype(np.float32), **arrays
            )

    @classmethod
    def load(cls, path: Path, shots: Shots) -> Registration:
        with np.load(path, allow_pickle=False) as stored:
            keys = {}
            for frame in stored["keys"].tolist():
                pixels, descriptors, size, thumbnail, jpeg = (stored[f"{name}-{frame}"] for name in _STORED)
                keys[frame] = View(frame, pixels, descriptors, tuple(size.tolist()), thumbnail, jpeg)
            return cls(shots, keys, dict(zip(map(tuple, stored["frames"].tolist()), stored["points"], strict=True)))

    def copy(self) -> Registration:
        return Registration(self.shots, dict(self.keys), dict(self.shared))

    def follow(self, views: Iterable[View]) -> None:
        """Take in the sampled frames, in order."""
        for _, own in groupby(views, self._shot):
            self._follow_shot(own)
            linked = {frame for pair in self.shared for frame in pair}
            self.keys = {frame: key for frame, key in self.keys.items() if frame in linked or key.is_rich}

    def _follow_shot(self, views: Iterator[View]) -> None:
        """Its first and last frames may be part of a dissolve, which would link two cameras. They are only placed."""
        first = next(views)
        key = previous = next(views, first)
        shot, is_alone = self._shot(key), not self._keep(key, self._search(key))
        for count, view in enumerate(chain([first] * (first is not key), views)):
            found = {key: near} if (near := link(key, view)) else {}
            if view is first or view.frame == self.shots.last[shot]:
                self.shared |= {(key.frame, view.frame): near.points} if near else {}
                continue
            if not (near and near.is_strong):
                found |= self._search(view, leave=[key])
            elif is_alone and count % _RETRY_SAMPLES == 0:
                found |= self._search(view, leave=[each for each in self.keys.values() if self._shot(each) == shot])
            best = max(found, key=lambda each: (found[each].is_strong, found[each].inliers), default=None)
            joins_shots = is_alone and any(self._shot(each) != shot for each in found)
            if best and found[best].is_strong and not joins_shots:
                self.shared[best.frame, view.frame], key = found[best].points, best
            else:
                is_slipping = near is None or near.inliers < POINTS
                if is_slipping and previous not in (key, *found) and (near := link(previous, view)):
                    found[previous], self.keys[previous.frame] = near, previous
                is_alone, key = not self._keep(view, found) and is_alone, view
            previous = view

    def add_key(self, view: View) -> None:
        """It is compared first with the key views of the sampled frames beside it."""
        if view.frame not in self.keys:
            nearest = sorted(self.shared, key=lambda pair: abs(pair[1] - view.frame))[:2]
            beside = [self.keys[frame] for pair in nearest for frame in pair if frame in self.keys]
            self._keep(view, self._search(view, beside))

    def _keep(self, view: View, links: dict[View, Link]) -> bool:
        """Make it a key view. Returns whether it is linked to another shot."""
        self.keys[view.frame] = view
        self.shared |= {(key.frame, view.frame): found.points for key, found in links.items()}
        return any(self._shot(key) != self._shot(view) for key in links)

    def _search(self, view: View, first: Iterable[View] = (), leave: Iterable[View] = ()) -> dict[View, Link]:
        left, found = set(leave), dict[View, Link]()
        alike = sorted((key for key in self.keys.values() if key not in left), key=lambda k: -k.layout @ view.layout)
        for key in dict.fromkeys([*first, *alike[:_CANDIDATES]]):
            if len(found) < _MOST_LINKS and (each := link(key, view)):
                found[key] = each
        return found

    def _shot(self, view: View) -> int:
        return int(self.shots.at(np.array(view.frame)))
