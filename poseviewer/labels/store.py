"""Everything in a project is an entry, keyed by video, sheet, frame and person, so one mechanism undoes it all.

The history holds, for each step, the values that its entries had before. Undoing or redoing exchanges those with the
present ones.
"""

import json
import sqlite3
import threading
import weakref
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, NamedTuple

from poseviewer.labels.database import DAMAGED, Database
from poseviewer.support.errors import InputError
from poseviewer.support.progress import SILENT, Cancelled, Progress

# In place of a video, frame or person, for an entry that belongs to none.
NONE = -1
END = 2**62
# The history keeps this many entries written by tracking and estimating, beside those of the latest such step.
MAX_AUTOMATIC_HISTORY = 100_000
_BLOB_PART_BYTES = 2**19
_ENTRIES_AT_ONCE = 256
_COLUMNS = "video, sheet, frame, person"
_KEY = "video = ? AND sheet = ? AND frame = ? AND person = ?"

Value = bytes | str | None
Entry = tuple[int, int, Value]  # frame, person, value
Key = tuple[int, str, int, int]
Settings = dict[tuple[int, str], dict[int, Any]]  # by video and sheet, then by person


class Change(NamedTuple):
    """Entries of one sheet changed in the frames from `start` up to, but without, `stop`."""

    video: int
    sheet: str
    start: int
    stop: int

    @property
    def layer(self) -> str | None:
        """The layer, if poses changed."""
        return self.sheet.removeprefix("poses/") if self.sheet.startswith("poses/") else None

    @property
    def is_setting(self) -> bool:
        """Whether this is about no frame: a video, its camera, a person's name, the skeleton and the like."""
        return self.start == NONE

    def touches(self, video: int, frame: int) -> bool:
        return self.video in (video, NONE) and (self.is_setting or self.start <= frame < self.stop)


@dataclass(frozen=True)
class StepInfo:
    """A step of the history, and where to look to see what it changed."""

    id: int
    title: str
    video: int | None
    frame: int | None
    person: int | None


class Step:
    """Whatever a thread writes inside `with step:` is undone together. Any thread may enter it, any number of times.

    Once the step has been undone, writing in it raises `Cancelled`, which ends the work that was feeding it.
    """

    def __init__(self, store: "Store", title: str, frame: int | None = None) -> None:
        self.title = title
        self.frame = frame
        self.id: int | None = None
        self.undone = False
        # Entries that later steps have written. Writing one of them again has to start a new step.
        self.overtaken: set[Key] = set()
        self._store = store

    def __enter__(self) -> "Step":
        self._store.entered.append(self)
        return self

    def __exit__(self, *_: object) -> None:
        self._store.entered.pop()


class Store:
    def __init__(self, database: Database) -> None:
        self.database = database
        self.listeners: list[Callable[[Change], None]] = []
        self._local = threading.local()
        self._live_steps: weakref.WeakSet[Step] = weakref.WeakSet()
        self._settings = self._load_settings()
        self._may_have_leftovers = True
        # These belong to the open transaction.
        self._connection: sqlite3.Connection
        self._changes: list[Change] = []
        self._step: Step | None = None
        self._automatic = False
        self._new_settings = self._settings

    @property
    def entered(self) -> list[Step]:
        return self._local.__dict__.setdefault("steps", [])

    # Reading

    def get(self, video: int, sheet: str, start: int = 0, stop: int = END, limit: int = END) -> list[Any]:
        """(frame, person, value) in order."""
        return self.database.query(
            "SELECT frame, person, value FROM entries WHERE video = ? AND sheet = ? AND frame >= ? AND frame < ? "
            "ORDER BY frame, person LIMIT ?",
            video, sheet, int(start), int(stop), limit,
        )  # fmt: skip

    def sheets(self, video: int) -> list[str]:
        found = [""]
        following = "SELECT min(sheet) FROM entries WHERE video = ? AND sheet > ?"
        while (sheet := self.database.query(following, video, found[-1])[0][0]) is not None:
            found.append(sheet)
        return found[1:]

    def settings(self, video: int, sheet: str) -> dict[int, Any]:
        """The JSON entries that belong to no frame, by person. They are held in memory and must not be changed."""
        return self._visible_settings.get((video, sheet), {})

    def setting(self, video: int, sheet: str) -> Any:
        return self.settings(video, sheet).get(NONE)

    def setting_keys(self) -> list[tuple[int, str]]:
        return sorted(key for key, values in self._visible_settings.items() if values)

    @property
    def _visible_settings(self) -> Settings:
        """Other threads see a setting only together with the rows that were committed with it."""
        return self._new_settings if self.database.writing else self._settings

    def blob(self, name: str) -> bytes:
        return b"".join(
            row[0] for row in self.database.query("SELECT data FROM blobs WHERE name = ? ORDER BY part", name)
        )

    # Writing

    @contextmanager
    def edit(self, title: str | None, *, automatic: bool = False, keep: bool = True) -> Iterator[None]:
        """One transaction: a step of its own, or part of the one entered. With no title it is not in the history."""
        if self.database.writing:
            yield
            return
        step = None if title is None else self.entered[0] if self.entered else Step(self, title)
        changes: list[Change] = []
        before = None
        try:
            with self.database.transaction(keep=keep) as self._connection:
                if step and step.undone:
                    raise Cancelled
                self._step, self._automatic, self._changes = step, automatic, changes
                before, self._new_settings = step and (step.id, step.overtaken), self._settings
                yield
                self._connection.commit()
                self._settings = self._new_settings
        except BaseException:
            if step and before:
                step.id, step.overtaken = before
            raise
        for change in dict.fromkeys(changes):
            for listener in self.listeners.copy():
                listener(change)

    def put(self, video: int, sheet: str, entries: Iterable[Entry]) -> None:
        """Inside `edit`: set the entries, removing those whose value is None."""
        assert self.database.writing
        wanted = {(int(frame), int(person)): value for frame, person, value in entries}
        if not wanted:
            return
        old = {(frame, person): v for frame, person, v in self.get(video, sheet, min(wanted)[0], max(wanted)[0] + 1)}
        changed = {(video, sheet, *key): value for key, value in wanted.items() if old.get(key) != value}
        if changed and self._step:
            self._record(self._step, {key: old.get(key[2:]) for key in changed})
        self._apply(changed)

    def set(self, video: int, sheet: str, value: Any, person: int = NONE) -> None:
        self.put(video, sheet, [(NONE, person, None if value is None else json.dumps(value))])

    def put_blob(self, name: str, data: bytes, *, keep: bool = True) -> None:
        """Large values are written in parts, so that edits get their turn, and are outside the history."""
        for start in range(0, len(data), _BLOB_PART_BYTES):
            with self.edit(None, keep=keep):
                part = (name, start // _BLOB_PART_BYTES, data[start : start + _BLOB_PART_BYTES])
                self._connection.execute("INSERT OR REPLACE INTO blobs VALUES (?, ?, ?)", part)

    def remove_blob(self, name: str) -> None:
        with self.edit(None):
            self._connection.execute("DELETE FROM blobs WHERE name = ?", (name,))

    # The history

    def next_step(self, *, undone: bool) -> StepInfo | None:
        """The step that redo (`undone`) or undo would act on."""
        done = "SELECT id, title, video, frame, person FROM steps WHERE NOT undone ORDER BY id DESC LIMIT 1"
        redo = (
            "SELECT id, title, video, frame, person FROM steps WHERE id > "
            "coalesce((SELECT id FROM steps WHERE NOT undone ORDER BY id DESC LIMIT 1), 0) ORDER BY id LIMIT 1"
        )
        rows = self.database.query(redo if undone else done)
        return StepInfo(*rows[0]) if rows else None

    def exchange(self, *, undone: bool, progress: Progress = SILENT) -> StepInfo | None:
        """Redo (`undone`) or undo one step. Half a step is no state that the user made, so it is one transaction."""
        with self.edit(None, keep=False):
            step = self.next_step(undone=undone)
            if step is None:
                return None
            for rows in self._history_of(step.id, progress):
                self._connection.executemany(
                    f"UPDATE history SET value = ? WHERE step = ? AND {_KEY}", ((r[5], step.id, *r[:4]) for r in rows)
                )
                self._apply({row[:4]: row[4] for row in rows})
            self._connection.execute("UPDATE steps SET undone = ? WHERE id = ?", (not undone, step.id))
            for live in self._live_steps:
                if live.id == step.id:
                    live.undone = not undone
        return step

    def take_back(self, step: Step) -> None:
        """Undo a step and forget it, unless a later one may build on it."""
        with self.edit(None, keep=False):
            if (last := self.next_step(undone=False)) and last.id == step.id:
                for rows in self._history_of(last.id, SILENT):
                    self._apply({row[:4]: row[4] for row in rows})
                self._connection.execute("UPDATE steps SET undone = 1 WHERE id = ?", (last.id,))
                self._forget_undone()

    def _history_of(self, step: int, progress: Progress) -> Iterator[list[Any]]:
        """A few entries at a time: the key, the value in the history and the present one."""
        total, done = self.database.query("SELECT count(*) FROM history WHERE step = ?", step)[0][0], 0
        after = NONE - 1, "", 0, 0
        while rows := self.database.query(
            f"SELECT {_COLUMNS}, history.value, entries.value FROM history LEFT JOIN entries USING ({_COLUMNS}) "
            f"WHERE step = ? AND ({_COLUMNS}) > (?, ?, ?, ?) ORDER BY {_COLUMNS} LIMIT {16 * _ENTRIES_AT_ONCE}",
            step, *after,
        ):  # fmt: skip
            progress.update(done / total)
            yield rows
            after, done = rows[-1][:4], done + len(rows)

    def _forget_undone(self) -> None:
        """This is part of an edit, which must stay quick, so most of a large step is left for `trim_history`."""
        if redo := self.next_step(undone=True):
            self._connection.execute("DELETE FROM steps WHERE id >= ?", (redo.id,))
            self._may_have_leftovers |= self._delete_some("step >= ?", redo.id)

    def _delete_some(self, condition: str, step: int) -> bool:
        """From the history. Returns whether there may be more."""
        with self.edit(None):
            keys = self.database.query(
                f"SELECT step, {_COLUMNS} FROM history WHERE {condition} LIMIT {_ENTRIES_AT_ONCE}", step
            )
            self._connection.executemany(f"DELETE FROM history WHERE step = ? AND {_KEY}", keys)
        return len(keys) == _ENTRIES_AT_ONCE

    def _delete_leftovers(self) -> None:
        self._may_have_leftovers, step = False, 0
        while step := self.database.query("SELECT min(step) FROM history WHERE step > ?", step)[0][0]:
            if not self.database.query("SELECT 1 FROM steps WHERE id = ?", step):
                while self._delete_some("step = ?", step):
                    pass

    def trim_history(self) -> None:
        """Forget the oldest automatic changes. They touch no decision, so every edit can still be undone."""
        if self._may_have_leftovers:
            self._delete_leftovers()
        steps = self.database.query("SELECT id, automatic_entries FROM steps WHERE automatic_entries > 0")
        kept = 0
        for step, count in sorted(steps, reverse=True)[1:]:
            kept += count
            if kept > MAX_AUTOMATIC_HISTORY:
                self._forget_automatic(step)

    def _forget_automatic(self, step: int) -> None:
        while self._delete_some("step = ? AND automatic", step):
            pass
        with self.edit(None):
            self._connection.execute("UPDATE steps SET automatic_entries = 0 WHERE id = ?", (step,))
            if not self.database.query("SELECT 1 FROM history WHERE step = ? LIMIT 1", step):
                self._connection.execute("DELETE FROM steps WHERE id = ?", (step,))
                for live in self._live_steps:
                    if live.id == step:
                        live.id = None

    def _record(self, step: Step, old: dict[Key, Value]) -> None:
        execute = self._connection.execute
        if step.id is None or not step.overtaken.isdisjoint(old):
            self._forget_undone()
            step.id, step.overtaken = execute("INSERT INTO steps (title) VALUES (?)", (step.title,)).lastrowid, set()
            self._live_steps.add(step)
        video, _, frame, person = next(iter(old))
        place = [None if value == NONE else value for value in (video, frame if step.frame is None else step.frame)]
        added = self._connection.executemany(
            "INSERT OR IGNORE INTO history VALUES (?, ?, ?, ?, ?, ?, ?)",
            ((step.id, *key, self._automatic, value) for key, value in old.items()),
        ).rowcount
        if not self._automatic and added < len(old):
            self._connection.executemany(
                f"UPDATE history SET automatic = 0 WHERE step = {step.id} AND {_KEY} AND automatic", old
            )
        execute(
            "UPDATE steps SET video = coalesce(video, ?), frame = coalesce(frame, ?), person = coalesce(person, ?), "
            "automatic_entries = automatic_entries + ? WHERE id = ?",
            (*place, None if person == NONE else person, added * self._automatic, step.id),
        )
        for other in self._live_steps:
            if other.id and step.id and other.id < step.id:
                other.overtaken.update(old)

    def _apply(self, values: dict[Key, Value]) -> None:
        if gone := [key for key, value in values.items() if value is None]:
            self._connection.executemany(f"DELETE FROM entries WHERE {_KEY}", gone)
        self._connection.executemany(
            "INSERT OR REPLACE INTO entries VALUES (?, ?, ?, ?, ?)",
            ((*key, value) for key, value in values.items() if value is not None),
        )
        frames: dict[tuple[int, str], list[int]] = {}
        for video, sheet, frame, _ in values:
            frames.setdefault((video, sheet), []).append(frame)
        for (video, sheet), changed in frames.items():
            self._changes.append(Change(video, sheet, min(changed), max(changed) + 1))
            if changed[0] == NONE:
                self._new_settings = self._new_settings | {(video, sheet): self._read_settings(video, sheet)}

    def _read_settings(self, video: int, sheet: str) -> dict[int, Any]:
        try:
            return {person: json.loads(value) for _, person, value in self.get(video, sheet, NONE, 0)}
        except ValueError as error:
            raise InputError(DAMAGED, self.database.path) from error

    def _load_settings(self) -> Settings:
        settings: Settings = {}
        video = NONE - 1
        following = "SELECT min(video) FROM entries WHERE video > ?"
        while (video := self.database.query(following, video)[0][0]) is not None:
            settings |= {(video, sheet): self._read_settings(video, sheet) for sheet in self.sheets(video)}
        return settings
