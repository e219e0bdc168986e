"""What a command may write over: an earlier export as it was written, anything else by force, and inputs never."""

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
    """Check these files before the block writes them, and remember them as exports after it.

    `inputs` are files that the command reads, beside the match's.
    """
    for path in paths:
        refuse_inputs(path, match, inputs)
        if path.is_dir():
            raise TeamsheetError(f"{path} is a folder. Give the name of a file.")
        if path.exists() and not (force or _is_export(path, match)):
            raise TeamsheetError(
                f"{path} exists, and is not an export as teamsheet wrote it. Choose another name, or add --force."
            )
    for path in paths:
        path.parent.mkdir(parents=True, exist_ok=True)
    yield
    for path in paths:
        digest = _digest(path)
        for receipts in _receipts(path, match):
            with suppress(OSError):  # one of the two is enough
                receipts.mkdir(parents=True, exist_ok=True)
                (receipts / digest).touch()


def refuse_inputs(path: Path, match: Match, inputs: Sequence[Path] = ()) -> None:
    """An input is known by its place, and by its contents wherever it or the match folder has been moved."""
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


def _is_export(path: Path, match: Match) -> bool:
    """By all of its contents: an export that somebody has edited is his work."""
    return path.is_file() and any(each.is_dir() and (each / _digest(path)).exists() for each in _receipts(path, match))


def _receipts(path: Path, match: Match) -> list[Path]:
    """Folders with an empty file for each export of this size, so that another large file need not be read.

    The match's own goes with it to other machines, and the home's also serves other matches.
    """
    return [place / "exports" / str(path.stat().st_size) for place in (match.folder / layout.CACHE, home())]


def _digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
