"""The project file. Every change is committed as it is made, and any thread may read and write."""

import json
import uuid
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, Self

import numpy as np

from poseviewer.body.box import Box
from poseviewer.body.skeleton import BODY, Skeleton
from poseviewer.labels.boxes import Boxes
from poseviewer.labels.database import DAMAGED, Database
from poseviewer.labels.poses import Poses
from poseviewer.labels.remap import to_skeleton
from poseviewer.labels.rows import MAX_PEOPLE, Rows
from poseviewer.labels.spool import Spool
from poseviewer.labels.store import END, NONE, Change, Step, StepInfo, Store
from poseviewer.labels.videos import Videos
from poseviewer.support.errors import InputError
from poseviewer.support.files import StrPath
from poseviewer.support.progress import SILENT, Progress

SUFFIX = ".pvproj"
# Any other layer holds the results of the method that it is named after.
LABELS = "labels"
TRUTH = "truth"
# Not layers: the poses as they were when a user decided who is who, or which side is which.
IDENTITY_PINS = "pins/identity"
SIDE_PINS = "pins/sides"
# Bulk writes commit this many frames at a time, so that an edit in another thread waits only a moment.
FRAMES_PER_COMMIT = 32
_FRAMES_PER_READ = 1024


@dataclass(frozen=True)
class Person:
    id: int
    name: str
    height_mm: float | None = None

    @property
    def is_named(self) -> bool:
        return self.name != default_name(self.id)


def default_name(person: int) -> str:
    return f"Person {person + 1}"


class Project:
    """Frames, people and videos are numbers. Ranges run from `start` up to, but without, `stop`."""

    def __init__(self, database: Database) -> None:
        try:
            self.store = Store(database)
            if database.on_disk and self.store.setting(NONE, "skeleton") is None:
                raise InputError(DAMAGED, database.path)
            if database.on_disk and not database.read_only:
                database.prepare_for_writing()
        except BaseException:
            database.close()
            raise
        self.videos = Videos(self.store)
        self._skeletons: dict[int, tuple[object, Skeleton]] = {}

    @classmethod
    def open(cls, path: StrPath, *, read_only: bool = False) -> Self:
        """One window at a time can edit a project; reading is always possible."""
        return cls(Database(Path(path).resolve(), read_only=read_only))

    @classmethod
    def draft(cls, *paths: Path, skeleton: Skeleton = BODY) -> Self:
        """A project that is written, to the first of `paths` that works, only once there is something to keep."""
        paths = tuple(path.resolve() for path in paths)
        project = cls(Database(paths[0], drafts=paths))
        with project.store.edit(None, keep=False):
            project.store.set(NONE, "skeleton", skeleton.to_json())
        return project

    @classmethod
    def create(cls, path: StrPath, skeleton: Skeleton = BODY) -> Self:
        if Path(path).exists():
            raise InputError("there is already a file of this name", path)
        project = cls.draft(Path(path), skeleton=skeleton)
        with project.store.edit(None):
            return project

    @property
    def path(self) -> Path:
        return self.store.database.path

    @property
    def on_disk(self) -> bool:
        return self.store.database.on_disk

    def save_copy(self, path: StrPath) -> None:
        if Path(path).resolve() == self.path:
            raise InputError("this is the project itself", path)
        self.store.database.copy_to(Path(path))

    def close(self) -> None:
        self.store.database.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def subscribe(self, listener: Callable[[Change], None]) -> Callable[[], None]:
        """Call `listener` after each commit, in the thread that made it. Returns the function that stops this."""
        self.store.listeners.append(listener)
        return lambda: self.store.listeners.remove(listener)

    # History

    def step(self, title: str, frame: int | None = None) -> Step:
        """Group the writes made inside `with step:`. Undo goes to `frame`, or else to the first frame written."""
        return Step(self.store, title, frame)

    @contextmanager
    def one_step(self, title: str) -> Iterator[Step]:
        """The step that this thread has entered, or else a new one."""
        with self.store.entered[0] if self.store.entered else self.step(title) as step:
            yield step

    @contextmanager
    def whole_step(self, title: str) -> Iterator[None]:
        """For long work in short commits, between which edits get their turn. It is taken back if the block fails.

        If the user has edited meanwhile, what was written stays, as a step that they can undo.
        """
        step = self.step(title)
        try:
            with step:
                yield
        except BaseException:
            if step.id is not None and not self.store.database.writing:
                # On a full disk, the first error is the one to tell.
                with suppress(InputError):
                    self.store.take_back(step)
            raise

    def undo(self, progress: Progress = SILENT) -> StepInfo | None:
        return self.store.exchange(undone=False, progress=progress)

    def redo(self, progress: Progress = SILENT) -> StepInfo | None:
        return self.store.exchange(undone=True, progress=progress)

    @property
    def next_undo(self) -> StepInfo | None:
        return self.store.next_step(undone=False)

    @property
    def next_redo(self) -> StepInfo | None:
        return self.store.next_step(undone=True)

    # Layers

    @property
    def skeleton(self) -> Skeleton:
        """That of the labels."""
        return self._skeleton(self.store.setting(NONE, "skeleton"))

    def skeleton_of(self, video: int, layer: str) -> Skeleton:
        """Truth and results keep the skeleton that they came with."""
        stored = self.store.setting(video, f"layer/{layer}")
        return self._skeleton(stored["skeleton"]) if stored else self.skeleton

    def layers(self, video: int) -> list[str]:
        return [LABELS, *(s[6:] for v, s in self.store.setting_keys() if v == video and s.startswith("layer/"))]

    def methods(self, video: int) -> list[str]:
        return [layer for layer in self.layers(video) if layer not in (LABELS, TRUTH)]

    def method(self, video: int) -> str | None:
        """The layer of results that `shown` uses: the one last stored or chosen."""
        chosen = self.store.setting(video, "method")
        if chosen and self.store.setting(video, f"layer/{chosen}"):
            return chosen
        return next(iter(self.methods(video)), None)

    def choose_method(self, video: int, layer: str) -> None:
        with self.store.edit(None, keep=False):
            self.store.set(video, "method", layer)

    def layer_info(self, video: int, layer: str) -> dict[str, Any]:
        """What was stored with the layer, such as the camera and ground of an estimate and what it assumed."""
        return (self.store.setting(video, f"layer/{layer}") or {}).get("info", {})

    def read(self, video: int, layer: str = LABELS, start: int = 0, stop: int = END) -> Poses:
        return self._poses(video, layer, start, stop, partial(self.rows, video, layer))

    def shown(self, video: int, start: int = 0, stop: int = END, method: str | None = None) -> Poses:
        """What the user sees and exports: the labels over a method's results, without deleted points."""
        return self._poses(video, LABELS, start, stop, partial(self.shown_rows, video, method=method))

    def write(self, video: int, layer: str, poses: Poses, title: str = "Import", progress: Progress = SILENT) -> None:
        """Set these points as they are, and leave all others. Automatic results go through `store_results` instead."""
        self.check_fits(video, poses)
        landmarks = poses.skeleton.landmarks
        if layer == LABELS:
            used = [landmarks[index] for index in np.flatnonzero(poses.exists.any(0))]
            landmarks = self.skeleton.landmarks
            if unknown := [name for name in used if name not in landmarks]:
                raise InputError(f"the project's skeleton has no landmark {unknown[0]!r}")
        with self.one_step(title):
            if layer != LABELS:
                self.prepare_layer(video, layer, poses.skeleton)
            ranges = list(commit_ranges(poses.frame))
            for start, stop in progress.track(ranges, len(ranges)):
                part = Rows.from_poses(poses.between(start, stop)).renamed(poses.skeleton.landmarks, landmarks)
                with self.store.edit(title):
                    self.put_rows(video, layer, part.over(self.rows(video, layer, start, stop).on(part)))

    def remove_layer(self, video: int, layer: str) -> None:
        sheet, automatic = f"poses/{layer}", layer not in (LABELS, TRUTH)
        with self.one_step(f"Remove {layer}"):
            while entries := self.store.get(video, sheet, limit=4 * FRAMES_PER_COMMIT):
                with self.store.edit("", automatic=automatic):
                    self.store.put(video, sheet, ((frame, person, None) for frame, person, _ in entries))
            with self.store.edit("", automatic=automatic):
                self.store.set(video, f"layer/{layer}", None)

    # People, boxes, notes and models

    def people(self, video: int) -> list[Person]:
        stored = self.store.settings(video, "people")
        return [self.person(video, person) for person in sorted(stored) if "name" in stored[person]]

    def person(self, video: int, person: int) -> Person:
        stored = self.store.settings(video, "people").get(person, {})
        return Person(person, stored.get("name", default_name(person)), stored.get("height_mm"))

    def boxes(self, video: int, start: int = 0, stop: int = END) -> Boxes:
        """The boxes that were drawn or imported. `boxes_around` gives those of poses."""
        boxes: Boxes = {}
        for frame, person, value in self.store.get(video, "boxes", start, stop):
            boxes.setdefault(frame, {})[person] = Box(*json.loads(value))
        return boxes

    def set_boxes(self, video: int, boxes: Mapping[int, Mapping[int, Box | None]], title: str = "Set the box") -> None:
        """By frame and person. None removes a box."""
        with self.one_step(title):
            frames = sorted(boxes)
            for first in range(0, len(frames), FRAMES_PER_COMMIT):
                entries = [
                    (frame, person, box and json.dumps([float(value) for value in box]))
                    for frame in frames[first : first + FRAMES_PER_COMMIT]
                    for person, box in boxes[frame].items()
                ]
                with self.store.edit(title):
                    self.store.put(video, "boxes", entries)
                    self.ensure_people(video, (person for _, person, value in entries if value))

    def notes(self, video: int, key: str, start: int = 0, stop: int = END) -> dict[tuple[int, int], Any]:
        """By (frame, person). Notes follow their person through swaps, merges and splits."""
        return {
            (f, person): json.loads(value) for f, person, value in self.store.get(video, f"notes/{key}", start, stop)
        }

    def note(self, video: int, frame: int, person: int, key: str) -> Any:
        return self.notes(video, key, frame, frame + 1).get((frame, person))

    def set_note(self, video: int, frame: int, person: int, key: str, value: Any, title: str = "Note") -> None:
        """Any JSON value. None removes the note."""
        with self.store.edit(title):
            self.store.put(video, f"notes/{key}", [(frame, person, None if value is None else json.dumps(value))])

    def models(self) -> list[str]:
        """Their names, oldest first."""
        return list(self.store.setting(NONE, "models") or {})

    def model(self, name: str) -> bytes:
        """The bytes of its .pvmodel file."""
        return self.store.blob(self.store.setting(NONE, "models")[name])

    def set_model(self, name: str, data: bytes | None) -> None:
        """Store, replace or (with None) remove a model. Models can be trained again, so this is outside the history."""
        blob = f"model/{uuid.uuid4().hex}"
        self.store.put_blob(blob, data or b"")
        with self.store.edit(None):
            models = dict(self.store.setting(NONE, "models") or {})
            replaced = models.pop(name, None)
            self.store.set(NONE, "models", models | ({name: blob} if data else {}))
        if replaced:
            self.store.remove_blob(replaced)

    # For the modules that edit

    def rows(self, video: int, layer: str = LABELS, start: int = 0, stop: int = END) -> Rows:
        """As stored, deletions included."""
        for _ in range(2):
            landmarks, entries = (
                len(self.skeleton_of(video, layer)),
                self.store.get(video, f"poses/{layer}", start, stop),
            )
            with suppress(ValueError, TypeError):
                return Rows.decode(entries, landmarks)
            self.store.database.wait_for_writer()  # who may have changed the skeleton between the two reads
        raise InputError(DAMAGED, self.path)

    def shown_rows(self, video: int, start: int = 0, stop: int = END, method: str | None = None) -> Rows:
        labels = self.rows(video, LABELS, start, stop)
        if not (method := method or self.method(video)):
            return labels
        results = self.rows(video, method, start, stop)
        return labels.over(results.mapped(self.skeleton_of(video, method), self.skeleton))

    def put_rows(self, video: int, layer: str, rows: Rows) -> None:
        """Inside `store.edit`."""
        entries = rows.encode()
        self.store.put(video, f"poses/{layer}", entries)
        if layer in self.methods(video) or layer == LABELS:
            self.ensure_people(video, (person for _, person, value in entries if value))

    def ensure_people(self, video: int, people: Iterable[int]) -> None:
        """Inside `store.edit`."""
        for person in sorted(set(people)):
            stored = self.store.settings(video, "people").get(person, {})
            if stored.get("deleted"):  # the number now stands for someone else
                pins = self.store.get(video, sheet := f"poses/{IDENTITY_PINS}")
                self.store.put(video, sheet, ((frame, who, None) for frame, who, _ in pins if who == person))
            if "name" not in stored:
                self.store.set(video, "people", {"name": default_name(person)}, person)

    def prepare_layer(self, video: int, layer: str, skeleton: Skeleton, info: dict[str, Any] | None = None) -> None:
        """Make the layer exist. If it has another skeleton it starts again."""
        if layer in self.layers(video) and self.skeleton_of(video, layer).landmarks != skeleton.landmarks:
            self.remove_layer(video, layer)
        with self.store.edit(f"Add {layer}", automatic=layer != TRUTH):
            info = self.layer_info(video, layer) if info is None else info
            self.store.set(video, f"layer/{layer}", {"skeleton": skeleton.to_json(), "info": info})

    def check_fits(self, video: int, poses: Poses) -> None:
        if video not in self.videos:
            raise InputError(f"the project has no video {video}", self.path)
        known = self.videos[video]
        if len(poses) and not 0 <= poses.frame[0] <= poses.frame[-1] < known.frames:
            frame = poses.frame[0] if poses.frame[0] < 0 else poses.frame[-1]
            raise InputError(f"there is a pose in frame {frame}, but {known.name} has frames 0 to {known.frames - 1}")
        if len(poses) and not 0 <= poses.person.min() <= poses.person.max() < MAX_PEOPLE:
            raise InputError(f"people are numbered from 0 to {MAX_PEOPLE - 1}")

    def _poses(self, video: int, layer: str, start: int, stop: int, rows_of: Callable[[int, int], Rows]) -> Poses:
        """A long video is read in parts, since the stored rows take three times the memory of the poses."""

        def part(first: int) -> Poses:
            rows = rows_of(first, min(first + _FRAMES_PER_READ, stop))
            return rows.to_poses(self.skeleton_of(video, layer), self.videos.times(video, rows.frame))

        if stop - start <= _FRAMES_PER_READ or video not in self.videos:
            return part(start)
        skeleton = self.skeleton_of(video, layer)
        spool = Spool(skeleton)
        for first in range(start, min(stop, self.videos[video].frames), _FRAMES_PER_READ):
            spool.add(to_skeleton(part(first), skeleton))
        return spool.poses()

    def _skeleton(self, stored: dict[str, Any]) -> Skeleton:
        # Settings are replaced, never changed, so their identity tells whether they have been parsed.
        if id(stored) not in self._skeletons:
            self._skeletons[id(stored)] = stored, Skeleton.from_json(stored)
        return self._skeletons[id(stored)][1]


def commit_ranges(frames: np.ndarray) -> Iterator[tuple[int, int]]:
    """Short ranges that cover these frames."""
    for block in np.unique(frames // FRAMES_PER_COMMIT).tolist():
        yield block * FRAMES_PER_COMMIT, (block + 1) * FRAMES_PER_COMMIT
