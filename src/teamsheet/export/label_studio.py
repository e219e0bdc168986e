"""A Label Studio video task with a named VideoRectangle track for each player, plus its clip and labelling config."""

import json
from pathlib import Path
from typing import Any

import numpy as np

from teamsheet.base.errors import TeamsheetError
from teamsheet.base.files import atomic, fingerprint, link_or_copy, write_text
from teamsheet.export.colours import team_colours
from teamsheet.export.result import SOURCES, Result
from teamsheet.label_config import media_address, media_url
from teamsheet.label_config.video_task import video_config, video_labels, video_region
from teamsheet.video import Encoder
from teamsheet.video.playback import Playback

MAX_FRAMES = 7500
"""Five minutes at 25 frames a second. Label Studio's editor stalls on more."""


def files(result: Result, path: Path) -> list[Path]:
    return [path, path.with_suffix(".clip.mp4"), path.with_suffix(".config.xml")]


def track_names(result: Result) -> dict[str, str]:
    return result.roster.titles


def write(result: Result, path: Path) -> None:
    _, clip, config = files(result, path)
    write_clip(result, clip)
    # The served clip is named by its fingerprint, so that a later export cannot replace an imported task's footage.
    served = (result.served_folder or path.resolve().parent) / f"{path.stem}.{fingerprint(clip)[-16:]}.mp4"
    if not served.exists():
        link_or_copy(clip, served)
    video = media_url(media_address(result.url_prefix, served.parent.name), served.name)
    task = {"data": {"video": video, "fps": result.match.manifest.fps}, "annotations": [{"result": regions(result)}]}
    write_text(config, video_config(labels(result)))
    write_text(path, json.dumps([task]))


def write_clip(result: Result, path: Path) -> None:
    """It has a constant frame rate, since Label Studio finds frames by their time."""
    frames, fps, playback = result.frames, result.match.manifest.fps, Playback.of_copy(result.match)
    if len(frames) > MAX_FRAMES:
        raise TeamsheetError(f"Label Studio copes with {MAX_FRAMES} frames, not {len(frames)}. Choose a --range.")
    with atomic(path) as scratch, Encoder(scratch, playback.footage.size, fps, g="12", bf="0") as encoder:
        for index, (_, frame) in enumerate(playback.frames(frames)):
            encoder.write(frame, index / fps)
            result.progress("Exporting", index + 1, len(frames))


def labels(result: Result) -> list[dict[str, str]]:
    colours = team_colours(result)
    return video_labels({title: colours[player] for player, title in result.roster.titles.items()})


def regions(result: Result) -> list[dict[str, Any]]:
    manifest, made = result.match.manifest, []
    for player, track in result.tracks.items():
        shares = track.boxes / np.tile([manifest.width, manifest.height], 2)
        columns = (track.sources, track.confidences, result.match.shots.is_replay(track.frames), track.detected)
        notes = [
            {"source": SOURCES[source], "score": round(sure, 3), "replay": replay, "detected": detected}
            for source, sure, replay, detected in zip(*(column.tolist() for column in columns), strict=True)
        ]
        made.append(video_region(result.roster.titles[player], result.numbered(track.frames), shares, notes))
    return made
