"""A silhouette model from the user's own motion capture."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from poseviewer.estimation.silhouette.examples import FPS
from poseviewer.estimation.silhouette.learning import SILHOUETTES, learn_silhouette_model
from poseviewer.estimation.silhouette.model import SUFFIX, SilhouetteModel
from poseviewer.formats.mocap import MarkerMap, Motion
from poseviewer.priors.prior import load_prior
from poseviewer.support.errors import InputError
from poseviewer.support.files import StrPath
from poseviewer.support.progress import SILENT, Progress
from poseviewer.workflows.prior import load_whole_motions


@dataclass(frozen=True, eq=False)
class TrainedSilhouetteModel:
    model: SilhouetteModel
    skipped: tuple[str, ...]  # a line for each file that could not be used, with the cause


def check_silhouette_model_name(path: StrPath) -> None:
    """A forgotten name after -o would otherwise put a model in place of a recording."""
    if Path(path).suffix.lower() != SUFFIX:
        raise InputError(f"a silhouette model's name must end in {SUFFIX}", path)


def train_silhouette_model(
    sources: StrPath | Iterable[StrPath | Motion],
    *,
    markers: MarkerMap | StrPath | None = None,
    fps: float | None = None,
    silhouettes: int = SILHOUETTES,
    seed: int = 0,
    progress: Progress = SILENT,
) -> TrainedSilhouetteModel:
    """Learn from files, folders or loaded motions. A file that cannot be used does not stop the others."""
    motions = load_whole_motions(sources, markers, fps, progress.part(0, 0.1))
    stretches = list(map(_at_model_rate, motions.stretches, motions.rates))
    lengths = load_prior().limb_lengths()
    model = learn_silhouette_model(
        stretches, lengths, silhouettes=silhouettes, seed=seed, progress=progress.part(0.1, 1)
    )
    return TrainedSilhouetteModel(model, tuple(motions.skipped))


def _at_model_rate(xyz: np.ndarray, fps: float) -> np.ndarray:
    places = np.arange(0, len(xyz) - 1 + 1e-6, fps / FPS)
    return np.apply_along_axis(lambda values: np.interp(places, np.arange(len(xyz)), values), 0, xyz)
