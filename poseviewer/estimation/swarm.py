"""The pose search: particle swarms turn and place the poses of a prior until their landmarks lie on the votes."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from poseviewer.body.box import Box
from poseviewer.body.camera import Camera
from poseviewer.body.skeleton import BODY, DEFAULT_HEIGHT_MM
from poseviewer.estimation import swarm_kernels as kernels
from poseviewer.estimation.swarm_evidence import Evidence, gather_evidence
from poseviewer.estimation.swarm_space import search_space
from poseviewer.priors.prior import Prior, load_prior
from poseviewer.support.errors import InputError
from poseviewer.support.files import StrPath
from poseviewer.support.parallel import parallel_map
from poseviewer.support.progress import SILENT, Progress
from poseviewer.voting.vote_maps import VoteMaps

# Fewer landmarks than this fit almost any pose.
FEWEST_LANDMARKS = 3
_CANDIDATES = 64
# Candidates count for e times less in the mean pose with each such step down in score.
_TEMPERATURE = 0.05
# The 2D landmark is the peak of its votes under a bell this wide, over the box's longest side, around the pose's.
_PEAK_REACH = 0.08
_EVALUATIONS_PER_TASK = 200_000


@dataclass(frozen=True)
class SwarmSettings:
    particles: int = 32
    converged_share: float = 0.75  # a swarm stops when this share of its particles have all but stopped
    most_iterations: int = 30
    # (iteration, share): after that iteration, only the best swarms go on, that share of all there were.
    cuts: tuple[tuple[int, float], ...] = ((1, 0.25), (3, 0.08), (8, 0.02))
    box_cost: float = 3.0  # the score lost when the pose's box misses the person's by its own size
    lean_cost: float = 0.1  # the score lost for each squared radian of roll


FAST = SwarmSettings()
# Every swarm runs until it converges.
EXHAUSTIVE = SwarmSettings(particles=96, most_iterations=100, cuts=())


@dataclass(frozen=True, eq=False)
class SwarmStep:
    """The search after one iteration. Poses are in the camera's frame, in millimetres."""

    iteration: int
    evaluations: int
    swarms: int  # how many are still running
    score: float
    mean_score: float  # of the running swarms' bests
    xyz: np.ndarray  # (15, 3) the best pose so far
    particles: np.ndarray  # (P, 15, 3) the particles of the swarm that found it


@dataclass(frozen=True, eq=False)
class SwarmResult:
    xyz: np.ndarray  # (15, 3) the answer: the best candidates' mean, weighted by their scores
    xy: np.ndarray  # (15, 2) the peaks of the votes near its projection
    candidates: np.ndarray  # (K, 15, 3) the best poses of the best swarms, best first
    scores: np.ndarray  # (K,)
    evaluations: int


def search_pose(
    maps: VoteMaps,
    box: Box,
    camera: Camera,
    prior: Prior | StrPath = "examples",
    *,
    height_mm: float | None = None,
    settings: SwarmSettings = FAST,
    seed: int = 0,
    on_step: Callable[[SwarmStep], None] | None = None,
    progress: Progress = SILENT,
) -> SwarmResult | None:
    """The 3D pose that best explains the body's vote maps, or None if they hold too little evidence.

    Landmarks without votes come from the prior. Watching with `on_step` does not change the result.
    """
    if len(maps.density) != len(BODY):
        raise InputError("the pose search needs vote maps of the 15 landmarks of the body")
    if maps.has_evidence.sum() < FEWEST_LANDMARKS or not (np.isfinite(box).all() and box.longest_side > 0):
        return None
    search = Search(gather_evidence(maps, box, camera), load_prior(prior), settings, seed)
    scale = (height_mm or DEFAULT_HEIGHT_MM) / DEFAULT_HEIGHT_MM
    search.run(on_step, progress, scale)

    ranked = search.ranked(_CANDIDATES)
    candidates, scores = search.best_poses(ranked) * scale, search.swarms.best_score[ranked].astype(float)
    xyz = np.average(candidates, 0, np.exp((scores - scores[0]) / _TEMPERATURE))
    xy = peaks_near(maps, camera.project(xyz), _PEAK_REACH * box.longest_side)
    return SwarmResult(xyz, xy, candidates, scores, search.evaluations)


def peaks_near(maps: VoteMaps, xy: np.ndarray, reach: float) -> np.ndarray:
    """Each map's peak (L, 2) under a bell of `reach` pixels around `xy`, or `xy` itself where it has no votes there."""
    centres = np.nan_to_num(maps.to_cells(xy), nan=-1e6)
    across, down = (
        np.exp(-0.5 * ((np.arange(size) - centres[:, axis, None]) * maps.cell[axis] / reach) ** 2).astype(np.float32)
        for axis, size in enumerate(maps.density.shape[:0:-1])
    )
    peaks = VoteMaps(maps.density * down[:, :, None] * across[:, None, :], maps.origin, maps.cell).peaks()
    return np.where(np.isnan(peaks), xy, peaks)


class Search:
    """One swarm for each of the prior's starting places."""

    def __init__(self, evidence: Evidence, prior: Prior, settings: SwarmSettings, seed: int) -> None:
        self.evidence, self.settings = evidence, settings
        self.space, anchors = search_space(prior)
        width, height = evidence.box
        costs = np.float32(settings.box_cost / (width + height)), np.float32(settings.lean_cost)
        focal = np.float32(evidence.focal)
        unboxed = np.where(evidence.boxed, 0, 1e9).astype(np.float32)
        self.target = kernels.Target(evidence.table.ravel(), focal, width, height, unboxed, *costs)
        count, dimensions, particles = len(anchors), len(self.space.low), settings.particles
        self.swarms = kernels.Swarms(  # type: ignore[call-arg]
            *np.empty((3, count, dimensions, particles), np.float32),
            np.empty((count, particles), np.float32),
            np.zeros((count, dimensions), np.float32),
            np.full(count, -np.inf, np.float32),
            anchors.copy(),
            np.zeros(count, np.int64),
            np.zeros(count, bool),
        )
        self.noise = np.random.default_rng(seed).random(kernels.NOISE_PERIOD + particles, np.float32)

    @property
    def evaluations(self) -> int:
        return int(self.swarms.iterations.sum()) * self.settings.particles

    def ranked(self, count: int) -> np.ndarray:
        return np.argsort(-self.swarms.best_score, kind="stable")[:count]

    def run(
        self, on_step: Callable[[SwarmStep], None] | None = None, progress: Progress = SILENT, scale: float = 1.0
    ) -> None:
        total, last, cuts = len(self.swarms.anchor), self.settings.most_iterations, dict(self.settings.cuts)
        running = np.arange(total)
        for until in range(1, last + 1) if on_step else sorted({*(cut for cut in cuts if cut < last), last}):
            self._advance(running, until, progress)
            if on_step:
                on_step(self._step(until, running, scale))
            progress.update(until / last)
            if until in cuts:
                running = np.intersect1d(running, self.ranked(max(math.ceil(total * cuts[until]), _CANDIDATES)))
            running = running[~self.swarms.converged[running]]
            if not len(running):
                break

    def best_poses(self, which: np.ndarray) -> np.ndarray:
        return self._poses(self.swarms.anchor[which], self.swarms.best[which].T)

    def _advance(self, running: np.ndarray, until: int, progress: Progress) -> None:
        quorum = math.ceil(self.settings.converged_share * self.settings.particles)

        def work(which: np.ndarray) -> None:
            progress.check()
            kernels.advance(self.space, self.target, self.swarms, which, until, quorum, self.noise)

        evaluations = (until - self.swarms.iterations[running]).sum() * self.settings.particles
        tasks = 2 * math.ceil(evaluations / _EVALUATIONS_PER_TASK / 2)
        parallel_map(work, np.array_split(running, min(tasks, len(running))))

    def _step(self, iteration: int, running: np.ndarray, scale: float) -> SwarmStep:
        leader = self.ranked(1)
        particles = self._poses(
            self.swarms.anchor[leader].repeat(self.settings.particles, 0), self.swarms.position[leader[0]]
        )
        scores = self.swarms.best_score
        best = self.best_poses(leader)[0]
        return SwarmStep(
            iteration,
            self.evaluations,
            len(running),
            float(scores.max()),
            float(scores[running].mean()),
            best * scale,
            particles * scale,
        )

    def _poses(self, anchors: np.ndarray, position: np.ndarray) -> np.ndarray:
        """The poses (K, 15, 3) at the places (D, K) of swarms with these anchors (K, 2)."""
        count, position = len(anchors), np.ascontiguousarray(position)
        ends, mix = anchors.T.copy(), np.zeros(count, np.float32)
        if self.space.kind != kernels.EXAMPLES:
            for k, (anchor, along) in enumerate(zip(anchors, position[kernels.ALONG, :, None], strict=True)):
                pair = np.empty((2, 1), np.int64)
                kernels.locate(self.space, anchor, along, k, pair, mix[k : k + 1])
                ends[:, k] = pair[:, 0]
        body, turned = np.zeros((2, 3, len(BODY), count), np.float32)
        shift, scores = np.empty((7, count), np.float32), np.empty(count, np.float32)
        kernels.shape(self.space, ends, mix, body, scores)
        kernels.turn(position, body, shift, turned)
        kernels.fit_box(self.target, position, turned, shift, scores)
        return (turned + shift[:3, None]).T @ self.evidence.to_camera.T
