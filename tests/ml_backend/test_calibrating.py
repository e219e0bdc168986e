"""Clicking the demo's landmarks in Label Studio."""

import re

import numpy as np
import pytest
from playwright.sync_api import expect

from teamsheet.evaluation.synthetic import SIZE
from teamsheet.ml_backend.home import Credentials
from teamsheet.pitch.descriptions import read_pitch
from teamsheet.pitch.drawing import Plan
from tests.support.browser import Screen, chromium
from tests.support.commands import Api, Running, exported, wait_until
from tests.support.landmarks import errors, in_view


class Calibrating:
    def __init__(self, page, pitch_file):
        self.page, self.file, self.pitch = page, pitch_file, read_pitch(pitch_file)

    def landmarks(self):
        """Those on the frame that is shown, once it is there."""
        self.page.wait_for_function("window.Htx?.annotationStore.selected?.names.get('frame')?.imageIsLoaded")
        expect(self.page.locator(".konvajs-content")).to_be_visible()
        return in_view(self.file, self.page.evaluate("Htx.task.dataObj.number"))

    def click(self, name, x, y, *_):
        dot = Plan(self.pitch).shares(np.array(dict(self.pitch.landmarks)[name]))
        self._click_in(".ts-plan", dot)
        expect(self.page.locator(".lsf-label_selected")).to_contain_text(name)
        self._click_in(".konvajs-content", np.divide((x, y), SIZE))
        expect(self.page.locator(".lsf-label_selected")).to_have_count(0)

    def submit(self, answer):
        with self.page.expect_navigation(timeout=60_000):
            self.page.get_by_role("button", name=re.compile("^(submit|update)", re.IGNORECASE)).first.click()
        expect(self.page.locator(".ts-side")).to_contain_text(answer)
        self.landmarks()

    def _click_in(self, selector, shares):
        box = self.page.locator(selector).bounding_box()
        self.page.mouse.click(box["x"] + shares[0] * box["width"], box["y"] + shares[1] * box["height"])


def test_clicks_on_the_demo_give_its_true_metres(server, existing, labelled, synthetic, roster, tmp_path):
    options = ("--pitch", synthetic.pitch, "--media-root", server.studio.media_root)
    command, login = (
        Running("calibrate", labelled.folder, *options, log=tmp_path / "log", env=existing),
        server.credentials,
    )
    with command as running, chromium() as browser:
        (url,) = running.printed(": open ")
        page = Screen(browser, url, login.email, login.password, roster).page
        page.goto(url)
        screen = Calibrating(page, synthetic.pitch)
        first, second, *rest = screen.landmarks().items()
        for name, row in (first, second):
            screen.click(name, *row)
        page.screenshot(path=tmp_path / "clicking.png")
        screen.submit("too few landmarks")

        name, (x, y, *_) = rest.pop()
        for other, row in [*rest, (name, (x + np.copysign(45, SIZE[0] / 2 - x), y - 25))]:
            screen.click(other, *row)
        screen.submit(f"the click for the {name} does not fit")
        page.screenshot(path=tmp_path / "misfit.png")
        screen.click(name, x, y)
        screen.submit("100% of the live frames have metres")
        expect(page.locator(".ts-fault")).to_have_count(0)

        with page.expect_navigation():
            page.get_by_role("link", name="Next").click()
        for name, row in screen.landmarks().items():
            screen.click(name, *row)
        screen.submit("No further frame is needed")
        page.screenshot(path=tmp_path / "done.png")
        assert page.request.get(server.url + page.get_by_role("link", name="See the pitch").get_attribute("href")).ok

    assert errors(labelled, range(1, 600, 20)).max() < 0.15
    assert [step.by for step in labelled.history()[-4:]] == [login.email] * 4
    assert all(row["pitch_x"] for row in exported(labelled.folder)[0][:100])
    assert "Warning" not in running.output
    titles = [project["title"] for project in Api(server.url, login.token, 0)("GET", "projects/")["results"]]
    assert "Pitch of final" not in titles


def submit_clicks(api, synthetic):
    (task,) = api.tasks()
    clicks = in_view(synthetic.pitch, task["data"]["number"])
    values = [
        {"x": 100 * x / SIZE[0], "y": 100 * y / SIZE[1], "keypointlabels": [name]}
        for name, (x, y, *_) in clicks.items()
    ]
    result = [{"from_name": "landmark", "to_name": "frame", "type": "keypointlabels", "value": each} for each in values]
    api("POST", f"tasks/{task['id']}/annotations/", {"result": result})
    return clicks


@pytest.mark.slow
def test_clicks_submitted_after_a_kill_are_taken_in(server, existing, match, synthetic, tmp_path):
    options = ("--pitch", synthetic.pitch, "--media-root", server.studio.media_root)
    command = Running("calibrate", match.folder, *options, log=tmp_path / "log", env=existing)
    with command as running:
        running.process.kill()
    api = Api(server.url, server.credentials.token, running.printed(": open ")[0].split("/")[-2])
    clicks = submit_clicks(api, synthetic)
    with command as running:
        api.project = running.printed(": open ")[0].split("/")[-2]
        shown = [len(each["result"]) for task in api.tasks() for each in task["annotations"]]
    assert shown == [match.status()["landmarks"]] == [len(clicks)]


@pytest.mark.slow
def test_a_match_is_calibrated_while_it_is_labelled(match, synthetic, annotator, tmp_path):
    with Running("serve", match.folder, "--roster", synthetic.roster, "--port", 0, log=tmp_path / "log") as serving:
        with Running("calibrate", match.folder, "--pitch", synthetic.pitch, log=tmp_path / "pitch.log") as clicking:
            urls = [each.printed(": open ")[0].split("/projects/") for each in (serving, clicking)]
            names, pitch = (Api(url, Credentials.load().token, path.split("/")[0]) for url, path in urls)
            names.label_next(annotator, 1)
            clicks = submit_clicks(pitch, synthetic)
            wait_until(lambda: match.status()["landmarks"] == len(clicks))
        names.label_next(annotator, 1)
        assert all(row["pitch_x"] for row in exported(match.folder)[0][:100])
    assert (match.status()["labels"], match.status()["landmarks"]) == (2, len(clicks))
    assert "Warning" not in serving.output + clicking.output
