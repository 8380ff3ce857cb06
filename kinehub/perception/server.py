"""The participants' page. It knows a trial only by its place in one participant's order, and a video by its side."""

import logging
import re
from collections.abc import Callable
from hashlib import sha256
from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader
from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import HTMLResponse, JSONResponse, Response
from starlette.routing import Route

from kinehub.core.errors import listed
from kinehub.core.files import PathLike
from kinehub.core.serving import HEADERS, listen, posted
from kinehub.loaders.parsing.dialect import utf8
from kinehub.perception.answers import PRACTICE, SIDES
from kinehub.perception.conditions import backwards_lines
from kinehub.perception.study import TEXTS, Study, load_study, occupied

MOST_COMMENT = 2000  # characters
_MOST_BODY = 32_000  # bytes
_COOKIE_SECONDS = 30 * 24 * 3600
_POLICY = "default-src 'self'; media-src blob:; img-src data:; style-src 'unsafe-inline'; frame-ancestors 'none'"
_STALE = "This tab is out of date, and nothing was saved from it. Close it, and go on in the newer one."
_log = logging.getLogger(__name__)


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
    with occupied(study.folder):
        listen(participant_app(study), host, port, ready)


def participant_app(study: Study) -> Starlette:
    """The study as an ASGI application."""
    if missing := [stimulus.video for stimulus in study.stimuli if not _has_content(study.folder / stimulus.video)]:
        raise FileNotFoundError(f"The study in {study.folder} lacks {listed(missing)}. Restore or remake it.")
    for line in backwards_lines(study.design, study.labels):
        _log.warning(line)
    answers, (consent, instructions) = study.answers, (_text(study.folder / name) for name in TEXTS)
    answers.prepare()
    # Browsers share cookies between ports, and copies of a study differ only in their folders.
    cookie = f"study-{_digest(answers.study_id, study.folder)}"
    edition = _digest(cookie, consent, instructions, study.design["question"])
    templates = Environment(loader=PackageLoader("kinehub.perception"), autoescape=True)
    page = templates.get_template("participant.html").render(
        consent=_paragraphs(consent),
        instructions=_paragraphs(instructions),
        question=study.design["question"],
        screen=study.design["screen"],
        videos=len(study.pair()),
        most_comment=MOST_COMMENT,
        edition=edition,
    )
    script = templates.get_template("participant.js").render()

    def place(request: Request) -> dict[str, Any]:
        """A tab says whom it is showing, since the cookie may by now be the next participant's."""
        found = answers.place(request.cookies.get(cookie, ""))
        if not found:
            raise HTTPException(403, "This browser holds no place in the study: it was handed over, or blocks cookies.")
        if request.query_params.get("participant", found["participant"]) != found["participant"]:
            raise HTTPException(409, _STALE)
        return found

    def state(token: str) -> Response:
        found = answers.place(token) or {}
        shown = {key: found.get(key) for key in ("participant", "trial", "commented")}
        if study.is_continuum and found.get("target_side"):
            shown["choices"] = study.labels[:: 1 if found["target_side"] == "left" else -1]
        return JSONResponse(shown | {"trials": study.pairs}, headers=HEADERS)

    def resume(request: Request) -> Response:
        if "participant" in request.query_params:
            place(request)
        return state(request.cookies.get(cookie, ""))

    def video(request: Request) -> Response:
        now, side = place(request), request.path_params["side"]
        if request.path_params["trial"] != now["trial"] or side not in SIDES:
            raise HTTPException(409, _STALE)
        path = study.folder / study.pair(now["pair"])[0 if side == now["target_side"] else -1].video
        if not _has_content(path):
            _log.error("The video %s is missing. Restore it; the participant can then go on.", path)
            raise HTTPException(404, "A video of this study is missing. Please tell the researcher.")
        return Response(path.read_bytes(), media_type="video/mp4", headers=HEADERS)  # no name, date or tag

    def join(request: Request, sent: dict[str, Any]) -> Response:
        if sent.get("consent") is not True:
            raise HTTPException(400, "Expected consent.")
        token = request.cookies.get(cookie, "")
        found = answers.place(token)
        if sent.get("edition", edition) != edition or (found and found["trial"] != PRACTICE):
            raise HTTPException(409, _STALE)  # they agreed to another text, or would go on as someone else
        token = token if found else answers.join(study.pairs, consent, one_side=study.is_continuum)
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
        if cookie in request.cookies:
            place(request)
        response = state("")
        response.delete_cookie(cookie)
        return response

    routes = [
        Route("/", lambda _: HTMLResponse(page, headers=HEADERS | {"Content-Security-Policy": _POLICY})),
        Route("/participant.js", lambda _: Response(script, media_type="text/javascript", headers=HEADERS)),
        Route("/state", resume),
        Route("/video/{trial:int}/{side}", video),
        *(posted(action) for action in (join, answer, comment, leave)),
    ]
    return Starlette(routes=routes, exception_handlers={OSError: _failed}, max_body_size=_MOST_BODY)


def _failed(request: Request, error: Exception) -> Response:
    """The researcher gets the cause, which may name paths, and the participant is told whom to ask."""
    _log.error("%s", error)
    return Response("The study's computer could not read or save its files. Please tell the researcher.", 500)


def _has_content(path: Path) -> bool:
    return path.is_file() and path.stat().st_size > 0


def _digest(*parts: object) -> str:
    return sha256(repr(parts).encode()).hexdigest()[:12]


def _text(path: Path) -> str:
    text = utf8(path.read_bytes(), str(path)).decode()
    if not text.strip():
        raise ValueError(f"Expected a text for the participants in {path}, but it is empty. Write it first.")
    return text


def _paragraphs(text: str) -> list[str]:
    return re.split(r"\n\s*\n", text.strip())
