"""Exporting, editing and importing boxes."""

import json
import shutil
from dataclasses import replace
from xml.etree import ElementTree

import numpy as np
import pytest
from pycocotools.coco import COCO

from teamsheet import Match, Roster, Settings, TeamsheetError

SUFFIXES = {"mot": ".txt", "cvat": ".xml", "label-studio": ".json"}


def rows(match):
    return {(row.pop("player"), row.pop("frame")): row for row in match.table().to_pylist()}


def box_of(row):
    return [row[key] for key in ("left", "top", "width", "height")]


def differences(before, after):
    return {key for key in before.keys() | after.keys() if before.get(key) != after.get(key)}


def edit_mot(path, player, frame, absent):
    """Move one box, delete the next, and add one for a player who is absent."""
    table = np.loadtxt(path, delimiter=",")
    own = table[:, 1] == int(player)
    table[own & (table[:, 0] == frame), 2] += 10
    added = [frame, int(absent), 5, 6, 20, 40, 1, -1, -1, -1]
    np.savetxt(path, np.vstack([table[~(own & (table[:, 0] == frame + 1))], added]), "%g", ",")


def edit_cvat(path, player, frame, absent):
    tree = ElementTree.parse(path)
    (track,) = [each for each in tree.iter("track") if each.findtext("box/attribute") == player]
    moved, deleted = (track.find(f"box[@frame='{frame + step}']") for step in (-1, 0))
    moved.attrib |= {side: str(float(moved.get(side)) + 10) for side in ("xtl", "xbr")}
    deleted.set("outside", "1")
    corners = 'xtl="5" ytl="6" xbr="25" ybr="46"'
    boxes = "".join(
        f'<box frame="{frame - 1 + outside}" keyframe="1" outside="{outside}" {corners}>'
        f'<attribute name="player">{absent}</attribute></box>'
        for outside in (0, 1)
    )
    tree.getroot().append(ElementTree.fromstring(f'<track id="99" label="player">{boxes}</track>'))
    tree.write(path)


@pytest.fixture
def scene(labelled):
    """A player who is on frames 100 to 102, and one who is not on frame 100."""
    before = rows(labelled)
    ids = labelled.read_roster().ids
    player = next(id for id in ids if all((id, frame) in before for frame in (100, 101, 102)))
    return before, player, next(id for id in ids if (id, 100) not in before)


@pytest.mark.parametrize("format", SUFFIXES)
def test_an_unedited_export_changes_nothing_even_after_the_names_have(awkward, format, tmp_path):
    paths = [awkward.export(format, tmp_path / f"a{SUFFIXES[format]}", ranges=["2-4", "6-7"])]
    if format != "label-studio":
        paths.append(
            awkward.export(format, tmp_path / "set" / f"b{SUFFIXES[format]}", ranges=["8-9"], images=True, every=3)
        )
    first, *rest = awkward.read_labels()
    awkward.write_labels([replace(first, answer="other"), *rest[3:]])
    steps = len(awkward.history())
    assert all("Nothing was changed" in awkward.import_file(path) for path in paths)
    assert len(awkward.history()) == steps


@pytest.mark.parametrize(("format", "edit"), [("mot", edit_mot), ("cvat", edit_cvat)])
def test_only_what_changed_becomes_a_correction(labelled, scene, format, edit, tmp_path):
    before, player, absent = scene
    edit(path := labelled.export(format, tmp_path / f"a{SUFFIXES[format]}"), player, 100, absent)
    assert labelled.import_file(path) == "Boxes: 1 moved, 1 added, 1 deleted."
    after = rows(labelled)
    assert differences(before, after) == {(player, 100), (player, 101), (absent, 100)}
    assert after[player, 100]["left"] == pytest.approx(before[player, 100]["left"] + 10, abs=0.1)
    assert (box_of(after[absent, 100]), after[absent, 100]["source"]) == ([5, 6, 20, 40], "labelled")
    assert "Nothing was changed" in labelled.import_file(path)
    assert (labelled.status()["labels"], labelled.history()[-1].kind) == (15, "boxes")
    coco = COCO(labelled.export("coco", tmp_path / "a.json"))
    assert [each["player"] for each in coco.imgToAnns[100] if each["bbox"] == [5, 6, 20, 40]] == [absent]

    labelled.undo()
    assert rows(labelled) == before
    labelled.undo()
    assert rows(labelled) == after


def test_corrections_outlive_preprocessing_and_keep_their_player(short, tmp_path):
    match = Match.preprocess(short.video, tmp_path / "m", detections=short.detections)
    roster = match.adopt_roster(Roster.placeholders(2))
    path = match.export("mot", tmp_path / "a.txt")
    path.write_text("7,2,5,6,20,40,1,-1,-1,-1\n")
    match.import_file(path)
    again = Match.preprocess(short.video, match.folder, settings=Settings(linker="sort"), detections=short.detections)
    assert again.manifest.id != match.manifest.id
    assert {key: box_of(row) for key, row in rows(again).items()} == {("p02", 7): [5, 6, 20, 40]}
    with pytest.raises(TeamsheetError, match="Player 2 has labels"):
        again.adopt_roster(Roster.of([replace(roster.players[0], id="")]))


def test_renaming_a_track_labels_its_tracklets(labelled, tmp_path):
    label = labelled.read_labels()[0]
    path = labelled.export("label-studio", tmp_path / "a.json", players=[label.answer])
    other = next(player for player in labelled.read_roster() if player.id != label.answer)
    (task,) = json.loads(path.read_text())
    task["annotations"][0]["result"][0]["value"]["labels"] = [other.title]
    path.write_text(json.dumps([task]))
    with pytest.raises(TeamsheetError, match="--force"):
        labelled.import_file(path)
    labelled.import_file(path, force=True)
    assert labelled.loop().prediction(label.tracklet).name == other.id


def test_a_file_that_cannot_be_placed_is_refused_with_the_cause(labelled, original, tmp_path):
    path = labelled.export("mot", tmp_path / "a.txt", ranges=["0-4"])
    text, steps = path.read_text(), len(labelled.history())
    for name, contents, message in [
        ("b.txt", text + "5,99,1,1,9,9,1,-1,-1,-1\n", "called '99'"),
        ("c.txt", text + "5,3,1,1,9,9,1,-1,-1,-1\n5,3,50,1,9,9,1,-1,-1,-1\n", "two new boxes"),
        ("d.xml", "<annotations><track>", "not XML"),
        ("e.xml", "<annotations/>", "no record of a cvat export"),
        ("f.json", "{}", "not a video task"),
        ("g.csv", labelled.export("csv", tmp_path / "tracks.csv").read_text(), "formats shots, mot"),
    ]:
        (tmp_path / name).write_text(contents)
        with pytest.raises(TeamsheetError, match=message):
            labelled.import_file(tmp_path / name)
    assert len(labelled.history()) == steps
    assert "Nothing was changed" in labelled.import_file(shutil.copy(path, tmp_path / "saved.csv"))
