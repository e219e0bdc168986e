"""Writing that never leaves half a file, and dataclasses of arrays as .npz files."""

import dataclasses
import os
import secrets
from collections.abc import Callable, Iterator
from contextlib import contextmanager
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
    finally:
        scratch.unlink(missing_ok=True)


def write_text(path: Path, text: str) -> None:
    with atomic(path) as scratch:
        scratch.write_text(text, encoding="utf-8", newline="")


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
