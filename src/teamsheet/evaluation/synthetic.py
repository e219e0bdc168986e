"""A drawn match with known truth: two kits, numbers, a panning camera, crossings, exits and returns."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from teamsheet.match.arrays import Floats, Picture
from teamsheet.match.boxes import areas, clip, intersection
from teamsheet.match.files import atomic, write_text
from teamsheet.match.progress import Progress, silently
from teamsheet.video import Encoder

SIZE = (960, 540)
FPS = 25
_PITCH = (1900, 540)
_Colour = tuple[int, int, int]
_KITS: dict[str, tuple[_Colour, _Colour]] = {
    "Red": ((205, 35, 45), (245, 245, 245)),
    "Blue": ((35, 70, 200), (20, 25, 60)),
}
_SKINS = [(250, 214, 180), (205, 150, 105), (140, 90, 55), (85, 55, 35)]
_HAIRS = [(20, 15, 15), (110, 65, 25), (235, 205, 110), (190, 80, 30), (200, 200, 200)]
_BOOTS = [(15, 15, 15), (250, 250, 250), (255, 130, 0), (250, 240, 40), (255, 80, 190), (40, 230, 230), (150, 60, 220)]


@dataclass(frozen=True)
class SyntheticMatch:
    """The files of a generated match."""

    video: Path
    roster: Path
    truth: Path
    detections: Path
    """The true boxes as a detector might find them: nameless, jittered, and missing when hidden."""

    @classmethod
    def generate(
        cls, folder: Path, seconds: float = 30, team_size: int = 6, seed: int = 0, progress: Progress = silently
    ) -> "SyntheticMatch":
        """Write the match into `folder`, unless it is there already."""
        made = cls(*(folder / name for name in ("demo.mp4", "roster.csv", "truth.txt", "detections.txt")))
        if made.video.exists():
            return made
        folder.mkdir(parents=True, exist_ok=True)
        random = np.random.default_rng(seed)
        people = [(team, number) for team in _KITS for number in range(1, team_size + 1)]
        rows = [f"{id},{number},{team} {number},{team},player" for id, (team, number) in enumerate(people, 1)]
        write_text(made.roster, "\n".join(["id,number,name,team,role", *rows, ""]))
        pitch, frames = _draw_pitch(random), max(2, round(seconds * FPS))
        with (
            atomic(made.video) as scratch,
            Encoder(scratch, SIZE, FPS, crf="20") as video,
            made.truth.open("w") as truth,
            made.detections.open("w") as detections,
        ):
            for index, (pan, boxes) in enumerate(_play(len(people), frames, random)):
                picture = pitch[:, pan : pan + SIZE[0]].copy()
                for person in np.argsort(boxes[:, 1] + boxes[:, 3]).tolist():
                    team, number = people[person]
                    _draw_player(picture, boxes[person], team, number, stride=index / 3 + person)
                video.write(picture, index / FPS)
                for id, box, found in _sightings(boxes, random):
                    truth.write(f"{index + 1},{id},{_cells(box)},1,-1,-1,-1\n")
                    if found is not None:
                        detections.write(f"{index + 1},-1,{_cells(found)},0.99,-1,-1,-1\n")
                progress("Drawing a match", index + 1, frames)
        return made


def _play(people: int, frames: int, random: np.random.Generator) -> Iterator[tuple[int, Floats]]:
    """For each frame, the camera's left edge on the pitch and everybody's box in the picture."""
    homes = np.column_stack([random.permutation(np.linspace(300, 1600, people)), random.uniform(220, 450, people)])
    rates, phases = random.uniform(0.15, 0.7, (2, people, 2)), random.uniform(0, 7, (2, people, 2))
    for time in np.arange(frames) / FPS:
        feet = homes + (np.sin(rates * time + phases) * (125, 40)).sum(axis=0)
        pan = round((_PITCH[0] - SIZE[0]) * (0.5 + 0.5 * np.sin(0.4 * time)))
        heights = 55 + 0.11 * feet[:, 1]
        yield (pan, np.column_stack([feet[:, 0] - pan - 0.21 * heights, feet[:, 1] - heights, 0.42 * heights, heights]))


def _sightings(boxes: Floats, random: np.random.Generator) -> Iterator[tuple[int, Floats, Floats | None]]:
    inside, feet = clip(boxes, *SIZE), boxes[:, 1] + boxes[:, 3]
    hidden = (intersection(boxes[:, None], boxes) * (feet > feet[:, None])).max(axis=1) / areas(boxes)
    found = inside + random.normal(0, 0.015, boxes.shape) * boxes[:, 3:]
    for person in np.flatnonzero(areas(inside) > 0.5 * areas(boxes)).tolist():
        yield person + 1, inside[person], found[person] if hidden[person] < 0.6 else None


def _cells(box: Floats) -> str:
    return ",".join(f"{value:.1f}" for value in box)


def _draw_pitch(random: np.random.Generator) -> Picture:
    width, height = _PITCH
    stripes = 10 * (np.arange(width) // 95 % 2)[:, None]
    grain = cv2.resize(random.normal(0, 5, (height // 3, width // 3)), _PITCH)[..., None]
    pitch: Picture = np.clip(np.add((62, 135, 58), stripes) + grain, 0, 255).astype(np.uint8)
    crowd = random.integers(30, 150, (8, width // 7, 3), np.uint8)
    pitch[:56] = cv2.resize(crowd, (width, 56), interpolation=cv2.INTER_NEAREST)
    white = (235, 240, 235)
    cv2.rectangle(pitch, (40, 100), (width - 40, height - 12), white, 2)
    cv2.line(pitch, (width // 2, 100), (width // 2, height - 12), white, 2)
    cv2.ellipse(pitch, (width // 2, 310), (170, 70), 0, 0, 360, white, 2, cv2.LINE_AA)
    for left in (40, width - 300):
        cv2.rectangle(pitch, (left, 190), (left + 260, 440), white, 2)
    return pitch


def _draw_player(picture: Picture, box: Floats, team: str, number: int, stride: float) -> None:
    """Team-mates differ as real ones do: in number, skin, hair and boots."""
    shirt, shorts = _KITS[team]
    skin, hair, boots = (options[number % len(options)] for options in (_SKINS, _HAIRS, _BOOTS))
    middle, top, height = box[0] + box[2] / 2, box[1], box[3]

    def at(x: float, y: float) -> tuple[int, int]:
        return round(middle + x * height), round(top + y * height)

    def limb(start: tuple[float, float], end: tuple[float, float], colour: _Colour, width: float) -> None:
        cv2.line(picture, at(*start), at(*end), colour, max(1, round(width * height)), cv2.LINE_AA)

    for side in (-1, 1):
        foot = side * (0.08 + 0.05 * np.sin(stride))
        limb((side * 0.06, 0.6), (foot, 0.78), skin, 0.07)
        limb((foot, 0.8), (foot, 0.92), shirt, 0.07)
        limb((foot, 0.96), (foot + 0.04, 0.96), boots, 0.07)
        limb((side * 0.13, 0.23), (side * 0.18, 0.47 + 0.04 * side * np.sin(stride)), skin, 0.05)
    cv2.rectangle(picture, at(-0.12, 0.5), at(0.12, 0.65), shorts, cv2.FILLED)
    cv2.rectangle(picture, at(-0.13, 0.19), at(0.13, 0.52), shirt, cv2.FILLED)
    radius = round(0.085 * height)
    cv2.circle(picture, at(0, 0.095), radius, skin, cv2.FILLED, cv2.LINE_AA)
    cv2.ellipse(picture, at(0, 0.085), (radius, radius), 0, 180, 360, hair, cv2.FILLED, cv2.LINE_AA)
    text = str(number)
    scale = height / (115 if number < 10 else 170)
    corner = at(-0.085 if number < 10 else -0.125, 0.44)
    cv2.putText(picture, text, corner, cv2.FONT_HERSHEY_SIMPLEX, scale, (255, 255, 255), 2, cv2.LINE_AA)
