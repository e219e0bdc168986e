"""A command replaces only an earlier export, anything else takes --force, and inputs and own files never."""

import json
import shutil
from urllib.parse import unquote

import pytest

from teamsheet import Match, TeamsheetError
from teamsheet.ml_backend.project.match_state import MatchState
from teamsheet.workflows.exporting import ExportOptions, Selection, export
from teamsheet.workflows.reviewing import report
from teamsheet.workflows.rosters import GivenRoster, RosterPlan
from tests.support.commands import teamsheet


def test_inputs_are_never_replaced_wherever_they_and_the_folder_have_moved(labelled, synthetic, roster, tmp_path):
    inputs = [shutil.copy(file, tmp_path) for file in (synthetic.video, synthetic.detections, synthetic.roster)]
    RosterPlan(MatchState.read(labelled), GivenRoster(roster, synthetic.roster)).apply()
    (tmp_path / "a" / "b").mkdir(parents=True)
    moved = Match.open(shutil.move(labelled.folder, tmp_path / "a" / "b"))
    for path, format in zip(inputs, ("video", "mot", "csv"), strict=True):
        done = teamsheet("export", moved.folder, "--format", format, "--out", path, "--force", check=False)
        assert "one of the match's inputs" in done.stderr
    assert (tmp_path / synthetic.video.name).read_bytes() == synthetic.video.read_bytes()


def test_a_roster_file_that_has_been_edited_since_is_still_an_input(labelled, synthetic, roster, tmp_path):
    path = tmp_path / "team.players.csv"
    shutil.copy(synthetic.roster, path)
    RosterPlan(MatchState.read(labelled), GivenRoster(roster, path)).apply()
    path.write_text(path.read_text() + "13,7,Red,player\n")
    with pytest.raises(TeamsheetError, match="inputs"):
        export(Match.open(labelled.folder), "mot", tmp_path / "team.txt", ExportOptions(force=True))
    assert not (tmp_path / "team.txt").exists()


@pytest.mark.parametrize(
    "name", ["history.jsonl", "Match.json", "cache/encoder-0.safetensors", "media/new.csv", "../other/tracklets.npz"]
)
def test_own_files_are_never_replaced(labelled, name):
    shutil.copytree(labelled.folder, labelled.folder.parent / "other")
    with pytest.raises(TeamsheetError, match="own files"):
        export(labelled, "csv", labelled.folder / name, ExportOptions(force=True))
    with pytest.raises(TeamsheetError, match="own files"):
        report(labelled, labelled.folder / name, force=True)


def test_the_home_s_files_are_never_replaced(labelled, home):
    with pytest.raises(TeamsheetError, match="own files"):
        export(labelled, "coco", home / "credentials.json", ExportOptions(force=True))


@pytest.mark.parametrize(
    ("format", "out", "victim"),
    [
        ("csv", "notes.csv", "notes.csv"),
        ("mot", "a.txt", "a.players.csv"),
        ("label-studio", "a.json", "a.config.xml"),
        ("reel", "reels", "reels/7.mp4"),
    ],
)
def test_only_an_unedited_export_is_replaced_without_force(labelled, tmp_path, format, out, victim):
    chosen = Selection(["7"], [(0, 24 if format == "csv" else 1)])
    for _ in range(2):
        export(labelled, format, tmp_path / out, ExportOptions(chosen))
    written = (tmp_path / victim).read_bytes()
    (tmp_path / victim).write_bytes(edited := written[:-1] + b"!")
    with pytest.raises(TeamsheetError, match="add --force"):
        export(labelled, format, tmp_path / out, ExportOptions(chosen))
    assert (tmp_path / victim).read_bytes() == edited
    export(labelled, format, tmp_path / out, ExportOptions(chosen, force=True))
    assert (tmp_path / victim).read_bytes() == written


def test_reports_and_plots_follow_the_same_rule(labelled, synthetic, tmp_path):
    for name in ("page.html", "photo.png"):
        (tmp_path / name).write_text("mine")
    plot = ["evaluate", labelled.folder, "--truth", synthetic.truth, "--plot", tmp_path / "photo.png"]
    for command in (["report", labelled.folder, "--out", tmp_path / "page.html"], plot):
        assert "add --force" in teamsheet(*command, check=False).stderr
    assert report(labelled) == report(labelled) == labelled.folder / "report.html"
    assert report(labelled, tmp_path) == tmp_path / "report.html"


def test_a_second_video_task_leaves_the_first_one_s_footage(labelled, tmp_path):
    def clip_of(start):
        path = export(
            labelled, "label-studio", tmp_path / "task.json", ExportOptions(Selection(ranges=[(start, start + 0.4)]))
        )[1]
        return tmp_path.parent / unquote(json.loads(path.read_text())[0]["data"]["video"].partition("?d=")[2])

    first = clip_of(0)
    footage = first.read_bytes()
    assert clip_of(5).read_bytes() == (tmp_path / "task.clip.mp4").read_bytes() != footage
    assert first.read_bytes() == footage
