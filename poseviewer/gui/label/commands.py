"""What the keys and the mouse do to the selected person's points."""

from collections.abc import Callable, Collection, Sequence
from functools import partial
from typing import Literal

import numpy as np
from PySide6.QtWidgets import QWidget

from poseviewer.gui.label.tracker import Tracker
from poseviewer.gui.project.editing import edit
from poseviewer.gui.state import AppState
from poseviewer.labels import edits
from poseviewer.labels.poses import Origin, Visibility
from poseviewer.labels.project import Project
from poseviewer.labels.rows import confirmed, decided, exists, no_points, placed
from poseviewer.labels.store import Step

# How far to look for a pose to start from.
_NEIGHBOUR_REACH = (2, 32, 512)


def spoken(landmark: str) -> str:
    return landmark.replace("_", " ")


class Commands:
    def __init__(self, owner: QWidget, state: AppState, tracker: Tracker) -> None:
        self.owner, self.state, self.tracker = owner, state, tracker
        # The landmarks that were suggested for a (frame, person), worst first.
        self.suggested: tuple[tuple[int, int], Sequence[int]] = ((-1, -1), ())
        self.finished_pose = False
        self._aimed: tuple[object, ...] = ()
        self._came_from: dict[tuple[object, ...], int] = {}  # from where the last advance led, to where it began
        self._copied: tuple[tuple[str, ...], np.ndarray] | None = None
        self._nudging: tuple[tuple[object, ...], Step] | None = None

    @property
    def points(self) -> np.ndarray:
        """(L,): the selected person's points as shown, deletions included."""
        state = self.state
        if not state.opened:
            return no_points(len(state.skeleton))
        rows = state.opened[0].shown_rows(state.opened[1], state.frame, state.frame + 1).of_person(state.person)
        return rows.points[0] if len(rows) else no_points(len(state.skeleton))

    @property
    def frames(self) -> range:
        """The selected frames if this is one of them, so that no key changes what is out of sight by surprise."""
        frame, selected = self.state.frame, self.state.frame_range
        return selected if selected and frame in selected else range(frame, frame + 1)

    @property
    def awaits_click(self) -> bool:
        """Whether a plain click places the selected landmark. One that is already there must have been asked for."""
        state, point = self.state, self.points[self.state.landmark]
        if point["origin"] == Origin.MANUAL:
            return False
        return not placed(point) or self._aimed == (state.opened, state.frame, state.person, state.landmark)

    def aim(self, landmark: int, frame: int | None = None, person: int | None = None) -> None:
        """Select a landmark in order to click it, in this frame or in one that is on its way."""
        state, landmark = self.state, landmark % len(self.state.skeleton)
        person = state.person if person is None else person
        self._aimed = state.opened, state.frame if frame is None else frame, person, landmark
        state.select(person, landmark)
        state.refresh()  # the prompt changes even where the selection does not

    def write(self, step: Step, change: Callable[[Project, int], object]) -> None:
        """An edit of this frame, as part of `step`."""
        with step:
            edit(self.owner, self.state, step.title, change)

    def step(self, title: str) -> Step:
        assert self.state.project
        return self.state.project.step(title, self.state.frame)

    def advance(self) -> None:
        """Select the next landmark that wants a click: a suggested one, else a missing one."""
        state, points = self.state, self.points
        where, suggested = self.suggested
        following = np.roll(np.arange(len(points)), -state.landmark - 1)
        waiting = [index for index in suggested if where == (state.frame, state.person) and not decided(points)[index]]
        waiting += following[points["origin"][following] == Origin.NONE].tolist()
        waiting += following[~decided(points)[following]].tolist()
        self.finished_pose = not waiting
        if waiting:
            self._came_from = {(state.video, state.frame, state.person, waiting[0]): state.landmark}
            self.aim(waiting[0])
        else:
            state.said.emit("This pose is complete. P propagates it, and N goes to the next frame worth labelling.")

    def nudge(self, across: float, down: float) -> None:
        """A run of nudges of one point is one step."""
        state, point = self.state, self.points[self.state.landmark]
        if not state.opened or state.image is None or not placed(point):
            return
        where = (*state.opened, state.frame, state.person, state.landmark)
        last = state.opened[0].next_undo
        if not (self._nudging and self._nudging[0] == where and last and last.id == self._nudging[1].id):
            self._nudging = where, self.step("Nudge a point")
        xy = inside(point["xy"] + (across, down), state.image)
        self.write(
            self._nudging[1],
            partial(edits.place, frame=state.frame, person=state.person, positions={state.landmark: xy}),
        )
        self.tracker.corrected(self._nudging[1], state.person, state.frame, [state.landmark])

    def toggle_visibility(self, visibility: Visibility) -> None:
        """Only a placed point can be occluded, so straight after a click that means the one that was clicked."""
        state, landmark, points = self.state, self.state.landmark, self.points
        if visibility == Visibility.OCCLUDED and not placed(points[landmark]):
            landmark = self._came_from.get((state.video, state.frame, state.person, landmark), landmark) % len(points)
        point = points[landmark]
        marked = point["visibility"] == visibility and confirmed(point)
        if visibility == Visibility.OCCLUDED and not placed(point):
            state.said.emit("Place the point where you think it is first, then mark it as occluded")
            return
        visibility = Visibility.VISIBLE if marked else visibility
        change = partial(edits.set_visibility, landmarks=[landmark], visibility=visibility)
        self._over_frames(f"Mark as {visibility.name.lower()}", change, [landmark])
        if visibility == Visibility.OUTSIDE and point["origin"] == Origin.NONE and len(self.frames) == 1:
            self.advance()

    def delete(self, whole_pose: bool) -> None:
        landmarks = None if whole_pose else [self.state.landmark]
        what = "the pose" if whole_pose else f"the {spoken(self.state.skeleton.landmarks[self.state.landmark])}"
        self._over_frames(f"Delete {what}", partial(edits.delete, landmarks=landmarks), landmarks or ())

    def reset(self) -> None:
        self._over_frames("Clear tracked points and deletions", edits.reset)

    def accept(self) -> None:
        single = len(self.frames) == 1
        fresh = np.flatnonzero(~confirmed(self.points)).tolist()
        self._over_frames("Confirm the pose" if single else "Accept as labels", edits.accept, fresh)

    def swap_sides(self, part: Literal["landmark", "limb", "body"]) -> None:
        skeleton, landmark = self.state.skeleton, self.state.landmark
        limb = {"landmark": [landmark], "limb": edits.limb_of(skeleton, landmark), "body": None}[part]
        if not skeleton.pairs or (part != "body" and not skeleton.sides[landmark]):
            self.state.said.emit("Select a landmark that has a twin on the other side")
        else:
            # Swapping a key changes the tracks on both sides of it. Swapping a tracked point has mended it already.
            keys = np.flatnonzero(confirmed(self.points)).tolist()
            twins = {j for pair in skeleton.pairs if {*pair} & {*keys} and {*pair} & {*(limb or pair)} for j in pair}
            self._over_frames("Swap left and right", partial(edits.swap_sides, landmarks=limb), twins)

    def mark_done(self) -> None:
        self._over_frames("Mark as done", edits.mark_done)
        self.state.said.emit("Marked as done: it stays as it is, and is not suggested again")

    def copy(self) -> None:
        if exists(points := self.points).any():
            self._copied = self.state.skeleton.landmarks, points
            self.state.said.emit("Copied the pose")

    def paste(self) -> None:
        if self._copied and self._copied[0] == self.state.skeleton.landmarks:
            self._paste(self._copied[1], "Paste a pose")
        else:
            self.state.said.emit("Copy a pose first")

    def start_from_neighbour(self) -> None:
        """The nearest frame that has this person, the earlier one of two."""
        state = self.state
        for reach in _NEIGHBOUR_REACH if state.opened else ():
            assert state.opened
            rows = state.opened[0].shown_rows(state.opened[1], max(state.frame - reach, 0), state.frame + reach + 1)
            rows = rows[(rows.person == state.person) & (rows.frame != state.frame) & placed(rows.points).any(1)]
            if len(rows):
                nearest = np.abs(rows.frame - state.frame).argmin()
                self._paste(rows.points[nearest], f"Start from frame {rows.frame[nearest]}")
                return
        state.said.emit("No frame near this one has a pose of this person")

    def _paste(self, points: np.ndarray, title: str) -> None:
        def tell(count: int) -> None:
            kept = "Every point here is already labelled; delete the pose first to replace it"
            self.state.said.emit("Drag what has moved, then confirm with Enter" if count else kept)

        change = partial(edits.paste, frame=self.state.frame, person=self.state.person, points=points)
        edit(self.owner, self.state, title, change, then=tell)

    def _over_frames(self, title: str, change: Callable[..., object], corrected: Collection[int] = ()) -> None:
        state, frames = self.state, self.frames
        if not state.opened:
            return
        change = partial(change, frames=frames, person=state.person)
        if len(frames) > 1:
            done = f"{title}: frames {frames[0]}–{frames[-1]}"
            edit(self.owner, state, title, change, len(frames), lambda _: state.said.emit(done))
        else:
            self.write(step := self.step(title), change)
            if step.id is not None:
                self.tracker.corrected(step, state.person, state.frame, corrected)


def inside(xy: np.ndarray, image: np.ndarray) -> np.ndarray:
    return np.clip(xy, -0.5, np.subtract(image.shape[1::-1], 0.5))
