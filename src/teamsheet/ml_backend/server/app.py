"""The ML backend protocol: /health, /setup, /predict and /webhook. The other routes are teamsheet's own."""

import hmac
import logging
from collections.abc import Sequence
from typing import Any

from flask import Flask, abort, request
from pydantic import BaseModel, ValidationError
from werkzeug.exceptions import HTTPException

from teamsheet.base.errors import TeamsheetError
from teamsheet.label_config import Annotation, Task
from teamsheet.match.work.history import Step
from teamsheet.match.work.undoing import undoing
from teamsheet.ml_backend.project.box_tasks import BoxTask
from teamsheet.ml_backend.server.served_match import ServedMatch

MAX_REQUEST_BYTES = 128 << 20
"""The largest request. It is large because a bulk accept of a whole match arrives as one webhook."""
Json = dict[str, Any]
log = logging.getLogger(__name__)


class _Identified(BaseModel):
    id: int


class _TaskWithData(_Identified):
    data: Json


class _Call(BaseModel):
    project: int | str
    """The project's id. Label Studio sends it as "id.timestamp"."""


class _Predict(_Call):
    tasks: list[_TaskWithData]


class _Sync(_Call):
    predictions: bool = False


class _Undo(_Call):
    step: int | None = None


class _Step(_Call):
    step: Step


class _Edit(_Call):
    task: BoxTask


class _Webhook(BaseModel):
    action: str
    project: _Identified


class _Annotated(BaseModel):
    annotation: Annotation


class _Accepted(BaseModel):
    """The webhook of a bulk accept. Label Studio uses singular keys for these lists."""

    annotation: list[Annotation]
    task: list[Task] = []


class _Deleted(BaseModel):
    annotations: list[_Identified]


def create_app(matches: Sequence[ServedMatch], secret: str) -> Flask:
    app = Flask(__name__, static_folder=None)
    app.config["MAX_CONTENT_LENGTH"] = MAX_REQUEST_BYTES

    def served(project: int | str) -> ServedMatch:
        wanted = str(project).partition(".")[0]
        found = next((match for match in matches if str(match.project_id) == wanted), None)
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
        return {"model_version": served(_read(_Call).project).version}

    @app.post("/predict")
    def predict() -> Json:
        body = _read(_Predict)
        match = served(body.project)
        return {"results": [match.predict(task.id, task.data.get("tracklet")) or [] for task in body.tasks]}

    @app.post("/webhook")
    def webhook() -> Json:
        body = _read(_Webhook)
        match = served(body.project.id)
        match body.action:
            case "ANNOTATION_CREATED" | "ANNOTATION_UPDATED":
                match.receive([_read(_Annotated).annotation])
            case "ANNOTATIONS_CREATED":
                accepted = _read(_Accepted)
                match.receive(accepted.annotation, accepted.task)
            case "ANNOTATIONS_DELETED":
                match.delete([each.id for each in _read(_Deleted).annotations])
            case "PROJECT_UPDATED":
                match.probe.receive(request.environ["waitress.client_disconnected"])
            case _:
                match.needs_check.set()
        return {"status": "ok"}

    @app.post("/sync")
    def sync() -> Json:
        body = _read(_Sync)
        match = served(body.project)
        match.sync() if body.predictions else match.fetch_labels()
        return {"status": "ok"}

    @app.post("/undo")
    def undo() -> Json:
        body = _read(_Undo)
        served(body.project).take_step(lambda history: undoing(history, body.step))
        return {"status": "ok"}

    @app.post("/step")
    def step() -> Json:
        body = _read(_Step)
        served(body.project).take_step(lambda _: body.step)
        return {"status": "ok"}

    @app.post("/edit")
    def edit() -> Json:
        body = _read(_Edit)
        return {"url": served(body.project).add_box_task(body.task)}

    @app.errorhandler(Exception)
    def explain(error: Exception) -> tuple[Json, int]:
        if isinstance(error, HTTPException):
            return {"error": error.description}, error.code or 500
        if isinstance(error, TeamsheetError | OSError):
            log.warning("%s", error)
            return {"error": str(error)}, 503
        log.error("A request to %s failed.", request.path, exc_info=error)
        return {"error": "The backend failed. See its log."}, 500

    return app


def _read[Body: BaseModel](shape: type[Body]) -> Body:
    """Parse the request's body, or answer 400.

    Only this function treats a request as malformed. A validation error anywhere else is a bug, and is logged with its
    traceback.
    """
    try:
        return shape.model_validate_json(request.get_data())
    except ValidationError as error:
        where = ".".join(map(str, error.errors()[0]["loc"])) or "its body"
        log.warning("A request to %s was malformed, in %s.", request.path, where)
        abort(400, f"The request is not as Label Studio sends it, in {where}.")
