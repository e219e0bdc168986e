"""Merging the finished chunks into the match's files. Features and pictures are read one chunk at a time."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, fields
from pathlib import Path

import numpy as np

from teamsheet.appearance import Whitening
from teamsheet.appearance.colours import COLOURS, STRIPES
from teamsheet.base.arrays import Floats, Ints, ranges, spread, unit
from teamsheet.base.errors import TeamsheetError
from teamsheet.base.files import atomic, row_writer
from teamsheet.base.progress import Progress
from teamsheet.match import Crops, Match, Settings, Timeline, Tracklets, layout
from teamsheet.match.computed.pictures import picture_scores
from teamsheet.match.computed.timeline import close_gaps
from teamsheet.match.settings import COLOURS_AND_TEXTURE
from teamsheet.match.storage.manifest import Manifest
from teamsheet.preprocess.chunk.files import CROP_CONTENTS, SUMMARY, TRAITS, ChunkSummary, CropContents
from teamsheet.preprocess.shots import FrameTraits, describe_shots
from teamsheet.preprocess.stitching import stitch
from teamsheet.preprocess.task_pictures import TaskPictures
from teamsheet.runtime.threads import parallel_jobs
from teamsheet.tracking.ball import track_ball
from teamsheet.video import join_copies
from teamsheet.video.shot_changes import TRANSITIONS, ShotChange

WHITENING_CROPS = 8000
"""The whitening is fitted on about this many crops, which bounds its time and memory on a whole match."""
_COLOURS_AND_TEXTURE = [(slice(STRIPES * COLOURS), 0.5), (slice(STRIPES * COLOURS, None), 1.0)]
"""The columns of each, and its weight. Colours count for less, since they change more across a cut. Set by hand."""


@dataclass(frozen=True, eq=False)
class _Source:
    """A chunk that has fragments, and where they go."""

    folder: Path
    first: int
    """Its first frame."""
    fragments: Tracklets
    crops: Crops
    rows: Ints
    """The tracklet row of each fragment, or -1 for one that is dropped."""

    @property
    def kept(self) -> list[int]:
        return list(np.flatnonzero(self.rows >= 0).tolist())

    def read_contents(self) -> CropContents:
        return CropContents.load(self.folder / CROP_CONTENTS)


class NobodyFoundError(TeamsheetError):
    """The chunks have no tracklet."""


def merge_chunks(
    chunks: Sequence[Path], times: Floats, planned: Ints, match: Match, progress: Progress
) -> list[ChunkSummary]:
    """Write the arrays, pictures and working copy of this edition. `planned` are the frames of the finished match."""
    manifest, folder = match.manifest, match.computed
    (folder / layout.MEDIA).mkdir(parents=True, exist_ok=True)
    summaries = [ChunkSummary.load(chunk / SUMMARY) for chunk in chunks]
    changes = _merge_shot_changes(summaries)
    cuts = np.array([change.frame for change in changes], np.int64)
    timeline = _merge_timelines(summaries, cuts, times, planned, manifest.fps)
    timeline.save(folder / layout.TIMELINE)
    traits = FrameTraits.join([FrameTraits.load(chunk / TRAITS) for chunk in chunks])
    wipes = cuts[[change.transition == "wipe" for change in changes]]
    describe_shots(timeline, traits, wipes).save(folder / layout.SHOTS)
    if manifest.settings.ball:
        balls = np.concatenate([summary.balls for summary in summaries])
        track_ball(balls[:, 0].astype(np.int64), balls[:, 1:], timeline).save(folder / layout.BALL)

    with_people = {chunk: int(own.frames[0]) for chunk, own in zip(chunks, summaries, strict=True) if own.fragments}
    fragments = [Tracklets.load(chunk / layout.TRACKLETS) for chunk in with_people]
    tracklets, rows = stitch(summaries, fragments, cuts, manifest)
    if not len(tracklets):
        raise NobodyFoundError(
            f"Nobody was found in the video of {match.folder.name}. If it does show people, try --set min_score=0.6, "
            "or give another detector's boxes with --detections."
        )
    tracklets.save(folder / layout.TRACKLETS)
    sources = [
        _Source(chunk, with_people[chunk], own, Crops.load(chunk / layout.CROPS), own_rows)
        for chunk, own, own_rows in zip(with_people, fragments, rows, strict=True)
    ]
    crops, places = _merge_crops(sources)
    crops.save(folder / layout.CROPS)
    _write_features(sources, places, len(crops.frames), manifest.settings, folder / layout.FEATURES)
    _write_pictures(
        _not_yet_drawn(sources, manifest), tracklets, manifest.height, match.folder / layout.MEDIA, progress
    )
    if manifest.settings.masks:
        _write_masks(sources, tracklets, folder / layout.MASKS)
    _join_working_copy(chunks, summaries, timeline, match.working_copy)
    return summaries


def _merge_shot_changes(summaries: list[ChunkSummary]) -> list[ShotChange]:
    """Two chunks can both see a transition on their boundary. It is placed where the chunk that has its middle put it.

    If only the earlier chunk saw it, the new shot starts with the later chunk, so that no tracklet crosses it.
    """
    inside, beyond = list[ShotChange](), list[ShotChange]()
    for summary in summaries:
        for frame, start, stop, kind in summary.shot_changes.tolist():
            change = ShotChange(min(frame, int(summary.frames[-1])), TRANSITIONS[kind], start, stop)
            (inside if change.frame == frame else beyond).append(change)
    merged: list[ShotChange] = []
    for change in (*inside, *beyond):
        same = next((place for place, other in enumerate(merged) if change.overlaps(other)), None)
        if same is None:
            merged.append(change)
        elif change.transition == "wipe":
            merged[same] = merged[same]._replace(transition="wipe")
    return sorted(merged)


def _merge_timelines(summaries: list[ChunkSummary], cuts: Ints, times: Floats, planned: Ints, fps: float) -> Timeline:
    """Frames that are left out or still missing count as a shot of their own.

    A frame has the same time in every edition's working copy, so that the tasks' clips stay right.
    """
    steps, copy_times = np.tile([1.0, 0, 0], (len(times), 1)), np.full(len(times), np.nan)
    for summary in summaries:
        steps[summary.frames[1:] - 1] = summary.camera_steps[1:]
    frames = np.concatenate([summary.frames[summary.frames < summary.stop] for summary in summaries])
    copy_times[frames - 1] = close_gaps(times, planned, fps)[np.searchsorted(planned, frames)]
    range_edges = 1 + np.flatnonzero(np.diff(np.isnan(copy_times)))
    return Timeline.from_steps(times, steps, np.union1d(range_edges, cuts - 1), copy_times)


def _join_working_copy(chunks: Sequence[Path], summaries: list[ChunkSummary], timeline: Timeline, path: Path) -> None:
    """One that would start late gets a still at time 0, since browsers differ on the clock of such a video."""
    parts = [
        (chunk / layout.VIDEO, timeline.copy_times[summary.frames[0] - 1 : summary.stop - 1])
        for chunk, summary in zip(chunks, summaries, strict=True)
    ]
    with atomic(path) as scratch:
        join_copies([(parts[0][0], np.zeros(1))] * bool(parts[0][1][0]) + parts, scratch)


def _merge_crops(sources: list[_Source]) -> tuple[Crops, list[Ints]]:
    """All crops in order of tracklet, and for each chunk where its crops went, with -1 for those dropped."""
    rows = np.concatenate([source.rows[source.crops.rows] for source in sources])
    order = np.argsort(rows, kind="stable")[(rows < 0).sum() :]
    columns = {
        field.name: np.concatenate([getattr(source.crops, field.name) for source in sources])[order]
        for field in fields(Crops)
        if field.name != "counts"
    }
    places = np.full(len(rows), -1)
    places[order] = np.arange(len(order))
    boundaries = np.cumsum([len(source.crops.frames) for source in sources])[:-1]
    return Crops(np.bincount(rows[order]), **columns), np.split(places, boundaries)


def _write_features(sources: list[_Source], places: list[Ints], total: int, settings: Settings, path: Path) -> None:
    blocks = _COLOURS_AND_TEXTURE if settings.appearance == COLOURS_AND_TEXTURE else [(slice(None), 1.0)]
    whitenings = _fit_whitenings(sources, total, [columns for columns, _ in blocks]) if settings.adapt else []
    with row_writer(path, total) as write:
        for source, to in zip(sources, places, strict=True):
            features = source.read_contents().features
            if whitenings:
                features = np.hstack(
                    [
                        weight * unit(each(features[:, columns]))
                        for each, (columns, weight) in zip(whitenings, blocks, strict=True)
                    ]
                )
            features = np.nan_to_num(features).astype(np.float16)
            for fragment in source.kept:
                low, high = source.crops.offsets[fragment : fragment + 2]
                write(to[low], features[low:high])


def _fit_whitenings(sources: list[_Source], total: int, blocks: list[slice]) -> list[Whitening]:
    """One for each block of columns, fitted on whole tracklets that are taken evenly from all of the match."""
    count = 1 + max(source.rows.max() for source in sources)
    sampled = np.unique(spread(count, max(1, min(count, count * WHITENING_CROPS // total))))
    features, people = [], []
    for source in sources:
        fragments = np.flatnonzero(np.isin(source.rows, sampled))
        which, crops = ranges(source.crops.offsets[fragments], source.crops.offsets[fragments + 1])
        features.append(source.read_contents().features[crops])
        people.append(source.rows[fragments[which]])
    return [
        Whitening.fit(np.concatenate([each[:, own] for each in features]), np.concatenate(people)) for own in blocks
    ]


def _write_masks(sources: list[_Source], tracklets: Tracklets, path: Path) -> None:
    with row_writer(path, len(tracklets.boxes)) as write:
        for source in sources:
            masks, own = np.load(source.folder / layout.MASKS, allow_pickle=False), source.fragments
            for fragment in source.kept:
                row, first, low = source.rows[fragment], own.first[fragment], own.offsets[fragment]
                count = min(own.last[fragment], tracklets.last[row]) + 1 - first
                write(int(tracklets.box_index(row, first)), masks[low : low + count])


def _not_yet_drawn(sources: list[_Source], manifest: Manifest) -> list[_Source]:
    drawn = [stretch for added in (manifest.early if manifest.complete else manifest.early[:-1]) for stretch in added]
    return [each for each in sources if not any(first <= each.first < last for first, last in drawn)]


def _write_pictures(sources: list[_Source], tracklets: Tracklets, height: int, media: Path, progress: Progress) -> None:
    media.mkdir(exist_ok=True)
    last_source = {row: source for source in sources for row in source.rows.tolist()}
    unfinished: dict[int, TaskPictures] = {}

    def write(row: int) -> None:
        for path, jpeg in unfinished.pop(row).files(media, tracklets.ids[row]).items():
            path.write_bytes(jpeg)

    with ThreadPoolExecutor(parallel_jobs()) as pool:
        for done, source in enumerate(sources, 1):
            contents, crops = source.read_contents(), source.crops
            scores, rows = picture_scores(source.fragments, crops, height), source.rows[source.kept].tolist()
            for fragment, row in zip(source.kept, rows, strict=True):
                own = range(*crops.offsets[fragment : fragment + 2])
                drawn = TaskPictures(scores[own], list(map(contents.tile, own)), contents.scene(fragment))
                unfinished[row] = unfinished[row].followed_by(drawn) if row in unfinished else drawn
            list(pool.map(write, [row for row in rows if last_source[row] is source]))
            progress("Drawing tasks", done, len(sources))
