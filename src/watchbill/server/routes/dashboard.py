"""The built dashboard. It routes by the URL's hash, so there is one page."""

import mimetypes

from litestar import Response, get
from litestar.params import FromPath

from watchbill.model.errors import NotFoundError, UnavailableError
from watchbill.server.build import NOT_BUILT, PAGE, STATIC_FOLDER

# An asset's name holds the hash of its content.
_FOR_GOOD = {"cache-control": "private, max-age=31536000, immutable"}


@get("/", include_in_schema=False, sync_to_thread=True)
def page() -> Response[bytes]:
    if not PAGE.exists():
        raise UnavailableError(NOT_BUILT)
    return Response(PAGE.read_bytes(), media_type="text/html")


@get("/{name:str}", include_in_schema=False, sync_to_thread=True)
def top_level_file(name: FromPath[str]) -> Response[bytes]:
    return _built_file("", name, {})


@get("/assets/{name:str}", include_in_schema=False, sync_to_thread=True)
def asset(name: FromPath[str]) -> Response[bytes]:
    return _built_file("assets", name, _FOR_GOOD)


def _built_file(folder: str, name: str, headers: dict[str, str]) -> Response[bytes]:
    # Looked up among the files that are there, so that no path is ever built from a request.
    for path in (STATIC_FOLDER / folder).glob("*"):
        if path.name == name and path.is_file():
            media_type = mimetypes.guess_type(name)[0] or "application/octet-stream"
            return Response(path.read_bytes(), media_type=media_type, headers=headers)
    raise NotFoundError("There is no such file.")


HANDLERS = [page, top_level_file, asset]
