"""Video to tracklets: detection, motion, linking and task pictures."""

from teamsheet.preprocess.job import preprocess

__all__ = ["preprocess"]
