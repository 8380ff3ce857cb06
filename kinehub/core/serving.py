"""What kinehub's own small servers share."""

import socket
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import uvicorn
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route
from starlette.types import ASGIApp

HEADERS = {"Cache-Control": "no-store", "X-Content-Type-Options": "nosniff"}


def listen(app: ASGIApp, host: str, port: int, ready: Callable[[str], Any]) -> None:
    """Serve until interrupted. `ready` is told the page's address. Port 0 takes any free one."""
    is_six = ":" in host
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if is_six else socket.AF_INET)
    except OSError as error:
        raise OSError(f"Could not listen on {host}, port {port}: {error.strerror}. Choose another.") from error
    with listener, suppress(KeyboardInterrupt):
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        ready(f"http://{f'[{host}]' if is_six else host}:{listener.getsockname()[1]}/")
        # No access log, since it would hold visitors' addresses.
        uvicorn.Server(uvicorn.Config(app, log_level="warning", access_log=False, ws="none")).run([listener])


def posted(action: Callable[[Request, dict[str, Any]], Response]) -> Route:
    """A route that takes a JSON object, which another site's form cannot send."""

    async def endpoint(request: Request) -> Response:
        sent = None
        if request.headers.get("content-type") == "application/json":
            with suppress(ValueError, RecursionError):
                sent = await request.json()
        if not isinstance(sent, dict):
            raise HTTPException(400, "Expected a JSON object.")
        return await run_in_threadpool(action, request, sent)

    return Route(f"/{action.__name__}", endpoint, methods=["POST"])
