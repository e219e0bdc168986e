"""The embedded server's process: Label Studio's own command, plus settings that have no environment variable."""

import importlib.util
import os
import pkgutil
import sys
import threading
from collections.abc import Callable
from contextlib import nullcontext
from socketserver import StreamRequestHandler
from typing import Any

from django.conf import settings
from django.http import JsonResponse
from label_studio import server

from teamsheet.base.processes import end_with_parent


def without_tips(respond: Callable[[Any], Any]) -> Callable[[Any], Any]:
    """Django middleware that blocks Label Studio's tips, which it fetches from GitHub even with telemetry off."""
    return lambda request: JsonResponse({}, status=404) if "heidi-tips" in request.path else respond(request)


def one_next_task_at_a_time(respond: Callable[[Any], Any]) -> Callable[[Any], Any]:
    """Django middleware that handles one request for the next task at a time.

    On SQLite, two annotators who ask at the same moment could otherwise be given the same task.
    """
    turn = threading.Lock()

    def in_turn(request: Any) -> Any:
        with turn if request.path.endswith("/next/") or request.GET.get("id") == "next_task" else nullcontext():
            return respond(request)

    return in_turn


def with_revocable_tokens(respond: Callable[[Any], Any]) -> Callable[[Any], Any]:
    """Django middleware, for the sake of being called once the models are loaded.

    To list or revoke a personal access token, Label Studio gives it a dummy signature, which PyJWT 2.14 refuses.
    """
    from jwt_auth.models import LSAPIToken, TruncatedLSAPIToken

    def unsigned(self: Any, token: str) -> None:
        LSAPIToken.__init__(self, ".".join([*token.split(".")[:2], ""]), verify=False)

    TruncatedLSAPIToken.__init__ = unsigned
    return respond


def main() -> None:
    end_with_parent()
    # Label Studio pins django-environ 0.10, which calls this function. Python 3.14 has removed it.
    vars(pkgutil)["find_loader"] = importlib.util.find_spec
    os.umask(0o077)
    sys.path.insert(0, server.LS_PATH)
    # Readers never wait for a writer, and writers queue instead of failing with "database is locked".
    sqlite = {"init_command": "PRAGMA journal_mode=WAL", "transaction_mode": "IMMEDIATE", "timeout": 60}
    settings.DATABASES["default"]["OPTIONS"] = sqlite
    settings.MIDDLEWARE[:0] = [
        f"{__name__}.{each.__name__}" for each in (without_tips, one_next_task_at_a_time, with_revocable_tokens)
    ]
    settings.MIDDLEWARE.append("teamsheet.ml_backend.embedded.access.annotators_only_label")
    settings.TEAMSHEET_OWNER = os.environ["LABEL_STUDIO_USERNAME"]
    StreamRequestHandler.disable_nagle_algorithm = True  # otherwise each keep-alive reply is delayed by 40 ms
    server.main()


if __name__ == "__main__":
    main()
