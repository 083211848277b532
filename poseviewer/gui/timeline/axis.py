"""Which frames the timeline shows, and where."""

from dataclasses import dataclass, replace
from itertools import count

import numpy as np

_WIDEST_FRAME = 36
_TICK_SPACING = 64


@dataclass(frozen=True)
class Axis:
    """Frame f covers f to f + 1. `span` frames from `first` fill `width` screen units from `left`."""

    frames: int = 1
    first: float = 0.0
    span: float = 1.0
    left: float = 0.0
    width: float = 1.0

    def x(self, frame: float) -> float:
        return self.left + (frame - self.first) / self.span * self.width

    def position(self, x: float) -> float:
        return self.first + (x - self.left) / self.width * self.span

    def frame(self, x: float) -> int:
        return int(min(max(self.position(x), 0), self.frames - 1))

    def showing(self, first: float, span: float) -> "Axis":
        span = min(max(span, self.width / _WIDEST_FRAME), self.frames)
        return replace(self, first=min(max(first, 0), self.frames - span), span=span)

    def zoomed(self, factor: float, x: float) -> "Axis":
        """The frame at `x` stays there."""
        span = self.showing(0, self.span / factor).span
        return self.showing(self.position(x) - (x - self.left) / self.width * span, span)

    def including(self, frame: int) -> "Axis":
        if self.first < frame + 1 and frame < self.first + self.span:
            return self
        return self.showing(frame - self.span * (0.1 if frame > self.first else 0.9), self.span)

    def columns(self, number: int) -> tuple[np.ndarray, np.ndarray]:
        """The first frame, and the one after the last, under each of so many columns. Every frame is under one."""
        edges = (self.first + np.arange(number + 1) * self.span / number + 1e-6).astype(int)
        return edges[:-1], np.maximum(edges[1:], edges[:-1] + 1)

    def ticks(self) -> range:
        """Round frame numbers with room for their text."""
        steps = (digit * 10**power for power in count() for digit in (1, 2, 5))
        step = next(step for step in steps if step / self.span * self.width >= _TICK_SPACING)
        return range(int(self.first) // step * step, min(int(self.first + self.span) + 1, self.frames), step)
