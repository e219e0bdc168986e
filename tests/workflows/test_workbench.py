"""Annotators and a reviewer at work, in a real browser."""

import json
import shutil

import pytest
from playwright.sync_api import expect

from teamsheet import Match, Roster
from teamsheet.ml_backend.home import Credentials
from teamsheet.workflows.reviewing import report
from tests.support import NAMES
from tests.support.browser import Screen, chromium
from tests.support.commands import Api, Running, free_port, status, teamsheet, wait_until


@pytest.fixture
def browser():
    with chromium() as running:
        yield running


def serve(match, roster, port, *more):
    return Running("serve", match.folder, "--roster", roster, "--port", port, *more, log=match.folder.parent / "log")


def enter(browser, running, roster):
    """The owner's screen, and the project's API."""
    (url,), login = running.printed(": open "), Credentials.load()
    api = Api(url.split("/projects")[0], login.token, url.split("/")[-2])
    return Screen(browser, url, login.email, login.password, roster), api


def answers(match):
    return {label.tracklet: label.answer for label in match.read_labels()}


@pytest.mark.slow
def test_mixed_makes_tasks_of_the_parts_and_the_roster_can_change(browser, swapped, synthetic, roster, tmp_path):
    match, port = Match.open(shutil.copytree(swapped.match.folder, tmp_path / "final")), free_port()
    with serve(match, synthetic.roster, port) as running:
        screen, api = enter(browser, running, roster)
        screen.open_tracklet(swapped.tracklet)
        screen.choose("mixed")
        screen.page.keyboard.press("Control+Enter")
        parts = match.splitter.parts(swapped.tracklet)
        wait_until(lambda: set(parts) <= {task["data"]["tracklet"] for task in api.tasks()})
        screen.open_tracklet(parts[1])  # which waits for its pictures
        screen.open_tracklet(swapped.tracklet)
        screen.delete_annotation()
        wait_until(lambda: len(api.tasks()) == len(match.tracklets))

        screen.label_all_tasks()
        first = screen.tracklet
        screen.choose("3")
        screen.submit()

    names = [*NAMES, *(f"Forename Surname-{n}" for n in range(34))]
    rows = [f'{n},"{name.replace(chr(34), 2 * chr(34))}",{("Red", "Blue")[n > 20]}' for n, name in enumerate(names, 1)]
    (tmp_path / "squads.csv").write_text("\n".join(["id,name,team", *rows]), encoding="utf-8")
    (tmp_path / "short.csv").write_text("id,name\n1,Ada\n")
    refusal = teamsheet("serve", match.folder, "--roster", tmp_path / "short.csv", "--port", port, check=False)
    assert "Red 3 has labels" in refusal.stderr

    with serve(match, tmp_path / "squads.csv", port) as running:
        screen, _ = enter(browser, running, Roster.read(tmp_path / "squads.csv"))
        screen.label_all_tasks()
        for name in NAMES:
            expect(screen.page.locator(".ts-roster")).to_contain_text(name)
        assert "3" in screen.thumbnails()
        second = screen.tracklet
        screen.choose("40")
        screen.submit()
    assert answers(match) == {first: "3", second: "40"}


def test_two_annotators_a_disagreement_and_a_bulk_accept(browser, match, unnumbered, unnumbered_file, annotator):
    port, roster = free_port(), unnumbered
    with serve(match, unnumbered_file, port, "--share") as running:
        owner, api = enter(browser, running, roster)
        invitation = f"http://127.0.0.1:{port}/user/" + running.printed("Invite:")[0].split("/user/")[1]
        guest = Screen(browser, owner.url, "guest@example.com", "a long password 1", roster, invitation)
        for screen in (owner, guest):
            screen.label_all_tasks()
        for screen in (owner, guest) * 6:
            assert owner.tracklet != guest.tracklet
            screen.choose(annotator.answer(screen.tracklet))
            screen.submit()
        assert len({label.annotator for label in match.read_labels()}) == 2
        assert len(answers(match)) == len(match.read_labels()) == 12
        assert len(set(answers(match).values())) >= 11

        disputed = next(label for label in match.read_labels() if label.annotator == "guest@example.com")
        (task,) = [task["id"] for task in api.tasks() if task["data"]["tracklet"] == disputed.tracklet]
        api.answer(task, "other")
        guest.open_tracklet(disputed.tracklet)
        guest.page.goto(f"http://127.0.0.1:{port}/projects", wait_until="networkidle")
        assert guest.refused == []
        teamsheet("sync", match.folder)
        assert all(len(task["predictions"]) == 1 for task in api.tasks())
        title = roster.titles[disputed.answer]
        owner.page.goto(owner.url)
        owner.page.get_by_text("Conflicts", exact=True).click()
        expect(owner.page.get_by_text(f"Tracklet {disputed.tracklet}, labelled {title} by guest@")).to_be_visible()
        views = {view["data"]["title"]: view["id"] for view in api("GET", "dm/views/", project=api.project)}
        listed = {title: api("GET", "tasks/", view=view, fields="all")["tasks"] for title, view in views.items()}
        assert [each["id"] for each in listed["Conflicts"]] == [task]
        for tab, column in (("Least sure", "sure"), ("By player", "player")):
            values = [each["data"][column] for each in listed[tab]]
            assert values == sorted(values) != []

        by_hand = answers(match)
        owner.page.get_by_text("All", exact=True).click()
        expect(owner.page.get_by_text(f"Tasks: {len(match.tracklets)} / {len(match.tracklets)}")).to_be_visible()
        owner.page.locator("input[type=checkbox]").first.check(force=True)
        owner.page.get_by_text(f"{len(match.tracklets)} Tasks").first.click()
        owner.page.get_by_text("Create Annotations From Predictions").click()
        owner.page.get_by_role("button", name="Confirm").or_(owner.page.get_by_text("OK", exact=True)).first.click()
        wait_until(lambda: any(label.origin == "bulk" for label in match.read_labels()))
        teamsheet("sync", match.folder)
        naming = match.read_naming()
        assert {t: naming.prediction(t).name for t in by_hand} == by_hand

        found = json.loads(teamsheet("find", match.folder, "--time", "0:12", "--json").stdout)
        shared = running.printed("Invite:")[0].split("/user/")[0]
        assert found[0]["url"].startswith(f"{shared}/projects/")
        assert f'href="{shared}/projects/' in report(match).read_text()
        owner.page.goto(found[0]["url"].replace(shared, f"http://127.0.0.1:{port}"))
        owner.wait_for_task()
        assert owner.tracklet == found[0]["tracklet"]


def test_the_report_and_the_video_task_show_names_as_text(browser, awkward, tmp_path):
    with Running("serve", awkward.folder, "--port", 0, log=tmp_path / "log") as running:
        screen, api = enter(browser, running, awkward.read_roster())
        teamsheet("report", awkward.folder, "--out", tmp_path / "a b" / "report.html")
        page = screen.page
        page.goto((tmp_path / "a b" / "report.html").as_uri())
        assert [title.split(" (")[0] for title in page.locator(".board h3").all_inner_texts()[:6]] == NAMES
        page.wait_for_function("document.querySelector('.board img').naturalWidth > 0")
        for width in (390, 1280):
            page.set_viewport_size({"width": width, "height": 800})
            assert page.evaluate("document.documentElement.scrollWidth") <= width
            edges = page.locator(".board a, svg").evaluate_all("all => all.map(one => one.getBoundingClientRect())")
            assert all(edge["left"] >= 0 and edge["right"] <= width and edge["width"] >= 72 for edge in edges)
        assert page.locator("h1").inner_text() == "final"
        tracklet = int(page.locator(".board a").first.get_attribute("title").split()[1])
        page.goto(page.locator(".board a").first.get_attribute("href"))
        screen.wait_for_task()
        assert screen.tracklet == tracklet

        teamsheet("export", awkward.folder, "--format", "label-studio", "--range", "2-6", "--out", tmp_path / "t.json")
        config = (tmp_path / "t.config.xml").read_text(encoding="utf-8")
        project = api("POST", "projects/", {"title": "Video", "label_config": config})["id"]
        tasks = json.loads((tmp_path / "t.json").read_text())
        (task,) = api("POST", f"projects/{project}/import", tasks, return_task_ids=True)["task_ids"]
        page.goto(f"{api.http.base_url}/projects/{project}/data?task={task}")
        expect(page.get_by_text("of 100")).to_be_visible()
        for name in ("O'Brien <b>", "山田", "name (Red 3)"):
            expect(page.locator(".lsf-labels")).to_contain_text(name)
        page.screenshot(path=tmp_path / "video-task.png")
    assert status(awkward.folder)["labels"] == 12
