"""The names of the files in a match folder. docs/formats.md describes each one."""

from typing import Final

MANIFEST: Final = "match.json"
HISTORY: Final = "history.jsonl"
TIMELINE: Final = "timeline.npz"
SHOTS: Final = "shots.npz"
TRACKLETS: Final = "tracklets.npz"
CROPS: Final = "crops.npz"
FEATURES: Final = "features.npy"
MASKS: Final = "masks.npy"
BALL: Final = "ball.npz"
SPLITS: Final = "splits"
NAMING: Final = "naming.npz"
PROJECT_RECORD: Final = "label-studio.json"
TASKS: Final = "tasks.json"
FORMER_TASKS: Final = "former-tasks.json"
SERVING: Final = "serving.json"
LOCK: Final = ".lock"
MEDIA: Final = "media"
CACHE: Final = "cache"
EXPORTED: Final = "exported"
DETECTOR: Final = "detector"
CHUNKS: Final = "chunks"
OWN_NAMES: Final = frozenset(
    (
        *(MANIFEST, HISTORY, TIMELINE, SHOTS, TRACKLETS, CROPS, FEATURES, MASKS, BALL, SPLITS, NAMING),
        *(PROJECT_RECORD, TASKS, FORMER_TASKS, SERVING, LOCK, MEDIA, CACHE, EXPORTED, DETECTOR, CHUNKS),
    )
)
"""Everything that teamsheet keeps at the top of the folder."""

VIDEO: Final = "video.mp4"
"""The working copy, in the media folder."""


def strip_name(tracklet: int) -> str:
    """The file in the media folder with the tracklet's crops side by side."""
    return f"{tracklet}.jpg"


def scene_name(tracklet: int) -> str:
    """The file in the media folder with a whole frame, and the tracklet's person marked."""
    return f"{tracklet}-scene.jpg"
