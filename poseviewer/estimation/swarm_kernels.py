"""The swarm's inner loops. Particles lie along the last axis of every array, so each loop runs on vector lanes.

P is the number of particles in a swarm, S of swarms and D of search dimensions. Bodies are (3, 15, P), not (15, 3, P):
the compiler vectorises a loop only if the rows that it writes stay apart over the whole of the loop around it.
Steps that only `advance` takes are inlined, which spares compiling an entry from Python for each.
"""

from typing import NamedTuple

import numpy as np

from poseviewer.body.kinematics import CHILDREN, PARENTS
from poseviewer.estimation.swarm_evidence import TABLE_SIZE
from poseviewer.support.kernels import inline_kernel, kernel

f32 = np.float32

# The search dimensions. Angles are in radians. Shift (in cells) and size are departures from a fit to the box.
# Priors that join their poses add `ALONG`.
TURN, TILT, ROLL, SHIFT_X, SHIFT_Y, SIZE, ALONG = range(7)
EXAMPLES, SPLINES, GRAPH = range(3)

PULL = f32(2.05)
CONSTRICTION = f32(2 / (2 * PULL - 2 + np.sqrt(4 * PULL**2 - 8 * PULL)))
# A particle has converged when it moves by less than this share of every dimension's range.
STILL = f32(0.02)
NOISE_PERIOD = 2**14

_LANDMARKS = 15
_CIRCLE, _ONE, _HALF = f32(2 * np.pi), f32(1), f32(0.5)


class Space(NamedTuple):
    """What is searched."""

    kind: int
    poses: np.ndarray  # (N, 15, 3) float32
    limbs: np.ndarray  # (N, 42) float32 unit limb directions
    lengths: np.ndarray  # (14,) float32
    bonus: np.ndarray  # (N,) float32, added to the score of each pose
    links: np.ndarray  # int64: the poses of all splines, or the neighbours of all poses, end to end
    link_starts: np.ndarray  # int64: where each spline's or each pose's begin
    low: np.ndarray  # (D,) float32
    high: np.ndarray  # (D,) float32


class Target(NamedTuple):
    """What poses are scored against."""

    table: np.ndarray  # (15 * TABLE_SIZE * TABLE_SIZE,) float32
    focal: np.float32
    width: np.float32
    height: np.float32
    unboxed: np.ndarray  # (15,) float32: 0, or huge to keep a landmark out of the pose's box
    box_cost: np.float32  # for each cell by which a side of the pose's box misses the person's
    lean_cost: np.float32  # for each squared radian of roll; tilt costs a quarter of it


class Swarms(NamedTuple):
    position: np.ndarray  # (S, D, P) float32
    velocity: np.ndarray  # (S, D, P) float32
    own_best: np.ndarray  # (S, D, P) float32
    own_score: np.ndarray  # (S, P) float32
    best: np.ndarray  # (S, D) float32
    best_score: np.ndarray  # (S,) float32
    anchor: np.ndarray  # (S, 2) int64: the swarm's pose, its spline, or the edge that holds its best
    iterations: np.ndarray  # (S,) int64
    converged: np.ndarray  # (S,) bool


@inline_kernel
def _sin_cos(angle: np.float32) -> tuple[np.float32, np.float32]:
    """Good to 1e-4 between -pi and pi. The library's functions would keep the loop from vectorising."""
    h = _HALF * angle
    q = h * h
    sin = h * (_ONE + q * (f32(-1 / 6) + q * (f32(1 / 120) + q * (f32(-1 / 5040) + q * f32(1 / 362880)))))
    cos = _ONE + q * (f32(-1 / 2) + q * (f32(1 / 24) + q * (f32(-1 / 720) + q * f32(1 / 40320))))
    return f32(2) * sin * cos, cos * cos - sin * sin


@inline_kernel
def _short_way(angle: np.float32) -> np.float32:
    return angle - _CIRCLE * np.rint(angle / _CIRCLE)


@inline_kernel
def _clipped(value: np.float32, low: np.float32, high: np.float32) -> np.float32:
    """Written so that even a NaN ends up in range."""
    value = value if value > low else low
    return value if value < high else high


@inline_kernel
def noise_start(swarm: int, iteration: int, draw: int) -> int:
    """Where a draw's random numbers begin in the table. No state is kept, so the order of work does not matter."""
    mixed = ((swarm * 40503 + iteration * 69069 + draw * 7919 + 1) * 1664525) & 0x7FFFFFFF
    return (((mixed ^ (mixed >> 13)) * 1103515245) >> 17) & (NOISE_PERIOD - 1)


@kernel
def locate(space: Space, anchor: np.ndarray, along: np.ndarray, salt: int, ends: np.ndarray, mix: np.ndarray) -> None:
    """Write the two poses (2, P) that each place `along` (P,) lies between, and the fraction (P,) of the way.

    In a graph, 0 to 1 is the anchor edge. Beyond each end a particle is on one of the edges that meet there.
    """
    for p in range(len(along)):
        first, second, fraction = anchor[0], anchor[1], along[p]
        if space.kind == SPLINES:
            start, last = space.link_starts[first], space.link_starts[first + 1] - 1
            place = along[p] * (last - start)
            first, second = space.links[start + int(place)], space.links[min(start + int(place) + 1, last)]
            fraction = place - int(place)
        elif fraction < 0 or fraction > 1:
            first, fraction = (first, -fraction) if fraction < 0 else (second, fraction - 1)
            start = space.link_starts[first]
            second = space.links[start + (p + salt) % (space.link_starts[first + 1] - start)]
        ends[0, p], ends[1, p], mix[p] = first, second, fraction


@kernel
def shape(space: Space, ends: np.ndarray, mix: np.ndarray, body: np.ndarray, scores: np.ndarray) -> None:
    """Write each particle's interpolated landmarks (3, 15, P), and its pose's bonus to scores (P,)."""
    limbs, count = space.limbs, len(mix)
    for p in range(count):
        first, second, t = np.uint32(ends[0, p]), np.uint32(ends[1, p]), mix[p]
        scores[p] = space.bonus[first] + t * (space.bonus[second] - space.bonus[first])
        for limb in range(_LANDMARKS - 1):
            for axis in range(3):
                a = limbs[first, 3 * limb + axis]
                body[axis, np.uint32(CHILDREN[limb]), p] = a + t * (limbs[second, 3 * limb + axis] - a)
    for limb in range(_LANDMARKS - 1):
        parent, child, length = np.uint32(PARENTS[limb]), np.uint32(CHILDREN[limb]), space.lengths[limb]
        for p in range(count):
            x, y, z = body[0, child, p], body[1, child, p], body[2, child, p]
            scale = length / np.sqrt(x * x + y * y + z * z + f32(1e-9))
            x, y, z = body[0, parent, p] + x * scale, body[1, parent, p] + y * scale, body[2, parent, p] + z * scale
            body[0, child, p], body[1, child, p], body[2, child, p] = x, y, z


@kernel
def turn(position: np.ndarray, body: np.ndarray, trig: np.ndarray, turned: np.ndarray) -> None:
    """Write the bodies (3, 15, P), turned, tilted and rolled as `position` (D, P) says. `trig` (6, P) is scratch."""
    count = position.shape[1]
    for d in range(3):
        for p in range(count):
            trig[d, p], trig[3 + d, p] = _sin_cos(position[d, p])
    for j in range(_LANDMARKS):
        for p in range(count):
            x = trig[3 + TURN, p] * body[0, j, p] + trig[TURN, p] * body[2, j, p]
            z = trig[3 + TURN, p] * body[2, j, p] - trig[TURN, p] * body[0, j, p]
            y = trig[3 + TILT, p] * body[1, j, p] - trig[TILT, p] * z
            z = trig[TILT, p] * body[1, j, p] + trig[3 + TILT, p] * z
            x, y = trig[3 + ROLL, p] * x - trig[ROLL, p] * y, trig[ROLL, p] * x + trig[3 + ROLL, p] * y
            turned[0, j, p], turned[1, j, p], turned[2, j, p] = x, y, z


@kernel
def fit_box(target: Target, position: np.ndarray, turned: np.ndarray, shift: np.ndarray, scores: np.ndarray) -> None:
    """Write the shifts that put the bodies (3, 15, P) in the box to shift[:3], and charge scores (P,) for the misfit.

    `shift` is (7, P); its last rows are scratch.
    """
    count, size = position.shape[1], target.width + target.height
    unboxed = target.unboxed
    for axis in range(2):
        for p in range(count):
            low, high = f32(1e9), f32(-1e9)
            for j in range(_LANDMARKS):
                least, most = turned[axis, j, p] + unboxed[j], turned[axis, j, p] - unboxed[j]
                low, high = least if least < low else low, most if most > high else high
            shift[3 + axis, p], shift[5 + axis, p] = low, high
    for p in range(count):
        width, height = shift[5, p] - shift[3, p], shift[6, p] - shift[4, p]
        scale = size * (_ONE + position[SIZE, p]) / (width + height)
        misfit = abs(scale * width - target.width) + abs(scale * height - target.height)
        misfit += abs(position[SHIFT_X, p]) + abs(position[SHIFT_Y, p])
        lean = position[ROLL, p] * position[ROLL, p] + f32(0.25) * position[TILT, p] * position[TILT, p]
        scores[p] -= target.box_cost * misfit + target.lean_cost * lean
        shift[2, p] = _ONE / scale
    for p in range(count):
        shift[0, p] = position[SHIFT_X, p] * shift[2, p] - _HALF * (shift[3, p] + shift[5, p])
        shift[1, p] = position[SHIFT_Y, p] * shift[2, p] - _HALF * (shift[4, p] + shift[6, p])
        shift[2, p] *= target.focal


@inline_kernel
def _add_votes(target: Target, turned: np.ndarray, shift: np.ndarray, cells: np.ndarray, scores: np.ndarray) -> None:
    """Project the shifted bodies (3, 15, P), and add what the table holds there to scores (P,). `cells` is (15, P)."""
    count, table, focal = len(scores), target.table, target.focal
    middle, last = f32(TABLE_SIZE / 2), f32(TABLE_SIZE - 1)
    for j in range(_LANDMARKS):
        for p in range(count):
            depth = turned[2, j, p] + shift[2, p]
            scale = focal / (depth if depth > _ONE else _ONE)
            x = middle + scale * (turned[0, j, p] + shift[0, p])
            y = middle + scale * (turned[1, j, p] + shift[1, p])
            column, row = np.floor(_clipped(x, f32(0), last)), np.floor(_clipped(y, f32(0), last))
            cells[j, p] = np.int32((f32(j * TABLE_SIZE) + row) * f32(TABLE_SIZE) + column)
    for p in range(count):
        total = f32(0)
        for j in range(_LANDMARKS):
            total += table[cells[j, p]]
        scores[p] += total


@inline_kernel
def _scatter(space: Space, swarms: Swarms, s: int, noise: np.ndarray) -> None:
    """Start swarm `s`: turns spread evenly around the circle, and the rest at random."""
    _, dimensions, count = swarms.position.shape
    for d in range(dimensions):
        low, span = space.low[d], space.high[d] - space.low[d]
        a, b, c = noise_start(s, 0, 3 * d), noise_start(s, 0, 3 * d + 1), noise_start(s, 0, 3 * d + 2)
        for p in range(count):
            first, second = noise[np.uint32(a + p)], noise[np.uint32(b + p)]
            evenly = low + span * ((f32(p) + first) / f32(count) if d == TURN else first)
            # Good fits have little lean, shift or change of size.
            near_zero = (first - second) * (low + span if first > second else -low)
            swarms.position[s, d, p] = swarms.own_best[s, d, p] = evenly if d == TURN or d == ALONG else near_zero  # noqa: SIM109
        for p in range(count):
            swarms.velocity[s, d, p] = f32(0.2) * span * (noise[np.uint32(c + p)] - _HALF)
    for p in range(count):
        swarms.own_score[s, p] = -np.inf


@inline_kernel
def _remember(swarms: Swarms, s: int, scores: np.ndarray) -> int:
    """Keep each particle's best place and the swarm's. Returns the particle that improved on the swarm's, or -1."""
    position, own_best, own_score = swarms.position[s], swarms.own_best[s], swarms.own_score[s]
    dimensions, count = position.shape
    for d in range(dimensions):
        for p in range(count):
            # A product, not a choice: the compiler would turn that into masked stores, which are slow.
            own_best[d, p] += f32(scores[p] > own_score[p]) * (position[d, p] - own_best[d, p])
    for p in range(count):
        own_score[p] = np.fmax(scores[p], own_score[p])
    leader, top = -1, swarms.best_score[s]
    for p in range(count):
        if scores[p] > top:
            leader, top = p, scores[p]
    if leader >= 0:
        swarms.best_score[s] = top
        for d in range(dimensions):
            swarms.best[s, d] = position[d, leader]
    return leader


@inline_kernel
def _walk(swarms: Swarms, s: int, beyond: int) -> None:
    """The best place is on an edge that leads to pose `beyond`: make that the anchor, and measure from it."""
    forwards = swarms.best[s, ALONG] > 1
    kept = swarms.anchor[s, 1 if forwards else 0]
    swarms.anchor[s, 0], swarms.anchor[s, 1] = (kept, beyond) if forwards else (beyond, kept)
    step = -_ONE if forwards else _ONE
    swarms.best[s, ALONG] += step
    for p in range(swarms.position.shape[2]):
        swarms.position[s, ALONG, p] += step
        swarms.own_best[s, ALONG, p] += step


@inline_kernel
def _move(space: Space, swarms: Swarms, s: int, noise: np.ndarray, moving: np.ndarray) -> int:
    """Pull each particle towards its own best and the swarm's, under constriction. Returns how many have converged."""
    position, velocity, own_best = swarms.position[s], swarms.velocity[s], swarms.own_best[s]
    dimensions, count = position.shape
    for p in range(count):
        moving[p] = 0
    for d in range(dimensions):
        low, high, best = space.low[d], space.high[d], swarms.best[s, d]
        a, b = noise_start(s, swarms.iterations[s], 2 * d), noise_start(s, swarms.iterations[s], 2 * d + 1)
        if d == TURN:
            for p in range(count):
                x = position[d, p]
                pull = noise[np.uint64(a + p)] * _short_way(own_best[d, p] - x)
                pull += noise[np.uint64(b + p)] * _short_way(best - x)
                v = CONSTRICTION * (velocity[d, p] + PULL * pull)
                position[d, p], velocity[d, p] = _clipped(_short_way(x + v), low, high), v
        else:
            for p in range(count):
                x = position[d, p]
                pull = noise[np.uint64(a + p)] * (own_best[d, p] - x) + noise[np.uint64(b + p)] * (best - x)
                v = CONSTRICTION * (velocity[d, p] + PULL * pull)
                position[d, p], velocity[d, p] = _clipped(x + v, low, high), v
        slow = STILL * (high - low)
        for p in range(count):
            moving[p] += f32(abs(velocity[d, p]) >= slow)
    still = 0
    for p in range(count):
        still += moving[p] == 0
    return still


@kernel
def advance(
    space: Space, target: Target, swarms: Swarms, which: np.ndarray, until: int, quorum: int, noise: np.ndarray
) -> None:
    """Run the swarms `which` until each has had `until` iterations or `quorum` of its particles have converged.

    `noise` holds NOISE_PERIOD + P uniform numbers.
    """
    count = swarms.position.shape[2]
    body, turned = np.zeros((3, _LANDMARKS, count), f32), np.empty((3, _LANDMARKS, count), f32)
    scratch, scores, mix = np.empty((7, count), f32), np.empty(count, f32), np.zeros(count, f32)
    ends, cells = np.zeros((2, count), np.int64), np.empty((_LANDMARKS, count), np.uint32)
    for s in which:
        position = swarms.position[s]
        if swarms.iterations[s] == 0:
            _scatter(space, swarms, s, noise)
        if space.kind == EXAMPLES:
            _repeat(space.poses[swarms.anchor[s, 0]], body)
        while swarms.iterations[s] < until and not swarms.converged[s]:
            if space.kind == EXAMPLES:
                for p in range(count):
                    scores[p] = space.bonus[swarms.anchor[s, 0]]
            else:
                locate(space, swarms.anchor[s], position[ALONG], swarms.iterations[s] * count, ends, mix)
                shape(space, ends, mix, body, scores)
            turn(position, body, scratch, turned)
            fit_box(target, position, turned, scratch, scores)
            _add_votes(target, turned, scratch, cells, scores)
            leader = _remember(swarms, s, scores)
            if space.kind == GRAPH and leader >= 0 and not 0 <= swarms.best[s, ALONG] <= 1:
                _walk(swarms, s, ends[1, leader])
            swarms.iterations[s] += 1
            swarms.converged[s] = _move(space, swarms, s, noise, scores) >= quorum


@inline_kernel
def _repeat(pose: np.ndarray, body: np.ndarray) -> None:
    for j in range(_LANDMARKS):
        for axis in range(3):
            value = pose[j, axis]
            for p in range(body.shape[2]):
                body[axis, j, p] = value
