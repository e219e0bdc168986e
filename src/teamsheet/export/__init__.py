"""Exporting named tracks as files, videos and a report. Each format is one module here and one line in FORMATS."""

import importlib
from pathlib import Path
from types import ModuleType
from typing import Literal, NamedTuple

from teamsheet.export.result import Result

__all__ = ["FORMATS", "Format", "Result"]


class Format(NamedTuple):
    module: str
    """The name of a module, which is imported only when needed. docs/contributing.md lists what it may have."""
    suffix: str
    """Empty if the path is a folder."""
    needs_names: bool = True
    pictures: Literal["never", "if asked", "always"] = "never"
    is_sequence: bool = False
    """Whether it holds tracks that can be edited and imported. With pictures, its frames are numbered afresh."""
    metres: Literal["never", "if known", "needed"] = "never"

    def write(self, result: Result, path: Path) -> None:
        self._imported().write(result, path)

    def files(self, result: Result, path: Path) -> list[Path]:
        module = self._imported()
        return list(module.files(result, path)) if hasattr(module, "files") else [path]

    def write_data_set(self, result: Result, folder: Path, name: str | None) -> None:
        self._imported().write_data_set(result, folder, name)

    def entries(self, result: Result, name: str | None) -> list[str]:
        """The names at the top of its data set's folder. `name` is that of its main file, if the user gave one."""
        named = [path.name for path in self.files(result, Path(name))] if name else []
        return [*self._imported().ENTRIES, *named]

    def track_names(self, result: Result) -> dict[str, str]:
        """What the file calls each player."""
        return dict(self._imported().track_names(result))

    def _imported(self) -> ModuleType:
        return importlib.import_module(f"{__name__}.{self.module}")


FORMATS = {
    "csv": Format("csv_table", ".csv", metres="if known"),
    "parquet": Format("parquet", ".parquet", metres="if known"),
    "mot": Format("mot", ".txt", pictures="if asked", is_sequence=True),
    "coco": Format("coco", ".json", needs_names=False, pictures="if asked"),
    "yolo": Format("yolo", "", needs_names=False, pictures="always"),
    "reid": Format("reid", "", pictures="always"),
    "cvat": Format("cvat", ".xml", pictures="if asked", is_sequence=True),
    "label-studio": Format("label_studio", ".json", is_sequence=True),
    "sportscode": Format("sportscode", ".xml"),
    "epts": Format("epts", ".txt", metres="needed"),
    "shots": Format("shots", ".csv", needs_names=False),
    "video": Format("video", ".mp4"),
    "reel": Format("reel", ""),
}
