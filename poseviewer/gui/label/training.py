"""One action that trains on the project's labels and estimates the video with the result."""

from poseviewer.gui.state import AppState
from poseviewer.support.progress import Progress
from poseviewer.voting.source import VoteSource


def train_and_estimate(state: AppState) -> None:
    if not (opened := state.opened):
        return
    frames = state.frame_range

    def work(progress: Progress) -> tuple[str, VoteSource]:
        from poseviewer.workflows.project_training import MODEL_NAME, train_in_project

        return MODEL_NAME, train_in_project(opened[0], progress)

    def estimate(trained: tuple[str, VoteSource]) -> None:
        from poseviewer.gui.estimating import estimate_frames

        state.use_source(*trained)
        if state.opened == opened:
            estimate_frames(state, frames)

    state.jobs.start("train", work, estimate, title="Training")
