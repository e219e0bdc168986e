"""One video for each player, which follows that player under a spotlight whenever they are on screen."""

import re
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import cv2
import numpy as np
from scipy.ndimage import gaussian_filter1d

from teamsheet.base.arrays import Floats, Picture
from teamsheet.base.boxes import centres
from teamsheet.base.files import atomic
from teamsheet.export.colours import team_colours
from teamsheet.export.lettering import draw_tag, stamp
from teamsheet.export.result import Result
from teamsheet.export.video import decoded_frames
from teamsheet.match import Track
from teamsheet.match.computed.timeline import close_gaps
from teamsheet.runtime.threads import cores
from teamsheet.video import Encoder, to_picture
from teamsheet.video.playback import open_playback

SIZE = (854, 480)
VIEW_HEIGHTS = 4.5
"""The height of the view, in heights of the player."""
_STEADY_SECONDS = 0.4
"""Standard deviation of the Gaussian that smooths the view's motion."""
_SHADE = 0.5
"""The brightness outside the spotlight, as a share of the original."""
_MAX_NAME_LENGTH = 60


@dataclass(frozen=True, eq=False)
class _Reel:
    encoder: Encoder
    track: Track
    views: Floats
    shown: Floats
    """The time in the reel at which each of the track's boxes is shown."""
    tag: Picture

    def add(self, frame: int, picture: Picture, time: str) -> None:
        if (at := self.track.index(frame)) is not None:
            view = _spotlight(picture, self.views[at], self.track.boxes[at], self.tag)
            cv2.putText(view, time, (12, SIZE[1] - 14), 0, 0.7, (255, 255, 255), 2, cv2.LINE_AA)
            self.encoder.write(view, self.shown[at])


def files(result: Result, folder: Path) -> list[Path]:
    names = (
        re.sub(r"[^\w.-]+", "-", f"{player.id} {player.name}".strip())[:_MAX_NAME_LENGTH] for player in result.players
    )
    return [folder / f"{name}.mp4" for name in names]


def write(result: Result, folder: Path) -> None:
    """All reels are made in one pass over the match."""
    playback, fps, times = (
        open_playback(result.match, result.videos),
        result.match.manifest.fps,
        result.match.timeline.times,
    )
    size, colours = playback.footage.size, team_colours(result)
    folder.mkdir(parents=True, exist_ok=True)
    with ExitStack() as stack:
        reels = []
        for player, track, path in zip(result.players, result.tracks.values(), files(result, folder), strict=True):
            scratch = stack.enter_context(atomic(path))
            encoder = stack.enter_context(Encoder(scratch, SIZE, fps, threads="1"))
            views = np.concatenate([_views(span, playback.scale, size, fps) for span in result.spans(track)])
            tag = draw_tag(player.title, colours[player.id], 26)
            boxes = replace(track, boxes=track.boxes * playback.scale)
            reels.append(_Reel(encoder, boxes, views, close_gaps(times, track.frames, fps), tag))
        busy = np.unique(np.concatenate([result.frames[:0], *(track.frames for track in result.tracks.values())]))
        pool = stack.enter_context(ThreadPoolExecutor(cores()))
        for frame, decoded in decoded_frames(replace(result, frames=busy), playback):
            picture = np.ascontiguousarray(to_picture(decoded, size))
            list(pool.map(partial(_Reel.add, frame=frame, picture=picture, time=result.clock_text(frame)), reels))


def _views(span: Track, scale: Floats, size: tuple[int, int], fps: float) -> Floats:
    """For each box, the left, top and zoom of a view that follows the player smoothly."""
    boxes = gaussian_filter1d(span.boxes * scale, _STEADY_SECONDS * fps, axis=0, mode="nearest")
    zoom = np.maximum(SIZE[1] / (VIEW_HEIGHTS * boxes[:, 3:]), np.divide(SIZE, size).max())
    return np.column_stack([np.clip(centres(boxes) - SIZE / zoom / 2, 0, np.maximum(size - SIZE / zoom, 0)), zoom])


def _spotlight(picture: Picture, view: Floats, box: Floats, tag: Picture) -> Picture:
    corner, zoom = view[:2], view[2]
    lit = cv2.warpAffine(picture, zoom * np.column_stack([np.eye(2), -corner]), SIZE)
    middle, tall = (centres(box) - corner) * zoom, box[3] * zoom
    beam = np.zeros(SIZE[::-1], np.uint8)
    cv2.ellipse(beam, middle.astype(int).tolist(), (int(0.6 * tall), int(0.75 * tall)), 0, 0, 360, [255], cv2.FILLED)
    shown: Picture = cv2.copyTo(lit, beam, cv2.convertScaleAbs(lit, alpha=_SHADE))
    stamp(shown, tag, middle[0], middle[1] - 0.78 * tall)
    return shown
