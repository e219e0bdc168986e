"""Correcting boxes in Label Studio's video editor, and serving with plug-ins."""

import pytest
from playwright.sync_api import expect

from teamsheet import Plugins
from tests.support.browser import Screen, chromium
from tests.support.commands import Api, exported, teamsheet, wait_until


def by_box(folder, env=None):
    return {(row["player"], int(row["frame"])): row for row in exported(folder, env)[0]}


def test_a_box_is_moved_one_deleted_and_a_missed_player_added(serve, server, existing, labelled, roster, tmp_path):
    match, login, size = labelled, server.credentials, (labelled.manifest.width, labelled.manifest.height)
    with serve(match.folder) as running, chromium() as browser:
        before = by_box(match.folder)
        here = [player for player in roster if (player.id, 101) in before]
        moved, deleted = sorted(here, key=lambda player: -float(before[player.id, 101]["height"]))[:2]
        missed = next(player for player in roster if all((player.id, f) not in before for f in range(101, 111)))
        url = teamsheet("edit", match.folder, "--range", "4-4.4").stdout.split()[1]
        page = Screen(browser, url, login.email, login.password, roster).page
        page.goto(url)
        expect(page.get_by_text("of 10", exact=True)).to_be_visible()
        page.wait_for_function("Htx.annotationStore.selected.names.get('video').ref.current?.videoDimensions.width > 0")
        stage = page.locator(".konvajs-content").bounding_box()
        scale = min(stage["width"] / size[0], stage["height"] / size[1])

        def on_screen(x, y):
            middle = stage["x"] + stage["width"] / 2, stage["y"] + stage["height"] / 2
            return middle[0] + scale * (x - size[0] / 2), middle[1] + scale * (y - size[1] / 2)

        def centre(player):
            left, top, width, height = (
                float(before[player.id, 101][key]) for key in ("left", "top", "width", "height")
            )
            return left + width / 2, top + height / 2

        def drag(start, end):
            page.mouse.move(*on_screen(*start))
            page.mouse.down()
            page.mouse.move(*on_screen(*end), steps=5)
            page.mouse.up()

        x, y = centre(moved)
        page.mouse.click(*on_screen(x, y))
        drag((x, y), (x + 12, y))
        page.keyboard.press("Escape")
        page.mouse.click(*on_screen(*centre(deleted)))
        page.keyboard.press("Backspace")
        page.locator(".lsf-label").filter(has_text=missed.title).first.click()
        drag((20, 10), (60, 70))
        page.screenshot(path=tmp_path / "editing.png")
        page.get_by_role("button", name="Submit").first.click()

        wait_until(lambda: match.status()["corrected_boxes"])
        after = by_box(match.folder)
        changed = {key for key in before.keys() | after.keys() if before.get(key) != after.get(key)}
        gone = {key for key in before if key[0] == deleted.id and 101 <= key[1] <= 110}
        assert changed == {(moved.id, 101), *gone, *((missed.id, frame) for frame in range(101, 111))}
        assert not gone & after.keys()
        assert float(after[moved.id, 101]["left"]) == pytest.approx(float(before[moved.id, 101]["left"]) + 12, abs=2)
        assert float(after[missed.id, 110]["width"]) == pytest.approx(40, abs=2)
        page.reload()
        expect(page.get_by_text("Taken in. Boxes: 1 moved, 10 added").last).to_be_visible()
    assert "Warning" not in running.output

    api = Api(server.url, login.token, url.split("/")[-2])
    (task,) = api.tasks()
    api("PATCH", f"annotations/{task['annotations'][0]['id']}/", {"result": task["predictions"][0]["result"]})
    assert by_box(match.folder, existing) == before  # submitted again as it was, while nothing served it


def test_serving_from_python_asks_the_plug_in_s_questions(server, existing, match, roster, monkeypatch):
    for name, value in existing.items():
        monkeypatch.setenv(name, value)
    plugins = Plugins(
        lambda crops: [crop.mean(axis=(0, 1)) for crop in crops], questions=lambda loop: loop.unanswered()[::-1]
    )
    ids = [tracklet.id for tracklet in match.list_tracklets()]
    with match.serve(roster, plugins=plugins, media_root=server.studio.media_root) as served:
        api = Api(server.url, server.credentials.token, served.url.split("/")[-2])
        first = api.next_task()
        api.answer(first["id"], "3")
        assert [first["data"]["tracklet"], api.next_task()["data"]["tracklet"]] == ids[::-1][:2]

        loop = match.loop()
        loop.label(ids[0], "4")
        match.save(loop)
        assert api.answers() == sorted([(ids[0], "4"), (ids[-1], "3")])
