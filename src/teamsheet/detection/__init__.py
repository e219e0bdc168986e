"""Finding people. Each kind of detector is one file here, and one line in `load_detector`."""

from pathlib import Path

from teamsheet.detection.detections import Detections, Detector
from teamsheet.detection.hub_model import HubModel
from teamsheet.detection.tiles import Grid, Tiled, tile_size

__all__ = ["Detections", "Detector", "Grid", "load_detector"]


def load_detector(name: str, size: tuple[int, int], grid: Grid = (1, 1), eight_bits: bool = False) -> Detector:
    """Load the named detector for pictures of this size. `grid` is the number of columns and rows of tiles."""
    if grid != (1, 1):
        return Tiled(load_detector(name, tile_size(size, grid), eight_bits=eight_bits), grid)
    if name.startswith("fasterrcnn") or Path(name).is_file():
        from teamsheet.detection.faster_rcnn import FasterRcnn

        return FasterRcnn(name)
    return HubModel.load(name, size, eight_bits=eight_bits)
