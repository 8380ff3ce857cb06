"""Facts in an SQLite file. Every edit is on disk at once, and can be undone after a restart too."""

import json
import sqlite3
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from kinehub.hub.store import check_format

Facts = Mapping[str, Any]  # of values that JSON can hold; None takes a fact away

_FORMAT = 1
_TABLES = f"""
CREATE TABLE IF NOT EXISTS facts (key TEXT PRIMARY KEY, value TEXT);
CREATE TABLE IF NOT EXISTS notes (key TEXT PRIMARY KEY, value TEXT);
CREATE TABLE IF NOT EXISTS edits (
    number INTEGER PRIMARY KEY AUTOINCREMENT, description TEXT, before TEXT, after TEXT, undone INTEGER DEFAULT 0
);
PRAGMA user_version = {_FORMAT};
"""
_LAST_DONE = "SELECT number, description, before FROM edits WHERE NOT undone ORDER BY number DESC LIMIT 1"
_FIRST_UNDONE = "SELECT number, description, after FROM edits WHERE undone ORDER BY number LIMIT 1"


class Edit(NamedTuple):
    number: int
    description: str


@dataclass(frozen=True)
class Journal:
    """Facts are edited. Notes are kept beside them, and undoing leaves them alone."""

    path: Path

    def facts(self) -> dict[str, Any]:
        with self._opened() as database:
            return _facts(database)

    def edit(self, description: str, changes: Callable[[Facts], Facts]) -> None:
        """Apply what `changes` makes of the facts as they are now, so that two windows lose nothing of each other's."""
        with self._opened(writing=True) as database:
            facts = _facts(database)
            wanted = json.loads(json.dumps(changes(facts)))
            after = {key: value for key, value in wanted.items() if value != facts.get(key)}
            if after:
                before = {key: facts.get(key) for key in after}
                database.execute("DELETE FROM edits WHERE undone")
                row = description, json.dumps(before), json.dumps(after)
                database.execute("INSERT INTO edits (description, before, after) VALUES (?, ?, ?)", row)
                _write(database, after)

    def steps(self) -> tuple[Edit | None, Edit | None]:
        """The edit that can be undone, and the one that can be done again."""
        with self._opened() as database:
            back, forth = (database.execute(query).fetchone() for query in (_LAST_DONE, _FIRST_UNDONE))
        return back and Edit(*back[:2]), forth and Edit(*forth[:2])

    def undo(self, edit: Edit) -> None:
        """Take the edit back, unless it is no longer the last."""
        self._step(edit, _LAST_DONE, undone=True)

    def redo(self, edit: Edit) -> None:
        self._step(edit, _FIRST_UNDONE, undone=False)

    def notes(self, keys: Iterable[str]) -> list[Any]:
        """The note under each key, or None."""
        with self._opened() as database:
            rows = [database.execute("SELECT value FROM notes WHERE key = ?", [key]).fetchone() for key in keys]
        return [row and json.loads(row[0]) for row in rows]

    def note(self, key: str, value: Any) -> None:
        with self._opened(writing=True) as database:
            database.execute("REPLACE INTO notes VALUES (?, ?)", (key, json.dumps(value)))

    def _step(self, edit: Edit, query: str, undone: bool) -> None:
        with self._opened(writing=True) as database:
            row = database.execute(query).fetchone()
            if row and row[0] == edit.number:
                _write(database, json.loads(row[2]))
                database.execute("UPDATE edits SET undone = ? WHERE number = ?", (undone, edit.number))

    @contextmanager
    def _opened(self, writing: bool = False) -> Iterator[sqlite3.Connection]:
        """One transaction."""
        try:
            with closing(sqlite3.connect(self.path, timeout=60)) as database, database:
                version = database.execute("PRAGMA user_version").fetchone()[0]
                if not version:
                    database.executescript(_TABLES)
                check_format(version or _FORMAT, _FORMAT, self.path)
                database.execute("BEGIN IMMEDIATE" if writing else "BEGIN")
                yield database
        except sqlite3.DatabaseError as error:
            raise OSError(
                f"Could not use {self.path} ({error}). Check the free space and your right to write there, or restore "
                "the file from a backup. The recordings lie unchanged in the folder beside it."
            ) from error


def _facts(database: sqlite3.Connection) -> dict[str, Any]:
    return {key: json.loads(value) for key, value in database.execute("SELECT key, value FROM facts")}


def _write(database: sqlite3.Connection, facts: Facts) -> None:
    database.executemany("DELETE FROM facts WHERE key = ?", [(key,) for key in facts])
    kept = [(key, json.dumps(value)) for key, value in facts.items() if value is not None]
    database.executemany("INSERT INTO facts VALUES (?, ?)", kept)
