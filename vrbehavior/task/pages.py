"""The small pages that the server writes itself: refusals, and pages on which to wait."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path

import jinja2
from starlette.requests import Request
from starlette.responses import HTMLResponse, JSONResponse, Response

from vrbehavior.task.refusals import RefusalError

# They must look right before the code is given, and so can load no style sheet.
_POLICY = "default-src 'none'; style-src 'unsafe-inline'; img-src data:; frame-ancestors 'none'"


@cache
def _template() -> jinja2.Template:
    text = Path(__file__).with_name("notice.html.jinja").read_text("utf-8")
    return jinja2.Environment(autoescape=True).from_string(text)


def notice(
    title: str,
    text: str,
    *,
    status: int = 200,
    waits_at: str = "",
    asks_code: bool = False,
    participants: Sequence[str] = (),
) -> Response:
    """Return a page with a message. It keeps loading the address that it ``waits_at``."""
    page = _template().render(
        title=title, text=text, waits_at=waits_at, asks_code=asks_code, participants=participants
    )
    return HTMLResponse(page, status, {"Content-Security-Policy": _POLICY})


def refusal_response(request: Request, refusal: RefusalError) -> Response:
    """Word a refusal for the page's code or, where a person opened the address, as a page."""
    if request.scope["path"].startswith("/api/"):
        return JSONResponse(refusal.reply, refusal.status)
    asks_code = refusal.reply["error"] == "code"
    title = "A code is needed" if asks_code else "This page cannot be opened"
    return notice(title, str(refusal), status=refusal.status, asks_code=asks_code)
