"""Training on a project's labels, with the model kept in the project."""

import tempfile
from pathlib import Path

from poseviewer.labels.project import Project
from poseviewer.support.progress import SILENT, Progress
from poseviewer.voting.model import Model
from poseviewer.workflows.train import train

MODEL_NAME = "Trained on this project"


def train_in_project(project: Project, progress: Progress = SILENT) -> Model:
    """The model replaces the one that was last trained this way."""
    model = train(projects=[project], progress=progress)
    with tempfile.TemporaryDirectory() as folder:
        model.save(path := Path(folder, "model.pvmodel"))
        project.set_model(MODEL_NAME, path.read_bytes())
    return model
