from types import SimpleNamespace

import pytest

from teamsheet.ml_backend.server.app import create_app

WEBHOOK = {"action": "ANNOTATIONS_DELETED", "project": {"id": 1}, "annotations": [{"id": 5}]}


def post(body, fault):
    def retrain(*_):
        raise fault

    client = create_app([SimpleNamespace(project_id=1, delete=retrain)], "secret").test_client()
    return client.post("/webhook", json=body, auth=("teamsheet", "secret"))


@pytest.mark.parametrize("fault", [KeyError, TypeError, ValueError])
def test_a_fault_in_a_retrain_is_logged_with_its_traceback(fault, caplog):
    assert post(WEBHOOK, fault).status_code == 500
    assert "in retrain" in caplog.text
    assert "malformed" not in caplog.text


def test_a_malformed_request_is_told_where():
    reply = post(WEBHOOK | {"annotations": [{}]}, KeyError)
    assert (reply.status_code, reply.json["error"].endswith("in annotations.0.id.")) == (400, True)
