"""How tracklets and their parts are numbered. No id depends on how many tracklets there are."""

from dataclasses import dataclass

IDS_A_FRAME = 100
"""The number of tracklet ids reserved for each frame, which is as many objects as DETR can find in a picture. Each
chunk numbers its tracklets from the first id of its first frame."""
MAX_SPLIT_DEPTH = 3
"""How often a tracklet and then its parts can be split. Three gives up to eight parts."""


@dataclass(frozen=True)
class TrackletIds:
    """The ids reserved for one run of preprocessing.

    The first `room` ids are for whole tracklets. The ids of their parts follow, numbered like the children in a binary
    heap.
    """

    first: int
    room: int

    @classmethod
    def for_video(cls, frames: int, first: int = 1) -> TrackletIds:
        return cls(first, frames * IDS_A_FRAME)

    @property
    def first_part(self) -> int:
        return self.first + self.room

    @property
    def end(self) -> int:
        """The first id that is left for the next run."""
        return self.first + self.room * ((2 << MAX_SPLIT_DEPTH) - 1)

    def from_frame(self, frame: int) -> int:
        """The first id of the chunk that starts on this frame."""
        return self.first + (frame - 1) * IDS_A_FRAME

    def parts(self, tracklet: int) -> tuple[int, int]:
        left = self.first_part + 2 * (tracklet - self.first)
        return left, left + 1

    def ancestors(self, tracklet: int) -> list[int]:
        """The ids of the tracklets that a part was split from, its parent first. A whole tracklet has none."""
        if tracklet < self.first_part:
            return []
        parent = self.first + (tracklet - self.first_part) // 2
        return [parent, *self.ancestors(parent)]
