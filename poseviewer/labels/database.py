"""The SQLite file under a project: one writer at a time, readers that never wait, and errors in plain words."""

import sqlite3
import threading
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any

from poseviewer.support.errors import InputError
from poseviewer.support.files import atomic_output

FORMAT_VERSION = 1
APPLICATION_ID = int.from_bytes(b"PVPJ")
# A commit survives a crash at once. This soon after, it is also in the main file and survives a power cut.
_FLUSH_SECONDS = 1.0

_SCHEMA = f"""
PRAGMA page_size = 8192;
PRAGMA application_id = {APPLICATION_ID};
PRAGMA user_version = {FORMAT_VERSION};
CREATE TABLE entries (
    video INTEGER, sheet TEXT, frame INTEGER, person INTEGER, value NOT NULL,
    PRIMARY KEY (video, sheet, frame, person)
) WITHOUT ROWID;
CREATE TABLE steps (
    id INTEGER PRIMARY KEY AUTOINCREMENT, title TEXT NOT NULL, video INTEGER, frame INTEGER, person INTEGER,
    undone INTEGER NOT NULL DEFAULT 0, automatic_entries INTEGER NOT NULL DEFAULT 0
);
CREATE INDEX automatic_steps ON steps (automatic_entries) WHERE automatic_entries > 0;
CREATE TABLE history (
    step INTEGER, video INTEGER, sheet TEXT, frame INTEGER, person INTEGER, automatic INTEGER NOT NULL, value,
    PRIMARY KEY (step, video, sheet, frame, person)
) WITHOUT ROWID;
CREATE TABLE blobs (name TEXT, part INTEGER, data BLOB NOT NULL, PRIMARY KEY (name, part));
"""

DAMAGED = "this is not a poseviewer project, or it is damaged"
_CAUSES = {
    sqlite3.SQLITE_FULL: "the disk is full, so the last change was not made. Everything before it is safe",
    sqlite3.SQLITE_IOERR: "the disk is full or cannot be reached, so the last change was not made. "
    "Everything before it is safe",
    sqlite3.SQLITE_BUSY: "another program is writing to the project",
    sqlite3.SQLITE_READONLY: "the project is read-only; copy it to a folder of your own to edit it",
    sqlite3.SQLITE_CANTOPEN: "the project or its folder cannot be written; copy it to a folder of your own to edit it",
    sqlite3.SQLITE_CORRUPT: DAMAGED,
    sqlite3.SQLITE_NOTADB: DAMAGED,
}


class ProjectInUse(InputError):
    """Another window is editing the project. It can still be opened read-only."""


class Database:
    """With `drafts`, it stays in memory until a change worth keeping moves it to the first such path that works."""

    def __init__(self, path: Path, *, read_only: bool = False, drafts: Sequence[Path] = ()) -> None:
        self.path = path
        self.read_only = read_only
        self._drafts = list(drafts)
        self._lock, self._queue = threading.Lock(), threading.Lock()
        self._writing_thread: int | None = None
        self._readers: list[sqlite3.Connection] = []
        self._claim: sqlite3.Connection | None = None
        self._closed, self._unflushed = threading.Event(), threading.Event()
        self._flusher = threading.Thread(target=self._flush_until_closed, name="poseviewer-flush", daemon=True)
        with self._plain_errors():
            if drafts:
                self._writer = sqlite3.connect(":memory:", isolation_level=None, check_same_thread=False)
                self._writer.executescript(_SCHEMA)
            else:
                self._writer = self._open()

    @property
    def on_disk(self) -> bool:
        return not self._drafts

    @property
    def closed(self) -> bool:
        return self._closed.is_set()

    @property
    def writing(self) -> bool:
        """Whether this thread is inside `transaction`."""
        return self._writing_thread == threading.get_ident()

    def query(self, sql: str, *values: object) -> list[Any]:
        """Rows as last committed, or as this thread's open transaction has left them."""
        with self._plain_errors():
            if self.writing:
                return self._writer.execute(sql, values).fetchall()
            if self._drafts:
                with self._turn():
                    return self._writer.execute(sql, values).fetchall()
            self._check_open()
            try:
                reader = self._readers.pop()
            except IndexError:
                reader = self._connect()
            try:
                return reader.execute(sql, values).fetchall()
            finally:
                reader.close() if self.closed else self._readers.append(reader)

    @contextmanager
    def transaction(self, *, keep: bool = True) -> Iterator[sqlite3.Connection]:
        """All or nothing. Without `keep`, the change is not reason enough to put a draft on disk."""
        if self.read_only:
            raise InputError("the project was opened read-only", self.path)
        with self._turn(), self._plain_errors():
            if keep and self._drafts:
                self._keep()
            self._writer.execute("BEGIN IMMEDIATE")
            self._writing_thread = threading.get_ident()
            try:
                yield self._writer
                self._writer.commit()
            finally:
                self._writing_thread = None
                self._writer.rollback()
        self._unflushed.set()

    def prepare_for_writing(self) -> None:
        """The first thing that changes the file, so call it only once the file has proved sound."""
        with self._plain_errors():
            self._writer.executescript(
                "PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL; PRAGMA secure_delete = OFF;"
                "PRAGMA wal_autocheckpoint = 0; PRAGMA journal_size_limit = 4000000"
            )
        self._flusher.start()

    def wait_for_writer(self) -> None:
        if not self.writing:
            with self._turn():
                pass

    def copy_to(self, path: Path) -> None:
        with atomic_output(path) as draft:
            self.query("VACUUM INTO ?", str(draft))

    def close(self) -> None:
        if self.closed:
            return
        with self._turn():
            self._closed.set()
        self._unflushed.set()
        if self._flusher.is_alive():
            self._flusher.join()
        while self._readers:
            self._readers.pop().close()
        if self._claim:
            # At rest the project is one plain file, which can be read even in a read-only folder.
            with suppress(sqlite3.Error):
                self._writer.executescript("PRAGMA busy_timeout = 0; PRAGMA journal_mode = DELETE")
        self._writer.close()
        self._release_claim()

    @contextmanager
    def _turn(self) -> Iterator[None]:
        # Whoever waits holds the queue, so a bulk writer cannot take the lock again straight after releasing it.
        with self._queue:
            self._lock.acquire()
        try:
            self._check_open()
            yield
        finally:
            self._lock.release()

    def _check_open(self) -> None:
        if self.closed:
            raise InputError("the project has been closed", self.path)

    def _connect(self) -> sqlite3.Connection:
        if not self.path.is_file():
            raise InputError("there is no such project; it may have been moved or renamed", self.path)
        return sqlite3.connect(self.path, isolation_level=None, check_same_thread=False)

    def _open(self) -> sqlite3.Connection:
        connection = self._connect()
        try:
            if connection.execute("PRAGMA application_id").fetchone()[0] != APPLICATION_ID:
                raise InputError(DAMAGED, self.path)
            if connection.execute("PRAGMA user_version").fetchone()[0] > FORMAT_VERSION:
                raise InputError("it was written by a newer poseviewer; update to open it", self.path)
            if not self.read_only:
                self._take_claim()
        except BaseException:
            connection.close()
            self._release_claim()
            raise
        return connection

    def _take_claim(self) -> None:
        """Lock an empty file beside the project. The system drops the lock if we crash, so it is never stale."""
        claim = sqlite3.connect(f"{self.path}-lock", timeout=0, isolation_level=None, check_same_thread=False)
        try:
            claim.executescript("PRAGMA journal_mode = OFF; BEGIN EXCLUSIVE")
        except sqlite3.Error as error:
            claim.close()
            if error.sqlite_errorcode == sqlite3.SQLITE_BUSY:
                raise ProjectInUse("the project is open in another window; use or close that one", self.path) from None
            raise
        self._claim = claim

    def _release_claim(self) -> None:
        if self._claim:
            self._claim.close()
            self._claim = None
            with suppress(OSError):
                Path(f"{self.path}-lock").unlink()

    def _keep(self) -> None:
        for path in self._drafts:
            if path.exists():
                raise ProjectInUse("another window has started this project meanwhile; open it again", path)
            try:
                path.parent.mkdir(parents=True, exist_ok=True)
                with atomic_output(path) as draft:
                    self._writer.execute("VACUUM INTO ?", (str(draft),))
                break
            except (OSError, sqlite3.Error):
                if path == self._drafts[-1]:
                    raise
        self.path = path
        in_memory, self._writer = self._writer, self._open()
        try:
            self.prepare_for_writing()
        finally:
            self._drafts = []
            in_memory.close()

    def _flush_until_closed(self) -> None:
        """Waiting for the disk happens here, so that no edit does."""
        while self._unflushed.wait() and not self._closed.wait(_FLUSH_SECONDS):
            self._unflushed.clear()
            # On a full disk the changes stay in the log, where they are as safe.
            with suppress(sqlite3.Error, InputError), closing(self._connect()) as connection:
                connection.execute("PRAGMA wal_checkpoint(PASSIVE)")
            if self.closed:
                return

    @contextmanager
    def _plain_errors(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.ProgrammingError:
            raise
        except sqlite3.DatabaseError as error:
            code = getattr(error, "sqlite_errorcode", sqlite3.SQLITE_CORRUPT) & 0xFF
            raise InputError(_CAUSES.get(code, f"{DAMAGED} ({error})"), self.path) from error
