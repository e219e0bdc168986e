"""The README's pictures, from the demo: python -m benchmarks.pictures"""

import tempfile
from pathlib import Path

import cv2

from benchmarks.footage import ROOT
from teamsheet import Match, Roster
from teamsheet.evaluation.annotator import Annotator
from teamsheet.evaluation.truth import Truth
from teamsheet.video import Footage, to_picture
from tests.support.browser import Screen, chromium
from tests.support.commands import Running, teamsheet


def main(home):
    env, files = {"TEAMSHEET_HOME": str(home)}, home / "demo" / "30s"
    with Running("demo", "--port", 0, log=home / "log", env=env) as running, chromium() as browser:
        match, roster = Match.open(files / "demo.match"), Roster.read(files / "roster.csv")
        annotator = Annotator(match, Truth.read(files / "truth.txt", match.manifest.frames, roster))
        screen = Screen(
            browser, *running.printed(": open "), *running.printed("Email:"), *running.printed("Password:"), roster
        )
        screen.label_all_tasks()
        for _ in roster:
            screen.choose(annotator.answer(screen.tracklet))
            screen.submit()
        screen.wait_for_clip()
        screen.page.get_by_text("Annotation saved").wait_for(state="hidden")
        screen.page.wait_for_selector(".ts-close .ts-mark:not(.ts-untracked)")
        screen.page.screenshot(path=ROOT / "docs" / "screen.jpg", quality=80)
    teamsheet("export", match.folder, "--format", "video", "--range", "15-16", "--out", home / "named.mp4", env=env)
    picture = to_picture(next(Footage.open([home / "named.mp4"]).frames(1, 1))[0])
    cv2.imwrite(str(ROOT / "docs" / "result.jpg"), picture[..., ::-1], [cv2.IMWRITE_JPEG_QUALITY, 80])


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
