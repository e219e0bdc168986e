"""A match's folder under Label Studio's document root, with its task media and the helper's files."""

import json
import os
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from teamsheet.base.files import atomic, link_or_copy
from teamsheet.label_config.helper_data import HELPER, box_files, helper_page
from teamsheet.match import Match, layout

_STAMP = ".published"
"""The file that holds the manifest id of the preprocessing run that the pictures come from."""


@dataclass(frozen=True)
class Media:
    folder: Path

    def publish(self, match: Match) -> None:
        """Link or copy the match's media into the folder, and remove any from an earlier preprocessing run."""
        self.folder.mkdir(parents=True, exist_ok=True)
        stamp, source = self.folder / _STAMP, match.folder / layout.MEDIA
        if not stamp.exists() or stamp.read_text() != match.manifest.id:
            for former in (*self.folder.glob("*.jpg"), self.folder / layout.VIDEO):
                former.unlink(missing_ok=True)
            for name, boxes in box_files(match.with_parts(())):
                self.write_json(name, boxes)
        present = {entry.name for entry in os.scandir(self.folder)}
        self.add_all(source / name for name in sorted(each.name for each in os.scandir(source)) if name not in present)
        stamp.write_text(match.manifest.id)
        (self.folder / HELPER).write_text(helper_page(), encoding="utf-8")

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

    def write_json(self, name: str, contents: object) -> None:
        with atomic(self.folder / name) as scratch:
            scratch.write_text(json.dumps(contents, separators=(",", ":")))
