"""Every route of the admin API. Admission has checked the token for all that lies under PREFIX."""

import re

from aiohttp import web
from aiohttp.typedefs import Handler

from senter_proxy.failure import HttpError, Quotable, Unavailable
from senter_proxy.notebook.maintenance.browsing import Missing
from senter_proxy.pipeline.pipeline import Pipeline
from senter_proxy.policy.documents import PolicyError
from senter_proxy.policy.reload import LiveSettings
from senter_proxy.server.admin.activity import Activity
from senter_proxy.server.admin.controls import Controls, Health
from senter_proxy.server.admin.corrections import Corrections
from senter_proxy.server.admin.memory import Memory
from senter_proxy.server.admin.notebook_access import NotebookAccess
from senter_proxy.server.admin.owners import Owners
from senter_proxy.server.admin.policy.editor import PolicyEditor
from senter_proxy.server.admin.reviews import Reviews
from senter_proxy.server.admin.traffic import Traffic
from senter_proxy.server.admin.trial import Trial
from senter_proxy.server.admin.upstreams import Upstreams

PREFIX = "/senter/api"
_STATUSES = (
    (Missing, 404, "not_found"),
    (PolicyError, 409, "policy_problem"),
    (Unavailable, 503, "notebook_unavailable"),
    (Quotable, 400, "invalid_request"),
)
# The notebook names its records as the command line does.
_RECORD = re.compile(r"\b([fms])_\d+ *")
_NOUNS = {"f": "fact", "m": "message", "s": "session"}


def add_admin_api(
    app: web.Application, live: LiveSettings, pipeline: Pipeline, health: Health, exposed: bool
) -> None:
    home = live.sources.home
    notebook = NotebookAccess(live, pipeline.services.notebook)
    controls, corrections, owners = Controls(live, health), Corrections(live), Owners(notebook)
    activity = Activity(Traffic(home), notebook, corrections)
    memory = Memory(notebook, pipeline.services.notebook, live, exposed)
    upstreams = Upstreams(live, pipeline.services.dispatcher, activity, notebook)
    editor = PolicyEditor(live, notebook)
    reviews = Reviews(live, notebook, pipeline.services.models)
    routes: dict[str, Handler] = {
        "GET /status": controls.status,
        "PUT /mode": controls.switch_mode,
        "GET /policy": editor.show,
        "PUT /policy": editor.save,
        "POST /policy/check": editor.check,
        "POST /policy/preview": editor.preview,
        "GET /overview": activity.overview,
        "GET /upstreams": upstreams.show,
        "GET /requests": activity.list_requests,
        "GET /requests/{id}": activity.show_request,
        "GET /corrections": corrections.list_all,
        "POST /corrections": corrections.add,
        "DELETE /corrections": corrections.remove,
        "POST /try": Trial(live, pipeline, notebook).run,
        "GET /owners": owners.list_all,
        "PUT /owners/{owner}": owners.rename,
        "GET /owners/{owner}/facts": memory.facts,
        "POST /owners/{owner}/facts": memory.add_fact,
        "PUT /owners/{owner}/facts/{fact}": memory.edit_fact,
        "GET /owners/{owner}/review": memory.to_review,
        "POST /owners/{owner}/review": reviews.act,
        "GET /owners/{owner}/profile": reviews.profile,
        "GET /owners/{owner}/sessions": memory.sessions,
        "GET /owners/{owner}/sessions/{session}": memory.session,
        "GET /owners/{owner}/decisions": memory.decisions,
        "GET /owners/{owner}/moments": memory.moments,
        "POST /owners/{owner}/forget": memory.forget,
    }
    for route, handler in routes.items():
        method, path = route.split()
        app.router.add_route(method, PREFIX + path, _explaining_failures(handler))

    async def close(_: web.Application) -> None:
        activity.close()
        notebook.close()

    app.on_cleanup.append(close)


def _explaining_failures(handler: Handler) -> Handler:
    async def handle(request: web.Request) -> web.StreamResponse:
        try:
            return await handler(request)
        except Quotable as error:
            _, status, code = next(each for each in _STATUSES if isinstance(error, each[0]))
            raise HttpError(status, code, _without_ids(error)) from None
        except ConnectionError:
            raise
        except OSError as error:
            raise HttpError(500, "file_error", f"{error.filename}: {error.strerror}") from None

    return handle


def _without_ids(error: Quotable) -> str:
    message = str(error)
    if isinstance(error, PolicyError):
        return message
    if isinstance(error, Missing) and (named := _RECORD.search(message)):
        return f"That {_NOUNS[named[1]]} has been forgotten or replaced."
    if isinstance(error, Missing) and re.search(r"owner \d", message):
        return "There is no such owner. It may have been merged into another."
    return _RECORD.sub("", message).replace("name one by its id", "choose one under Facts")
