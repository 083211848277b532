"""Converting one file to another format, with no project."""

from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QFileDialog, QWidget

from poseviewer.formats.recognition import LABEL_SUFFIXES, MOCAP_SUFFIXES
from poseviewer.formats.registry import FORMATS
from poseviewer.gui.dialogs import ask_for_file, file_filter, tell, with_ending
from poseviewer.gui.exchange.markers import MarkerChoice, retry_with_markers
from poseviewer.gui.state import AppState
from poseviewer.workflows.convert import convert


def ask_to_convert(parent: QWidget, state: AppState) -> None:
    if not (source := ask_for_file(parent, state, "Labels or motion capture", [*LABEL_SUFFIXES, *MOCAP_SUFFIXES])):
        return
    filters = {file_filter(known.title, [known.suffix]): name for name, known in FORMATS.items()}
    suggested = source.with_name(f"{source.stem}_converted")
    chosen, picked = QFileDialog.getSaveFileName(parent, "Convert to", str(suggested), ";;".join(filters))
    if chosen:
        name = filters.get(picked, "csv")
        # An ending that was typed counts for more than a filter that was left alone.
        typed = next((key for key, f in FORMATS.items() if f.suffix and chosen.lower().endswith(f.suffix)), name)
        name = name if FORMATS[typed].suffix == FORMATS[name].suffix else typed
        if target := with_ending(parent, chosen, FORMATS[name].suffix):
            start_conversion(parent, state, source, target, name)


def start_conversion(
    parent: QWidget, state: AppState, source: Path, target: Path, name: str, markers: MarkerChoice | None = None
) -> None:
    state.jobs.start(
        ("export", target),
        lambda progress: convert(source, target, name, markers=markers, progress=progress),
        lambda done: tell(state, done.notes),
        title=f"Converting {source.name}",
        on_error=retry_with_markers(parent, state, partial(start_conversion, parent, state, source, target, name)),
    )
