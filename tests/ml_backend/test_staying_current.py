"""Exports are current, or say that they are not."""

import json
import shutil

import pytest

from teamsheet import Match
from teamsheet.ml_backend.home import Credentials
from tests.ml_backend.test_set_up import Misconfigured, serving
from tests.support.commands import Api, Running, exported, free_port, in_folder, status, teamsheet


def labelled_players(folder, env=None):
    rows, warnings = exported(folder, env)
    return {row["player"] for row in rows if row["source"] == "labelled"}, warnings


def put_back(copy, folder):
    shutil.rmtree(folder)
    shutil.copytree(copy, folder)


def test_a_match_that_is_not_served_looks_it_and_its_labels_still_count(match, tmp_path):
    other, port = Match.open(shutil.copytree(match.folder, tmp_path / "other")), free_port()

    def serve(each):
        return Running("serve", each.folder, "--players", 3, "--port", port, log=tmp_path / "log")

    with serve(match) as running:
        api = Api(f"http://127.0.0.1:{port}", Credentials.load().token, status(match.folder)["label_studio"]["project"])
        running.process.kill()
    with serve(other):
        project = api("GET", f"projects/{api.project}/")
        assert project["title"] == "[Not served] Match final"
        assert "not being served" in project["label_config"]
        one, two, three = api.tasks()[:3]
        api.answer(one["id"], "p01")
        assert "It has newer labels" in teamsheet("status", match.folder).stdout
        found = json.loads(teamsheet("find", match.folder, "--time", one["data"]["start"], "--json").stdout)
        assert [each["player"] for each in found if each["labelled"]] == ["p01"]
        api.answer(two["id"], "p02")
    teamsheet("report", match.folder)
    assert "from 2 labels" in (match.folder / "report.html").read_text()
    assert "Starting Label Studio" not in teamsheet("export", match.folder, "--out", tmp_path).stderr

    teamsheet("undo", match.folder)
    with serve(match):
        project = api("GET", f"projects/{api.project}/")
        assert (project["title"], "not being served" in project["label_config"]) == ("Match final", False)
        api.answer(three["id"], "p03")
        assert [answer for _, answer in api.answers()] == ["p01", "p03"]
    assert labelled_players(match.folder) == ({"p01", "p03"}, [])


@pytest.mark.slow
def test_an_older_copy_that_is_put_back_catches_up(serve, api_of, match, existing, home, tmp_path):
    never_served = shutil.copytree(match.folder, tmp_path / "never-served")
    with serve(match.folder):
        api = api_of(match)
        api.answer(api.next_task()["id"], "1")
        older = shutil.copytree(match.folder, tmp_path / "older")
        api.answer(api.next_task()["id"], "2")
    assert api("GET", f"projects/{api.project}/")["title"].startswith("[Not served]")
    api.answer(api.next_task()["id"], "3")

    for copy in (older, never_served):
        put_back(copy, match.folder)
        assert labelled_players(match.folder, existing)[0] == {"1", "2", "3"}

    (match.folder / "history.jsonl").write_text("damaged\n")
    assert "Move it away" in teamsheet("export", match.folder, "--out", tmp_path, check=False).stderr
    for env in (existing, existing | {"TEAMSHEET_HOME": str(tmp_path / "new-home")}):
        (match.folder / "history.jsonl").unlink()
        assert labelled_players(match.folder, env)[0] == {"1", "2", "3"}


@pytest.mark.slow
def test_a_copy_has_its_own_project_and_a_moved_folder_keeps_its_own(serve, api_of, match, annotator, tmp_path):
    with serve(match.folder):
        api = api_of(match)
        api.label_next(annotator, 3)
    before, copy = in_folder(match), Match.open(shutil.copytree(match.folder, tmp_path / "copy"))
    assert [f"is a copy of {match.folder}" in warning for warning in exported(copy.folder)[1]] == [True]
    with serve(copy.folder) as running:
        assert "This one gets a project of its own" in running.output
        assert api_of(copy).project != api.project
        assert api_of(copy).answers() == before
        api_of(copy).act("delete_tasks_annotations")

    moved = Match.open(shutil.move(match.folder, tmp_path / "moved"))
    with serve(moved.folder):
        assert api_of(moved).project == api.project
        assert (api.answers(), in_folder(moved), in_folder(copy)) == (before, before, [])

        # As on a colleague's machine, from which this folder cannot be seen.
        away = Match.open(shutil.copytree(moved.folder, tmp_path / "away"))
        record = json.loads((away.folder / "label-studio.json").read_text())
        (away.folder / "label-studio.json").write_text(json.dumps(record | {"folder": str(tmp_path / "unseen")}))
        with serve(away.folder, env={"TEAMSHEET_HOME": str(tmp_path / "colleague")}):
            assert api_of(away).project != api.project
            assert api_of(away).answers() == before


def test_after_preprocessing_again_labels_on_the_old_tasks_count(serve, api_of, match, synthetic, existing):
    with serve(match.folder):
        api = api_of(match)
        api.answer(api.next_task()["id"], "1")
    again = ["preprocess", synthetic.video, "--match", match.folder, "--detections", synthetic.detections]
    teamsheet(*again, "--set", "min_frames=2", env=existing)
    api.answer(api.next_task()["id"], "2")
    assert labelled_players(match.folder, existing) == ({"1", "2"}, [])
    assert "lacks some of its tasks" in teamsheet("sync", match.folder, env=existing, check=False).stderr

    api.answer(api.next_task()["id"], "3")
    with serve(match.folder):
        new = Match.open(match.folder)
        assert api_of(new).project == api.project
        assert sorted(task["data"]["tracklet"] for task in api.tasks()) == sorted(new.tracklets.ids)
        assert api.answers() == in_folder(new)
        assert {answer for _, answer in in_folder(new)} == {"1", "2", "3"}
        assert api.http.get(api.tasks()[0]["data"]["strip"]).status_code == 200


@pytest.mark.slow
def test_a_server_that_gives_short_pages_and_webhooks_is_heard_to_the_end(match, tmp_path):
    with Misconfigured(TASK_API_PAGE_SIZE_MAX="4", WEBHOOK_BATCH_SIZE="5") as server:
        arguments, env = serving(server, match)
        with Running(*arguments, log=tmp_path / "log", env=env) as running:
            api = Api(server.url, server.credentials.token, status(match.folder)["label_studio"]["project"])
            teamsheet("sync", match.folder)
            api.accept()
            assert (status(match.folder)["steps"], status(match.folder)["accepted"]) == (2, len(match.tracklets))
            assert not any(label.outdated for label in match.read_labels())
            api.act("delete_tasks_annotations")
            assert running.printed("Warning:") == [
                f"{len(match.tracklets)} labels were deleted in Label Studio. "
                f"To bring them back: teamsheet undo {match.folder} 3"
            ]
        for task in list(json.loads((match.folder / "tasks.json").read_text()))[:10]:
            api.answer(task, "other")
        (match.folder / "tasks.json").unlink()
        assert len(api.tasks()) == 4
        assert exported(match.folder, env)[1] == []
    assert len(in_folder(match)) == 10
