"""The Label workspace: its canvas, keys, toolbar and side panel."""

from functools import partial

from PySide6.QtGui import QAction, QActionGroup
from PySide6.QtWidgets import QMenu, QToolButton

from poseviewer.gui.canvas import VideoCanvas
from poseviewer.gui.label.commands import Commands
from poseviewer.gui.label.guides import AdviceLayer, FlowLayer, GhostLayer
from poseviewer.gui.label.pose_card import PoseCard
from poseviewer.gui.label.review_list import ReviewList
from poseviewer.gui.label.tones import TonesMenu
from poseviewer.gui.label.tool import PointTool
from poseviewer.gui.label.tracker import Tracker
from poseviewer.gui.label.training import train_and_estimate
from poseviewer.gui.layers import BoxLayer, PoseLayer
from poseviewer.gui.state import AppState
from poseviewer.gui.widgets import action, button, column, panel, row, tool_button
from poseviewer.gui.workspace import Workspace
from poseviewer.labels.poses import Origin, Visibility

_FLOWS = {"DIS flow (fast)": "dis", "TV-L1 flow (slow)": "tvl1"}
_ARROWS = {"Left": (-1, 0), "Right": (1, 0), "Up": (0, -1), "Down": (0, 1)}
_LONG_NUDGE = 5


class LabelWorkspace(Workspace):
    def __init__(self, state: AppState) -> None:
        super().__init__(state)
        self.tracker = Tracker(state, self)
        self.commands = commands = Commands(self, state, self.tracker)
        self.canvas = VideoCanvas(state)
        self.canvas.setAccessibleName("Labels")
        self.ghosts, self.flow = GhostLayer(state), FlowLayer(state, self.tracker, self.canvas.update)
        self.canvas.layers = [
            self.flow,
            self.ghosts,
            PoseLayer(state),
            AdviceLayer(commands),
            PointTool(commands),
            BoxLayer(state),
        ]
        self.tones = TonesMenu(self, state)
        self.review = ReviewList(self, commands)
        self.card = PoseCard(commands, self._point_actions())
        self.train = action(
            self, "Train on the labels and estimate the rest", partial(train_and_estimate, state), "Ctrl+T"
        )

        toolbar = row(
            row(*map(tool_button, self._pose_actions()), spacing=0),
            row(*self._tracking_buttons(), spacing=0),
            None,
            row(*self._view_buttons(), spacing=0),
            margin=3,
            spacing=14,
        )
        self.setLayout(column(panel(toolbar, "header"), self.canvas, spacing=0, growing=[self.canvas]))
        self.setFocusProxy(self.canvas)
        train = button("Train and estimate the rest", self.train.trigger, "school-outline", tip=self.train.toolTip())
        self.panel.setLayout(column(self.card, self.review, train, margin=8, spacing=4, growing=[self.review]))
        self._person = state.person
        state.frame_changed.connect(self._start_at_first_landmark)
        state.selection_changed.connect(self._follow_person)

    def _follow_person(self) -> None:
        if self._person != self.state.person:
            self._person = self.state.person
            self._start_at_first_landmark()

    def _start_at_first_landmark(self) -> None:
        """After a finished pose, an empty one starts from the top. Otherwise one landmark can be followed through."""
        if self.commands.finished_pose and self.isVisible() and (self.commands.points["origin"] == Origin.NONE).all():
            self.commands.finished_pose = False
            self.state.select(landmark=0)

    def _point_actions(self) -> list[QAction]:
        state, commands = self.state, self.commands
        action(self, "Previous landmark", lambda: commands.aim(state.landmark - 1), "W")
        action(self, "Next landmark", lambda: commands.aim(state.landmark + 1), "S")
        for key, (across, down) in _ARROWS.items():
            action(self, f"Nudge {key.lower()}", partial(commands.nudge, across, down), f"Ctrl+{key}")
            far = partial(commands.nudge, _LONG_NUDGE * across, _LONG_NUDGE * down)
            action(self, f"Nudge {key.lower()} by {_LONG_NUDGE} pixels", far, f"Ctrl+Shift+{key}")
        return [
            action(self, "Occluded", partial(commands.toggle_visibility, Visibility.OCCLUDED), "Q", "eye-off-outline"),
            action(self, "Outside", partial(commands.toggle_visibility, Visibility.OUTSIDE), "O", "image-off-outline"),
            action(self, "Delete point", partial(commands.delete, False), ["Del", "Backspace"], "close"),
        ]

    def _pose_actions(self) -> list[QAction]:
        commands = self.commands
        action(self, "Swap left and right for this landmark", partial(commands.swap_sides, "landmark"), "Alt+X")
        return [
            action(
                self,
                "Confirm the pose, or accept the selected frames as labels",
                commands.accept,
                ["Return", "Enter"],
                "check-all",
            ),
            action(
                self, "Start from the nearest frame's pose", commands.start_from_neighbour, "C", "content-duplicate"
            ),
            action(self, "Copy the pose", commands.copy, "Ctrl+C", "content-copy"),
            action(self, "Paste the pose", commands.paste, "Ctrl+V", "content-paste"),
            action(
                self, "Swap left and right for this limb", partial(commands.swap_sides, "limb"), "X", "swap-horizontal"
            ),
            action(
                self,
                "Swap left and right for the body",
                partial(commands.swap_sides, "body"),
                "Shift+X",
                "flip-horizontal",
            ),
            action(self, "Clear tracked points and lift deletions", commands.reset, "Ctrl+Del", "broom"),
            action(
                self,
                "Delete the pose",
                partial(commands.delete, True),
                ["Shift+Del", "Shift+Backspace"],
                "delete-outline",
            ),
        ]

    def _tracking_buttons(self) -> list[QToolButton]:
        tracker = self.tracker
        both, backward, between, forward = (
            action(self, text, partial(tracker.propagate, direction), key, icon_name)
            for text, direction, key, icon_name in (
                ("Propagate", "both", "P", "vector-polyline"),
                ("Propagate backwards from here", "backward", ",", "arrow-expand-left"),
                ("Propagate only between labelled frames", "between", "Shift+P", "arrow-collapse-horizontal"),
                ("Propagate forwards from here", "forward", ".", "arrow-expand-right"),
            )
        )
        self.options = QMenu(self)
        one = action(
            self,
            "Propagate only the selected landmark",
            lambda on: setattr(tracker, "all_landmarks", not on),
            "L",
            checked=False,
        )
        follow = action(
            self, "Solve again after a correction", partial(setattr, tracker, "follows_corrections"), checked=True
        )
        one.toggled.connect(lambda on: both.setIconText("Propagate one" if on else "Propagate"))
        everyone = action(self, "Propagate everyone", partial(tracker.propagate, "both", everyone=True), "Ctrl+P")
        self.options.addActions([everyone, one, follow])
        self.options.addSeparator()
        flows = QActionGroup(self)
        for text, method in _FLOWS.items():
            flows.addAction(action(self, text, partial(self._use_flow, method), checked=method == tracker.flow))
        self.options.addActions(flows.actions())
        options = self._menu_button("Propagation options", "tune-variant", self.options)
        return [tool_button(both, with_text=True), *map(tool_button, (backward, between, forward)), options]

    def _use_flow(self, method: str, chosen: bool) -> None:
        if chosen:
            self.tracker.flow = method
            self.canvas.update()

    def _view_buttons(self) -> list[QToolButton]:
        def show(layer: GhostLayer | FlowLayer, on: bool) -> None:
            layer.on = on
            self.canvas.update()

        return [
            tool_button(
                action(self, "Show neighbouring frames", partial(show, self.ghosts), "G", "animation-outline", False)
            ),
            tool_button(action(self, "Show the flow as arrows", partial(show, self.flow), "A", "weather-windy", False)),
            self._menu_button("Brightness and contrast", "brightness-6", self.tones),
        ]

    def _menu_button(self, text: str, icon_name: str, menu: QMenu) -> QToolButton:
        def drop_down() -> None:
            menu.popup(widget.mapToGlobal(widget.rect().bottomLeft()))

        widget = tool_button(action(self, text, drop_down, icon_name=icon_name))
        return widget
