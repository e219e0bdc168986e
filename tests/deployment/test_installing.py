"""Fresh environments outside the checkout, from what is committed. Each installs several gigabytes."""

import os
import re
import shutil
import subprocess
import sys

import pytest

from teamsheet import Roster
from tests.support import ROOT
from tests.support.browser import Screen, chromium
from tests.support.commands import Running, free_port

pytestmark = [pytest.mark.slow, pytest.mark.timeout(3600)]


@pytest.fixture
def outside(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("PYTHONPATH", raising=False)
    monkeypatch.setenv("TEAMSHEET_HOME", str(tmp_path / "home"))
    subprocess.run(["git", "clone", "--quiet", ROOT, "clone"], check=True)
    yield tmp_path
    for environment in ("env", "clone"):
        shutil.rmtree(tmp_path / environment, ignore_errors=True)


def label_in_the_demo(program, folder):
    with (
        Running("demo", "--seconds", 5, "--port", 0, log=folder / "log", program=[program]) as running,
        chromium() as browser,
    ):
        (url,), roster = running.printed(": open "), Roster.read(next(folder.glob("home/demo/*/roster.csv")))
        screen = Screen(browser, url, *running.printed("Email:"), *running.printed("Password:"), roster)
        screen.label_all_tasks()
        screen.submit()
        assert "Labels: 1" in screen.headline
    (match,) = folder.glob("home/demo/*/demo.match")
    for command in (["report"], ["export", "--format", "video"]):
        subprocess.run([program, *command, match], check=True)


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_the_demo_runs_after_a_plain_pip_install(outside, source):
    subprocess.run([sys.executable, "-m", "venv", "env"], check=True)
    pip, url = outside / "env" / "bin" / "pip", f"git+file://localhost{outside / 'clone'}"
    if source == "wheel":
        subprocess.run([pip, "wheel", "--quiet", "--no-deps", "./clone"], check=True)
        url = next(outside.glob("*.whl")).as_uri()
    subprocess.run([pip, "install", "--quiet", f"teamsheet[studio] @ {url}"], check=True)
    shutil.rmtree("clone")
    label_in_the_demo(pip.with_name("teamsheet"), outside)


def test_the_readme_s_command_installs_what_it_needs(outside, monkeypatch):
    paths = os.environ["PATH"].split(os.pathsep)
    monkeypatch.setenv("PATH", os.pathsep.join(path for path in paths if not path.startswith(sys.prefix)))
    monkeypatch.setenv("TORCH_INDEX", f"http://127.0.0.1:{free_port()}")  # as where only PyPI can be reached
    program = re.search(r"```sh\n(\S+) run ", (ROOT / "README.md").read_text(encoding="utf-8"))[1]
    label_in_the_demo(outside / "clone" / program, outside)
