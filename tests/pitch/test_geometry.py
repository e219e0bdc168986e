"""The camera model, the pitches' descriptions, and movement."""

from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from teamsheet import TeamsheetError
from teamsheet.match import Timeline, Track
from teamsheet.match.computed.cameras import Cameras, in_pixels, is_in_picture, project, to_ground
from teamsheet.match.computed.shots import Shot, Shots
from teamsheet.match.work.history import History
from teamsheet.match.work.landmarks import Landmark
from teamsheet.match.work.undoing import undoing
from teamsheet.pitch.descriptions import BUILT_IN, parse_size, read_pitch
from teamsheet.pitch.markings import dotted
from teamsheet.pitch.movement import Movement
from teamsheet.pitch.resection import Clicks, resect_without_slips
from teamsheet.readers.landmark_table import read_landmark_table

SIZE, SOCCER = (1920, 1080), read_pitch("soccer")
PLACES = np.array([place for _, place in SOCCER.landmarks])


def camera_at(position, target, focal=1.1, distortion=0.0):
    x, y = np.subtract(target, position[:2])
    return np.array(
        [
            np.arctan2(x, y),
            np.arctan2(position[2], np.hypot(x, y)),
            0.01,
            np.log(focal),
            0,
            0,
            0,
            distortion,
            0,
            *position,
        ]
    )


@settings(max_examples=8)
@given(st.floats(-60, 60), st.floats(-80, -40), st.floats(5, 30), st.floats(-0.1, 0.1), st.integers(0, 100))
def test_a_camera_is_found_from_its_landmarks_despite_a_slip(x, y, z, distortion, slip):
    camera = camera_at((x, y, z), (42, 0), 0.9, distortion)
    points = project(camera, PLACES)
    places, points = PLACES[is_in_picture(points, SIZE)], points[is_in_picture(points, SIZE)]
    assert to_ground(camera, points) == pytest.approx(places, abs=1e-6)

    pixels = in_pixels(points, SIZE)
    pixels[slip % len(pixels)] += (70, -50)
    landmarks = [Landmark(1, tuple(pixel), tuple(place)) for pixel, place in zip(pixels, places, strict=True)]
    clicks = Clicks.of(landmarks, SIZE)
    assert not clicks.are_mirrored()
    _, (found,), kept = resect_without_slips(clicks, SOCCER)
    assert set(landmarks) - set(kept.landmarks) == {landmarks[slip % len(pixels)]}
    assert np.median(np.linalg.norm(to_ground(found, points) - places, axis=1)) < 0.1


@pytest.mark.parametrize("name", BUILT_IN)
def test_a_built_in_pitch_has_its_landmarks_on_its_lines_at_any_size(name):
    usual = read_pitch(name)
    for pitch in (usual, read_pitch(name, (usual.length - 2, usual.width - 1))):
        places, dots = np.array([at for title, at in pitch.landmarks if "penalty spot" not in title]), dotted(pitch)[0]
        assert np.abs(places).max(axis=0) == pytest.approx((pitch.length / 2, pitch.width / 2))
        assert np.linalg.norm(places[:, None] - dots, axis=2).min(axis=1).max() < pitch.length / 250
        assert len({at for _, at in pitch.landmarks}) == len(pitch.landmarks)


def test_a_size_moves_the_named_landmarks_only():
    small = read_pitch("Football", parse_size("100 X 64,5 m"))
    named, unnamed = Landmark(1, (5, 5), (-41.5, 0), "left penalty spot"), Landmark(1, (9, 9), (52.5, 34))
    assert [each.place for each in small.placed([named, unnamed])] == [(-39, 0), (52.5, 34)]
    assert dict(small.landmarks)["far right corner"] == (50, 32.25)
    assert read_pitch("volleyball").placed([named]) == ()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("length: 40\nwidth: 20\n", "at landmarks"),
        ("length: 40\nwidth: 20\nlandmarks: {a: [edge, 1]}", "'edge' should be metres"),
        ("length: 4000\nwidth: 20\nlandmarks: {a: [0, 1]}", "at length"),
        ("length: [", "not YAML"),
        ("", "top level"),
    ],
)
def test_a_bad_description_is_refused(tmp_path, text, message):
    (tmp_path / "a.yaml").write_text(text)
    with pytest.raises(TeamsheetError, match=message):
        read_pitch(tmp_path / "a.yaml")


def test_landmarks_as_a_spreadsheet_saves_them(tmp_path):
    text = "Our ground\n\nPitch X;Pitch Y;Frame;X;Y;Note\n\N{MINUS SIGN}52,5;34;7,0;100,5;200;corner\n;;;;;\n"
    (tmp_path / "a.csv").write_text(text, "utf-16")
    assert read_landmark_table(tmp_path / "a.csv", 10, SIZE).tolist() == [[7, 100.5, 200, -52.5, 34]]


def test_undoing_landmarks_spares_later_changes():
    history, (first, moved, other) = History(), (Landmark(f, (x, 0), (0, 0)) for f, x in ((1, 5), (1, 6), (2, 5)))
    for pitch, landmarks in ((SOCCER, [first]), (read_pitch("rugby"), [moved]), (read_pitch("rugby"), [moved, other])):
        history.append(history.calibrating(pitch, landmarks))
    with pytest.raises(TeamsheetError, match="overruled"):
        undoing(history, 1)
    history.append(undoing(history, 2))
    assert (history.pitch, set(history.landmarks)) == (SOCCER, {first, other})


def moving(places, hidden=()):
    """Somebody 1.8 m tall, at 25 frames a second. On the `hidden` rows his box ends at his hips."""
    frames, camera = 1 + np.arange(len(places)), camera_at((0, -60, 15), (0, 0))
    (x, bottom), (_, top) = (in_pixels(project(camera, places, height), SIZE).T for height in (0, 1.8))
    boxes = np.column_stack([x - (bottom - top) / 5, top, (bottom - top) * 0.4, bottom - top])
    boxes[list(hidden), 3] *= 0.5
    match = SimpleNamespace(
        manifest=SimpleNamespace(fps=25),
        timeline=Timeline.from_steps(frames / 25, np.tile([1.0, 0, 0], (len(frames), 1)), np.array([], int)),
        shots=Shots.of([Shot(1, len(frames), "wide", False, 1)]),
    )
    cameras = Cameras(np.tile(camera, (len(frames), 1)), np.array(SIZE))
    movement = Movement.of_person(Track(frames, boxes, *[frames] * 4), match, cameras, SOCCER)
    return movement, movement.totals(match, SOCCER)


def along_x(speeds):
    return np.column_stack([np.cumsum(speeds) / 25 - 20, np.zeros(len(speeds))])


def test_two_sprints_with_a_walk_between():
    _, totals = moving(along_x(np.repeat([8, 1, 8], [50, 100, 50])))
    assert (totals.seconds, totals.distance, totals.top_speed) == pytest.approx((8, 36, 8), rel=0.02)
    assert totals.sprints == 2


def test_hidden_legs_and_a_change_of_person_add_no_distance():
    places = along_x(np.full(200, 2.0))
    places[150:] += (0, 9)
    movement, totals = moving(places, hidden=range(40, 70))
    assert np.abs(movement.places - places).max() < 0.3
    assert (totals.distance, totals.top_speed, totals.sprints) == pytest.approx((16, 2, 0), abs=0.3)
