"""On the embedded server an invited annotator labels and reviews. The rest is the owner's."""

import httpx

from teamsheet.ml_backend.home import Credentials
from tests.support.commands import in_folder, result


def test_an_annotator_cannot_do_the_owner_s_things(serve, api_of, match, server):
    with serve(match.folder):
        owner = api_of(match)
        guest, project = owner.invite(f"guest-{owner.project}@example.com"), owner.project
        made = guest.answer(task := guest.next_task()["id"], "1")
        guest("PATCH", f"annotations/{made['id']}/", {"result": result("2")})
        guest("DELETE", f"annotations/{made['id']}/")
        guest.accept([task])
        assert len(in_folder(match)) == 1

        (hook,), (backend,) = (owner("GET", part, project=project) for part in ("webhooks/", "ml/"))
        here = {"project": project, "url": f"{backend['url']}/health"}
        owner_s = [
            ("DELETE", f"/api/projects/{project}/", None),
            ("PATCH", f"/api/projects/{project}/", {"title": "Mine"}),
            ("POST", "/api/projects/", {"title": "Mine"}),
            ("GET", f"/api/webhooks/?project={project}", None),
            ("GET", f"/api/webhooks/{hook['id']}/", None),
            ("POST", "/api/webhooks/", here),
            ("POST", "/api/ml/", here),
            ("PATCH", f"/api/ml/{backend['id']}", here),
            ("POST", f"/api/projects/{project}/import", here),
            ("POST", "/api/storages/localfiles/", {"project": project, "path": str(server.studio.media_root)}),
            ("PATCH", f"/api/tasks/{task}/", {"data": {"clip": "<b>mine</b>"}}),
            ("DELETE", f"/api/tasks/{task}/", None),
            ("POST", f"/api/dm/actions/?id=delete_tasks&project={project}", {}),
            ("POST", f"/api/dm/actions?id=delete_tasks_annotations&project={project}", {}),
            ("PATCH", "/api/users/1/", {"first_name": "Mine"}),
            ("GET", "/api/invite", None),
        ]
        with httpx.Client(base_url=server.url) as session:
            session.get("/user/login/")
            login = {"email": f"guest-{project}@example.com", "password": "a long password 1"}
            session.post("/user/login/", data=login | {"csrfmiddlewaretoken": session.cookies["csrftoken"]})
            for client in (guest.http, session):
                assert [each for each in owner_s if client.request(*each[:2], json=each[2]).status_code != 403] == []
                for path in (f"/api/ml/?project={project}", "/api/version/", "/version/", "/api/users/"):
                    secrets = Credentials.load().model_dump(exclude={"email"}).values()
                    assert not any(secret in client.get(path).text for secret in secrets)
        assert owner.answers() == in_folder(match)
