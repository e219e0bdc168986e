"""A match's folder under Label Studio's document root, with its task media, `screen.html` and player thumbnails."""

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

_THUMBNAIL_SIZE = (48, 80)
_STAMP = ".tracklets"
"""The file that holds the manifest id of the preprocessing run that the pictures come from."""


@dataclass(eq=False)
class Media:
    folder: Path
    _thumbnails: dict[str, int] = field(default_factory=dict)
    """For each thumbnail's file name, the tracklet that it shows, or 0 if it is blank."""

    def publish(self, match: Match) -> None:
        """Link or copy the match's media into the folder, and remove any from an earlier preprocessing run."""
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
        """Add those of these files that are pictures or video.

        Symbolic links are left out: the match folder may come from somebody else, and a link could point at any file.
        """
        for path in paths:
            if (
                path.suffix in (".jpg", ".mp4")
                and path.is_file()
                and not (path.is_symlink() or path.parent.is_symlink())
            ):
                link_or_copy(path, self.folder / path.name)

    def show_players(self, match: Match, roster: Roster, naming: Naming) -> None:
        """Write each player's thumbnail, from the most legible of his tracklets that a person has labelled."""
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
    """A PNG of the strip's first tile, or a transparent one if the strip cannot be read."""
    picture = cv2.imdecode(np.fromfile(strip, np.uint8), cv2.IMREAD_COLOR) if strip.exists() else None
    if picture is None:
        return cv2.imencode(".png", np.zeros((1, 1, 4), np.uint8))[1].tobytes()
    tile = picture[:, : picture.shape[0] * _THUMBNAIL_SIZE[0] // _THUMBNAIL_SIZE[1]]
    return cv2.imencode(".png", cv2.resize(tile, _THUMBNAIL_SIZE, interpolation=cv2.INTER_AREA))[1].tobytes()
