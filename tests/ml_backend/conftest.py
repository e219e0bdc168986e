import pytest

from teamsheet.ml_backend.embedded.process import EmbeddedStudio
from tests.support.commands import Api, Running, status


@pytest.fixture(scope="session")
def server(home):
    """A real Label Studio that outlives each test's backend, as an existing server does."""
    with EmbeddedStudio(0) as running:
        yield running


@pytest.fixture
def existing(server):
    return {"LABEL_STUDIO_URL": server.url, "LABEL_STUDIO_API_KEY": server.credentials.token}


@pytest.fixture
def serve(server, existing, synthetic, tmp_path):
    def serve(*folders, roster=synthetic.roster, env=None):
        arguments = [*(["--roster", roster] if roster else []), "--media-root", server.studio.media_root]
        return Running(
            "serve", *folders, *arguments, log=tmp_path / f"{folders[0].name}.log", env=existing | (env or {})
        )

    return serve


@pytest.fixture
def api_of(server):
    return lambda match: Api(server.url, server.credentials.token, status(match.folder)["label_studio"]["project"])
