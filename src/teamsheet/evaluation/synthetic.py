"""A drawn match with known ground truth: two kits, numbers, a panning camera, and players who cross and leave view."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import yaml

from teamsheet.base.arrays import Floats
from teamsheet.base.boxes import areas, clip, intersection
from teamsheet.base.files import atomic, write_text
from teamsheet.base.progress import Progress, silently
from teamsheet.evaluation.drawing import KITS, PITCH_SIZE, describe_pitch, draw_pitch, draw_player
from teamsheet.video import Encoder

SIZE = (960, 540)
FPS = 25
_MISSED_WHEN_HIDDEN = 0.6
"""The simulated detector misses a person if another covers this share of his box or more. Set by hand."""
Action = Iterable[tuple[int, Floats]]
"""For each frame, the camera's left edge on the pitch and everybody's box in the picture."""


@dataclass(frozen=True)
class SyntheticMatch:
    """The files of a generated match."""

    video: Path
    roster: Path
    truth: Path
    detections: Path
    """The true boxes as a detector might find them: without ids, with jitter, and missing for hidden people."""
    pitch: Path

    @classmethod
    def generate(
        cls, folder: Path, seconds: float = 30, team_size: int = 6, seed: int = 0, progress: Progress = silently
    ) -> SyntheticMatch:
        """Write a match of this length into `folder`, unless it is there already."""
        random = np.random.default_rng(seed)
        people = [(team, number) for team in KITS for number in range(1, team_size + 1)]
        frames = max(2, round(seconds * FPS))
        action = _play(len(people), frames, random)
        return cls.film(folder, people, action, random, lambda done: progress("Drawing a match", done, frames))

    @classmethod
    def film(
        cls,
        folder: Path,
        people: Sequence[tuple[str, int]],
        action: Action,
        random: np.random.Generator,
        tick: Callable[[int], None] = lambda done: None,
        jitter: float = 0.015,
    ) -> SyntheticMatch:
        """Write the video, roster, truth and detections of this action, unless the video exists already.

        Each person is a team and a number. `jitter` is the detections' standard deviation, in body heights.
        """
        made = cls(*(folder / name for name in ("demo.mp4", "roster.csv", "truth.txt", "detections.txt", "pitch.yaml")))
        folder.mkdir(parents=True, exist_ok=True)
        write_text(made.pitch, yaml.safe_dump(describe_pitch(), default_flow_style=None, sort_keys=False))
        if made.video.exists():
            return made
        rows = [f"{id},{number},{team},player" for id, (team, number) in enumerate(people, 1)]
        write_text(made.roster, "\n".join(["id,number,team,role", *rows, ""]))
        pitch = draw_pitch(random)
        with (
            atomic(made.video) as scratch,
            Encoder(scratch, SIZE, FPS, crf="20") as video,
            made.truth.open("w") as truth,
            made.detections.open("w") as detections,
        ):
            for index, (pan, boxes) in enumerate(action):
                picture = pitch[:, pan : pan + SIZE[0]].copy()
                for person in np.argsort(boxes[:, 1] + boxes[:, 3]).tolist():
                    team, number = people[person]
                    draw_player(picture, boxes[person], team, number, stride=index / 3 + person)
                video.write(picture, index / FPS)
                for id, box, found in _people_in_view(boxes, jitter, random):
                    truth.write(f"{index + 1},{id},{_cells(box)},1,-1,-1,-1\n")
                    if found is not None:
                        detections.write(f"{index + 1},-1,{_cells(found)},0.99,-1,-1,-1\n")
                tick(index + 1)
        return made


def pan_at(seconds: float) -> int:
    """The camera's left edge on the drawn pitch, in a generated match."""
    return round((PITCH_SIZE[0] - SIZE[0]) * (0.5 + 0.5 * float(np.sin(0.4 * seconds))))


def _play(people: int, frames: int, random: np.random.Generator) -> Action:
    homes = np.column_stack([random.permutation(np.linspace(300, 1600, people)), random.uniform(220, 450, people)])
    rates, phases = random.uniform(0.15, 0.7, (2, people, 2)), random.uniform(0, 7, (2, people, 2))
    for time in np.arange(frames) / FPS:
        feet = homes + (np.sin(rates * time + phases) * (125, 40)).sum(axis=0)
        pan = pan_at(time)
        heights = 55 + 0.11 * feet[:, 1]
        yield (pan, np.column_stack([feet[:, 0] - pan - 0.21 * heights, feet[:, 1] - heights, 0.42 * heights, heights]))


def _people_in_view(
    boxes: Floats, jitter: float, random: np.random.Generator
) -> Iterator[tuple[int, Floats, Floats | None]]:
    """For each person who is mostly in the picture: his id, his true box, and his detection or None."""
    inside, feet = clip(boxes, *SIZE), boxes[:, 1] + boxes[:, 3]
    hidden = (intersection(boxes[:, None], boxes) * (feet > feet[:, None])).max(axis=1) / areas(boxes)
    found = inside + random.normal(0, jitter, boxes.shape) * boxes[:, 3:]
    for person in np.flatnonzero(areas(inside) > 0.5 * areas(boxes)).tolist():
        yield person + 1, inside[person], found[person] if hidden[person] < _MISSED_WHEN_HIDDEN else None


def _cells(box: Floats) -> str:
    return ",".join(f"{value:.1f}" for value in box)
