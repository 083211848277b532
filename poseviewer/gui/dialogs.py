"""What the dialogs share: their frame, their buttons and the choice of files."""

from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import (
    QDialog,
    QFileDialog,
    QHBoxLayout,
    QMessageBox,
    QPushButton,
    QWidget,
)

from poseviewer.gui.state import AppState
from poseviewer.gui.widgets import Item, button, column, row
from poseviewer.support.bundled import SAMPLE_DATA
from poseviewer.support.errors import InputError, describe


def dialog_footer(dialog: QDialog, text: str, confirm: Callable[[], object]) -> tuple[QPushButton, QHBoxLayout]:
    """The button that Enter presses, and the row that holds it beside Cancel."""
    main = button(text, confirm, role="primary")
    main.setDefault(True)
    return main, row(None, button("Cancel", dialog.reject), main)


class Dialog(QDialog):
    """It closes when the video changes under it, and its background work ends with it."""

    def __init__(self, parent: QWidget, state: AppState, title: str) -> None:
        super().__init__(parent)
        self.state = state
        self.setWindowTitle(title)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self._opened = state.opened
        self._job = object()
        state.video_changed.connect(self._close_if_stale)

    def fill(self, *items: Item, width: int = 480) -> None:
        self.setLayout(column(*items, margin=16, spacing=10))
        self.setMinimumWidth(width)

    def footer(self, text: str, confirm: Callable[[], object]) -> tuple[QPushButton, QHBoxLayout]:
        return dialog_footer(self, text, confirm)

    def preview(self, work: Callable[[], object], done: Callable[..., object], failed: Callable[[str], object]) -> None:
        """Work out in the background what the dialog's choices would do."""

        def on_error(error: Exception) -> None:
            if not isinstance(error, InputError | OSError):
                raise error
            text = error.cause if isinstance(error, InputError) else describe(error)
            failed(f"{text[:1].upper()}{text[1:]}.")

        self.state.jobs.start(self._job, lambda _: work(), done, on_error=on_error)

    def done(self, result: int) -> None:
        self.state.jobs.cancel(self._job)
        super().done(result)

    def _close_if_stale(self) -> None:
        if self.state.opened != self._opened:
            self.reject()


def home_folder(state: AppState) -> Path:
    """Beside the video, unless that is a sample or has gone."""
    folder = state.opened[0].videos.path(state.opened[1]).parent if state.opened else Path.home()
    return folder if folder.is_dir() and SAMPLE_DATA not in folder.parents else Path.home()


def file_filter(title: str, suffixes: Iterable[str]) -> str:
    return f"{title} ({' '.join(f'*{suffix}' for suffix in suffixes)})"


def ask_for_file(parent: QWidget, state: AppState, title: str, suffixes: Sequence[str]) -> Path | None:
    kinds = f"{file_filter(title, suffixes)};;All files (*)"
    path = QFileDialog.getOpenFileName(parent, title, str(home_folder(state)), kinds)[0]
    return Path(path) if path else None


def ask_for_target(parent: QWidget, title: str, suggested: Path, suffix: str) -> Path | None:
    """With no `suffix`, the name of a new folder."""
    chosen = QFileDialog.getSaveFileName(parent, title, str(suggested), file_filter(title, [suffix]) * bool(suffix))[0]
    return with_ending(parent, chosen, suffix) if chosen else None


def with_ending(parent: QWidget, chosen: str, suffix: str) -> Path | None:
    """The file dialog asked about replacing the name as it was typed, not the one with its ending."""
    path = Path(chosen if chosen.lower().endswith(suffix) else chosen + suffix)
    if str(path) == chosen or not path.is_file():
        return path
    buttons = QMessageBox.StandardButton
    question = QMessageBox(QMessageBox.Icon.Question, "Replace?", "", buttons.Yes | buttons.No, parent)
    question.setTextFormat(Qt.TextFormat.PlainText)
    question.setText(f"{path.name} already exists. Replace it?")
    return path if question.exec() == buttons.Yes else None


def tell(state: AppState, lines: Sequence[str]) -> None:
    """The first line passes by. Any others are worth reading, so they stay."""
    state.said.emit(lines[0])
    if lines[1:]:
        state.warned.emit(" ".join(lines[1:]))
