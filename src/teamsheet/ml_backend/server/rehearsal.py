"""Checking an existing server's settings on a temporary project, before any long work depends on them."""

import tempfile
from dataclasses import replace
from pathlib import Path

from flask import Flask

from teamsheet.base.errors import TeamsheetError
from teamsheet.base.files import new_token
from teamsheet.ml_backend.project.connection import Address, connect
from teamsheet.ml_backend.project.provisioning import serve_folder
from teamsheet.ml_backend.project.studio import Studio
from teamsheet.ml_backend.server.backend import Listener, answering


def rehearse(studio: Studio, listener: Listener) -> None:
    """Raise the error that setting up a match would, if the server cannot serve pictures or call the backend."""
    assert studio.media_root is not None
    app = Flask(__name__, static_folder=None)
    app.add_url_rule("/<any(health, setup, webhook):route>", "any", lambda route: {}, methods=["GET", "POST"])
    try:
        studio.media_root.mkdir(parents=True, exist_ok=True)
        scratch = tempfile.TemporaryDirectory(dir=studio.media_root, prefix="teamsheet-check-")
    except OSError as error:
        raise TeamsheetError(f"--media-root {studio.media_root} cannot be written: {error.strerror}.") from error
    with scratch, answering(app, replace(listener, socket=listener.socket.dup())), studio.talking() as client:
        folder, project = Path(scratch.name), client.projects.create(title="teamsheet is checking this server").id
        assert project is not None
        try:
            folder.chmod(0o755)  # the server may run as another user
            (folder / "check.txt").write_text("teamsheet")
            connect(studio, project, Address(listener.url, new_token()))
            serve_folder(studio, project, folder / "check.txt")
        finally:
            client.projects.delete(project)
