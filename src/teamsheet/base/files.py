"""Atomic file writes, file fingerprints, and dataclasses of arrays that are stored as .npz files."""

import dataclasses
import hashlib
import os
import secrets
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, BinaryIO, Self

import numpy as np
from numpy.typing import NDArray

PARTIAL_PREFIX = ".partial-"
_FINGERPRINT_SAMPLES, _SAMPLE_BYTES = 16, 1 << 18
"""A fingerprint hashes this many evenly spaced samples of this size. Set by hand. Stored hashes depend on both."""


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
        if scratch.name in str(error.filename):  # report the user's path, not the scratch file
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
    except OSError:  # the target is on another disk, or already exists
        with atomic(target) as scratch:
            shutil.copyfile(source, scratch)


def fingerprint(path: Path) -> str:
    """Identify a file by its size and a hash of a few samples, without reading all of it."""
    size, digest = path.stat().st_size, hashlib.sha256()
    with path.open("rb") as file:
        for part in range(_FINGERPRINT_SAMPLES):
            file.seek(size * part // _FINGERPRINT_SAMPLES)
            digest.update(file.read(_SAMPLE_BYTES))
    return f"{size}-{digest.hexdigest()[:16]}"


def new_token() -> str:
    """Twelve random hex digits, for use as a unique id."""
    return secrets.token_hex(6)


@contextmanager
def row_writer(path: Path, total: int) -> Iterator[Callable[[int, NDArray[Any]], None]]:
    """Yield a function `write(at, rows)` that fills an .npy file of `total` rows, in any order.

    The file is not memory-mapped, because a full disk would then crash the process instead of raising an error.
    """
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
    def load(cls, path: Path | BinaryIO) -> Self:
        with np.load(path, allow_pickle=False) as stored:
            return cls(**stored)
