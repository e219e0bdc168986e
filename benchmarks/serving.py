"""The backend beside a real Label Studio on SQLite: python -m benchmarks.serving [clip] [whole]

The whole match is synthetic. The baseline is the same project with the backend disconnected.
"""

import os
import random
import shutil
import sys
import time

import httpx
import numpy as np
import psutil

from benchmarks.footage import WORK, print_header, print_row, timed
from benchmarks.interfaces import subject
from teamsheet import Loop
from teamsheet.ml_backend.embedded.process import EmbeddedStudio
from teamsheet.ml_backend.project.record import ProjectRecord, Serving
from tests.support.commands import Api, Running, teamsheet

SUBMITS = 30


def submits(api, answer, times, name, count):
    """The pauses are long enough for the backend to be in the middle of refreshing predictions."""
    pauses = random.Random(0)
    for _ in range(count):
        with timed(times, f"Next task, {name}"):
            task = api.next_task()
        time.sleep(pauses.uniform(1.2, 3))
        with timed(times, f"Submit, {name}"):
            parent = task["predictions"][0]["id"] if task["predictions"] else None
            api.answer(task["id"], str(answer(task["data"]["tracklet"])), parent_prediction=parent)


def routes(api, secret, times):
    task = api.next_task()
    with httpx.Client(base_url=api("GET", "ml/", project=api.project)[0]["url"], auth=("", secret), timeout=60) as http:
        for route, body in {
            "health": None,
            "setup": {"project": api.project},
            "predict": {"project": api.project, "tasks": [task]},
            "sync": {"project": api.project},
        }.items():
            for _ in range(3):
                with timed(times, f"`/{route}`"):
                    http.request("POST" if body else "GET", f"/{route}", json=body).raise_for_status()


def measure(size, server):
    (match, roster, answer), times = subject(size), {}
    loop = Loop(match, roster)
    for tracklet in loop.suggest(len(roster)):
        loop.label(tracklet, answer(tracklet))
    match.write_labels(loop.labels)
    env = {"LABEL_STUDIO_URL": server.url, "LABEL_STUDIO_API_KEY": server.credentials.token}
    command = Running("serve", match.folder, "--media-root", server.studio.media_root, log=WORK / "log", env=env)
    for start in ("`serve`, first start with upload", "`serve`, start"):
        with timed(times, start):
            running = command.__enter__()
        try:
            api = Api(server.url, server.credentials.token, ProjectRecord.read(match.folder).project)
            if "upload" in start:
                with timed(times, "`sync`, every prediction"):
                    teamsheet("sync", match.folder)
                continue
            submits(api, answer, times, "with the backend", SUBMITS)
            backlog = Serving.read(match.folder).backlog
            routes(api, server.credentials.secret, times)
            memory = psutil.Process(running.process.pid).memory_info().rss
        finally:
            running.__exit__()
    for part in ("ml", "webhooks"):
        api("DELETE", f"{part}/{api('GET', f'{part}/', project=api.project)[0]['id']}{'/' * (part != 'ml')}")
    submits(api, answer, times, "baseline", SUBMITS // 3)

    print(f"\n{size}: the backend holds {memory / 1e9:.2f} GB. After the last submit its backlog was {backlog}.")
    print_header("Seconds", "Median", "Slowest")
    for name, seconds in times.items():
        print_row(name, f"{np.median(seconds):.3f}", f"{max(seconds):.3f}")


if __name__ == "__main__":
    os.environ["TEAMSHEET_HOME"] = str(WORK / "home")
    shutil.rmtree(WORK / "home", ignore_errors=True)
    with EmbeddedStudio(0) as server:
        for size in sys.argv[1:] or ("clip", "whole"):
            measure(size, server)
