"""What a match is preprocessed from."""

from dataclasses import dataclass
from pathlib import Path

from teamsheet.base.arrays import Ints
from teamsheet.detection import Grid
from teamsheet.detection.mot_file import MotFile
from teamsheet.match import Settings
from teamsheet.match.computed.timeline import frames_in
from teamsheet.video import Footage


@dataclass(frozen=True, eq=False)
class Inputs:
    footage: Footage
    settings: Settings
    box_file: MotFile | None
    """Another detector's boxes, if the user gave any."""
    folder: Path
    """The match folder."""

    @property
    def frames(self) -> Ints:
        """Those in the chosen ranges."""
        return frames_in(self.footage.times, self.settings.ranges)

    def absolute(self) -> Inputs:
        """With every path given from the root, since a cluster's workers have another current folder."""
        return Inputs(self.footage.absolute(), self.settings.absolute(), self.box_file, self.folder.absolute())

    def looks_closer(self, grid: Grid) -> bool:
        """Whether crowds are searched again. Tiles have magnified them already."""
        return self.settings.closer_look and grid == (1, 1) and self.box_file is None
