"""The server's addresses: those of the participant, and those that only this computer reaches."""

import mimetypes
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar

from pydantic import ValidationError
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import FileResponse, JSONResponse, RedirectResponse, Response
from starlette.routing import BaseRoute, Mount, Route
from starlette.staticfiles import StaticFiles

from vrbehavior.errors import quoted
from vrbehavior.task import posts
from vrbehavior.task.lab import Lab
from vrbehavior.task.pages import notice, refusal_response
from vrbehavior.task.refusals import RefusalError
from vrbehavior.task.session import Session

MAX_POST_BYTES = 16_000_000

_STATIC = Path(__file__).with_name("static")
# The report has all that it needs inside it, and may ask nothing of the server.
_REPORT_POLICY = "default-src 'unsafe-inline' data: blob:; frame-ancestors 'none'"

_Post = TypeVar("_Post", bound=posts.About)


async def _body(request: Request) -> bytes:
    if request.headers.get("content-type", "").partition(";")[0].strip() != "application/json":
        raise RefusalError("malformed", "A post must have the type application/json.")
    too_large = RefusalError("too_large", f"A post may have at most {MAX_POST_BYTES:,} bytes.")
    if int(request.headers.get("content-length", 0)) > MAX_POST_BYTES:
        raise too_large
    body = bytearray()
    try:
        async for chunk in request.stream():
            body += chunk
            if len(body) > MAX_POST_BYTES:
                raise too_large
    except ClientDisconnect:
        raise RefusalError("malformed", "The post was cut off.") from None
    return bytes(body)


def _post(
    path: str, form: type[_Post], act: Callable[[Lab, Session, _Post], dict[str, Any]]
) -> Route:
    """Return a route that checks a post, and acts on its participant's session in a thread."""

    def reply(lab: Lab, body: bytes) -> Response:
        try:
            post = form.model_validate_json(body)
        except ValidationError as error:
            fault = error.errors()[0]
            place = f" at {quoted('.'.join(map(str, fault['loc'])))}" if fault["loc"] else ""
            message = f"The post is malformed{place}: {fault['msg'][:200]}."
            raise RefusalError("malformed", message) from None
        with (session := lab.session(post.participant)).held():
            return JSONResponse(act(lab, session, post))

    async def endpoint(request: Request) -> Response:
        return await run_in_threadpool(reply, request.app.state.lab, await _body(request))

    return Route(path, endpoint, methods=["POST"])


def _open(lab: Lab, session: Session, post: posts.Open) -> dict[str, Any]:
    opened = session.open(post.lease)
    with suppress(ValueError):
        lab.invited.remove(post.participant)
    return opened


def _store(lab: Lab, session: Session, post: posts.Store) -> dict[str, Any]:
    session.hear(post.lease)
    return session.store(post.item)


def _alive(lab: Lab, session: Session, post: posts.Alive) -> dict[str, Any]:
    session.hear(post.lease, post.phase)
    return {}


def _rescue(lab: Lab, session: Session, post: posts.Rescue) -> dict[str, Any]:
    return session.store(post.item)


def _invite(lab: Lab, session: Session, post: posts.Invite) -> dict[str, Any]:
    others = [name for name in lab.invited if name != post.participant]
    lab.invited = [*others, post.participant] if post.invited else others
    return {}


def _task(request: Request) -> Response:
    with request.app.state.lab.session(request.query_params.get("participant", "")).held():
        return FileResponse(_STATIC / "participant" / "index.html")


def _waiting_room(request: Request) -> Response:
    invited = request.app.state.lab.invited
    text = (
        "Choose the participant who will wear this headset."
        if invited
        else "On the experimenter's page, press “Send to headset” beside a participant."
    )
    title = "Ready to begin" if invited else "Waiting for the experimenter"
    return notice(title, text, waits_at="/headset", participants=invited)


def _overview(request: Request) -> Response:
    return JSONResponse(request.app.state.lab.overview())


def _report(request: Request) -> Response:
    lab: Lab = request.app.state.lab
    printed = lab.report(is_waiting="waiting" in request.query_params)
    if printed is None:
        text = "This takes up to a minute. The report will appear here."
        return notice("Writing the report", text, waits_at="/report?waiting")
    if printed.status:
        return notice("The report cannot be written yet", printed.text)
    return FileResponse(lab.report_file, headers={"Content-Security-Policy": _REPORT_POLICY})


def _not_found(request: Request, error: Any) -> Response:
    message = (
        "There is nothing at this address. The experimenter's page and the data can be opened only "
        "on the computer that runs vrbehavior, at the address that it printed."
    )
    return refusal_response(request, RefusalError("not_found", message))


def application(lab: Lab, *, for_experimenter: bool) -> Starlette:
    """Return the participant's routes and, for the server on loopback, the experimenter's too."""
    # Windows takes these from its registry, where they are often wrong.
    for suffix, kind in ((".js", "javascript"), (".css", "css"), (".html", "html")):
        mimetypes.add_type(f"text/{kind}", suffix)
    routes: list[BaseRoute] = [
        Route("/task", _task),
        Route("/headset", _waiting_room),
        _post("/api/open", posts.Open, _open),
        _post("/api/store", posts.Store, _store),
        _post("/api/alive", posts.Alive, _alive),
        Mount("/static/participant", StaticFiles(directory=_STATIC / "participant")),
    ]
    if for_experimenter:
        routes += [
            Route("/", lambda _: FileResponse(_STATIC / "experimenter" / "index.html")),
            Route("/api/overview", _overview),
            Route("/report", _report),
            _post("/api/invite", posts.Invite, _invite),
            _post("/api/rescue", posts.Rescue, _rescue),
            Mount("/static/experimenter", StaticFiles(directory=_STATIC / "experimenter")),
        ]
    else:
        routes += [
            Route(path, lambda _: RedirectResponse("/headset")) for path in ("/", "/{code:int}")
        ]
    handlers: dict[Any, Any] = {RefusalError: refusal_response, HTTPException: _not_found}
    app = Starlette(routes=routes, exception_handlers=handlers)
    app.state.lab = lab
    return app
