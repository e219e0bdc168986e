"""A served match's background thread, which fetches changes that no webhook reported and writes the backlog."""

import logging
import threading
import time

from teamsheet.base.errors import TeamsheetError
from teamsheet.ml_backend.project.reconcile import YIELD_SECONDS
from teamsheet.ml_backend.project.tasks import ProjectSummary
from teamsheet.ml_backend.server.served_match import ServedMatch

CHECK_SECONDS = 4.0
"""The project is checked this often while the annotators pause."""
OVERDUE_SECONDS = 30.0
"""If they never pause, a check is put off by at most this long."""
BULK_CHANGE = 500
"""A change of this many annotations or more is left to its webhook for up to `OVERDUE_SECONDS`.

Fetching it instead would take a second or more.
"""
_CHECK_TIME_SHARE = 0.1
"""Slow checks are spaced out, so that they take at most this share of the time."""
_IDLE_SECONDS, _RETRY_SECONDS = 0.3, 2.0
"""How long the thread sleeps when it has nothing to do, and after a failure. Set by hand."""

log = logging.getLogger(__name__)


class Upkeep:
    def __init__(self, served: ServedMatch) -> None:
        self._served = served
        self._check_due = time.monotonic() - OVERDUE_SECONDS
        self._last_in_step = 0.0
        self._fetched_summary: ProjectSummary | None = None
        """The project's summary at the last fetch. While the summary stays the same, there is nothing to fetch."""

    def run(self, stop: threading.Event) -> None:
        """Run until `stop` is set. After any failure it tries again, and it logs a repeated failure only once."""
        served, last_error, pause = self._served, None, _IDLE_SECONDS
        while not stop.wait(pause):
            try:
                if served.needs_check.is_set():
                    served.needs_check.clear()
                    self._check_due, self._fetched_summary = min(self._check_due, time.monotonic()), None
                if time.monotonic() >= self._check_due + (OVERDUE_SECONDS if served.activity.is_busy() else 0):
                    self._check_for_changes()
                has_worked = not served.activity.is_busy() and (served.push_some() or served.refresh_some())
                pause, last_error = YIELD_SECONDS if has_worked else _IDLE_SECONDS, None
            except Exception as error:
                if str(error) != last_error:
                    log.warning("%s Trying again.", error, exc_info=not isinstance(error, TeamsheetError | OSError))
                pause, last_error = _RETRY_SECONDS, str(error)
                served.needs_check.set()

    def _check_for_changes(self) -> None:
        started, summary = time.monotonic(), self._served.summary()
        if summary is None or abs(summary.annotations - len(self._served.record.annotations)) < BULK_CHANGE:
            self._last_in_step = started
        awaits_webhook = 0 < started - self._last_in_step < OVERDUE_SECONDS
        if (summary is None or summary != self._fetched_summary) and not awaits_webhook:
            self._served.fetch_labels()
            self._fetched_summary = summary
        self._served.fetch_boxes()
        if summary and not self._served.activity.is_busy():
            self._served.tidy(summary)
        self._check_due = time.monotonic() + max(CHECK_SECONDS, (time.monotonic() - started) / _CHECK_TIME_SHARE)
