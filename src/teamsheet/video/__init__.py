"""Decoding, the working copy, timestamps, motion vectors and encoding."""

from teamsheet.video.encoding import Encoder, fit, to_picture
from teamsheet.video.footage import Footage
from teamsheet.video.motion import Motion
from teamsheet.video.working_copy import WorkingCopy, join_copies

__all__ = ["Encoder", "Footage", "Motion", "WorkingCopy", "fit", "join_copies", "to_picture"]
