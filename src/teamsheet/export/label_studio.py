"""A Label Studio video task with a named VideoRectangle track for each player, plus its clip and labelling config."""

import json
from pathlib import Path

import numpy as np

from teamsheet.base.errors import TeamsheetError
from teamsheet.base.files import atomic, fingerprint, link_or_copy, write_text
from teamsheet.export.colours import team_colours
from teamsheet.export.result import SOURCES, Result
from teamsheet.label_config import media_address, media_url
from teamsheet.label_config.video_task import video_config, video_region
from teamsheet.video import Encoder
from teamsheet.video.playback import Playback

MAX_FRAMES = 7500
"""Five minutes at 25 frames a second. Label Studio's editor stalls on more."""


def files(result: Result, path: Path) -> list[Path]:
    return [path, path.with_suffix(".clip.mp4"), path.with_suffix(".config.xml")]


def write(result: Result, path: Path) -> None:
    """Write the three files. The clip has a constant frame rate, since Label Studio finds frames by their time."""
    manifest, playback = result.match.manifest, Playback.of_copy(result.match)
    frames = np.intersect1d(result.frames, playback.numbers)
    if len(frames) > MAX_FRAMES:
        raise TeamsheetError(f"Label Studio copes with {MAX_FRAMES} frames, not {len(frames)}. Choose a --range.")
    _, clip, config = files(result, path)
    with atomic(clip) as scratch, Encoder(scratch, playback.footage.size, manifest.fps, g="12", bf="0") as encoder:
        for index, (_, frame) in enumerate(playback.frames(frames)):
            encoder.write(frame, index / manifest.fps)
            result.progress("Exporting", index + 1, len(frames))

    regions, titles, colours = [], result.roster.titles, team_colours(result)
    for player, track in result.tracks.items():
        shares = track.boxes / np.tile([manifest.width, manifest.height], 2)
        replays = result.match.shots.is_replay(track.frames).tolist()
        notes = [
            {"source": SOURCES[s], "score": round(c, 3), "replay": replay}
            for s, c, replay in zip(track.sources, track.confidences.tolist(), replays, strict=True)
        ]
        regions.append(video_region(titles[player], 1 + np.searchsorted(frames, track.frames), shares, notes))
    # The served clip is named by its fingerprint, so that a later export cannot replace an imported task's footage.
    served = (result.served_folder or path.resolve().parent) / f"{path.stem}.{fingerprint(clip)[-16:]}.mp4"
    if not served.exists():
        link_or_copy(clip, served)
    data = {"video": media_url(media_address(result.url_prefix, served.parent.name), served.name), "fps": manifest.fps}
    write_text(config, video_config({titles[p]: colours[p] for p in result.roster.ids}))
    write_text(path, json.dumps([{"data": data, "annotations": [{"result": regions}]}]))
