"""A connection to Label Studio, which turns its failures into readable errors."""

import json
import os
import re
from collections.abc import Generator, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import httpx
from label_studio_sdk import LabelStudio
from label_studio_sdk.core.api_error import ApiError

from teamsheet.base.errors import TeamsheetError

TIMEOUT = httpx.Timeout(120, connect=5)
IMPORT_FLAG = "fflag_fix_back_4620_memory_efficient_predictions_import_08012025_short"
"""A feature flag of Label Studio's. Without it, every import of predictions makes it count all tasks again."""
_LOGIN = "/user/login/"
_MAX_DETAIL_LENGTH = 400
"""An error message quotes at most this many characters of Label Studio's reply. Set by hand."""


def is_address(url: str) -> bool:
    return re.fullmatch(r"https?://[^@/\s]+(/\S*)?", url) is not None


class StudioError(TeamsheetError):
    """Label Studio could not be reached, or refused a request."""

    def __init__(self, message: str, status: int | None = None) -> None:
        super().__init__(message)
        self.status = status


class _TokenAuth(httpx.Auth):
    """Authenticates the requests that bypass the SDK.

    A legacy token is sent as it is. A personal access token is a JWT, which is exchanged for short-lived tokens.
    """

    requires_response_body = True

    def __init__(self, url: str, token: str) -> None:
        self._url, self._token, self._is_legacy = url, token, token.count(".") != 2
        self._header = f"Token {token}" if self._is_legacy else ""

    def auth_flow(self, request: httpx.Request) -> Generator[httpx.Request, httpx.Response]:
        if self._header:
            request.headers["Authorization"] = self._header
            if (yield request).status_code != httpx.codes.UNAUTHORIZED or self._is_legacy:
                return
        url, body = f"{self._url}/api/token/refresh/", {"refresh": self._token}
        reply = yield httpx.Request("POST", url, json=body, extensions=request.extensions)
        if reply.is_success:
            self._header = request.headers["Authorization"] = f"Bearer {reply.json()['access']}"
            yield request


@dataclass(frozen=True, eq=False)
class Studio:
    url: str
    client: LabelStudio
    _http: httpx.Client
    _auth: httpx.Auth
    media_root: Path | None
    """The server's LOCAL_FILES_DOCUMENT_ROOT."""
    embedded: bool
    prefix: str
    """The sub-path under which browsers reach the server, such as /studio."""
    public_url: str | None = None
    """The server's address from annotators' machines, if that is not `url`."""

    @classmethod
    def connect(cls, url: str, token: str, media_root: Path | None, embedded: bool = False) -> Studio:
        """The token may be a legacy one or a personal access token."""
        local = urlsplit(url).hostname in ("localhost", "127.0.0.1", "::1")
        http = httpx.Client(timeout=TIMEOUT, trust_env=not local)  # never use a proxy to reach this machine
        base = f"{url}/"  # without the slash, the SDK drops a sub-path when it refreshes a token
        with _as_studio_errors(url):
            # No retries: a repeated import would make every task twice.
            client = LabelStudio(base_url=base, api_key=token, httpx_client=http, timeout=120, max_retries=0)
            client.users.whoami()
            login = urlsplit(http.get(base).headers.get("location", "")).path  # the redirect to the login page
        prefix = login.removesuffix(_LOGIN) if login.endswith(_LOGIN) else urlsplit(url).path
        studio = cls(url, client, http, _TokenAuth(url, token), media_root, embedded, prefix)
        if not embedded and studio.get("api/version/").json().get("edition", "Community") != "Community":
            raise studio.not_community()
        return studio

    @classmethod
    def from_environment(cls, media_root: Path | None = None) -> Studio | None:
        """The existing server that LABEL_STUDIO_URL names, if it names one."""
        url = os.environ.get("LABEL_STUDIO_URL", "").strip().rstrip("/")
        if not url:
            return None
        if not is_address(url):
            raise TeamsheetError("LABEL_STUDIO_URL should look like http://localhost:8080, with no login in it.")
        token = os.environ.get("LABEL_STUDIO_API_KEY", "").strip()
        if not re.fullmatch(r"[!-~]+", token):
            raise TeamsheetError(f"Set LABEL_STUDIO_API_KEY to a token from Account & Settings at {url}.")
        return cls.connect(url, token, media_root.absolute() if media_root else None)

    @contextmanager
    def talking(self) -> Iterator[LabelStudio]:
        """The SDK's client, with its failures turned into StudioError."""
        with _as_studio_errors(self.url):
            yield self.client

    def get(self, path: str, **query: Any) -> httpx.Response:
        """Make a GET request without the SDK.

        Use it for endpoints that the SDK lacks, and for long lists, where building its models costs more than the
        request.
        """
        with _as_studio_errors(self.url):
            response = self._http.get(f"{self.url}/{path}", params=query, auth=self._auth)
            if not response.is_success:
                raise ApiError(status_code=response.status_code, body=response.text)
        return response

    def document_root(self) -> Path:
        if self.media_root is None:
            raise TeamsheetError(f"Give --media-root: the folder that {self.url} has as its LOCAL_FILES_DOCUMENT_ROOT.")
        return self.media_root

    def not_community(self) -> TeamsheetError:
        return TeamsheetError(
            f"{self.url} is Label Studio Enterprise or Starter Cloud, which teamsheet does not support. Use the "
            "Community edition, or unset LABEL_STUDIO_URL for the embedded one."
        )

    def projects(self) -> list[dict[str, Any]]:
        """The id, title and description of each project."""
        with self.talking() as client:
            projects: Iterable[Any] = client.projects.list(include="id,title,description")
            return [{"id": each.id, "title": each.title or "", "description": each.description} for each in projects]

    def emails(self) -> dict[int, str]:
        """Each user's email address, by user id."""
        return {user["id"]: user["email"] for user in self.get("api/users/").json()}


@contextmanager
def _as_studio_errors(url: str) -> Iterator[None]:
    try:
        yield
    except (httpx.TransportError, httpx.InvalidURL) as error:
        raise StudioError(
            f"Label Studio at {url} cannot be reached ({error}). Start it, or correct LABEL_STUDIO_URL."
        ) from error
    except (ApiError, json.JSONDecodeError) as error:
        if not isinstance(error, ApiError) or (error.status_code or 0) < httpx.codes.BAD_REQUEST:
            raise StudioError(f"{url} does not answer as Label Studio does. Check LABEL_STUDIO_URL.") from error
        if error.status_code == 401:
            raise StudioError(
                f"Label Studio at {url} refuses the token. Set LABEL_STUDIO_API_KEY to a current one from "
                "Account & Settings; a legacy token works only if the organisation allows those.",
                401,
            ) from error
        body = error.body
        detail = body.get("validation_errors") or body.get("detail") if isinstance(body, dict) else body
        said = " ".join(re.sub(r"<[^>]*>", " ", str(detail)).split())[:_MAX_DETAIL_LENGTH]
        raise StudioError(f"Label Studio at {url} answered {error.status_code}: {said}", error.status_code) from error
