"""The rules for overwriting files.

A command may replace an earlier export that is unchanged. Any other file needs --force, and an input is never replaced.
"""

import hashlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from teamsheet.base.errors import TeamsheetError
from teamsheet.base.files import fingerprint
from teamsheet.match import Match, layout
from teamsheet.match.storage.migration import FORMAT_1_FILES
from teamsheet.ml_backend.home import OWN_NAMES, home


@contextmanager
def writing(paths: Sequence[Path], match: Match, force: bool, inputs: Sequence[Path] = ()) -> Iterator[None]:
    """Check that these files may be written, run the block, and then record them as exports.

    `inputs` are the files that the command reads besides the match's own.
    """
    for path in paths:
        refuse_inputs(path, match, inputs)
        if path.is_dir():
            raise TeamsheetError(f"{path} is a folder. Give the name of a file.")
        if path.exists() and not (force or is_export(path, match)):
            raise TeamsheetError(
                f"{path} exists, and is not an export as teamsheet wrote it. Choose another name, or add --force."
            )
    for path in paths:
        path.parent.mkdir(parents=True, exist_ok=True)
    yield
    for path in paths:
        digest = _digest(path)
        for checksums in _checksum_folders(path, match):
            with suppress(OSError):  # a checksum in either folder is enough
                checksums.mkdir(parents=True, exist_ok=True)
                (checksums / digest).touch()


def refuse_inputs(path: Path, match: Match, inputs: Sequence[Path] = ()) -> None:
    """Raise if the path is one of teamsheet's own files or one of the match's inputs.

    An input is recognised by its path, and also by its contents in case it or the match folder has been moved.
    """
    target, manifest = path.resolve(), match.manifest
    for place in (target, *target.parents):
        names: Sequence[str] = OWN_NAMES if place.parent == home().resolve() else ()
        if (place.parent / layout.MANIFEST).is_file():
            names = (*layout.OWN_NAMES, *FORMAT_1_FILES)
        if place.name.casefold() in names:
            raise TeamsheetError(f"{path} is among teamsheet's own files. Choose another name.")

    roster = manifest.roster_file
    stored = [*manifest.video_paths, manifest.detections_path, roster and roster.path]
    places = [*inputs, *(match.folder / at for at in stored if at), Path(manifest.settings.detector)]
    is_there = any(
        place.exists() and place.samefile(at)
        for place in places
        for at in (target, *target.parents)
        if at.is_file() or (at.is_dir() and at != target and target.exists())
    )
    contents = {*manifest.videos, manifest.detections, roster and roster.fingerprint}
    if is_there or (target.is_file() and fingerprint(target) in contents):
        raise TeamsheetError(f"{path} is one of the match's inputs, which are never replaced. Choose another name.")


def is_export(path: Path, match: Match) -> bool:
    """Whether the file is an earlier export, by its checksum. An export that has been edited does not count."""
    return path.is_file() and any(
        each.is_dir() and (each / _digest(path)).exists() for each in _checksum_folders(path, match)
    )


def _checksum_folders(path: Path, match: Match) -> list[Path]:
    """The two folders that hold an empty file, named by its checksum, for each export of this file's size.

    Grouping by size means that a large file of any other size need not be read. One folder is in the match folder, and
    moves with it to other machines. The other is in TEAMSHEET_HOME, and is shared by all matches.
    """
    return [place / "exports" / str(path.stat().st_size) for place in (match.folder / layout.CACHE, home())]


def _digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
