"""The File menu's ways in and out. Each dialog is imported when it is first asked for."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtGui import QAction
from PySide6.QtWidgets import QFileDialog, QWidget

from poseviewer.formats.recognition import LABEL_SUFFIXES, MOCAP_SUFFIXES
from poseviewer.gui.dialogs import ask_for_file, home_folder
from poseviewer.gui.state import AppState
from poseviewer.gui.widgets import action


def exchange_actions(owner: QWidget, state: AppState) -> list[QAction]:
    """They enable themselves: all but the last need an open video."""

    def make(text: str, ask: Callable[[QWidget, AppState], None], keys: str = "") -> QAction:
        return action(owner, text, partial(ask, owner, state), keys)

    needing_video = [
        make("Import labels or predictions…", ask_to_import, "Ctrl+I"),
        make("Import a folder of OpenPose or YOLO files…", _ask_to_import_folder),
        make("Import truth from motion capture…", _ask_for_truth),
        make("Export…", ask_to_export, "Ctrl+Shift+E"),
        make("Export a training set…", _ask_for_training_set),
    ]

    def enable() -> None:
        for each in needing_video:
            each.setEnabled(state.opened is not None)

    state.video_changed.connect(enable)
    enable()
    return [*needing_video, make("Convert a file…", _ask_to_convert)]


def ask_to_export(parent: QWidget, state: AppState) -> None:
    from poseviewer.gui.exchange.exporting import ExportDialog

    if state.opened:
        ExportDialog(parent, state).open()


def ask_to_import(parent: QWidget, state: AppState) -> None:
    if path := ask_for_file(parent, state, "Labels or predictions", LABEL_SUFFIXES):
        import_path(parent, state, path)


def can_import(path: Path) -> bool:
    """For a file that is dropped on the window."""
    return path.suffix.lower() in (*LABEL_SUFFIXES, *MOCAP_SUFFIXES)


def import_path(parent: QWidget, state: AppState, path: Path) -> None:
    if not state.opened:
        state.said.emit(f"Open the video first, then import {path.name}.")
    elif path.suffix.lower() in MOCAP_SUFFIXES:
        from poseviewer.gui.exchange.truth import start_truth

        start_truth(parent, state, path)
    else:
        from poseviewer.gui.exchange.importing import start_import

        start_import(parent, state, path)


def _ask_to_import_folder(parent: QWidget, state: AppState) -> None:
    if path := QFileDialog.getExistingDirectory(parent, "A folder of label files", str(home_folder(state))):
        import_path(parent, state, Path(path))


def _ask_for_truth(parent: QWidget, state: AppState) -> None:
    if path := ask_for_file(parent, state, "Motion capture", MOCAP_SUFFIXES):
        import_path(parent, state, path)


def _ask_for_training_set(parent: QWidget, state: AppState) -> None:
    from poseviewer.gui.exchange.training import TrainingSetDialog

    TrainingSetDialog(parent, state).open()


def _ask_to_convert(parent: QWidget, state: AppState) -> None:
    from poseviewer.gui.exchange.converting import ask_to_convert

    ask_to_convert(parent, state)
