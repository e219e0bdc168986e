"""How the requests that bypass the SDK are authenticated, against a stand-in for Label Studio."""

import json

import httpx
import pytest

from teamsheet.ml_backend.project.studio import Studio, StudioError, _TokenAuth

URL, LEGACY, PERSONAL = "http://studio.test/sub", "a" * 40, "header.payload.signature"
REFRESH = "refresh"


class Server:
    """`heard` has each request's Authorization header, or REFRESH for a request to refresh."""

    def __init__(self, *accepted):
        self.accepted, self.refreshable, self.heard = set(accepted), {PERSONAL}, []

    def __call__(self, request):
        if (request.method, request.url) == ("POST", f"{URL}/api/token/refresh/"):
            self.heard.append(REFRESH)
            if json.loads(request.content)["refresh"] not in self.refreshable:
                return httpx.Response(401, json={"detail": "Token is blacklisted"})
            return httpx.Response(200, json={"access": f"access-{self.heard.count(REFRESH)}"})
        self.heard.append(request.headers.get("Authorization"))
        return httpx.Response(200 if self.heard[-1] in self.accepted else 401, json=[{"id": 1, "email": "ada"}])

    def studio(self, token):
        http = httpx.Client(transport=httpx.MockTransport(self))
        return Studio(URL, None, http, _TokenAuth(URL, token), media_root=None, embedded=False, prefix="/sub")


def assert_refused(studio):
    with pytest.raises(StudioError, match="refuses the token") as refusal:
        studio.emails()
    assert refusal.value.status == 401


def test_a_legacy_token_is_sent_as_it_is_and_never_refreshed():
    server = Server(f"Token {LEGACY}")
    studio = server.studio(LEGACY)
    assert studio.emails() == {1: "ada"}
    server.accepted.clear()
    assert_refused(studio)
    assert server.heard == [f"Token {LEGACY}"] * 2


def test_a_personal_access_token_is_exchanged_once_for_many_requests():
    server = Server("Bearer access-1")
    studio = server.studio(PERSONAL)
    assert studio.emails() == studio.emails() == {1: "ada"}
    assert server.heard == [REFRESH, "Bearer access-1", "Bearer access-1"]


def test_an_expired_access_token_is_refreshed_once():
    server = Server("Bearer access-1")
    studio = server.studio(PERSONAL)
    studio.emails()
    server.accepted = {"Bearer access-2"}
    assert studio.emails() == studio.emails() == {1: "ada"}
    assert server.heard[2:] == ["Bearer access-1", REFRESH, "Bearer access-2", "Bearer access-2"]

    server.accepted.clear()
    assert_refused(studio)
    assert server.heard[6:] == ["Bearer access-2", REFRESH, "Bearer access-3"]


def test_a_refused_refresh_token_gives_401():
    server = Server("Bearer access-1")
    server.refreshable.clear()
    assert_refused(server.studio(PERSONAL))
    assert server.heard == [REFRESH]
