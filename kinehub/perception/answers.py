"""The SQLite file that holds a study's participants and answers."""

import secrets
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from datetime import UTC, datetime
from hashlib import sha256
from pathlib import Path
from threading import Lock
from typing import Any

import numpy as np

from kinehub.hub.store import check_format

FORMAT_VERSION = 1
SIDES = ("left", "right")
PRACTICE = 0  # the number of the practice pair, and of the trial that shows it

_SCHEMA = (
    "CREATE TABLE study (id TEXT NOT NULL)",
    """CREATE TABLE participants (
        participant TEXT PRIMARY KEY, token_sha256 TEXT NOT NULL UNIQUE, consented_at TEXT NOT NULL,
        consent_sha256 TEXT NOT NULL, comment TEXT)""",
    """CREATE TABLE trials (
        participant TEXT NOT NULL REFERENCES participants, trial INTEGER NOT NULL, pair INTEGER NOT NULL,
        target_side TEXT NOT NULL, response TEXT, seconds REAL, plays INTEGER, answered_at TEXT,
        PRIMARY KEY (participant, trial))""",
    f"PRAGMA user_version = {FORMAT_VERSION}",
)


def schedule(pairs: int, random: np.random.Generator) -> list[tuple[int, str]]:
    """The pairs, counted from 1, in a random order, each with the side of its target.

    Each side gets half the targets. A coin places the odd one, so that a bias for one side scores 50 % on average.
    """
    sides = random.permutation((np.arange(pairs) + random.integers(2)) % 2)
    return [(int(pair) + 1, SIDES[side]) for pair, side in zip(random.permutation(pairs), sides, strict=True)]


class Answers:
    """Every change is one transaction, which is on disk when its call returns."""

    def __init__(self, path: Path, study_id: str) -> None:
        self.path, self.study_id = path, study_id
        self._turn = Lock()  # threads queue here, since SQLite's own waiting polls

    def prepare(self) -> None:
        """Create the file, or check that it belongs to this study."""
        with self._open(write=True):
            pass

    def join(self, pairs: int, consent: str, one_side: bool = False) -> str:
        """Enrol a participant who agreed to the `consent` text, and return the secret by which they resume.

        With `one_side`, all their targets are on the same side, and participants take left and right in turn.
        """
        participant, token, random = f"p{secrets.token_hex(6)}", secrets.token_urlsafe(24), np.random.default_rng()
        trials = [(PRACTICE, SIDES[random.integers(2)]), *schedule(pairs, random)]
        with self._open(write=True) as db:
            if one_side:
                side = SIDES[db.execute("SELECT count(*) FROM participants").fetchone()[0] % 2]
                trials = [(pair, side) for pair, _ in trials]
            row = participant, _digest(token), _now(), _digest(consent)
            db.execute("INSERT INTO participants VALUES (?, ?, ?, ?, NULL)", row)
            rows = [(participant, trial, *shown) for trial, shown in enumerate(trials)]
            db.executemany("INSERT INTO trials (participant, trial, pair, target_side) VALUES (?, ?, ?, ?)", rows)
        return token

    def place(self, token: str) -> dict[str, Any] | None:
        """A participant's id, whether they have commented, and their next trial, whose fields are None at the end."""
        with self._open() as db:
            row = db.execute(
                """SELECT p.participant, comment IS NOT NULL AS commented, trial, pair, target_side FROM participants p
                LEFT JOIN trials t ON t.participant = p.participant AND response IS NULL
                WHERE token_sha256 = ? ORDER BY trial LIMIT 1""",
                [_digest(token)],
            ).fetchone()
        return row and dict(row)

    def record(self, participant: str, trial: int, response: str, seconds: float, plays: int) -> None:
        """Store an answer. The first one to a trial stands."""
        with self._open(write=True) as db:
            db.execute(
                """UPDATE trials SET response = ?, seconds = ?, plays = ?, answered_at = ?
                WHERE participant = ? AND trial = ? AND response IS NULL""",
                [response, seconds, plays, _now(), participant, trial],
            )

    def comment(self, participant: str, text: str) -> None:
        with self._open(write=True) as db:
            db.execute(
                "UPDATE participants SET comment = ? WHERE participant = ? AND comment IS NULL", [text, participant]
            )

    def rows(self, table: str) -> list[dict[str, Any]]:
        """All of `participants` or `trials`, in the order of enrolment."""
        if not self.path.exists() or not self.path.stat().st_size:
            return []
        query = {name: f"SELECT * FROM {name} ORDER BY rowid" for name in ("participants", "trials")}[table]
        with self._open() as db:
            return [dict(row) for row in db.execute(query)]

    @contextmanager
    def _open(self, write: bool = False) -> Iterator[sqlite3.Connection]:
        try:
            with self._turn, closing(sqlite3.connect(self.path, timeout=30, isolation_level=None)) as db, db:
                db.row_factory = sqlite3.Row
                db.execute("BEGIN IMMEDIATE" if write else "BEGIN")
                if write and not db.execute("SELECT 1 FROM sqlite_master").fetchone():
                    for statement in _SCHEMA:
                        db.execute(statement)
                    db.execute("INSERT INTO study VALUES (?)", [self.study_id])
                check_format(db.execute("PRAGMA user_version").fetchone()[0], FORMAT_VERSION, self.path)
                if db.execute("SELECT id FROM study").fetchone()[0] != self.study_id:
                    raise ValueError(f"{self.path} holds the answers to another study. Move it back there.")
                yield db
        except sqlite3.Error as error:
            raise OSError(f"Could not use the answers in {self.path}: {error}.") from error


def _digest(text: str) -> str:
    return sha256(text.encode()).hexdigest()


def _now() -> str:
    return datetime.now(UTC).isoformat(timespec="milliseconds")
