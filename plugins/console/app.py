"""HTTP: each request passes the gate, and is then a static file or a visit to a page."""

from urllib.parse import quote, urlencode

from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import HTMLResponse, PlainTextResponse, RedirectResponse, Response
from starlette.routing import Route

from .console import Console
from .fields import Fields
from .gate import COOKIE, HEADERS, Gate, matches
from .rendering import TEMPLATES

MAX_FORM_BYTES = 1_000_000
_STATIC = {"console.css": "text/css", "console.js": "text/javascript", "icon.svg": "image/svg+xml"}
_NO_TOKEN = "Open the address that `memoryguard gui` printed. Each launch has a new one."


def application(console: Console, gate: Gate) -> Starlette:
    async def answer(request: Request) -> Response:
        if objection := gate.objection(request.method, request.headers):
            return PlainTextResponse(objection, 403)
        path, query = request.scope["path"], Fields(request.scope["query_string"].decode(errors="replace"))
        if not path.startswith(gate.root):
            return PlainTextResponse(_NO_TOKEN, 403)
        if gate.admits(query.pop("token", "")):
            # The token leaves the address bar at once.
            entry = RedirectResponse(f"{quote(path)}?{urlencode(query)}".rstrip("?"), 303)
            entry.set_cookie(COOKIE, gate.session, path=gate.root, httponly=True, samesite="strict")
            return entry
        if not matches(request.cookies.get(COOKIE, ""), gate.session):
            return PlainTextResponse(_NO_TOKEN, 403)
        name = path.removeprefix(gate.root)
        if name in _STATIC:
            return Response((TEMPLATES / "console/static" / name).read_bytes(), media_type=_STATIC[name])
        form = None
        if request.method == "POST":
            if (form := await _form(request)) is None:
                return PlainTextResponse(f"A form holds {MAX_FORM_BYTES:,} bytes at most. Send less.", 413)
            if not matches(form["csrf"], gate.csrf):
                return PlainTextResponse("That form is not from this console. Reload the page.", 403)
        status, content = await run_in_threadpool(console.answer, gate, name, query, form)
        if status == 303:
            return RedirectResponse(content, status)
        # A file's name need not be valid Unicode.
        return HTMLResponse(content.encode(errors="replace"), status)

    async def endpoint(request: Request) -> Response:
        response = await answer(request)
        response.headers.update(HEADERS)
        return response

    return Starlette(routes=[Route("/{path:path}", endpoint, methods=["GET", "POST"])])


async def _form(request: Request) -> Fields | None:
    body = b""
    async for chunk in request.stream():
        if len(body := body + chunk) > MAX_FORM_BYTES:
            return None
    return Fields(body.decode(errors="replace"))
