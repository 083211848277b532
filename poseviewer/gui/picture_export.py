"""Saving what the window shows: any visible view as a picture, or the video with overlays."""

from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QCheckBox, QFileDialog, QGraphicsView, QMenu, QWidget

from poseviewer.drawing.orbit import Orbit
from poseviewer.drawing.stills import save_still
from poseviewer.formats.paths import protect_inputs
from poseviewer.gui.dialogs import Dialog, ask_for_target, home_folder, with_ending
from poseviewer.gui.picture import Picture
from poseviewer.gui.state import AppState
from poseviewer.gui.theme import palette
from poseviewer.gui.widgets import choice, column, form, without_mnemonics
from poseviewer.support.progress import Progress

_PIXELS_PER_UNIT = 2
_KINDS = {"PNG picture (*.png)": ".png", "SVG drawing (*.svg)": ".svg"}


def visible_views(window: QWidget) -> list[Picture | QGraphicsView]:
    views: list[Picture | QGraphicsView] = [*window.findChildren(Picture), *window.findChildren(QGraphicsView)]
    return [view for view in views if view.isVisible() and view.accessibleName()]


def save_view(state: AppState, view: Picture | QGraphicsView, path: Path) -> None:
    _check_target(state, path)
    save_still(
        path, view.paint if isinstance(view, Picture) else view.render, view.width(), view.height(), _PIXELS_PER_UNIT
    )
    state.said.emit(f"Saved {path}")


def _check_target(state: AppState, path: Path) -> None:
    if project := state.project:
        protect_inputs(path, map(project.videos.path, project.videos.ids))


class PictureMenu(QMenu):
    def __init__(self, window: QWidget, state: AppState) -> None:
        super().__init__("Save a picture of", window)
        self._window, self.state = window, state
        self.aboutToShow.connect(self._fill)

    def _fill(self) -> None:
        self.clear()
        for view in visible_views(self._window):
            self.addAction(without_mnemonics(f"{view.accessibleName()}…"), partial(self._ask, view))

    def _ask(self, view: Picture | QGraphicsView) -> None:
        self.state.pause_requested.emit()
        name = "".join(letter for letter in view.accessibleName() if letter.isalnum() or letter == " ")
        suggested = str(home_folder(self.state) / name)
        chosen, kind = QFileDialog.getSaveFileName(self._window, "Save a picture", suggested, ";;".join(_KINDS))
        typed = Path(chosen).suffix.lower()
        suffix = typed if typed in _KINDS.values() else _KINDS.get(kind, ".png")
        if chosen and (path := with_ending(self._window, chosen, suffix)):
            save_view(self.state, view, path)


class VideoExportDialog(Dialog):
    """The 3D view is seen as it is in the window, and heatmaps are those of the selected landmark."""

    def __init__(self, parent: QWidget, state: AppState, orbit: Orbit) -> None:
        from poseviewer.drawing.composition import OVERLAYS

        super().__init__(parent, state, "Export a video")
        self._orbit = orbit
        self.overlays = {name: QCheckBox(title) for name, title in OVERLAYS.items()}
        self.scene = QCheckBox("The 3D view beside the video")
        for box in (self.overlays["poses"], self.scene):
            box.setChecked(True)
        selected = state.frame_range
        ranges = {f"The selection, {selected[0]} to {selected[-1]}": True} if selected else {}
        self.frames = choice(ranges | {"All": False}, lambda _: None)
        self.pixels = choice({f"{height} pixels": height for height in (720, 1080, 2160)}, lambda _: None)
        self.fill(
            form(
                ("Show", column(*self.overlays.values(), self.scene)), ("Frames", self.frames), ("Height", self.pixels)
            ),
            self.footer("Export…", self._ask)[1],
            width=380,
        )

    def _ask(self) -> None:
        if opened := self.state.opened:
            suggested = home_folder(self.state) / f"{Path(opened[0].videos[opened[1]].name).stem}-poses.mp4"
            if path := ask_for_target(self, "Video", suggested, ".mp4"):
                self.export(path)

    def export(self, path: Path) -> None:
        from poseviewer.drawing.composition import Composition, Look
        from poseviewer.drawing.rendering import write_composition
        from poseviewer.workflows.footage import Footage

        state = self.state
        if not state.opened:
            return
        _check_target(state, path)
        (project, video), source, name = state.opened, state.source, state.skeleton.landmarks[state.landmark]
        look = Look(
            overlays=frozenset(overlay for overlay, box in self.overlays.items() if box.isChecked()),
            scene=self.scene.isChecked(),
            viewpoint=self._orbit,
            colours=palette(),
            person=state.person,
            landmark=source.skeleton.index(name) if source and name in source.skeleton.landmarks else None,
            strategy=state.settings.strategy,
        )
        frames, height = state.frame_range if self.frames.currentData() else None, self.pixels.currentData()

        def work(progress: Progress) -> None:
            with project.videos.open(video) as media:
                composition = Composition(Footage.of_project(project, video, media), look, source)
                write_composition(path, composition, frames, height, progress)

        state.jobs.start(
            ("render", path), work, lambda _: state.said.emit(f"Saved {path}"), title="Exporting the video"
        )
        self.accept()
