"""A match's folder under Label Studio's document root: task media, the screen's helper, and thumbnails."""

import json
import os
from collections.abc import Iterable
from dataclasses import dataclass, field
from importlib import resources
from pathlib import Path

import cv2
import numpy as np

from teamsheet.base.files import atomic, link_or_copy
from teamsheet.label_config import HELPER, thumbnail_name
from teamsheet.match import Match, Naming, Roster, Source, layout

_THUMBNAIL = (48, 80)
_STAMP = ".tracklets"
"""Holds the id of the tracklets that the pictures show."""


@dataclass(eq=False)
class Media:
    folder: Path
    _thumbnails: dict[str, int] = field(default_factory=dict)
    """The tracklet that each shows, or 0 for none."""

    def publish(self, match: Match) -> None:
        """The match's media, in place of those of its earlier tracklets."""
        self.folder.mkdir(parents=True, exist_ok=True)
        stamp, source = self.folder / _STAMP, match.folder / layout.MEDIA
        if not stamp.exists() or stamp.read_text() != match.manifest.id:
            for former in (*self.folder.glob("*.jpg"), self.folder / layout.VIDEO):
                former.unlink(missing_ok=True)
        present = {entry.name for entry in os.scandir(self.folder)}
        self.add_all(source / name for name in sorted(each.name for each in os.scandir(source)) if name not in present)
        stamp.write_text(match.manifest.id)
        (self.folder / HELPER).write_bytes((resources.files("teamsheet.label_config") / HELPER).read_bytes())

    def add_all(self, paths: Iterable[Path]) -> None:
        """Only pictures and video, and never through a link: the match folder may be somebody else's."""
        for path in paths:
            if (
                path.suffix in (".jpg", ".mp4")
                and path.is_file()
                and not (path.is_symlink() or path.parent.is_symlink())
            ):
                link_or_copy(path, self.folder / path.name)

    def show_players(self, match: Match, roster: Roster, naming: Naming) -> None:
        """Each player's thumbnail is from his most legible tracklet that a person has labelled."""
        rows = np.flatnonzero(naming.sources == Source.LABELLED)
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
