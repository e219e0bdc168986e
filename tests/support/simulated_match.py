"""A synthetic whole match, written straight into a match folder: boxes, per-crop features, placeholder pictures.

It has substitutions, cuts, close-ups, replays, drifting light, impure tracklets, spectators and rare numbers. Its views
differ about as much as those of real footage, which `python -m benchmarks.whole_match` shows. It tests scale; it cannot
show how real footage behaves over ninety minutes.
"""

import os
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import cv2
import numpy as np
from scipy.signal import lfilter

from teamsheet.base.arrays import Floats, Ints, Strings, ranges, unit
from teamsheet.base.files import new_token, row_writer
from teamsheet.match import OTHER, Crops, Match, Naming, Player, Roster, Settings, Timeline, Tracklets, layout
from teamsheet.match.computed.ids import TrackletIds
from teamsheet.match.computed.shots import Shots
from teamsheet.match.storage.manifest import Manifest
from teamsheet.video import Encoder

FPS, SIZE = 25, (1920, 1080)
SQUAD, PLAYING, OFFICIALS = 15, 11, 3
PEOPLE = 2 * SQUAD + OFFICIALS
IMPURE_SHARE, SPECTATOR_SHARE = 0.03, 0.05
"""Of the tracklets: those whose last crops show somebody else, and those that show a spectator."""
READ_SHARES, MISREAD_SHARE = (0.002, 0.1), 0.15
"""Of the crops of wide shots and close-ups, those with a number; and of those, the wrong ones."""
_STEP = 5
"""Frames between detections."""
_DIMENSIONS = 512
_PITCH = np.array([6100, 760])


@dataclass(frozen=True, eq=False)
class SimulatedMatch:
    match: Match
    roster: Roster
    people: Ints
    """Who each tracklet truly is, as a row of the roster. Officials and spectators come after its last row."""

    @cached_property
    def answers(self) -> Strings:
        """The true answer for each tracklet."""
        return np.where(self.people < len(self.roster), (self.people + 1).astype(str), OTHER)

    def named_right(self, naming: Naming) -> float:
        """The share of the players' tracked time that is named right."""
        weights = self.match.tracklets.lengths * (self.answers != OTHER)
        return float(np.average(naming.named & (naming.guesses == self.answers), weights=weights))

    @classmethod
    def generate(cls, folder: Path, minutes: float = 90, seed: int = 0) -> SimulatedMatch:
        random, steps = np.random.default_rng(seed), round(minutes * 60 * FPS / _STEP)
        shots, kinds, boxes, in_view = _broadcast(steps, random)
        people, starts, stops = _cut_into_tracklets(in_view, shots, random)
        rows, frames = ranges(starts * _STEP, stops * _STEP)
        at, share = frames // _STEP, (frames % _STEP / _STEP)[:, None].astype(np.float32)
        ahead = np.minimum(at + 1, stops[rows] - 1)
        interpolated = boxes[at, people[rows]] * (1 - share) + boxes[ahead, people[rows]] * share
        tracklets = Tracklets(
            1 + np.arange(len(people)), starts * _STEP + 1, stops * _STEP, interpolated, frames % _STEP == 0
        )

        (folder / layout.MEDIA).mkdir(parents=True)
        tracklets.save(folder / layout.TRACKLETS)
        times = np.arange(steps * _STEP) / FPS
        timeline = Timeline(times, np.repeat(shots, _STEP), np.tile([1.0, 0, 0], (len(times), 1)), times)
        timeline.save(folder / layout.TIMELINE)
        first, last = timeline.shot_spans()
        is_close = kinds[: len(first)] == "close-up"
        Shots(first, last, np.where(is_close, "close", "wide"), kinds[: len(first)] == "replay", 1 + is_close).save(
            folder / layout.SHOTS
        )
        is_spectator = random.random(len(people)) < SPECTATOR_SHARE
        at, counts = _sample_crops(starts, stops)
        heights = boxes[at, np.repeat(people, counts), 3] / SIZE[1]
        people = np.where(is_spectator, PEOPLE, people)
        _write_crops(folder, people, _Sampled(counts, at, heights, shots[at], is_close[shots[at]]), random)
        _write_placeholders(folder / layout.MEDIA, tracklets.ids)
        about: dict[str, object] = {
            "name": "synthetic",
            "videos": [],
            "detections": None,
            "width": SIZE[0],
            "height": SIZE[1],
            "fps": FPS,
        }
        id = new_token()
        about |= {"id": id, "origin": id, "frames": len(times), "tracklet_ids": TrackletIds.for_video(len(times))}
        Manifest.model_validate(about | {"settings": Settings(), "complete": True}).write(folder)
        squads = [Player(str(n + 1), str(n % SQUAD + 1), team=("Red", "Blue")[n // SQUAD]) for n in range(2 * SQUAD)]
        match = Match.open(folder)
        return cls(match, match.adopt_roster(Roster.of(squads)), people)


def _smooth_noise(shape: tuple[int, ...], seconds: float, random: np.random.Generator) -> Floats:
    """Smooth noise with a variance of one, whose correlation decays with a time constant of `seconds`."""
    keep = np.exp(-_STEP / FPS / seconds)
    noise = lfilter([1], [1, -2 * keep, keep**2], random.standard_normal(shape), axis=0)
    scaled: Floats = (noise / noise.std()).astype(np.float32)
    return scaled


def _broadcast(steps: int, random: np.random.Generator) -> tuple[Ints, Strings, Floats, Ints]:
    """Each step's shot, each shot's kind, and for each step all boxes and who is in view."""
    lengths = random.exponential(100, steps // 20 + 2).astype(int) + 15
    kinds = random.choice(["wide", "close-up", "replay"], len(lengths), p=[0.6, 0.25, 0.15])
    shots = np.repeat(np.arange(len(lengths)), np.where(kinds == "wide", lengths, 15 + lengths // 5))[:steps]
    shots = np.pad(shots, (0, steps - len(shots)), "edge")
    shown = np.maximum(np.arange(steps) - 100 * (kinds[shots] == "replay"), 0)

    homes = random.uniform(-0.2, 0.2, (PEOPLE, 2)) * (1, 1.7)
    play = _smooth_noise((steps, 1, 2), 8, random) * (0.13, 0.05)
    ends = np.where(np.arange(steps) < steps // 2, 1, -1)[:, None, None]
    feet = ((0.5 + play + ends * homes + _smooth_noise((steps, PEOPLE, 2), 4, random) * (0.05, 0.1)) * _PITCH)[shown]
    zoom = np.where(kinds[shots] == "close-up", 4.0, 1.0)[:, None, None]
    aim = ((0.5 + play) * _PITCH)[shown]
    feet = (feet - aim) * zoom + np.multiply(SIZE, (0.5, 0.62))
    heights = zoom * (95 + 0.04 * (feet[..., 1:] - SIZE[1] / 2).clip(-500, 500))
    boxes = np.concatenate([feet - heights * (0.2, 1), heights * (0.4, 1)], axis=2).astype(np.float32)

    on, off = np.zeros(PEOPLE), np.full(PEOPLE, float(steps))
    for squad in (0, SQUAD):
        changes = random.uniform(0.55, 0.9, SQUAD - PLAYING) * steps
        on[squad + PLAYING : squad + SQUAD] = off[squad + 1 : squad + 1 + SQUAD - PLAYING] = changes
    inside = ((boxes[..., :2] > 0) & (boxes[..., :2] + boxes[..., 2:] < SIZE)).all(axis=2)
    return shots, kinds, boxes, inside & (shown[:, None] >= on) & (shown[:, None] < off)


def _cut_into_tracklets(in_view: Ints, shots: Ints, random: np.random.Generator) -> tuple[Ints, Ints, Ints]:
    """Each tracklet's person, first step, and the step after its last. As in real footage, breaks come in bursts."""
    in_a_crowd = _smooth_noise(in_view.shape, 0.5, random) > 1.15
    seen = in_view & (random.random(in_view.shape) > 0.25 * in_a_crowd)
    goes_on = (
        seen[1:] & seen[:-1] & (np.diff(shots) == 0)[:, None] & (random.random(seen[1:].shape) > 0.14 * in_a_crowd[1:])
    )
    people, starts = np.nonzero((seen & ~np.pad(goes_on, ((1, 0), (0, 0)))).T)
    stops = 1 + np.nonzero((seen & ~np.pad(goes_on, ((0, 1), (0, 0)))).T)[1]
    order = np.argsort(starts, kind="stable")
    return people[order], starts[order], stops[order]


@dataclass(frozen=True, eq=False)
class _Sampled:
    """One row a crop, but for `counts`."""

    counts: Ints
    steps: Ints
    heights: Floats
    shots: Ints
    is_close: Ints


def _sample_crops(starts: Ints, stops: Ints) -> tuple[Ints, Ints]:
    counts = np.ceil(np.minimum(stops - starts, np.maximum(24, (stops - starts) * 0.48))).astype(np.int64)
    rows, place = ranges(counts * 0, counts)
    return starts[rows] + ((place + 0.5) * ((stops - starts) / counts)[rows]).astype(np.int64), counts


def _write_crops(folder: Path, people: Ints, crops: _Sampled, random: np.random.Generator) -> None:
    """A crop's features are a sum of vectors, plus noise. The weights were set by hand to match the real cosines."""

    def directions(*shape: int, rank: int) -> Floats:
        basis = random.standard_normal((rank, _DIMENSIONS), np.float32)
        return unit(random.standard_normal((*shape, rank), np.float32) @ basis)

    rows, place = ranges(crops.counts * 0, crops.counts)
    is_swapped = (random.random(len(people)) < IMPURE_SHARE)[rows] & (place > 0.7 * crops.counts[rows])
    who = np.where(is_swapped, random.integers(PEOPLE, size=len(people))[rows], people[rows])
    kits = np.r_[np.arange(PEOPLE) // SQUAD, 5]
    kits[[0, SQUAD]] = 3, 4  # the keepers
    visibility = np.clip(random.normal(1.1 - 0.6 * np.exp(-crops.counts[rows] / 3), 0.2), 0.05, 1)
    shots, ones, is_read = crops.shots.max() + 1, np.ones(len(rows)), random.random(len(rows))
    is_read = (is_read < np.take(READ_SHARES, crops.is_close.astype(int))) & (who < 2 * SQUAD)
    numbers = np.where(random.random(len(rows)) < MISREAD_SHARE, random.integers(SQUAD, size=len(rows)), who % SQUAD)
    light = np.tile(random.normal(0, (0.15, 0.1, 0.1), (shots, 3)), 3)[crops.shots]
    colours = random.normal(0, 0.35, (6, 9))[kits[who]] + light + random.normal(0, 0.07, (len(people), 9))[rows]
    Crops(
        *(crops.counts, crops.steps * _STEP + 1, crops.heights, visibility, 0.7 * ones, 0.99 * ones),
        roles=np.zeros(len(rows), np.int8),
        off_field=people[rows] == PEOPLE,
        kit_colours=(colours + random.normal(0, 0.1, colours.shape)).astype(np.float32),
        numbers=np.where(is_read, (1 + numbers).astype("U2"), ""),
        number_scores=0.97 * is_read,
    ).save(folder / layout.CROPS)

    kit, by_camera, by_shot = directions(6, rank=6), directions(2, 6, rank=12), directions(shots, 6, rank=40)
    own, own_in_close_up, own_in_shot = (
        directions(*n, rank=30) for n in ([PEOPLE + 1], [PEOPLE + 1], [shots, PEOPLE + 1])
    )
    poses = directions(len(people), rank=60)
    with row_writer(folder / layout.FEATURES, len(rows)) as write:
        for start in range(0, len(rows), 20_000):
            part = slice(start, start + 20_000)
            person, shot, is_close = who[part], crops.shots[part], crops.is_close[part]
            view = (
                0.3 * kit[kits[person]]
                + 0.2 * by_camera[is_close * 1, kits[person]]
                + 0.5 * by_shot[shot, kits[person]]
            )
            looks = np.where(is_close[:, None], 0.25 * (own + own_in_close_up)[person], 0.35 * own[person])
            signal = view + looks + 0.28 * own_in_shot[shot, person] + 0.56 * poses[rows[part]]
            noise = random.standard_normal(signal.shape, np.float32) * (1.2 / _DIMENSIONS**0.5)
            write(start, (signal * visibility[part, None] + noise).astype(np.float16))


def _write_placeholders(media: Path, tracklets: Ints) -> None:
    grey = np.full((250, 910, 3), 128, np.uint8)
    jpeg = cv2.imencode(".jpg", grey)[1].tobytes()
    for tracklet in tracklets.tolist():
        if tracklet % 10_000 == 1:  # file systems limit the number of hard links to one file
            (original := media / layout.strip_name(tracklet)).write_bytes(jpeg)
        else:
            os.link(original, media / layout.strip_name(tracklet))
        os.link(original, media / layout.scene_name(tracklet))
    with Encoder(media / layout.VIDEO, (320, 180), FPS) as video:
        for index in range(FPS):
            video.write(grey, index / FPS)
