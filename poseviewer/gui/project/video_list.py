"""The project's videos, and which of them cannot be found or read."""

from pathlib import Path

from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtWidgets import QFileDialog, QListWidgetItem, QMenu, QWidget

from poseviewer.gui.dialogs import file_filter, home_folder
from poseviewer.gui.opening import add_videos
from poseviewer.gui.project.editing import edit, long_edit
from poseviewer.gui.project.video_dialog import VideoDialog
from poseviewer.gui.state import AppState
from poseviewer.gui.theme import icon, palette
from poseviewer.gui.widgets import action, button, column, heading, plain_list, plain_tip, row, tool_button
from poseviewer.labels.project import Project
from poseviewer.labels.store import Change
from poseviewer.media.opening import IMAGE_SUFFIXES, VIDEO_SUFFIXES
from poseviewer.support.errors import InputError
from poseviewer.support.progress import Progress
from poseviewer.support.wording import counted

ID = Qt.ItemDataRole.UserRole
_MEDIA_FILES = file_filter("Videos and images", [*VIDEO_SUFFIXES, *IMAGE_SUFFIXES]) + ";;All files (*)"


def _problems(project: Project, progress: Progress) -> dict[int, str]:
    problems = {}
    for video in project.videos.ids:
        progress.check()
        try:
            project.videos.locate(video)
        except InputError as error:
            problems[video] = str(error)
    return problems


class VideoList(QWidget):
    def __init__(self, state: AppState) -> None:
        super().__init__()
        self.state = state
        self.problems: dict[int, str] = {}
        self.list = plain_list()
        self.list.setTextElideMode(Qt.TextElideMode.ElideMiddle)
        self.relink_button = button("", self._ask_to_relink, "link-variant", tip="Choose the folder where they are now")
        add = action(self, "Add videos…", self._ask_to_add, "Ctrl+Shift+O", "plus")
        settings = action(self, "Camera and frame rate…", self.show_settings, icon_name="camera-outline")
        self._need_video = [
            settings,
            action(self, "Use another file for this video…", self._ask_to_replace),
            action(self, "Remove from the project", self._remove),
        ]
        commands = [add, action(self, "Add a folder of images…", self._ask_to_add_folder), *self._need_video]
        self.list.addActions(commands)
        action(self, "Previous video", lambda: self._step(-1), "PgUp")
        action(self, "Next video", lambda: self._step(1), "PgDown")
        self.menu = QMenu(self)
        self.menu.addActions(commands)
        more = action(self, "More", lambda: self.menu.popup(self.cursor().pos()), icon_name="dots-horizontal")
        header = row(heading("Videos"), None, *map(tool_button, (add, settings, more)), spacing=0)
        self.setLayout(column(header, self.list, self.relink_button, spacing=4))
        self.list.currentItemChanged.connect(self._choose)
        self.list.itemDoubleClicked.connect(self.show_settings)
        state.project_changed.connect(self._start_again)
        state.video_changed.connect(self._note_outcome)
        state.edited.connect(self._on_edit)
        self._start_again()

    def _start_again(self) -> None:
        self.problems = {}
        self._fill()
        self._check()

    def _check(self) -> None:
        if project := self.state.project:
            self.state.jobs.start(self, lambda progress: _problems(project, progress), self._adopt)

    def _adopt(self, problems: dict[int, str]) -> None:
        self.problems = problems
        state = self.state
        if state.video is not None and state.problem and not state.media:
            self.problems[state.video] = state.problem
        self._fill()

    def _note_outcome(self) -> None:
        """A video can be where it should be and still fail to open."""
        state = self.state
        if state.video is not None and state.media:
            self.problems.pop(state.video, None)
        elif state.video is not None and state.problem:
            self.problems[state.video] = state.problem
        self._fill()

    def _on_edit(self, change: Change) -> None:
        state = self.state
        if change.sheet in ("video", "location"):
            self._check()
            if change.video == state.video and state.opened and state.problem and not state.media:
                state.show_video(state.video)

    def _fill(self) -> None:
        project = self.state.project
        videos = list(project.videos) if project else []
        icons = icon("filmstrip"), icon("alert-outline", palette().warning)
        with QSignalBlocker(self.list):
            while self.list.count() > len(videos):
                self.list.takeItem(len(videos))
            for index, video in enumerate(videos):
                item = self.list.item(index) or QListWidgetItem(self.list)
                item.setText(video.name)
                item.setData(ID, video.id)
                item.setIcon(icons[video.id in self.problems])
                facts = f"{video.name}\n{video.frames:,} frames, {video.width} × {video.height}"
                item.setToolTip(plain_tip(self.problems.get(video.id, facts)))
                if video.id == self.state.video and item is not self.list.currentItem():
                    self.list.setCurrentItem(item)
        lost = sum(video.id in self.problems for video in videos)
        self.relink_button.setText(f"Relink {counted(lost, 'video')}…")
        self.relink_button.setVisible(lost > 0)
        for each in self._need_video:
            each.setEnabled(self.state.opened is not None)

    def _choose(self, item: QListWidgetItem | None) -> None:
        if item and item.data(ID) != self.state.video:
            self.state.show_video(item.data(ID))

    def _step(self, direction: int) -> None:
        if 0 <= (index := self.list.currentRow() + direction) < self.list.count():
            self.list.setCurrentRow(index)

    @property
    def _folder(self) -> str:
        return str(home_folder(self.state))

    def _ask_to_add(self) -> None:
        paths = QFileDialog.getOpenFileNames(self, "Add videos", self._folder, _MEDIA_FILES)[0]
        add_videos(self.state, [Path(path) for path in paths], show=True)

    def _ask_to_add_folder(self) -> None:
        if path := QFileDialog.getExistingDirectory(self, "Add a folder of images", self._folder):
            add_videos(self.state, [Path(path)], show=True)

    def _ask_to_relink(self) -> None:
        project = self.state.project
        if not project:
            return

        def tell(found: list[int]) -> None:
            self._check()
            self.state.said.emit(f"Found {len(found)} of {lost}" if found else f"None of the lost videos is in {path}")

        lost = len(self.problems)
        if path := QFileDialog.getExistingDirectory(self, "Where are the videos now?", str(project.path.parent)):
            self.state.jobs.start(
                "relink", lambda progress: project.videos.relink(path, progress), tell, title="Relinking"
            )

    def _ask_to_replace(self) -> None:
        if not (opened := self.state.opened):
            return
        project, video = opened
        if project.videos.path(video).is_dir():
            path = QFileDialog.getExistingDirectory(self, "The same images", self._folder)
        else:
            path = QFileDialog.getOpenFileName(self, "The same footage", self._folder, _MEDIA_FILES)[0]
        if path:
            state = self.state
            long_edit(
                self,
                state,
                "Replace a video",
                lambda _: project.videos.replace(video, path),
                lambda _: state.show_video(video),
            )

    def _remove(self) -> None:
        def tell(_: None) -> None:
            self.state.said.emit("Removed the video and its labels from the project. Ctrl+Z brings them back.")

        edit(self, self.state, "Remove a video", lambda project, video: project.videos.remove(video), None, tell)

    def show_settings(self) -> None:
        if self.state.opened:
            VideoDialog(self, self.state).open()
