"""HDR video (HLG and PQ, from ITU-R BT.2100) in natural colours on an ordinary screen.

Light is measured against HDR's reference white of 203 cd/m². Up to the knee it is shown as it is; what is brighter
is rolled off towards the screen's white, by the same factor in all channels, so hues stay.
"""

from functools import cache

import numpy as np

from poseviewer.support.kernels import kernel

_REFERENCE_WHITE = 203.0
_HLG_PEAK, _HLG_GAMMA = 1000.0, 1.2
_KNEE = 0.6
_STEPS = 4096
_LUMINANCE = np.array([0.2627, 0.6780, 0.0593], np.float32)
_BT2020_TO_BT709 = np.array(
    [[1.6605, -0.5876, -0.0728], [-0.1246, 1.1329, -0.0083], [-0.0182, -0.1006, 1.1187]], np.float32
)


def tone_map(signal: np.ndarray, pq: bool, wide_gamut: bool) -> np.ndarray:
    """`uint16` RGB (rows, columns, 3) in PQ or else HLG, to sRGB `uint8`."""
    picture = np.empty(signal.shape, np.uint8)
    gamut = _BT2020_TO_BT709 if wide_gamut else np.eye(3, dtype=np.float32)
    _map_pixels(np.ascontiguousarray(signal).reshape(-1, 3), *_tables(pq), gamut, picture.reshape(-1, 3))
    return picture


@cache
def _tables(pq: bool) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Over 0 to 1: the light of each signal, the gain at each luminance, and the sRGB code of each light."""
    ramp = np.linspace(0, 1, _STEPS)
    if pq:
        power = ramp ** (1 / 78.84375)
        light = (np.maximum(power - 0.8359375, 0) / (18.8515625 - 18.6875 * power)) ** (1 / 0.1593017578125)
        gain = np.full(_STEPS, 10_000 / _REFERENCE_WHITE)
    else:
        light = np.where(ramp <= 0.5, ramp**2 / 3, (np.exp((ramp - 0.55991073) / 0.17883277) + 0.28466892) / 12)
        gain = _HLG_PEAK / _REFERENCE_WHITE * np.maximum(ramp, 0.5 / _STEPS) ** (_HLG_GAMMA - 1)
    codes = 255 * np.where(ramp <= 0.0031308, 12.92 * ramp, 1.055 * ramp ** (1 / 2.4) - 0.055)
    return light.clip(0, 1).astype(np.float32), gain.astype(np.float32), codes.round().astype(np.uint8)


@kernel
def _map_pixels(
    signal: np.ndarray, light: np.ndarray, gain: np.ndarray, codes: np.ndarray, gamut: np.ndarray, out: np.ndarray
) -> None:
    """`signal` and `out` are (pixels, 3), the tables (_STEPS,) and `gamut` (3, 3)."""
    top, knee, room = np.float32(_STEPS - 1), np.float32(_KNEE), np.float32(1 - _KNEE)
    for pixel in range(len(signal)):
        r, g, b = light[signal[pixel, 0] >> 4], light[signal[pixel, 1] >> 4], light[signal[pixel, 2] >> 4]
        scale = gain[np.uint16(top * (_LUMINANCE[0] * r + _LUMINANCE[1] * g + _LUMINANCE[2] * b))]
        red = gamut[0, 0] * r + gamut[0, 1] * g + gamut[0, 2] * b
        green = gamut[1, 0] * r + gamut[1, 1] * g + gamut[1, 2] * b
        blue = gamut[2, 0] * r + gamut[2, 1] * g + gamut[2, 2] * b
        excess = scale * max(red, green, blue) - knee
        if excess > 0:
            scale *= (knee + room * excess / (excess + room)) / (knee + excess)
        for channel, value in enumerate((red, green, blue)):
            out[pixel, channel] = codes[np.uint16(top * scale * max(value, np.float32(0)) + np.float32(0.5))]
