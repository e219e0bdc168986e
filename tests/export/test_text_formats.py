import csv
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest

from teamsheet import Roster
from teamsheet.match.mot import read_mot
from teamsheet.workflows.exporting import export
from teamsheet.workflows.naming import open_loop

NAMES = ["O'Brien <b>", "=1+1", "$name", "Müller", "山田", 'A, "B"']


def rows(path):
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def test_csv_has_the_loop_s_tracks_in_frame_order(labelled, roster, tmp_path):
    found = rows(export(labelled, "csv", tmp_path / "tracks.csv")[1])
    assert list(found[0])[:7] == ["frame", "time", "player", "left", "top", "width", "height"]
    assert [int(row["frame"]) for row in found] == sorted(int(row["frame"]) for row in found)
    assert all(float(row["time"]) == pytest.approx((int(row["frame"]) - 1) / 25) for row in found)
    assert {row["source"] for row in found} == {"labelled", "predicted", "interpolated"}
    for player, track in open_loop(labelled, roster).tracks().items():
        own = [
            [row[key] for key in ("frame", "left", "top", "width", "height")]
            for row in found
            if row["player"] == player
        ]
        assert np.array(own, float) == pytest.approx(track, abs=0.051)


def test_mot_keeps_numeric_ids_and_says_who_they_are(labelled, tmp_path):
    result, path = export(labelled, "mot", tmp_path / "tracks.txt")
    boxes = read_mot(path, labelled.manifest.frames)
    assert boxes.boxes[boxes.ids == 7] == pytest.approx(result.tracks["7"].boxes, abs=0.051)
    assert [row["team"] for row in rows(tmp_path / "tracks.players.csv") if row["track"] == "7"] == ["Blue"]


def test_names_stay_text_in_a_spreadsheet(labelled, roster, tmp_path):
    labelled.adopt_roster(Roster.of([replace(p, name=name) for p, name in zip(roster, NAMES * 2, strict=True)]))
    names = {row["name"] for row in rows(export(labelled, "csv", tmp_path / "tracks.csv")[1])}
    assert names == set(NAMES) - {"=1+1"} | {"'=1+1"}


@pytest.mark.parametrize("command", [["export", "{}", "--out", "{}/tracks.csv"], ["status", "{}"], ["--help"]])
def test_quick_commands_need_neither_torch_nor_label_studio(labelled, command):
    script = "import sys; sys.modules.update(torch=None, label_studio_sdk=None); from teamsheet.cli import main; main()"
    done = subprocess.run([sys.executable, "-c", script, *(part.format(labelled.folder) for part in command)])
    assert done.returncode == 0
