"""The chance that each tracklet is each person, given that a person takes one path through the match.

A path is a chain of tracklets that do not overlap, and weighs the product of its tracklets' and links' odds.
Forward-backward sums over all of one person's paths exactly. Belief propagation between the people then
makes them compete for tracklets. The cost is linear in the tracklets.
"""

from typing import NamedTuple

import numba
import numpy as np

from teamsheet.base.arrays import Floats, Ints
from teamsheet.identity.continuity import Continuity

_RESCALE = 1e100
"""Sums over paths are divided by this whenever they pass it, so that they never overflow."""
_POWER_RANGE = 4
_POWERS = _RESCALE ** np.arange(-_POWER_RANGE, _POWER_RANGE, dtype=float)
_MAX_ODDS = 1e9


class _Graph(NamedTuple):
    """The links, indexed for the sweeps. Indices are unsigned, which spares Numba a test for negative ones."""

    link_starts: Ints
    """Where each row's incoming links start in `sources` and `link_odds`."""
    sources: Ints
    link_odds: Floats
    release: Ints
    by_release: Ints
    """The rows in order of their release."""
    released_by: Ints
    """For each row, how many of those have been released by then."""
    oldest: Ints
    """For each row, the first row that has not been released by then."""
    reach: Ints
    """For each row, the latest release of any row up to it."""

    @classmethod
    def of(cls, links: Continuity) -> _Graph:
        rows, by_release = np.arange(len(links.release) + 1), np.argsort(links.release, kind="stable")
        reach = np.maximum.accumulate(links.release)
        return cls(
            link_starts=np.searchsorted(links.after, rows).astype(np.uint32),
            sources=links.before.astype(np.uint32),
            link_odds=links.odds.astype(np.float64),
            release=links.release.astype(np.uint32),
            by_release=by_release.astype(np.uint32),
            released_by=np.searchsorted(links.release[by_release], rows, side="right"),
            oldest=np.searchsorted(reach, rows, side="right"),
            reach=reach,
        )


def path_chances(odds: Floats, nobody: Floats, existence: Floats, links: Continuity, sweeps: int) -> Floats:
    """Returns (person, tracklet) chances.

    `odds` is (person, tracklet), `nobody` has each tracklet's odds of being none of them, and `existence`
    each person's odds of appearing at all.
    """
    pulls, graph = odds.astype(np.float64), _Graph.of(links)
    _sweep(np.ascontiguousarray(odds, np.float32), pulls, nobody.astype(float), existence.astype(float), graph, sweeps)
    chances: Floats = np.divide(pulls, nobody + pulls.sum(axis=0), out=np.empty(pulls.shape, np.float32))
    return chances


@numba.njit(cache=True, nogil=True, error_model="numpy", fastmath={"nnan", "nsz", "contract"})  # type: ignore[untyped-decorator]
def _sweep(odds: Floats, pulls: Floats, nobody: Floats, existence: Floats, graph: _Graph, sweeps: int) -> None:
    """Update `pulls`, each person's message to each tracklet: its odds times what his paths gain by it.

    Only the sums that can still be read are rescaled, which keeps the cost linear.
    """
    link_starts, sources, link_odds, release, by_release, released_by, oldest, reach = graph
    people, count = odds.shape
    offers, into, through = np.empty(count), np.empty(count), np.empty(count)
    onward, gains, later = np.empty(count), np.empty(count), np.empty(count + 1)
    scales = np.empty(count, np.int64)
    for _ in range(sweeps):
        claims = pulls.sum(axis=0)
        for person in range(people):
            for row in range(count):
                claims[row] = max(claims[row] - pulls[person, row], 0.0)
                offers[row] = min(odds[person, row] / (nobody[row] + claims[row]), _MAX_ODDS)

            # Forward: `into` sums the paths that reach a tracklet, `free` those that may go on anywhere.
            free, scale, done = existence[person], 0, 0
            for row in range(count):
                while done < released_by[row]:
                    free += through[by_release[np.uint32(done)]]
                    done += 1
                linked = 0.0
                for link in range(link_starts[row], link_starts[row + 1]):
                    linked += link_odds[link] * through[sources[link]]
                into[row], scales[row] = free + linked, scale
                through[row] = (free + linked) * offers[row]
                if through[row] > _RESCALE:
                    through[oldest[row] : row + 1] /= _RESCALE
                    free, scale = free / _RESCALE, scale + 1
            absent = 1.0 - existence[person] if scale == 0 else 0.0  # `free` began with `existence`
            total, total_scale = free + through[by_release[done:]].sum() + absent, scale

            # Backward: `onward` sums the ways to go on by a link, `later` those from any row onwards.
            onward[:], later[count], scale = 0.0, 1.0, 0
            for row in range(count - 1, -1, -1):
                out = onward[row] + later[release[row]]
                power = min(max(scales[row] + scale - total_scale, -_POWER_RANGE), _POWER_RANGE - 1)
                gains[row] = into[row] / total * out * _POWERS[power + _POWER_RANGE]
                out *= offers[row]
                later[row] = later[row + 1] + out
                for link in range(link_starts[row], link_starts[row + 1]):
                    onward[sources[link]] += link_odds[link] * out
                if out > _RESCALE:
                    onward[oldest[row] : row] /= _RESCALE
                    later[row : reach[row] + 1] /= _RESCALE
                    scale += 1

            for row in range(count):
                pulls[person, row] = odds[person, row] * gains[row] / max(1 - gains[row] * offers[row], 1 / _MAX_ODDS)
                claims[row] += pulls[person, row]
