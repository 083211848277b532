"""People's paths through the room, which only a still camera can tell."""

import numpy as np

from poseviewer.formats.table_writing import Decimals, header_line, write_table
from poseviewer.labels.poses import Poses
from poseviewer.media.source import Media
from poseviewer.support.errors import InputError
from poseviewer.support.files import StrPath

_SAMPLES = 12


def camera_is_still(media: Media, frames: range | None = None) -> bool:
    from poseviewer.estimation.silhouette.background import camera_moves
    from poseviewer.estimation.silhouette.foreground import small_frames

    span = range(len(media)) if frames is None else range(len(media))[frames.start : frames.stop]
    if len(span) < 2:
        return True
    spread = span[:: -(-len(span) // _SAMPLES)]
    if len({media.size(frame) for frame in spread}) > 1:
        return False
    # One odd frame is a flash, or someone who passes the lens.
    return bool(camera_moves(list(small_frames(media, spread))).sum() <= 1)


def check_still_camera(media: Media, frames: range | None = None) -> None:
    if not camera_is_still(media, frames):
        raise InputError("the camera moves, so the path through the room cannot be told", media.path)


def save_path(path: StrPath, poses: Poses, world: np.ndarray) -> None:
    """The lower spine of each pose, in millimetres to the right of the camera, above the floor and away from it."""
    places = world * (1, 1, -1)
    rows = np.isfinite(places[:, 0])
    write_table(
        path,
        header_line(("frame", "person", "time", "right_mm", "up_mm", "away_mm")),
        [
            Decimals(np.stack([poses.frame, poses.person], 1)[rows].astype(float), 0),
            Decimals(poses.time[rows], 6),
            Decimals(places[rows], 1),
        ],
    )
