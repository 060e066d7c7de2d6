"""Every route of the admin API. Admission has checked the token for all that lies under PREFIX."""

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
from senter_proxy.server.admin.reviews import Reviews
from senter_proxy.server.admin.traffic import Traffic
from senter_proxy.server.admin.trial import Trial

PREFIX = "/senter/api"
_STATUSES = (
    (Missing, 404, "not_found"),
    (PolicyError, 409, "policy_problem"),
    (Unavailable, 503, "notebook_unavailable"),
    (Quotable, 400, "invalid_request"),
)


def add_admin_api(
    app: web.Application, live: LiveSettings, pipeline: Pipeline, health: Health
) -> None:
    home = live.sources.home
    notebook = NotebookAccess(live, pipeline.services.notebook)
    controls, activity = Controls(live, health), Activity(Traffic(home), notebook)
    memory, corrections = Memory(notebook, pipeline.services.notebook), Corrections(live)
    reviews = Reviews(live, notebook, pipeline.services.models)
    routes: dict[str, Handler] = {
        "GET /status": controls.status,
        "PUT /mode": controls.switch_mode,
        "GET /overview": activity.overview,
        "GET /requests": activity.list_requests,
        "GET /requests/{id}": activity.show_request,
        "GET /corrections": corrections.list_all,
        "POST /corrections": corrections.add,
        "DELETE /corrections": corrections.remove,
        "POST /try": Trial(live, pipeline, notebook).run,
        "GET /owners": memory.owners,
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
            raise HttpError(status, code, str(error)) from None
        except ConnectionError:
            raise
        except OSError as error:
            raise HttpError(500, "file_error", f"{error.filename}: {error.strerror}") from None

    return handle
