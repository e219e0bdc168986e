"""Shots, replays and spectators, on a drawn broadcast. benchmarks/television.py measures them on real ones."""

import csv
import json
import shutil

import numpy as np
import pytest

from benchmarks.footage import Clip
from benchmarks.television import shot_scores, spot_scores, tracklet_scores
from teamsheet import Loop, Match, Roster, TeamsheetError
from teamsheet.identity.features import TrackletFeatures
from teamsheet.match import Player
from teamsheet.preprocess import preprocess
from teamsheet.video import Encoder
from teamsheet.workflows.exporting import export
from teamsheet.workflows.importing import import_shots
from tests.support.broadcast import BADGE, HEIGHT, SIZE, logo_wipe, shot, with_score
from tests.support.commands import teamsheet

PLAYERS = [[260 + 90 * n, 150 + 25 * n, 30, 72] for n in range(4)]
SPECTATOR = [400, 5, 34, 80]
CROWD = [[170 + 45 * n, 40 + 22 * n, 24, 56] for n in range(10)]
SHOTS = [  # frames, how it is filmed, and whether it is a replay
    (50, {"people": [*PLAYERS, SPECTATOR]}, False),
    (30, {"people": [[300, 60, 110, 250]], "stand": 40}, False),
    (40, {"people": PLAYERS[:2], "stand": 70}, True),
    (30, {"people": CROWD, "stand": HEIGHT}, False),
    (50, {"people": PLAYERS}, False),
]
SEEDS = (0, 1, 2, 3, 0)


def film(folder, has_score):
    """Without a score graphic, the replay lies between two logo wipes."""
    shots = [list(shot(seed, frames, **how)) for seed, (frames, how, _) in zip(SEEDS, SHOTS, strict=True)]
    pictures, rows = [], []
    for place, (frames, (_, _, is_replay)) in enumerate(zip(shots, SHOTS, strict=True)):
        shows_score = has_score and not is_replay
        for frame, (_, boxes) in enumerate(frames, len(pictures) + 1):
            rows += [[frame, -1, *box] for box in [*boxes, *[BADGE] * shows_score]]
        own = [with_score(picture, len(pictures)) if shows_score else picture for picture, _ in frames]
        pictures = logo_wipe(pictures, own) if place in (2, 3) and not has_score else pictures + own
    with Encoder(folder / "tv.mp4", SIZE, 25) as video:
        for index, picture in enumerate(pictures):
            video.write(picture, index / 25)
    np.savetxt(folder / "boxes.txt", rows, "%g", ",")
    return preprocess([folder / "tv.mp4"], folder / "tv", detections=folder / "boxes.txt")


@pytest.fixture(scope="module")
def filmed(tmp_path_factory):
    return film(tmp_path_factory.mktemp("tv"), has_score=True)


@pytest.fixture
def tv(filmed, tmp_path):
    match = Match.open(shutil.copytree(filmed.folder, tmp_path / "tv"))
    match.adopt_roster(Roster.of([Player(str(n), str(n)) for n in range(1, 6)]))
    return match


def table(match, name, folder):
    with export(match, name, folder / f"{name}.csv")[1].open(encoding="utf-8") as file:
        return list(csv.DictReader(file))


def first_in_shot(match, row):
    return int(match.tracklets.ids[match.shots.at(match.tracklets.first) == row][0])


def save(match, labels):
    loop = Loop(match, match.read_roster())
    for tracklet, answer in labels.items():
        loop.label(tracklet, answer)
    match.write_labels(loop.labels)
    match.write_naming(loop.naming)


def test_each_shot_has_its_frames_kind_replay_mark_and_camera(tv, tmp_path):
    rows = table(tv, "shots", tmp_path)
    assert list(rows[0])[:4] == ["first", "last", "kind", "replay"]
    assert [",".join(list(row.values())[:4]) for row in rows] == [
        *("1,50,wide,0", "51,80,close,0", "81,120,wide,1", "121,150,other,0", "151,200,wide,0")
    ]
    cameras = [row["camera"] for row in rows]
    assert cameras[0] == cameras[4] not in (cameras[1], cameras[3])


def test_with_no_score_graphic_a_pair_of_logo_wipes_marks_the_replay(tmp_path):
    assert film(tmp_path, has_score=False).shots.replays.tolist() == [False, False, True, False, False]


def test_a_badge_on_the_score_graphic_is_nobody(filmed):
    assert filmed.tracklets.boxes[:, 1].max() < BADGE[1] - 20


def test_the_number_on_a_fan_s_shirt_is_not_read(filmed):
    crops = filmed.crops
    assert set(crops.numbers[crops.off_field]) == {""}
    assert (crops.numbers[~crops.off_field] != "").any()


def test_a_spectator_is_asked_last_and_not_exported_until_a_label_brings_him_back(tv, tmp_path):
    in_first_shot = tv.tracklets.first == 1
    (spectator,) = tv.tracklets.ids[in_first_shot & tv.crops.spectators].tolist()
    assert tv.boxes(spectator)[0, 1:] == pytest.approx(SPECTATOR, abs=2)
    asked = Loop(tv, tv.read_roster()).suggest(100)
    assert asked.index(spectator) >= (~tv.crops.spectators).sum()

    def people_on_first_frame():
        coco = json.loads(export(tv, "coco", tmp_path / "coco.json")[1].read_text())
        return sum(each["image_id"] == coco["images"][0]["id"] for each in coco["annotations"])

    assert people_on_first_frame() == len(PLAYERS)
    save(tv, {spectator: "5"})
    assert people_on_first_frame() == len(PLAYERS) + 1


def test_a_replay_is_exported_with_its_mark_and_is_not_time_played(tv, tmp_path):
    save(tv, {first_in_shot(tv, 0): "1", first_in_shot(tv, 2): "1"})
    rows = table(tv, "csv", tmp_path)
    assert {int(row["frame"]) for row in rows if row["replay"] == "1"} == set(range(81, 121))
    live = sum(row["replay"] == "0" for row in rows if row["player"] == "1")
    players = json.loads(teamsheet("status", tv.folder, "--json").stdout)["players"]
    assert players[0]["seconds"] == pytest.approx(live / 25, abs=0.05)


def test_a_player_who_has_gone_off_can_be_in_a_replay_but_not_in_play(tv):
    absent = TrackletFeatures(tv).off_the_pitch(Roster.of([Player("1", off=2.0)]))[:, 0]
    assert set(tv.shots.at(tv.tracklets.first[~absent]).tolist()) == {0, 2}


def test_an_edited_table_of_shots_is_one_step_that_can_be_undone(tv, tmp_path):
    before, path = table(tv, "shots", tmp_path), tmp_path / "edited.csv"
    path.write_text((tmp_path / "shots.csv").read_text().replace("close,0", "Wide,TRUE").replace(",", ";"))
    teamsheet("import", tv.folder, path)
    assert Match.open(tv.folder).shots.replays.tolist() == [False, True, True, False, False]
    assert import_shots(Match.open(tv.folder), path) == []
    path.write_text("first,last,replay\n151,170,1\n")
    import_shots(Match.open(tv.folder), path)
    assert [(shot.first, shot.replay) for shot in Match.open(tv.folder).shots.rows()[-2:]] == [(151, 1), (171, 0)]
    for step in (2, 3):
        teamsheet("undo", tv.folder, step)
    assert table(Match.open(tv.folder), "shots", tmp_path) == before


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        ("1,50,far,0", "line 2: `kind`"),
        ("1,50,wide,maybe", "line 2: `replay`"),
        ("1,50,wide,0\n40,60,wide,1", "line 3: frame 40 is also"),
        ("190,201,wide,1", "frames 1 to 200"),
        ("0:10,0:20,wide,1", "whole number"),
    ],
)
def test_a_bad_row_of_shots_is_named_and_changes_nothing(tv, tmp_path, rows, cause):
    (tmp_path / "shots.csv").write_text(f"first,last,kind,replay\n{rows}\n")
    before = (tv.folder / "history.jsonl").read_bytes()
    with pytest.raises(TeamsheetError, match=cause):
        import_shots(tv, tmp_path / "shots.csv")
    assert (tv.folder / "history.jsonl").read_bytes() == before


@pytest.mark.slow
@pytest.mark.skipif(not Clip("rugby-tv").video.exists(), reason="the real footage is not here")
def test_on_televised_rugby_the_shots_are_known_and_the_players_boxed(tmp_path):
    clip = Clip("rugby-tv")
    match = preprocess([clip.video], tmp_path)
    found, false, kind_right, replay_marked, live_marked = shot_scores(clip, match)
    assert (found, false) == ("8 of 8", 0)
    assert min(kind_right, replay_marked, 100 - live_marked) > 95
    boxed, boxes_a_spot = spot_scores(clip, match)
    assert boxed >= 88
    assert float(boxes_a_spot) <= 1.25
    assert tracklet_scores(clip, match)[1] >= 72
