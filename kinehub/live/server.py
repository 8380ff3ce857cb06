"""The page's server. The page asks for one look after another, so nothing is watched while no page is open."""

import io
import math
from base64 import b64decode, b64encode
from collections.abc import Callable
from contextlib import closing
from secrets import token_hex
from threading import Lock
from typing import Any

import numpy as np
from jinja2 import Environment, PackageLoader
from PIL import Image
from starlette.applications import Starlette
from starlette.datastructures import Headers
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import HTMLResponse, JSONResponse, PlainTextResponse, Response
from starlette.routing import Route
from starlette.types import ASGIApp, Receive, Scope, Send

from kinehub.analysis.biomechanics.pose_angles import NEEDS
from kinehub.core.errors import require_known
from kinehub.core.serving import HEADERS, listen, posted
from kinehub.live.poses import LONGEST_BRIDGE, LONGEST_SIDE
from kinehub.live.sources import Camera, Replay, Seen, Source
from kinehub.live.watching import Watching
from kinehub.loaders.recordings import WRITERS
from kinehub.plots.animation import sided_bones
from kinehub.plots.style import SIDE_COLOURS
from kinehub.zoo.base.classifier import Classifier

_FORMATS = (".csv", ".trc", ".c3d")  # of which only the first holds 2D points
_MOST_BODY = 2_000_000  # bytes
_POLICY = "default-src 'self'; img-src data:; style-src 'unsafe-inline'; frame-ancestors 'none'"


def serve(source: Source, model: Classifier, angle: str, port: int, ready: Callable[[str], Any]) -> None:
    """Serve on loopback until interrupted."""
    with closing(source):
        listen(watch_app(source, model, angle), "127.0.0.1", port, ready)


def watch_app(source: Source, model: Classifier, angle: str = "left_knee_flexion") -> ASGIApp:
    require_known("angle", NEEDS, angle)
    watching, turn, lock = Watching(model, source.layout), token_hex(8), Lock()
    watching.end()
    templates = Environment(loader=PackageLoader("kinehub.live"), autoescape=True)
    settings = {
        "camera": isinstance(source, Camera),
        "longest_side": LONGEST_SIDE,
        "longest_bridge": LONGEST_BRIDGE,
        "bones": [(a, b, SIDE_COLOURS[side]) for a, b, side in sided_bones(source.layout)],
    }
    formats = _FORMATS if source.layout.values.shape[-1] == 3 else _FORMATS[:1]
    page = templates.get_template("watch.html").render(
        name=source.name,
        settings=settings,
        angles=NEEDS,
        angle=angle,
        formats=() if isinstance(source, Replay) else formats,
        labels=model.classes_,
    )
    script = templates.get_template("watch.js").render()

    def require_turn(sent: dict[str, Any]) -> None:
        if sent.get("turn") != turn:
            raise HTTPException(409, "Another tab has taken over, or kinehub was started again. Reload this page.")

    def state(request: Request, sent: dict[str, Any]) -> Response:
        with lock:
            return JSONResponse(watching.summary() | {"turn": turn}, headers=HEADERS)

    def start(request: Request, sent: dict[str, Any]) -> Response:
        nonlocal watching, turn
        with lock:
            source.start()
            watching, turn = Watching(model, source.layout), token_hex(8)
        return state(request, sent)

    def look(request: Request, sent: dict[str, Any]) -> Response:
        picture, seconds = sent.get("picture", ""), sent.get("seconds", 0)
        if not isinstance(picture, str) or not isinstance(seconds, int | float) or not abs(seconds) < 1e12:
            raise ValueError("Expected a picture in base 64, and its time in seconds.")
        with lock:
            require_turn(sent)
            if watching.has_ended:
                return JSONResponse(watching.summary(), headers=HEADERS)
            seen = source.look(b64decode(picture), seconds)
            watching.take(seen)
            return JSONResponse(watching.summary() | _drawing(seen), headers=HEADERS)

    def stop(request: Request, sent: dict[str, Any]) -> Response:
        with lock:
            require_turn(sent)
            watching.end()
        return state(request, sent)

    def save(request: Request, sent: dict[str, Any]) -> Response:
        require_known("format", formats, sent.get("format"))
        with lock:
            require_turn(sent)
            recording = watching.recording()
        file = io.BytesIO()
        WRITERS[sent["format"]](recording, file)
        return Response(file.getvalue(), media_type="application/octet-stream", headers=HEADERS)

    routes = [
        Route("/", lambda _: HTMLResponse(page, headers=HEADERS | {"Content-Security-Policy": _POLICY})),
        Route("/watch.js", lambda _: Response(script, media_type="text/javascript", headers=HEADERS)),
        *(posted(action) for action in (state, start, look, stop, save)),
    ]
    handlers: dict[Any, Any] = {ValueError: _failed, OSError: _failed}
    return _for_own_page(Starlette(routes=routes, exception_handlers=handlers, max_body_size=_MOST_BODY))


def _for_own_page(app: ASGIApp) -> ASGIApp:
    """Refuses other sites' pages, and other names that were pointed at this computer."""

    async def guarded(scope: Scope, receive: Receive, send: Send) -> None:
        headers = Headers(raw=scope.get("headers", []))
        host = headers.get("host", "")
        is_own = host.partition(":")[0] in ("127.0.0.1", "localhost")
        is_own &= headers.get("origin", f"http://{host}") == f"http://{host}"
        refusal = PlainTextResponse("Only kinehub's own page may use this address.", 403)
        await (app if is_own or scope["type"] == "lifespan" else refusal)(scope, receive, send)

    return guarded


def _failed(request: Request, error: Exception) -> Response:
    return PlainTextResponse(str(error), 400 if isinstance(error, ValueError) else 500)


def _drawing(seen: Seen) -> dict[str, Any]:
    jpeg = io.BytesIO()
    if seen.picture is not None:
        Image.fromarray(seen.picture).save(jpeg, "JPEG", quality=80)
    return {
        "picture": b64encode(jpeg.getvalue()).decode(),
        "size": seen.size,
        "outline": [point.round(1).tolist() if np.isfinite(point).all() else None for point in seen.outline],
        "angles": {name: float(value) for name, value in seen.angles.items() if math.isfinite(value)},
    }
