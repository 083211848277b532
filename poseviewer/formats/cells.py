"""The cells of a table as numbers or names, a whole column at a time.

This is NumPy, so that converting a file of usual size does not wait for numba to load.
"""

import math
import re
from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

# Bytes. A block of text is padded by as many, so that a window from any cell stays inside it.
MAX_CELL = 1024
POINT, COMMA = 1, 2

_LONGEST_PLAIN_NUMBER = 24
_POWERS_OF_TEN = 10.0 ** np.arange(_LONGEST_PLAIN_NUMBER + 1)
_MISSING = {"", "nan", "-nan", "na", "n/a", "#n/a", "null", "none", "-"}
_PLAIN = re.compile(r"[+-]?(\d+[.,]?\d*|[.,]\d+)(e[+-]?\d+)?")
_DOUBTFUL = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}")
_GROUPED = re.compile(r"[+-]?[1-9]\d{0,2}([.,\s'’])\d{3}(\1\d{3})*((?!\1)[.,]\d+)?")


@dataclass
class Numbers:
    """1.234 and 1,234 may be a fraction or a thousand. They are read as fractions, and noted in `doubt`."""

    values: np.ndarray  # NaN where the cell is blank, infinite where it is no number
    doubt: np.ndarray  # POINT or COMMA where the cell's mark could part thousands; empty if none can
    decimal_marks: set[int]  # the marks that some cell certainly uses for fractions
    grouping_marks: set[int]  # and for thousands


class Cells:
    """Stretches of a padded block of UTF-8 text, without the spaces around them."""

    def __init__(self, block: np.ndarray, start: np.ndarray, stop: np.ndarray, has_spaces: bool = True) -> None:
        self.block, self.start, self.stop = block, start, stop
        for edge, offset, step in ((start, 0, 1), (stop, -1, -1)) if has_spaces else ():
            cells = np.flatnonzero((block[edge + offset] <= ord(" ")) & (start < stop))
            while len(cells):
                edge[cells] += step
                cells = cells[(block[edge[cells] + offset] <= ord(" ")) & (start[cells] < stop[cells])]
        self.length = stop - start

    def text(self, cell: int) -> str:
        return self.block[self.start[cell] : self.stop[cell]].tobytes().decode().strip()

    def names(self) -> tuple[list[str], np.ndarray]:
        """The different texts in order of appearance, and which of them each cell holds."""
        words = sliding_window_view(self.block, 8).view("<u8")[:, 0]
        masks = np.array([2 ** (8 * size) - 1 for size in range(9)], np.uint64)
        key = np.zeros(len(self.start), np.uint64)
        for offset in range(0, self.length.max(initial=0), 8):
            key ^= words[self.start + offset] & masks[np.clip(self.length - offset, 0, 8)]
            key *= np.uint64(0x9E3779B97F4A7C15)
            key ^= key >> np.uint64(29)
        different = np.sort(key)
        different = different[np.append(True, different[1:] != different[:-1])[: len(key)]]
        codes = np.searchsorted(different, key)
        first = np.full(len(different), len(key))
        np.minimum.at(first, codes, np.arange(len(key)))
        order = np.argsort(first)
        return [self.text(cell) for cell in first[order]], np.argsort(order).astype(np.int32)[codes]

    def numbers(self) -> Numbers:
        numbers, plain = self._plain_numbers()
        unusual = np.flatnonzero(~plain)
        if len(unusual):
            texts, codes = Cells(self.block, self.start[unusual], self.stop[unusual], has_spaces=False).names()
            parsed = np.array([_unusual_number(text, numbers) for text in texts])[codes]
            numbers.values[unusual], numbers.doubt[unusual] = parsed.T
        return numbers

    def _plain_numbers(self) -> tuple[Numbers, np.ndarray]:
        """Read the cells that are blank, or digits with at most a minus and one mark, and say which those are."""
        count = len(self.start)
        length = np.minimum(self.length, _LONGEST_PLAIN_NUMBER + 1).astype(np.uint8)
        width = min(int(length.max(initial=1)), _LONGEST_PLAIN_NUMBER)
        characters = sliding_window_view(self.block, width)[self.start].T.copy()
        characters *= np.arange(width, dtype=np.uint8)[:, None] < length
        values: np.ndarray = np.zeros(count, np.uint32 if width <= 9 else np.float64)
        digits, decimals, points, commas = np.zeros((4, count), np.uint8)
        for character in characters:
            digit = character - np.uint8(ord("0"))
            is_digit = (digit < 10).view(np.uint8)
            values *= is_digit * np.uint8(9) + np.uint8(1)
            values += digit * is_digit
            digits += is_digit
            decimals += is_digit & (points | commas)
            points += (character == ord(".")).view(np.uint8)
            commas += (character == ord(",")).view(np.uint8)
        negative = characters[0] == ord("-")
        plain = (digits + points + commas + negative == length) & (points + commas <= 1) & (digits > 0)
        fractions = values / _POWERS_OF_TEN[decimals]
        fractions *= 1 - 2 * negative.view(np.int8)
        fractions[length == 0] = np.nan
        mark = (points * np.uint8(POINT) + commas * np.uint8(COMMA)) * plain
        doubtful = (decimals == 3) & (digits <= 6) & (values >= 1000)
        certain = mark * ~doubtful
        marks = {kind for kind in (POINT, COMMA) if (certain == kind).any()}
        return Numbers(fractions, mark * doubtful, marks, set()), plain | (length == 0)


def _unusual_number(text: str, seen: Numbers) -> tuple[float, int]:
    """A cell's value and doubt. What it shows about the file's marks is added to `seen`."""
    text = text.lower().replace("−", "-")
    if text in _MISSING:
        return math.nan, 0
    if text.endswith("%"):
        value, doubt = _unusual_number(text.rstrip("%").strip(), seen)
        return value / 100, doubt
    marks = {".": POINT, ",": COMMA}
    if _DOUBTFUL.fullmatch(text):
        return float(text.replace(",", ".")), marks[text[-4]]
    if grouped := _GROUPED.fullmatch(text):
        seen.grouping_marks.add(marks.get(grouped[1], 0))
        text = text.replace(grouped[1], "")
    if not _PLAIN.fullmatch(text):
        return math.inf, 0
    seen.decimal_marks.update(kind for mark, kind in marks.items() if mark in text)
    return float(text.replace(",", ".")), 0
