"""The rules for overwriting a data set, which is too many files to keep a checksum of each.

A list in its folder has the size and time of every file that teamsheet wrote there. Those are removed when it is
exported again, so that no picture of an earlier split stays behind. Any other file needs --force.
"""

import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from pydantic import TypeAdapter, ValidationError

from teamsheet.base.errors import TeamsheetError
from teamsheet.base.files import PARTIAL_PREFIX, write_bytes
from teamsheet.match import Match
from teamsheet.workflows.outputs import is_export, refuse_inputs

_LIST = ".teamsheet-export.json"
_STAMPS = TypeAdapter(dict[str, tuple[int, int]])


@contextmanager
def writing_data_set(
    folder: Path, entries: Sequence[str], match: Match, force: bool, inputs: Sequence[Path]
) -> Iterator[Path]:
    """Yield an empty folder, whose files go into `folder` if the block succeeds. `entries` are the names at its top."""
    for entry in entries:
        refuse_inputs(folder / entry, match, inputs)
    listed = _read_list(folder)
    present = _stamps(folder, [folder / entry for entry in entries])
    ours = {name for name, stamp in present.items() if listed.get(name) == stamp}
    for name in sorted(present.keys() - ours):
        refuse_inputs(folder / name, match, inputs)
        if not (force or is_export(folder / name, match)):
            raise TeamsheetError(
                f"{folder / name} is not from an export as teamsheet wrote it. Choose another folder, or add --force."
            )
    if others := sorted({Path(name).parts[0] for name in listed if (folder / name).exists()} - set(entries)):
        raise TeamsheetError(f"{folder} has another export, whose {others[0]} would not fit. Choose another folder.")

    folder.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder if folder.is_dir() else folder.parent, prefix=PARTIAL_PREFIX) as place:
        yield (scratch := Path(place))
        written = _stamps(scratch, list(scratch.iterdir()))
        for name in present.keys() & listed.keys():
            (folder / name).unlink()
        for emptied in sorted({parent for name in ours for parent in Path(name).parents[:-1]}, reverse=True):
            with suppress(OSError):  # it has somebody else's files
                (folder / emptied).rmdir()
        folder.mkdir(exist_ok=True)
        write_bytes(folder / _LIST, _STAMPS.dump_json(written))
        for parent in {Path(name).parent for name in written}:
            (folder / parent).mkdir(parents=True, exist_ok=True)
        for name in written:
            (scratch / name).replace(folder / name)


def _read_list(folder: Path) -> dict[str, tuple[int, int]]:
    try:
        return _STAMPS.validate_json((folder / _LIST).read_bytes())
    except FileNotFoundError, ValidationError:
        return {}


def _stamps(folder: Path, entries: Sequence[Path]) -> dict[str, tuple[int, int]]:
    """Of the files in and under these entries, by their path from `folder`. Hidden files are left out."""
    paths = (path for entry in entries for path in (entry, *entry.rglob("[!.]*")) if path.is_file())
    return {path.relative_to(folder).as_posix(): ((stat := path.stat()).st_size, stat.st_mtime_ns) for path in paths}
