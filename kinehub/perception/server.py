"""The participants' page. It knows a trial only by its place in one participant's order, and a video by its side."""

import re
import socket
from collections.abc import Callable
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any

import uvicorn
from jinja2 import Environment, PackageLoader
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import HTMLResponse, JSONResponse, Response
from starlette.routing import Route

from kinehub.core.errors import listed
from kinehub.core.files import PathLike
from kinehub.loaders.parsing.dialect import utf8
from kinehub.perception.answers import SIDES
from kinehub.perception.study import TEXTS, Study, load_study, occupied

MOST_COMMENT = 2000  # characters
_MOST_BODY = 32_000  # bytes
_COOKIE_SECONDS = 30 * 24 * 3600
_HEADERS = {"Cache-Control": "no-store", "X-Content-Type-Options": "nosniff"}
_POLICY = "default-src 'self'; media-src blob:; img-src data:; style-src 'unsafe-inline'; frame-ancestors 'none'"


def serve(folder: PathLike, host: str = "127.0.0.1", port: int = 8600, ready: Callable[[str], Any] = print) -> None:
    """Run a study until interrupted.

    Parameters
    ----------
    folder
        The study's folder, where answers are stored as they are given.
    host
        The address to listen on. `0.0.0.0` lets other computers take part.
    port
        0 takes any free one.
    ready
        Is called with the page's address once it listens.
    """
    study = load_study(folder)
    with occupied(study.folder), ExitStack() as stack:
        app, is_six = participant_app(study), ":" in host
        try:
            listener = socket.create_server((host, port), family=socket.AF_INET6 if is_six else socket.AF_INET)
        except OSError as error:
            raise OSError(f"Could not listen on {host}, port {port}: {error.strerror}. Choose another.") from error
        stack.enter_context(listener).setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        ready(f"http://{f'[{host}]' if is_six else host}:{listener.getsockname()[1]}/")
        with suppress(KeyboardInterrupt):  # no access log, since it would hold participants' addresses
            uvicorn.Server(uvicorn.Config(app, log_level="warning", access_log=False, ws="none")).run([listener])


def participant_app(study: Study) -> Starlette:
    """The study as an ASGI application."""
    if missing := [stimulus.video for stimulus in study.stimuli if not (study.folder / stimulus.video).is_file()]:
        raise FileNotFoundError(f"The study in {study.folder} lacks {listed(missing)}. Restore or remake it.")
    answers, (consent, instructions) = study.answers, (_text(study.folder / name) for name in TEXTS)
    answers.prepare()
    cookie = f"study-{answers.study_id[:12]}"  # browsers share cookies between ports
    templates = Environment(loader=PackageLoader("kinehub.perception"), autoescape=True)
    page = templates.get_template("participant.html").render(
        consent=_paragraphs(consent),
        instructions=_paragraphs(instructions),
        question=study.design["question"],
        screen=study.design["screen"],
        most_comment=MOST_COMMENT,
    )
    script = templates.get_template("participant.js").render()

    def place(request: Request) -> dict[str, Any]:
        found = answers.place(request.cookies.get(cookie, ""))
        if not found:
            raise HTTPException(403, "This browser has not joined the study. Allow cookies for this page.")
        return found

    def state(token: str) -> Response:
        found = answers.place(token) or {}
        shown = {key: found.get(key) for key in ("participant", "trial", "commented")}
        return JSONResponse(shown | {"trials": study.pairs}, headers=_HEADERS)

    def video(request: Request) -> Response:
        now, side = place(request), request.path_params["side"]
        if request.path_params["trial"] != now["trial"] or side not in SIDES:
            raise HTTPException(409, "That is not the current trial.")
        path = study.folder / study.pair(now["pair"])[side != now["target_side"]].video
        return Response(path.read_bytes(), media_type="video/mp4", headers=_HEADERS)  # no name, date or tag

    def join(request: Request, sent: dict[str, Any]) -> Response:
        if sent.get("consent") is not True:
            raise HTTPException(400, "Expected consent.")
        token = request.cookies.get(cookie, "")
        token = token if answers.place(token) else answers.join(study.pairs, consent)
        response = state(token)
        response.set_cookie(cookie, token, _COOKIE_SECONDS, httponly=True, samesite="strict")
        return response

    def answer(request: Request, sent: dict[str, Any]) -> Response:
        now = place(request)
        match sent:
            case {"trial": int(trial), "side": side, "seconds": float(time) | int(time), "plays": int(plays)} if (
                side in SIDES and 0 <= time < 1e9 and 0 < plays < 1e6
            ):
                if trial == now["trial"]:  # any other is a repeat, or comes from a second window that is behind
                    answers.record(now["participant"], trial, side, time, plays)
                return state(request.cookies[cookie])
        raise HTTPException(400, "Expected a trial, a side, seconds and plays.")

    def comment(request: Request, sent: dict[str, Any]) -> Response:
        now, text = place(request), sent.get("text")
        if not isinstance(text, str) or len(text) > MOST_COMMENT or now["trial"] is not None:
            raise HTTPException(400, f"Expected up to {MOST_COMMENT} characters, after the last trial.")
        answers.comment(now["participant"], text.encode(errors="replace").decode().strip())
        return state(request.cookies[cookie])

    def leave(request: Request, sent: dict[str, Any]) -> Response:
        response = state("")
        response.delete_cookie(cookie)
        return response

    routes = [
        Route("/", lambda _: HTMLResponse(page, headers=_HEADERS | {"Content-Security-Policy": _POLICY})),
        Route("/participant.js", lambda _: Response(script, media_type="text/javascript", headers=_HEADERS)),
        Route("/state", lambda request: state(request.cookies.get(cookie, ""))),
        Route("/video/{trial:int}/{side}", video),
        *(_posted(action) for action in (join, answer, comment, leave)),
    ]
    return Starlette(routes=routes, max_body_size=_MOST_BODY)


def _posted(action: Callable[[Request, dict[str, Any]], Response]) -> Route:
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


def _text(path: Path) -> str:
    text = utf8(path.read_bytes(), str(path)).decode()
    if not text.strip():
        raise ValueError(f"Expected a text for the participants in {path}, but it is empty. Write it first.")
    return text


def _paragraphs(text: str) -> list[str]:
    return re.split(r"\n\s*\n", text.strip())
