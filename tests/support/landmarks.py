"""The true landmarks of the synthetic match."""

import numpy as np

from teamsheet.evaluation.drawing import pitch_metres
from teamsheet.evaluation.synthetic import FPS, SIZE, pan_at
from teamsheet.pitch.descriptions import read_pitch


def true_metres(frames, pixels):
    pans = np.array([pan_at((frame - 1) / FPS) for frame in np.ravel(frames)])
    return pitch_metres(pixels + np.column_stack([pans, 0 * pans]))


def in_view(pitch_file, frame):
    """The pixel and the place of each landmark, by name."""
    origin, corner = true_metres(frame, np.array([(0.0, 0), SIZE]))
    found = {}
    for name, place in read_pitch(pitch_file).landmarks:
        shares = (place - origin) / (corner - origin)
        if ((shares > 0.01) & (shares < 0.99)).all():
            found[name] = (*(shares * SIZE), *place)
    return found


def table_of(pitch_file, *frames):
    return np.array([(frame, *row) for frame in frames for row in in_view(pitch_file, frame).values()])


def write_table(path, table):
    np.savetxt(path, table, "%g", ",", header="frame,x,y,pitch_x,pitch_y", comments="")
    return path


def errors(match, frames):
    """In metres, on a grid of points of the ground."""
    grid = np.array([(x, y) for x in (100, 480, 860) for y in (150, 320, 500)], float)
    return np.array([np.linalg.norm(match.to_pitch(at, grid) - true_metres(at, grid), axis=1) for at in frames])
