"""A match's folder under Label Studio's document root: task media, the screen's helper, and thumbnails."""

import json
import os
import shutil
from dataclasses import dataclass, field
from importlib import resources
from pathlib import Path

import cv2
import numpy as np

from teamsheet.label_config import HELPER, thumbnail_name
from teamsheet.match import Match, Naming, Roster
from teamsheet.match import folder as layout
from teamsheet.match.files import atomic

_THUMBNAIL = (48, 80)


@dataclass(eq=False)
class Media:
    folder: Path
    _thumbnails: dict[str, int] = field(default_factory=dict)
    """The tracklet that each shows, or 0 for none."""

    def publish(self, match: Match) -> None:
        """Only pictures and video, and never through a link: the match folder may be somebody else's."""
        self.folder.mkdir(parents=True, exist_ok=True)
        present = {entry.name for entry in os.scandir(self.folder)}
        source = match.folder / layout.MEDIA
        for entry in os.scandir(source) if not source.is_symlink() else ():
            is_media = entry.name.endswith((".jpg", ".mp4")) and entry.is_file(follow_symlinks=False)
            if is_media and entry.name not in present:
                self.add(Path(entry))
        (self.folder / HELPER).write_bytes((resources.files("teamsheet.label_config") / HELPER).read_bytes())

    def add(self, path: Path) -> None:
        try:
            os.link(path, self.folder / path.name)
        except OSError:  # another disk, or it replaces one
            with atomic(self.folder / path.name) as scratch:
                shutil.copyfile(path, scratch)

    def show_players(self, match: Match, roster: Roster, naming: Naming) -> None:
        """Each player's thumbnail is from his most legible labelled tracklet."""
        rows = np.flatnonzero(naming.ranks > 0)
        rows = rows[np.argsort(match.crops.legibility[match.crops.offsets[rows]], kind="stable")]
        best = dict(zip(naming.guesses[rows].tolist(), naming.ids[rows].tolist(), strict=True))
        wanted = {thumbnail_name(player): best.get(player, 0) for player in roster.ids}
        for name, tracklet in wanted.items() - self._thumbnails.items():
            (self.folder / name).write_bytes(_thumbnail(self.folder / layout.strip_name(tracklet)))
        if wanted != self._thumbnails:
            with atomic(self.folder / "thumbnails.json") as scratch:
                scratch.write_text(json.dumps({name: f"t{tracklet}" for name, tracklet in wanted.items()}))
            self._thumbnails = wanted


def _thumbnail(strip: Path) -> bytes:
    """The strip's first tile, or a blank."""
    picture = cv2.imdecode(np.fromfile(strip, np.uint8), cv2.IMREAD_COLOR) if strip.exists() else None
    if picture is None:
        return cv2.imencode(".png", np.zeros((1, 1, 4), np.uint8))[1].tobytes()
    tile = picture[:, : picture.shape[0] * _THUMBNAIL[0] // _THUMBNAIL[1]]
    return cv2.imencode(".png", cv2.resize(tile, _THUMBNAIL, interpolation=cv2.INTER_AREA))[1].tobytes()
