"""Regression trees on byte descriptors, whose splits weigh several features at once.

One feature alone says little about a limb. A weighted sum of a few, fitted by matching pursuit to whatever about the
targets they predict best, gives far stronger trees at almost the same cost.

A node is a row of int32: `TERMS` terms (feature << 16 | weight as int16), a threshold, and its left child, whose
sibling is the next row. A leaf has ~(its number) in place of a child.
"""

import numpy as np

from poseviewer.features.dense import LINE
from poseviewer.support.kernels import inline_kernel, kernel

TERMS = 6
_THRESHOLD, _CHILD = TERMS, TERMS + 1
_LINES_TRIED = 4
_MOST_TRIED = 3000  # rows from which a split is chosen
_BINS = 16


def grow_tree(
    descriptors: np.ndarray,
    targets: np.ndarray,
    min_leaf: int,
    min_variance: float,
    random: np.random.Generator,
) -> tuple[np.ndarray, np.ndarray]:
    """The nodes of a tree for descriptors (N, lines * LINE) uint8 and targets (N, D) int8, and each row's leaf (N,)."""
    count = len(descriptors)
    nodes = np.zeros((2 * (count // min_leaf) + 1, TERMS + 2), np.int32)
    lines = np.arange(descriptors.shape[1] // LINE, dtype=np.int32)
    choices = random.permuted(np.tile(lines, (997, 1)), axis=1)[:, :_LINES_TRIED].copy()
    leaf = np.empty(count, np.int32)
    used = _grow(descriptors, targets, choices, min_leaf, float(min_variance), nodes, leaf)
    return nodes[:used].copy(), leaf


def join_trees(trees: list[np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
    """One table of nodes with leaves numbered throughout, and each tree's root."""
    nodes = np.concatenate(trees)
    roots = np.cumsum([0, *map(len, trees)], dtype=np.int32)
    first_leaf = 0
    for start, stop in zip(roots, roots[1:], strict=False):  # noqa: RUF007
        child = nodes[start:stop, _CHILD]
        child += np.where(child < 0, -first_leaf, start).astype(np.int32)
        first_leaf += (stop - start + 1) // 2
    return nodes, roots[:-1]


def check_trees(nodes: np.ndarray, roots: np.ndarray, features: int, leaves: int) -> None:
    """Kernels check no index, so stored trees are checked before they are used."""
    child = nodes[:, _CHILD]
    inner = child >= 0
    sound = (
        nodes.shape[1] == TERMS + 2
        and nodes.dtype == roots.dtype == np.int32
        and 0 <= roots.min() <= roots.max() < len(nodes)
        and (child[inner] > np.flatnonzero(inner)).all()
        and -leaves <= child.min() <= child.max() < len(nodes) - 1
        and 0 <= nodes[:, :TERMS].min() <= nodes[:, :TERMS].max() < features << 16
    )
    if not sound:
        raise ValueError("its trees are malformed")


@inline_kernel
def _score(nodes: np.ndarray, node: int | np.uint32, descriptors: np.ndarray, row: int | np.uint32) -> int:
    total = 0
    for t in range(TERMS):
        term = nodes[np.uint32(node), t]
        total += int(np.int32(np.int16(term)) * np.int32(descriptors[np.uint32(row), np.uint32(term >> 16)]))
    return total


@kernel
def find_leaves(nodes: np.ndarray, roots: np.ndarray, descriptors: np.ndarray) -> np.ndarray:
    """The leaf (N, trees) that each descriptor (N, D) reaches from each root."""
    count, block = len(descriptors), 128
    leaves = np.empty((count, len(roots)), np.int32)
    rows, at = np.empty(block, np.int32), np.empty(block, np.int32)
    for first in range(0, count, block):
        for tree in range(len(roots)):
            active = min(block, count - first)
            for i in range(active):
                rows[i], at[i] = first + i, roots[tree]
            # Level by level and without branches, so that the processor waits for many nodes at once.
            while active:
                kept = 0
                for i in range(active):
                    row, node = np.uint32(rows[i]), np.uint32(at[i])
                    child = nodes[node, _CHILD]
                    leaves[row, tree] = ~child
                    rows[np.uint32(kept)] = row
                    at[np.uint32(kept)] = child + (_score(nodes, node, descriptors, row) > nodes[node, _THRESHOLD])
                    kept += child >= 0
                active = kept
    return leaves


@kernel
def _grow(
    descriptors: np.ndarray,
    targets: np.ndarray,
    choices: np.ndarray,
    min_leaf: int,
    min_variance: float,
    nodes: np.ndarray,
    leaf: np.ndarray,
) -> int:
    """Split depth first, each node trying the lines of one row of choices (C, lines). Returns the number of nodes."""
    order, spare = np.empty(len(leaf), np.int32), np.empty(len(leaf), np.int32)
    for row in range(len(leaf)):
        order[row] = row
    x = np.empty((_MOST_TRIED, choices.shape[1] * LINE), np.float32)
    y = np.empty((_MOST_TRIED, targets.shape[1]), np.float32)
    pending = np.zeros((len(nodes) + 1, 3), np.int64)  # node, start, stop
    pending[0, 2] = len(leaf)
    waiting, used, leaves = 1, 1, 0
    while waiting:
        waiting -= 1
        node, start, stop = pending[waiting, 0], pending[waiting, 1], pending[waiting, 2]
        count, left = stop - start, 0
        if count >= 2 * min_leaf:
            tried = min(count, 160 + count // 10, _MOST_TRIED)
            for i in range(tried):
                spare[i] = order[start + i * count // tried]
            if _load_targets(targets, spare[:tried], y) * count > min_variance:
                lines = choices[node % len(choices)]
                _load_lines(descriptors, spare[:tried], lines, x)
                _fit_terms(x[:tried], y[:tried], lines, nodes[node])
                _fit_threshold(descriptors, spare[:tried], y, max(min_leaf * tried // count, tried // 8), nodes, node)
                left = _partition(descriptors, nodes, node, order[start:stop], spare)
        if min(left, count - left) >= min_leaf:
            nodes[node, _CHILD] = used
            for side in range(2):
                pending[waiting, 0] = used + side
                pending[waiting, 1] = start + left if side else start
                pending[waiting, 2] = stop if side else start + left
                waiting += 1
            used += 2
        else:
            nodes[node] = 0
            nodes[node, _CHILD] = ~leaves
            for i in range(start, stop):
                leaf[order[i]] = leaves
            leaves += 1
    return used


@kernel
def _load_targets(targets: np.ndarray, rows: np.ndarray, y: np.ndarray) -> float:
    """Copy the rows' targets to the top of y, less their mean. Returns their whole variance."""
    mean = np.zeros(y.shape[1], np.float32)
    for i in range(len(rows)):
        source = targets[rows[i]]
        for d in range(len(mean)):
            y[i, d] = source[d]
            mean[d] += y[i, d]
    total = np.float32(0)
    share = np.float32(1 / len(rows))
    for i in range(len(rows)):
        for d in range(len(mean)):
            y[i, d] -= mean[d] * share
            total += y[i, d] * y[i, d]
    return float(total / len(rows))


@kernel
def _load_lines(descriptors: np.ndarray, rows: np.ndarray, lines: np.ndarray, x: np.ndarray) -> None:
    """Copy those lines of those rows to the top of x (M, lines * LINE)."""
    for i in range(len(rows)):
        for k in range(len(lines)):
            source, first, to = descriptors[rows[i]], np.uint64(lines[k] * LINE), np.uint64(k * LINE)
            for f in range(LINE):
                x[i, to + np.uint64(f)] = source[first + np.uint64(f)]


@kernel
def _times(matrix: np.ndarray, vector: np.ndarray, out: np.ndarray) -> None:
    """out (M,) = matrix (M, D) @ vector (D,), with the vector scaled to unit length."""
    square = np.float32(1e-12)
    for d in range(len(vector)):
        square += vector[d] * vector[d]
    for i in range(len(out)):
        total = np.float32(0)
        for d in range(len(vector)):
            total += matrix[i, d] * vector[d]
        out[i] = total / np.sqrt(square)


@kernel
def _weigh_rows(weights: np.ndarray, matrix: np.ndarray, out: np.ndarray) -> None:
    """out (D,) = weights (M,) @ matrix (M, D), four rows at a time to spare loads and stores."""
    out[:] = 0
    whole = len(weights) // 4 * 4
    for i in range(0, whole, 4):
        a, b, c, d = weights[i], weights[i + 1], weights[i + 2], weights[i + 3]
        first, second, third, fourth = matrix[i], matrix[i + 1], matrix[i + 2], matrix[i + 3]
        for f in range(len(out)):
            out[f] += a * first[f] + b * second[f] + c * third[f] + d * fourth[f]
    for i in range(whole, len(weights)):
        for f in range(len(out)):
            out[f] += weights[i] * matrix[i, f]


@kernel
def _fit_terms(x: np.ndarray, y: np.ndarray, lines: np.ndarray, node: np.ndarray) -> None:
    """Give the node the sum of `TERMS` columns of x (M, F) that best predicts some direction of centred y (M, D)."""
    count, width = x.shape
    mean, scale, link = np.zeros(width, np.float32), np.zeros(width, np.float32), np.empty(width, np.float32)
    for i in range(count):
        for f in range(width):
            mean[f] += x[i, f]
            scale[f] += x[i, f] * x[i, f]
    for f in range(width):
        mean[f] /= np.float32(count)
        # The ridge keeps features that hardly vary from being given huge weights.
        scale[f] = np.float32(1) / (scale[f] - np.float32(count) * (mean[f] * mean[f] - np.float32(30)))
    direction, wanted = np.empty(y.shape[1], np.float32), np.empty(count, np.float32)
    found, rest = np.zeros(count, np.float32), np.empty(count, np.float32)
    weights = np.empty(TERMS, np.float32)
    _times(y, y[(lines[0] * 31 + lines[1] * 7 + lines[2]) % count], wanted)
    largest = np.float32(1e-12)
    for t in range(TERMS):
        if t % 2 == 0:
            _weigh_rows(found if t else wanted, y, direction)
            _times(y, direction, wanted)
        for i in range(count):
            rest[i] = wanted[i] - found[i]
        _weigh_rows(rest, x, link)
        best, most = 0, np.float32(-1)
        for f in range(width):
            gain = link[f] * link[f] * scale[f]
            if gain > most:
                best, most = f, gain
        weights[t] = link[best] * scale[best]
        largest = max(largest, abs(weights[t]))
        node[t] = (lines[best // LINE] * LINE + best % LINE) << 16
        for i in range(count):
            found[i] += weights[t] * (x[i, best] - mean[best])
    for t in range(TERMS):
        node[t] |= np.int32(np.rint(63 * weights[t] / largest)) & 0xFFFF


@kernel
def _fit_threshold(
    descriptors: np.ndarray, rows: np.ndarray, y: np.ndarray, fewest: int, nodes: np.ndarray, node: int
) -> None:
    """Give the node the threshold that takes most variance out of the rows' centred targets y and leaves `fewest`."""
    scores = np.empty(len(rows), np.int64)
    low, high = 1 << 30, -(1 << 30)
    for i in range(len(rows)):
        scores[i] = _score(nodes, node, descriptors, rows[i])
        low, high = min(low, scores[i]), max(high, scores[i])
    step = (high - low) // _BINS + 1
    sums, counts = np.zeros((_BINS + 1, y.shape[1]), np.float32), np.zeros(_BINS, np.int64)
    for i in range(len(rows)):
        own = np.uint32(scores[i] - low) // np.uint32(step)
        counts[own] += 1
        for d in range(y.shape[1]):
            sums[own, d] += y[i, d]
    left, most = 0, -1.0
    for slot in range(_BINS - 1):
        left += counts[slot]
        square = np.float32(0)
        for d in range(y.shape[1]):
            sums[_BINS, d] += sums[slot, d]
            square += sums[_BINS, d] * sums[_BINS, d]
        smaller = min(left, len(rows) - left)
        # Where no threshold leaves enough on both sides, the most even one is taken.
        gain = square / (left * (len(rows) - left)) if smaller >= max(fewest, 1) else smaller / len(rows) - 1
        if gain > most:
            most, nodes[node, _THRESHOLD] = gain, low + (slot + 1) * step - 1


@kernel
def _partition(descriptors: np.ndarray, nodes: np.ndarray, node: int, rows: np.ndarray, spare: np.ndarray) -> int:
    """Put the rows that go left first, each side in its old order. Returns their number."""
    left, right = 0, 0
    for i in range(len(rows)):
        spare[i] = _score(nodes, node, descriptors, rows[i]) > nodes[node, _THRESHOLD]
    for i in range(len(rows)):
        row, goes_right = rows[i], spare[i]
        rows[left], spare[right] = row, row
        left += 1 - goes_right
        right += goes_right
    for i in range(right):
        rows[left + i] = spare[i]
    return left
