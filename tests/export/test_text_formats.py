import csv
import json
import shutil
import subprocess
import sys
from dataclasses import replace
from xml.etree import ElementTree

import numpy as np
import pyarrow.parquet
import pytest
from pycocotools.coco import COCO

from benchmarks.peers import run_peer
from teamsheet import Roster, Settings
from teamsheet.evaluation.annotator import Annotator
from teamsheet.evaluation.truth import Truth
from teamsheet.export import FORMATS
from teamsheet.match import Label
from teamsheet.preprocess import preprocess
from teamsheet.readers.mot import read_mot
from teamsheet.workflows.exporting import ExportOptions, Selection, export
from teamsheet.workflows.naming import open_loop
from tests.support import NAMES


def rows(path):
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def test_csv_has_the_loop_s_tracks_in_frame_order(labelled, tmp_path):
    found = rows(export(labelled, "csv", tmp_path / "tracks.csv")[1])
    assert list(found[0])[:7] == ["frame", "time", "player", "left", "top", "width", "height"]
    assert [int(row["frame"]) for row in found] == sorted(int(row["frame"]) for row in found)
    assert all(float(row["time"]) == pytest.approx((int(row["frame"]) - 1) / 25) for row in found)
    assert {row["source"] for row in found} - {"interpolated"} == {"labelled", "predicted"}
    for player, track in open_loop(labelled).tracks().items():
        own = [
            [row[key] for key in ("frame", "left", "top", "width", "height")]
            for row in found
            if row["player"] == player
        ]
        assert np.array(own, float) == pytest.approx(track, abs=0.051)


def test_a_short_gap_is_filled_and_marked(short, tmp_path):
    boxes = np.loadtxt(short.truth, delimiter=",")
    np.savetxt(tmp_path / "boxes.txt", boxes[(boxes[:, 1] != 1) | (abs(boxes[:, 0] - 25) > 10)], "%g", ",")
    match = preprocess([short.video], tmp_path / "m", Settings(linker="sort"), tmp_path / "boxes.txt")  # it ends there
    annotator = Annotator(match, Truth.read(short.truth, 50, match.adopt_roster(Roster.read(short.roster))))
    match.write_labels([Label(int(id), annotator.answer(id), 1) for id in match.tracklets.ids])
    found = rows(export(match, "csv", tmp_path / "a.csv")[1])
    sources = {int(row["frame"]): row["source"] for row in found if row["player"] == "1"}
    assert [sources[frame] for frame in (10, 25, 40)] == ["labelled", "interpolated", "labelled"]


def test_mot_keeps_numeric_ids_and_says_who_they_are(labelled, roster, tmp_path):
    labelled.adopt_roster(Roster.of(list(roster)[::-1]))  # so that no id is also its place in the roster
    result, path = export(labelled, "mot", tmp_path / "tracks.txt")
    boxes = read_mot(path, labelled.manifest.frames)
    assert boxes.boxes[boxes.ids == 7] == pytest.approx(result.tracks["7"].boxes, abs=0.051)
    assert "seqLength=600" in (tmp_path / "seqinfo.ini").read_text()
    assert [row["team"] for row in rows(tmp_path / "tracks.players.csv") if row["track"] == "7"] == ["Blue"]


def test_names_stay_text_in_a_spreadsheet(awkward, tmp_path):
    names = {row["name"] for row in rows(export(awkward, "csv", tmp_path / "tracks.csv")[1])}
    assert names == set(NAMES) - {"=1+1"} | {"'=1+1"}


@pytest.mark.parametrize("command", [["export", "{}", "--out", "{}/tracks.csv"], ["status", "{}"], ["--help"]])
def test_quick_commands_need_neither_torch_nor_label_studio(labelled, command):
    script = "import sys; sys.modules.update(torch=None, label_studio_sdk=None); from teamsheet.cli import main; main()"
    done = subprocess.run([sys.executable, "-c", script, *(part.format(labelled.folder) for part in command)])
    assert done.returncode == 0


def test_parquet_has_the_csv_s_rows_with_names_as_they_are(awkward, tmp_path):
    table = pyarrow.parquet.read_table(export(awkward, "parquet", tmp_path / "a.parquet")[1]).to_pydict()
    expected = rows(export(awkward, "csv", tmp_path / "a.csv")[1])
    assert list(table) == list(expected[0])
    for column in ("player", "source", "number", "team"):
        assert table[column] == [row[column] for row in expected]
    for columns, rounding in (("frame time confidence", 0.00051), ("left top width height", 0.051)):
        for column in columns.split():
            assert np.allclose(table[column], [float(row[column]) for row in expected], rtol=0, atol=rounding), column
    assert set(table["name"]) == set(NAMES)


def test_players_and_ranges_can_be_chosen(awkward, tmp_path):
    found = rows(
        export(awkward, "csv", tmp_path / "a.csv", ExportOptions(Selection(["3", "9"], [(1, 2), (10, 12)])))[1]
    )
    everything = rows(export(awkward, "csv", tmp_path / "b.csv")[1])
    assert found == [r for r in everything if r["player"] in ("3", "9") and int(float(r["time"])) in (1, 10, 11)] != []


def test_coco_takes_classes_from_the_roster_and_keeps_a_track_id_a_player(labelled, roster, tmp_path):
    labelled.adopt_roster(Roster.of([replace(p, role={"1": "GK", "2": "Referee"}.get(p.id, "")) for p in roster]))
    coco = COCO(export(labelled, "coco", tmp_path / "a.json")[1])
    named = {(a["player"], a["track_id"], a["category_id"]) for a in coco.anns.values() if a["player"]}
    assert named == {(id, int(id), {"1": 2, "2": 3}.get(id, 1)) for id in roster.ids}


def test_cvat_counts_from_zero_and_ends_each_span_outside(awkward, tmp_path):
    result, path = export(awkward, "cvat", tmp_path / "a.xml")
    root = ElementTree.parse(path).getroot()
    assert {attribute.text for attribute in root.iterfind("track/box/attribute[@name='name']")} == set(NAMES)
    for element, track in zip(root.iter("track"), result.tracks.values(), strict=True):
        shown = {int(box.get("frame")) for box in element if box.get("outside") == "0"}
        assert shown == set(track.frames - 1)
        assert {int(box.get("frame")) for box in element} - shown == {frame + 1 for frame in shown} - shown - {600}


def test_sportscode_has_a_row_a_player_even_for_namesakes(awkward, tmp_path):
    result, path = export(awkward, "sportscode", tmp_path / "a.xml")
    root = ElementTree.parse(path).getroot()
    seconds = {row.findtext("code"): 0 for row in root.iter("row")}
    assert len(seconds) == 12
    for each in root.iter("instance"):
        seconds[each.findtext("code")] += float(each.findtext("end")) - float(each.findtext("start"))
    assert list(seconds.values()) == pytest.approx([len(track.frames) / 25 for track in result.tracks.values()])


@pytest.mark.parametrize("format", [name for name in FORMATS if name != "epts"])  # that needs metres
def test_a_match_with_no_names_yet_exports_cleanly_and_a_failure_leaves_no_file(match, roster, tmp_path, format):
    def fail(*step):
        raise OSError("disk full")

    match.adopt_roster(roster)
    result, path = export(match, format, tmp_path / "ok" / "out", ExportOptions(Selection(ranges=[(0, 0.5)])))
    assert (result.tracks, path.exists()) == ({}, True)
    if format not in (
        "cvat",
        "sportscode",
        "reel",
        "shots",
        "reid",
    ):  # with nobody named, these have no step to fail in
        with pytest.raises(OSError, match="disk full"):
            export(
                match, format, tmp_path / "failed" / "out", ExportOptions(Selection(ranges=[(0, 0.5)])), progress=fail
            )
        assert list((tmp_path / "failed").iterdir()) == []


@pytest.mark.slow
def test_trackeval_kloppy_and_datumaro_read_the_exports(awkward, synthetic, tmp_path):
    result, _ = export(awkward, "mot", tmp_path / "ours" / "final.txt")
    (tmp_path / "final" / "gt").mkdir(parents=True)
    shutil.copy(synthetic.truth, tmp_path / "final" / "gt" / "gt.txt")
    shutil.copy(tmp_path / "ours" / "seqinfo.ini", tmp_path / "final")
    assert float(run_peer("score_folder", tmp_path / "final", tmp_path / "ours").splitlines()[-1]) > 0.93

    codes = json.loads(run_peer("read_sportscode", export(awkward, "sportscode", tmp_path / "a.xml")[1]))
    assert {code for code, *_ in codes} == set(result.roster.titles.values())

    boxes = json.loads(run_peer("read_cvat", export(awkward, "cvat", tmp_path / "cvat" / "a.xml")[1]).splitlines()[-1])
    own = sorted(box[:5] for box in boxes if box[5]["track_id"] == 0 and not box[5]["outside"])
    assert np.array(own) == pytest.approx(result.tracks["1"].table() - (1, 0, 0, 0, 0), abs=0.11)
