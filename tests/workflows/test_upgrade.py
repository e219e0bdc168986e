"""What 0.1.0 stored opens whole. That version is taken from git, and really run."""

import io
import itertools
import json
import shutil
import subprocess
import tarfile
from pathlib import Path
from types import SimpleNamespace

import pytest

from teamsheet import Match
from teamsheet.match.storage import migration
from teamsheet.ml_backend.home import Credentials
from teamsheet.ml_backend.project.record import ProjectRecord
from tests.support import ROOT
from tests.support.commands import Api, Running, exported, free_port, in_folder, status, teamsheet, wait_until

FORMAT_1 = "c6e9070"
AS_ITS_LIBRARIES_WERE = """
import importlib.util, pkgutil, av
pkgutil.find_loader = importlib.util.find_spec
av.open = lambda *arguments, metadata_errors=None, open=av.open, **options: open(*arguments, **options)
"""
"""0.1.0 was written for Python 3.13 and PyAV 18."""


@pytest.fixture(scope="module")
def old(synthetic, tmp_path_factory):
    """A folder and a home with labels, a split with a labelled part, a skip and a bulk accept."""
    place = tmp_path_factory.mktemp("format-1")
    archive = subprocess.run(["git", "archive", FORMAT_1, "src"], cwd=ROOT, capture_output=True)
    if archive.returncode:
        pytest.skip(f"This clone lacks commit {FORMAT_1}.")
    with tarfile.open(fileobj=io.BytesIO(archive.stdout)) as source:
        source.extractall(place, filter="data")
    (place / "src" / "sitecustomize.py").write_text(AS_ITS_LIBRARIES_WERE)
    folder, port, env = place / "final", free_port(), {"PYTHONPATH": str(place / "src")}
    arguments = ["--roster", synthetic.roster, "--detections", synthetic.detections, "--match", folder, "--port", port]
    with Running("run", synthetic.video, *arguments, log=place / "log", env=env) as running:
        api = Api(f"http://127.0.0.1:{port}", Credentials.load().token, running.printed(": open ")[0].split("/")[-2])
        for answer in "123":
            api.answer(api.next_task()["id"], answer)
        teamsheet("sync", folder, env=env)
        plain = shutil.copytree(folder, place / "plain")
        free = sorted((task for task in api.tasks() if not task["annotations"]), key=lambda t: -t["data"]["seconds"])
        api.answer(free[0]["id"], "mixed")
        api.answer(api.tasks()[-1]["id"], "4")
        api.answer(free[1]["id"], "1", result=[], was_cancelled=True)
        api.accept(task["id"] for task in free[2:8])
        answers, tasks = api.answers(), {task["id"]: task["data"]["tracklet"] for task in api.tasks()}
    assert (folder / "labels.json").exists()
    return SimpleNamespace(**locals(), untouched=shutil.copytree(folder, place / "untouched"))


def test_a_folder_and_home_go_on_in_the_same_project(old, tmp_path):
    api, match = old.api, Match.open(old.folder)
    now = status(old.folder)
    assert (now["labels"], now["accepted"], now["skipped"], now["tracklets"]) == (11, 6, 1, len(old.tasks))
    rows, warnings = exported(old.folder)
    assert {row["player"] for row in rows if row["source"] == "labelled"} == set("1234")
    assert (max(float(row["confidence"]) for row in rows if row["source"] == "accepted") < 1, warnings) == (True, [])

    with Running("serve", old.folder, "--port", old.port, log=tmp_path / "log") as running:
        assert status(old.folder)["label_studio"]["project"] == int(api.project)
        assert {task["id"]: task["data"]["tracklet"] for task in api.tasks()} == old.tasks
        assert api.answers() == in_folder(match) == old.answers
        assert api.http.get(api.tasks()[-1]["data"]["strip"]).status_code == 200
        teamsheet("undo", old.folder)  # the bulk accept
        api.answer(api.next_task()["id"], "5")
        wait_until(lambda: len(api.answers()) == len(in_folder(match)) == 7)
    assert "Warning" not in running.output

    after = in_folder(match)
    for backup in (old.plain, old.untouched):
        shutil.rmtree(old.folder)
        shutil.copytree(backup, old.folder)
        exported(old.folder)
        assert in_folder(Match.open(old.folder)) == after


def test_stored_names_stay_where_they_were_right(old, tmp_path):
    folder = shutil.copytree(old.plain, tmp_path / "plain")
    assert Match.open(folder).read_naming().summary.estimate > 0


def test_the_counts_of_searched_frames_are_kept_and_leftover_chunks_are_removed(old, tmp_path):
    folder = shutil.copytree(old.plain, tmp_path / "plain")
    stored = json.loads((folder / "match.json").read_bytes())
    stored["teacher_looks"] -= 7  # with a box file the two are equal
    assert stored["looks"] > stored["teacher_looks"] > 0
    (folder / "match.json").write_text(json.dumps(stored))
    (folder / "chunks" / "0").mkdir(parents=True)
    (folder / "chunks" / "0" / "tracklets.npz").touch()

    manifest = Match.open(folder).manifest
    assert (manifest.detection_frames, manifest.teacher_frames) == (stored["looks"], stored["teacher_looks"])
    assert not (folder / "chunks").exists()


def test_a_folder_that_cannot_be_changed_is_read_as_it_is(old, tmp_path, monkeypatch):
    def read_only(folder):
        raise PermissionError(13, "Read-only file system", str(folder))

    folder = shutil.copytree(old.untouched, tmp_path / "final")
    monkeypatch.setattr("teamsheet.match.folder.locked", read_only)
    assert in_folder(Match.open(folder)) == old.answers
    assert not (folder / "history.jsonl").exists()


def test_a_migration_that_is_killed_at_any_point_loses_nothing(old, tmp_path, monkeypatch):
    def stored(folder):
        return in_folder(match := Match.open(folder)), match.read_roster(), ProjectRecord.read(folder), match.manifest

    class Killed(BaseException):
        pass

    def dying(act):
        def unless_killed(*arguments, **options):
            if next(acts) >= survived:
                raise Killed
            return act(*arguments, **options)

        return unless_killed

    expected = stored(shutil.copytree(old.untouched, tmp_path / "whole"))
    for survived in itertools.count():
        folder, acts = shutil.copytree(old.untouched, tmp_path / str(survived)), itertools.count()
        try:
            with monkeypatch.context() as patch:
                for name in ("replace", "unlink"):
                    patch.setattr(Path, name, dying(getattr(Path, name)))
                migration.migrate(folder)
            break
        except Killed:
            assert stored(folder) == expected
    assert survived > 6
    assert stored(folder) == expected
