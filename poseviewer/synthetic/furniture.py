"""Things that stand or hang against a wall, which is the plane z = 0. Each is centred on x = 0 and faces +z."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike

from poseviewer.synthetic.meshes import Patch, blob, block, loft, rounded, sheet, turn_about
from poseviewer.synthetic.textures import artwork, filled, landscape, mottled, paint_ellipse, wood

_OAK, _WHITE, _STEEL = (176, 132, 88), (238, 236, 230), (52, 54, 60)

# Given the random source and the room's palette (colours, 3).
Furniture = Callable[[Generator, np.ndarray], Iterator[Patch]]


def _round(rows: Sequence[tuple[float, float]], texture: ArrayLike, rounds: int = 1) -> Patch:
    """A turned shape from rows of (y, radius)."""
    return loft(rounded([(y, radius, radius, 0) for y, radius in rows], rounds), texture, 14)


def _legs(width: float, depth: float, height: float, rgb: tuple[int, ...]) -> Iterator[Patch]:
    for x in (-width / 2 + 30, width / 2 - 70):
        for z in (60, depth - 70):
            yield block((x, 0, z), (40, height, 40), rgb)


def _books(random: Generator, palette: np.ndarray, left: float, right: float, y: float) -> Iterator[Patch]:
    while left < right - 60:
        if random.random() < 0.1 and left < right - 200:
            vase = [(0, 35), (60, 75), (130, 45), (170, 22), (200, 32)]
            yield _round(vase, random.choice(palette)).moved((left + 100, y, 200))
            left += 200
            continue
        width = random.uniform(28, 58)
        spine = filled((12, 1), (random.choice(palette) if random.random() < 0.8 else _WHITE) * np.ones(3))
        spine *= random.uniform(0.7, 1.1)
        spine[random.integers(2, 5)] = spine[9] = (226, 214, 180)
        yield block((left, y, 40), (width - 3, random.uniform(190, 290), random.uniform(220, 260)), spine)
        left += width + 130 * (random.random() < 0.06)


def bookcase(random: Generator, palette: np.ndarray) -> Iterator[Patch]:
    boards = wood(random, _OAK)
    for x in (-600, 570):
        yield block((x, 0, 0), (30, 2090, 330), boards)
    for y in range(60, 2100, 400):
        yield block((-570, y, 0), (1140, 30, 325), boards)
        if y < 2000:
            yield from _books(random, palette, -560, 560, y + 30)


def sofa(random: Generator, palette: np.ndarray) -> Iterator[Patch]:
    cloth = mottled(random, palette[0])
    yield from _legs(1900, 850, 140, _OAK)
    yield blob((0, 230, 450), (960, 100, 420), cloth, 0.85, 24)
    for side in (-1, 1):
        yield blob((side * 920, 380, 450), (100, 250, 430), cloth, 0.7, 24)
        yield blob((side * 410, 390, 510), (410, 85, 380), cloth, 0.7, 24)
        yield blob((side * 410, 620, 170), (420, 250, 120), cloth, 0.65, 24)
        cushion = blob((0, 0, 0), (200, 190, 75), mottled(random, palette[1 + (side > 0)]), 0.5, 20)
        yield cushion.moved((side * 600, 640, 370), turn_about(1, -side * 0.35) @ turn_about(0, -0.35))


def plant(random: Generator, palette: np.ndarray, size: float = 1.0) -> Iterator[Patch]:
    pot = [(0, 120), (340, 180), (350, 180), (350, 160), (320, 150), (320, 0)]
    place = np.array([0, 0, 420 * size])
    yield _round([(y * size, radius * size) for y, radius in pot], random.choice(palette) * 0.4 + 130, 0).moved(place)
    yield _round([(300 * size, 14 * size), (1400 * size, 6 * size)], (84, 70, 46), 0).moved(place)
    for index, y in enumerate(np.linspace(480, 1400, 34)):
        green = np.multiply((66, 122, 64), random.uniform(0.7, 1.25))
        leaf = blob((0, 190 * size, 0), np.multiply((75, 170, 7), size), green, 0, 8)
        tilt = turn_about(1, 2.4 * index) @ turn_about(0, random.uniform(0.7, 1.5) - 0.6 * (y > 1300))
        yield leaf.moved((0, y * size, place[2]), tilt)


def pictures(random: Generator, palette: np.ndarray) -> Iterator[Patch]:
    for x, y, width, height in ((-800, 1330, 520, 680), (-200, 1250, 600, 840), (480, 1450, 380, 460)):
        yield block((x, y, 0), (width, height, 30), _STEEL)
        yield sheet((x + 18, y + 18, 32), (width - 36, 0, 0), (0, height - 36, 0), artwork(random, palette))


def window(random: Generator, palette: np.ndarray) -> Iterator[Patch]:
    yield sheet((-750, 950, 8), (1500, 0, 0), (0, 1500, 0), landscape(random))
    for x in (-780, -275, 235, 740):
        yield block((x, 950, 0), (40, 1500, 36), _WHITE)
    for y, depth in ((910, 130), (1950, 34), (2440, 40)):
        yield block((-790, y, 0), (1580, 40, depth), _WHITE)
    for x in range(-560, 560, 70):
        yield block((x, 180, 30), (48, 560, 70), _WHITE)
    curtain = mottled(random, palette[2] * 0.4 + 135, 0.015)
    for x in (*range(-1080, -780, 75), *range(855, 1100, 75)):
        yield _round([(120, 48), (2600, 40)], curtain, 0).moved((x, 0, 90))
    yield block((-1180, 2590, 70), (2360, 26, 26), _STEEL)


def desk(random: Generator, palette: np.ndarray) -> Iterator[Patch]:
    yield from _legs(1400, 680, 720, _STEEL)
    yield block((-700, 720, 20), (1400, 35, 680), wood(random, _OAK))
    yield block((-40, 755, 160), (80, 200, 30), _STEEL)
    yield block((-320, 880, 190), (640, 380, 25), _STEEL)
    yield sheet((-305, 895, 217), (610, 0, 0), (0, 350, 0), artwork(random, palette) * 0.75)
    yield block((-220, 755, 420), (440, 16, 140), _WHITE)
    yield _round([(755, 40), (855, 44), (855, 0)], palette[1], 0).moved((450, 0, 440))
    for level in range(4):
        yield block((-640 + random.uniform(0, 30), 755 + 34 * level, 250), (220, 32, 290), random.choice(palette))
    yield blob((100, 470, 780), (230, 40, 220), palette[3], 0.5)
    yield blob((100, 760, 1000), (215, 170, 30), palette[3], 0.5)
    yield from (leg.moved((100, 0, 540)) for leg in _legs(440, 480, 450, _OAK))
    yield block((70, 450, 965), (60, 250, 20), _STEEL)
    yield block((-600, 1620, 0), (1200, 28, 290), wood(random, _OAK))
    yield from _books(random, palette, -560, 400, 1648)


def sideboard(random: Generator, palette: np.ndarray) -> Iterator[Patch]:
    yield from _legs(1200, 420, 160, _STEEL)
    yield block((-600, 160, 10), (1200, 640, 410), wood(random, _OAK))
    for x in (-580, 10):
        for y in (180, 385, 590):
            yield block((x, y, 420), (570, 190, 14), _WHITE)
            yield block((x + 215, y + 110, 434), (140, 16, 16), _STEEL)
    yield from _books(random, palette, -540, 50, 800)
    yield from (patch.moved((360, 800, 80)) for patch in plant(random, palette, 0.36))
    dial = filled((64, 64), _WHITE)
    for hour in np.arange(12) * np.pi / 6:
        paint_ellipse(dial, 0.5 + 0.38 * np.array([np.sin(hour), np.cos(hour)]), (0.03, 0.03), _STEEL)
    dial[13:34, 31:33] = dial[31:34, 31:46] = _STEEL
    yield block((-190, 1760, 0), (380, 380, 36), wood(random, _OAK))
    yield sheet((-170, 1780, 38), (340, 0, 0), (0, 340, 0), dial)


def floor_lamp(random: Generator, palette: np.ndarray) -> Iterator[Patch]:
    yield _round([(0, 150), (25, 150), (30, 12), (1500, 12)], _STEEL, 0).moved((0, 0, 300))
    yield _round([(1420, 220), (1740, 140), (1740, 0)], (255, 238, 200), 0).moved((0, 0, 300))


def crates(random: Generator, palette: np.ndarray) -> Iterator[Patch]:
    y = 0.0
    for width in (620, 500, 380):
        card = mottled(random, np.multiply((196, 156, 108), random.uniform(0.88, 1.05)), 0.015)
        card[:16, 21:27], card[28:40, 5:19], card[31:38:3, 7:17] = (216, 190, 140), _WHITE, _STEEL
        height = width * random.uniform(0.55, 0.7)
        crate = block((-width / 2, y, -220), (width, height, 440), card)
        yield crate.moved((0, 0, 340), turn_about(1, random.uniform(-0.3, 0.3)))
        y += height


def ball(random: Generator, palette: np.ndarray) -> Iterator[Patch]:
    rubber = filled((48, 1), palette[1])
    rubber[4::5] *= 0.88
    yield blob((0, 300, 480), 300, rubber, 0, 28)


def door(random: Generator, palette: np.ndarray) -> Iterator[Patch]:
    yield block((-510, 0, 0), (1020, 2130, 26), _WHITE)
    yield block((-430, 0, 0), (860, 2050, 36), palette[3])
    for y, height in ((160, 700), (1020, 880)):
        yield block((-300, y, 0), (600, height, 48), palette[3] * 0.9)
    yield block((290, 980, 36), (120, 22, 50), (200, 190, 160))


# Each with the width of wall that it takes.
CATALOGUE: dict[Furniture, float] = {
    bookcase: 1250, sofa: 2100, plant: 700, pictures: 1750, window: 2400, desk: 1500, sideboard: 1250, floor_lamp: 500,
    crates: 750, ball: 650, door: 1100,
}  # fmt: skip
