"""Opening videos, projects and the samples, in the background."""

from collections.abc import Callable, Sequence
from pathlib import Path

from PySide6.QtWidgets import QFileDialog, QWidget

from poseviewer.gui.dialogs import ask_for_target, file_filter
from poseviewer.gui.preferences import recent_paths, remember_path
from poseviewer.gui.state import AppState
from poseviewer.labels.project import SUFFIX, Project
from poseviewer.labels.starting import open_project, project_for
from poseviewer.media.images import IMAGE_SUFFIXES
from poseviewer.media.opening import VIDEO_SUFFIXES, open_video
from poseviewer.media.source import Media
from poseviewer.support.progress import Progress
from poseviewer.workflows.sample import add_sample_facts, sample_video

Opened = tuple[Project, int | None, Media | None]


def _last_folder() -> str:
    return str(next((path.parent for path in recent_paths()), Path.home()))


def ask_to_open(parent: QWidget, state: AppState) -> None:
    kinds = file_filter("Videos, images and projects", [*VIDEO_SUFFIXES, *IMAGE_SUFFIXES, SUFFIX]) + ";;All files (*)"
    if paths := QFileDialog.getOpenFileNames(parent, "Open", _last_folder(), kinds)[0]:
        open_paths(state, [Path(path) for path in paths])


def ask_to_open_folder(parent: QWidget, state: AppState) -> None:
    if path := QFileDialog.getExistingDirectory(parent, "Open a folder of images", _last_folder()):
        open_paths(state, [Path(path)])


def ask_to_save_copy(parent: QWidget, state: AppState) -> None:
    if not (project := state.project):
        return
    if target := ask_for_target(parent, "Project", Path(_last_folder(), f"{project.path.stem} copy{SUFFIX}"), SUFFIX):
        state.jobs.start(
            ("copy", target),
            lambda _: project.save_copy(target),
            lambda _: state.said.emit(f"Saved a copy as {target}"),
            title="Saving a copy",
        )


def open_paths(state: AppState, paths: Sequence[Path], then: Callable[[], object] | None = None) -> None:
    """The first path's project opens, and any further videos join it."""

    def opened() -> None:
        remember_path(paths[0])
        add_videos(state, paths[1:])
        if then:
            then()

    _open(state, paths[0], opened)


def open_sample(state: AppState, name: str, then: Callable[[], object]) -> None:
    _open(state, sample_video(name), then, add_sample_facts)


def add_videos(state: AppState, paths: Sequence[Path], show: bool = False) -> None:
    """Each in a job of its own, so that one bad file does not stop the others."""
    if project := state.project:
        for path in paths:
            state.jobs.start(
                ("add", path),
                lambda _, path=path: project.videos.add(path),  # type: ignore[misc]
                state.show_video if show and path == paths[0] else None,
                title=f"Adding {path.name}",
            )


def _open(
    state: AppState, path: Path, then: Callable[[], object], prepare: Callable[[Project, int], None] | None = None
) -> None:
    """If this fails, whatever is open stays open."""
    current, earlier = state.project, list(state.before_opening)

    def work(progress: Progress) -> Opened:
        for job in earlier:
            job.wait()
        project, video, media = _find_project(path, current)
        if prepare and video is not None:
            prepare(project, video)
        if progress.cancelled:
            # Nobody will take them over, and an open project stays locked.
            for resource in (media, project):
                if resource is not None and resource is not current:
                    resource.close()
        return project, video, media

    def adopt(found: Opened) -> None:
        project, video, media = found
        if project is not state.project:
            state.set_project(project, video, media)
        elif video is not None and video != state.video:
            state.show_video(video)
        then()

    state.jobs.start("open", work, adopt, title=f"Opening {path.name}")


def _find_project(path: Path, current: Project | None) -> Opened:
    if current and path.resolve() == current.path:
        return current, None, None
    if path.suffix.lower() == SUFFIX:
        return *open_project(path), None
    media = open_video(path)
    try:
        if current and current.videos.with_fingerprint(media.fingerprint) is not None:
            with media:
                return current, current.videos.add(media), None
        return *project_for(media), media
    except BaseException:
        media.close()
        raise
