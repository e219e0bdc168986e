"""Writing a match's frames as JPEG files, turned and stretched so that its boxes fit them."""

from collections import deque
from collections.abc import Callable, Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path

import av
import cv2
import numpy as np

from teamsheet.base.arrays import Ints, Picture
from teamsheet.export.result import Result
from teamsheet.runtime.threads import on_one_thread, parallel_jobs
from teamsheet.video import to_picture
from teamsheet.video.playback import open_playback

QUALITY = 90
"""Of the JPEGs. Set by hand."""
_FRAMES_A_THREAD = 2
"""So many decoded frames may wait for each thread, which keeps the memory level."""


def write_frames(result: Result, paths: Mapping[int, Path]) -> None:
    for_each_picture(
        result, np.array(sorted(paths), np.int64), lambda frame, picture: write_jpeg(paths[frame], picture)
    )


def for_each_picture(result: Result, frames: Ints, use: Callable[[int, Picture], None]) -> None:
    """This thread decodes, and others call `use` with each frame and its picture, in OpenCV's order of colours."""
    playback, manifest = open_playback(result.match, result.videos), result.match.manifest

    def convert_and_use(frame: int, decoded: av.VideoFrame) -> None:
        use(frame, to_picture(decoded, (manifest.width, manifest.height), "bgr24"))

    waiting: deque[Future[None]] = deque()
    with on_one_thread(opencv=True), ThreadPoolExecutor(parallel_jobs()) as pool:
        for done, (frame, decoded) in enumerate(playback.frames(frames), 1):
            waiting.append(pool.submit(convert_and_use, frame, decoded))
            if len(waiting) > _FRAMES_A_THREAD * parallel_jobs():
                waiting.popleft().result()
            result.progress("Writing pictures", done, len(frames))
        for each in waiting:
            each.result()


def write_jpeg(path: Path, picture: Picture) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(cv2.imencode(".jpg", picture, [cv2.IMWRITE_JPEG_QUALITY, QUALITY])[1].data)
