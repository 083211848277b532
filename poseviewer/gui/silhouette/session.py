"""The tracker's beliefs around the current frame, worked out in the background and stored nowhere."""

from functools import partial

from PySide6.QtCore import QObject, Signal

from poseviewer.estimation.silhouette.belief import Belief
from poseviewer.estimation.silhouette.model import load_silhouette_model
from poseviewer.estimation.silhouette.tracker import silhouette_beliefs
from poseviewer.gui.state import AppState
from poseviewer.support.errors import InputError, describe
from poseviewer.support.progress import Progress
from poseviewer.voting.vote_maps import VoteMaps

# A belief holds half a megabyte, so only the blocks of frames that were seen last are kept.
_BLOCK, _BLOCKS_KEPT = 200, 2
_TRACKING, _DENSITY = "silhouette stages", "silhouette density"


class Session(QObject):
    changed = Signal()

    def __init__(self, state: AppState, parent: QObject) -> None:
        super().__init__(parent)
        self.state = state
        self._active = self._density = False
        self._subject: object = None
        self._blocks: dict[int, dict[int, Belief] | str] = {}  # or why a block has none
        self._running: object = None
        self._maps: tuple[Belief, VoteMaps | None] | None = None
        for signal in (state.video_changed, state.poses_changed, state.settings_changed):
            signal.connect(self._catch_up)

    @property
    def belief(self) -> Belief | None:
        block = self._blocks.get(self.state.frame // _BLOCK)
        return block.get(self.state.frame) if isinstance(block, dict) else None

    @property
    def maps(self) -> VoteMaps | None:
        return self._maps[1] if self._density and self._maps and self._maps[0] is self.belief else None

    @property
    def hint(self) -> str:
        """What to say while there is no belief."""
        if not self.state.media:
            return self.state.problem or "Open a video from a still camera."
        block = self._blocks.get(self.state.frame // _BLOCK)
        if isinstance(block, str):
            return block
        return "Stopped. Move to another frame to go on." if self._running is None else "Following the silhouette…"

    def set_active(self, active: bool) -> None:
        self._active = active
        if not active:
            self.state.jobs.cancel(_TRACKING)
            self._running = None
        self._catch_up()

    def show_density(self, on: bool) -> None:
        self._density = on
        self._catch_up()

    def forget(self) -> None:
        """The model's file has been written again."""
        self._subject = None
        self._catch_up()

    def _catch_up(self) -> None:
        if not self._active:
            return
        state = self.state
        subject = (state.media, state.media and state.media.fps, state.camera, state.settings.silhouette_model)
        if subject != self._subject:
            state.jobs.cancel(_TRACKING)
            self._subject, self._blocks, self._running = subject, {}, None
        index, belief = state.frame // _BLOCK, self.belief
        if (
            not belief
            and not isinstance(self._blocks.get(index), str)
            and self._running is not self._blocks.get(index, 0)
        ):
            self._track(index)
        if belief and self._density and not (self._maps and self._maps[0] is belief):
            state.jobs.start(_DENSITY, lambda _: (belief, belief.vote_maps()), self._take_maps, interrupt=False)
        self.changed.emit()

    def _track(self, index: int) -> None:
        state, blocks = self.state, self._blocks
        media, camera, source = state.media, state.camera, state.settings.silhouette_model
        if not media or not camera:
            return
        block: dict[int, Belief] = {}
        blocks[index] = self._running = block
        for old in [other for other in blocks if other != index][: 1 - _BLOCKS_KEPT]:
            del blocks[old]
        frames = range(len(media))[index * _BLOCK : (index + 1) * _BLOCK]

        def work(progress: Progress) -> None:
            for beliefs in silhouette_beliefs(media, camera, load_silhouette_model(source), frames, progress=progress):
                state.jobs.post(partial(take, beliefs))

        def take(beliefs: list[Belief]) -> None:
            block.update({belief.evidence.frame: belief for belief in beliefs})
            if self.belief:
                self._catch_up()

        def fail(error: Exception) -> None:
            if isinstance(error, InputError):
                blocks[index] = f"No silhouettes: {describe(error) if error.path != media.path else error.cause}."
            else:
                blocks[index] = "The silhouettes could not be followed."
                state.jobs.failed.emit(error)
            self.changed.emit()

        def end() -> None:
            if self._running is block:
                self._running = None
                self.changed.emit()

        state.jobs.start(_TRACKING, work, title="Silhouettes", on_error=fail, on_end=end)

    def _take_maps(self, maps: tuple[Belief, VoteMaps | None]) -> None:
        self._maps = maps
        self.changed.emit()
