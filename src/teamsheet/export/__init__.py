"""Exporting named tracks as files, videos and a report. Each format is one module here and one line in FORMATS."""

import importlib
from pathlib import Path
from types import ModuleType
from typing import NamedTuple

from teamsheet.export.result import Result

__all__ = ["FORMATS", "Format", "Result"]


class Format(NamedTuple):
    module: str
    """The name of a module with a function `write(result, path)`, which is imported only when needed. If it writes more
    than the file at `path`, its function `files(result, path)` lists them all."""
    suffix: str
    """Empty if the path is a folder."""
    needs_names: bool = True

    def write(self, result: Result, path: Path) -> None:
        self._imported().write(result, path)

    def files(self, result: Result, path: Path) -> list[Path]:
        module = self._imported()
        return list(module.files(result, path)) if hasattr(module, "files") else [path]

    def _imported(self) -> ModuleType:
        return importlib.import_module(f"{__name__}.{self.module}")


FORMATS = {
    "csv": Format("csv_table", ".csv"),
    "parquet": Format("parquet", ".parquet"),
    "mot": Format("mot", ".txt"),
    "coco": Format("coco", ".json", needs_names=False),
    "cvat": Format("cvat", ".xml"),
    "label-studio": Format("label_studio", ".json"),
    "sportscode": Format("sportscode", ".xml"),
    "shots": Format("shots", ".csv", needs_names=False),
    "video": Format("video", ".mp4"),
    "reel": Format("reel", ""),
}
