"""Finding people. Each kind of detector is one file here, and one line in `load_detector`."""

from pathlib import Path

from teamsheet.preprocess.detectors.detections import Detections, Detector

__all__ = ["Detections", "Detector", "load_detector"]


def load_detector(name: str, size: tuple[int, int]) -> Detector:
    """The detector of this name, ready for pictures of this size."""
    if name.startswith("fasterrcnn") or Path(name).is_file():
        from teamsheet.preprocess.detectors.faster_rcnn import FasterRcnn

        return FasterRcnn(name)
    from teamsheet.preprocess.detectors.hub_model import HubModel

    return HubModel.load(name, size)
