"""The helper page, which draws the labelling screen's pictures and clip, and the files that it reads.

Times are milliseconds of the working copy. A *view* is a tracklet's id and the place of one tile in its strip.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import zip_longest
from typing import Any

import jinja2
import numpy as np

from teamsheet.base.arrays import Floats, Ints
from teamsheet.match import Match, Naming, Question, Source
from teamsheet.match.computed.pictures import TILES, best_first

HELPER, STATE = "screen.html", "screen.json"
WINDOW_MS = 30_000
"""The boxes of this much of the match are in one file, of about 50 kB."""
# These were set by hand.
_BOXES_A_SECOND = 5
"""The helper interpolates between them."""
_PLAYER_VIEWS = 8
_GLIMPSE_SECONDS = 2
"""A shorter tracklet counts for less among a player's views, since its name is less sure."""
_PREDICTED_SHARE = 0.5
"""Among a player's views, one that only the model has named counts at this share of its score."""
_GOOD_SHARE = 0.2
"""Further views of his best tracklet come before a tracklet that has less than this share of its score."""
_RUN_VIEWS, _OWN_VIEWS_FIRST = 4, 4
"""At most so many views come from the rest of the run. All but a better first come after so many of his own."""
_RUN_SHARE = 0.7
"""A view from the rest of the run comes first if it is the best even at this share of its score."""
Json = dict[str, Any]
View = list[Any]


def helper_page() -> str:
    pages = jinja2.Environment(loader=jinja2.PackageLoader(__package__, "helper"))
    return pages.get_template("page.html").render()


def box_files(match: Match) -> Iterator[tuple[str, Json]]:
    """For each window, each whole tracklet's rows of a time and a box in thousandths of the picture's size."""
    tracklets, manifest = match.tracklets, match.manifest
    rows, frames, at = tracklets.unroll(np.arange(len(tracklets)))
    is_end = (frames == tracklets.first[rows]) | (frames == tracklets.last[rows])
    kept = is_end | (frames % max(1, round(manifest.fps / _BOXES_A_SECOND)) == 0)
    shares = tracklets.boxes[at[kept]] / np.tile([manifest.width, manifest.height], 2)
    table = np.column_stack([_milliseconds(match, frames[kept]), (1000 * shares).round().astype(np.int64)])
    files: list[Json] = [{} for _ in range(_windows(match))]
    for tracklet, row in zip(tracklets.ids[rows[kept]].tolist(), table.tolist(), strict=True):
        files[row[0] // WINDOW_MS].setdefault(tracklet, []).append(row)
    return ((f"boxes-{window}.json", boxes) for window, boxes in enumerate(files))


@dataclass(frozen=True, eq=False)
class ScreenState:
    """What the helper needs to know of the current names."""

    match: Match
    naming: Naming

    def to_json(self, questions: Sequence[Question], reviews: Sequence[int]) -> Json:
        """`reviews` are the tasks that are in a conflict."""
        naming, sure = self.naming, self.naming.sure
        return {
            "match": self.match.manifest.edition,
            "window": WINDOW_MS,
            "windows": _windows(self.match),
            "names": dict(zip(naming.ids[sure].tolist(), naming.guesses[sure].tolist(), strict=True)),
            "parts": {part: self._part(part) for part in self.match.parts},
            "players": self._players(),
            "questions": {
                each.tracklet: {"views": self._run_views(each), "candidates": list(each.candidates.items())}
                for each in questions
            },
            "reviews": list(reviews),
        }

    @cached_property
    def _scores(self) -> Floats:
        """Of each tracklet's first tile."""
        scores: Floats = np.maximum.reduceat(self.match.picture_scores, self.match.crops.offsets[:-1])
        return scores

    def _part(self, part: int) -> list[int]:
        """Its whole tracklet, and its first and last time."""
        frames = self.match.splitter.span(part).frames
        times = _milliseconds(self.match, np.array([frames[0], frames[-1]]))
        return [self.match.splitter.ids.ancestors(part)[-1], *times.tolist()]

    def _views(self, rows: Ints) -> list[View]:
        """The first tile of each of these tracklets, then the second of each, and so on."""
        ids, counts = self.naming.ids[rows].tolist(), np.minimum(self.match.crops.counts[rows], TILES).tolist()
        tiles = [[[id, tile] for tile in range(count)] for id, count in zip(ids, counts, strict=True)]
        return [view for same_place in zip_longest(*tiles) for view in same_place if view]

    def _players(self) -> dict[str, list[View]]:
        """The best views of each player who has been found. One that only the model has named has a third entry."""
        naming, rows, tracklets = self.naming, np.flatnonzero(self.naming.sure), self.match.tracklets
        is_labelled = naming.sources == Source.LABELLED
        lasting = np.minimum(tracklets.lengths / (_GLIMPSE_SECONDS * self.match.manifest.fps), 1)
        scores = self._scores * lasting * np.where(is_labelled, 1, _PREDICTED_SHARE)
        rows = rows[np.argsort(-scores[rows], kind="stable")]
        players, owners = np.unique(naming.guesses[rows], return_inverse=True)
        views = {}
        for place, player in enumerate(players.tolist()):
            own = rows[owners == place][:_PLAYER_VIEWS]
            own = own[scores[own] >= _GOOD_SHARE * scores[own[0]]]
            best, *rest = self._views(own)
            unique = list(dict.fromkeys(map(tuple, [best, self._other_side(own[0]), *rest])))[:_PLAYER_VIEWS]
            views[player] = [[*view, *["predicted"] * (not is_labelled[tracklets.row(view[0])])] for view in unique]
        return views

    def _other_side(self, row: int) -> View:
        """The best tile on which no number was read, or else the last. It often shows him from the front."""
        own = slice(*self.match.crops.offsets[row : row + 2])
        is_read = self.match.crops.numbers[own][best_first(self.match.picture_scores[own])] != ""
        return [int(self.naming.ids[row]), min(int(is_read.sum()), len(is_read) - 1)]

    def _run_views(self, question: Question) -> list[View]:
        """One from another tracklet has a third entry, which says when that is."""
        tracklets, fps = self.match.tracklets, self.match.manifest.fps
        row, others = tracklets.row(question.tracklet), tracklets.rows(question.run)
        others = others[np.argsort(-self._scores[others], kind="stable")]
        own, nearby = self._views(np.array([row])), self._views(others)[:_RUN_VIEWS]
        for view in nearby:
            other = tracklets.row(view[0])
            is_after = tracklets.first[other] > tracklets.first[row]
            gap = (
                tracklets.first[other] - tracklets.last[row]
                if is_after
                else tracklets.first[row] - tracklets.last[other]
            )
            view.append(f"{max(1, round(gap / fps))} s {'later' if is_after else 'earlier'}?")
        leading = int(len(others) > 0 and _RUN_SHARE * self._scores[others[0]] > self._scores[row])
        return [*nearby[:leading], *own[:_OWN_VIEWS_FIRST], *nearby[leading:], *own[_OWN_VIEWS_FIRST:]]


def _milliseconds(match: Match, frames: Ints) -> Ints:
    times: Ints = (1000 * match.timeline.copy_times[frames - 1]).round().astype(np.int64)
    return times


def _windows(match: Match) -> int:
    return 1 + round(1000 * float(np.nanmax(match.timeline.copy_times))) // WINDOW_MS
