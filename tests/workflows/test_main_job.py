"""The main job as a user does it: one command, a real Label Studio, a real browser."""

import csv
import stat

import httpx
import numpy as np
import psutil
import pytest
from playwright.sync_api import expect

from benchmarks.footage import BROADCAST
from teamsheet import Match
from teamsheet.evaluation.annotator import Annotator
from teamsheet.evaluation.metrics import Comparison
from teamsheet.workflows.naming import open_loop
from tests.support.browser import Screen, chromium
from tests.support.commands import Running, exported, free_port, status, teamsheet, wait_until


def label_by_keyboard(screen, match, annotator, count):
    for _ in range(count):
        loop = open_loop(match)
        (question,) = loop.suggest(1)
        assert screen.tracklet == question
        assert screen.selected == [loop.naming.guesses[match.tracklets.row(question)]]
        assert f"Named right: about {loop.estimate():.0%}" in screen.headline
        screen.choose(annotator.answer(question))
        screen.submit()


def test_label_edit_delete_restart_and_export(synthetic, roster, annotator, home, tmp_path):
    folder = tmp_path / "final"
    arguments = ["--roster", synthetic.roster, "--detections", synthetic.detections, "--match", folder]
    command = Running("run", synthetic.video, *arguments, "--port", free_port(), log=tmp_path / "run.log")

    def answers():
        return {label.tracklet: label.answer for label in Match.open(folder).read_labels()}

    with chromium() as browser:
        with command as running:
            match, (url,) = Match.open(folder), running.printed(": open ")
            screen = Screen(browser, url, *running.printed("Email:"), *running.printed("Password:"), roster)
            screen.label_all_tasks()
            label_by_keyboard(screen, match, annotator, 10)
            edited, deleted, *_ = answers()
            waiting = screen.tracklet

            screen.open_tracklet(edited)
            screen.choose("other")
            screen.page.get_by_text("Update", exact=True).click()
            wait_until(lambda: answers()[edited] == "other")

            screen.open_tracklet(deleted)
            screen.delete_annotation()
            wait_until(lambda: deleted not in answers())

            server = status(folder)["label_studio"]["url"]
            assert all(request.startswith((server, "blob:", "data:")) for request in screen.requests)
            assert httpx.get(f"{server}/data/local-files/?d=any/1.jpg").status_code == 401
            children = psutil.Process(running.process.pid).children(recursive=True)
            listening = [c for p in [psutil.Process(running.process.pid), *children] for c in p.net_connections()]
            assert {connection.laddr.ip for connection in listening} == {"127.0.0.1"}
        assert running.process.returncode == 0
        assert children
        assert not any(child.is_running() for child in children)
        assert stat.S_IMODE((home / "credentials.json").stat().st_mode) == 0o600

        with command as running:
            assert "Finding players" not in running.output
            assert (running.printed(": open "), len(answers())) == ([url], 9)
            screen.label_all_tasks()
            expect(screen.page.locator(".ts-line")).to_contain_text(f"Tracklet {waiting},")  # it was still his
            screen.skip()
            label_by_keyboard(screen, match, annotator, 3)

    teamsheet("export", folder, "--format", "csv", "--out", tmp_path / "tracks.csv")
    with (tmp_path / "tracks.csv").open() as file:
        exported = {(row["player"], int(row["frame"])) for row in csv.DictReader(file)}
    assert exported == {(p, frame) for p, track in open_loop(match).tracks().items() for frame in track[:, 0]}
    assert (status(folder)["labels"], status(folder)["skipped"]) == (12, 1)


@pytest.mark.slow
@pytest.mark.skipif(not BROADCAST.video.exists(), reason=f"{BROADCAST.video} is not here")
def test_real_footage_is_named_through_label_studio(tmp_path):
    folder, truth = tmp_path / "final", BROADCAST.truth()
    arguments = ["--roster", BROADCAST.video.with_name("roster.csv"), "--match", folder, "--port", free_port()]
    with chromium() as browser, Running("run", BROADCAST.video, *arguments, log=tmp_path / "log") as running:
        login = *running.printed(": open "), *running.printed("Email:"), *running.printed("Password:")
        screen, annotator = Screen(browser, *login, truth.roster), Annotator(Match.open(folder), truth)
        screen.label_all_tasks()
        for _ in range(2 * len(truth.roster)):
            screen.choose(annotator.answer(screen.tracklet))
            screen.submit()
    tracks = {player: [] for player in truth.roster.ids}
    for row in exported(folder)[0]:
        tracks[row["player"]].append([float(row[key]) for key in ("frame", "left", "top", "width", "height")])
    boxes = truth.as_boxes({player: np.array(rows) for player, rows in tracks.items() if rows})
    score = 100 * Comparison(boxes, truth.rostered).named_idf1()
    print(f"Named IDF1 at two labels a person: {score:.1f}")
    assert score >= 91


def test_the_demo_needs_nothing_and_a_killed_command_leaves_no_server(tmp_path):
    with Running("demo", "--seconds", 3, "--port", 0, log=tmp_path / "demo.log") as running:
        assert "feeds in their boxes" in running.output
        server = running.printed(": open ")[0].split("/projects")[0]
        with httpx.Client(base_url=server) as stranger:
            stranger.get("/user/signup/")
            form = {
                "email": "a@example.com",
                "password": "long enough 1",
                "csrfmiddlewaretoken": stranger.cookies["csrftoken"],
            }
            assert stranger.post("/user/signup/", data=form).status_code == 403
        wait_until(lambda: len(psutil.Process(running.process.pid).children()) == 1)  # preprocessing's has ended
        (child,) = psutil.Process(running.process.pid).children()
        running.process.kill()
        wait_until(lambda: not child.is_running() or child.status() == psutil.STATUS_ZOMBIE)
