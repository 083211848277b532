"""Light and soft shadows: the room's from depth maps made once, the people's from capsules around their limbs."""

from dataclasses import dataclass

import numpy as np

from poseviewer.body.kinematics import unit
from poseviewer.support.kernels import kernel
from poseviewer.synthetic.meshes import Mesh
from poseviewer.synthetic.raster import Surface, rasterise, to_homogeneous
from poseviewer.synthetic.view import View

_LAMP_DISTANCE = 60_000
_GOLDEN_ANGLE = np.pi * (3 - np.sqrt(5))


@dataclass(frozen=True, eq=False)
class Light:
    """A key light from one direction, and a fill from all around. Colours are linear RGB."""

    direction: np.ndarray  # towards the light
    key: np.ndarray
    fill: np.ndarray


@kernel
def _lamp_light(
    position: np.ndarray, normal: np.ndarray, lamps: np.ndarray, depths: np.ndarray, texel: float, out: np.ndarray
) -> None:
    """Add to out (N,) the cosine light of each lamp (M, 4, 4: projection, then direction) where depths lets it by."""
    size = depths.shape[1]
    for lamp in range(len(lamps)):
        m = lamps[lamp]
        for i in range(len(out)):
            facing = normal[i, 0] * m[3, 0] + normal[i, 1] * m[3, 1] + normal[i, 2] * m[3, 2]
            if facing <= 0:
                continue
            # Stepping off the surface keeps it from shadowing itself.
            x = position[i, 0] + texel * normal[i, 0]
            y = position[i, 1] + texel * normal[i, 1]
            z = position[i, 2] + texel * normal[i, 2]
            depth = m[2, 0] * x + m[2, 1] * y + m[2, 2] * z + m[2, 3]
            u = min(max((m[0, 0] * x + m[0, 1] * y + m[0, 2] * z + m[0, 3]) / depth, 0.0), size - 1.001)
            v = min(max((m[1, 0] * x + m[1, 1] * y + m[1, 2] * z + m[1, 3]) / depth, 0.0), size - 1.001)
            column, row, depth = int(u), int(v), depth - texel
            u, v = u - column, v - row
            upper = (depths[lamp, row, column] > depth) * (1 - u) + (depths[lamp, row, column + 1] > depth) * u
            lower = (depths[lamp, row + 1, column] > depth) * (1 - u) + (depths[lamp, row + 1, column + 1] > depth) * u
            out[i] += facing * (upper * (1 - v) + lower * v)


class Lamps:
    """Distant lamps in a cone about an axis, whose many hard shadows add up to one soft one."""

    def __init__(self, mesh: Mesh, axis: np.ndarray, spread: float, count: int, size: int) -> None:
        low, high = mesh.vertices.min(0), mesh.vertices.max(0)
        centre = (low + high) / 2
        self._texel = float(np.linalg.norm(high - low)) / size
        across = unit(np.cross(axis, (1, 0, 0.1)))
        self._lamps = np.zeros((count, 4, 4))
        self._depths = np.full((count, size, size), np.inf, np.float32)
        unused = np.empty((size, size), np.int32)
        for index in range(count):
            tilt, turn = spread * np.sqrt((index + 0.5) / count), index * _GOLDEN_ANGLE
            aside = np.cos(turn) * across + np.sin(turn) * np.cross(axis, across)
            direction = np.cos(tilt) * axis + np.sin(tilt) * aside
            view = View.looking(centre + _LAMP_DISTANCE * direction, centre, (size, size), _LAMP_DISTANCE / self._texel)
            self._lamps[index, :3], self._lamps[index, 3, :3] = view.projection(), direction
            rasterise(to_homogeneous(mesh.vertices, view.projection()), mesh.triangles, self._depths[index], unused)

    def shine(self, surface: Surface) -> np.ndarray:
        """The lamps' mean light (rows, columns) on a surface."""
        out = np.zeros(surface.position.shape[:2], np.float32)
        position, normal = surface.position.reshape(-1, 3), surface.normal.reshape(-1, 3)
        _lamp_light(position, normal, self._lamps, self._depths, self._texel, out.ravel())
        return out / len(self._lamps)


@kernel
def _capsule_shadows(
    position: np.ndarray, normal: np.ndarray, capsules: np.ndarray, light: np.ndarray, out: np.ndarray
) -> None:
    """Dim out (2, N), the key and the fill at position and normal (3, N), by capsules (C, 7): ends and radius."""
    zero, half, one = np.float32(0), np.float32(0.5), np.float32(1)
    softness, tiny = np.float32(0.11), np.float32(1e-3)
    lx, ly, lz = light[0], light[1], light[2]
    for c in range(len(capsules)):
        ax, ay, az, radius = capsules[c, 0], capsules[c, 1], capsules[c, 2], capsules[c, 6]
        dx, dy, dz = capsules[c, 3] - ax, capsules[c, 4] - ay, capsules[c, 5] - az
        length2, along = dx * dx + dy * dy + dz * dz + tiny, dx * lx + dy * ly + dz * lz
        area = radius * (radius + half * np.sqrt(length2))
        for i in range(out.shape[1]):
            px, py, pz = position[0, i] - ax, position[1, i] - ay, position[2, i] - az
            on_axis, on_ray = px * dx + py * dy + pz * dz, px * lx + py * ly + pz * lz
            # How closely the ray to the light passes the capsule, against a penumbra that widens along the ray.
            s = min(max((on_axis - along * on_ray) / (length2 - along * along + one), zero), one)
            t = max(s * along - on_ray, zero)
            gx, gy, gz = px + t * lx - s * dx, py + t * ly - s * dy, pz + t * lz - s * dz
            blur = softness * t + one
            clear = min(max(half + half * (np.sqrt(gx * gx + gy * gy + gz * gz) - radius) / blur, zero), one)
            out[0, i] *= clear * clear * (np.float32(3) - clear - clear)
            # The share of the surroundings that the capsule hides.
            s = min(max(on_axis / length2, zero), one)
            gx, gy, gz = s * dx - px, s * dy - py, s * dz - pz
            gap2 = gx * gx + gy * gy + gz * gz + tiny
            facing = max(gx * normal[0, i] + gy * normal[1, i] + gz * normal[2, i], zero) / np.sqrt(gap2)
            out[1, i] *= one - facing * area / (gap2 + area + area * half)


def body_shadows(position: np.ndarray, normal: np.ndarray, capsules: np.ndarray, light: Light) -> np.ndarray:
    """The share (2, ...) of the key and of the fill that reaches points (..., 3) past the capsules."""
    points, normals = (np.ascontiguousarray(array.reshape(-1, 3).T) for array in (position, normal))
    out = np.ones((2, points.shape[1]), np.float32)
    _capsule_shadows(points, normals, capsules.astype(np.float32), light.direction.astype(np.float32), out)
    return out.reshape(2, *position.shape[:-1])
