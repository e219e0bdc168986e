"""A drawn broadcast: several cameras, a stand, a score graphic, and the ways to get from one shot to the next."""

import cv2
import numpy as np

from teamsheet.evaluation.drawing import draw_player

SIZE = WIDTH, HEIGHT = 640, 360
STAND = 110
"""The height of the stand, at the top of the picture."""
GRAPHIC = (20, 315, 260, 34)
BADGE = [24.0, 317, 14, 30]
"""A box on the graphic, which a detector may take for a person."""


def ground(seed, stand=STAND):
    """Twice as wide as the picture, so that a camera can pan over it."""
    random = np.random.default_rng(seed)
    mown = cv2.resize(random.normal(0, 9, (14, 50)), (2 * WIDTH, HEIGHT), interpolation=cv2.INTER_CUBIC)
    picture = (random.uniform((40, 110, 40), (90, 170, 90)) + mown[..., None]).astype(np.uint8)
    seats = random.integers(0, 256, (HEIGHT // 5, 2 * WIDTH // 5, 3), np.uint8)
    picture[:stand] = cv2.resize(seats, (2 * WIDTH, HEIGHT), interpolation=cv2.INTER_NEAREST)[:stand]
    return picture


def shot(seed, frames, people=(), pan=3, stand=STAND):
    """Yields each frame's picture and boxes. A person is a box on the first frame, and stays put on the ground."""
    scene, boxes = ground(seed, stand), np.array(people, float).reshape(-1, 4)
    for number, box in enumerate(boxes, 1):
        draw_player(scene, box, "Red", number, stride=0)
    for left in pan * np.arange(frames):
        yield scene[:, left : left + WIDTH].copy(), boxes - (left, 0, 0, 0)


def with_score(picture, frame):
    cv2.rectangle(picture, GRAPHIC, (20, 20, 90), cv2.FILLED)
    cv2.putText(picture, f"RED-1:0-BLUE-12:{frame // 25:02}", (26, 341), 0, 0.8, (255, 255, 255), 2)
    return picture


def dissolve(before, after, frames):
    shares = (np.arange(frames) + 0.5) / frames
    blends = map(cv2.addWeighted, before[-frames:], 1 - shares, after, shares, [0] * frames, strict=False)
    return [*before[:-frames], *blends, *after[frames:]]


def logo_wipe(before, after, frames=16):
    """A logo grows over the end of one shot, and shrinks over the start of the next."""
    pictures = [picture.copy() for picture in (*before, *after)]
    for step in range(-frames // 2, frames // 2):
        radius = round(WIDTH * (1 - abs(2 * step + 1) / frames))
        cv2.circle(pictures[len(before) + step], (WIDTH // 2, HEIGHT // 2), radius, (250, 120, 0), cv2.FILLED)
    return pictures
