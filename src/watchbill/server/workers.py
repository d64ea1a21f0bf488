"""The processes that read history for the routes: two, so a long read holds up no search."""

from collections.abc import Callable
from typing import ParamSpec, TypeVar, cast

from litestar import MediaType, Response

from watchbill.app.worker import Worker, as_json
from watchbill.server.context import Daemon

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")


def transcript_worker(daemon: Daemon) -> Worker:
    return Worker()


def index_worker(daemon: Daemon) -> Worker:
    return Worker()


async def answer_from(
    worker: Worker,
    function: Callable[Arguments, Result],
    *arguments: Arguments.args,
    **keywords: Arguments.kwargs,
) -> Response[Result]:
    """The worker encodes the result too, so that the daemon only passes bytes along."""
    content = await worker.run(as_json, function, *arguments, **keywords)
    return Response(cast(Result, content), media_type=MediaType.JSON)


def download(content: bytes, media_type: str, name: str) -> Response[bytes]:
    disposition = f'attachment; filename="{name}"'
    return Response(content, media_type=media_type, headers={"content-disposition": disposition})
