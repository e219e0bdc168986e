"""Picture files."""

from pathlib import Path

import cv2
import numpy as np

from teamsheet.base.arrays import Picture
from teamsheet.base.files import write_bytes

_SUFFIXES = (".jpg", ".jpeg", ".png", ".bmp", ".webp", ".tif", ".tiff")


def is_still(path: Path) -> bool:
    """Whether the file is a picture. Hidden files are not, such as the `._` files that macOS leaves on other disks."""
    return path.suffix.lower() in _SUFFIXES and not path.name.startswith(".")


def encode_still(picture: Picture, suffix: str = ".jpg") -> bytes:
    """From RGB, at OpenCV's default quality."""
    return cv2.imencode(suffix, cv2.cvtColor(picture, cv2.COLOR_RGB2BGR))[1].tobytes()


def write_still(path: Path, picture: Picture) -> None:
    write_bytes(path, encode_still(picture, path.suffix))


def read_still(path: Path) -> Picture | None:
    """Read a picture as RGB. Return None if it cannot be decoded."""
    return cv2.imdecode(np.fromfile(path, np.uint8), cv2.IMREAD_COLOR_RGB) if path.stat().st_size else None
