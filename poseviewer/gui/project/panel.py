"""The left of the window: the project's videos, the video's people, and what belongs to the whole project."""

from PySide6.QtWidgets import QWidget

from poseviewer.gui.dialogs import ask_for_file
from poseviewer.gui.project.editing import long_edit
from poseviewer.gui.project.people_list import PeopleList
from poseviewer.gui.project.video_list import VideoList
from poseviewer.gui.state import AppState
from poseviewer.gui.widgets import button, column, heading, without_mnemonics
from poseviewer.labels.merging import MergeReport, merge_project
from poseviewer.labels.project import SUFFIX

_LONGEST_NAME = 14


class ProjectPanel(QWidget):
    def __init__(self, state: AppState) -> None:
        super().__init__()
        self.state = state
        self.videos, self.people = VideoList(state), PeopleList(state)
        self.skeleton_button = button("", self._edit_skeleton, "human", "row", "Choose a preset or define your own")
        self.merge_button = button(
            "Merge a project…", self._ask_to_merge, "source-merge", "row", "Bring in a colleague's labels"
        )
        lists, buttons = [self.videos, self.people], [self.skeleton_button, self.merge_button]
        self.setLayout(column(*lists, heading("Project"), *buttons, margin=8, spacing=2, growing=lists))
        state.project_changed.connect(self._show_skeleton)
        state.edited.connect(self._show_skeleton)
        self._show_skeleton()

    def _show_skeleton(self) -> None:
        name = self.state.skeleton.name
        name = name if len(name) <= _LONGEST_NAME else name[: _LONGEST_NAME - 1] + "…"
        self.skeleton_button.setText(without_mnemonics(f"Skeleton: {name}"))

    def _edit_skeleton(self) -> None:
        from poseviewer.gui.project.skeleton_dialog import SkeletonDialog

        SkeletonDialog(self, self.state).open()

    def _ask_to_merge(self) -> None:
        state, project = self.state, self.state.project
        if not project:
            return

        def tell(report: MergeReport) -> None:
            (state.warned if report.disagreements else state.said).emit(str(report))

        if path := ask_for_file(self, state, "A project to merge", [SUFFIX]):
            long_edit(self, state, "Merge a project", lambda progress: merge_project(project, path, progress), tell)
