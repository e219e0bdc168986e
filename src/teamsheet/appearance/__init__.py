"""Crops to features, and adapting them to one match."""

from teamsheet.appearance.adaptation import Whitening
from teamsheet.appearance.colours import describe_colours
from teamsheet.appearance.cutouts import Cutout

__all__ = ["Cutout", "Whitening", "describe_colours"]
