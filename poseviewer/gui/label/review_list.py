"""The review list, and the key that goes to the frame most worth labelling."""

import time
from functools import partial
from typing import TYPE_CHECKING, cast

from PySide6.QtCore import QModelIndex, QPersistentModelIndex, QRect, QSignalBlocker, QSize, Qt, QTimer
from PySide6.QtGui import QColor, QShowEvent
from PySide6.QtWidgets import (
    QListWidget,
    QListWidgetItem,
    QSizePolicy,
    QStyledItemDelegate,
    QStyleOptionViewItem,
    QWidget,
)

from poseviewer.gui.label.commands import Commands
from poseviewer.gui.project.editing import edit
from poseviewer.gui.theme import palette
from poseviewer.gui.widgets import (
    action,
    button,
    column,
    heading,
    label,
    plain_list,
    plain_tip,
    row,
    tool_button,
    without_mnemonics,
)
from poseviewer.labels import edits
from poseviewer.labels.merging import resolve_dispute
from poseviewer.labels.store import NONE, Change
from poseviewer.support.progress import Progress

if TYPE_CHECKING:
    from poseviewer.tracking.checks import Suggestion
    from poseviewer.workflows.project_review import ReviewItem

_PAUSE_MS = 250
# In a long video the list is refreshed more seldom, so that it takes at most this share of the time.
_BUSY_SHARE = 0.2
_MOST_SHOWN = 200
_BESIDE_TEXT = 42  # the tick box and the margins


class _WrappedRows(QStyledItemDelegate):
    """Qt wraps for the whole row's width when it measures, and for the width beside the tick box when it draws."""

    def sizeHint(self, option: QStyleOptionViewItem, index: QModelIndex | QPersistentModelIndex) -> QSize:
        width = cast(QListWidget, self.parent()).viewport().width()
        room = QRect(0, 0, width - _BESIDE_TEXT, 0)
        return QSize(width, option.fontMetrics.boundingRect(room, Qt.TextFlag.TextWordWrap, index.data()).height() + 8)


class ReviewList(QWidget):
    def __init__(self, owner: QWidget, commands: Commands) -> None:
        super().__init__()
        self.commands, self.state = commands, commands.state
        self.items: list[ReviewItem] = []
        self._stale = True
        self._suggest_when_idle = False
        self._timer = QTimer(self, singleShot=True, interval=_PAUSE_MS)
        self._timer.timeout.connect(self._refresh)
        self.list = plain_list()
        self.list.setWordWrap(True)
        self.list.setItemDelegate(_WrappedRows(self.list))
        self.list.setResizeMode(QListWidget.ResizeMode.Adjust)
        # Lines are wrapped for one width, so the scroll bar must not come and go.
        self.list.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOn)
        self.list.setTextElideMode(Qt.TextElideMode.ElideNone)
        self.list.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Ignored)
        self._heading = heading("Review")
        self._hint = label("Nothing to review. Likely mistakes appear here, worst first.", "muted", wrap=True)
        self._hint.setAlignment(Qt.AlignmentFlag.AlignTop)
        self.keep = button("Keep mine", partial(self._resolve, None))
        self.take = button("", partial(self._resolve, 0))
        self.next_frame = action(owner, "Go to the frame most worth labelling", self.suggest, "N", "target")
        self.next_frame.setIconText("Label next")
        controls = [
            action(owner, "Next finding", self._visit_next, "R", "playlist-play"),
            action(owner, "Mark the finding, or this pose, as done", self._mark_current, "D", "check"),
        ]
        header = row(
            self._heading, None, tool_button(self.next_frame, with_text=True), *map(tool_button, controls), spacing=0
        )
        either = [self._hint, self.list]
        self.setLayout(column(header, row(self.keep, self.take), *either, spacing=2, growing=either))
        self.list.itemPressed.connect(lambda item: self._visit(self.list.row(item)))
        self.list.itemChanged.connect(self._on_tick)
        state = self.state
        state.edited.connect(self._on_edit)
        state.video_changed.connect(self._start_again)
        state.frame_changed.connect(self._timer.start)  # stepping and playing come first
        state.jobs.changed.connect(self._suggest_if_waiting)
        for signal in (state.poses_changed, state.selection_changed):
            signal.connect(self._show_dispute)
        self._show([])
        self._show_dispute()

    # Keeping up to date

    def showEvent(self, event: QShowEvent) -> None:
        self._timer.start()

    def _start_again(self) -> None:
        for key in (self, "suggest"):
            self.state.jobs.cancel(key)
        self._timer.setInterval(_PAUSE_MS)
        self._show([])
        self._stale, self._suggest_when_idle = True, False
        self._timer.start()  # the first picture and the timeline come first

    def _on_edit(self, change: Change) -> None:
        if change.sheet == "skeleton":  # findings and suggestions number the old landmarks
            self.commands.suggested = (NONE, NONE), ()
            self._start_again()
        elif change.video in (self.state.video, NONE):
            self._stale = True
            self._timer.start()

    def _refresh(self) -> None:
        opened = self.state.opened
        if not (self._stale and self.isVisible() and opened and self.state.media):
            return
        self._stale = False
        project, video = opened
        if not any(sheet.startswith("poses/") for sheet in project.store.sheets(video)):
            self._show([])
            return

        def work(progress: Progress) -> tuple[list["ReviewItem"], float]:
            from poseviewer.workflows.project_review import review_video

            started = time.thread_time()
            return review_video(project, video, progress), time.thread_time() - started

        def adopt(result: tuple[list["ReviewItem"], float]) -> None:
            self._timer.setInterval(max(_PAUSE_MS, round(1000 * result[1] / _BUSY_SHARE)))
            self._show(result[0])

        self.state.jobs.start(self, work, adopt)

    def _show(self, items: list["ReviewItem"]) -> None:
        current = self._current and self._current.finding
        waiting = [item for item in items if not item.done]
        self.items = waiting[:_MOST_SHOWN] + items[len(waiting) :][:_MOST_SHOWN]
        opened = self.state.opened
        several = opened is not None and len(opened[0].people(opened[1])) > 1
        scrolled = self.list.verticalScrollBar().value()
        with QSignalBlocker(self.list):
            self.list.clear()
            for item in self.items:
                finding, frames = item.finding, item.finding.frames
                who = f"{opened[0].person(opened[1], finding.person).name}: " if opened and several else ""
                entry = QListWidgetItem(f"{finding.frame}  ·  {who}{finding.text}", self.list)
                entry.setCheckState(Qt.CheckState.Checked if item.done else Qt.CheckState.Unchecked)
                where = f"Frames {frames[0]}–{frames[-1]}" if len(frames) > 1 else f"Frame {finding.frame}"
                entry.setToolTip(
                    plain_tip(f"{where}. Expected error: {finding.expected_error:.0%} of the person's height.")
                )
                if item.done:
                    entry.setForeground(QColor(palette().muted))
                elif finding == current:
                    self.list.setCurrentItem(entry)
        self.list.verticalScrollBar().setValue(scrolled)
        self._heading.setText(f"REVIEW ({len(waiting):,})" if waiting else "REVIEW")
        self._hint.setVisible(not items)
        self.list.setVisible(bool(items))

    # Findings

    @property
    def _current(self) -> "ReviewItem | None":
        return self.items[self.list.currentRow()] if 0 <= self.list.currentRow() < len(self.items) else None

    def _visit(self, index: int) -> None:
        self.list.setCurrentRow(index)
        finding = self.items[index].finding
        self._go(finding.frame, finding.person, finding.landmarks)
        # A swap is put right over all its frames at once, and other findings one frame at a time.
        is_swap = finding.kind == "swap"
        self.state.select_range(finding.frames if is_swap and len(finding.frames) > 1 else None)
        how = "Alt+X swaps this landmark, X the limb and Shift+X the body" if is_swap else "Click or drag to correct"
        self.state.said.emit(f"{how}. D marks it as right, and R goes to the next finding.")

    def _visit_next(self) -> None:
        waiting = [index for index, item in enumerate(self.items) if not item.done]
        if waiting:
            self._visit(next((index for index in waiting if index > self.list.currentRow()), waiting[0]))
        else:
            self.state.said.emit("There is nothing left to review")

    def _mark_current(self) -> None:
        """The finding if it is on show, and else the pose that is."""
        item, index = self._current, self.list.currentRow()
        if item and self.state.frame in item.finding.frames:
            self.list.item(index).setCheckState(Qt.CheckState.Checked)
            self._visit_next()
        else:
            self.commands.mark_done()

    def _on_tick(self, entry: QListWidgetItem) -> None:
        index, done = self.list.row(entry), entry.checkState() == Qt.CheckState.Checked
        item = self.items[index]
        finding, self.items[index] = item.finding, type(item)(item.finding, done)
        if finding.kind == edits.DISPUTED:
            place = finding.frame, finding.person, finding.landmarks[0]
            edit(
                self,
                self.state,
                "Keep this point",
                lambda project, video: resolve_dispute(project, video, *place, None),
            )
        else:
            change = partial(
                edits.mark_done, frames=finding.frames, person=finding.person, landmarks=finding.landmarks, done=done
            )
            edit(self, self.state, "Mark as done" if done else "Mark as not done", change, len(finding.frames))

    def _show_dispute(self) -> None:
        state = self.state
        note = state.opened and state.opened[0].note(state.opened[1], state.frame, state.person, edits.DISPUTED)
        rivals = note.get(state.skeleton.landmarks[state.landmark]) if note else None
        for control in (self.keep, self.take):
            control.setVisible(bool(rivals))
        if rivals:
            self.take.setText(without_mnemonics(f"Take {rivals[0]['source'][:14]}'s"))

    def _resolve(self, take: int | None) -> None:
        state, step = self.state, self.commands.step("Settle a disagreement")
        self.commands.write(
            step, partial(resolve_dispute, frame=state.frame, person=state.person, landmark=state.landmark, take=take)
        )
        if take is not None:
            self.commands.tracker.corrected(step, state.person, state.frame, [state.landmark])

    # The next frame

    def suggest(self) -> None:
        self._suggest_when_idle = True
        self._suggest_if_waiting()

    def _suggest_if_waiting(self) -> None:
        """Tracking that is under way would change the answer."""
        if not self._suggest_when_idle or self.commands.tracker.busy or not (opened := self.state.opened):
            return
        self._suggest_when_idle = False

        def work(progress: Progress) -> "Suggestion | None":
            from poseviewer.workflows.project_review import suggest_next

            return suggest_next(*opened, progress)

        self.state.jobs.start("suggest", work, self._follow, title="Choosing a frame")

    def _follow(self, suggestion: "Suggestion | None") -> None:
        if suggestion is None:
            self.state.said.emit("No frame seems to need a label")
            return
        opened, person = self.state.opened, suggestion.person
        known = opened and person in [each.id for each in opened[0].people(opened[1])]
        self.list.setCurrentRow(-1)
        self._go(suggestion.frame, person if known else self.state.person, tuple(suggestion.landmarks))
        self.state.said.emit(f"Frame {suggestion.frame}: {suggestion.text}. Click to correct, Enter confirms, D skips.")

    def _go(self, frame: int, person: int, landmarks: tuple[int, ...]) -> None:
        self.commands.suggested, self.commands.finished_pose = ((frame, person), landmarks), False
        self.state.pause_requested.emit()
        self.state.go_to(frame)
        self.commands.aim(landmarks[0] if landmarks else 0, frame, person)
