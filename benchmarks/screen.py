"""From a submit to the next screen being ready, in a browser: python -m benchmarks.screen

The baseline is the same Label Studio and project with the backend disconnected, and without the helper page.
"""

import os
import shutil
import time

import numpy as np

from benchmarks.footage import BROADCAST, DATA, WORK, print_header, print_row
from teamsheet.evaluation.annotator import Annotator
from teamsheet.ml_backend.embedded.process import EmbeddedStudio
from tests.support.browser import Screen, chromium
from tests.support.commands import Api, Running

LABELS = 15
THINKING_SECONDS = 1.5


def submits(screen, annotator):
    screen.label_all_tasks()
    for _ in range(LABELS):
        time.sleep(THINKING_SECONDS)
        screen.page.locator(f'.ts-card[data-answer="{annotator.answer(screen.tracklet)}"]').click()
        started = time.perf_counter()
        screen.submit()
        yield time.perf_counter() - started


def main():
    os.environ["TEAMSHEET_HOME"], folder = str(WORK / "home"), WORK / "served"
    shutil.rmtree(folder, ignore_errors=True)
    shutil.copytree(BROADCAST.match().folder, folder)
    annotator, roster = Annotator(BROADCAST.match(), BROADCAST.truth()), BROADCAST.truth().roster
    with EmbeddedStudio(0) as server, chromium() as browser:
        login, env = server.credentials, {"LABEL_STUDIO_URL": server.url}
        arguments = ["--roster", DATA / BROADCAST.name / "roster.csv", "--media-root", server.studio.media_root]
        with Running(
            "serve", folder, *arguments, log=WORK / "log", env=env | {"LABEL_STUDIO_API_KEY": login.token}
        ) as running:
            (url,) = running.printed(": open ")
            screen = Screen(browser, url, login.email, login.password, roster)
            ours = list(submits(screen, annotator))
        api = Api(server.url, login.token, url.split("/")[-2])
        for part in ("ml", "webhooks"):
            api("DELETE", f"{part}/{api('GET', f'{part}/', project=api.project)[0]['id']}{'/' * (part != 'ml')}")
        for helper in server.studio.media_root.glob("*/screen.html"):
            helper.unlink()
        screen.page.add_init_script("window.withoutHelper = true")
        bare = list(submits(screen, annotator))
    print_header("Median with the backend, s", "Without, s", "Difference, s")
    print_row(*(f"{seconds:.2f}" for seconds in (np.median(ours), np.median(bare), np.median(ours) - np.median(bare))))


if __name__ == "__main__":
    main()
