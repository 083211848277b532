"""A table of a video's packets, in the order in which they are stored and decoded."""

from array import array
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import av
import numpy as np
from av.container import InputContainer
from av.video.stream import VideoStream

from poseviewer.media.container import open_stream
from poseviewer.media.headers import composition_offsets, is_cut_off

MISSING = np.iinfo(np.int64).min
_COLUMNS = ("pts", "dts", "position", "key", "hidden")
_PACKETS_COMPARED = 48


@dataclass(frozen=True, eq=False)
class Packets:
    pts: np.ndarray  # display times in the stream's time base, or MISSING
    dts: np.ndarray  # decoding times, or MISSING
    position: np.ndarray  # bytes into the file, or MISSING
    key: np.ndarray  # decoding can start here
    hidden: np.ndarray  # decoded for the sake of others, but cut out by an edit list
    cut_off: bool = False

    def __len__(self) -> int:
        return len(self.pts)


def list_packets(path: Path) -> Packets:
    """From the header of an MP4 or MOV file, which is quick at any size; else by reading through the file."""
    container, stream = open_stream(path)
    with container:
        if "mov" in container.format.name and (packets := _from_header(path, container, stream)):
            return packets
    container, stream = open_stream(path)
    with container:
        return _by_reading(path, container, stream)


def packet_row(packet: av.Packet) -> tuple[int, ...]:
    known = (MISSING if value is None else value for value in (packet.pts, packet.dts, packet.pos))
    return (*known, packet.is_keyframe, packet.is_discard)


def _table(rows: np.ndarray, cut_off: bool = False) -> Packets:
    pts, dts, position, key, hidden = rows.T
    return Packets(pts, dts, position, key > 0, hidden > 0, cut_off)


def _from_header(path: Path, container: InputContainer, stream: VideoStream) -> Packets | None:
    """None unless the header lists each sample once, and the first packets prove to be as it says."""
    entries = stream.index_entries
    offsets = composition_offsets(path, stream.index, stream.frames) if len(entries) == stream.frames > 0 else None
    if offsets is None or is_cut_off(path):
        return None
    described = ((e.timestamp, e.timestamp, e.pos, e.is_keyframe, e.is_discard) for e in entries)
    rows: np.ndarray = np.fromiter(described, np.dtype((np.int64, len(_COLUMNS))), len(entries))
    try:
        first = np.array([packet_row(p) for p in islice(container.demux(stream), _PACKETS_COMPARED) if p.size])
    except av.FFmpegError:
        return None
    if not len(first) or len(first) > len(rows) or len(np.unique(rows[:, 2])) < len(rows):
        return None
    rows[:, 0] += offsets
    rows[:, :2] += first[0, :2] - rows[0, :2]
    return _table(rows) if np.array_equal(rows[: len(first)], first) else None


def _by_reading(path: Path, container: InputContainer, stream: VideoStream) -> Packets:
    values = array("q")
    end_seconds, torn = 0.0, False
    # Whatever stops the reading, the table holds the frames up to there, and the lengths below tell of the loss.
    with suppress(av.FFmpegError):
        for packet in container.demux():
            if not packet.size:
                continue
            stamp = packet.dts if packet.pts is None else packet.pts
            if stamp is not None and packet.time_base:
                end_seconds = max(end_seconds, (stamp + (packet.duration or 0)) * float(packet.time_base))
            if packet.stream_index == stream.index:
                values.extend(packet_row(packet))
                torn = packet.is_corrupt
    rows = np.frombuffer(values, np.int64).reshape(-1, len(_COLUMNS))
    if torn:
        rows = rows[:-1]
    if stream.frames:
        short = len(rows) < stream.frames
    else:
        half_frame = 0.5 / float(stream.guessed_rate or 30)
        short = end_seconds + half_frame < (container.duration or 0) / av.time_base
    return _table(rows, torn or (short and is_cut_off(path)))
