"""What is wrong with the landmarks, and what to click."""

from dataclasses import dataclass

import numpy as np

from teamsheet.base.arrays import Ints
from teamsheet.match.work.landmarks import Landmark, Pitch
from teamsheet.pitch.resection import MIN_LANDMARKS, Clicks

_DIRECTIONS = "Left and right are as the main camera sees them, and far is the side away from it."
_CHECK_PITCH = "Check --pitch and --size"


@dataclass(frozen=True)
class Fault:
    frames: tuple[int, ...]
    text: str
    landmark: Landmark | None = None
    """If only this one is left out. Otherwise none on those frames is used."""
    is_mistake: bool = True
    """False if the landmarks may be right, and only more are needed."""


def _fault(frames: Ints, text: str, is_mistake: bool = True) -> Fault:
    return Fault(tuple(np.unique(frames).tolist()), text.replace("{frames}", _listed(frames)), None, is_mistake)


def _listed(frames: Ints) -> str:
    *others, last = map(str, np.unique(frames))
    return f"frames {', '.join(others)} and {last}" if others else f"frame {last}"


def too_few(clicks: Clicks, pitch: Pitch) -> Fault:
    is_in_line = clicks.distinct > 2 and clicks.are_collinear(pitch)
    if is_in_line:
        offsets = clicks.places - (middle := clicks.places.mean(axis=0))
        across = np.linalg.svd(offsets)[2][1]
        beside = [(name, np.subtract(at, middle)) for name, at in pitch.landmarks]
        near = sorted((each for each in beside if abs(each[1] @ across) > pitch.length / 20), key=lambda x: x[1] @ x[1])
        example = f", such as the {near[0][0]}" if near else ""
        why = f"The landmarks on {{frames}} are all on one line (collinear). Click one or two off that line{example}"
        return _fault(clicks.frames, f"{why}, there or on another frame from that camera.", is_mistake=False)
    return _fault(
        clicks.frames,
        f"There are too few landmarks on {{frames}}. Click at least {MIN_LANDMARKS} different ones on one frame, "
        "far apart and not all on one line.",
        is_mistake=False,
    )


def mirrored(frame: int) -> Fault:
    why = "The landmarks on {frames} are mirrored: left and right, or far and near, are swapped."
    return _fault(np.array([frame]), f"{why} {_DIRECTIONS} Click them again.")


def turned(frames: Ints) -> Fault:
    why = "The landmarks on {frames} are mirrored both ways, so the main camera would stand on the far side."
    return _fault(frames, f"{why} {_DIRECTIONS} Click them again.")


def inconsistent(frames: Ints, pitch: Pitch) -> Fault:
    why = f"No camera sees the landmarks on {{frames}} in those places on this pitch ({pitch})."
    return _fault(frames, f"{why} {_CHECK_PITCH} and each landmark's name, or click more, so that a wrong one shows.")


def disagreeing(frames: Ints, others: Ints) -> Fault:
    why = f"The landmarks on {{frames}} do not fit those on {_listed(others)}, which show the same ground."
    return _fault(frames, f"{why} {_DIRECTIONS} {_CHECK_PITCH}, or click one of the frames again.")


def wrong_scale(frames: Ints, pitch: Pitch, height: float) -> Fault:
    why = f"By the landmarks on {{frames}}, the players would be {height:.1f} m tall, so this is the wrong pitch"
    return _fault(frames, f"{why} ({pitch}) or they are the wrong landmarks. {_CHECK_PITCH}, and click them again.")


def misfit(landmark: Landmark) -> Fault:
    name = f"the {landmark.name}" if landmark.name else "({:g}, {:g}) m".format(*landmark.place)
    text = f"On frame {landmark.frame}, the click for {name} does not fit the others, and is left out."
    return Fault((landmark.frame,), f"{text} Move it, or delete it.", landmark)
