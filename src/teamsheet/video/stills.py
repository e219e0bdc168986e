"""Picture files."""

from pathlib import Path

import cv2
import numpy as np

from teamsheet.base.arrays import Picture

_SUFFIXES = (".jpg", ".jpeg", ".png", ".bmp", ".webp", ".tif", ".tiff")


def is_still(path: Path) -> bool:
    """Not the hidden twin that macOS leaves beside each file on a foreign disk."""
    return path.suffix.lower() in _SUFFIXES and not path.name.startswith(".")


def read_still(path: Path) -> Picture | None:
    """None if it cannot be decoded."""
    return cv2.imdecode(np.fromfile(path, np.uint8), cv2.IMREAD_COLOR_RGB) if path.stat().st_size else None
