"""Label and understand human pose in video."""

from importlib import import_module
from typing import Any

__version__ = "0.1.0"

# Loaded on first use, so that `poseviewer --help` does not wait for NumPy.
_HOMES = {
    "InputError": "support.errors",
    "Progress": "support.progress",
    "Poses": "labels.poses",
    "Project": "labels.project",
    "open_video": "media.opening",
    "load_poses": "formats.registry",
    "save_poses": "formats.registry",
    "load_camera": "formats.calibration",
    "load_mocap": "formats.mocap",
    "load_model": "voting.model",
    "load_prior": "priors.prior",
    "train": "workflows.train",
    "estimate": "workflows.estimate",
    "lift": "workflows.lift",
    "propagate": "workflows.propagate",
    "batch": "workflows.batch",
    "convert": "workflows.convert",
    "export": "workflows.export",
    "export_training_set": "workflows.training_set",
    "import_labels": "workflows.importing",
    "make_truth": "workflows.truth",
    "evaluate": "workflows.evaluate",
    "evaluate_results": "workflows.evaluate",
    "evaluate_project": "workflows.evaluation.projects",
    "run_experiments": "workflows.evaluation.grid",
    "render": "drawing.rendering",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
