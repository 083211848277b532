"""The swarm over example poses in vectorised NumPy: the baseline for its speed, and the reference for its kernels."""

import numpy as np

from poseviewer.estimation.swarm import Search
from poseviewer.estimation.swarm_evidence import TABLE_SIZE
from poseviewer.estimation.swarm_kernels import CONSTRICTION, PULL, SHIFT_X, SHIFT_Y, SIZE, STILL, TURN, Target

# So many swarms at a time stay in the processor's cache; more or fewer are slower.
_BLOCK = 64


def score(target: Target, poses: np.ndarray, position: np.ndarray) -> np.ndarray:
    """Poses (S, 15, 3) at the places (S, D, P) to scores (S, P)."""
    (sin_turn, sin_tilt, sin_roll), (cos_turn, cos_tilt, cos_roll) = (
        f(position[:, :3]).transpose(1, 0, 2) for f in (np.sin, np.cos)
    )
    boxed = target.unboxed == 0
    across = np.stack([cos_turn, 0 * cos_turn, sin_turn], 1)
    down = np.stack([sin_tilt * sin_turn, cos_tilt, -sin_tilt * cos_turn], 1)
    x = poses @ (cos_roll[:, None] * across - sin_roll[:, None] * down)
    y = poses @ (sin_roll[:, None] * across + cos_roll[:, None] * down)
    z = poses @ np.stack([-cos_tilt * sin_turn, sin_tilt, cos_tilt * cos_turn], 1)
    left, right, top, bottom = (f(a, 1) for a in (x[:, boxed], y[:, boxed]) for f in (np.min, np.max))
    width, height, shift_x, shift_y = right - left, bottom - top, position[:, SHIFT_X], position[:, SHIFT_Y]
    scale = (target.width + target.height) * (1 + position[:, SIZE]) / (width + height)
    misfit = abs(scale * width - target.width) + abs(scale * height - target.height) + abs(shift_x) + abs(shift_y)
    zoom = target.focal / np.maximum(z + (target.focal / scale)[:, None], 1)
    column, row = (
        (TABLE_SIZE / 2 + zoom * (a + (shift / scale - middle / 2)[:, None])).clip(0, TABLE_SIZE - 1).astype(np.int32)
        for a, shift, middle in ((x, shift_x, left + right), (y, shift_y, top + bottom))
    )
    votes = target.table.take((np.arange(15, dtype=np.int32)[:, None] * TABLE_SIZE + row) * TABLE_SIZE + column).sum(1)
    return votes - target.box_cost * misfit - target.lean_cost * (position[:, 2] ** 2 + position[:, 1] ** 2 / 4)


def run(search: Search, seed: int = 0) -> tuple[np.ndarray, int]:
    """Each swarm's best score, and the number of evaluations. Swarms stop by the same rule as in the kernels."""
    space, settings, random = search.space, search.settings, np.random.default_rng(seed)
    low, high = space.low[:, None], space.high[:, None]
    results, evaluations = np.empty(len(search.swarms.anchor), np.float32), 0

    def short_way(gap: np.ndarray) -> np.ndarray:
        gap[:, TURN] -= np.float32(2 * np.pi) * np.rint(gap[:, TURN] / np.float32(2 * np.pi))
        return gap

    for start in range(0, len(results), _BLOCK):
        which = np.arange(start, min(start + _BLOCK, len(results)))
        first, second, third = random.random((3, len(which), len(low), settings.particles), np.float32)
        position, velocity = (first - second) * np.where(first > second, high, -low), 0.2 * (high - low) * (third - 0.5)
        position[:, TURN] = low[TURN] + (high - low)[TURN] * first[:, TURN]
        own_best, own_score = position.copy(), np.full((len(which), settings.particles), -np.inf, np.float32)
        for _ in range(settings.most_iterations):
            poses = search.swarms.anchor[which, 0]
            scores = score(search.target, space.poses[poses], position) + space.bonus[poses, None]
            evaluations += scores.size
            own_best = np.where((scores > own_score)[:, None], position, own_best)
            own_score = np.maximum(scores, own_score)
            results[which] = own_score.max(1)
            best = own_best[np.arange(len(which)), :, own_score.argmax(1), None]
            own, social = random.random((2, *position.shape), np.float32)
            pull = own * short_way(own_best - position) + social * short_way(best - position)
            velocity = CONSTRICTION * (velocity + PULL * pull)
            position = short_way(position + velocity).clip(low, high)
            going = (abs(velocity) < STILL * (high - low)).all(1).mean(1) < settings.converged_share
            if not going.all():
                which, position, velocity, own_best, own_score = (
                    a[going] for a in (which, position, velocity, own_best, own_score)
                )
            if not len(which):
                break
    return results, evaluations
