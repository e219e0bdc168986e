"""Features from the first half of an ImageNet ResNet-18, pooled in horizontal stripes.

They tell team-mates apart less well than colour histograms do within one shot, but far better across a change of light.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from teamsheet.appearance.colours import STRIPES
from teamsheet.appearance.extent import are_out_of_view, whole_body
from teamsheet.base.arrays import Floats
from teamsheet.base.cutouts import Cutout
from teamsheet.runtime import inference
from teamsheet.runtime.hub import REVISIONS, STUDENT_TRUNK

CROP_SIZE = (32, 96)
"""A crop of 48x128 costs twice as much, and names no better on the benchmark clips."""
_BATCH = 16


@dataclass(frozen=True, eq=False)
class Texture:
    network: inference.Network

    @classmethod
    def load(cls) -> Texture:
        return cls(inference.load_network(("texture", REVISIONS[STUDENT_TRUNK], CROP_SIZE, STRIPES), _build)[0])

    def describe(self, cutouts: Sequence[Cutout], extents: Floats) -> Floats:
        """The stripes divide the body, and those that a box does not show are NaN."""
        crops = np.zeros((-(-len(cutouts) // _BATCH), _BATCH, *CROP_SIZE[::-1], 3), np.uint8)
        for place, (cutout, extent) in enumerate(zip(cutouts, extents, strict=True)):
            crops[divmod(place, _BATCH)] = whole_body(cutout, extent).stretched(CROP_SIZE)
        stripes: Floats = np.concatenate([self.network([batch])[0] for batch in crops])[: len(cutouts)]
        stripes[are_out_of_view(extents, STRIPES)] = np.nan
        return stripes.reshape(len(cutouts), -1)


def _build() -> Any:
    from teamsheet.appearance.texture_network import StripePooling

    return StripePooling().eval(), [np.zeros((_BATCH, *CROP_SIZE[::-1], 3), np.uint8)], {}
