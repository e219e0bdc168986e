"""The chance that each tracklet is each person, given that a person takes one path through the match.

A path is a chain of tracklets that do not overlap, and weighs the product of its tracklets' and links' odds.
Forward-backward sums over all of one person's paths exactly. Belief propagation between the people then
makes them compete for tracklets. The cost is linear in the tracklets.
"""

import numba
import numpy as np

from teamsheet.identity.continuity import Continuity
from teamsheet.match.arrays import Floats, Ints

_RESCALE = 1e100
_MAX_ODDS = 1e9


def path_chances(odds: Floats, nobody: Floats, existence: Floats, links: Continuity, sweeps: int) -> Floats:
    """Returns (person, tracklet) chances.

    `odds` is (person, tracklet), `nobody` has each tracklet's odds of being none of them, and `existence`
    each person's odds of appearing at all.
    """
    pulls = odds.astype(np.float64)
    rows = np.arange(len(nobody) + 1)
    by_release = np.argsort(links.release, kind="stable")
    _sweep(
        odds.astype(np.float64),
        pulls,
        nobody.astype(np.float64),
        existence.astype(np.float64),
        np.searchsorted(links.after, rows),
        links.before,
        links.odds.astype(np.float64),
        links.release,
        np.searchsorted(links.release[by_release], rows, side="right"),
        by_release,
        sweeps,
    )
    chances: Floats = (pulls / (nobody + pulls.sum(axis=0))).astype(np.float32)
    return chances


@numba.njit(cache=True, nogil=True, error_model="numpy")  # type: ignore[untyped-decorator]
def _sweep(
    odds: Floats,
    pulls: Floats,
    nobody: Floats,
    existence: Floats,
    link_starts: Ints,
    sources: Ints,
    link_odds: Floats,
    release: Ints,
    released_by: Ints,
    by_release: Ints,
    sweeps: int,
) -> None:
    """Update `pulls`, each person's claim on each tracklet: its odds times what his paths gain by it."""
    people, count = odds.shape
    offers, into, through = np.empty(count), np.empty(count), np.empty(count)
    onward, later = np.empty(count), np.empty(count + 1)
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
                    free += through[by_release[done]]
                    done += 1
                into[row], scales[row] = free, scale
                for link in range(link_starts[row], link_starts[row + 1]):
                    into[row] += link_odds[link] * through[sources[link]]
                through[row] = into[row] * offers[row]
                if through[row] > _RESCALE:
                    through[: row + 1] /= _RESCALE
                    free, scale = free / _RESCALE, scale + 1
            total, total_scale = through.sum() + (1.0 if scale == 0 else 0.0), scale

            # Backward: `onward` sums the ways to go on by a link, `later` those from any row onwards.
            onward[:], later[count], scale = 0.0, 1.0, 0
            for row in range(count - 1, -1, -1):
                out = onward[row] + later[release[row]]
                gain = into[row] / total * out
                if scales[row] + scale != total_scale:
                    gain *= _RESCALE ** float(scales[row] + scale - total_scale)
                pulls[person, row] = odds[person, row] * gain / max(1 - gain * offers[row], 1 / _MAX_ODDS)
                claims[row] += pulls[person, row]
                out *= offers[row]
                later[row] = later[row + 1] + out
                for link in range(link_starts[row], link_starts[row + 1]):
                    onward[sources[link]] += link_odds[link] * out
                if out > _RESCALE:
                    onward[:row] /= _RESCALE
                    later[row:] /= _RESCALE
                    scale += 1
