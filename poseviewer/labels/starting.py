"""The project for whatever the user opens, found or started without a question."""

import os
from contextlib import suppress
from pathlib import Path

import platformdirs

from poseviewer.labels.project import SUFFIX, Project
from poseviewer.media.opening import open_video
from poseviewer.media.source import Media
from poseviewer.support.bundled import SAMPLE_DATA
from poseviewer.support.errors import InputError
from poseviewer.support.files import StrPath

# File systems allow 255 bytes, and SQLite's own files add to the name.
_LONGEST_STEM_BYTES = 200


def projects_folder() -> Path:
    """Where projects go that cannot lie beside their video."""
    return platformdirs.user_data_path("poseviewer", appauthor=False) / "projects"


def open_project(path: StrPath) -> tuple[Project, int | None]:
    """Open a project, or the project of a video. Also returns the video to show, if there is one."""
    if Path(path).suffix.lower() == SUFFIX:
        project = Project.open(path)
        return project, next(iter(project.videos.ids), None)
    with open_video(path) as media:
        return project_for(media)


def project_for(media: Media) -> tuple[Project, int]:
    """The video's project and its id there. A new project is not written until there is something to keep."""
    video = media.path.resolve()
    stem = os.fsencode(video.name)[:_LONGEST_STEM_BYTES].decode(errors="ignore")
    beside = video.parent / f"{stem}{SUFFIX}"
    private = projects_folder() / f"{stem}-{media.fingerprint[:12]}{SUFFIX}"
    writable = os.access(video.parent, os.W_OK) and not video.is_relative_to(SAMPLE_DATA)

    neighbours = sorted(video.parent.glob(f"*{SUFFIX}"), key=lambda path: (path != beside, path))
    known = [*projects_folder().glob(f"*-{media.fingerprint[:12]}{SUFFIX}"), *neighbours]
    path = next((path for path in known if _holds(path, media)), None)
    # A project of this video's name is opened even if it cannot be read, so that its error is seen.
    path = path or next((path for path in (private, beside) if path.exists()), None)
    if path and path in neighbours and not (writable and os.access(path, os.W_OK)):
        if not private.exists():
            private.parent.mkdir(parents=True, exist_ok=True)
            with Project.open(path, read_only=True) as original:
                original.save_copy(private)
        path = private
    project = Project.open(path) if path else Project.draft(*[beside] * writable, private)
    try:
        return project, project.videos.add(media, undoable=False)
    except BaseException:
        project.close()
        raise


def _holds(path: Path, media: Media) -> bool:
    with suppress(InputError), Project.open(path, read_only=True) as project:
        return project.videos.with_fingerprint(media.fingerprint) is not None
    return False
