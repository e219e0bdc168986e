"""The backend against a real Label Studio, driven through its API."""

import shutil

import httpx
import pytest

from teamsheet import Match
from teamsheet.ml_backend.home import Credentials
from teamsheet.ml_backend.project import predictions
from teamsheet.ml_backend.project.record import read_tasks, write_tasks
from teamsheet.workflows.naming import open_loop
from teamsheet.workflows.syncing import sync
from tests.support.commands import chosen, exported, result, status, teamsheet, wait_until


def answers(match):
    return {(label.tracklet, label.answer) for label in match.read_labels()}


def personal_access_token(server):
    with httpx.Client(base_url=server.url) as web:
        web.get("/user/login/")
        login = {"email": server.credentials.email, "password": server.credentials.password}
        web.post("/user/login/", data=login | {"csrfmiddlewaretoken": web.cookies["csrftoken"]})
        return web.post("/api/token/", headers={"X-CSRFToken": web.cookies["csrftoken"]}).json()["token"]


def test_every_kind_of_annotation_reaches_the_folder(serve, api_of, match, annotator, existing):
    with serve(match.folder) as running:
        api = api_of(match)
        first, second, _ = api.label_next(annotator, 3)
        assert len(answers(match)) == 3

        api("PATCH", f"annotations/{first['id']}/", {"result": result("other")})
        api("DELETE", f"annotations/{second['id']}/")
        skipped = api.next_task()
        api("POST", f"tasks/{skipped['id']}/annotations/", {"result": [], "was_cancelled": True})
        assert len(answers(match)) == 3
        assert {"other", "skipped"} < {answer for _, answer in answers(match)}
        assert api.next_task()["id"] != skipped["id"]

        api.label_next(annotator, 12)
        wait_until(lambda: status(match.folder)["label_studio"]["backlog"] == 0)
        teamsheet("sync", match.folder, env=existing)
        naming = open_loop(match).naming
        stored = {task["data"]["tracklet"]: [chosen(p) for p in task["predictions"]] for task in api.tasks()}
        assert stored == {t: [guess] for t, guess in zip(match.tracklets.ids, naming.guesses, strict=True)}

        api.accept()
        origins = [label.origin for label in match.read_labels()]
        assert (origins.count("person"), origins.count("bulk")) == (15, len(match.tracklets))
    assert "Warning" not in running.output


def test_serving_again_changes_nothing_and_takes_in_what_was_missed(serve, api_of, match, annotator, server):
    with serve(match.folder):
        api = api_of(match)
        first, _ = api.label_next(annotator, 2)
    api("DELETE", f"annotations/{first['id']}/")
    missed = api.tasks()[0]
    api.answer(missed["id"], "other")
    recorded = read_tasks(match)
    write_tasks(match, dict(zip(recorded, reversed(recorded.values()), strict=True)))  # as if of another project

    with serve(match.folder, env={"LABEL_STUDIO_API_KEY": personal_access_token(server)}):
        assert api_of(match).project == api.project
        assert len(answers(match)) == 2
        assert (missed["data"]["tracklet"], "other") in answers(match)
        assert len(api.tasks()) == len(match.tracklets)
        for part in ("ml/", "webhooks/", "storages/localfiles/"):
            assert len(api("GET", part, project=api.project)) == 1
        api.label_next(annotator, 1)
        assert len(answers(match)) == 3


def test_export_fetches_labels_made_while_the_backend_was_down(serve, api_of, match, existing, tmp_path):
    with serve(match.folder):
        api = api_of(match)
    api.answer(api.tasks()[0]["id"], "5")
    offline = teamsheet("export", match.folder, "--out", tmp_path / "a.csv")
    assert "newer ones in Label Studio are missing" in offline.stderr
    assert {row["player"] for row in exported(match.folder, existing)[0] if row["source"] == "labelled"} == {"5"}


def test_sync_replaces_in_batches_until_imports_prove_slow(serve, api_of, labelled, existing, monkeypatch, caplog):
    def stored():
        return {task["data"]["tracklet"]: [chosen(p) for p in task["predictions"]] for task in api.tasks()}

    with serve(labelled.folder):
        api, naming = api_of(labelled), labelled.read_naming()
    for name, value in existing.items():
        monkeypatch.setenv(name, value)
    monkeypatch.setattr(predictions, "_REPLACE_BATCH", 4)
    monkeypatch.setattr(predictions, "IN_PLACE_BACKLOG", 4)
    for limit in (60, 0):
        wrong = [{"task": task["id"], "result": result("mixed"), "score": 0.5} for task in api.tasks()]
        api("POST", f"projects/{api.project}/import/predictions", wrong)
        monkeypatch.setattr(predictions, "SLOW_IMPORT_SECONDS", limit)
        sync(labelled)
        assert stored() == {tracklet: [guess] for tracklet, guess in zip(naming.ids, naming.guesses, strict=True)}
        assert ("fflag_fix_back_4620" in caplog.text) == (limit == 0)


def test_a_deleted_project_is_rebuilt_with_its_labels(serve, api_of, match, annotator):
    with serve(match.folder):
        api = api_of(match)
        api.label_next(annotator, 3)
        before = [(label.tracklet, label.answer, label.time) for label in match.read_labels()]
        api("DELETE", f"projects/{api.project}/")
        wait_until(lambda: status(match.folder)["label_studio"]["project"] not in (None, api.project))
        tasks = api_of(match).tasks()
        assert {(t["data"]["tracklet"], chosen(a)) for t in tasks for a in t["annotations"]} == answers(match)
        assert sorted((label.tracklet, label.answer, label.time) for label in match.read_labels()) == sorted(before)


def test_two_projects_are_served_at_once_and_only_with_the_secret(serve, api_of, match, tmp_path):
    second = Match.open(shutil.copytree(match.folder, tmp_path / "second"))
    with serve(match.folder, second.folder):
        for each, answer in ((match, "1"), (second, "2")):
            api = api_of(each)
            api.answer(api.next_task()["id"], answer)
        assert [[answer for _, answer in answers(each)] for each in (match, second)] == [["1"], ["2"]]

        backend, secret = api("GET", "ml/", project=api.project)[0]["url"], Credentials.load().secret
        assert httpx.get(f"{backend}/health").status_code == 200
        for route in ("setup", "predict", "webhook", "sync", "undo"):
            for auth in (None, ("teamsheet", "wrong")):
                assert httpx.post(f"{backend}/{route}", json={}, auth=auth).status_code == 401
            assert httpx.post(f"{backend}/{route}", json=[], auth=("teamsheet", secret)).status_code == 400
        assert not any(secret.encode() in path.read_bytes() for path in match.folder.glob("*.json"))


@pytest.mark.parametrize(
    ("token", "media", "cause"),
    [("0" * 40, None, "refuses the token"), (None, "elsewhere", "LOCAL_FILES_DOCUMENT_ROOT=")],
)
def test_a_wrong_token_or_media_root_gives_one_message(server, existing, match, tmp_path, token, media, cause):
    root = tmp_path / media if media else server.studio.media_root
    env = existing | ({"LABEL_STUDIO_API_KEY": token} if token else {})
    done = teamsheet("serve", match.folder, "--players", 3, "--media-root", root, env=env, check=False)
    assert done.returncode == 1
    assert cause in done.stderr.splitlines()[-1]
    assert "Traceback" not in done.stderr
