"""The ML backend protocol: /health, /setup, /predict and /webhook. /sync is teamsheet's own."""

import hmac
import logging
from collections.abc import Sequence
from typing import Any

from flask import Flask, abort, request
from werkzeug.exceptions import HTTPException

from teamsheet.label_config import Annotation
from teamsheet.match import TeamsheetError
from teamsheet.ml_backend.served import ServedMatch

MAX_REQUEST_BYTES = 128 << 20
"""A bulk accept of a whole match comes as one webhook."""
Json = dict[str, Any]
log = logging.getLogger(__name__)


def create_app(matches: Sequence[ServedMatch], secret: str) -> Flask:
    app = Flask(__name__, static_folder=None)
    app.config["MAX_CONTENT_LENGTH"] = MAX_REQUEST_BYTES

    def served(project: object) -> ServedMatch:
        """The protocol gives a project as "id.timestamp", and a webhook as its id."""
        wanted = str(project).partition(".")[0]
        found = next((match for match in matches if str(match.link.project) == wanted), None)
        return found or abort(404, "This backend does not serve that project.")

    @app.before_request
    def require_secret() -> None:
        given = request.authorization.password if request.authorization else None
        if request.path != "/health" and not hmac.compare_digest((given or "").encode(), secret.encode()):
            abort(401, "This backend answers only the Label Studio that it has set up.")

    @app.get("/health")
    def health() -> Json:
        return {"status": "UP"}

    @app.post("/setup")
    def setup() -> Json:
        return {"model_version": served(request.get_json()["project"]).version}

    @app.post("/predict")
    def predict() -> Json:
        body = request.get_json()
        match = served(body["project"])
        return {"results": [match.predict(int(t["id"]), t["data"].get("tracklet")) or [] for t in body["tasks"]]}

    @app.post("/webhook")
    def webhook() -> Json:
        body = request.get_json()
        match = served(body["project"]["id"])
        match body["action"]:
            case "ANNOTATION_CREATED" | "ANNOTATION_UPDATED":
                match.record([Annotation.model_validate(body["annotation"])], bulk=False)
            case "ANNOTATIONS_CREATED":  # a list, under the singular key
                match.record([Annotation.model_validate(each) for each in body["annotation"]], bulk=True)
            case "ANNOTATIONS_DELETED":
                match.delete([int(each["id"]) for each in body["annotations"]])
            case "PROJECT_UPDATED":
                match.probe.receive(request.environ["waitress.client_disconnected"])
            case _:
                match.check_soon()
        return {"status": "ok"}

    @app.post("/sync")
    def sync() -> Json:
        body = request.get_json()
        match = served(body["project"])
        if body.get("predictions"):
            match.sync()
        else:
            match.fetch_labels()
        return {"status": "ok"}

    @app.errorhandler(Exception)
    def explain(error: Exception) -> tuple[Json, int]:
        if isinstance(error, HTTPException):
            return {"error": error.description}, error.code or 500
        if isinstance(error, TeamsheetError | OSError):
            log.warning("%s", error)
            return {"error": str(error)}, 503
        if isinstance(error, KeyError | TypeError | ValueError | AttributeError):
            log.warning("A request to %s was malformed: %s", request.path, type(error).__name__)
            return {"error": f"The request is not as Label Studio sends it ({type(error).__name__})."}, 400
        log.error("A request to %s failed.", request.path, exc_info=error)
        return {"error": "The backend failed. See its log."}, 500

    return app
