"""Textured triangle meshes, and the few shapes that figures and rooms are made of. Y is up; lengths are in mm."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache

import numpy as np
from numpy.typing import ArrayLike

from poseviewer.body.kinematics import unit


def turn_about(axis: int, angle: ArrayLike) -> np.ndarray:
    """Right-handed rotations (..., 3, 3) about the x, y or z axis."""
    a, b = (axis + 1) % 3, (axis + 2) % 3
    matrix = np.zeros((*np.shape(angle), 3, 3))
    matrix[..., axis, axis] = 1
    matrix[..., a, a] = matrix[..., b, b] = np.cos(angle)
    matrix[..., b, a], matrix[..., a, b] = np.sin(angle), -np.sin(angle)
    return matrix


@dataclass(frozen=True, eq=False)
class Patch:
    """A piece of surface with one texture. Triangles run anticlockwise seen from outside, and have no back."""

    vertices: np.ndarray  # (V, 3)
    normals: np.ndarray  # (V, 3)
    uv: np.ndarray  # (V, 2); (0, 0) is the texture's top left, and it repeats beyond 1
    triangles: np.ndarray  # (T, 3)
    texture: ArrayLike  # (rows, columns, 3) or one colour, RGB from 0 to 255

    def moved(self, shift: ArrayLike, rotation: np.ndarray | None = None) -> "Patch":
        if rotation is None:
            return replace(self, vertices=self.vertices + shift)
        return replace(self, vertices=self.vertices @ rotation.T + shift, normals=self.normals @ rotation.T)


@dataclass(frozen=True, eq=False)
class Mesh:
    """Patches packed into flat arrays for the kernels."""

    vertices: np.ndarray
    normals: np.ndarray
    uv: np.ndarray
    triangles: np.ndarray
    textures: np.ndarray  # (T, 3): each triangle's first texel, and its texture's columns and rows
    texels: np.ndarray  # (N, 3) uint8

    @classmethod
    def of(cls, patches: Sequence[Patch]) -> "Mesh":
        images = [np.array(patch.texture, np.float32, ndmin=3) for patch in patches]
        first_texel = np.cumsum([0, *(image.size // 3 for image in images)])
        first_vertex = np.cumsum([0, *(len(patch.vertices) for patch in patches)])
        textures = [(first, image.shape[1], len(image)) for first, image in zip(first_texel, images, strict=False)]
        return cls(
            np.concatenate([patch.vertices for patch in patches], dtype=float),
            np.concatenate([patch.normals for patch in patches], dtype=float),
            np.concatenate([patch.uv for patch in patches], dtype=float),
            np.concatenate([patch.triangles + first for patch, first in zip(patches, first_vertex, strict=False)]),
            np.repeat(np.array(textures), [len(patch.triangles) for patch in patches], axis=0),
            np.concatenate([image.reshape(-1, 3) for image in images]).clip(0, 255).astype(np.uint8),
        )


@cache
def _grid_triangles(rows: int, columns: int) -> np.ndarray:
    corner = np.arange(rows * columns).reshape(rows, columns)[:-1, :-1].reshape(-1, 1, 1)
    return (corner + np.array([[0, 1, columns + 1], [0, columns + 1, columns]])).reshape(-1, 3)


def ring_angles(segments: int) -> np.ndarray:
    """Angles about Y from the back, through the front (0, towards +z), to the back again."""
    return np.linspace(-np.pi, np.pi, segments + 1)


def tube(rings: np.ndarray, texture: ArrayLike) -> Patch:
    """The surface through closed rings (K, S + 1, 3), lowest first. The texture's middle column faces the front."""
    count, columns = rings.shape[:2]
    around = np.roll(rings[:, :-1], -1, 1) - np.roll(rings[:, :-1], 1, 1)
    normals = unit(np.cross(np.concatenate([around, around[:, :1]], 1), np.gradient(rings, axis=0)))
    for end, up in ((0, -1), (-1, 1)):
        if not normals[end].any():
            normals[end] = (0, up, 0)
    height = rings[..., 1]
    across = np.broadcast_to(np.linspace(0, 1, columns), height.shape)
    uv = np.stack([across, 0.99 - 0.98 * (height - height.min()) / np.ptp(height)], -1)
    triangles = _grid_triangles(count, columns)
    return Patch(rings.reshape(-1, 3), normals.reshape(-1, 3), uv.reshape(-1, 2), triangles, texture)


def rounded(profile: ArrayLike, rounds: int = 2) -> np.ndarray:
    """Cut the corners of a line through rows of numbers, keeping its ends."""
    rows = np.asarray(profile, float)
    for _ in range(rounds):
        cuts = np.stack([0.75 * rows[:-1] + 0.25 * rows[1:], 0.25 * rows[:-1] + 0.75 * rows[1:]], 1)
        rows = np.concatenate([rows[:1], cuts.reshape(-1, rows.shape[1])[1:-1], rows[-1:]])
    return rows


def _superellipse(angles: np.ndarray, squareness: float) -> np.ndarray:
    circle = np.array([np.sin(angles), np.cos(angles)]).round(9)
    return np.sign(circle) * np.abs(circle) ** (1 - squareness)


def loft(profile: ArrayLike, texture: ArrayLike, segments: int = 16, squareness: float = 0) -> Patch:
    """An upright body from rows of (y, half width, half depth, shift along z), lowest first.

    Its sections are ellipses at a `squareness` of 0, and tend to rectangles at 1.
    """
    y, width, depth, shift = np.asarray(profile, float).T[..., None]
    sine, cosine = _superellipse(ring_angles(segments), squareness)
    return tube(np.stack(np.broadcast_arrays(width * sine, y, depth * cosine + shift), -1), texture)


@cache
def _unit_blob(squareness: float, segments: int) -> Patch:
    latitude = np.linspace(-np.pi / 2, np.pi / 2, segments // 2 + 3)
    y, girth = _superellipse(latitude, squareness)
    return loft(np.stack([y, girth, girth, 0 * y], -1), (0, 0, 0), segments, squareness)


def blob(centre: ArrayLike, radii: ArrayLike, texture: ArrayLike, squareness: float = 0, segments: int = 12) -> Patch:
    """An ellipsoid, or with some `squareness` a cushion."""
    shape = _unit_blob(squareness, segments)
    return Patch(shape.vertices * radii + centre, unit(shape.normals / radii), shape.uv, shape.triangles, texture)


_SQUARE = np.array([[0, 0], [1, 0], [0, 1], [1, 1]])
_SQUARE_UV = np.array([[0, 1], [1, 1], [0, 0], [1, 0]])


def sheet(corner: ArrayLike, right: ArrayLike, up: ArrayLike, texture: ArrayLike, repeats: ArrayLike = 1) -> Patch:
    """A rectangle from its bottom left corner and two sides."""
    sides = np.array([right, up], float)
    normals = np.tile(unit(np.cross(*sides)), (4, 1))
    return Patch(_SQUARE @ sides + corner, normals, _SQUARE_UV * repeats, _grid_triangles(2, 2), texture)


_CUBE = Mesh.of(
    [
        sheet(*face, (0, 0, 0))
        for face in (
            ((0, 0, 1), (1, 0, 0), (0, 1, 0)),
            ((1, 0, 0), (-1, 0, 0), (0, 1, 0)),
            ((1, 0, 1), (0, 0, -1), (0, 1, 0)),
            ((0, 0, 0), (0, 0, 1), (0, 1, 0)),
            ((0, 1, 1), (1, 0, 0), (0, 0, -1)),
            ((0, 0, 0), (1, 0, 0), (0, 0, 1)),
        )
    ]
)


def block(corner: ArrayLike, size: ArrayLike, texture: ArrayLike) -> Patch:
    """A box from its lowest corner, with the texture on each face."""
    return Patch(_CUBE.vertices * size + corner, _CUBE.normals, _CUBE.uv, _CUBE.triangles, texture)
