"""The one writer of tables. It builds whole columns of characters at a time."""

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from poseviewer.formats.table import Names
from poseviewer.support.errors import InputError
from poseviewer.support.files import StrPath, atomic_output
from poseviewer.support.parallel import parallel_stream

_CELLS_AT_ONCE = 2**18
_FORMULA = re.compile(r"\s*'*[=+\-@]")
_NEEDS_QUOTES = re.compile(r'[,;\t"\r\n]|^#')


class Decimals(NamedTuple):
    """One column (N,) or several (N, k), rounded to `places`. NaN is written as a blank cell."""

    values: np.ndarray
    places: int = 0


Column = Decimals | Names


def text_cell(text: str) -> str:
    """Text that a spreadsheet shows as it is, and never runs as a formula."""
    if _FORMULA.match(text):
        text = "'" + text
    return '"' + text.replace('"', '""') + '"' if _NEEDS_QUOTES.search(text) else text


def header_line(titles: Iterable[str]) -> str:
    return ",".join(map(text_cell, titles)) + "\n"


def write_table(path: StrPath, header: str, columns: Sequence[Column], separator: str = ",") -> None:
    """Write `header` as it is, and then the rows."""
    write_table_parts(path, header, [columns], separator)


def write_table_parts(path: StrPath, header: str, parts: Iterable[Sequence[Column]], separator: str = ",") -> None:
    """As `write_table`, for rows that are made a part at a time so that they need not all be in memory."""

    def pieces() -> Iterable[tuple[Sequence[Column], slice]]:
        for columns in parts:
            arrays = [column.codes if isinstance(column, Names) else column.values for column in columns]
            step = max(_CELLS_AT_ONCE // sum(int(np.prod(array.shape[1:])) for array in arrays), 1)
            yield from ((columns, slice(start, start + step)) for start in range(0, len(arrays[0]), step))

    with atomic_output(path) as draft, draft.open("wb") as file:
        file.write(header.encode())
        file.writelines(parallel_stream(lambda piece: _lines(*piece, ord(separator)), pieces()))


def _lines(columns: Sequence[Column], rows: slice, separator: int) -> bytes:
    """Every cell gets the width of its column's longest, padded with zeros that are then taken out."""
    cells = [
        _name_cells(Names(column.values, column.codes[rows]), separator)
        if isinstance(column, Names)
        else _number_cells(column.values[rows], column.places, separator)
        for column in columns
    ]
    characters = np.concatenate(cells, axis=1)
    characters[:, -1] = ord("\n")
    return characters.tobytes().translate(None, b"\0")


def _name_cells(names: Names, separator: int) -> np.ndarray:
    used, codes = (range(len(names.values)), names.codes)
    if len(names.values) > len(codes):
        used, codes = codes.tolist(), np.arange(len(codes))
    texts = np.array([text_cell(names.values[code]).encode() for code in used], bytes)
    characters = np.full((len(texts), texts.itemsize + 1), separator, np.uint8)
    characters[:, :-1] = texts.view(np.uint8).reshape(len(texts), -1)
    return characters.take(codes, axis=0)


def _number_cells(values: np.ndarray, places: int, separator: int) -> np.ndarray:
    scaled = np.rint(values.ravel() * 10.0**places)
    present = np.isfinite(scaled)
    size = np.where(present, np.abs(scaled), 0)
    largest = size.max()
    if largest >= 1e18:
        raise InputError(f"the value {largest / 10**places:g} is too large to be written")
    rest: np.ndarray = size.astype(np.uint32 if largest < 2**32 else np.uint64)
    characters = [np.full(len(rest), separator, np.uint8)]
    shown = np.zeros(len(rest), bool)
    for place in range(max(len(str(int(largest))), places + 1)):
        higher = rest // 10
        digit = (rest - higher * 10).astype(np.uint8)
        if place == places and places:
            characters.append(shown * np.uint8(ord(".")))
        # Zeros are left off the end of the fraction and the start of the whole part.
        shown = shown | (digit > 0) if place < places else present if place == places else rest > 0
        characters.append((digit + np.uint8(ord("0"))) * shown)
        rest = higher
    characters.append(((scaled < 0) & present) * np.uint8(ord("-")))
    return np.stack(characters[::-1], axis=1).reshape(len(values), -1)
