"""From triangles to pixels: which one each pixel sees, and the surface there.

Vertices come as homogeneous pixels (x z, y z, z). Edges are tested in that space, so nothing has to be clipped.
"""

from typing import NamedTuple

import numpy as np

from poseviewer.support.kernels import inline_kernel, kernel
from poseviewer.synthetic.meshes import Mesh


class Surface(NamedTuple):
    """What each pixel sees; zero where it sees nothing."""

    position: np.ndarray  # (rows, columns, 3) float32, in the world
    normal: np.ndarray
    albedo: np.ndarray  # linear RGB from 0 to 1


def to_homogeneous(points: np.ndarray, projection: np.ndarray) -> np.ndarray:
    return points @ projection[:, :3].T + projection[:, 3]


@inline_kernel
def _edge(points: np.ndarray, a: int, b: int) -> tuple[float, float, float]:
    """The line through two vertices, as the factors of x, y and 1."""
    return (
        points[b, 1] * points[a, 2] - points[b, 2] * points[a, 1],
        points[b, 2] * points[a, 0] - points[b, 0] * points[a, 2],
        points[b, 0] * points[a, 1] - points[b, 1] * points[a, 0],
    )


@kernel
def rasterise(points: np.ndarray, triangles: np.ndarray, depth: np.ndarray, seen: np.ndarray) -> None:
    """Draw triangles (T, 3) of points (V, 3) where they are nearer than `depth` (rows, columns); `seen` gets which."""
    rows, columns = depth.shape
    for triangle in range(len(triangles)):
        a, b, c = triangles[triangle, 0], triangles[triangle, 1], triangles[triangle, 2]
        edges = (_edge(points, b, c), _edge(points, c, a), _edge(points, a, b))
        volume = edges[0][0] * points[a, 0] + edges[0][1] * points[a, 1] + edges[0][2] * points[a, 2]
        if not volume > 0 or max(points[a, 2], points[b, 2], points[c, 2]) <= 0:
            continue
        top, bottom = 0.0, rows - 1.0
        if min(points[a, 2], points[b, 2], points[c, 2]) > 0:
            heights = (points[a, 1] / points[a, 2], points[b, 1] / points[b, 2], points[c, 1] / points[c, 2])
            top, bottom = min(max(top, min(heights)), rows), max(min(bottom, max(heights)), -1.0)
        slope = (edges[0][0] + edges[1][0] + edges[2][0]) / volume
        for row in range(int(np.ceil(top)), int(np.floor(bottom)) + 1):
            left, right, start = 0.0, columns - 1.0, 0.0
            for along, down, constant in edges:
                offset = down * row + constant
                start += offset / volume
                if along > 0:
                    left = max(left, -offset / along)
                elif along < 0:
                    right = min(right, -offset / along)
                elif offset < 0:
                    right = -1.0
            if left > right + 1e-6:
                continue
            for column in range(int(np.ceil(left - 1e-6)), int(right + 1e-6) + 1):
                z = 1 / (start + slope * column)
                if 0 < z < depth[row, column]:
                    depth[row, column] = z
                    seen[row, column] = triangle


@kernel
def _interpolate(
    points: np.ndarray,
    triangles: np.ndarray,
    attributes: np.ndarray,
    textures: np.ndarray,
    texels: np.ndarray,
    seen: np.ndarray,
    out: np.ndarray,
) -> None:
    """Fill out (3, rows, columns, 3) from attributes (V, 8): position, normal and uv. The rest is as in `Mesh`."""
    for row in range(seen.shape[0]):
        for column in range(seen.shape[1]):
            triangle = seen[row, column]
            if triangle < 0:
                continue
            a, b, c = triangles[triangle, 0], triangles[triangle, 1], triangles[triangle, 2]
            ea, eb, ec = _edge(points, b, c), _edge(points, c, a), _edge(points, a, b)
            wa = ea[0] * column + ea[1] * row + ea[2]
            wb = eb[0] * column + eb[1] * row + eb[2]
            wc = ec[0] * column + ec[1] * row + ec[2]
            scale = 1 / (wa + wb + wc)
            wa, wb, wc = wa * scale, wb * scale, wc * scale
            for i in range(6):
                out[i // 3, row, column, i % 3] = wa * attributes[a, i] + wb * attributes[b, i] + wc * attributes[c, i]
            first, width, height = textures[triangle, 0], textures[triangle, 1], textures[triangle, 2]
            u = wa * attributes[a, 6] + wb * attributes[b, 6] + wc * attributes[c, 6]
            v = wa * attributes[a, 7] + wb * attributes[b, 7] + wc * attributes[c, 7]
            x, y = (u - np.floor(u)) * (width - 1), (v - np.floor(v)) * (height - 1)
            near = first + int(y) * width + int(x)
            beside, below = int(int(x) < width - 1), width * int(int(y) < height - 1)
            x, y = x - int(x), y - int(y)
            for i in range(3):
                upper = texels[near, i] * (1 - x) + texels[near + beside, i] * x
                lower = texels[near + below, i] * (1 - x) + texels[near + below + beside, i] * x
                out[2, row, column, i] = ((upper * (1 - y) + lower * y) / 255) ** 2


def draw(mesh: Mesh, projection: np.ndarray, depth: np.ndarray) -> tuple[Surface, np.ndarray]:
    """The surface of `mesh` in front of `depth`, which is updated, and the mask of the pixels that it covers."""
    points = to_homogeneous(mesh.vertices, projection)
    seen = np.full(depth.shape, -1, np.int32)
    rasterise(points, mesh.triangles, depth, seen)
    out = np.zeros((3, *depth.shape, 3), np.float32)
    attributes = np.hstack([mesh.vertices, mesh.normals, mesh.uv])
    _interpolate(points, mesh.triangles, attributes, mesh.textures, mesh.texels, seen, out)
    return Surface(*out), seen >= 0
