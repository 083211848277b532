"""Training on a project's labels, with the model kept in the project."""

import tempfile
from pathlib import Path

from poseviewer.labels.project import Project
from poseviewer.support.errors import InputError
from poseviewer.support.progress import SILENT, Progress
from poseviewer.voting.model import Model, load_model

MODEL_NAME = "Trained on this project"


def train_in_project(project: Project, progress: Progress = SILENT) -> Model:
    """The model replaces the one that was last trained this way."""
    from poseviewer.workflows.train import train

    model = train(projects=[project], progress=progress)
    with tempfile.TemporaryDirectory() as folder:
        model.save(path := Path(folder, "model.pvmodel"))
        project.set_model(MODEL_NAME, path.read_bytes())
    return model


def stored_model(project: Project, name: str | None = None) -> Model | None:
    """Without `name`, the newest, which is the one that the window starts with. None if the project has none."""
    if not project.models():
        return None
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder, "model.pvmodel")).write_bytes(project.model(name or project.models()[-1]))
        try:
            return load_model(path)
        except InputError as error:
            raise InputError(f"its model cannot be used: {error.cause}", project.path) from error
