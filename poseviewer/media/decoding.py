"""Frame-exact decoding: start at a known keyframe and count from there.

Seeking to a time lands on the wrong frame in files with a variable rate, B-frames or edit lists. Here a seek only
has to land somewhere before the keyframe, and every packet carries its own number through the decoder.
"""

from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import chain
from pathlib import Path

import av
import numpy as np
from av.video.frame import VideoFrame

from poseviewer.media.container import open_stream
from poseviewer.media.packets import MISSING, Packets, packet_row
from poseviewer.support.errors import InputError


class Decoder:
    """Gives the decoded frames from any keyframe on, each with the number of its packet as `pts`."""

    def __init__(self, path: Path, packets: Packets, threads: bool = True) -> None:
        self._path, self._packets, self._threads = path, packets, threads
        self.failed = False  # the decoder has refused a packet since the last seek
        self._open()

    def _open(self) -> None:
        self._container, self.stream = open_stream(self._path)
        self.stream.codec_context.thread_type = "AUTO" if self._threads else "SLICE"
        self._unread = True

    def close(self) -> None:
        self._container.close()

    def frames_from(self, key: int, unwanted: Callable[[int], bool] = lambda _: False) -> Iterator[VideoFrame]:
        """Frames in display order. Packets that are `unwanted` may be left out if no other depends on them."""
        packets = self._packets_from(key)
        codec = self.stream.codec_context
        codec.flush_buffers()
        self.failed = False
        for number, packet in zip(range(key, len(self._packets)), packets, strict=False):
            packet.pts = packet.dts = number
            # Only in H.264 does "non-reference" promise that; HEVC's higher temporal layers may use such frames.
            if codec.name == "h264":
                codec.skip_frame = "NONREF" if unwanted(number) else "DEFAULT"
            yield from self._decode(packet)
        yield from self._decode(None)

    def _decode(self, packet: av.Packet | None) -> list[VideoFrame]:
        try:
            return self.stream.codec_context.decode(packet)
        except av.FFmpegError:
            self.failed = True
            return []

    def _demux(self) -> Iterator[av.Packet]:
        self._unread = False
        with suppress(av.FFmpegError):
            yield from (packet for packet in self._container.demux(self.stream) if packet.size)

    def _packets_from(self, key: int) -> Iterator[av.Packet]:
        table = self._packets
        if key and table.position[key] != MISSING:
            # Containers seek by display time, by decoding time or only roughly, so try ever earlier times.
            earlier = np.flatnonzero(table.key[:key])[::-1]
            for stamp in (table.pts[key], table.dts[key], *table.dts[earlier[:2]], *table.pts[earlier[:4]]):
                if stamp != MISSING and (found := self._seek(int(stamp), key)):
                    return found
        if not self._unread:
            self.close()
            self._open()
        packets = self._demux()
        for _ in zip(range(key), packets, strict=False):
            pass
        return packets

    def _seek(self, stamp: int, key: int) -> Iterator[av.Packet] | None:
        """The packets from `key` on, or None if seeking to `stamp` lands after it."""
        table = self._packets
        self._unread = False
        try:
            self._container.seek(stamp, stream=self.stream)
        except av.FFmpegError:
            return None
        # An edit list may play the same bytes twice, and then only the time tells them apart.
        repeated = np.count_nonzero(table.position == table.position[key]) > 1
        packets = self._demux()
        for packet in packets:
            pts, _, position, *_ = packet_row(packet)
            if position == table.position[key] and (pts == table.pts[key] or not repeated):
                return chain([packet], packets)
            if position > table.position[key]:
                break
        return None


class FrameIndex:
    """Which packet is which frame, when it is shown, and where decoding must start to reach it."""

    def __init__(self, path: Path, packets: Packets, decoder: Decoder) -> None:
        keys = np.flatnonzero(packets.key) if packets.key.any() else np.zeros(1, int)
        first = next(decoder.frames_from(int(keys[0])), None) if len(packets) else None
        if first is None or first.pts is None:
            raise InputError("the file is cut off" if packets.cut_off else "none of its frames can be decoded", path)
        self.packets = packets
        self.first_frame = first
        stream = decoder.stream
        # AVI stores no display times. With B-frames, only the decoder then knows the order.
        timed = stream.container.format.name != "avi" and bool((packets.pts != MISSING).all())
        self.counted = not timed and bool(stream.codec_context.has_b_frames)
        stamps = packets.pts if timed else packets.dts
        ticks = stamps if (stamps != MISSING).all() else np.arange(len(packets))
        order_by = _unwrapped(ticks, keys) if timed else np.arange(len(packets))

        # A recording that starts in mid-stream opens with frames that refer to lost ones.
        shown = np.flatnonzero(~packets.hidden & (order_by >= order_by[first.pts if timed else keys[0]]))
        shown = shown[np.argsort(order_by[shown], kind="stable")]
        self.frame_of_packet = np.full(len(packets), -1)
        self.frame_of_packet[shown] = np.arange(len(shown))
        self.keys = keys
        # A frame shown before its keyframe (an open GOP) needs the keyframe before that.
        starts = np.searchsorted(np.maximum.accumulate(order_by[keys]), order_by[shown], "right") - 1
        self.key_of_frame = starts.clip(0)

        step = 1 / float(stream.guessed_rate or stream.average_rate or 30)
        seconds = (order_by if timed else ticks)[shown] * float(stream.time_base or 1)
        self.timestamps = _increasing(seconds if ticks is stamps else np.arange(len(shown)) * step, step)


def _unwrapped(pts: np.ndarray, keys: np.ndarray) -> np.ndarray:
    """Display times that carry on where joined recordings restart their clock."""
    pts = pts.copy()
    for key in keys[1:][np.diff(pts[keys]) <= 0]:
        before = np.sort(pts[:key])
        pts[key:] += before[-1] + int(np.median(np.diff(before)) if key > 1 else 1) - pts[key]
    return pts


def _increasing(seconds: np.ndarray, step: float) -> np.ndarray:
    """Times from zero, with frames that share a time spread out up to the next."""
    fresh = np.flatnonzero(np.diff(np.maximum.accumulate(seconds), prepend=-np.inf) > 0)
    end = seconds[fresh[-1]] + step * (len(seconds) - fresh[-1])
    return np.interp(np.arange(len(seconds)), [*fresh, len(seconds)], [*seconds[fresh], end]) - seconds[0]
