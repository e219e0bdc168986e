"""Named tracks to files. Each format is one file here, and one line in FORMATS."""

from collections.abc import Callable
from pathlib import Path

from teamsheet.export.mot import write_mot
from teamsheet.export.result import Result
from teamsheet.export.table import write_csv

__all__ = ["FORMATS", "Result"]

FORMATS: dict[str, tuple[Callable[[Result, Path], None], str]] = {
    "csv": (write_csv, ".csv"),
    "mot": (write_mot, ".txt"),
}
"""Each format's writer and usual suffix."""
