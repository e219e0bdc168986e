"""What an annotator and a reviewer see and press. The Firefox runs are slow tests."""

import re
import shutil
from contextlib import contextmanager
from dataclasses import replace

import numpy as np
import pytest
from playwright.sync_api import expect

from teamsheet import MIXED, OTHER, SEVERAL, Match, Roster
from teamsheet.base.boxes import intersection
from teamsheet.match import Label
from teamsheet.workflows.naming import open_loop
from teamsheet.workflows.reviewing import report
from tests.support.browser import FIREFOX, Screen, chromium, firefox
from tests.support.commands import in_folder, status, teamsheet, wait_until

IN_FIREFOX = pytest.param(firefox, marks=[pytest.mark.slow, pytest.mark.skipif(not FIREFOX, reason="needs Firefox")])
LONG_NAMES = ["Papastathopoulos", "Trent Alexander-Arnold"]


@pytest.fixture(params=[chromium, IN_FIREFOX])
def open_screen(request, serve, server):
    @contextmanager
    def open_screen(match, roster_file):
        with request.param() as browser, serve(match.folder, roster=roster_file) as running:
            login = server.credentials
            screen = Screen(browser, *running.printed(": open "), login.email, login.password, match.read_roster())
            yield screen
            assert screen.errors == []
        assert "Warning" not in running.output

    return open_screen


@pytest.fixture
def squads(tmp_path):
    """Two squads that both wear 1 to 23, and three officials."""
    names = [*LONG_NAMES, *(f"Forename Surname{number}" for number in range(21))]
    rows = [f"{team[0]}{n},{n},{name},{team}," for team in ("Red", "Blue") for n, name in enumerate(names, 1)]
    rows += [f"o{n},,{name},,referee" for n, name in enumerate(["Kim Ortiz", "Lee", "Noor"])]
    (tmp_path / "squads.csv").write_text("\n".join(["id,number,name,team,role", *rows]))
    return tmp_path / "squads.csv"


def answers(page, selector):
    return [each.get_attribute("data-answer") for each in page.locator(selector).all()]


def dimmed(page):
    opacity = "card => getComputedStyle(card.querySelector('.ts-title')).opacity"
    return {
        card.get_attribute("data-answer") for card in page.locator(".ts-card").all() if card.evaluate(opacity) != "1"
    }


def apart_from(loop, tracklet):
    """For each surely named player, the number of frames on which he is clear of this tracklet."""
    own, tracklets, naming, frames = loop.match.boxes(tracklet), loop.match.tracklets, loop.naming, {}
    for row in np.flatnonzero(naming.sure & (naming.ids != tracklet)):
        other = loop.match.boxes(int(tracklets.ids[row]))
        _, ours, theirs = np.intersect1d(own[:, 0], other[:, 0], return_indices=True)
        clear = (intersection(own[ours, 1:], other[theirs, 1:]) == 0).sum()
        frames[naming.guesses[row]] = frames.get(naming.guesses[row], 0) + clear + len(ours) / 1e6
    return frames


def test_the_pictures_the_clip_and_who_is_elsewhere(open_screen, match, unnumbered_file, annotator):
    with open_screen(match, unnumbered_file) as screen:
        page = screen.page
        screen.label_all_tasks()
        assert "Probably somebody new." in screen.headline
        for _ in range(8):
            screen.choose(annotator.answer(screen.tracklet))
            screen.submit()
        loop = open_loop(match)
        found = set(loop.naming.guesses[loop.naming.sure].tolist())
        assert screen.thumbnails() == found

        apart = apart_from(loop, screen.tracklet)
        surely, possibly = ({player for player in apart if apart[player] > frames} for frames in (15, 0))
        assert surely
        assert surely <= dimmed(page) | set(screen.selected) and dimmed(page) <= possibly
        expected = [player for player in loop.question(screen.tracklet).candidates if player not in dimmed(page)]
        assert answers(page, ".ts-candidate")[:2] == expected[:2]

        player = min(surely)
        page.locator(f'.ts-card[data-answer="{player}"]').hover()
        theirs, own = (
            page.locator(f"{place} .ts-view").first for place in (f'.ts-candidate[data-answer="{player}"]', ".ts-own")
        )
        assert round(theirs.bounding_box()["height"]) == round(own.bounding_box()["height"]) > 200
        shown = int(re.search(r"(\d+)\.jpg", theirs.get_attribute("style"))[1])
        assert loop.prediction(shown).name == player
        expect(page.locator(f'.ts-candidate[data-answer="{player}"]')).to_contain_text("elsewhere")
        own.click()
        assert own.evaluate("view => parseFloat(getComputedStyle(view, '::after').height)") == 500
        page.keyboard.press("Escape")
        expect(page.locator(".ts-large")).to_have_count(0)

        screen.wait_for_clip()
        expect(page.locator(".ts-wide .ts-named").first).to_be_attached()
        # In one call, since the marks are replaced on every frame.
        close, wide = page.evaluate(
            "['close', 'wide'].map(pane => document.querySelector(`.ts-${pane} .ts-mark`).offsetHeight)"
        )
        assert close > 2 * wide

        first, last = match.boxes(screen.tracklet)[[0, -1], 0] / match.manifest.fps
        time = "Number(document.querySelector('.ts-close').dataset.time)"
        page.wait_for_function("document.querySelector('.ts-source').paused")
        page.evaluate("void (document.querySelector('.ts-source').onseeking = () => window.hasSought = true)")
        page.wait_for_function(f"(window.times ??= []).push({time}) && times.at(-1) < times.at(-2)")  # it loops
        assert all(first - 0.6 <= each / 1000 <= last + 0.6 for each in page.evaluate("times"))
        assert not page.evaluate("window.hasSought")

        page.keyboard.press("Space")
        paused = page.evaluate(f"new Promise(done => setTimeout(() => done({time}), 100))")
        page.keyboard.press("ArrowRight")
        page.wait_for_function(f"{time} != {paused}")
        page.keyboard.press("ArrowLeft")
        page.wait_for_timeout(300)
        assert page.evaluate(time) == paused

        while "You can stop" not in screen.headline:
            assert len(match.read_labels()) < 24
            screen.choose(annotator.answer(screen.tracklet))
            screen.submit()
        assert open_loop(match).estimate() > 0.9


def test_keys_and_the_fit_of_two_squads(open_screen, swapped, squads, tmp_path):
    match = Match.open(shutil.copytree(swapped.match.folder, tmp_path / "final"))
    with open_screen(match, squads) as screen:
        page = screen.page
        page.set_viewport_size({"width": 1366, "height": 650})
        screen.label_all_tasks()
        assert re.search(r"Number \d+ was read", screen.headline)
        bar = page.locator(".lsf-bottombar").bounding_box()["y"]
        cards = page.locator(".ts-card").evaluate_all("all => all.map(card => card.getBoundingClientRect())")
        assert len(cards) == 54
        assert all(card["bottom"] <= bar and card["right"] <= 1366 for card in cards)
        assert page.locator(".ts-own .ts-view").first.bounding_box()["height"] >= 140
        lines_of_first_word = """card => {
            const range = new Range(), text = card.querySelector('kbd').nextSibling;
            range.setStart(text, 1); range.setEnd(text, text.length);
            return new Set([...range.getClientRects()].filter(box => box.width).map(box => box.top)).size;
        }"""
        assert page.locator('.ts-card[data-answer="R1"]').evaluate(lines_of_first_word) == 1

        first = screen.selected
        for typed, wanted in [
            ("12b", "B12"),
            ("r12", "R12"),
            ("7br", "R7"),
            ("b", "team:Blue"),
            ("7rr", "team:Red"),
            ("xx", OTHER),
            ("k", "o0"),
            ("z", SEVERAL),
        ]:
            page.keyboard.type(typed)
            assert screen.selected == [wanted]
            page.keyboard.press("Escape")
            assert screen.selected == first
        page.keyboard.type(screen.keys[first[0]])
        assert screen.selected == first

        page.keyboard.type("77")
        page.keyboard.press("Control+Enter")
        expect(page.locator(".ts-message")).to_contain_text("Nobody has number 77")
        for _ in range(2):
            page.locator('.ts-card[data-answer="B5"]').click()
        assert screen.selected == ["B5"]
        page.keyboard.type("3r")
        one = screen.tracklet
        screen.submit()
        two = screen.tracklet
        screen.skip()
        assert in_folder(match) == sorted([(one, "R3"), (two, "skipped")])

        for tracklet in (two, one):
            screen.press_and_wait("Control+z")
            assert screen.tracklet == tracklet
        assert in_folder(match) == []
        assert "Labels: 0" in screen.headline
        screen.choose("R4")
        screen.submit()
        assert in_folder(match) == [(one, "R4")]

        split = screen.tracklet
        screen.choose(MIXED)
        screen.submit()
        assert screen.tracklet == max(match.splitter.parts(split), key=lambda part: len(match.boxes(part)))
        assert "part of a split" in screen.headline
        screen.wait_for_clip()
        screen.press_and_wait("Control+z")
        assert (screen.tracklet, in_folder(match)) == (split, [(one, "R4")])


def test_labelling_works_without_the_helper(open_screen, match, synthetic, server):
    with open_screen(match, synthetic.roster) as screen:
        page = screen.page
        for helper in server.studio.media_root.glob("*/screen.html"):
            helper.unlink()
        page.add_init_script("window.withoutHelper = true")
        screen.label_all_tasks()
        expect(page.locator(".ts-plain video")).to_be_visible()
        tracklet, selected = screen.tracklet, page.locator(".ts-roster .lsf-choice:has(input:checked)")
        selected.click()
        page.keyboard.press(selected.locator(".lsf-hint").inner_text().strip("[]"))  # which unselects
        page.keyboard.press("Control+Enter")
        expect(page.get_by_text("Nobody is selected")).to_be_visible()
        page.get_by_role("button", name="OK").click()
        expect(page.get_by_text("Nobody is selected")).to_be_hidden()
        page.keyboard.press("x")
        screen.submit()
        assert in_folder(match) == [(tracklet, OTHER)]


def test_review_speaks_in_names_and_goes_from_conflict_to_conflict(open_screen, labelled, roster, api_of, tmp_path):
    match, names = labelled, {player.id: f"Name{player.id}x" for player in roster}
    match.adopt_roster(Roster.of([replace(player, name=names[player.id]) for player in roster]))
    labels = match.read_labels()
    disputed = [replace(label, annotator="ada@example.com") for label in labels[:2]]
    rivals = [Label(x.tracklet, OTHER, x.time - 99, x.anchors, "bo@example.com") for x in disputed]
    match.write_labels([*disputed, *rivals, *labels[2:]])
    with open_screen(match, None) as screen:
        page, api = screen.page, api_of(match)
        teamsheet("sync", match.folder)
        now = status(match.folder)
        assert (now["labels"], now["to_review"], now["found"], now["name"]) == (14, 2, 12, "final")
        html = report(match).read_text()
        assert all(text in html for text in ("from 14 labels", "Found 12 of 12", "To review: 2"))
        wait_until(lambda: "Labels: 14" in api("GET", f"projects/{api.project}/")["description"])
        page.goto(screen.url.split("/projects")[0] + "/projects")
        expect(page.locator(f'a[href*="/{api.project}/data"]').first).to_contain_text(
            re.compile("Match final.*need no label")
        )

        page.goto(screen.url)
        page.get_by_text("Least sure", exact=True).click()
        naming = match.read_naming()
        least = min(100 * naming.confidences[naming.ranks == 0])
        views = {view["data"]["title"]: view["id"] for view in api("GET", "dm/views/", project=api.project)}
        assert api("GET", "tasks/", view=views["Least sure"])["tasks"][0]["data"]["sure"] == pytest.approx(
            least, rel=0.1, abs=3
        )
        page.get_by_text("Conflicts", exact=True).click()
        title = match.read_roster().titles[disputed[0].answer]
        expect(
            page.get_by_text(f"labelled Other by bo@example.com: it was also labelled {title} by ada@")
        ).to_be_visible()
        assert "from_name" not in page.locator(".lsf-table").inner_text()

        screen.label_all_tasks()
        assert "Labels: 14, 2 to review. Found 12 of 12." in screen.headline
        page.get_by_role("button", name="Review the conflicts").click()
        page.wait_for_url(re.compile("task="))
        screen.wait_for_task()
        expect(page.locator(".ts-conflict")).to_contain_text("bo@example.com")
        one = screen.tracklet
        screen.submit()
        assert {one, screen.tracklet} == {label.tracklet for label in disputed}
        page.get_by_role("button", name="Confirm").click()
        expect(page.locator(".ts-message")).to_contain_text("That was the last")
        assert status(match.folder)["to_review"] == 0
        assert teamsheet("history", match.folder).stdout.count("Confirmed") == 2

        page.goto(f"{screen.url}?tab={views['Conflicts']}")
        page.get_by_role("button", name="Clear Filters").click()
        expect(page.get_by_text(f"Tasks: {len(match.tracklets)} / ")).to_be_visible()
        wait_until(lambda: api("GET", "tasks/", view=views["Conflicts"])["total"] == 0)

        task = next(task for task in api.tasks() if not task["annotations"])
        api.accept([task["id"]])
        screen.open_tracklet(task["data"]["tracklet"])
        assert status(match.folder)["accepted"] == 1
        page.keyboard.press("Control+Enter")
        wait_until(lambda: status(match.folder)["accepted"] == 0)
        assert status(match.folder)["labels"] == 15
