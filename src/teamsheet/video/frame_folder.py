"""A folder of numbered pictures as a video, in MOTChallenge's layout or plain."""

import configparser
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import av
import numpy as np

from teamsheet.base.arrays import Floats, Ints
from teamsheet.base.errors import TeamsheetError
from teamsheet.readers.tables import read_text
from teamsheet.video.stills import is_still, read_still


@dataclass(frozen=True, eq=False)
class FrameFolder:
    path: Path
    width: int
    height: int
    fps: float
    pictures: dict[int, Path]
    """The path of each frame's picture relative to `path`, by frame index. A missing index is a lost frame."""
    declared_seconds: float

    @classmethod
    def open(cls, path: Path) -> FrameFolder:
        info, sequence = _sequence_info(path)
        if info is None:
            raise TeamsheetError(f"{path} has no seqinfo.ini. Add one with the lines [Sequence] and frameRate=25.")
        try:
            fps = float(sequence["framerate"])
            declared = int(sequence.get("seqlength", 0)) / fps
        except (KeyError, ValueError, ZeroDivisionError) as error:
            raise TeamsheetError(f"{info} needs a section [Sequence] with a frameRate, such as 25.") from error
        numbered = pictures_in(path)
        first = read_still(numbered[min(numbered)]) if len(numbered) > 1 else None
        if first is None or not fps > 0 or max(numbered) - min(numbered) >= 2 * len(numbered):
            raise TeamsheetError(
                f"{path} should hold pictures that are numbered one after the other, in the imDir of {info}."
            )
        start = min(numbered)
        pictures = {number - start: file.relative_to(path) for number, file in numbered.items()}
        return cls(path, first.shape[1], first.shape[0], fps, pictures, declared)

    @property
    def key_frames(self) -> Ints:
        return np.arange(max(self.pictures) + 1)

    @property
    def times(self) -> Floats:
        return self.key_frames / self.fps

    def frames(self, start: int, stop: int) -> Iterator[tuple[int, av.VideoFrame]]:
        for index in range(start, stop):
            picture = read_still(self.path / self.pictures[index]) if index in self.pictures else None
            if picture is not None:
                yield index, av.VideoFrame.from_ndarray(picture, "rgb24")


def _sequence_info(path: Path) -> tuple[Path | None, dict[str, str]]:
    """The seqinfo.ini in or beside this folder, and its section [Sequence] with the keys in lower case."""
    info = next((ini for ini in (path / "seqinfo.ini", path.parent / "seqinfo.ini") if ini.is_file()), None)
    parser = configparser.ConfigParser(interpolation=None)
    try:
        parser.read_string(read_text(info, 1) if info else "")
    except configparser.Error:
        return info, {}
    return info, next((dict(parser[name]) for name in parser if name.casefold() == "sequence"), {})


def pictures_in(path: Path) -> dict[int, Path]:
    """The folder's pictures, keyed by the last number in each file name."""
    named = Path(_sequence_info(path)[1].get("imdir", "img1").replace("\\", "/"))
    folder = path / named if not named.is_absolute() and (path / named).is_dir() else path
    files = sorted(filter(is_still, folder.iterdir()))
    return {int(numbers[-1]): file for file in files if (numbers := re.findall(r"\d+", file.stem))}
