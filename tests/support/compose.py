"""The Compose file's services, started without Docker: Debian's PostgreSQL, and Label Studio's own command."""

import contextlib
import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import httpx
import yaml

from tests.support import ROOT
from tests.support.commands import free_port, wait_until

POSTGRES = max(Path("/usr/lib/postgresql").glob("*/bin"), default=None)
LABEL_STUDIO = """
import importlib.util, pkgutil
pkgutil.find_loader = importlib.util.find_spec
from label_studio.server import main
main()
"""
"""Its own command, with a function that it needs and that Python 3.14 has removed."""


def services(variables):
    text = (ROOT / "compose.yaml").read_text()
    filled = re.sub(r"\$\{(\w+):[-?]([^}]*)}", lambda found: variables.get(found[1], found[2]), text)
    return yaml.safe_load(filled)["services"]


@contextlib.contextmanager
def postgresql(user, password):
    """Run a temporary PostgreSQL server, and yield its port."""
    port, owner = free_port(), "postgres" if os.geteuid() == 0 else None  # it will not run as root
    with tempfile.TemporaryDirectory() as folder:

        def run(program, *arguments):
            command, env = [POSTGRES / program, *arguments], os.environ | {"PGPASSWORD": password}
            subprocess.run(command, user=owner, cwd=folder, env=env, check=True, stdout=subprocess.DEVNULL)

        Path(folder, "password").write_text(password)
        if owner:
            shutil.chown(folder, owner)
        run("initdb", "data", f"--username={user}", "--pwfile=password", "--auth=scram-sha-256", "--encoding=UTF8")
        run("pg_ctl", "start", "--pgdata=data", "--log=log", f"--options=-h 127.0.0.1 -p {port} -k {folder}")
        try:
            run("createdb", "--host=127.0.0.1", f"--port={port}", f"--username={user}", user)
            yield port
        finally:
            run("pg_ctl", "stop", "--pgdata=data", "--mode=immediate")


@contextlib.contextmanager
def label_studio(variables, folder):
    """Run Label Studio with the Compose file's command and settings, and yield its URL.

    It listens on loopback, and keeps its data under `folder`.
    """
    known, port = services(variables), free_port()
    database, (_, *arguments) = known["db"]["environment"], known["label-studio"]["command"]
    (folder / "media").mkdir(parents=True)
    with postgresql(database["POSTGRES_USER"], database["POSTGRES_PASSWORD"]) as database_port:
        env = os.environ | known["label-studio"]["environment"]
        env |= {"POSTGRE_HOST": "127.0.0.1", "POSTGRE_PORT": str(database_port)}
        env |= {"LABEL_STUDIO_BASE_DATA_DIR": str(folder), "LOCAL_FILES_DOCUMENT_ROOT": str(folder / "media")}
        env |= {"https_proxy": f"http://127.0.0.1:{port}"}  # blocks the fetching of tips, as `extra_hosts` does
        command = [sys.executable, "-c", LABEL_STUDIO, *arguments, f"--port={port}", "--internal-host=127.0.0.1"]
        with (folder / "log").open("w") as log, subprocess.Popen(command, env=env, stdout=log, stderr=log) as server:

            def is_up():
                assert server.poll() is None, (folder / "log").read_text()
                with contextlib.suppress(httpx.TransportError):
                    return httpx.get(f"http://127.0.0.1:{port}/health").is_success

            try:
                wait_until(is_up, 300)
                yield f"http://127.0.0.1:{port}"
            finally:
                server.kill()
