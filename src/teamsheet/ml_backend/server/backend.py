"""The running backend: one process, with threads, for any number of matches."""

import logging
import socket
import threading
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from urllib.parse import urlsplit

import waitress
from flask import Flask
from waitress import wasyncore

from teamsheet.base.errors import TeamsheetError
from teamsheet.base.progress import Progress, stage
from teamsheet.ml_backend.home import Credentials, backend_address_file
from teamsheet.ml_backend.project.connection import Address
from teamsheet.ml_backend.project.provisioning import mark_abandoned_projects
from teamsheet.ml_backend.project.studio import Studio
from teamsheet.ml_backend.server.app import MAX_REQUEST_BYTES, create_app
from teamsheet.ml_backend.server.served_match import ServedMatch, ToServe
from teamsheet.ml_backend.server.upkeep import Upkeep

THREADS = 16
"""The HTTP server's threads. Webhooks wait for their match's lock, and must leave some free for /health and /setup."""


@dataclass(frozen=True, eq=False)
class Listener:
    socket: socket.socket
    url: str
    """The URL at which Label Studio calls the backend."""

    @classmethod
    def open(cls, url: str | None) -> Listener:
        """Listen on the port of `url`, by which Label Studio reaches this machine, or else on a free loopback port."""
        try:
            parts = urlsplit(url or "http://127.0.0.1:0")
            host, port = parts.hostname, parts.port
        except ValueError:
            host = port = None
        if not host or port is None:
            raise TeamsheetError(f"--backend-url {url} should look like http://192.168.1.20:9090.")
        if not (host == "localhost" or "." in host or ":" in host):
            raise TeamsheetError(
                f"Label Studio takes no webhook for a name without a dot, such as {host}. "
                "Give --backend-url this machine's IP address or full name."
            )
        try:
            listening = socket.create_server(("127.0.0.1" if host in ("127.0.0.1", "localhost") else "", port))
        except OSError as error:
            raise TeamsheetError(f"Port {port} is busy or not allowed. Give --backend-url another.") from error
        return cls(listening, url.rstrip("/") if url else f"http://127.0.0.1:{listening.getsockname()[1]}")


@contextmanager
def running_backend(
    given: Sequence[ToServe], studio: Studio, listener: Listener, progress: Progress
) -> Iterator[list[ServedMatch]]:
    """Set up each match's project, and keep it in sync until the block ends."""
    secret = Credentials.load().secret
    matches = [ServedMatch(each, studio, Address(listener.url, secret)) for each in given]

    address, stop = f"http://127.0.0.1:{listener.socket.getsockname()[1]}", threading.Event()
    with ExitStack() as stack:
        stack.enter_context(answering(create_app(matches, secret), listener))
        for match in matches:
            stack.callback(match.close)
            match.set_up(progress)
            backend_address_file(match.record.key).write_text(address)
            stack.callback(backend_address_file(match.record.key).unlink, missing_ok=True)
        if studio.embedded:
            mark_abandoned_projects(studio, served=[match.project_id for match in matches])
        elif project := matches[0].project_id:
            with stage(progress, "Checking the webhook"):
                matches[0].probe.run(studio, project, listener.url)
        for match in matches:
            upkeep = threading.Thread(target=Upkeep(match).run, args=[stop], daemon=True)
            upkeep.start()
            stack.callback(upkeep.join)
            stack.callback(stop.set)
        yield matches


@contextmanager
def answering(app: Flask, listener: Listener) -> Iterator[None]:
    """Serve the app on the listener's socket, in background threads, until the block ends."""
    logging.getLogger("waitress").setLevel(logging.ERROR)
    sockets: dict[int, object] = {}
    server = waitress.create_server(
        app,
        sockets,
        sockets=[listener.socket],
        threads=THREADS,
        max_request_body_size=MAX_REQUEST_BYTES,
        channel_request_lookahead=1,  # without this, waitress does not notice a client that disconnects
    )
    thread = threading.Thread(target=server.run, daemon=True)
    thread.start()
    try:
        yield
    finally:
        # Close the sockets in the server's own thread. Closing them from this one would crash it with a traceback.
        server.trigger.pull_trigger(lambda: wasyncore.close_all(sockets))
        thread.join(timeout=10)
