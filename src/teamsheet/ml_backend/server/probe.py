"""Checking that an existing server's webhook arrives, and that the server waits for the reply.

This has to be tried out, because Label Studio does not report its webhook time-out.
"""

import logging
import threading
import time
from collections.abc import Callable

from teamsheet.ml_backend.project.connection import TITLE
from teamsheet.ml_backend.project.studio import Studio

HOLD_SECONDS = 1.5
"""How long the reply is held back: longer than Label Studio's default time-out, and than handling a label takes."""
_ARRIVAL_SECONDS = 5
"""How long to wait for the webhook before warning that it does not arrive. Set by hand."""

log = logging.getLogger(__name__)


class Probe:
    """Makes Label Studio send one webhook, and delays the reply to see whether Label Studio disconnects."""

    def __init__(self) -> None:
        self._expected = self._hung_up = False
        self._answered = threading.Event()

    def run(self, studio: Studio, project: int, url: str) -> None:
        """Run the check. A failure is only a warning, since the labels are fetched anyway."""
        self._expected = True
        with studio.talking() as client:
            client.projects.update(project, model_version=TITLE)
        if not self._answered.wait(_ARRIVAL_SECONDS):
            log.warning(
                "Label Studio's webhook does not arrive at %s, so each screen will be several labels behind. "
                "Start it with SSRF_PROTECTION_ENABLED=false, and with no proxy in the way (NO_PROXY).",
                url,
            )
        elif self._hung_up:
            log.warning(
                "Label Studio gives up on a webhook within %g s, so a screen may be one label behind. "
                "Start it with WEBHOOK_TIMEOUT=10.",
                HOLD_SECONDS,
            )
        self._expected = False

    def receive(self, has_hung_up: Callable[[], bool]) -> None:
        """Called with each webhook about the project's settings."""
        if self._expected:
            self._expected = False
            time.sleep(HOLD_SECONDS)
            self._hung_up = has_hung_up()
            self._answered.set()
