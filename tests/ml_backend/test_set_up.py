"""`serve` names the setting that an existing server has wrong."""

from types import SimpleNamespace

import pytest

from teamsheet.ml_backend.embedded.process import EmbeddedStudio
from tests.support.commands import Running, teamsheet


class Misconfigured(EmbeddedStudio):
    def __init__(self, **settings):
        super().__init__(0)
        self.settings = {f"LABEL_STUDIO_{name}": value for name, value in settings.items()}

    def _environment(self):
        return super()._environment() | self.settings


def serving(server, match):
    env = {"LABEL_STUDIO_URL": server.url, "LABEL_STUDIO_API_KEY": server.credentials.token}
    return ["serve", match.folder, "--players", 3, "--media-root", server.studio.media_root], env


@pytest.mark.slow
def test_a_short_webhook_time_out_is_named(match, tmp_path):
    with Misconfigured(WEBHOOK_TIMEOUT="1") as server:
        arguments, env = serving(server, match)
        with Running(*arguments, log=tmp_path / "log", env=env) as running:
            assert "WEBHOOK_TIMEOUT=10" in running.output


@pytest.mark.parametrize(
    ("name", "wrong", "right"),
    [("SSRF_PROTECTION_ENABLED", "true", "false"), ("LOCAL_FILES_SERVING_ENABLED", "false", "true")],
)
@pytest.mark.slow
def test_a_setting_that_stops_the_loop_is_named_before_the_long_work(short, tmp_path, name, wrong, right):
    with Misconfigured(**{name: wrong}) as server:
        (_, folder, *arguments), env = serving(server, SimpleNamespace(folder=tmp_path / "final"))
        projects = server.studio.projects()
        done = teamsheet("run", short.video, "--match", folder, *arguments, env=env, check=False)
        assert server.studio.projects() == projects
    assert (done.returncode, folder.exists()) == (1, False)
    assert f"{name}={right}" in done.stderr.splitlines()[-1]


@pytest.mark.parametrize(
    ("url", "cause"), [("http://laptop:9090", "without a dot"), ("http://127.0.0.1:0/elsewhere", "cannot reach")]
)
def test_a_backend_address_that_label_studio_cannot_use_is_named(server, match, url, cause):
    arguments, env = serving(server, match)
    done = teamsheet(*arguments, "--backend-url", url, env=env, check=False)
    assert cause in done.stderr.splitlines()[-1]
    assert "--backend-url" in done.stderr.splitlines()[-1]
