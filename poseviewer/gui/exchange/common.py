"""Moved to gui/dialogs.py and gui/widgets.py."""

from poseviewer.gui.dialogs import Dialog, ask_for_target, file_filter, home_folder, with_ending
from poseviewer.gui.widgets import form

__all__ = ["Dialog", "ask_for_target", "file_filter", "form", "home_folder", "with_ending"]
