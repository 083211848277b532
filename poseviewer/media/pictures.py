"""From a decoded frame to upright sRGB."""

from dataclasses import dataclass

import cv2
import numpy as np
from av.video.frame import VideoFrame
from av.video.reformatter import VideoReformatter
from av.video.stream import VideoStream

# The codes of ITU-T H.273.
PQ, HLG = 16, 18
_BT2020 = 9


@dataclass(frozen=True)
class Geometry:
    """The stored size, and the steps that make it upright: swap the axes, then mirror."""

    width: int
    height: int
    transposed: bool
    mirror_x: bool
    mirror_y: bool
    pixel_aspect: float  # after turning

    @classmethod
    def of(cls, frame: VideoFrame, stream: VideoStream) -> "Geometry":
        matrix = frame.side_data.get("DISPLAYMATRIX")
        # The stored point (p, q) is shown at (a p + c q, b p + d q).
        a, b, _, c, d = np.frombuffer(bytes(matrix), np.int32)[:5].tolist() if matrix else (1, 0, 0, 0, 1)
        aspect = float(stream.sample_aspect_ratio or 1)
        if abs(b) > abs(a):
            return cls(frame.width, frame.height, True, c < 0, b < 0, 1 / aspect)
        return cls(frame.width, frame.height, False, a < 0, d < 0, aspect)

    @property
    def upright_size(self) -> tuple[int, int]:
        return (self.height, self.width) if self.transposed else (self.width, self.height)

    def upright(self, picture: np.ndarray) -> np.ndarray:
        if self.transposed:
            picture = cv2.transpose(picture)
        if self.mirror_x or self.mirror_y:
            picture = cv2.flip(picture, -1 if self.mirror_x and self.mirror_y else int(self.mirror_x))
        return np.ascontiguousarray(picture)


class Developer:
    """Converts one video's frames, on one thread at a time. A frame of another size is scaled to the first's."""

    def __init__(self, geometry: Geometry) -> None:
        self._geometry = geometry
        self._reformatter = VideoReformatter()

    def develop(self, frame: VideoFrame) -> np.ndarray:
        hdr = frame.color_trc in (PQ, HLG)
        size = self._geometry.width, self._geometry.height
        converted = self._reformatter.reformat(frame, *size, "rgb48le" if hdr else "rgb24", threads=1)
        # FFmpeg's aligned blocks fragment the heap if they are kept: a gigabyte in a minute of playing 1080p.
        picture = converted.to_ndarray().copy()
        if hdr:
            from poseviewer.media.hdr import tone_map  # numba is slow to import

            picture = tone_map(picture, pq=frame.color_trc == PQ, wide_gamut=frame.color_primaries == _BT2020)
        return self._geometry.upright(picture)
