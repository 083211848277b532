"""The 3D workspace: a bar that chooses the page and the viewpoint, above that page."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

from PySide6.QtGui import QActionGroup
from PySide6.QtWidgets import QStackedWidget, QWidget

from poseviewer.drawing.orbit import Orbit
from poseviewer.drawing.scene import VIEWPOINTS
from poseviewer.gui.pose3d.compare_page import ComparePage
from poseviewer.gui.pose3d.geometry_page import GeometryPage
from poseviewer.gui.pose3d.live import LiveFigure
from poseviewer.gui.pose3d.motion_page import MotionPage
from poseviewer.gui.pose3d.page import Page
from poseviewer.gui.pose3d.prior_choice import PriorChoice
from poseviewer.gui.pose3d.prior_page import PriorPage
from poseviewer.gui.pose3d.search_page import SearchPage
from poseviewer.gui.state import AppState
from poseviewer.gui.widgets import action, column, panel, row, tool_button
from poseviewer.gui.workspace import Workspace

_PAGES: dict[str, tuple[str, type[Page]]] = {
    "Motion": ("run", MotionPage),
    "Candidates": ("format-list-numbered", GeometryPage),
    "Swarm": ("scatter-plot-outline", SearchPage),
    "Compare": ("compare-horizontal", ComparePage),
    "Priors": ("human-queue", PriorPage),
}


class Pose3DWorkspace(Workspace):
    shows_scene = False

    def __init__(self, state: AppState) -> None:
        super().__init__(state)
        LiveFigure.of(state)
        self.prior_choice = PriorChoice(state)
        self._pages: dict[str, Page] = {}
        self._stack, self._panels = QStackedWidget(), column()
        self.panel.setLayout(column(self.prior_choice, self._panels, None, margin=10))
        self._eye: str | Orbit = Orbit()

        self.tabs, self._tab_group = {}, QActionGroup(self)
        for number, (name, (icon_name, _)) in enumerate(_PAGES.items(), 1):
            self.tabs[name] = self._tab_group.addAction(
                action(self, name, partial(self.show_page, name), str(number), icon_name)
            )
        self.viewpoints, self._viewpoint_group = {}, QActionGroup(self)
        for number, name in enumerate(VIEWPOINTS, 6):
            self.viewpoints[name] = self._viewpoint_group.addAction(
                action(self, name.capitalize(), partial(self.look, name), str(number))
            )
        for each in (*self.tabs.values(), *self.viewpoints.values()):
            each.setCheckable(True)
        tabs = [tool_button(tab, with_text=True) for tab in self.tabs.values()]
        bar = row(*tabs, None, *map(tool_button, self.viewpoints.values()), margin=4, spacing=2)
        self.setLayout(column(panel(bar, "header"), self._stack, spacing=0, growing=[self._stack]))
        self.show_page("Motion")

    def pages(self) -> Iterator[QWidget]:
        return map(self.page, _PAGES)

    def page(self, name: str) -> Page:
        """Built when it is first asked for."""
        if name not in self._pages:
            self._pages[name] = page = _PAGES[name][1](self.state)
            self._stack.addWidget(page)
            self._panels.addWidget(page.panel)
            page.panel.hide()
            for view in page.views:
                view.orbited.connect(self.look)
        return self._pages[name]

    def show_page(self, name: str) -> Page:
        page = self.page(name)
        self.tabs[name].setChecked(True)
        self._stack.setCurrentWidget(page)
        for each in self._pages.values():
            each.panel.setVisible(each is page)
        self.look(self._eye)
        return page

    def look(self, eye: str | Orbit) -> None:
        """From one of `VIEWPOINTS`, or from anywhere. All views turn together."""
        self._eye = eye
        for name, each in self.viewpoints.items():
            each.setChecked(name == eye)
        for view in (view for page in self._pages.values() for view in page.views):
            if isinstance(eye, str):
                view.look_from(eye)
            else:
                view.set_orbit(eye)

    def play_motion(self, path: Path) -> None:
        page = self.show_page("Priors")
        assert isinstance(page, PriorPage)
        page.play_motion(path)
