"""Django middleware that limits what invited annotators may do on the embedded server.

In Label Studio Community every account may do everything. Here an invited annotator may label and review, and only the
owner may do anything else.
"""

import re
from collections.abc import Callable
from typing import Any

from django.conf import settings
from django.http import JsonResponse

_READ = (
    r"",
    r"(static|react-app|label-studio-frontend|dm|data/avatars)/.*",
    r"sw\.js|sw-fallback\.js|favicon\.ico|health|(api/)?version",
    r"user/(login|signup|account)(/.*)?|logout",
    r"projects(/\d+(/data)?)?",
    r"data/local-files",
    r"api/projects(/counts|/\d+(/(next|label-stream-history|summary|model-versions|annotators))?)?",
    r"api/tasks(/\d+(/(annotations|drafts|agreement))?)?",
    r"api/(annotations|drafts|predictions|users|label_links)(/\d+)?",
    r"api/dm/(columns|project|views(/\d+)?|actions(/\w+/form)?)",
    r"api/current-user/.*|api/organizations/\d+/memberships(/\d+)?|api/jwt/settings",
    r"api/ml",  # the labelling screen asks for it, and the backend's password is never in the reply
)
_WRITE = (
    r"user/(login|signup)|logout|__lsa|api/current-user/.*",
    r"api/tasks/\d+/(annotations|drafts|annotations/\d+/drafts)",
    r"api/(annotations|drafts)/\d+",
    r"api/dm/views(/(\d+|order))?",
)
_ACTIONS = ("next_task", "predictions_to_annotations")
"""The Data Manager actions that an annotator may run. The others delete in bulk."""


def annotators_only_label(respond: Callable[[Any], Any]) -> Callable[[Any], Any]:
    """Refuse whatever is not listed above, so that a new endpoint of Label Studio is closed by default."""

    def guarded(request: Any) -> Any:
        user = _user(request)
        if user is None or user.email == settings.TEAMSHEET_OWNER or _is_allowed(request, user):
            return respond(request)
        return JsonResponse({"detail": "Only the owner of this server can do that."}, status=403)

    return guarded


def _user(request: Any) -> Any:
    """The user that the view will see: a token takes precedence over the session.

    Returns None for an anonymous request, which Label Studio refuses by itself.
    """
    from rest_framework.authtoken.models import Token

    kind, *rest = request.headers.get("Authorization", "").split() or [""]
    if kind.lower() == "token" and (token := Token.objects.filter(key__in=rest).first()):
        return token.user
    return request.user if request.user.is_authenticated else None


def _is_allowed(request: Any, user: Any) -> bool:
    path = request.path_info.removeprefix("/").removesuffix("/")
    if request.method in ("GET", "HEAD"):
        return any(re.fullmatch(pattern, path) for pattern in _READ)
    if path == "api/dm/actions":
        return request.GET.get("id") in _ACTIONS
    return any(re.fullmatch(pattern, path) for pattern in (*_WRITE, rf"api/users/{user.id}(/avatar)?"))
