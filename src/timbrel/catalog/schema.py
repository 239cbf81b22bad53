"""The catalogue's tables, and the numbered migrations that make them."""

import sqlite3
from pathlib import Path

from timbrel.errors import CatalogError

# A released migration never changes; add the next one. Paths are bytes, because names need not be valid UTF-8.
MIGRATIONS = (
    (
        """CREATE TABLE files (
            path BLOB PRIMARY KEY, size INTEGER NOT NULL, mtime_ns INTEGER NOT NULL,
            identity TEXT, reason TEXT NOT NULL
        ) WITHOUT ROWID""",
        "CREATE INDEX files_by_identity ON files (identity)",
        "CREATE TABLE requests (id INTEGER PRIMARY KEY, key TEXT NOT NULL UNIQUE)",
        """CREATE TABLE analyses (
            id INTEGER PRIMARY KEY, identity TEXT NOT NULL, request INTEGER NOT NULL REFERENCES requests,
            status TEXT NOT NULL, reason TEXT NOT NULL, seconds REAL, runs TEXT NOT NULL,
            n_bytes INTEGER NOT NULL, used_at REAL NOT NULL, UNIQUE (identity, request)
        )""",
        """CREATE TABLE frames (
            analysis INTEGER PRIMARY KEY REFERENCES analyses, outline BLOB NOT NULL, float32s BLOB NOT NULL
        )""",
    ),
)


def migrate(connection: sqlite3.Connection, path: Path) -> None:
    """Bring a catalogue up to the newest version, in one transaction."""
    if _version(connection, path) == len(MIGRATIONS):
        return
    with connection:
        connection.execute("BEGIN IMMEDIATE")
        for statements in MIGRATIONS[_version(connection, path) :]:  # Another run may have got here first.
            for statement in statements:
                connection.execute(statement)
        connection.execute(f"PRAGMA user_version = {len(MIGRATIONS)}")


def _version(connection: sqlite3.Connection, path: Path) -> int:
    version: int = connection.execute("PRAGMA user_version").fetchone()[0]
    if version > len(MIGRATIONS):
        raise CatalogError(
            f"{path}: has format version {version}, and this timbrel reads up to {len(MIGRATIONS)}; "
            "upgrade timbrel, or set TIMBREL_HOME to another folder"
        )
    return version
