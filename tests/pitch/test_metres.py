"""Calibrating the synthetic match from a file, and what that adds to its exports."""

import csv
import json
import shutil
from xml.etree import ElementTree

import numpy as np
import pyarrow.parquet
import pytest

from benchmarks.peers import run_peer
from teamsheet import Match, TeamsheetError
from teamsheet.base.boxes import feet
from teamsheet.match.computed.ball import Ball
from teamsheet.video import Footage, to_picture
from tests.support.commands import teamsheet
from tests.support.landmarks import errors, table_of, true_metres, write_table

RIGHT, LEFT, MIDDLE = 100, 300, 1
"""Frames that show these parts of the pitch."""


@pytest.fixture(scope="module")
def table(synthetic):
    return table_of(synthetic.pitch, RIGHT, LEFT)


@pytest.fixture(scope="module")
def calibrated_once(original, synthetic, table, tmp_path_factory):
    folder = tmp_path_factory.mktemp("calibrated")
    match = Match.open(shutil.copytree(original.folder, folder / "final"))
    file = write_table(folder / "landmarks.csv", table)
    assert (
        "100% of the live"
        in teamsheet("calibrate", match.folder, "--pitch", synthetic.pitch, "--landmarks", file).stdout
    )
    return match


@pytest.fixture
def match(calibrated_once, tmp_path):
    """In place of the usual one, so `labelled` is calibrated too."""
    return Match.open(shutil.copytree(calibrated_once.folder, tmp_path / "final"))


def rows_of(path):
    return list(csv.DictReader(path.read_text().splitlines()))


def test_two_frames_give_every_frame_its_metres(match, original):
    assert errors(match, range(1, 601)).max() < 0.1
    assert match.to_pitch(5, []).shape == (0, 2)
    assert np.isnan(Match.open(original.folder).to_pitch(5, [(400, 300)])).all()
    for frame, points in ((0, [(1, 1)]), (601, [(1, 1)]), (1.5, [(1, 1)]), (1, [1, 2, 3]), (1, "here")):
        with pytest.raises(TeamsheetError):
            match.to_pitch(frame, points)


def test_landmarks_are_history_and_outlive_the_cache_and_preprocessing(match, synthetic, table, tmp_path):
    match.calibrate(landmarks=write_table(tmp_path / "a.csv", table[table[:, 0] == LEFT]))
    assert match.history()[-1].text == f"Landmarks: 0 on frame {RIGHT}"
    match.undo()
    assert match.status()["landmarks"] == len(table)
    match.undo(1)
    assert np.isnan(match.to_pitch(5, [(400, 300)])).all()
    match.undo()
    teamsheet(
        "preprocess", synthetic.video, "--match", match.folder, "--detections", synthetic.detections, "--range", "2-8"
    )
    again = Match.open(match.folder)
    assert errors(again, range(60, 200, 10)).max() < 0.1
    assert np.isnan(errors(again, [20, 300])).all()


def mirror(x, y):
    return lambda table: table * (1, 1, 1, x, y)


def one_frame_turned(table):
    return np.where(table[:, :1] == LEFT, mirror(-1, -1)(table), table)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda table: table[[0, 3, 4]], "too few landmarks .* Click at least 4"),
        (lambda table: table[table[:, 3] == 0], "on one line .* such as the .* corner of the box"),
        (mirror(-1, 1), "mirrored: left and right"),
        (mirror(1, -1), "mirrored: left and right"),
        (mirror(-1, -1), "mirrored both ways"),
        (one_frame_turned, "do not fit those on frame"),
        (mirror(0.4, 0.4), "0.8 m tall, so this is the wrong pitch"),
        (mirror(3, 3), "far outside the pitch"),
        (lambda table: table + np.array([700, 0, 0, 0, 0]), "line 2: the match has frames 1 to 600"),
        (lambda table: table * (1, 2, 2, 1, 1), "pixels of the video, 960x540"),
    ],
)
def test_landmarks_that_cannot_be_used_say_why_and_change_nothing(match, table, tmp_path, change, message):
    steps = match.status()["steps"]
    with pytest.raises(TeamsheetError, match=message):
        match.calibrate(landmarks=write_table(tmp_path / "a.csv", change(table)))
    assert match.status()["steps"] == steps
    assert errors(match, [50]).max() < 0.1


def test_landmarks_of_another_sport_name_its_pitch(match, tmp_path):
    table = [(1, 100 * n + 50, 300 + n**2, 52.5, y) for n, y in enumerate((34, 20.16, 9.16, 3.66))]
    with pytest.raises(TeamsheetError, match=r"rugby is the wrong pitch\. Give --pitch soccer"):
        match.calibrate("rugby", landmarks=write_table(tmp_path / "a.csv", table))


def test_a_wrong_click_is_named_and_left_out(match, synthetic, tmp_path):
    table = table_of(synthetic.pitch, RIGHT)
    table[4, 1] -= 60
    outcome = match.calibrate(landmarks=write_table(tmp_path / "a.csv", table))
    (warning,) = outcome.warnings
    assert f"({table[4, 3]:g}, {table[4, 4]:g}) m does not fit" in warning
    assert errors(match, range(1, 601, 10)).max() < 0.1
    assert 220 < outcome.next_frame < 380  # the other end


def test_places_speeds_and_distances_are_true(labelled, truth, roster, tmp_path):
    rows, page = rows_of(labelled.export("csv", tmp_path / "a.csv")), labelled.report().read_text()
    table = pyarrow.parquet.read_table(labelled.export("parquet", tmp_path / "a.parquet"))
    assert table.equals(labelled.table())
    assert list(rows[0])[-4:] == table.column_names[-4:] == ["detected", "pitch_x", "pitch_y", "speed"]
    ours = np.array([[float(row[name] or "nan") for name in table.column_names[-3:]] for row in rows])
    assert ours == pytest.approx(np.column_stack(table.columns[-3:]), abs=0.006, nan_ok=True)

    apart, distances = [], []
    for at, player in enumerate(roster):
        boxes = truth.everyone.take(np.flatnonzero(truth.everyone.ids == at))
        places = true_metres(boxes.frames, feet(boxes.boxes))
        own = {int(row["frame"]): values for row, values in zip(rows, ours, strict=True) if row["player"] == player.id}
        found = np.array([own.get(frame, [np.nan] * 3) for frame in boxes.frames.tolist()])
        apart += list(np.linalg.norm(found[:, :2] - places, axis=1))
        is_step = (np.diff(boxes.frames) == 1) & np.isfinite(found[1:, 2])
        distances.append(
            (found[1:, 2][is_step].sum() / 25, np.linalg.norm(np.diff(places, axis=0), axis=1)[is_step].sum())
        )
        total = np.nansum([values[2] for values in own.values()]) / 25
        shown = page.split(f"Where {player.title} was")[1].split("<dt>Distance</dt><dd>")[1]
        assert float(shown.split()[0]) == pytest.approx(total, abs=0.6)
    assert np.nanmedian(apart) < 0.1
    assert np.divide(*np.sum(distances, axis=0)) == pytest.approx(1, abs=0.04)

    part = rows_of(labelled.export("csv", tmp_path / "b.csv", ranges=["4-5"], players=[roster.ids[0]]))
    assert part == [row for row in rows if row["player"] == roster.ids[0] and 101 <= int(row["frame"]) <= 125]


def test_a_close_shot_has_no_metres_and_a_replay_no_speed(labelled, tmp_path):
    (tmp_path / "shots.csv").write_text("first,last,kind,replay\n401,450,close,0\n501,600,wide,1\n")
    labelled.import_file(tmp_path / "shots.csv")
    known = np.isfinite(errors(labelled, range(1, 601))).all(axis=1)
    assert (1 + np.flatnonzero(~known)).tolist() == list(range(401, 451))
    replayed = [row for row in rows_of(labelled.export("csv", tmp_path / "a.csv")) if row["replay"] == "1"]
    assert all(row["pitch_x"] and not row["speed"] for row in replayed)
    assert labelled.export("epts", tmp_path / "a.txt").read_text().splitlines()[-1].startswith("500:")


@pytest.fixture
def with_ball(awkward):
    """It rolls to the right at 4 m/s."""
    frames = np.arange(1, 101)
    origin = true_metres(frames, np.zeros((100, 2)))
    lefts = 52 * (frames * 4 / 25 - 4 - origin[:, 0]) - 5
    boxes = np.column_stack([lefts, np.full((100, 3), (300, 10, 10))])
    Ball(frames, boxes, np.ones(100), frames > 0).save(awkward.folder / "ball.npz")
    settings = awkward.manifest.settings.changed(None, {"ball": True})
    awkward.manifest.model_copy(update={"settings": settings}).write(awkward.folder)
    return Match.open(awkward.folder)


def test_the_ball_has_rows_and_the_tracking_file_agrees_with_them(with_ball, roster, tmp_path):
    rows = rows_of(with_ball.export("csv", tmp_path / "a.csv"))
    ball = [row for row in rows if row["player"] == "ball"]
    assert [float(row["speed"]) for row in ball] == pytest.approx([4] * 100, abs=0.3)
    count, players, place = with_ball.export("epts", tmp_path / "a.txt").read_text().splitlines()[49].split(":")
    assert (count, len(players.split(";"))) == ("50", len(roster))
    x, y = map(float, place.split(","))
    assert (35 * (x - 0.5), 20 * (y - 0.5)) == pytest.approx((4, float(ball[49]["pitch_y"])), abs=0.1)
    names = [each.text for each in ElementTree.parse(tmp_path / "a.metadata.xml").iterfind(".//Player/Name")]
    assert names == [player.name for player in with_ball.read_roster()]


@pytest.mark.slow
def test_kloppy_loads_the_tracking_file(with_ball, tmp_path):
    path = with_ball.export("epts", tmp_path / "a.txt")
    read = json.loads(run_peer("read_epts", tmp_path / "a.metadata.xml", path, "50").splitlines()[-1])
    rows = [row for row in rows_of(with_ball.export("csv", tmp_path / "a.csv")) if row["frame"] == "50"]
    assert (read["frames"], read["seconds"], read["teams"]) == (600, 49 / 25, ["Red", "Blue"])
    for row in rows:
        x, y, speed = read["places"]["ball" if row["player"] == "ball" else f"P{row['player']}"]
        assert (x, y) == pytest.approx((float(row["pitch_x"]), float(row["pitch_y"])), abs=0.01)
        assert speed is None or speed == float(row["speed"])


def test_the_video_can_show_a_map(labelled, original, tmp_path):
    plain, mapped = (
        to_picture(next(Footage.open([path]).frames(1, 1))[0]).astype(int)
        for path in (
            labelled.export("video", tmp_path / f"{n}.mp4", ranges=["4-4.2"], with_map=n) for n in (False, True)
        )
    )
    changed = np.abs(plain - mapped).max(axis=2) > 20
    assert changed[-130:, -230:].mean() > 0.8 > 0.01 > changed[:350].mean()
    for format, options in (("video", {"with_map": True}), ("epts", {})):
        with pytest.raises(TeamsheetError, match="teamsheet calibrate"):
            Match.open(original.folder).export(format, tmp_path / "other", **options)
