"""Writing that never leaves half a file, fingerprints, and dataclasses of arrays as .npz files."""

import dataclasses
import hashlib
import os
import secrets
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

PARTIAL_PREFIX = ".partial-"


@contextmanager
def atomic(path: Path) -> Iterator[Path]:
    """Yield a scratch path with the same suffix, which replaces `path` if the block succeeds."""
    scratch = path.with_name(f"{PARTIAL_PREFIX}{secrets.token_hex(4)}{path.suffix}")
    try:
        yield scratch
        with scratch.open("r+b") as written:
            os.fsync(written.fileno())
        scratch.replace(path)
    except OSError as error:
        if scratch.name in str(error.filename):  # the user knows only the file that he asked for
            raise OSError(error.errno, error.strerror, str(path)) from error
        raise
    finally:
        with suppress(OSError):
            scratch.unlink()


def write_bytes(path: Path, contents: bytes) -> None:
    with atomic(path) as scratch:
        scratch.write_bytes(contents)


def write_text(path: Path, text: str) -> None:
    write_bytes(path, text.encode())


def link_or_copy(source: Path, target: Path) -> None:
    try:
        os.link(source, target)
    except OSError:  # another disk, or it replaces one
        with atomic(target) as scratch:
            shutil.copyfile(source, scratch)


def fingerprint(path: Path) -> str:
    """Tell files apart by their size and a few samples, without reading gigabytes."""
    size, digest = path.stat().st_size, hashlib.sha256()
    with path.open("rb") as file:
        for part in range(16):
            file.seek(size * part // 16)
            digest.update(file.read(1 << 18))
    return f"{size}-{digest.hexdigest()[:16]}"


def new_token() -> str:
    """Twelve random hex digits, for naming what must differ from everything made before."""
    return secrets.token_hex(6)


@contextmanager
def row_writer(path: Path, total: int) -> Iterator[Callable[[int, NDArray[Any]], None]]:
    """Write an .npy file of so many rows, some at a time and in any order. Mapped, a full disk would be a crash."""
    with atomic(path) as scratch, scratch.open("wb") as file:
        start = 0

        def write(at: int, rows: NDArray[Any]) -> None:
            nonlocal start
            if not start:
                header = {"descr": rows.dtype.str, "fortran_order": False, "shape": (total, *rows.shape[1:])}
                np.lib.format.write_array_header_1_0(file, header)
                start = file.tell()
            file.seek(start + int(at) * rows[0].nbytes)
            file.write(rows.tobytes())

        yield write


@dataclasses.dataclass(frozen=True, eq=False)
class Arrays:
    """A dataclass whose fields are arrays, stored under their names and without pickle."""

    def save(self, path: Path) -> None:
        arrays: dict[str, Any] = {field.name: getattr(self, field.name) for field in dataclasses.fields(self)}
        with atomic(path) as scratch:
            np.savez(scratch, allow_pickle=False, **arrays)

    @classmethod
    def load(cls, path: Path) -> Self:
        with np.load(path, allow_pickle=False) as stored:
            return cls(**stored)
