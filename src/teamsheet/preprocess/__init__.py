"""The pipeline from a video to a match folder. It plans chunks, runs the other packages on each, and merges them."""

from teamsheet.preprocess.pipeline import RunOptions, preprocess

__all__ = ["RunOptions", "preprocess"]
