"""The main window: its menus, and the start page or the editor."""

from collections.abc import Iterator, Sequence
from functools import cached_property, partial
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, cast

from PySide6.QtCore import QByteArray, QSize
from PySide6.QtGui import QAction, QCloseEvent, QDragEnterEvent, QDropEvent
from PySide6.QtWidgets import QApplication, QMainWindow, QMenu, QMessageBox, QSizePolicy, QStackedWidget, QWidget

from poseviewer import __version__
from poseviewer.drawing.palette import DARK, LIGHT
from poseviewer.gui import opening
from poseviewer.gui.collector import Collector
from poseviewer.gui.exchange.menu import can_import, exchange_actions, import_path
from poseviewer.gui.history import History
from poseviewer.gui.jobs import Steps
from poseviewer.gui.keys_dialog import KeysDialog
from poseviewer.gui.picture_export import PictureMenu, VideoExportDialog
from poseviewer.gui.preferences import preferences, recent_paths
from poseviewer.gui.results_menu import ResultsMenu
from poseviewer.gui.start_page import StartPage
from poseviewer.gui.state import AppState
from poseviewer.gui.status import ErrorDialog, JobStatus, log_path
from poseviewer.gui.theme import application_icon, apply_theme, palette
from poseviewer.gui.widgets import action, without_mnemonics
from poseviewer.labels.project import SUFFIX
from poseviewer.workflows.sample import SAMPLES

if TYPE_CHECKING:
    from poseviewer.gui.editor import Editor

_MESSAGE_MS = 8000
FIRST_SIZE = QSize(1366, 768)
# Room for the title bar and borders, whose size is not known until the window is shown.
_FRAME = QSize(16, 48)
# Importing these takes seconds, so it happens in the background once the window is up.
_NEEDED_FIRST = ("gui.editor", "gui.label.workspace", "gui.inspect.workspace")
_NEEDED_LATER = (
    "workflows.project_estimating",
    "gui.pose3d.workspace",
    "gui.evaluate.workspace",
    "gui.silhouette.view",
)


class MainWindow(QMainWindow):
    def __init__(self) -> None:
        super().__init__()
        self.state = state = AppState(self)
        self._collector = Collector(self)
        self.errors = ErrorDialog(self)
        self.history = History(self, state)
        self.start_page = StartPage(state, self.open_sample)
        self.job_status = JobStatus(state.jobs)
        self._pages = QStackedWidget()
        self._pages.addWidget(self.start_page)
        self.setCentralWidget(self._pages)
        self.statusBar().addPermanentWidget(self.job_status)
        self.statusBar().setSizeGripEnabled(False)
        self.statusBar().setFixedHeight(30)
        self.setWindowIcon(application_icon())
        self.setAcceptDrops(True)
        self._project_actions: list[QAction] = []
        self._make_menus()
        state.jobs.failed.connect(self.errors.report)
        state.said.connect(lambda text: self.statusBar().showMessage(text, _MESSAGE_MS))
        state.project_changed.connect(self._show_page)
        state.video_changed.connect(self._show_title)
        self.resize(FIRST_SIZE.boundedTo(self.screen().availableSize() - _FRAME))
        self.restoreGeometry(cast(QByteArray, preferences().value("layout/window", QByteArray())))
        self._show_page()
        later = partial(state.jobs.start_in_steps, "prepare", partial(self._prepare, _NEEDED_LATER, ("3D", "Evaluate")))
        first = partial(self._prepare, _NEEDED_FIRST, ("Label", "Inspect"))
        state.before_opening.append(state.jobs.start_in_steps("prepare", first, lambda _: later()))

    def _prepare(self, modules: Sequence[str], workspaces: Sequence[str]) -> Steps[None]:
        """Done a little at a time behind the start page, so that no click has to wait for it."""
        for module in modules:
            yield partial(import_module, f"poseviewer.{module}")
        for widget in (part for name in workspaces for part in self._parts_of(name)):
            yield None
            if self.state.project:
                return  # By now the work would be in the user's way.
            # A first painting loads fonts and styles, and takes several times as long as the later ones.
            widget.resize(widget.size().expandedTo(widget.sizeHint()))
            widget.grab()
            yield None

    def _parts_of(self, name: str) -> Iterator[QWidget]:
        if not self.state.project:
            yield self.editor.transport
            workspace = self.editor.workspace(name)
            yield from (workspace, workspace.panel)
            yield from workspace.pages()

    @cached_property
    def editor(self) -> "Editor":
        """Built once the window is up, so that the start page appears sooner."""
        from poseviewer.gui.editor import Editor

        editor = Editor(self.state, [self.history.undo, self.history.redo])
        editor.restore_layout(preferences())
        # Until it is shown, it has no say in how small the window can be.
        editor.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        self._pages.addWidget(editor)
        view = self._menus["View"]
        first = view.actions()[0]
        for group in ([*editor.tabs.values()], editor.view_actions):
            view.insertActions(first, group)
            view.insertSeparator(first)
            self._project_actions += group
        view.insertMenu(first, ResultsMenu(self, self.state))
        self._project_actions.append(self.menuBar().insertMenu(view.menuAction(), editor.estimate_bar.menu))
        self._enable_actions()
        return editor

    def open_paths(self, paths: list[Path]) -> None:
        opening.open_paths(self.state, paths)

    def open_sample(self, name: str = "solo") -> None:
        """With its features, heatmaps and a moving figure on show."""

        def demonstrate() -> None:
            self.editor.show_workspace("Inspect")
            if (opened := self.state.opened) and not opened[0].methods(opened[1]):
                self.editor.estimate_bar.whole.trigger()
            self.editor.transport.player.play()

        opening.open_sample(self.state, name, demonstrate)

    def _make_menus(self) -> None:
        state = self.state
        self._menus = {name: self.menuBar().addMenu(f"&{name}") for name in ("File", "Edit", "View", "Help")}
        file, edit, view, help_menu = self._menus.values()
        file.addAction(action(self, "Open…", partial(opening.ask_to_open, self, state), "Ctrl+O"))
        file.addAction(action(self, "Open a folder of images…", partial(opening.ask_to_open_folder, self, state)))
        recent = file.addMenu("Open recent")
        recent.aboutToShow.connect(partial(self._list_recent, recent))
        samples = file.addMenu("Open a sample")
        for name, title in SAMPLES.items():
            samples.addAction(title, partial(self.open_sample, name))
        file.addSeparator()
        file.addActions(exchange_actions(self, state))
        self._project_actions += [
            action(self, "Export a video with overlays…", self.export_video),
            PictureMenu(self, state).menuAction(),
            file.addSeparator(),
            action(self, "Save a copy of the project…", partial(opening.ask_to_save_copy, self, state), "Ctrl+Shift+S"),
            action(self, "Close the project", lambda: state.set_project(None), "Ctrl+W"),
        ]
        file.addActions(self._project_actions)
        file.addSeparator()
        file.addAction(action(self, "Quit", self.close, "Ctrl+Q"))
        action(self, "Show where the work is saved", self._say_where_saved, "Ctrl+S")
        edit.addActions([self.history.undo, self.history.redo])
        self.light_theme = action(self, "Light theme", self._use_light_theme, checked=palette() is LIGHT)
        view.addAction(self.light_theme)
        help_menu.addActions([action(self, "Keys", self.show_keys, "F1"), action(self, "About", self._show_about)])

    def export_video(self) -> VideoExportDialog:
        dialog = VideoExportDialog(self, self.state, self.editor.scene_view.orbit)
        dialog.open()
        return dialog

    def _list_recent(self, menu: QMenu) -> None:
        menu.clear()
        for path in recent_paths():
            menu.addAction(without_mnemonics(str(path)), partial(self.open_paths, [path]))
        if menu.isEmpty():
            menu.addAction("Nothing yet").setEnabled(False)

    def _show_page(self) -> None:
        is_open = self.state.project is not None
        self._pages.setCurrentWidget(self.editor if is_open else self.start_page)
        if is_open and not self.editor.current:
            self.editor.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Preferred)
            self.editor.show_workspace("Label")
        self._enable_actions()
        self._show_title()

    def _enable_actions(self) -> None:
        for each in self._project_actions:
            each.setEnabled(self.state.project is not None)

    def _show_title(self) -> None:
        opened = self.state.opened
        self.setWindowTitle(f"{opened[0].videos[opened[1]].name} – poseviewer" if opened else "poseviewer")

    def _say_where_saved(self) -> None:
        if project := self.state.project:
            self.state.said.emit(f"Every edit {'is' if project.on_disk else 'will be'} saved in {project.path}")

    def _use_light_theme(self, light: bool) -> None:
        colours = LIGHT if light else DARK
        preferences().setValue("theme", colours.name)
        apply_theme(cast(QApplication, QApplication.instance()), colours)
        self.state.display_changed.emit()

    def show_keys(self) -> KeysDialog:
        editor = self.editor
        workspaces = {name: editor.workspace(name) for name in editor.tabs}
        for workspace in workspaces.values():
            list(workspace.pages())
        groups = {
            "Everywhere": [
                *self.actions(),
                *editor.actions(),
                *editor.estimate_bar.actions(),
                *editor.project_panel.findChildren(QAction),
            ],
            "Moving in time": [*editor.transport.actions(), *editor.timeline.findChildren(QAction)],
        } | {name: [*w.findChildren(QAction), *w.panel.findChildren(QAction)] for name, w in workspaces.items()}
        dialog = KeysDialog(self, groups)
        dialog.finished.connect(dialog.deleteLater)
        dialog.show()
        return dialog

    def _show_about(self) -> None:
        from poseviewer.priors.cmu import CMU_CREDIT

        QMessageBox.about(self, "About", f"poseviewer {__version__}\n\n{CMU_CREDIT}\n\nThe log is {log_path()}")

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if any(url.isLocalFile() for url in event.mimeData().urls()):
            event.acceptProposedAction()

    def dropEvent(self, event: QDropEvent) -> None:
        """Labels are imported, and videos join a project that has been saved. Otherwise the drop opens by itself."""
        paths = [Path(url.toLocalFile()) for url in event.mimeData().urls() if url.isLocalFile()]
        project = self.state.project
        if project and len(paths) == 1 and can_import(paths[0]):
            import_path(self, self.state, paths[0])
        elif project and project.on_disk and not any(path.suffix.lower() == SUFFIX for path in paths):
            opening.add_videos(self.state, paths, show=True)
        elif paths:
            self.open_paths(paths)

    def closeEvent(self, event: QCloseEvent) -> None:
        settings = preferences()
        settings.setValue("layout/window", self.saveGeometry())
        if self.state.project:
            self.editor.save_layout(settings)
        self.state.pause_requested.emit()
        # A kernel that is compiling cannot be interrupted, and the user should not have to watch that.
        self.hide()
        self.state.close()
        self._collector.stop()
