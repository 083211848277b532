"""Write RGB frames as a video that any player shows."""

from collections.abc import Iterable, Sequence
from fractions import Fraction
from itertools import chain
from pathlib import Path
from typing import cast

import av
import numpy as np
from av.video.stream import VideoStream

from poseviewer.support.errors import InputError
from poseviewer.support.files import StrPath, atomic_output

_CODECS = {".mp4": "libx264", ".m4v": "libx264", ".mov": "libx264", ".mkv": "libx264", ".webm": "libvpx-vp9"}
WRITABLE_SUFFIXES = tuple(_CODECS)
_TICKS_PER_SECOND = 90_000
_BT709 = 1


def check_video_suffix(path: StrPath) -> None:
    if Path(path).suffix.lower() not in _CODECS:
        raise InputError(f"a video's name must end in one of {', '.join(_CODECS)}", path)


def write_video(
    path: StrPath,
    frames: Iterable[np.ndarray],
    fps: float,
    *,
    timestamps: Sequence[float] | np.ndarray | None = None,
    pixel_aspect: float = 1.0,
    crf: int = 18,
    preset: str = "veryfast",
    keyframe_interval: int = 60,
) -> None:
    """Write `uint8` frames of one size, whole or not at all. A lower `crf` is better and larger.

    `timestamps`, in seconds, keep a variable rate. Players need even sizes, so an odd one gains a row or column.
    """
    check_video_suffix(path)
    pictures = iter(frames)
    first = next(pictures, None)
    if first is None:
        raise InputError("there are no frames to write", path)
    height, width = first.shape[:2]
    codec = _CODECS[Path(path).suffix.lower()]
    speed = {"preset": preset} if codec == "libx264" else {"b": "0", "cpu-used": "5"}
    with atomic_output(path) as draft, av.open(str(draft.absolute()), "w") as container:
        rate = Fraction(fps).limit_denominator(1001)
        options = {"crf": str(crf), "g": str(keyframe_interval), **speed}
        stream = cast(VideoStream, container.add_stream(codec, rate, options))
        stream.width, stream.height, stream.pix_fmt = width + width % 2, height + height % 2, "yuv420p"
        if codec != "libx264":
            # VP9 cannot record a pixel aspect, so the picture is stretched.
            stream.width, pixel_aspect = 2 * round(stream.width * pixel_aspect / 2), 1.0
        encoder = stream.codec_context
        encoder.time_base = tick = 1 / rate if timestamps is None else Fraction(1, _TICKS_PER_SECOND)
        encoder.sample_aspect_ratio = Fraction(pixel_aspect).limit_denominator(1000)
        encoder.colorspace = encoder.color_primaries = encoder.color_trc = _BT709
        encoder.thread_type = "AUTO"
        for number, picture in enumerate(chain([first], pictures)):
            if picture.shape != first.shape:
                raise InputError(f"frame {number} differs in size from the first, and a video has one size", path)
            even = np.pad(picture, ((0, height % 2), (0, width % 2), (0, 0)), "edge")
            frame = av.VideoFrame.from_ndarray(even, "rgb24")
            frame = frame.reformat(stream.width, format="yuv420p", dst_colorspace="ITU709", dst_color_range="MPEG")
            frame.pts = number if timestamps is None else round((timestamps[number] - timestamps[0]) / float(tick))
            frame.time_base = tick
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
