"""What the window tells the user: running jobs, warnings and errors."""

import logging
import time
from pathlib import Path

import platformdirs
from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QMessageBox, QProgressBar, QWidget

from poseviewer.gui.jobs import Job, Jobs
from poseviewer.gui.widgets import action, label, row, tool_button
from poseviewer.support.errors import InputError, describe

_REFRESH_MS = 100
# Work that ends sooner than this would only make the status bar flicker.
_QUIET_SECONDS = 0.25
_STEPS = 1000


def log_path() -> Path:
    return platformdirs.user_log_path("poseviewer", appauthor=False) / "poseviewer.log"


class JobStatus(QWidget):
    """The oldest running job that has a title, with its progress and a way to cancel it."""

    def __init__(self, jobs: Jobs) -> None:
        super().__init__()
        self._jobs = jobs
        self._text = label(role="muted")
        self._bar = QProgressBar(textVisible=False)
        self._bar.setFixedWidth(150)
        self.cancel_action = action(self, "Cancel", self._cancel, icon_name="close")
        self.setLayout(row(self._text, self._bar, tool_button(self.cancel_action)))
        self._timer = QTimer(self, interval=_REFRESH_MS)
        self._timer.timeout.connect(self._refresh)
        jobs.changed.connect(self._refresh)
        self.hide()

    def _listed(self) -> list[Job]:
        return [job for job in self._jobs.running if job.title]

    def _cancel(self) -> None:
        if job := next((job for job in self._listed() if not job.progress.cancelled), None):
            self._jobs.cancel(job.key)

    def _refresh(self) -> None:
        listed = self._listed()
        self.setVisible(bool(listed) and time.monotonic() - listed[0].started > _QUIET_SECONDS)
        if not listed:
            self._timer.stop()
            return
        if not self._timer.isActive():
            self._timer.start()
        job = listed[0]
        detail = "stopping" if job.progress.cancelled else job.message
        text = f"{job.title} · {detail}" if detail and detail != job.title else job.title
        self._text.setText(text + (f"  (and {len(listed) - 1} more)" if len(listed) > 1 else ""))
        self._bar.setMaximum(_STEPS if job.fraction else 0)
        self._bar.setValue(round(_STEPS * job.fraction))


class Banner(QWidget):
    """A warning that stays until it is dismissed."""

    def __init__(self) -> None:
        super().__init__()
        self.setObjectName("banner")
        self.setAttribute(Qt.WidgetAttribute.WA_StyledBackground)
        self.text = label(wrap=True)
        layout = row(self.text, tool_button(action(self, "Dismiss", self.hide, icon_name="close")), margin=6)
        layout.setStretch(0, 1)
        self.setLayout(layout)
        self.hide()

    def warn(self, text: str) -> None:
        self.text.setText(text)
        self.setVisible(bool(text))


class ErrorDialog(QMessageBox):
    """One dialog for all errors, so that a repeating fault cannot bury the window under copies."""

    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle("poseviewer")
        self.setTextFormat(Qt.TextFormat.PlainText)
        self.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.setStandardButtons(QMessageBox.StandardButton.Ok)

    def report(self, error: BaseException) -> None:
        if isinstance(error, InputError | OSError):
            self.setIcon(QMessageBox.Icon.Warning)
            text = describe(error)
            names_a_file = isinstance(error, OSError) or error.path
            self.setText(f"{text if names_a_file else text[:1].upper() + text[1:]}.")
        else:
            logging.getLogger("poseviewer").error("Unexpected error", exc_info=error)
            self.setIcon(QMessageBox.Icon.Critical)
            self.setText(
                f"Something went wrong, but your finished edits are saved and you can carry on.\n\n"
                f"{type(error).__name__}: {error}\n\nThe details are in {log_path()}"
            )
        if not self.isVisible():
            self.open()
