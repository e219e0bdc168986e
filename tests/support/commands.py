"""Running teamsheet as a user does."""

import json
import os
import signal
import socket
import subprocess
import sys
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
    """A `run`, `serve` or `demo` command, from when it says that it is ready until Ctrl-C."""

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

    def answer(self, task, answer, **fields):
        body = {"result": result(answer), "lead_time": 2} | fields
        return self("POST", f"tasks/{task}/annotations/", body)


def result(answer):
    return [{"from_name": "player", "to_name": "strip", "type": "choices", "value": {"choices": [answer]}}]


def chosen(prediction):
    return prediction["result"][0]["value"]["choices"][0]
