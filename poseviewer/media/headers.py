"""Two facts that FFmpeg reads from a file's header but does not pass on."""

import struct
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

import numpy as np

_MP4_STARTS = (b"ftyp", b"moov", b"mdat", b"wide", b"free")
_MATROSKA_START = b"\x1a\x45\xdf\xa3"


def is_cut_off(path: Path) -> bool:
    """Whether an MP4, MOV, AVI, MKV or WebM file ends before its own header says that it should."""
    size = path.stat().st_size
    with path.open("rb") as file:
        head = file.read(8)
        if head[4:] in _MP4_STARTS:
            ends = {kind: stop for kind, _, stop in _boxes(file, 0, size)}
            return b"moov" not in ends or max(ends[b"moov"], ends.get(b"mdat", 0)) > size
        if head[:4] == b"RIFF":
            end = 0
            while head[:4] == b"RIFF":
                end += 8 + int.from_bytes(head[4:], "little")
                file.seek(end)
                head = file.read(8)
            return end > size
        if head[:4] == _MATROSKA_START:
            file.seek(4)
            file.seek(min(_element_size(file) + file.tell() + 4, size))
            return _element_size(file) + file.tell() > size
    return False


def composition_offsets(path: Path, track: int, samples: int) -> np.ndarray | None:
    """For each sample of an MP4 track, its display time less its decoding time. None if there are not `samples`."""
    with path.open("rb") as file:
        spans = [(0, path.stat().st_size)]
        for name in (b"moov", b"trak", b"mdia", b"minf", b"stbl", b"ctts"):
            if not spans:
                return None
            spans = [(start, stop) for kind, start, stop in _boxes(file, *spans[0]) if kind == name]
            spans = spans[track:] if name == b"trak" else spans
        if not spans:
            return np.zeros(samples, np.int64)
        start, stop = spans[0]
        file.seek(start + 8)
        table = file.read(min(max(stop - start - 8, 0), 8 * samples))
    counts, offsets = np.frombuffer(table, ">i4", len(table) // 8 * 2).reshape(-1, 2).T.astype(np.int64)
    return np.repeat(offsets, counts) if counts.sum() == samples and (counts >= 0).all() else None


def _boxes(file: BinaryIO, start: int, stop: int) -> Iterator[tuple[bytes, int, int]]:
    """The kind of each MP4 box in a span, and where its content starts and stops."""
    while start + 8 <= stop:
        file.seek(start)
        size, kind, long_size = struct.unpack(">I4sQ", file.read(16).ljust(16, b"\0"))
        header, size = (16, long_size) if size == 1 else (8, size or stop - start)
        if size < header:
            return
        yield kind, start + header, start + size
        start += size


def _element_size(file: BinaryIO) -> int:
    """A Matroska number, whose leading zeros give its length. All ones, as live recorders write, counts as 0."""
    first = file.read(1) or b"\x80"
    length = 9 - first[0].bit_length()
    unknown = (1 << 7 * length) - 1
    size = int.from_bytes(first + file.read(length - 1), "big") & unknown
    return 0 if size == unknown else size
