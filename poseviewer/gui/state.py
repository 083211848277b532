"""What every part of the window looks at: the project, the video, the frame and the selection."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
from PySide6.QtCore import QObject, Signal

from poseviewer.body.box import Box
from poseviewer.body.camera import Camera
from poseviewer.body.skeleton import BODY, Skeleton
from poseviewer.gui.jobs import Job, Jobs
from poseviewer.labels.poses import Poses
from poseviewer.labels.project import TRUTH, Project
from poseviewer.labels.store import Change
from poseviewer.media.source import Media
from poseviewer.support.errors import InputError, describe
from poseviewer.voting.source import VoteSource
from poseviewer.workflows.setting import camera_of


@dataclass(frozen=True)
class EstimateSettings:
    """The choices that every estimate from the window uses."""

    method: str = "auto"
    strategy: str | None = None  # None is the source's best
    features: tuple[str, ...] | None = None  # None is all that the model has
    prior: str = "examples"  # a built-in kind, or a file
    stills: bool = False
    everyone: bool = False  # also those who have no box or label, where some people do
    silhouette_model: str | None = None  # a file; None is the built-in one


@dataclass(frozen=True, eq=False)
class Display:
    """How the video is shown. All views of it share this."""

    zoom: float = 1.0  # 1 fits the frame
    centre: tuple[float, float] | None = None
    tones: np.ndarray | None = None  # (256,) uint8, for brightness and contrast
    overlays: bool = True
    truth: bool = True
    box_tool: bool = False


class AppState(QObject):
    """`frame` and `image` always change together, so nothing is ever drawn over the wrong picture."""

    project_changed = Signal()
    video_changed = Signal()  # also when its media has opened, or failed to
    frame_changed = Signal()
    poses_changed = Signal()  # the frame, or anything stored for it
    edited = Signal(Change)  # any change to the project, from any thread
    selection_changed = Signal()
    range_changed = Signal()
    settings_changed = Signal()
    source_changed = Signal()
    display_changed = Signal()  # also for a new theme
    preview_changed = Signal()
    pause_requested = Signal()  # emit it to stop playing
    said = Signal(str)  # a passing line for the status bar
    warned = Signal(str)  # a line that stays above the video until it is dismissed

    def __init__(self, parent: QObject | None = None) -> None:
        super().__init__(parent)
        self.jobs = Jobs(self)
        self.project: Project | None = None
        self.video: int | None = None
        self.media: Media | None = None
        self.problem = ""  # why there is no picture
        self.frame = 0
        self.image: np.ndarray | None = None
        self.wanted_frame = 0  # ahead of `frame` while its picture is being decoded
        self.playing = False
        self.person = 0
        self._landmark = 0
        self.frame_range: range | None = None
        self.settings = EstimateSettings()
        self.display = Display()
        self.source: VoteSource | None = None
        self.source_name = ""
        self.previews: dict[int, np.ndarray] = {}  # by person: 3D poses of this frame that are not stored yet
        self.before_opening: list[Job] = []  # such as closing the last project, which may be the next one too
        self._unsubscribe: Callable[[], None] | None = None
        self._requests = self._shown_request = 0
        self._read: dict[str | None, Poses] = {}  # this frame's layers, and under None what is shown

    # What is there

    @property
    def skeleton(self) -> Skeleton:
        return self.project.skeleton if self.project else BODY

    @property
    def landmark(self) -> int:
        """Always one of the skeleton's, which a job may have replaced a moment ago."""
        return self._landmark % len(self.skeleton)

    @property
    def frame_count(self) -> int:
        return len(self.media) if self.media else 0

    @property
    def pixel_aspect(self) -> float:
        return self.media.pixel_aspect if self.media else 1.0

    @property
    def opened(self) -> tuple[Project, int] | None:
        """The project and its video, if one is chosen. It changes only between events, whatever a job removes."""
        return (self.project, self.video) if self.project and self.video is not None else None

    @property
    def camera(self) -> Camera | None:
        return camera_of(*self.opened) if self.opened else None

    @property
    def poses(self) -> Poses:
        """This frame's labels over the current method's results."""
        if (shown := self._read.get(None)) is None or shown.skeleton != self.skeleton:
            opened, frame = self.opened, self.frame
            shown = opened[0].shown(opened[1], frame, frame + 1) if opened else Poses.empty(self.skeleton)
            self._read[None] = shown
        return shown

    def layer(self, name: str | None) -> Poses:
        """This frame's poses in one layer, with that layer's skeleton."""
        if not (opened := self.opened) or not name:
            return Poses.empty(self.skeleton)
        if name not in self._read:
            self._read[name] = opened[0].read(opened[1], name, self.frame, self.frame + 1)
        return self._read[name]

    @property
    def results(self) -> Poses:
        return self.layer(self.opened and self.opened[0].method(self.opened[1]))

    @property
    def truth(self) -> Poses:
        return self.layer(TRUTH)

    @property
    def drawn_boxes(self) -> dict[int, Box]:
        if not self.opened:
            return {}
        project, video = self.opened
        return project.boxes(video, self.frame, self.frame + 1).get(self.frame, {})

    @property
    def box(self) -> Box | None:
        """The selected person's box in this frame: as drawn, else around their pose."""
        pose = self.poses.of_person(self.person)
        box = self.drawn_boxes.get(self.person) or (Box.around(pose.xy[0]) if len(pose) else None)
        return box if box and box.longest_side > 0 else None

    # Changing it

    def set_project(self, project: Project | None, video: int | None = None, media: Media | None = None) -> None:
        """Takes over closing both. Work on the previous project is cancelled."""
        previous = self.project
        if self._unsubscribe:
            self._unsubscribe()
        if previous:
            self.jobs.cancel_all()
            self.before_opening = [self.jobs.after_running(previous.close)]
        self.project = project
        self._unsubscribe = project.subscribe(partial(self.jobs.post, self._on_change, project)) if project else None
        self._landmark = 0
        self._leave_video(video)
        self.project_changed.emit()
        self._enter_video(media, 0)

    def show_video(self, video: int | None, frame: int = 0) -> None:
        """Also opens the current video again, after it has been relinked."""
        self._leave_video(video)
        self._enter_video(None, frame)

    def go_to(self, frame: int) -> None:
        if not (media := self.media):
            return
        self.wanted_frame = frame = min(max(int(frame), 0), len(media) - 1)
        self._requests += 1
        show = partial(self._show, self._requests, frame)
        if (image := media.peek(frame)) is not None:
            show(image)
        else:
            self.jobs.start("frame", lambda _: media[frame], show, interrupt=False, on_error=partial(show, None))

    def step(self, frames: int) -> None:
        self.go_to(self.wanted_frame + frames)

    def select(self, person: int | None = None, landmark: int | None = None) -> None:
        before = self.person, self.landmark
        self.person = self.person if person is None else int(person)
        self._landmark = self.landmark if landmark is None else int(landmark)
        if (self.person, self.landmark) != before:
            self.selection_changed.emit()

    def select_range(self, frames: range | None) -> None:
        self.frame_range = frames or None
        self.range_changed.emit()

    def change_settings(self, **changes: Any) -> None:
        self.settings = replace(self.settings, **changes)
        self.settings_changed.emit()

    def change_display(self, **changes: Any) -> None:
        self.display = replace(self.display, **changes)
        self.display_changed.emit()

    def use_source(self, name: str, source: VoteSource | None) -> None:
        self.source_name, self.source = name, source
        self.source_changed.emit()

    def preview(self, frame: int, person: int, xyz: np.ndarray) -> None:
        """Show this body pose in 3D until the frame, or its results, change."""
        if frame == self.frame:
            self.previews[person] = xyz
            self.preview_changed.emit()

    def clear_previews(self) -> None:
        self.previews = {}
        self.preview_changed.emit()

    def close(self) -> None:
        self.jobs.shut_down()
        for resource in (self.media, self.project):
            if resource:
                resource.close()
        self.media = self.project = None

    def _leave_video(self, following: int | None) -> None:
        if not self.project or following not in self.project.videos:
            following = None
        self.jobs.cancel("frame")
        self.jobs.cancel("media")
        if self.media:
            self.jobs.after_running(self.media.close)
        self.video, self.media, self.image, self._read = following, None, None, {}
        self.frame = self.wanted_frame = 0
        self.frame_range, self.problem, self.previews = None, "", {}
        self._shown_request = self._requests
        self.display = replace(self.display, zoom=1.0, centre=None)
        people = self.opened[0].people(self.opened[1]) if self.opened else []
        self.person = people[0].id if people else 0

    def _enter_video(self, media: Media | None, frame: int) -> None:
        self.media = media
        if media and self.opened:
            media.set_fps(self.opened[0].videos[self.opened[1]].fps)
        elif self.opened:
            project, video = self.opened
            self.jobs.start(
                "media",
                lambda _: project.videos.open(video),
                lambda opened: self._enter_video(opened, frame),
                title="Opening the video",
                on_error=self._fail,
            )
        for signal in (self.video_changed, self.range_changed, self.selection_changed, self.poses_changed):
            signal.emit()
        self.go_to(frame)

    def _fail(self, error: Exception) -> None:
        if not isinstance(error, InputError | OSError):
            raise error
        self.problem = describe(error)
        self.video_changed.emit()

    def _show(self, request: int, frame: int, image: np.ndarray | None, error: Exception | None = None) -> None:
        if request <= self._shown_request:
            return
        self._shown_request, self.frame, self.image = request, frame, image
        self._read, self.problem, self.previews = {}, "", {}
        if error:
            self._fail(error)
        self.frame_changed.emit()
        self.poses_changed.emit()

    def refresh(self) -> None:
        """Read this frame again at once. Changes arrive by themselves, but only on the next turn of the event loop."""
        self._read = {}
        self.poses_changed.emit()

    def _on_change(self, project: Project, change: Change) -> None:
        if project is not self.project:
            return
        if self.video not in project.videos and (self.video is not None or len(project.videos)):
            self.show_video(next(iter(project.videos.ids), None))
        if self.video is not None and change.touches(self.video, self.frame):
            if change.sheet == "fps" and self.media:
                self.media.set_fps(project.videos[self.video].fps)
            if change.layer and change.layer == project.method(self.video):
                self.previews = {}
            self.refresh()
        self.edited.emit(change)
