"""Painted materials: float32 pictures (rows, columns, 3), RGB from 0 to 255."""

import colorsys

import cv2
import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike

PATTERNS = ("plain", "stripes", "plaid", "print", "panels", "speckle")


def colour(
    random: Generator, saturation: tuple[float, float] = (0.1, 0.75), value: tuple[float, float] = (0.2, 0.95)
) -> np.ndarray:
    return 255 * np.array(colorsys.hsv_to_rgb(random.random(), random.uniform(*saturation), random.uniform(*value)))


def grain(random: Generator, shape: tuple[int, int], cells: tuple[int, int]) -> np.ndarray:
    """Smooth noise (rows, columns, 1) of about unit spread, with `cells` bumps down and across."""
    return cv2.resize(random.standard_normal(cells, np.float32), shape[::-1], interpolation=cv2.INTER_CUBIC)[..., None]


def filled(shape: tuple[int, int], rgb: ArrayLike) -> np.ndarray:
    return np.full((*shape, 3), rgb, np.float32)


def mottled(random: Generator, rgb: ArrayLike, strength: float = 0.03, size: int = 48) -> np.ndarray:
    shape = (size, size)
    return filled(shape, rgb) * (1 + strength * (grain(random, shape, (5, 5)) / 2 + grain(random, shape, shape)))


def paint_ellipse(image: np.ndarray, centre: ArrayLike, radii: ArrayLike, rgb: ArrayLike, opacity: float = 1) -> None:
    """Paint in place, with a soft edge. The centre and the radii are shares of the width and the height."""
    (x, y), (x_radius, y_radius) = np.array([centre, radii]) * image.shape[1::-1]
    top, left = max(int(y - y_radius - 1), 0), max(int(x - x_radius - 1), 0)
    part = image[top : int(y + y_radius + 2), left : int(x + x_radius + 2)]
    rows, columns = np.ogrid[top : top + len(part), left : left + part.shape[1]]
    inside = 1 - np.hypot((columns + 0.5 - x) / x_radius, (rows + 0.5 - y) / y_radius)
    part += (rgb - part) * (opacity * np.clip(inside * min(x_radius, y_radius) + 0.5, 0, 1))[..., None]


def fabric(random: Generator, pattern: str, main: ArrayLike, accent: ArrayLike, length_mm: float) -> np.ndarray:
    """Cloth for a tube of the given length, with folds, weave and side seams."""
    shape = (96, 96)
    image = filled(shape, main)
    down, around = np.ogrid[0:length_mm:96j, 0:1:96j]
    share = np.zeros(shape)
    if pattern == "stripes":
        share += np.clip(3 * np.sin(down / random.uniform(9, 20)) - 0.7, 0, 1)
    elif pattern == "plaid":
        share += 0.45 * (np.sin(down / 15) > 0.2) + 0.45 * (np.sin(around * 2 * np.pi * 9) > 0.2)
    elif pattern == "panels":
        share += np.abs(np.abs(around - 0.5) - 0.25) < random.uniform(0.02, 0.07)
    elif pattern == "speckle":
        share += np.clip(2 * grain(random, shape, (16, 16))[..., 0] - 1, 0, 1)
    image += (accent - image) * share[..., None]
    folds = np.abs(grain(random, shape, (max(int(length_mm / 45), 3), 7))) - 0.7
    seams = np.abs(np.abs(around[..., None] - 0.5) - 0.25) < 0.006
    return image * (1 + 0.06 * folds + 0.022 * grain(random, shape, shape) - 0.12 * seams)


def wood(random: Generator, rgb: ArrayLike, shape: tuple[int, int] = (48, 48)) -> np.ndarray:
    return filled(shape, rgb) * (1 + 0.035 * grain(random, shape, (shape[0] // 2, max(shape[1] // 40, 3))))


def courses(random: Generator, rgb: ArrayLike, counts: tuple[int, int], joint: ArrayLike, size: int) -> np.ndarray:
    """Planks, bricks or tiles: `counts` rows and columns of pieces, each of its own shade, in staggered rows."""
    rows, columns = counts
    down, across = np.ogrid[0:size, 0:size]
    row, within_row = np.divmod(down * rows, size)
    stagger = (np.arange(rows) % 2 / 2 + random.uniform(0, 0.25, rows)) * size * (rows != columns)
    column, within_column = np.divmod(across * columns + stagger.astype(int)[row], size)
    image = wood(random, rgb, (size, size)) * random.normal(1, 0.045, (rows, columns, 1))[row, column % columns]
    image[(within_row < rows) | (within_column < columns)] = joint
    return image.astype(np.float32)


def artwork(random: Generator, palette: np.ndarray, shape: tuple[int, int] = (96, 96)) -> np.ndarray:
    """An abstract print of discs and bars."""
    image = filled(shape, (236, 230, 218))
    for index in range(7):
        rgb = palette[random.integers(len(palette))]
        if index % 2:
            top, left = (random.uniform(0.08, 0.6, 2) * shape).astype(int)
            height, width = (random.uniform(0.06, 0.34, 2) * shape).astype(int)
            image[top : top + height, left : left + width] = rgb
        else:
            paint_ellipse(image, random.uniform(0.28, 0.72, 2), np.full(2, random.uniform(0.08, 0.24)), rgb, 0.9)
    return image


def landscape(random: Generator, shape: tuple[int, int] = (128, 160)) -> np.ndarray:
    """Sky, clouds and wooded hills."""
    down = np.linspace(0, 1, shape[0])[:, None, None]
    image = filled(shape, (150, 198, 245)) + down * (140, 80, 10)
    image += (255 - image) * np.clip(0.6 * grain(random, shape, (9, 5)), 0, 1)
    for level, rgb in ((0.58, (170, 198, 200)), (0.7, (138, 180, 136)), (0.84, (104, 156, 98))):
        ridge = level + 0.04 * grain(random, (1, shape[1]), (1, 6)) + 0.008 * grain(random, (1, shape[1]), (1, 40))
        leaves = rgb * (1 + 0.07 * level * grain(random, shape, (40, 50)))
        image += (leaves - image) * np.clip((down - ridge) * shape[0], 0, 1)
    return image


def carpet(random: Generator, palette: np.ndarray, size: int = 256) -> np.ndarray:
    """A rug with borders and a field of diamonds."""
    down, across = np.abs(np.mgrid[-1 : 1 : size * 1j, -1 : 1 : size * 1j])
    main, border = palette[random.choice(len(palette), 2, replace=False)] * 0.55 + 80
    image = filled((size, size), main)
    diamonds = np.abs(down * 4 % 1 - 0.5) + np.abs(across * 6 % 1 - 0.5)
    image += (225 - image) * np.clip(0.55 - 9 * np.abs(diamonds - 0.5), 0, 1)[..., None]
    edge = np.minimum(1 - down, (1 - across) * 1.5)
    image[edge < 0.17] = (218, 210, 194)
    image[(edge < 0.13) & (edge > 0.04)] = border
    return image * (1 + 0.03 * grain(random, (size, size), (size, size)))
