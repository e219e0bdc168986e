"""Connecting a project to the backend."""

import base64
from dataclasses import dataclass, field
from typing import Any, Final

from teamsheet.base.errors import TeamsheetError
from teamsheet.ml_backend.project.studio import Studio, StudioError

TITLE: Final = "teamsheet"
"""The backend's title in Label Studio.

It is also set as the project's model version, which makes Label Studio ask the backend for each prediction.
"""
EVENTS: Final = [
    "ANNOTATION_CREATED",
    "ANNOTATIONS_CREATED",
    "ANNOTATION_UPDATED",
    "ANNOTATIONS_DELETED",
    "TASKS_DELETED",
    "PROJECT_UPDATED",
]
_OUR_HEADER = "Basic " + base64.b64encode(TITLE.encode()).decode()
"""The start of the Authorization header of every teamsheet webhook.

Base64 encodes three bytes at a time and `TITLE` has nine, so this start is the same whatever secret follows.
"""


@dataclass(frozen=True)
class Address:
    """The URL and the password with which Label Studio calls the backend."""

    url: str
    secret: str = field(repr=False)


def connected_backends(studio: Studio, project: int) -> list[str]:
    """The URLs of the teamsheet backends that are serving this project. Label Studio calls each one to find out."""
    with studio.talking() as client:
        known = client.ml.list(project=project)
    return [backend.url.rstrip("/") for backend in known if backend.title == TITLE and backend.state == "CO"]


def disconnect(studio: Studio, project: int) -> None:
    """Turn off the webhook, so that no submit waits for a backend that has stopped."""
    with studio.talking() as client:
        for hook in client.webhooks.list(project=str(project)):
            if _OUR_HEADER in str(hook.headers):
                client.webhooks.update(hook.id, url=hook.url, is_active=False)


def connect(studio: Studio, project: int, address: Address) -> None:
    """Register the backend and its webhook with the project, or update them if they are registered already.

    Label Studio does not send the backend's login with webhooks, so the webhook gets it as a header of its own.
    """
    backend: dict[str, Any] = {"project": project, "url": address.url, "title": TITLE, "auth_method": "BASIC_AUTH"}
    backend |= {"basic_auth_user": TITLE, "basic_auth_pass": address.secret}
    hook: dict[str, Any] = {
        "url": f"{address.url}/webhook",
        "headers": {"Authorization": "Basic " + base64.b64encode(f"{TITLE}:{address.secret}".encode()).decode()},
        "is_active": True,
        "send_payload": True,
        "send_for_all_actions": False,
        "actions": EVENTS,
    }
    try:
        with studio.talking() as client:
            ours = [known for known in client.ml.list(project=project) if known.title == TITLE]
            if ours:
                client.ml.update(ours[0].id, **backend)
            else:
                client.ml.create(**backend)
            urls = {f"{url.rstrip('/')}/webhook" for url in (address.url, *(known.url for known in ours))}
            hooks = [
                h for h in client.webhooks.list(project=str(project)) if h.url in urls or _OUR_HEADER in str(h.headers)
            ]
            for extra in hooks[1:]:
                client.webhooks.delete(extra.id)
            if hooks:
                client.webhooks.update(hooks[0].id, **hook)
            else:
                client.webhooks.create(project=project, **hook)
            client.projects.update(project, model_version=TITLE)
    except StudioError as error:
        if error.status == 403:
            raise TeamsheetError(
                f"Label Studio will not call {address.url}. Start it with ML_BLOCK_LOCAL_IP=false and "
                "SSRF_PROTECTION_ENABLED=false, or give --backend-url a public address."
            ) from error
        if error.status == 400:
            raise TeamsheetError(
                f"Label Studio cannot reach the backend at {address.url}. Give --backend-url an address "
                "and port of this machine that it can reach."
            ) from error
        raise
