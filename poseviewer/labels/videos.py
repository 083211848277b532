"""A project's videos: what is known about each, and finding them again after they have moved."""

import os
import zlib
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np

from poseviewer.body.camera import Camera
from poseviewer.body.ground import Ground
from poseviewer.labels.store import NONE, Store
from poseviewer.media.fingerprint import file_fingerprint, folder_fingerprint
from poseviewer.media.images import list_images
from poseviewer.media.opening import VIDEO_SUFFIXES, open_video
from poseviewer.media.source import Media
from poseviewer.support.errors import InputError
from poseviewer.support.files import StrPath
from poseviewer.support.progress import SILENT, Progress

MAX_SEARCHED_FOLDERS = 20_000
_ENTRIES_AT_ONCE = 4096


class VideoNotFound(InputError):
    """The video is not where it was, or something else is there now."""


@dataclass(frozen=True)
class Video:
    """`fps`, `camera` and `ground` are None unless they were set."""

    id: int
    name: str
    fingerprint: str
    frames: int
    width: int
    height: int
    pixel_aspect: float
    fps: float | None = None
    camera: Camera | None = None
    ground: Ground | None = None


def fingerprint_of(path: Path) -> str | None:
    """As `Media.fingerprint`, without opening the media. None for what is missing or cannot be read."""
    with suppress(OSError, InputError):
        if path.is_file():
            return file_fingerprint(path)
        if path.is_dir() and (images := list_images(path)):
            return folder_fingerprint(images)
    return None


class Videos:
    """`project.videos`: iterate over it, or index it by a video's id."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._last_known: dict[int, dict[str, Any]] = {}
        self._stored_times: dict[str, np.ndarray] = {}

    @property
    def ids(self) -> list[int]:
        return [video for video, sheet in self._store.setting_keys() if sheet == "video"]

    def __len__(self) -> int:
        return len(self.ids)

    def __iter__(self) -> Iterator[Video]:
        return (self[video] for video in self.ids)

    def __contains__(self, video: object) -> bool:
        return isinstance(video, int) and self._store.setting(video, "video") is not None

    def __getitem__(self, video: int) -> Video:
        fps, camera, ground = (self._store.setting(video, sheet) for sheet in ("fps", "camera", "ground"))
        camera, ground = camera and Camera.from_json(camera), ground and Ground.from_json(ground)
        return Video(video, **self._facts_of(video), fps=fps, camera=camera, ground=ground)

    def _facts_of(self, video: int) -> dict[str, Any]:
        """Also of one that another thread has just removed, so that a reader can finish."""
        if facts := self._store.setting(video, "video"):
            self._last_known[video] = facts
        if video not in self._last_known:
            raise InputError(f"the project has no video {video}", self._store.database.path)
        return self._last_known[video]

    def with_fingerprint(self, fingerprint: str) -> int | None:
        return next((v for v in self.ids if self._store.setting(v, "video")["fingerprint"] == fingerprint), None)

    def add(self, media: Media | StrPath, *, undoable: bool = True) -> int:
        """The video's id. One that the project already has is only relinked. Given a path, this opens the video."""
        if not isinstance(media, Media):
            with open_video(media) as opened:
                return self.add(opened, undoable=undoable)
        if (known := self.with_fingerprint(media.fingerprint)) is not None:
            self._set_location(known, media.path)
            return known
        video = self.register(_facts(media), media.stored_timestamps, media.path, undoable=undoable)
        if media.timestamps is not media.stored_timestamps:
            with self._store.edit(None, keep=undoable):
                self._store.set(video, "fps", round(media.fps, 9))
        return video

    def register(self, facts: dict[str, Any], times: np.ndarray, path: Path, *, undoable: bool = True) -> int:
        """Add a video from what is known about it, without opening it."""
        self._save_times(facts["fingerprint"], times, keep=undoable)
        with self._store.edit(None, keep=undoable):
            # Locations are outside the history and never removed, so an id is never used twice.
            video = 1 + max((video for video, _ in self._store.setting_keys()), default=NONE)
            self._set_location(video, path)
        with self._store.edit(f"Add {facts['name']}" if undoable else None, keep=undoable):
            self._store.set(video, "video", facts)
        return video

    def remove(self, video: int) -> None:
        """With all its labels and results. The file itself is not touched."""
        with self._store.edit(f"Remove {self[video].name}"):
            for sheet in set(self._store.sheets(video)) - {"location"}:
                while entries := self._store.get(video, sheet, NONE, limit=_ENTRIES_AT_ONCE):
                    self._store.put(video, sheet, ((frame, person, None) for frame, person, _ in entries))

    def set_fps(self, video: int, fps: float | None) -> None:
        if fps is not None and not 0 < fps < np.inf:
            raise InputError(f"the frame rate must be above zero, not {fps}")
        with self._store.edit("Set the frame rate"):
            self._store.set(video, "fps", fps)

    def set_camera(self, video: int, camera: Camera | None) -> None:
        with self._store.edit("Set the camera"):
            self._store.set(video, "camera", camera and camera.to_json())

    def set_ground(self, video: int, ground: Ground | None) -> None:
        with self._store.edit("Set the ground"):
            self._store.set(video, "ground", ground and ground.to_json())

    def stored_times(self, video: int) -> np.ndarray:
        """The file's own times, which are kept so that exports do not need the video."""
        fingerprint = self._facts_of(video)["fingerprint"]
        if fingerprint not in self._stored_times:
            try:
                times = np.frombuffer(zlib.decompress(self._store.blob(f"times/{fingerprint}")), "<f8")
            except zlib.error as error:
                raise InputError("the project is damaged", self._store.database.path) from error
            self._stored_times[fingerprint] = times
        return self._stored_times[fingerprint]

    def times(self, video: int, frames: np.ndarray) -> np.ndarray:
        """Seconds, at the true frame rate if there is one."""
        if fps := self._store.setting(video, "fps"):
            return frames / fps
        return self.stored_times(video).take(frames, mode="clip") if len(frames) else np.empty(0)

    def path(self, video: int) -> Path:
        """Where the video should be. The relative path comes first, so a project can move with its videos."""
        places = self._places(video)
        return next((place for place in places if os.path.exists(place)), places[-1])  # noqa: PTH110 (never raises)

    def locate(self, video: int) -> Path:
        """The path that holds this very video. It reads a little of the file."""
        for place in self._places(video):
            if fingerprint_of(place) == self[video].fingerprint:
                return place
        place = self.path(video)
        if not os.path.exists(place):  # noqa: PTH110
            raise VideoNotFound("the video is missing; relink it to show where it is now", place)
        if fingerprint_of(place) is None:
            raise InputError("the video cannot be read", place)
        raise VideoNotFound(
            "the video is not the one that was labelled; relink the original, or choose to use this file for it", place
        )

    def open(self, video: int) -> Media:
        """At its true frame rate. The caller closes it."""
        return open_video(self.locate(video), self[video].fps)

    def relink(self, place: StrPath, progress: Progress = SILENT) -> list[int]:
        """Find every lost video in or under a folder, or beside a file, whatever its name. Returns those found."""
        lost = {}
        for video in self:
            try:
                self.locate(video.id)
            except InputError:
                lost[video.fingerprint] = video.id
        suffixes = {*VIDEO_SUFFIXES, *(self.path(video).suffix.lower() for video in lost.values())}
        found: list[int] = []
        for candidate in _candidates(Path(place), suffixes) if lost else ():
            progress.update(len(found) / (len(found) + len(lost)), f"Looking in {candidate.parent.name}")
            if (video_id := lost.pop(fingerprint_of(candidate) or "", None)) is not None:
                self._set_location(video_id, candidate)
                found.append(video_id)
            if not lost:
                break
        return found

    def replace(self, video: int, path: StrPath) -> None:
        """Use another file for the same footage, such as a re-encoded copy. The labels must still fit it."""
        old = self[video]
        with open_video(path) as media:
            if media.size() != (old.width, old.height) or len(media) != old.frames:
                raise InputError(
                    f"it has {len(media)} frames of {media.size()[0]} x {media.size()[1]} pixels, but the labels "
                    f"were made for {old.frames} of {old.width} x {old.height}",
                    path,
                )
            # Opening the changed file has added it as a video of its own.
            double = self.with_fingerprint(media.fingerprint)
            double = None if double == video else double
            if double is not None and any(sheet.startswith("poses/") for sheet in self._store.sheets(double)):
                raise InputError("this is another video of the project, with poses of its own", path)
            self._save_times(media.fingerprint, media.stored_timestamps, keep=True)
            with self._store.edit(f"Replace {old.name}"):
                if double is not None:
                    self.remove(double)
                self._store.set(video, "video", _facts(media))
                self._set_location(video, media.path)

    def _save_times(self, fingerprint: str, times: np.ndarray, *, keep: bool) -> None:
        self._store.put_blob(f"times/{fingerprint}", zlib.compress(times.astype("<f8").tobytes(), 1), keep=keep)

    def _places(self, video: int) -> list[Path]:
        location = self._store.setting(video, "location")
        relative = self._store.database.path.parent / location["relative"]
        return list(dict.fromkeys([Path(os.path.normpath(relative)), Path(location["absolute"])]))

    def _set_location(self, video: int, path: Path) -> None:
        absolute = relative = path.resolve()
        with suppress(ValueError):  # on another drive
            relative = Path(os.path.relpath(absolute, self._store.database.path.parent))
        with self._store.edit(None, keep=False):
            self._store.set(video, "location", {"relative": relative.as_posix(), "absolute": str(absolute)})


def _facts(media: Media) -> dict[str, Any]:
    width, height = media.size()
    # Surrogates stand for bytes of a name that are not text, and SQLite refuses them.
    name = media.path.resolve().name.encode(errors="replace").decode()
    return {
        "name": name,
        "fingerprint": media.fingerprint,
        "frames": len(media),
        "width": width,
        "height": height,
        "pixel_aspect": media.pixel_aspect,
    }


def _candidates(place: Path, suffixes: set[str]) -> Iterator[Path]:
    if not place.is_dir():
        yield place
        place = place.parent
    for folder, folders, files in islice(os.walk(place), MAX_SEARCHED_FOLDERS):
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        yield Path(folder)
        yield from (Path(folder, name) for name in sorted(files) if Path(name).suffix.lower() in suffixes)
