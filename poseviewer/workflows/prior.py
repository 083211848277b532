"""A pose prior from the user's own motion capture."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from poseviewer.body.measures import limb_lengths
from poseviewer.body.skeleton import BODY, ROOT, Joint
from poseviewer.formats.mocap import MOCAP_SUFFIXES, MarkerMap, Motion, load_mocap_files
from poseviewer.priors.cmu import split_at
from poseviewer.priors.examples import EXAMPLE_SPACING
from poseviewer.priors.learning import PriorLearner
from poseviewer.priors.prior import Prior, check_kind
from poseviewer.priors.splines import SPLINE_TOLERANCE
from poseviewer.support.errors import InputError
from poseviewer.support.files import StrPath
from poseviewer.support.progress import SILENT, Progress
from poseviewer.support.wording import counted

# Where a head without markers is put: on along the spine, by this share of the spine's length.
_HEAD_PER_SPINE = 0.36


@dataclass(frozen=True, eq=False)
class WholeMotions:
    stretches: list[np.ndarray]  # each (frames, 15, 3), without gaps
    rates: list[float]  # each stretch's frames a second
    files: int  # how many they came from
    dropped: int  # frames that were implausible, or lacked a landmark other than the head
    skipped: tuple[str, ...]  # a line for each file that could not be used, with the cause


@dataclass(frozen=True, eq=False)
class BuiltPrior:
    prior: Prior
    files: int  # how many it was learned from
    dropped: int  # frames that were implausible, or lacked a landmark other than the head
    skipped: tuple[str, ...]  # a line for each file that could not be used, with the cause

    @property
    def summary(self) -> str:
        dropped = f" Dropped {counted(self.dropped, 'implausible or incomplete frame')}."
        return f"{self.prior.summary} of {counted(self.files, 'file')}.{dropped * bool(self.dropped)}"


def build_prior(
    sources: StrPath | Iterable[StrPath | Motion],
    kind: str = "examples",
    *,
    markers: MarkerMap | StrPath | None = None,
    fps: float | None = None,
    mirror: bool = True,
    spacing_degrees: float = float(np.degrees(EXAMPLE_SPACING)),
    tolerance_degrees: float = float(np.degrees(SPLINE_TOLERANCE)),
    progress: Progress = SILENT,
) -> BuiltPrior:
    """Learn from files, folders or loaded motions. A file that cannot be used does not stop the others."""
    check_kind(kind)
    whole = load_whole_motions(sources, markers, fps, progress.part(0, 0.4))
    spacing, tolerance = np.radians([spacing_degrees, tolerance_degrees])
    learner = PriorLearner(
        whole.stretches, mirror=mirror, spacing=spacing, tolerance=tolerance, progress=progress.part(0.4, 1)
    )
    return BuiltPrior(learner.learn(kind), whole.files, whole.dropped, whole.skipped)


def load_whole_motions(
    sources: StrPath | Iterable[StrPath | Motion],
    markers: MarkerMap | StrPath | None = None,
    fps: float | None = None,
    progress: Progress = SILENT,
) -> WholeMotions:
    """What can be learned from in files, folders or loaded motions. It is an error if that is nothing."""
    given = list(sources) if isinstance(sources, Iterable) and not isinstance(sources, str) else [sources]
    paths = [source for source in given if not isinstance(source, Motion)]
    motions, skipped = load_mocap_files(paths, markers, fps, progress)
    stretches: list[np.ndarray] = []
    rates: list[float] = []
    files = dropped = 0
    for motion in [*motions, *(source for source in given if isinstance(source, Motion))]:
        if whole := whole_stretches(motion):
            stretches += whole
            rates += [motion.fps] * len(whole)
            files += 1
            dropped += motion.dropped + len(motion.poses) - sum(map(len, whole))
        else:
            lacking = ", ".join(name for name in motion.missing if name != "head")
            cause = f"there is no marker for {lacking}" if lacking else "no frame has all of its landmarks"
            skipped.append(f"{motion.path}: whole bodies are needed, and {cause}")
    if len(skipped) > 1 and not stretches:
        raise InputError(f"none of the {len(skipped)} files can be used. The first: {skipped[0]}")
    if not stretches:
        nothing = f"there is no motion capture ({', '.join(MOCAP_SUFFIXES)}) here"
        raise InputError(skipped[0]) if skipped else InputError(nothing, paths[0] if paths else None)
    return WholeMotions(stretches, rates, files, dropped, tuple(skipped))


def whole_stretches(motion: Motion) -> list[np.ndarray]:
    """Each person's runs of consecutive frames (frames, 15, 3) that have every landmark, or all but the head."""
    stretches = []
    for person in motion.poses.people:
        poses = motion.poses.of_person(person)
        xyz = np.full((poses.frame[-1] + 1, len(BODY), 3), np.nan)
        xyz[poses.frame] = poses.xyz
        neck, head = xyz[:, Joint.UPPER_SPINE], xyz[:, Joint.HEAD]
        xyz[:, Joint.HEAD] = np.where(np.isnan(head), neck + _HEAD_PER_SPINE * (neck - xyz[:, ROOT]), head)
        stretches += split_at(xyz, limb_lengths(xyz).min(-1) > 1)
    return stretches
