"""The Litestar application, put together from the route modules."""

from litestar import Litestar
from litestar.datastructures import State
from litestar.di import Provide
from litestar.openapi import OpenAPIConfig

from watchbill.server.context import Daemon
from watchbill.server.failures import LARGEST_BODY, answer_error
from watchbill.server.routes import route_modules
from watchbill.sessions.fleet import Fleet


def create_application(daemon: Daemon | None, openapi: OpenAPIConfig | None = None) -> Litestar:
    """It checks no credentials: serve it behind the guard. With no daemon it can only be listed."""
    return Litestar(
        route_handlers=[handler for module in route_modules() for handler in module.HANDLERS],
        state=State({"daemon": daemon}),
        dependencies={"daemon": Provide(_provide_daemon), "fleet": Provide(_provide_fleet)},
        exception_handlers={Exception: answer_error},
        request_max_body_size=LARGEST_BODY,
        openapi_config=openapi,
        logging_config=None,
    )


async def _provide_daemon(state: State) -> Daemon:
    daemon: Daemon = state.daemon
    return daemon


async def _provide_fleet(state: State) -> Fleet:
    return (await _provide_daemon(state)).fleet
