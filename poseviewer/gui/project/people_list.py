"""The people of the open video."""

import re
from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QEvent, QSignalBlocker, Qt, QTimer
from PySide6.QtGui import QFocusEvent, QKeyEvent, QValidator
from PySide6.QtWidgets import QListWidgetItem, QMenu, QSpinBox, QWidget

from poseviewer.drawing.palette import series_colour
from poseviewer.gui.project.editing import edit
from poseviewer.gui.project.video_list import ID
from poseviewer.gui.state import AppState
from poseviewer.gui.theme import icon
from poseviewer.gui.widgets import action, column, form, heading, label, plain_list, row, tool_button, without_mnemonics
from poseviewer.labels import people
from poseviewer.labels.project import Person
from poseviewer.labels.store import Change

_FIELD_KEYS = (Qt.Key.Key_Return, Qt.Key.Key_Enter, Qt.Key.Key_Escape)
_UNKNOWN_HEIGHT = people.HEIGHTS_MM[0] - 1
_TYPED_HEIGHT = re.compile(r"\s*(\d{1,4}(?:[.,]\d*)?)[\scm]*", re.IGNORECASE)


class HeightBox(QSpinBox):
    """Its lowest value means unknown, and stepping from there starts at a likely height.

    It also reads 175 and 1.75, which no height in millimetres can be mistaken for.
    """

    def __init__(self) -> None:
        super().__init__(minimum=_UNKNOWN_HEIGHT, maximum=people.HEIGHTS_MM[1], singleStep=10)
        self.setKeyboardTracking(False)
        self.setSuffix(" mm")
        self.setSpecialValueText("not given")
        self.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        self.setToolTip("The person's height sets the scale in 3D. Without it, 1695 mm is assumed.")

    def valueFromText(self, text: str) -> int:
        if not (typed := _TYPED_HEIGHT.fullmatch(text)):
            return _UNKNOWN_HEIGHT
        number = float(typed[1].replace(",", "."))
        return round(number * (1000 if number < 3 else 10 if number < 300 else 1))

    def validate(self, text: str, position: int) -> tuple[QValidator.State, str, int]:
        plausible = self.minimum() < self.valueFromText(text) <= self.maximum()
        complete = plausible or text.strip() in ("", "mm", self.specialValueText())
        return QValidator.State.Acceptable if complete else QValidator.State.Intermediate, text, position

    def focusInEvent(self, event: QFocusEvent) -> None:
        super().focusInEvent(event)
        QTimer.singleShot(0, self, self.selectAll)  # after the click has placed the cursor

    def stepBy(self, steps: int) -> None:
        if self.value() == _UNKNOWN_HEIGHT:
            self.setValue(1700)
        else:
            super().stepBy(steps)


class PeopleList(QWidget):
    def __init__(self, state: AppState) -> None:
        super().__init__()
        self.state = state
        self.list = plain_list()
        self.height_box = HeightBox()
        self._hint = label("Nobody yet. Click in the video to label someone, or estimate.", "muted", wrap=True)
        self.add = action(self, "Add a person", self._add, "Ctrl+N", "plus")
        action(self, "Previous person", partial(self._step, -1), "Shift+V")
        action(self, "Next person", partial(self._step, 1), "V")
        self.rename = action(self, "Rename the person", lambda: self.list.editItem(self.list.currentItem()), "F2")
        self.split = action(self, "Split", self._split)
        self.forget_height = action(self, "Forget the height", lambda: self._set_height(_UNKNOWN_HEIGHT))
        self.delete = action(self, "Delete the person", self._delete)
        self.menu = QMenu(self)
        self.menu.addAction(self.rename)
        self.swap_menu, self.merge_menu = self.menu.addMenu("Swap with"), self.menu.addMenu("Merge into")
        self.menu.addActions([self.split, self.forget_height, self.delete])
        self.menu.aboutToShow.connect(self._fill_menu)
        self._more = action(self, "Rename, swap, merge, split or delete", self._show_menu, icon_name="dots-horizontal")
        self.list.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        self.list.customContextMenuRequested.connect(self._more.trigger)
        header = row(heading("People"), None, tool_button(self.add), tool_button(self._more), spacing=0)
        self.setLayout(column(header, self._hint, self.list, form(("Height", self.height_box)), spacing=4))
        self.list.currentItemChanged.connect(lambda item: state.select(person=item.data(ID) if item else None))
        self.list.itemChanged.connect(self._rename)
        self.height_box.valueChanged.connect(self._set_height)
        self.height_box.editingFinished.connect(self.height_box.clearFocus)
        state.video_changed.connect(self._fill)
        state.selection_changed.connect(self._fill)
        state.edited.connect(self._on_edit)
        self._fill()

    def event(self, event: QEvent) -> bool:
        """Only fields take the focus here, and Enter and Esc in a field belong to it, not to the window's actions."""
        if isinstance(event, QKeyEvent) and event.type() == QEvent.Type.ShortcutOverride and event.key() in _FIELD_KEYS:
            event.accept()
            return True
        return super().event(event)

    @property
    def _people(self) -> list[Person]:
        opened = self.state.opened
        return opened[0].people(opened[1]) if opened else []

    def _on_edit(self, change: Change) -> None:
        if change.sheet != "people" or not (opened := self.state.opened):
            return
        # Clicks must never go to someone who was deleted or merged away.
        ids = [person.id for person in self._people]
        if self.state.person not in ids:
            self.state.select(person=ids[0] if ids else people.next_person(*opened))
        self._fill()

    def _fill(self) -> None:
        everyone = self._people
        current = next((person for person in everyone if person.id == self.state.person), None)
        with QSignalBlocker(self.list), QSignalBlocker(self.height_box):
            while self.list.count() > len(everyone):
                self.list.takeItem(len(everyone))
            for index, person in enumerate(everyone):
                item = self.list.item(index) or QListWidgetItem(self.list)
                if item.data(ID) != person.id:
                    item.setIcon(icon("account", series_colour(person.id)))
                    item.setData(ID, person.id)
                    item.setFlags(item.flags() | Qt.ItemFlag.ItemIsEditable)
                item.setText(person.name)
                if person is current:
                    self.list.setCurrentItem(item)
            self.height_box.setValue(round(current.height_mm) if current and current.height_mm else _UNKNOWN_HEIGHT)
        self._hint.setVisible(not everyone)
        for control in (self.add, self.height_box):
            control.setEnabled(self.state.opened is not None)
        for each in (self._more, self.rename):
            each.setEnabled(current is not None)

    @property
    def _frames(self) -> range:
        """Identities usually go wrong at one frame and stay wrong."""
        return self.state.frame_range or range(self.state.frame, self.state.frame_count)

    def _show_menu(self) -> None:
        self.menu.popup(self.cursor().pos())

    def _fill_menu(self) -> None:
        frames = self._frames
        where = f"frames {frames[0]}–{frames[-1]}" if frames else "frames"
        self.swap_menu.setTitle(f"Swap {where} with")
        self.split.setText(f"Split {where} off as a new person")
        self.split.setEnabled(bool(frames))
        self.forget_height.setVisible(self.height_box.value() != _UNKNOWN_HEIGHT)
        commands: list[tuple[QMenu, Callable[[int], None]]] = [
            (self.swap_menu, self._swap),
            (self.merge_menu, self._merge),
        ]
        for menu, command in commands:
            menu.clear()
            for other in self._people:
                if other.id != self.state.person:
                    menu.addAction(without_mnemonics(other.name), partial(command, other.id))
            menu.setEnabled(not menu.isEmpty())

    def _step(self, direction: int) -> None:
        if self.list.count():
            self.list.setCurrentRow((self.list.currentRow() + direction) % self.list.count())

    def _add(self) -> None:
        edit(self, self.state, "Add a person", people.add_person, then=lambda person: self.state.select(person, 0))

    def _rename(self, item: QListWidgetItem) -> None:
        if item.text().strip():
            edit(
                self,
                self.state,
                "Rename a person",
                partial(people.rename_person, person=item.data(ID), name=item.text()),
            )
        self._fill()

    def _set_height(self, value: int) -> None:
        height = None if value == _UNKNOWN_HEIGHT else value
        edit(self, self.state, "Set the height", partial(people.set_height, person=self.state.person, height_mm=height))

    def _swap(self, other: int) -> None:
        change = partial(people.swap_people, frames=self._frames, first=self.state.person, second=other)
        edit(self, self.state, "Swap two people", change, len(self._frames))

    def _merge(self, into: int) -> None:
        change = partial(people.merge_people, person=self.state.person, into=into)
        edit(self, self.state, "Merge two people", change, None, lambda _: self.state.select(into))

    def _split(self) -> None:
        change = partial(people.split_person, frames=self._frames, person=self.state.person)
        edit(self, self.state, "Split a person", change, len(self._frames), self.state.select)

    def _delete(self) -> None:
        def tell(_: None) -> None:
            self.state.said.emit("Deleted the person. Ctrl+Z brings them back; estimating does not.")

        edit(self, self.state, "Delete a person", partial(people.delete_person, person=self.state.person), None, tell)
