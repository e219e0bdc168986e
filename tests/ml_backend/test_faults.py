"""Things die, and no label is lost."""

import contextlib
import os
import random
import shutil
import sqlite3
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import httpx
import psutil
import pytest

from teamsheet import Match, Settings
from teamsheet.evaluation.synthetic import SyntheticMatch
from teamsheet.ml_backend.home import Credentials
from teamsheet.ml_backend.project.record import ProjectRecord
from teamsheet.preprocess import preprocess
from tests.support.commands import Api, Running, free_port, in_folder, status, teamsheet, wait_until


def test_lost_webhooks_and_an_interrupted_upload_mend_themselves(serve, api_of, match):
    with serve(match.folder):
        api = api_of(match)
        api.answer(api.next_task()["id"], "1")
        api("DELETE", f"webhooks/{api('GET', 'webhooks/', project=api.project)[0]['id']}/")
        api.answer(api.next_task()["id"], "2")
        wait_until(lambda: len(in_folder(match)) == 2)
        before = in_folder(match)
        api.act("delete_tasks", [task["id"] for task in api.tasks()][::2])
        wait_until(lambda: len(api.tasks()) == len(match.tracklets) and status(match.folder)["label_studio"]["serving"])
        assert sorted(task["data"]["tracklet"] for task in api.tasks()) == match.tracklets.ids.tolist()
        assert api.answers() == in_folder(match) == before


def test_a_killed_label_studio_comes_back_and_export_finds_what_a_killed_backend_missed(match, tmp_path):
    with Running("serve", match.folder, "--players", 3, "--port", free_port(), log=tmp_path / "log") as running:
        studio = status(match.folder)["label_studio"]
        api = Api(studio["url"], Credentials.load().token, studio["project"])
        api.answer(api.next_task()["id"], "p01")
        psutil.Process(running.process.pid).children()[0].kill()

        def is_back():
            with contextlib.suppress(httpx.TransportError):
                return api.next_task()

        api.answer(wait_until(is_back)["id"], "p02")
        assert len(in_folder(match)) == 2
        api("DELETE", f"webhooks/{api('GET', 'webhooks/', project=api.project)[0]['id']}/")
        task = api.next_task()["id"]
        running.process.send_signal(psutil.signal.SIGSTOP)
        api.answer(task, "p03")
        running.process.kill()
    assert len(in_folder(match)) == 2
    assert "of 3 players" in teamsheet("export", match.folder, "--out", tmp_path / "a.csv").stdout


@pytest.mark.slow
def test_a_match_copied_to_another_machine_is_rebuilt_there_with_its_labels(serve, api_of, labelled, tmp_path):
    record = ProjectRecord(match=labelled.manifest.id, url="http://127.0.0.1:1", project=1, embedded=False)
    (labelled.folder / "label-studio.json").write_text(record.model_dump_json())
    before, moved = in_folder(labelled), Match.open(shutil.move(labelled.folder, tmp_path / "moved"))
    with serve(moved.folder):
        assert api_of(moved).answers() == in_folder(moved) == before


@pytest.mark.slow
def test_a_folder_that_comes_back_from_another_machine_keeps_the_labels_made_there(serve, api_of, match, tmp_path):
    with serve(match.folder):
        api = api_of(match)
        api.answer(api.next_task()["id"], "1")
    description = api("GET", f"projects/{api.project}/")["description"]
    api("PATCH", f"projects/{api.project}/", {"description": "out of sight, as if on another machine"})
    with serve(match.folder):
        away = api_of(match)
        away.answer(away.next_task()["id"], "2")
    away("DELETE", f"projects/{away.project}/")
    api("PATCH", f"projects/{api.project}/", {"description": description})
    with serve(match.folder):
        assert api_of(match).answers() == in_folder(match)
        assert len(in_folder(match)) == 2


@pytest.mark.slow
def test_a_database_from_an_older_backup_gets_the_newer_labels_back(serve, api_of, match, home, tmp_path):
    def copy(source, target):
        with contextlib.closing(sqlite3.connect(source)) as old, contextlib.closing(sqlite3.connect(target)) as new:
            old.backup(new)

    database = home / "label-studio" / "label_studio.sqlite3"
    with serve(match.folder):
        api = api_of(match)
        api.answer(api.next_task()["id"], "1")
        copy(database, tmp_path / "backup")
        for answer in "23":
            api.answer(api.next_task()["id"], answer)
    before = in_folder(match)
    copy(tmp_path / "backup", database)
    fresh = next(task for task in api.tasks() if task["data"]["tracklet"] not in dict(before))
    api.answer(fresh["id"], "4")  # which gets the id of a lost annotation
    with serve(match.folder):
        assert api.answers() == in_folder(match) == sorted([*before, (fresh["data"]["tracklet"], "4")])


def test_only_task_media_is_served_and_only_after_a_login(serve, api_of, match, server, tmp_path):
    (tmp_path / "private.jpg").write_text("private")
    (match.folder / "media" / "link.jpg").symlink_to(tmp_path / "private.jpg")
    (match.folder / "media" / "page.html").write_text("<script>1</script>")
    with serve(match.folder) as running:
        api, media = api_of(match), ProjectRecord.read(match.folder).media

        def fetch(client, name):
            return client.get(f"{server.url}/data/local-files/", params={"d": f"{media}/{name}"}).status_code

        assert (fetch(api.http, "video.mp4"), fetch(httpx, "video.mp4")) == (200, 401)
        for name in ("link.jpg", "page.html", "../../credentials.json"):
            assert fetch(api.http, name) >= 400
        arguments = [part for process in psutil.Process().children(recursive=True) for part in process.cmdline()]
    login = Credentials.load()
    logs = running.output + (server.studio.media_root.parent / "label-studio" / "server.log").read_text()
    stored = b"".join(path.read_bytes() for path in match.folder.iterdir() if path.is_file())
    for secret in (login.secret, login.token, login.password):
        assert secret not in logs + " ".join(arguments)
        assert secret.encode() not in stored


@pytest.mark.slow
def test_four_annotators_make_500_labels_while_the_backend_is_killed_ten_times(serve, api_of, tmp_path):
    made = SyntheticMatch.generate(tmp_path / "long", seconds=12, team_size=11)
    match = preprocess([made.video], tmp_path / "match", Settings(linker="sort", cut_iou=0.05), made.detections)
    assert len(match.tracklets) > 550
    backend = serve(match.folder, roster=made.roster).__enter__()
    owner = api_of(match)
    given, quota = [], threading.Semaphore(0)

    def annotate(number):
        api, choices = owner.invite(f"soak{number}-{os.getpid()}@example.com"), random.Random(number)
        for _ in range(125):
            assert quota.acquire(timeout=300)
            task, answer = api.next_task(), str(choices.randint(1, 22))
            parent = task["predictions"][0]["id"] if task["predictions"] else None
            api.answer(task["id"], answer, parent_prediction=parent)
            given.append((task["data"]["tracklet"], answer))

    try:
        with ThreadPoolExecutor(4) as pool:
            annotators = [pool.submit(annotate, number) for number in range(4)]
            for kill in range(10):
                quota.release(50)
                wait_until(
                    lambda kill=kill: (
                        len(given) >= 50 * kill + 25 or any(a.done() and a.exception() for a in annotators)
                    ),
                    seconds=300,
                )
                time.sleep(random.Random(kill).random() / 4)
                backend.process.kill()
                backend.process.wait()
                backend.__enter__()
        for annotator in annotators:
            annotator.result()
        wait_until(lambda: len(in_folder(match)) == 500)
        assert in_folder(match) == owner.answers() == sorted(given)
        assert len({tracklet for tracklet, _ in given}) == 500
        assert len(owner.tasks()) == len(match.tracklets)
    finally:
        backend.__exit__()
