"""The large detector, as one match uses it."""

from dataclasses import dataclass
from functools import cache, partial

from teamsheet.base.files import write_text
from teamsheet.detection import Detector, Grid, load_detector
from teamsheet.detection.hub_model import HubModel
from teamsheet.detection.scales import SMALLER_PIXELS
from teamsheet.detection.tiles import Tiled, choose_grid
from teamsheet.match import layout
from teamsheet.match.settings import DETR
from teamsheet.preprocess.executors.executor import Lazy
from teamsheet.preprocess.inputs import Inputs
from teamsheet.preprocess.sampling import choose_frames, read_pictures

_TILING_FRAMES = 3
"""How many frames are tried to decide whether tiles find more people."""


@dataclass(frozen=True, eq=False)
class Teacher:
    grid: Grid
    detector: Lazy[Detector]
    size: tuple[int, int]
    """Of the footage."""
    takes_shortcuts: bool

    def scales(self) -> list[Detector]:
        """They share one network."""
        full = self.detector()
        model = full.detector if isinstance(full, Tiled) else full
        if not (self.takes_shortcuts and isinstance(model, HubModel)):
            return [full]
        return [full, *(model.for_pictures(self.size, pixels) for pixels in SMALLER_PIXELS)]

    @classmethod
    def of(cls, name: str, grid: Grid, inputs: Inputs) -> Teacher:
        """Only DETR takes the shortcuts, since they were measured on no other detector."""
        size, is_quick = inputs.footage.size, inputs.settings.shortcuts and name == DETR
        return cls(grid, Lazy(partial(load_detector, name, size, grid, is_quick)), size, is_quick)


def choose_teacher(inputs: Inputs) -> Teacher:
    """Choose its tiles. The choice is stored beside the chunks, so that a resumed run need not make it again."""
    footage, settings, stored = inputs.footage, inputs.settings, inputs.folder / layout.CHUNKS / "tiles.txt"
    with_tiles = cache(lambda grid: Teacher.of(settings.detector, grid, inputs))
    if settings.tiles != "auto":
        text = settings.tiles
    elif stored.exists():
        text = stored.read_text()
    else:
        runs = choose_frames(footage, _TILING_FRAMES, inputs.frames)
        pictures = [picture for run in runs for picture in read_pictures(footage, run)]
        write_text(stored, text := "{}x{}".format(*choose_grid(pictures, lambda grid: with_tiles(grid).detector())))
    return with_tiles(tuple(map(int, text.split("x"))))
