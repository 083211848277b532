"""The short way through a large table, for blocks of lines as programs write them. Any other goes the long way."""

import numpy as np

from poseviewer.formats.cells import MAX_CELL
from poseviewer.support.kernels import kernel

IRREGULAR, NO_CERTAIN_POINT, CERTAIN_POINT = 0, 1, 2
# More different texts than this in a column of one block make it irregular.
MOST_NAMES = 256
_SLOTS = 4 * MOST_NAMES
_POWERS_OF_TEN = 10.0 ** np.arange(25)
_END, _MINUS, _POINT, _ZERO, _NOTE = (ord(character) for character in "\n-.0#")


@kernel
def scan_lines(
    text: np.ndarray, separator: int, uses: np.ndarray, values: np.ndarray, codes: np.ndarray, spans: np.ndarray
) -> int:
    """Read `text` (bytes,), whose lines all end in a newline, if each has all its cells and only plain numbers.

    `uses` (columns,) is i + 1 for the numbers that go to `values[i]` (numbers, lines), -i - 1 for the texts that go to
    `codes[i]` (names, lines), and else 0. `spans` (names, MOST_NAMES, 2) gets where each code's text starts and stops.
    """
    keys = np.zeros((len(codes), _SLOTS), np.uint64)
    known = np.full((len(codes), _SLOTS), -1, np.int32)
    counts = np.zeros(len(codes), np.int32)
    at, certain, doubtful = np.uint64(0), False, False
    one = np.uint64(1)
    for line in range(values.shape[1]):
        filled = False
        if text[at] == _NOTE:
            return IRREGULAR
        for column in range(len(uses)):
            start, use = at, uses[column]
            if use > 0:
                negative = text[at] == _MINUS
                at += np.uint64(negative)
                first, whole, decimals = at, np.int64(0), 0
                while np.uint8(text[at] - _ZERO) < 10:
                    whole = whole * 10 + (np.int64(text[at]) - _ZERO)
                    at += one
                digits = np.int64(at - first)
                if text[at] == _POINT:
                    at += one
                    while np.uint8(text[at] - _ZERO) < 10:
                        # Digits past the 18th are past a float's precision too.
                        if digits < 18:
                            whole = whole * 10 + (np.int64(text[at]) - _ZERO)
                            digits, decimals = digits + 1, decimals + 1
                        at += one
                    if decimals == 3 and digits <= 6 and whole >= 1000:
                        doubtful = True
                    else:
                        certain = True
                if digits > 18 or (digits == 0 and at > start):
                    return IRREGULAR
                value = whole / _POWERS_OF_TEN[decimals]
                values[use - 1, line] = np.nan if digits == 0 else -value if negative else value
                filled |= bool(digits > 0)
            else:
                key = np.uint64(0xCBF29CE484222325)
                while text[at] != separator and text[at] != _END:
                    key = (key ^ np.uint64(text[at])) * np.uint64(0x100000001B3)
                    at += one
                if use < 0:
                    name, slot = -use - 1, np.int64(key >> np.uint64(40)) % _SLOTS
                    while known[name, slot] >= 0 and keys[name, slot] != key:
                        slot = (slot + 1) % _SLOTS
                    if known[name, slot] < 0:
                        if counts[name] == MOST_NAMES:
                            return IRREGULAR
                        keys[name, slot], known[name, slot] = key, counts[name]
                        spans[name, counts[name], 0], spans[name, counts[name], 1] = start, at
                        counts[name] += 1
                    codes[name, line] = known[name, slot]
            if at - start > MAX_CELL or text[at] != (separator if column < len(uses) - 1 else _END):
                return IRREGULAR
            at += one
        if not filled:
            return IRREGULAR
    return CERTAIN_POINT if certain else IRREGULAR if doubtful else NO_CERTAIN_POINT
