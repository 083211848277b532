"""A pose prior, and its file."""

from dataclasses import dataclass, field
from functools import cache, cached_property, lru_cache
from pathlib import Path

import numpy as np

from poseviewer.body.kinematics import assemble, unit
from poseviewer.body.skeleton import BODY, DEFAULT_HEIGHT_MM
from poseviewer.priors.joints import JointStatistics
from poseviewer.support.archive import read_archive, save_archive
from poseviewer.support.bundled import RESOURCES
from poseviewer.support.errors import InputError
from poseviewer.support.files import StrPath

KINDS = ("examples", "splines", "graph")
SUFFIX = ".pvprior"
_VERSION = 1


@dataclass(frozen=True, eq=False)
class Prior:
    """Which poses people take. Its poses stand with y down and face the camera.

    `kind` says what may be searched: the poses alone, also what lies along `splines`, or also what lies on `edges`.
    """

    kind: str
    directions: np.ndarray  # (N, 14, 3) unit limb directions
    shares: np.ndarray  # (N,) how much of the motion each pose stands for
    proportions: np.ndarray  # (14,) limb lengths over the person's height
    joints: JointStatistics
    splines: tuple[np.ndarray, ...] = ()  # rows of pose numbers
    edges: np.ndarray = field(default_factory=lambda: np.empty((0, 2), int))
    frames: int = 0  # how many frames it was learned from
    credit: str = ""

    def __len__(self) -> int:
        return len(self.directions)

    def limb_lengths(self, height_mm: float | None = None) -> np.ndarray:
        return self.proportions * (height_mm or DEFAULT_HEIGHT_MM)

    @cached_property
    def poses(self) -> np.ndarray:
        """(N, 15, 3) in millimetres around the lower spine, for a person of the default height."""
        return assemble(self.directions, self.limb_lengths().astype(np.float32))

    @property
    def summary(self) -> str:
        joined = {"splines": f" on {len(self.splines):,} splines", "graph": f" joined by {len(self.edges):,} edges"}
        return f"{len(self):,} poses{joined.get(self.kind, '')}, learned from {self.frames:,} frames"


def check_kind(kind: str) -> None:
    if kind not in KINDS:
        raise InputError(f"there is no kind of prior called {kind!r}; choose from {', '.join(KINDS)}")


def check_prior_name(path: StrPath) -> None:
    """A forgotten name after -o would otherwise put a prior in place of a recording."""
    if Path(path).suffix.lower() != SUFFIX:
        raise InputError(f"a prior's name must end in {SUFFIX}", path)


def load_prior(source: Prior | StrPath = "examples") -> Prior:
    """A built-in prior by the name of its kind, or a prior file."""
    if isinstance(source, Prior):
        return source
    if isinstance(source, str) and source.lower() in KINDS:
        return _built_in(source.lower())
    if not Path(source).exists():
        raise InputError(f"this is neither a file nor a built-in prior ({', '.join(KINDS)})", source)
    status = Path(source).stat()
    return _read(Path(source), (status.st_ino, status.st_mtime_ns, status.st_size))


@lru_cache(maxsize=2)
def _read(path: Path, _edition: object) -> Prior:
    with read_archive(path, "prior", _VERSION) as tree:
        prior = Prior(
            tree["kind"],
            unit(np.asarray(tree["directions"], np.float32)),
            np.asarray(tree["shares"], float),
            np.asarray(tree["proportions"], float),
            JointStatistics.from_tree(tree["joints"]),
            tuple(np.split(np.asarray(tree["spline_poses"], int), np.cumsum(tree["spline_lengths"], dtype=int))[:-1]),
            np.asarray(tree["edges"], int),
            int(tree["frames"]),
            str(tree["credit"]),
        )
        _check(prior)
    return prior


def save_prior(path: StrPath, prior: Prior) -> None:
    tree = {
        "kind": prior.kind,
        "limbs": [[BODY.landmarks[end] for end in limb] for limb in BODY.limbs],
        "directions": prior.directions.astype(np.float16),
        "shares": prior.shares.astype(np.float32),
        "proportions": prior.proportions,
        "joints": prior.joints.to_tree(),
        "spline_poses": np.concatenate([[], *prior.splines]).astype(np.int32),
        "spline_lengths": np.array([len(spline) for spline in prior.splines], np.int32),
        "edges": prior.edges.astype(np.int32),
        "frames": prior.frames,
        "credit": prior.credit,
    }
    save_archive(path, "prior", _VERSION, tree)


@cache
def _built_in(kind: str) -> Prior:
    return load_prior(RESOURCES / f"{kind}{SUFFIX}")


def _check(prior: Prior) -> None:
    """The kernels index with these numbers unchecked."""
    count, limbs = len(prior), len(BODY.limbs)
    shapes = prior.directions.shape, prior.shares.shape, prior.proportions.shape, prior.edges.shape[1:]
    if prior.kind not in KINDS or not count or shapes != ((count, limbs, 3), (count,), (limbs,), (2,)):
        raise ValueError("its arrays do not fit together")
    positive = np.concatenate([prior.shares, prior.proportions])
    if not (np.isfinite(prior.directions).all() and np.isfinite(positive).all() and (positive > 0).all()):
        raise ValueError("it holds impossible numbers")
    numbers = np.concatenate([prior.edges.ravel(), *prior.splines])
    if ((numbers < 0) | (numbers >= count)).any() or not all(map(len, prior.splines)):
        raise ValueError("it refers to poses that it does not hold")
    if prior.kind == "splines" and not prior.splines:
        raise ValueError("it has no splines")
