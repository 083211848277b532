"""Furnished and lit rooms, centred on the origin."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from poseviewer.body.kinematics import unit
from poseviewer.synthetic.furniture import CATALOGUE, Furniture
from poseviewer.synthetic.lighting import Lamps, Light
from poseviewer.synthetic.meshes import Mesh, Patch, block, sheet, turn_about
from poseviewer.synthetic.textures import carpet, colour, courses, mottled

_HEIGHT = 4200.0
_TILE = 2400.0


@dataclass(frozen=True, eq=False)
class Plan:
    """A square room. Wall 0 is at -z, and the others follow anticlockwise seen from above."""

    size: float
    floor: np.ndarray
    walls: Sequence[np.ndarray]
    palette: np.ndarray  # (colours, 3), at least four
    furniture: Sequence[tuple[Furniture, int, float]]  # what, at which wall, and how far to the right of its middle
    rug: tuple[float, float, float, float] | None  # x, z, width and depth
    light: Light

    @classmethod
    def random(cls, random: Generator) -> "Plan":
        size = random.uniform(7500, 10000)

        def covering(rgb: np.ndarray) -> np.ndarray:
            if random.random() < 0.4:
                return mottled(random, rgb, random.uniform(0.005, 0.09), 96)
            counts = ((16, 2), (6, 6), (24, 8), (3, 3))[random.integers(4)]
            return courses(random, rgb, counts, rgb * random.uniform(0.5, 1.15), 192)

        furniture, kinds = [], list(CATALOGUE)
        for wall in range(4):
            left = -size / 2
            while left + CATALOGUE[kind := kinds[random.integers(len(kinds))]] < size / 2:
                furniture.append((kind, wall, left + CATALOGUE[kind] / 2))
                left += CATALOGUE[kind] + random.uniform(-200, 600)
        turn, warmth = random.uniform(0, 2 * np.pi), 1 + random.normal(0, 0.07) * np.array([1, 0, -1])
        direction = unit(np.array([np.sin(turn), random.uniform(0.5, 2), np.cos(turn)]))
        return cls(
            size,
            covering(colour(random, (0.05, 0.5), (0.35, 0.9))),
            [covering(colour(random, (0, 0.38), (0.5, 1))) for _ in range(4)],
            np.array([colour(random) for _ in range(6)]),
            furniture,
            (0, 0, random.uniform(2000, 4500), random.uniform(2000, 4000)) if random.random() < 0.4 else None,
            Light(direction, random.uniform(0.15, 0.85) * warmth, random.uniform(0.45, 0.85) / warmth),
        )


def _patches(plan: Plan, random: Generator) -> Iterator[Patch]:
    size, half = plan.size, plan.size / 2
    yield sheet((-half, 0, half), (size, 0, 0), (0, 0, -size), plan.floor, size / _TILE)
    yield sheet((-half, _HEIGHT, -half), (size, 0, 0), (0, 0, size), (240, 240, 236))
    if plan.rug:
        x, z, width, depth = plan.rug
        yield block((x - width / 2, 0, z - depth / 2), (width, 4, depth), carpet(random, plan.palette))
    for wall, covering in enumerate(plan.walls):
        patches = [
            sheet((-half, 0, 0), (size, 0, 0), (0, _HEIGHT, 0), covering, (size / _TILE, _HEIGHT / _TILE)),
            block((-half, 0, 0), (size, 110, 18), (238, 236, 230)),
        ]
        for kind, _, x in (item for item in plan.furniture if item[1] == wall):
            patches += [patch.moved((x, 0, 0)) for patch in kind(random, plan.palette)]
        turn = turn_about(1, wall * np.pi / 2)
        yield from (patch.moved(turn @ (0, 0, -half), turn) for patch in patches)


class Room:
    """A plan, built. A `fine` room has smoother shadows, and takes some seconds to light."""

    def __init__(self, plan: Plan, random: Generator, fine: bool = False) -> None:
        self.size, self.light = plan.size, plan.light
        self.mesh = Mesh.of(list(_patches(plan, random)))
        keys, fills, resolution = (16, 48, 900) if fine else (1, 4, 320)
        self.key_lamps = Lamps(self.mesh, plan.light.direction, 0.14, keys, resolution)
        self.fill_lamps = Lamps(self.mesh, np.array([0.0, 1, 0]), 1.45, fills, resolution * 2 // 3)
