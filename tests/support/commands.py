"""Running teamsheet as a user does."""

import csv
import json
import os
import signal
import socket
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import httpx

COMMAND = [sys.executable, "-m", "teamsheet"]


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def wait_until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "timed out"
        time.sleep(0.1)
    return value


def teamsheet(*arguments, env=None, check=True):
    done = subprocess.run(
        [*COMMAND, *map(str, arguments)], capture_output=True, text=True, env=os.environ | (env or {}), timeout=900
    )
    assert not check or done.returncode == 0, done.stderr
    return done


def status(folder):
    return json.loads(teamsheet("status", folder, "--json").stdout)


class Running:
    """Runs a `run`, `serve` or `demo` command. Entering waits until it is ready, and leaving sends it Ctrl-C."""

    def __init__(self, *arguments, log, env=None, program=COMMAND):
        self.command, self.log, self.env = list(map(str, [*program, *arguments])), Path(log), os.environ | (env or {})

    def __enter__(self):
        with self.log.open("w") as log:
            self.process = subprocess.Popen(self.command, stdout=log, stderr=log, env=self.env)
        try:
            wait_until(lambda: "Ctrl-C stops" in self.output or self.process.poll() is not None, 900)
            assert self.process.poll() is None, self.output
        except BaseException:
            self.process.kill()
            raise
        return self

    def __exit__(self, *_):
        self.process.send_signal(signal.SIGINT)
        try:
            self.process.wait(60)
        finally:
            self.process.kill()

    @property
    def output(self):
        return self.log.read_text()

    def printed(self, heading):
        return [line.split(heading, 1)[1].strip() for line in self.output.splitlines() if heading in line]


class Api:
    """One project through Label Studio's own API, as any client would use it."""

    def __init__(self, url, token, project):
        self.http = httpx.Client(base_url=url, headers={"Authorization": f"Token {token}"}, timeout=120)
        self.project = project

    def __call__(self, method, path, body=None, **query):
        reply = self.http.request(method, f"/api/{path}", json=body, params=query)
        assert reply.is_success, (reply.status_code, reply.text[:500])
        return reply.json() if reply.content else None

    def next_task(self):
        return self("GET", f"projects/{self.project}/next/")

    def tasks(self):
        return self("GET", "tasks/", project=self.project, fields="all", page_size=5000)["tasks"]

    def predictions(self):
        return self("GET", "predictions/", project=self.project)

    def act(self, action, tasks=None, **fields):
        """Run one of the Data Manager's actions on these tasks, or on all."""
        selected = {"all": True, "excluded": []} if tasks is None else {"all": False, "included": list(tasks)}
        return self("POST", "dm/actions/", {"selectedItems": selected, **fields}, id=action, project=self.project)

    def accept(self, tasks=None):
        return self.act("predictions_to_annotations", tasks, model_version="teamsheet")

    def label_next(self, annotator, count):
        tasks = (self.next_task() for _ in range(count))
        return [self.answer(task["id"], annotator.answer(task["data"]["tracklet"])) for task in tasks]

    def answers(self):
        """The project's annotations as sorted pairs of tracklet and answer, to compare with `in_folder`."""
        annotations = [(task["data"]["tracklet"], each) for task in self.tasks() for each in task["annotations"]]
        return sorted(
            (tracklet, "skipped" if each["was_cancelled"] else chosen(each)) for tracklet, each in annotations
        )

    def invite(self, email):
        """Sign up a new annotator, and return an Api for the same project that uses his account."""
        invitation = self("GET", "invite")["invite_url"]
        with httpx.Client(base_url=self.http.base_url) as web:
            web.get(invitation)
            form = {"email": email, "password": "a long password 1", "how_find_us": "Blog"}
            web.post(invitation, data=form | {"csrfmiddlewaretoken": web.cookies["csrftoken"]})
            return Api(self.http.base_url, web.get("/api/current-user/token").json()["token"], self.project)

    def answer(self, task, answer, **fields):
        body = {"result": result(answer), "lead_time": 2} | fields
        return self("POST", f"tasks/{task}/annotations/", body)


def in_folder(match):
    return sorted((label.tracklet, label.answer) for label in match.read_labels())


def exported(folder, env=None):
    """Export the match as CSV, and return the rows and the command's warnings."""
    with tempfile.TemporaryDirectory() as scratch:
        done = teamsheet("export", folder, "--out", Path(scratch, "a.csv"), env=env)
        with Path(scratch, "a.csv").open(encoding="utf-8") as file:
            return list(csv.DictReader(file)), [line for line in done.stderr.splitlines() if "Warning" in line]


def result(answer):
    return [{"from_name": "player", "to_name": "strip", "type": "choices", "value": {"choices": [answer]}}]


def chosen(prediction):
    return prediction["result"][0]["value"]["choices"][0]
