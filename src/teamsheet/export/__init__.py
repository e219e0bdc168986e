"""Named tracks to files, videos and the report. Each format is one file here, and one line in FORMATS."""

import importlib
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from teamsheet.export.result import Result

__all__ = ["FORMATS", "Format", "Result"]


class Format(NamedTuple):
    module: str
    """It has a function `write(result, path)`, and is imported only when needed."""
    suffix: str
    """Empty if the path is a folder."""
    needs_names: bool = True

    @property
    def write(self) -> Callable[[Result, Path], None]:
        write: Callable[[Result, Path], None] = importlib.import_module(f"{__name__}.{self.module}").write
        return write


FORMATS = {
    "csv": Format("csv_table", ".csv"),
    "parquet": Format("parquet", ".parquet"),
    "mot": Format("mot", ".txt"),
    "coco": Format("coco", ".json", needs_names=False),
    "cvat": Format("cvat", ".xml"),
    "label-studio": Format("label_studio", ".json"),
    "sportscode": Format("sportscode", ".xml"),
    "video": Format("video", ".mp4"),
    "reel": Format("reel", ""),
}
