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
"""The file that holds the edition that the media come from. It starts with the manifest id of their preprocessing."""


@dataclass(frozen=True)
class Media:
    folder: Path

    def publish(self, match: Match) -> None:
        """Link or copy the match's media into the folder, and remove any from an earlier preprocessing run."""
        self.folder.mkdir(parents=True, exist_ok=True)
        stamp, source = self.folder / _STAMP, match.folder / layout.MEDIA
        published, edition = stamp.read_text() if stamp.exists() else "", match.manifest.edition
        if not published.startswith(match.manifest.id):
            for former in self.folder.glob("*.jpg"):
                former.unlink(missing_ok=True)
        present = {entry.name for entry in os.scandir(self.folder)}
        self.add_all(sorted(path for path in source.glob("*.jpg") if path.name not in present))
        if published != edition or layout.VIDEO not in present:
            for name, boxes in box_files(match.with_parts(())):
                self.write_json(name, boxes)
            (self.folder / layout.VIDEO).unlink(missing_ok=True)
            self.add_all([match.working_copy])
        stamp.write_text(edition)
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
