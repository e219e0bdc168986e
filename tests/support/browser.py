"""Driving Label Studio's labelling screen in a browser, as an annotator does."""

import re
import shutil
from contextlib import contextmanager

from playwright.sync_api import expect, sync_playwright

from teamsheet.label_config.keys import assign_keys

expect.set_options(timeout=30_000)
FIREFOX = shutil.which("firefox-esr") or shutil.which("firefox")
OBJECTS_AS_FRAMES = """{
    const { set, ...rest } = Object.getOwnPropertyDescriptor(Element.prototype, "innerHTML");
    const asFrames = (html) => html.replace("<object data=", "<iframe hidden src=").replace("</object>", "</iframe>");
    const changed = { ...rest, set(html) { set.call(this, asFrames(`${html}`)); } };
    Object.defineProperty(Element.prototype, "innerHTML", changed);
}"""
"""Firefox's BiDi reports an object's loading as a navigation of the page that never ends, which blocks Playwright."""


@contextmanager
def chromium():
    """Launch Debian's headless shell, or else Playwright's.

    With a full Chromium, Playwright can get into an endless loop on a page of the browser's own interface.
    """
    path = shutil.which("chromium-headless-shell")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path)


@contextmanager
def firefox():
    """Launch the installed Firefox, through WebDriver BiDi."""
    with sync_playwright() as playwright:
        yield playwright.firefox.launch(channel="moz-firefox", executable_path=FIREFOX)


class Screen:
    def __init__(self, browser, url, email, password, roster, invitation=None, platform=None):
        self.url, self.requests, self.refused, self.errors = url, [], [], []
        self.keys = assign_keys(roster)
        for player in roster:
            if player.team and self.keys.get(player.id, "").isdigit():
                self.keys[player.id] += self.keys[roster.team_answers[player.team]]
        self.page = browser.new_context(viewport={"width": 1440, "height": 900}).new_page()
        self.page.on("console", lambda message: "teamsheet:" in message.text and self.errors.append(message.text))
        if browser.browser_type.name == "firefox":
            self.page.add_init_script(OBJECTS_AS_FRAMES)
        if platform:
            self.page.add_init_script(f"Object.defineProperty(navigator, 'platform', {{value: '{platform}'}})")
        self.page.on("request", lambda request: self.requests.append(request.url))
        self.page.on("response", lambda reply: reply.status == 403 and self.refused.append(reply.url))
        self.page.goto(invitation or url)
        self.page.fill("#email", email)
        self.page.fill("#password", password)
        if invitation:
            self.page.select_option("select[name=how_find_us]", index=1)
        self.page.locator("form button[type=submit]").click()
        self.page.wait_for_url(lambda address: "/user/" not in address)

    def label_all_tasks(self):
        self.page.goto(self.url)
        self.page.get_by_role("button", name="Label All Tasks").click()
        self.wait_for_task()

    def open_tracklet(self, tracklet):
        """Open the tracklet's task in the Data Manager."""
        project = self.url.split("/")[-2]
        tasks = self.page.request.get(f"{self.url.split('/projects')[0]}/api/tasks/?project={project}&page_size=999")
        (task,) = [task["id"] for task in tasks.json()["tasks"] if task["data"]["tracklet"] == tracklet]
        self.page.goto(f"{self.url}?task={task}")
        self.wait_for_task()

    def delete_annotation(self):
        self.page.locator(".lsf-annotation-button_selected .lsf-annotation-button__trigger").click()
        self.page.get_by_text("Delete Annotation").click()
        self.page.get_by_role("button", name="Delete").last.click()

    def wait_for_task(self, other_than=None):
        self.page.wait_for_function(
            """old => {
                const shown = document.querySelector('.ts-line')?.innerText.match(/Tracklet (\\d+)/);
                const helper = document.querySelector('.ts-helper');
                const picture = document.querySelector('.ts-plain .lsf-image img');
                const isDrawn = shown && (helper?.dataset.tracklet == shown[1] || window.withoutHelper);
                return isDrawn && shown[1] != old && picture?.naturalWidth && !Htx.isLoading && !Htx.isSubmitting;
            }""",
            arg=other_than,
        )

    def wait_for_clip(self):
        expect(self.page.locator(".ts-close .ts-mark")).to_be_visible()

    def thumbnails(self):
        """The players whose card has a picture."""
        cards = self.page.locator(".ts-card").filter(has=self.page.locator(".ts-view:visible"))
        return {card.get_attribute("data-answer") for card in cards.all()}

    @property
    def headline(self):
        return self.page.locator(".ts-line").inner_text()

    @property
    def tracklet(self):
        return int(re.search(r"Tracklet (\d+)", self.headline)[1])

    @property
    def selected(self):
        return [box.get_attribute("name") for box in self.page.locator(".ts-roster input:checked").all()]

    def choose(self, answer):
        if self.selected != [answer]:
            self.page.keyboard.press("Escape")
            key = self.keys[answer]
            self.page.keyboard.press(key.replace("shift", "Shift")) if "+" in key else self.page.keyboard.type(key)
            expect(self.page.locator(f'.ts-roster input[name="{answer}"]')).to_be_checked()

    def press_and_wait(self, keys):
        before = self.tracklet
        self.page.keyboard.press(keys)
        self.wait_for_task(other_than=before)

    def submit(self):
        self.press_and_wait("Control+Enter")

    def skip(self):
        self.press_and_wait("Control+Space")
