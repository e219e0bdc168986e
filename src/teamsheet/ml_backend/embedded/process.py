"""Label Studio as a child process. It is on loopback unless shared, has sign-up closed, and makes no outside calls."""

import importlib.util
import os
import socket
import subprocess
import sys
import time
from typing import Self

import filelock
import psutil

from teamsheet.base.errors import TeamsheetError
from teamsheet.base.processes import start_child
from teamsheet.ml_backend.embedded.database import database_path
from teamsheet.ml_backend.home import Credentials, home
from teamsheet.ml_backend.project.studio import IMPORT_FLAG, Studio, StudioError

HOST = "127.0.0.1"
START_SECONDS = 600


class EmbeddedStudio:
    """The embedded server. The constructor checks that it can start, and it runs for the length of a `with` block.

    It never outlives this process.
    """

    def __init__(self, port: int, share: bool = False) -> None:
        """Port 0 means any free port. `share` opens the server to the network, where people sign up by invitation."""
        if importlib.util.find_spec("label_studio") is None:
            raise TeamsheetError(
                "Label Studio is not installed. Install teamsheet with its `studio` extra, or set "
                "LABEL_STUDIO_URL to use an existing server."
            )
        self._host = "0.0.0.0" if share else HOST
        self.port = _free_port(self._host, port)
        self.url = f"http://{HOST}:{self.port}"
        self.credentials = Credentials.load()
        self._data, self._media = database_path().parent, home() / "media"
        self._log = self._data / "server.log"

    def __enter__(self) -> Self:
        for folder in (self._data, self._media):
            folder.mkdir(mode=0o700, exist_ok=True)
        with filelock.FileLock(home() / ".start.lock", mode=0o600):
            # A first start that was interrupted leaves a half-made database, which has to be deleted.
            begun = self._data / "first-start-unfinished"
            if begun.exists() or not database_path().exists():
                begun.touch()
                for half_made in self._data.glob(f"{database_path().name}*"):
                    half_made.unlink()
            self._start()
            begun.unlink(missing_ok=True)
        return self

    def __exit__(self, *_: object) -> None:
        self._process.terminate()
        try:
            self._process.communicate(timeout=10)
        except subprocess.TimeoutExpired:
            self._process.kill()
            self._process.communicate()

    def shared_urls(self) -> list[str]:
        """The server's address on each network that this machine is connected to. Empty unless it is shared."""
        if self._host == HOST:
            return []
        connected = {name for name, card in psutil.net_if_stats().items() if card.isup}
        addresses = [each for name, card in psutil.net_if_addrs().items() if name in connected for each in card]
        hosts = [each.address for each in addresses if each.family == socket.AF_INET]
        outward = [host for host in hosts if not host.startswith(("127.", "169.254."))] or [HOST]
        return [f"http://{host}:{self.port}" for host in outward]

    def invitations(self, public_url: str | None) -> list[str]:
        urls = self.shared_urls()
        if not urls:
            return []
        token = self.studio.get("api/invite").json()["token"]
        return [f"{url}/user/signup/?token={token}" for url in dict.fromkeys([public_url or urls[0], *urls])]

    def revive(self) -> None:
        """Start it again if it has died."""
        if self._process.poll() is not None:
            self.__enter__()

    def _start(self) -> None:
        command = [sys.executable, "-P", "-m", "teamsheet.ml_backend.embedded.main", "start", "--no-browser"]
        command += ["--internal-host", self._host, "--port", str(self.port), "--enable-legacy-api-token"]
        with self._log.open("wb") as log:
            self._process = start_child(
                command, self._environment(), cwd=self._data, stdin=subprocess.DEVNULL, stdout=log, stderr=log
            )
        try:
            self.studio = self._wait()
        except BaseException:
            self.__exit__()
            raise

    def _wait(self) -> Studio:
        deadline = time.monotonic() + START_SECONDS
        while self._process.poll() is None and time.monotonic() < deadline:
            try:
                return Studio.connect(self.url, self.credentials.token, self._media, embedded=True)
            except StudioError as error:
                if error.status == 401:
                    raise TeamsheetError(
                        f"The embedded Label Studio refuses the token in {home() / 'credentials.json'}. "
                        f"Delete {self._data}: its projects are then rebuilt from their match folders."
                    ) from error
                time.sleep(0.2)
        said = self._log.read_text(errors="replace").strip().rpartition("\n")[2]
        raise TeamsheetError(f"Label Studio did not start: {said or 'it said nothing'}. See {self._log}.")

    def _environment(self) -> dict[str, str]:
        # Label Studio reads each setting with or without this prefix, and the prefixed one wins.
        settings = {
            "BASE_DATA_DIR": str(self._data),
            "DATABASE_NAME": str(database_path()),
            "DJANGO_DB": "sqlite",
            "HOST": "",
            "DEBUG": "false",
            "CI": "false",
            "LOG_LEVEL": "WARNING",
            "ALLOWED_HOSTS": f"{HOST},localhost" if self._host == HOST else "*",
            "CORS_ALLOW_ALL_ORIGINS": "false",
            "USERNAME": self.credentials.email,
            "PASSWORD": self.credentials.password,
            "USER_TOKEN": self.credentials.token,
            "DISABLE_SIGNUP_WITHOUT_LINK": "true",
            "COLLECT_ANALYTICS": "false",
            "SENTRY_DSN": "",
            "FRONTEND_SENTRY_DSN": "",
            "LATEST_VERSION_CHECK": "false",
            "FEATURE_FLAGS_OFFLINE": "true",
            "ML_BLOCK_LOCAL_IP": "false",
            "SSRF_PROTECTION_ENABLED": "false",
            "WEBHOOK_TIMEOUT": "120",  # the paper's classifier takes most of a minute
            "LOCAL_FILES_SERVING_ENABLED": "true",
            "LOCAL_FILES_DOCUMENT_ROOT": str(self._media),
        }
        inherited = {k: v for k, v in os.environ.items() if not k.startswith(("LABEL_STUDIO_", "HEARTEX_"))}
        return (
            inherited
            | {f"LABEL_STUDIO_{name}": value for name, value in settings.items()}
            | {
                "DJANGO_SETTINGS_MODULE": "label_studio.core.settings.label_studio",
                "no_proxy": "*",
                IMPORT_FLAG: "true",
            }
        )


def _free_port(host: str, port: int) -> int:
    """Return the port, or a free one for 0. Raise if it is busy, where Label Studio would silently take the next."""
    try:
        with socket.create_server((host, port)) as probe:
            return int(probe.getsockname()[1])
    except OSError as error:
        raise TeamsheetError(
            f"Port {port} is busy or not allowed. Stop the program that uses it, or choose another with --port."
        ) from error
