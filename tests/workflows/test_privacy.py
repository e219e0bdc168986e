"""With its models cached, a whole run tries no connection and no name look-up beyond loopback."""

import re

from teamsheet import Roster, Settings
from teamsheet.detection.hub_module import load_module
from teamsheet.detection.student.network import Network
from tests.support.browser import Screen, chromium
from tests.support.commands import Running

RECORDER = """
import os, sys

def record(event, arguments):
    if event.startswith(("socket.connect", "socket.sendto", "socket.getaddrinfo", "socket.gethostby")):
        target = arguments[1] if event in ("socket.connect", "socket.sendto") else arguments
        with open(os.environ["ATTEMPTS"], "a") as file:
            print(os.getpid(), target if isinstance(target, str) else target[0], file=file)

sys.addaudithook(record)
"""


def test_nothing_leaves_the_machine(short, tmp_path):
    load_module(Settings().detector, (64, 64)), Network(2, pretrained=True)  # so that both are in the cache
    (tmp_path / "sitecustomize.py").write_text(RECORDER)
    env = {"PYTHONPATH": str(tmp_path), "ATTEMPTS": str(tmp_path / "attempts"), "CI": ""}  # OpenVINO is quiet in CI
    arguments = [
        "--players",
        8,
        "--match",
        tmp_path / "m",
        "--port",
        0,
        "--set",
        "teach=always",
        "--set",
        "teaching_steps=2",
    ]
    with (
        chromium() as browser,
        Running("run", short.video, *arguments, "--range", "0-0.4", log=tmp_path / "log", env=env) as running,
    ):
        (url,) = running.printed(": open ")
        screen = Screen(browser, url, *running.printed("Email:"), *running.printed("Password:"), Roster.placeholders(8))
        screen.label_all_tasks()
        screen.submit()
        for page in ("/", "/projects", "/organization", "/user/account", f"/projects/{url.split('/')[-2]}/settings"):
            screen.page.goto(url.split("/projects")[0] + page, wait_until="networkidle")

    attempts = [line.split() for line in (tmp_path / "attempts").read_text().splitlines()]
    assert len({process for process, _ in attempts}) >= 2  # teamsheet, and the embedded server
    assert {host for _, host in attempts} <= {"127.0.0.1", "localhost", "::1", "0.0.0.0"}  # waitress parses the last
    assert {re.sub(r"^(blob:)?http://([^:/]*).*|^data:.*", r"\2", request) for request in screen.requests} <= {
        "127.0.0.1",
        "",
    }
