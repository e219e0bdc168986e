"""An object-detection model of the transformers library, DETR-R50 by default."""

import hashlib
import tempfile
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
import platformdirs
from pydantic import BaseModel

from teamsheet.match.arrays import Picture
from teamsheet.preprocess.detectors import runtime
from teamsheet.preprocess.detectors.detections import WEAKEST_SCORE, Detections

PIXELS = 1280 * 720


class Layout(BaseModel, frozen=True):
    """What must be known of a converted model to use it."""

    size: tuple[int, int]
    person: int


@dataclass(frozen=True, eq=False)
class HubModel:
    network: runtime.Network
    layout: Layout

    @classmethod
    def load(cls, name: str, size: tuple[int, int]) -> "HubModel":
        """On a CPU the model is converted once and cached, so that later runs need no torch and no hub."""
        scale = (PIXELS / (size[0] * size[1])) ** 0.5
        size = round(size[0] * scale), round(size[1] * scale)
        if runtime.has_cuda():
            from teamsheet.preprocess.detectors.hub_module import load_module

            module, layout = load_module(name, size)
            return cls(runtime.on_torch(module), layout)
        folder = _cache_folder(name, size)
        if not folder.exists():
            _convert(name, size, folder)
        layout = Layout.model_validate_json((folder / "layout.json").read_bytes())
        return cls(runtime.on_openvino(folder / "model.xml"), layout)

    def __call__(self, picture: Picture, frame: int) -> Detections:
        shrinking = picture.shape[0] > self.layout.size[1]
        small = cv2.resize(picture, self.layout.size, None, 0, 0, cv2.INTER_AREA if shrinking else cv2.INTER_CUBIC)
        scores, boxes = (output[0] for output in self.network(small[None]))
        boxes = boxes * np.tile(picture.shape[1::-1], 2)
        boxes[:, :2] -= boxes[:, 2:] / 2
        return Detections.tidy(boxes, scores[:, self.layout.person], picture, WEAKEST_SCORE)


def _cache_folder(name: str, size: tuple[int, int]) -> Path:
    files = sorted(Path(name).iterdir()) if Path(name).is_dir() else []
    key = (name, size, [(file.resolve(), file.stat().st_mtime_ns) for file in files], runtime.VERSION)
    return platformdirs.user_cache_path("teamsheet") / hashlib.sha256(repr(key).encode()).hexdigest()[:16]


def _convert(name: str, size: tuple[int, int], folder: Path) -> None:
    from teamsheet.preprocess.detectors.hub_module import load_module

    module, layout = load_module(name, size)
    folder.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
        made = Path(scratch, "model")
        runtime.convert(module, np.zeros((1, *layout.size[::-1], 3), np.uint8), made / "model.xml")
        (made / "layout.json").write_text(layout.model_dump_json())
        if not folder.exists():
            made.rename(folder)
