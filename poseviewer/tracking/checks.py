"""What in a video's poses deserves a second look, in plain words, and which frame to label next."""

from collections.abc import Callable, Collection, Iterator
from functools import partial
from typing import NamedTuple

import numpy as np

from poseviewer.labels.overview import DOUBTFUL_BELOW
from poseviewer.labels.poses import CONFIRMED, Origin, Poses, Visibility
from poseviewer.tracking.histories import (
    History,
    doubts,
    expected_error,
    running_median,
    runs,
    spoken_limb,
    spoken_list,
    spoken_pair,
)

# Distances are shares of the person's height.
_NEIGHBOURS_SECONDS = 0.21
_CLEARLY_APART, _CLEARLY_CROSSED = 0.06, 0.4
_LONGEST_SWAP_SECONDS = 2.0
_TOO_LONG, _LEAST_EXCESS = 1.5, 0.07
_LEAST_JUMP, _LEAST_LEAP = 0.09, 0.45
_LOST_ERROR = 0.08

_BENEFIT_FRAMES = 4  # a label also mends about this many frames on either side
_WORTH_A_CLICK = 0.85  # of the worst landmark's doubt
_SETTLED = 0.04  # the doubt below which nothing is worth labelling


class Finding(NamedTuple):
    frame: int  # the worst of `frames`
    person: int
    landmarks: tuple[int, ...]
    kind: str  # "swap", "length", "jump", "identity", "unsure" or "lost"
    text: str
    expected_error: float  # as a share of the person's height
    frames: range


class Suggestion(NamedTuple):
    frame: int
    person: int
    landmarks: tuple[int, ...]  # the most doubtful first
    text: str


class _Suspicion(NamedTuple):
    """One possible fault over a history's rows. Words are made only for the rows that get listed."""

    kind: str
    errors: np.ndarray  # (N,) 0 or NaN where all is well
    describe: Callable[[int], tuple[tuple[int, ...], str]]


def _always(landmarks: tuple[int, ...], text: str) -> Callable[[int], tuple[tuple[int, ...], str]]:
    return lambda _: (landmarks, text)


def review(
    poses: Poses,
    fps: float | None = None,
    pixel_aspect: float = 1.0,
    limit: int = 500,
    done: Collection[tuple[int, int]] = (),
) -> list[Finding]:
    """The worst first, one for each run of frames. Those that fall on a `done` (frame, person) are left out."""
    candidates = []
    for history in History.all_of(poses, fps, pixel_aspect):
        finished = [frame for frame, person in done if person == history.person]
        for check in (_swaps, _lengths, _jumps, _leaps, _doubts, _losses):
            for suspicion in check(history):
                found = _worst_rows(history, suspicion.errors, finished, limit)
                candidates += [(float(suspicion.errors[row]), row, span, history, suspicion) for row, span in found]
    candidates.sort(key=lambda candidate: -candidate[0])
    findings = []
    for error, row, span, history, suspicion in candidates[:limit]:
        landmarks, text = suspicion.describe(row)
        findings.append(Finding(int(history.frame[row]), history.person, landmarks, suspicion.kind, text, error, span))
    return findings


def _worst_rows(history: History, errors: np.ndarray, finished: list[int], limit: int) -> Iterator[tuple[int, range]]:
    starts, stops = runs(errors > 0, history.frame)
    if not len(starts):
        return
    for run in np.argsort(-np.fmax.reduceat(errors, starts), kind="stable")[: limit + len(finished)]:
        row = int(starts[run] + errors[starts[run] : stops[run]].argmax())
        if history.frame[row] not in finished:
            yield row, range(history.frame[starts[run]], history.frame[stops[run] - 1] + 1)


def _swapped_rows(history: History, rows: np.ndarray, pairs: np.ndarray, within_seconds: float) -> np.ndarray:
    """Which of the rows have these pairs (K, 2) the other way round than the rows about them."""
    left, right = (history.xy[rows[:, None], pairs[:, side]] for side in range(2))
    across, seconds = (left - right) / history.size[rows, None], history.seconds[rows]
    straight, crossed = (np.nansum(abs(across[1:] + sign * across[:-1]), axis=1) for sign in (-1, 1))
    flips = (crossed < _CLEARLY_CROSSED * straight) & (straight > 2 * _CLEARLY_APART * len(pairs))
    flips = (np.flatnonzero(flips & (np.diff(seconds) <= within_seconds)) + 1).tolist()[::-1]
    swapped = np.zeros(len(history.frame), bool)
    while flips:
        start = flips.pop()
        if flips and seconds[flips[-1] - 1] - seconds[start] <= _LONGEST_SWAP_SECONDS:
            swapped[rows[start : flips.pop()]] = True
        elif seconds[start] - seconds[start - 1] <= _NEIGHBOURS_SECONDS:
            swapped[rows[start]] = True
    return swapped


def _swaps(history: History) -> Iterator[_Suspicion]:
    pairs = np.array(history.skeleton.pairs, int).reshape(-1, 2)
    if not len(pairs):
        return
    apart = abs(history.xy[:, pairs[:, 0]] - history.xy[:, pairs[:, 1]]) / history.size[:, None]
    everywhere = np.arange(len(apart))
    each = np.array([_swapped_rows(history, everywhere, pair[None], _NEIGHBOURS_SECONDS) for pair in pairs]).T
    # Tracking glides smoothly into a key that was labelled back to front, so the keys are also compared alone.
    keys = np.flatnonzero(np.isin(history.origin[:, pairs.ravel()], CONFIRMED).all(1))
    facing = (apart > _CLEARLY_APART).all(1)
    whole = (_swapped_rows(history, keys, pairs, _LONGEST_SWAP_SECONDS) & facing) | (
        each.sum(1) > max(2, len(pairs) / 2)
    )
    everything = tuple(pairs.ravel().tolist()), "left and right may be swapped on the whole body"
    yield _Suspicion("swap", whole * np.fmax.reduce(apart, axis=1), _always(*everything))
    for number, pair in enumerate(history.skeleton.pairs):
        words = pair, f"{spoken_pair(history.skeleton, pair)} may be swapped"
        yield _Suspicion("swap", (each[:, number] & ~whole) * apart[:, number], _always(*words))


def _lengths(history: History) -> Iterator[_Suspicion]:
    """A limb that points at the camera is short, so only growth counts, and only past what the limb often reaches."""
    for limb in history.skeleton.limbs:
        length = abs(history.xy[:, limb[0]] - history.xy[:, limb[1]]) / history.size
        known = np.isfinite(length)
        if known.sum() < 3:
            continue
        usual = np.full(len(length), np.nan)
        usual[known] = np.maximum(running_median(length[known], 21), np.percentile(length[known], 75, method="lower"))
        errors = np.where((length > _TOO_LONG * usual) & (length - usual > _LEAST_EXCESS), length - usual, 0)
        yield _Suspicion("length", errors, partial(_too_long, history, limb, length / np.maximum(usual, 0.01)))


def _too_long(history: History, limb: tuple[int, int], ratio: np.ndarray, row: int) -> tuple[tuple[int, ...], str]:
    times = "half again" if ratio[row] < 1.75 else "twice" if ratio[row] < 2.5 else f"{ratio[row]:.0f} times"
    return limb, f"{spoken_limb(history.skeleton, limb)} suddenly {times} as long"


def _jumps(history: History) -> Iterator[_Suspicion]:
    """A point that leaves and comes straight back, and has not merely changed places with its twin."""
    xy, close = history.xy, np.diff(history.seconds) <= _NEIGHBOURS_SECONDS
    if len(xy) < 3:
        return
    middle = (xy[2:] + xy[:-2]) / 2
    away, onward = abs(xy[1:-1] - middle), abs(xy[2:] - xy[:-2])
    row, landmark = np.nonzero((away > _LEAST_JUMP * history.size[1:-1, None]) & (away > onward))
    twin = history.skeleton.mirror[landmark]
    swapped = abs(xy[row + 1, twin] - middle[row, landmark]) < _CLEARLY_CROSSED * away[row, landmark]
    errors = np.zeros(xy.shape)
    errors[row + 1, landmark] = away[row, landmark] / history.size[row + 1] * (close[row] & close[row + 1] & ~swapped)

    def describe(row: int) -> tuple[tuple[int, ...], str]:
        worst = _worst_first(errors[row], 0)
        verb = "jumps" if len(worst) == 1 else "jump"
        return worst, f"{spoken_list(history.skeleton, worst)} {verb} away and back"

    yield _Suspicion("jump", errors.max(1), describe)


def _leaps(history: History) -> Iterator[_Suspicion]:
    moves = abs(np.diff(history.xy, axis=0))
    least = np.fmin.reduce(moves, axis=1) / history.size[1:]
    sudden = (least > _LEAST_LEAP) & (np.diff(history.frame) == 1) & (np.isfinite(moves).sum(1) > 2)
    # In a set of unrelated photos, everyone leaps.
    if sudden.sum() <= max(2, 0.1 * len(sudden)):
        words = tuple(range(len(history.skeleton))), "the whole pose leaps: this may be another person"
        yield _Suspicion("identity", np.append(0, np.where(sudden, least, 0)), _always(*words))


def _doubts(history: History) -> Iterator[_Suspicion]:
    doubtful = history.doubt > 1 - DOUBTFUL_BELOW
    rows = np.flatnonzero(doubtful.any(1))
    errors = np.zeros(len(doubtful))
    errors[rows] = (expected_error(history.doubt[rows], history.origin[rows]) * doubtful[rows]).max(1)

    def describe(row: int) -> tuple[tuple[int, ...], str]:
        worst = _worst_first(history.doubt[row], 1 - DOUBTFUL_BELOW)
        what = "tracking" if history.origin[row, worst[0]] == Origin.TRACKED else "estimate"
        return worst, f"{what} unsure of {spoken_list(history.skeleton, worst)}"

    yield _Suspicion("unsure", errors, describe)


def _losses(history: History) -> Iterator[_Suspicion]:
    """A track that ends, in either direction, while the person's others go on."""
    tracked, absent = history.origin == Origin.TRACKED, history.origin == Origin.NONE
    joined = (np.diff(history.frame) == 1)[:, None]
    for side, word, ends in (
        (slice(None, -1), "after", tracked[:-1] & absent[1:] & joined),
        (slice(1, None), "before", tracked[1:] & absent[:-1] & joined),
    ):
        lost = np.zeros_like(tracked)
        lost[side] = ends

        def describe(row: int, lost: np.ndarray = lost, word: str = word) -> tuple[tuple[int, ...], str]:
            landmarks = _worst_first(lost[row] * 1.0, 0)
            return landmarks, f"tracking lost {spoken_list(history.skeleton, landmarks)} {word} this frame"

        yield _Suspicion("lost", _LOST_ERROR * lost.any(1), describe)


def _worst_first(values: np.ndarray, above: float) -> tuple[int, ...]:
    order = np.argsort(-values, kind="stable")
    return tuple(order[values[order] > above].tolist())


def next_to_label(poses: Poses, frame_count: int, done: Collection[tuple[int, int]] = ()) -> Suggestion | None:
    """Where labels would mend the most wrong or missing points; None once all are sure or `done`.

    Marking a frame done in which a person has no points says that they are absent for that whole gap.
    """
    poses = poses.between(0, frame_count)
    if not poses.exists.any():
        return Suggestion(0, 0, tuple(range(len(poses.skeleton))), "nothing is labelled yet")
    best, suggestion = 0.0, None
    for person in poses.people:
        doubt, missing = _doubt_by_frame(poses.of_person(person), frame_count, [f for f, p in done if p == person])
        taper = 1 - abs(np.arange(-_BENEFIT_FRAMES, _BENEFIT_FRAMES + 1)) / (_BENEFIT_FRAMES + 1)
        # The worst landmark leads, since each is one click; the others make the visit more worthwhile.
        worst = doubt.max(1)
        own = (worst + 0.2 * np.sqrt(doubt.sum(1) * worst)) * (worst > _SETTLED)
        gain = np.convolve(own, taper)[_BENEFIT_FRAMES : _BENEFIT_FRAMES + frame_count] * own
        frame = int(gain.argmax())
        if gain[frame] > best:
            landmarks = _worst_first(doubt[frame], _WORTH_A_CLICK * worst[frame])
            lead = "no position for" if missing[frame, landmarks[0]] else "least sure of"
            best = gain[frame]
            suggestion = Suggestion(frame, person, landmarks, f"{lead} {spoken_list(poses.skeleton, landmarks)}")
    return suggestion


def _doubt_by_frame(poses: Poses, frame_count: int, done: list[int]) -> tuple[np.ndarray, np.ndarray]:
    """(frames, L): the doubt, which is 1 for a missing point; and which are missing."""
    shape = (frame_count, len(poses.skeleton))
    doubt, exists, outside = np.zeros(shape), np.zeros(shape, bool), np.zeros(shape, bool)
    doubt[poses.frame], exists[poses.frame] = doubts(poses), poses.exists
    outside[poses.frame] = poses.exists & (poses.visibility == Visibility.OUTSIDE)
    closed = np.isin(np.arange(frame_count), done)
    missing = np.zeros(shape, bool)
    for landmark in np.flatnonzero(exists.any(0) & ~exists.all(0)):
        absent = ~exists[:, landmark]
        gap = np.cumsum(~absent)
        excused = np.zeros(gap[-1] + 2, bool)
        excused[gap[outside[:, landmark] | (closed & absent)]] = True
        excused[0] |= outside[absent.argmin(), landmark]
        missing[:, landmark] = absent & ~excused[gap]
    doubt[missing] = 1
    doubt[closed] = 0
    return doubt, missing
