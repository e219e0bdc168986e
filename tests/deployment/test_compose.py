import json
import os
import re
import secrets
import shutil
import subprocess

import pytest

from teamsheet.ml_backend.project.record import ProjectRecord
from tests.support import ROOT
from tests.support.browser import Screen, chromium
from tests.support.commands import Api, Running, free_port, in_folder, teamsheet
from tests.support.compose import POSTGRES, label_studio, services
from tests.workflows.test_main_job import label_by_keyboard

VARIABLES = {
    name: secrets.token_hex(20) for name in ("POSTGRES_PASSWORD", "LABEL_STUDIO_PASSWORD", "LABEL_STUDIO_API_KEY")
}
VARIABLES |= {"LABEL_STUDIO_USERNAME": "owner@example.com", "MATCHES": "/srv/matches"}


def test_no_secret_has_a_default_and_the_docs_name_every_variable():
    text, docs = (ROOT / "compose.yaml").read_text(), (ROOT / "docs" / "servers.md").read_text()
    values = re.findall(r"\w*(?:PASSWORD|TOKEN|KEY): (.*)", text)
    assert len(values) == 5
    assert all(re.match(r"\$\{\w+:\?", value) for value in values)
    assert [name for name in re.findall(r"\$\{(\w+)", text) if name not in docs] == []


def test_every_service_comes_back_after_a_crash_or_reboot():
    assert {service.get("restart") for service in services(VARIABLES).values()} == {"unless-stopped"}


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("docker-compose"), reason="needs docker-compose, but no engine")
def test_compose_takes_the_file_only_with_the_secrets():
    def config(variables):
        command = ["docker-compose", "--env-file", os.devnull, "config", "--format", "json"]
        return subprocess.run(command, cwd=ROOT, env=os.environ | variables, capture_output=True, text=True)

    assert "missing a value" in config({}).stderr
    published = {name: found.get("ports") for name, found in json.loads(config(VARIABLES).stdout)["services"].items()}
    assert [(name, port["host_ip"]) for name, ports in published.items() for port in ports or ()] == [
        ("label-studio", "127.0.0.1")
    ]


@pytest.mark.slow
@pytest.mark.skipif(POSTGRES is None, reason="needs Debian's postgresql")
def test_the_loop_on_a_separate_label_studio_with_postgresql(match, synthetic, roster, annotator, tmp_path):
    login, token = (VARIABLES[f"LABEL_STUDIO_{n}"] for n in ("USERNAME", "PASSWORD")), VARIABLES["LABEL_STUDIO_API_KEY"]
    with label_studio(VARIABLES, tmp_path / "studio") as server, chromium() as browser:
        env = {"LABEL_STUDIO_URL": server, "LABEL_STUDIO_API_KEY": token}
        arguments = ["--roster", synthetic.roster, "--media-root", tmp_path / "studio" / "media"]
        arguments += ["--backend-url", f"http://127.0.0.1:{free_port()}"]
        with Running("serve", match.folder, *arguments, log=tmp_path / "log", env=env) as running:
            (url,) = running.printed(": open ")
            screen, api = Screen(browser, url, *login, roster), Api(server, token, url.split("/")[-2])
            screen.label_all_tasks()
            label_by_keyboard(screen, match, annotator, 12)
            screen.page.screenshot(path=tmp_path / "screen.png")
            api.act("delete_tasks_annotations")
            teamsheet("undo", match.folder)
            api("DELETE", f"annotations/{min(ProjectRecord.read(match.folder).annotations)}/")
            teamsheet("sync", match.folder, env=env)
            assert all(len(task["predictions"]) == 1 for task in api.tasks())
        assert [line.split(".")[0] for line in running.printed("Warning:")] == [
            "12 labels were deleted in Label Studio"
        ]
        api.answer(api.next_task()["id"], "other")  # while the backend is down
        teamsheet("export", match.folder, "--out", tmp_path / "tracks.csv", env=env)
        assert in_folder(match) == api.answers()
        assert len(in_folder(match)) == 12
    assert not list((tmp_path / "studio").glob("*.sqlite3"))
