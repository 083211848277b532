"""The two solvers behind everything that uses time: banded least squares, and the cheapest path."""

import numpy as np

from poseviewer.support.kernels import inline_kernel, kernel


@inline_kernel
def _dot(a: np.ndarray, b: np.ndarray) -> float:
    total = 0.0
    for i in range(len(a)):
        total += a[i] * b[i]
    return total


@kernel
def solve_banded(band: np.ndarray, values: np.ndarray) -> None:
    """Solve a positive definite system in place, by Cholesky's method, overwriting both arguments.

    band: (n, width + 1), where row i holds columns i - width to i. Zeros at the start of a row cost nothing.
    values: (n,), the right-hand side and then the solution.
    """
    count, width = len(band), band.shape[1] - 1
    first = np.empty(count, np.int64)
    for i in range(count):
        row, start = band[i], max(width - i, 0)
        while start < width and row[start] == 0:
            start += 1
        first[i] = start
        for at in range(start, width):
            above, shift = band[i - width + at], width - at
            low = max(start, first[i - shift] - shift)
            row[at] = (row[at] - _dot(row[low:at], above[low + shift : width])) * above[width]
        # The diagonal is kept inverted. Rounding must not take a tiny pivot below zero.
        row[width] = 1 / np.sqrt(max(row[width] - _dot(row[start:width], row[start:width]), 1e-13 * row[width]))
        values[i] = (values[i] - _dot(row[start:width], values[i - width + start : i])) * row[width]
    for i in range(count - 1, -1, -1):
        values[i] *= band[i, width]
        solved = values[i]
        for at in range(first[i], width):
            values[i - width + at] -= band[i, at] * solved


def cheapest_paths(costs: np.ndarray, steps: np.ndarray) -> np.ndarray:
    """The state (N, P) of each of P independent paths, by Viterbi's method.

    costs: (N, P, S) of each state. steps: (N - 1, P, S, S) of moving from one frame's state to the next's.
    """
    states = np.empty(costs.shape[:2], np.int64)
    _viterbi(np.array(costs, float, order="C"), np.ascontiguousarray(steps, np.float32), states)
    return states


@kernel
def _viterbi(totals: np.ndarray, steps: np.ndarray, states: np.ndarray) -> None:
    """Turn the costs (N, P, S) into those of the best way onwards, then walk forwards to fill states (N, P)."""
    frames, paths, count = totals.shape
    for path in range(paths):
        for t in range(frames - 2, -1, -1):
            for state in range(count):
                best = np.inf
                for following in range(count):
                    best = min(best, steps[t, path, state, following] + totals[t + 1, path, following])
                totals[t, path, state] += best
        for t in range(frames):
            best, chosen = np.inf, 0
            for state in range(count):
                total = totals[t, path, state] + (steps[t - 1, path, states[t - 1, path], state] if t else 0.0)
                if total < best:
                    best, chosen = total, state
            states[t, path] = chosen
