"""Asking the user about a marker set that we do not know."""

from collections.abc import Callable

from PySide6.QtWidgets import QWidget

from poseviewer.body.skeleton import BODY
from poseviewer.formats.mocap import UnmappedMarkers
from poseviewer.gui.exchange.pairing import PairingDialog
from poseviewer.gui.state import AppState

MarkerChoice = dict[str, list[str]]

_EXPLANATION = (
    "The markers' names do not tell where all the joints are. Choose a marker for each landmark, or the two on either "
    "side of the joint. The spine can be left out: it then lies between the shoulders and between the hips."
)


def marker_dialog(parent: QWidget, error: UnmappedMarkers) -> PairingDialog:
    blanks = {name: "No marker" if name in error.missing else "Recognised" for name in BODY.landmarks}
    return PairingDialog(parent, "Map the markers", _EXPLANATION, BODY.landmarks, error.markers, {}, True, blanks)


def ask_for_markers(parent: QWidget, error: UnmappedMarkers) -> MarkerChoice | None:
    """A map for `load_mocap`, or None if the user gives none."""
    dialog = marker_dialog(parent, error)
    chosen = dialog.pairs() if dialog.exec() else None
    dialog.deleteLater()
    return chosen or None


def retry_with_markers(
    parent: QWidget, state: AppState, retry: Callable[[MarkerChoice], object]
) -> Callable[[Exception], None]:
    """An `on_error` for a job that reads motion capture."""

    def on_error(error: Exception) -> None:
        if not isinstance(error, UnmappedMarkers):
            state.jobs.failed.emit(error)
        elif chosen := ask_for_markers(parent, error):
            retry(chosen)

    return on_error
