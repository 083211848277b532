"""One person's frames in true time: which of them follow on, and differences and averages along them."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

# Nothing is bridged or carried across a longer gap.
# It is half a second, and a little more so that the rounding of times does not matter.
LONGEST_GAP = 0.501
_SHORTEST_STEP = 1 / 2000


@dataclass(frozen=True, eq=False)
class Clock:
    seconds: np.ndarray  # (N,) rising

    @classmethod
    def of(cls, seconds: np.ndarray, stills: bool = False) -> "Clock":
        """Stills lie too far apart to affect each other."""
        steps = np.full(len(seconds) - 1, np.inf) if stills else np.diff(seconds)
        steps = np.where(steps > LONGEST_GAP, 100.0, np.maximum(steps, _SHORTEST_STEP))
        return cls(np.concatenate([[0], np.cumsum(steps)]))

    def __len__(self) -> int:
        return len(self.seconds)

    def __getitem__(self, rows: slice) -> "Clock":
        return Clock(self.seconds[rows])

    @cached_property
    def steps(self) -> np.ndarray:
        return np.diff(self.seconds)

    @cached_property
    def linked(self) -> np.ndarray:
        """(N - 1,): whether each frame leads on to the next."""
        return self.steps < 2 * LONGEST_GAP

    @cached_property
    def stretch(self) -> np.ndarray:
        """(N,): the number of each frame's run of linked frames."""
        return np.concatenate([[0], np.cumsum(~self.linked)])

    @cached_property
    def spans(self) -> np.ndarray:
        """(N,): the seconds for which each frame stands, at most the longest gap."""
        around = np.concatenate([[np.inf], self.steps, [np.inf]])
        return np.minimum(np.minimum(around[:-1], around[1:]), LONGEST_GAP)

    @cached_property
    def curvature(self) -> np.ndarray:
        """(N, 3): the weights of a frame and its two neighbours in its acceleration; zeros at a run's ends."""
        weights = np.zeros((len(self), 3))
        before, after = self.steps[:-1], self.steps[1:]
        inner = np.stack([1 / before, -1 / before - 1 / after, 1 / after], 1) * (2 / (before + after))[:, None]
        weights[1:-1] = inner * (self.linked[:-1] & self.linked[1:])[:, None]
        return weights

    def acceleration(self, values: np.ndarray) -> np.ndarray:
        """Of values (N, L, D)."""
        result = np.zeros_like(values)
        before, now, after = self.curvature[1:-1].T[..., None, None]
        result[1:-1] = before * values[:-2] + now * values[1:-1] + after * values[2:]
        return result

    def velocity(self, values: np.ndarray) -> np.ndarray:
        """Of values (N, L, D), towards the next frame; a run's last frame keeps the one before."""
        result = np.zeros_like(values)
        result[:-1] = np.diff(values, axis=0) * (self.linked / self.steps)[:, None, None]
        ends = np.flatnonzero(np.append(~self.linked[1:], True) & self.linked) if len(self) > 1 else np.empty(0, int)
        result[ends + 1] = result[ends]
        return result

    def average(self, values: np.ndarray, reach: float) -> np.ndarray:
        """The mean of values (N, ...) within `reach` seconds either way, leaving out NaN; NaN if all are."""
        low = np.searchsorted(self.seconds, self.seconds - reach)
        high = np.searchsorted(self.seconds, self.seconds + reach, "right")
        known = np.isfinite(values)

        def window_sums(terms: np.ndarray) -> np.ndarray:
            sums = np.zeros((len(self) + 1, *values.shape[1:]))
            np.cumsum(terms, 0, out=sums[1:])
            return sums[high] - sums[low]

        counts = window_sums(known)
        return window_sums(np.where(known, values, 0)) / np.where(counts > 0, counts, np.nan)

    def pieces(self, length: int, margin: float) -> list[tuple[slice, slice]]:
        """Rows to solve together, with `margin` seconds of context, and the part of those rows to keep."""
        pieces = []
        count = -(-len(self) // length)
        edges = np.linspace(0, len(self), count + 1).astype(int)
        for start, stop in zip(edges[:-1].tolist(), edges[1:].tolist(), strict=True):
            low = max(int(np.searchsorted(self.seconds, self.seconds[start] - margin)), start - length)
            high = min(int(np.searchsorted(self.seconds, self.seconds[stop - 1] + margin, "right")), stop + length)
            pieces.append((slice(low, high), slice(start - low, stop - low)))
        return pieces
