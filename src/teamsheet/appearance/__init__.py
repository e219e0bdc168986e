"""Computing appearance features from crops, and adapting them to one match."""

from teamsheet.appearance.colours import describe_colours, describe_kits
from teamsheet.appearance.whitening import Whitening

__all__ = ["Whitening", "describe_colours", "describe_kits"]
