"""Pictures of figures in a room from a still camera, with their exact landmarks."""

from collections.abc import Sequence

import cv2
import numpy as np

from poseviewer.body.kinematics import unit
from poseviewer.body.skeleton import BODY
from poseviewer.labels.poses import Poses, Visibility
from poseviewer.synthetic.figure import Figure
from poseviewer.synthetic.lighting import Light, body_shadows
from poseviewer.synthetic.meshes import Mesh
from poseviewer.synthetic.raster import draw
from poseviewer.synthetic.room import Room
from poseviewer.synthetic.view import View

# How far in front of each landmark its own flesh and clothes reach, in mm. Anything nearer hides it.
_FLESH = np.array([150, 260, 290, 125, 90, 75, 125, 90, 75, 180, 120, 130, 180, 120, 130])
# Figures are drawn with this many samples along each side of a pixel, and their shadows with one in this many pixels.
_SAMPLES = 2


def _shrink(image: np.ndarray, factor: int) -> np.ndarray:
    return cv2.resize(image, None, fx=1 / factor, fy=1 / factor, interpolation=cv2.INTER_AREA)


def _developed(light: np.ndarray) -> np.ndarray:
    return cv2.convertScaleAbs(cv2.sqrt(light), alpha=255)


def figure_layer(
    mesh: Mesh, capsules: np.ndarray, view: View, light: Light, depth: np.ndarray
) -> tuple[tuple[slice, slice], np.ndarray, np.ndarray]:
    """The part of the picture that a figure covers, its light and its opacity there. It is entered in `depth`."""
    outline, size = view.camera.project(view.to_camera(mesh.vertices)), depth.shape[::-1]
    left, top = np.clip(np.fmin.reduce(outline, initial=np.inf) - 1, 0, np.subtract(size, 1)).astype(int)
    right, bottom = np.clip(np.fmax.reduce(outline, initial=0) + 2, (left + 1, top + 1), size).astype(int)
    region = np.s_[top:bottom, left:right]
    fine_depth = depth[region].repeat(_SAMPLES, 0).repeat(_SAMPLES, 1)
    surface, covered = draw(mesh, view.projection(_SAMPLES, (left, top)), fine_depth)
    pixels = np.flatnonzero(covered)
    position, normal, albedo = (layer.reshape(-1, 3).take(pixels, 0) for layer in surface)
    normal = unit(normal)
    key, fill = body_shadows(position + 25 * normal, normal, capsules, light)
    # Light wraps a little round skin and cloth, which also shine where they are seen edge on.
    key *= np.maximum(normal @ light.direction + 0.15, 0) / 1.15
    sheen = (1 - np.abs(normal @ view.rotation[2])) ** 3 * fill
    fill *= 0.85 + 0.25 * normal[:, 1]
    colours = np.zeros((*covered.shape, 3), np.float32)
    shaded = albedo * (np.column_stack([key, fill]) @ [light.key, light.fill])
    colours.reshape(-1, 3)[pixels] = shaded + 0.035 * sheen[:, None]
    depth[region] = fine_depth[::_SAMPLES, ::_SAMPLES]
    return region, _shrink(colours, _SAMPLES), _shrink(covered.astype(np.float32), _SAMPLES)[..., None]


class Shot:
    """The empty room is drawn once, with `samples` by `samples` points a pixel; `render` adds the people."""

    def __init__(self, room: Room, view: View, samples: int = 1) -> None:
        self._view, self._light = view, room.light
        self._size = width, height = view.camera.width, view.camera.height
        depth = np.full((height * samples, width * samples), np.inf, np.float32)
        surface, _ = draw(room.mesh, view.projection(samples), depth)
        # Upright faces see half of the lamps above, and light from the floor makes up for that.
        fill = 0.3 + room.fill_lamps.shine(surface) * (1.5 - 0.35 * surface.normal[..., 1])
        self._key, self._fill = (
            cv2.transform(_shrink(surface.albedo * cv2.merge([amount] * 3), samples), np.diag(rgb))
            for amount, rgb in ((room.key_lamps.shine(surface), room.light.key), (fill, room.light.fill))
        )
        self._depth = depth[::samples, ::samples]
        step = samples * _SAMPLES
        self._position, self._normal = surface.position[::step, ::step].copy(), surface.normal[::step, ::step].copy()

    def render(self, figures: Sequence[Figure], joints: np.ndarray, frame: int = 0) -> tuple[np.ndarray, Poses]:
        """The RGB picture of figures at `joints` (people, 15, 3) in the room, and their poses for the camera."""
        meshes, casters = zip(*(figure.posed(pose) for figure, pose in zip(figures, joints, strict=True)), strict=True)
        capsules = np.concatenate(casters)
        key, fill = (
            cv2.merge([cv2.resize(share, self._size)] * 3)
            for share in body_shadows(self._position, self._normal, capsules, self._light)
        )
        image = self._key * key + self._fill * fill
        depth = self._depth.copy()
        xyz = self._view.to_camera(joints)
        for person in np.argsort(-xyz[..., 2].mean(1)):
            region, colours, opacity = figure_layer(meshes[person], capsules, self._view, self._light, depth)
            image[region] = image[region] * (1 - opacity) + colours
        return _developed(image), self._truth(xyz, depth, frame)

    def empty(self) -> np.ndarray:
        """The RGB picture of the room alone."""
        return _developed(self._key + self._fill)

    def _truth(self, xyz: np.ndarray, depth: np.ndarray, frame: int) -> Poses:
        xy = self._view.camera.project(xyz)
        pixel = np.rint(np.nan_to_num(xy, nan=-1)).astype(int)
        inside = ((pixel >= 0) & (pixel < self._size)).all(-1)
        pixel[~inside] = 0
        hidden = depth[pixel[..., 1], pixel[..., 0]] < xyz[..., 2] - _FLESH
        visibility = np.select([~inside, hidden], [Visibility.OUTSIDE, Visibility.OCCLUDED], Visibility.VISIBLE)
        people = np.arange(len(xyz))
        return Poses.create(BODY, np.full(len(xyz), frame), people, xy=xy, xyz=xyz, visibility=visibility)
