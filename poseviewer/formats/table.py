"""The one reader of tables, as programs write them and as spreadsheets save them again."""

import csv
import io
import re
import sys
import unicodedata
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import NamedTuple

import numpy as np

from poseviewer.formats.cells import COMMA, MAX_CELL, POINT, Cells, Numbers
from poseviewer.formats.limits import MAX_INDEX
from poseviewer.formats.text import MAX_TABLE_BYTES, read_text
from poseviewer.support.errors import InputError
from poseviewer.support.files import StrPath
from poseviewer.support.parallel import parallel_map

SEPARATORS = ",;\t|"
MAX_TITLE_LINES = 100

_BLOCK_CHARACTERS = 2**21
_CELLS_AT_ONCE = 2**16
# The characters from which the kernel pays, by whether numba has been loaded already.
_COMPILE_FROM = {False: 2**26, True: 2**21}
# Stands for the separator once quotes are resolved.
_UNIT = "\x1f"
_PROTECTED = re.compile(r"'(?='*[=+\-@])")


def column_key(title: str) -> str:
    """A column's title without its letter case and spacing: "X (mm)" is "x_mm"."""
    return "_".join(re.findall(r"[^\W_]+", title.casefold()))


def unprotect(text: str) -> str:
    """Take off the apostrophe that kept a spreadsheet from running the text as a formula."""
    # macOS writes an accent apart from its letter.
    text = unicodedata.normalize("NFC", text)
    return text[1:] if _PROTECTED.match(text) else text


def split_line(line: str, separator: str) -> list[str]:
    try:
        return [
            unprotect(cell.strip()) for cell in next(csv.reader([line], delimiter=separator, skipinitialspace=True))
        ]
    except csv.Error:
        return []


class Names(NamedTuple):
    """A column of text: its different values in order of appearance, and which of them each row holds."""

    values: list[str]
    codes: np.ndarray


# A block's line numbers, numbers and texts.
_Part = tuple[np.ndarray, list[Numbers], list[Names]]


@dataclass
class Rows:
    """The rows that are not blank."""

    path: StrPath
    line: np.ndarray
    numbers: dict[int, np.ndarray]
    names: dict[int, Names]

    def refuse(self, wrong: np.ndarray, cause: str) -> None:
        """Stop at the first row that is `wrong`, if there is one."""
        if wrong.any():
            raise InputError(f"line {self.line[wrong.argmax()]}: {cause}", self.path)

    def indices(self, column: int, title: str) -> np.ndarray:
        values = self.numbers[column]
        whole = (values >= 0) & (values <= MAX_INDEX) & (values == np.floor(values))
        self.refuse(~whole, f"{title} must be a whole number from 0 to {MAX_INDEX}")
        return values.astype(np.int64)


class Table:
    """A file whose header is the first line, under any separator, of which `is_header` approves."""

    def __init__(self, path: StrPath, is_header: Callable[[list[str]], bool], missing: str) -> None:
        self.path = path
        self._text = read_text(path, MAX_TABLE_BYTES)
        self._position = self._lines_read = 0
        for line in islice(self._lines(), MAX_TITLE_LINES):
            if len(line) > _BLOCK_CHARACTERS:
                break
            for self.separator in SEPARATORS:
                self.header = split_line(line, self.separator)
                if is_header([column_key(cell) for cell in self.header]):
                    self.header_line = self._lines_read
                    self.width = len(self.header)
                    return
        raise InputError(missing, path)

    @classmethod
    def with_columns(cls, path: StrPath, required: Sequence[str]) -> "Table":
        closest: list[str] = []

        def is_header(keys: list[str]) -> bool:
            found = [name for name in required if name in keys]
            if len(found) > len(closest):
                closest[:] = found
            return len(found) == len(required)

        try:
            return cls(path, is_header, f"no line is a header with the columns {', '.join(required)}")
        except InputError:
            if len(closest) < 2:
                raise
            absent = ", ".join(name for name in required if name not in closest)
            raise InputError(f"the header lacks the column {absent}; it needs {', '.join(required)}", path) from None

    def columns(self, known: Sequence[str]) -> dict[str, int]:
        """Where those of the `known` columns are that the header has."""
        keys = [column_key(title) for title in self.header]
        for name in known:
            if keys.count(name) > 1:
                raise InputError(f"line {self.header_line}: there are two columns named {name}", self.path)
        return {name: keys.index(name) for name in known if name in keys}

    def next_header(self) -> list[str]:
        """Take one more line as part of the header."""
        for line in self._lines():
            if any(cells := split_line(line, self.separator)):
                self.width = max(self.width, len(cells))
                return cells
        raise InputError("the file ends inside its header", self.path)

    def first_cell(self) -> str:
        """Of the first row below the header that is not blank."""
        place = self._position, self._lines_read
        rows = (split_line(line, self.separator) for line in self._lines())
        cell = next((cells[0] for cells in rows if any(cells)), "")
        self._position, self._lines_read = place
        return cell

    def read(self, numbers: Sequence[int], names: Sequence[int] = ()) -> Rows:
        """The columns at these places, from all lines below the header."""
        text, start, separator = self._text, self._position, self.separator
        if text.find('"', start) >= 0:
            text, start, separator = self._without_quotes(), 0, _UNIT
        spans: list[tuple[int, int, int, int]] = []
        line = self._lines_read + 1
        while start < len(text) or not spans:
            stop = text.find("\n", start + _BLOCK_CHARACTERS) + 1 or len(text)
            count = text.count("\n", start, stop)
            spans.append((start, stop, line, count))
            start, line = stop, line + count
        compiled = len(text) > _COMPILE_FROM["numba" in sys.modules] and self.width < MAX_INDEX and bool(numbers)

        def read_block(span: tuple[int, int, int, int]) -> _Part:
            lines, first_line, count = text[span[0] : span[1]], span[2], span[3]
            if compiled and (part := _regular_block(lines, separator, first_line, count, self.width, numbers, names)):
                return part
            block = _Block(self, lines, separator, first_line)
            return block.line, block.numbers(numbers), [Names(*block.cells([column]).names()) for column in names]

        lines, parts, texts = zip(*parallel_map(read_block, spans), strict=True)
        line_numbers, ends = np.concatenate(lines), np.cumsum([len(block) for block in lines])
        self._settle_marks(lines, parts)
        values = np.empty((len(numbers), len(line_numbers)))

        def gather(block: int) -> None:
            target = values[:, ends[block] - len(lines[block]) : ends[block]]
            np.concatenate([group.values for group in parts[block]], out=target)

        parallel_map(gather, range(len(parts) if numbers else 0))
        joined = {column: _join_names([block[i] for block in texts]) for i, column in enumerate(names)}
        return Rows(self.path, line_numbers, dict(zip(numbers, values, strict=True)), joined)

    def _lines(self) -> Iterator[str]:
        while self._position < len(self._text):
            start = self._position
            self._position = self._text.find("\n", start) + 1 or len(self._text)
            self._lines_read += 1
            if line := self._text[start : self._position].rstrip():
                yield line

    def _without_quotes(self) -> str:
        body = io.StringIO(self._text[self._position :])
        reader = csv.reader(body, delimiter=self.separator, skipinitialspace=True)
        lines: list[str] = []
        try:
            for cells in reader:
                line = _UNIT.join(cells)
                if "\n" in line:
                    if line.count(self.separator) >= self.width - 1 or line.endswith("\n"):
                        raise csv.Error
                    line = line.replace("\n", " ") + "\n" * line.count("\n")
                lines.append(line)
        except csv.Error:
            number = self._lines_read + 1 + sum(line.count("\n") + 1 for line in lines)
            raise InputError(f"line {number}: a quotation mark is opened and not closed", self.path) from None
        return "\n".join(lines) + "\n" * self._text.endswith("\n")

    def _settle_marks(self, lines: Sequence[np.ndarray], parts: Sequence[list[Numbers]]) -> None:
        """Decide from the rest of the file what 1.234 and 1,234 mean, or refuse them."""
        groups = [(line, group) for line, block in zip(lines, parts, strict=True) for group in block]
        decimal = {mark for _, group in groups for mark in group.decimal_marks}
        grouping = {mark for _, group in groups for mark in group.grouping_marks}
        if not decimal:
            decimal = {COMMA if self.separator == ";" else POINT}
        for mark, sign in ((POINT, "."), (COMMA, ",")):
            if mark in decimal and mark not in grouping:
                continue
            for line, group in (pair for pair in groups if pair[1].doubt.size):
                doubtful = group.doubt == mark
                if mark in grouping and mark not in decimal:
                    group.values[doubtful] = np.round(group.values[doubtful] * 1000)
                elif doubtful.any():
                    row = doubtful.any(0).argmax()
                    value = group.values[doubtful[:, row].argmax(), row]
                    raise InputError(
                        f"line {line[row]}: {f'{value:.3f}'.replace('.', sign)} could mean {value:g} or "
                        f"{value * 1000:.0f}; save the file with one decimal mark and no thousands separator",
                        self.path,
                    )


class _Block:
    """Whole lines of a table, cut into cells."""

    def __init__(self, table: Table, text: str, separator: str, first_line: int) -> None:
        self._table = table
        self._has_spaces = any(space in text for space in " \t" if space != separator)
        self._bytes = np.frombuffer(b"\n" + text.removesuffix("\n").encode() + b"\n" + bytes(MAX_CELL + 8), np.uint8)
        self._edges = np.flatnonzero((self._bytes == ord(separator)) | (self._bytes == ord("\n")))
        line_edges = np.flatnonzero(self._bytes[self._edges] == ord("\n"))
        self._first, self._count = line_edges[:-1], np.diff(line_edges)
        self.line = first_line + np.arange(len(self._first))
        sizes = np.diff(self._edges) - 1
        if sizes.max() > MAX_CELL:
            row = np.searchsorted(self._first, sizes.argmax(), "right") - 1
            raise self._error(row, f"a cell is longer than the limit of {MAX_CELL} bytes")
        if self._has_spaces:
            sizes = Cells(self._bytes, self._edges[:-1] + 1, self._edges[1:].copy()).length
        totals, lead = np.add.reduceat(sizes, self._first), self._bytes[self._edges[self._first] + 1]
        is_note = (lead == ord("#")) & ((self._count != table.width) | (totals == sizes[self._first]))
        filled = (totals > 0) & ~is_note
        self._check_widths(sizes, filled, cut_short=filled[-1] and not text.endswith("\n"))
        # The header comes again where files were joined.
        header = separator.join(table.header).casefold()
        for row in np.flatnonzero(filled & (lead | 32 == header.encode()[0] | 32) & (self._count == table.width)):
            start, stop = self._edges[[self._first[row], self._first[row] + table.width]]
            filled[row] = self._bytes[start + 1 : stop].tobytes().decode().casefold() != header
        self._first, self._count, self.line = self._first[filled], self._count[filled], self.line[filled]

    def _check_widths(self, sizes: np.ndarray, filled: np.ndarray, cut_short: bool) -> None:
        width = self._table.width
        if cut_short and self._count[-1] < min(width, self._count[-2:].max()):
            raise self._error(-1, "the file is cut off in the middle of this line")
        if self._count.max() > width:
            before = np.append(0, np.cumsum(sizes))
            spills = before[self._first + self._count] > before[self._first + np.minimum(self._count, width)]
            spills &= filled
            if spills.any():
                row = int(spills.argmax())
                hint = "; with decimal commas, separate cells by semicolons" if self._table.separator == "," else ""
                raise self._error(row, f"there are {self._count[row]} cells under a header of {width}{hint}")

    def cells(self, columns: Sequence[int]) -> Cells:
        """All rows of the first column, then of the next. A short row ends in blank cells."""
        place = np.array(columns)[:, None]
        if self._count.min(initial=MAX_INDEX) > place.max():
            edge = (self._first + place).ravel()
            return Cells(self._bytes, self._edges[edge] + 1, self._edges[1:][edge], self._has_spaces)
        edge = (self._first + np.minimum(place, self._count - 1)).ravel()
        stop = self._edges[edge + 1]
        start = np.where((place < self._count).ravel(), self._edges[edge] + 1, stop)
        return Cells(self._bytes, start, stop, self._has_spaces)

    def numbers(self, columns: Sequence[int]) -> list[Numbers]:
        """Groups of (columns, rows), each small enough to stay in the processor's cache."""
        rows = len(self.line)
        step = max(_CELLS_AT_ONCE // max(rows, 1), 1)
        groups = []
        for some in (columns[i : i + step] for i in range(0, len(columns), step)):
            cells = self.cells(some)
            group = cells.numbers()
            group.values, group.doubt = group.values.reshape(len(some), rows), group.doubt.reshape(len(some), rows)
            if np.isinf(group.values).any():
                row, column = np.argwhere(np.isinf(group.values.T))[0]
                found = cells.text(column * rows + row)[:40]
                raise self._error(row, f"{found!r} in column {some[column] + 1} is not a number")
            groups.append(group)
        return groups

    def _error(self, row: int | np.integer, cause: str) -> InputError:
        return InputError(f"line {self.line[row]}: {cause}", self._table.path)


def _regular_block(
    text: str, separator: str, first_line: int, count: int, width: int, numbers: Sequence[int], names: Sequence[int]
) -> _Part | None:
    from poseviewer.formats import table_kernel

    uses = np.zeros(width, np.int64)
    uses[list(numbers)], uses[list(names)] = np.arange(len(numbers)) + 1, -np.arange(len(names)) - 1
    if not text.endswith("\n") or np.count_nonzero(uses) < len(numbers) + len(names):
        return None
    data = text.encode()
    values, codes = np.empty((len(numbers), count)), np.empty((len(names), count), np.int32)
    spans = np.zeros((len(names), table_kernel.MOST_NAMES, 2), np.int64)
    outcome = table_kernel.scan_lines(np.frombuffer(data, np.uint8), ord(separator), uses, values, codes, spans)
    if outcome == table_kernel.IRREGULAR:
        return None
    marks = {POINT} if outcome == table_kernel.CERTAIN_POINT else set()
    found = (places[: column.max() + 1].tolist() for places, column in zip(spans, codes, strict=True))
    texts = [[data[start:stop].decode().strip() for start, stop in places] for places in found]
    group = Numbers(values, np.empty(0, np.uint8), marks, set())
    return first_line + np.arange(count), [group], list(map(Names, texts, codes))


def _join_names(blocks: Sequence[Names]) -> Names:
    index: dict[str, int] = {}
    codes = [
        np.array([index.setdefault(unprotect(value), len(index)) for value in block.values], np.int32)[block.codes]
        for block in blocks
    ]
    return Names(list(index), np.concatenate(codes))
