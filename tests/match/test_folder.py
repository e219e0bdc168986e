import json
import os
import shutil
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from teamsheet import Match, Settings, TeamsheetError
from teamsheet.base.files import atomic, write_text
from teamsheet.match import Timeline
from teamsheet.workflows.exporting import export
from teamsheet.workflows.status import status


def test_a_match_folder_holds_no_pickle(labelled):
    files = [path for path in labelled.folder.rglob("*") if path.is_file() and path.name != ".lock"]
    assert {path.suffix for path in files} <= {".json", ".jsonl", ".jpg", ".mp4", ".safetensors", ".npy", ".npz"}
    assert np.load(labelled.folder / "features.npy", allow_pickle=False).dtype != object
    archives = [path for path in files if path.suffix == ".npz"]
    assert len(archives) >= 4
    for path in archives:
        with np.load(path, allow_pickle=False) as arrays:
            assert all(array.dtype != object for array in arrays.values())


def test_a_folder_of_a_newer_version_is_refused(match):
    path = match.folder / "match.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | {"format": 99}))
    with pytest.raises(TeamsheetError, match="newer teamsheet"):
        Match.open(match.folder)


def test_the_stored_naming_lapses_when_a_label_changes(labelled):
    assert labelled.read_naming() is not None
    first, *rest = labelled.read_labels()
    labelled.write_labels([replace(first, answer="other"), *rest])
    assert labelled.read_naming() is None


def test_a_label_keeps_boxes_that_say_who_was_meant(labelled):
    label = labelled.read_labels()[0]
    boxes = {int(frame): box for frame, *box in labelled.boxes(label.tracklet).tolist()}
    assert len(label.anchors) == 5
    assert all(box == pytest.approx(boxes[frame], abs=0.06) for frame, *box in label.anchors)


def test_a_failed_write_leaves_the_old_file_and_nothing_else(tmp_path):
    (path := tmp_path / "labels.json").write_text("old")
    with pytest.raises(OSError, match="full"), atomic(path) as scratch:
        scratch.write_text("ne")
        raise OSError("full")
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]


def test_a_failed_write_names_the_file_that_was_asked_for(tmp_path):
    (tmp_path / "taken").mkdir()
    for path in (tmp_path / "taken", tmp_path / "missing" / "a.csv"):
        with pytest.raises(OSError) as failure:
            write_text(path, "text")
        assert failure.value.filename == str(path)


def test_a_thing_that_stands_still_keeps_its_place_on_the_ground():
    steps = np.array([[1, 0, 0], [1, 10, 0], [0.5, 0, 0], [1, 99, 99]])  # pan right, zoom in, cut
    timeline = Timeline.from_steps(np.arange(4.0), steps, cuts=np.array([3]))
    frames, boxes = np.arange(1, 5), np.array([[50.0, 20, 4, 8], [40, 20, 4, 8], [80, 40, 8, 16], [50, 20, 4, 8]])
    assert timeline.to_stabilised(frames, boxes).tolist() == [[50, 20, 4, 8]] * 4
    assert timeline.from_stabilised(frames, timeline.to_stabilised(frames, boxes)) == pytest.approx(boxes)
    assert timeline.shots.tolist() == [0, 0, 0, 1]


def test_one_choice_of_a_preset_can_be_changed():
    settings = Settings().changed("paper", {"association": "rnmf"})
    assert (settings.linker, settings.association) == ("sort", "rnmf")
    assert Settings.model_validate_json(settings.model_dump_json()) == settings


def test_a_read_only_folder_can_be_looked_at_and_exported(labelled, monkeypatch):
    """As a user who may read, but not write, the folder and TEAMSHEET_HOME."""
    with tempfile.TemporaryDirectory() as scratch:
        folder = shutil.copytree(labelled.folder, Path(scratch, "final"))
        export(labelled, "csv", labelled.folder / "a.csv")  # so that its module has been imported
        monkeypatch.setenv("TEAMSHEET_HOME", str(folder / "home"))
        (folder / ".lock").unlink(missing_ok=True)
        Path(scratch).chmod(0o777)
        folder.chmod(0o555)
        user = os.geteuid()
        os.seteuid(user or 65534)
        try:
            assert status(Match.open(folder))["labels"] == 12
            assert len(export(Match.open(folder), "csv", Path(scratch, "a.csv"))[0].tracks) == 12
        finally:
            os.seteuid(user)
            folder.chmod(0o755)
