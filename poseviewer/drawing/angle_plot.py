"""A joint angle over time, as a file."""

import numpy as np

from poseviewer.body.skeleton import BODY, Side
from poseviewer.drawing.cursor_plot import CursorPlot, Curve
from poseviewer.drawing.palette import SIDE_COLOURS, Palette
from poseviewer.drawing.plots import save_plot
from poseviewer.labels.remap import to_body
from poseviewer.support.errors import InputError
from poseviewer.support.files import StrPath
from poseviewer.workflows.angle_series import ANGLE_TITLES, Track, has_image_plane
from poseviewer.workflows.footage import Footage

_SIZE = 860, 420


def save_angle_plot(
    output: StrPath,
    footage: Footage,
    angle: str,
    person: int | None,
    frames: range | None,
    colours: Palette,
    height: int,
) -> None:
    """In 3D where there is any, and otherwise in the picture's plane."""
    media = footage.media
    if angle not in ANGLE_TITLES:
        raise InputError(f"there is no angle {angle!r}; choose from {', '.join(ANGLE_TITLES)}")
    if not len(footage.poses):
        raise InputError("there are no poses to plot", media.path)
    body = to_body(footage.poses.of_person(footage.poses.people[0] if person is None else person))
    track = Track(*(np.full((len(media), len(BODY), size), np.nan) for size in (2, 3)))
    track.xy[body.frame], track.xyz[body.frame] = body.xy, body.xyz
    flat = not np.isfinite(body.xyz).any() and has_image_plane(angle)
    span = slice(frames.start, frames.stop) if frames else slice(None)
    curves = []
    for name, degrees in track.angles(angle, media.pixel_aspect if flat else None).items():
        side = Side.__members__.get(name.split("_")[0].upper())
        if np.isfinite(degrees[span]).any():
            title, colour = (side.name.capitalize(), SIDE_COLOURS[side]) if side else ("", colours.accent)
            curves.append(Curve(title, media.timestamps[span], degrees[span], colour))
    if not curves:
        raise InputError(f"the landmarks that {ANGLE_TITLES[angle].lower()} needs are missing", media.path)
    plot = CursorPlot(angle, "Time (s)", f"{ANGLE_TITLES[angle]}{' in the picture' * flat} (°)", colours)
    plot.set_curves(curves)
    save_plot(output, plot.widget, *_SIZE, ratio=height / _SIZE[1])
    plot.widget.close()
