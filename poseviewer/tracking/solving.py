"""The paths of one stretch, from everything that is known about them.

Chained flow alone loses to a straight line between keys. Here the chains from both ends only supply measured moves,
each with a variance; the paths are fitted to them under smooth motion and steady limbs, with the keys pinned. The
flow is then read again along the fit, and at last each landmark is matched against its looks at the keys, which
removes drift.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from poseviewer.support.progress import Progress
from poseviewer.tracking.chains import Chains, Moves, run_chains
from poseviewer.tracking.flow import Flow
from poseviewer.tracking.matching import Style, match
from poseviewer.tracking.path_fit import PathFit
from poseviewer.tracking.readings import read_flow
from poseviewer.tracking.stretches import Stretch

# Distances are standard deviations as shares of the person's height, and times are in 25ths of a second.
_ACCELERATION, _LIMB_ACCELERATION, _PAIR_ACCELERATION, _LIMB_SPEED = 0.19, 0.007, 0.04, 0.1
_LIMB_LENGTH = 0.064
_USUAL_LINK, _STIFFENING = 0.2, 4.0  # links shorter than usual, such as those of the trunk, change far less
_ROUNDS = 3
_FLOW_CHAIN_WEIGHT, _LOOKS_CHAIN_WEIGHT, _MID_LIMB_WEIGHT = 16.0, 24.0, 0.8
_CHAIN_MISS, _PATH_MISS, _UNCHECKED_MISS = 0.6, 0.15, 0.003
_SLIPPING = 0.5  # the share of its past doubt that a chain carries into each later move
_OUTLIER = 0.009
_KEY_STYLE = Style(width=5.0, cap=60.0, noise=1.2)
_KEY_SEARCH, _KEY_FLOOR, _KEY_PER_DIFFERENCE, _KEY_AGEING = 0.03, 0.015, 5e-4, 0.0026
_STRAY_DETECTION = 0.2

_MEAN, _DIFFERENCE = (0.5, 0.5), (1.0, -1.0)


class Positions(NamedTuple):
    """Measured positions (T, L, 2), NaN where there is none, and their variances (T, L)."""

    xy: np.ndarray
    variance: np.ndarray


class Solution(NamedTuple):
    paths: np.ndarray  # (T, L, 2)
    chains: tuple[Chains, Chains]
    readings: tuple[Moves, Moves]  # the flow along the paths
    sightings: list[Positions]


def solve(
    stretch: Stretch, flow: Flow, progress: Progress, detect: Callable[[np.ndarray], Positions] | None = None
) -> Solution:
    """`detect` looks for the landmarks near rough paths with something other than flow."""
    chains = (
        run_chains(stretch, flow, 1, progress.part(0, 0.7)),
        run_chains(stretch, flow, -1, progress.part(0.7, 0.85)),
    )
    active = np.isfinite(np.fmax.reduce([stretch.pins[..., 0], *(chain.path[..., 0] for chain in chains)]))
    pins = stretch.pins / stretch.size
    prior = _motion_prior(stretch, active)
    chained = [
        (moves.moves, weight * _weights(stretch, moves, _CHAIN_MISS, chain.way))
        for chain in chains
        for moves, weight in ((chain.by_flow, _FLOW_CHAIN_WEIGHT), (chain.by_looks, _LOOKS_CHAIN_WEIGHT))
    ]
    paths = _with_moves(prior, stretch, chained).solve(pins) * stretch.size
    detected = [detect(paths)] if detect else []
    if detected:
        paths = _with_positions(_with_moves(prior, stretch, chained), stretch, detected).solve(pins) * stretch.size
    for round_ in range(_ROUNDS):
        progress.update(0.85 + 0.15 * round_ / _ROUNDS)
        readings, matched = _look_along(stretch, flow, paths, chains, with_keys=round_ == _ROUNDS - 1)
        measured = chained + [(moves.moves, _weights(stretch, moves, _PATH_MISS)) for moves in readings]
        fitted = np.diff(stretch.at_probes(paths), axis=0)
        outlier = (_OUTLIER * stretch.size * stretch.pace[:, None]) ** 2
        fit = _with_moves(prior, stretch, [(m, w / (1 + _squared(m - fitted) / outlier)) for m, w in measured])
        _add_lengths(fit, stretch, paths)
        near = [
            Positions(xy, variance * (1 + _squared(xy - paths) / (_STRAY_DETECTION * stretch.size) ** 2))
            for xy, variance in detected
        ]
        paths = _with_positions(fit, stretch, near + matched).solve(pins) * stretch.size
    return Solution(paths, chains, readings, matched + detected)


def _squared(vectors: np.ndarray) -> np.ndarray:
    return vectors[..., 0] ** 2 + vectors[..., 1] ** 2


def _move_stencil(stretch: Stretch) -> np.ndarray:
    return np.tile([-1.0, 1.0], (len(stretch) - 1, 1))


def _motion_prior(stretch: Stretch, active: np.ndarray) -> PathFit:
    fit = PathFit(active)
    before, after = stretch.pace[:-1], stretch.pace[1:]
    change_of_speed = np.stack([1 / before, -1 / before - 1 / after, 1 / after], axis=-1)
    per_time = 2 / (before + after)[:, None]
    limbs, pairs = stretch.limbs, np.array(stretch.skeleton.pairs, np.int64).reshape(-1, 2)
    stiffness = (_USUAL_LINK / (stretch.length_range[1] / stretch.size + 0.02)) ** _STIFFENING
    of_limbs, of_pairs = stiffness[:, : len(limbs)], stiffness[:, len(limbs) :]
    fit.add(stretch.probes[: active.shape[1]], _MEAN, change_of_speed, per_time / _ACCELERATION**2)
    fit.add(limbs, _DIFFERENCE, change_of_speed, per_time * of_limbs[1:-1] / _LIMB_ACCELERATION**2)
    fit.add(pairs, _DIFFERENCE, change_of_speed, per_time * of_pairs[1:-1] / _PAIR_ACCELERATION**2)
    fit.add(limbs, _DIFFERENCE, _move_stencil(stretch), of_limbs[1:] / stretch.pace[:, None] / _LIMB_SPEED**2)
    return fit


def _with_moves(prior: PathFit, stretch: Stretch, measured: list[tuple[np.ndarray, np.ndarray]]) -> PathFit:
    fit = prior.copy()
    for moves, weights in measured:
        fit.add(stretch.probes, _MEAN, _move_stencil(stretch), weights, moves / stretch.size)
    return fit


def _with_positions(fit: PathFit, stretch: Stretch, measured: list[Positions]) -> PathFit:
    # Neighbouring frames err alike, so a higher frame rate adds no weight.
    share = np.append(stretch.pace, stretch.pace[-1])[:, None]
    for xy, variance in measured:
        fit.add(stretch.probes[: xy.shape[1]], _MEAN, np.ones((len(xy), 1)), share / variance, xy / stretch.size)
    return fit


def _add_lengths(fit: PathFit, stretch: Stretch, paths: np.ndarray) -> None:
    """Pull each limb to its length at the keys, in its present direction; less so where the keys disagree."""
    limbs = stretch.limbs
    vectors = paths[:, limbs[:, 0]] - paths[:, limbs[:, 1]]
    targets = vectors * (stretch.lengths[:, : len(limbs)] / (np.sqrt(_squared(vectors)) + 1e-6))[..., None]
    shortest, longest = stretch.length_range[..., : len(limbs)] / stretch.size
    weights = stretch.pace.mean() / (_LIMB_LENGTH**2 + (longest - shortest) ** 2)
    fit.add(limbs, _DIFFERENCE, np.ones((len(stretch), 1)), weights, targets / stretch.size)


def _weights(stretch: Stretch, measured: Moves, miss_factor: float, way: int = 0) -> np.ndarray:
    """Trust moves less if their sum misses the far key, and a chain's moves less after each doubtful one."""
    pins = stretch.at_probes(stretch.pins)
    frames, probes = np.arange(len(pins))[:, None], np.arange(pins.shape[1])
    pinned = np.isfinite(pins[..., 0])
    first = np.maximum.accumulate(np.where(pinned, frames, 0))[:-1]
    last = np.minimum.accumulate(np.where(pinned, frames, len(pins) - 1)[::-1])[::-1][1:]

    def summed(values: np.ndarray, start: np.ndarray, stop: np.ndarray) -> np.ndarray:
        running = np.cumsum(np.concatenate([np.zeros_like(values[:1]), np.nan_to_num(values)]), axis=0)
        return running[stop, probes] - running[start, probes]

    miss = _squared(summed(measured.moves, first, last) - pins[last, probes] + pins[first, probes]) / stretch.size**2
    unbroken = summed(np.isnan(measured.moves[..., 0]), first, last) == 0
    miss = np.where(unbroken & np.isfinite(miss), miss / (last - first), _UNCHECKED_MISS**2)
    variance = measured.variance + miss_factor**2 * miss
    if way:
        past = summed(measured.variance, *((first, frames[1:]) if way > 0 else (frames[:-1], last)))
        variance = variance + _SLIPPING * stretch.pace[:, None] * past
    return np.where(probes < len(stretch.skeleton), 1, _MID_LIMB_WEIGHT) / variance


def _look_along(
    stretch: Stretch, flow: Flow, paths: np.ndarray, chains: tuple[Chains, Chains], with_keys: bool
) -> tuple[tuple[Moves, Moves], list[Positions]]:
    """The flow in both directions along the paths, and where the looks of the keys on either side are found."""
    probes = stretch.at_probes(paths)
    colours = np.stack([chain.colours for chain in chains], axis=2)
    present = np.isfinite(paths[..., 0]).any(1)
    readings = Moves.unknown(stretch), Moves.unknown(stretch)
    matched = [Positions(np.full_like(paths, np.nan), np.full(paths.shape[:2], np.nan)) for _ in chains]
    clock = np.concatenate([[0], np.cumsum(stretch.pace)])
    for t in np.flatnonzero(present[:-1] & present[1:]).tolist():
        step = flow.step(stretch.start + t, 1, paths[t], stretch.size)
        for chain, moves, found, seen in zip(chains, readings, matched, (step, step.reversed()), strict=True):
            origin, arrival = (t, t + 1)[:: chain.way]
            move, moves.variance[t], _ = read_flow(seen, probes[origin], colours[origin], stretch.size, stretch.pace[t])
            moves.moves[t] = chain.way * move
            keys = np.where(np.isfinite(chain.path[arrival, :, 0]), chain.key[arrival], -1)
            for key in set(keys.tolist()) - {-1} if with_keys else ():
                mine = keys == key
                doubt = np.where(mine, (_KEY_SEARCH * stretch.size) ** 2, np.nan)
                xy, spread, difference = match(
                    chain.crops[key], paths[key], seen.target, paths[arrival], doubt, stretch.stubs, _KEY_STYLE
                )
                variance = _KEY_FLOOR**2 + spread / stretch.size**2 + (_KEY_PER_DIFFERENCE * difference) ** 2
                variance += _KEY_AGEING**2 * abs(clock[arrival] - clock[key])
                found.xy[arrival, mine], found.variance[arrival, mine] = xy[mine], variance[mine]
    return readings, matched if with_keys else []
