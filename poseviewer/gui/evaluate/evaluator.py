"""The state of the Evaluate workspace: what is compared with, and the figures so far."""

from functools import partial

from PySide6.QtCore import QObject, QTimer, Signal

from poseviewer.gui.state import AppState
from poseviewer.labels.poses import Poses
from poseviewer.labels.project import LABELS, TRUTH
from poseviewer.labels.store import Change
from poseviewer.support.progress import Progress
from poseviewer.voting.model import Model
from poseviewer.voting.strategies import STRATEGIES
from poseviewer.workflows.evaluation.pose_errors import PoseErrors
from poseviewer.workflows.evaluation.projects import reference_of, stored_errors
from poseviewer.workflows.evaluation.report import Evaluation

_READ_JOB, _RUN_JOB = "read the reference", "evaluate"
_AFTER_EDIT_MS = 400
_MOST_VOTE_FRAMES = 200


class Evaluator(QObject):
    changed = Signal()

    def __init__(self, state: AppState, parent: QObject) -> None:
        super().__init__(parent)
        self.state = state
        self.references: dict[str, Poses] | None = None  # by layer, those with any points; None until they are read
        self.layer = TRUTH
        self.voters = ""  # the model, features and frames whose votes were measured
        self._stored: dict[str, PoseErrors] = {}
        self._runs = Evaluation()
        self._active, self._stale = False, True
        self._after_edit = QTimer(self, singleShot=True, interval=_AFTER_EDIT_MS)
        self._after_edit.timeout.connect(self._read)
        state.video_changed.connect(self._start_again)
        state.edited.connect(self._on_edit)

    @property
    def evaluation(self) -> Evaluation:
        return Evaluation(self._stored | self._runs.poses, self._runs.votes, self._runs.warnings)

    @property
    def reference(self) -> Poses | None:
        return (self.references or {}).get(self.layer)

    @property
    def has_runs(self) -> bool:
        return bool(self._runs.poses or self._runs.votes)

    @property
    def can_run(self) -> bool:
        state = self.state
        return self.reference is not None and state.source is not None and not state.jobs.is_running(_RUN_JOB)

    def set_active(self, active: bool) -> None:
        self._active = active
        self._read()

    def compare_with(self, layer: str) -> None:
        self.layer = layer
        self._start_again()

    def clear(self) -> None:
        self.state.jobs.cancel(_RUN_JOB)
        self._runs = Evaluation()
        self.changed.emit()

    def run(self, votes: bool, true_boxes: bool = False) -> None:
        """Measure the window's model, by its votes or by the poses of the chosen method. Nothing is stored."""
        state, reference, source = self.state, self.reference, self.state.source
        if not state.opened or reference is None or source is None:
            return
        (project, video), settings, frames = state.opened, state.settings, state.frame_range
        features = (settings.features or ()) if isinstance(source, Model) else ()
        remarks = [state.source_name, *(kind.upper() for kind in features), *["stills"] * settings.stills]
        remarks += ["true boxes"] * (true_boxes and not votes) + (
            [f"frames {frames.start}–{frames.stop - 1}"] if frames else []
        )
        labelled = len(set((reference.between(frames.start, frames.stop) if frames else reference).frame.tolist()))
        people = project.people(video)

        def work(progress: Progress) -> Evaluation:
            from poseviewer.workflows.evaluate import Method, evaluate

            method = Method(settings.method, settings.prior, settings.strategy, settings.silhouette_model)
            with project.videos.open(video) as media:
                return evaluate(
                    media,
                    reference,
                    model=source,
                    features=features,
                    strategies=STRATEGIES if votes else (),
                    methods=[] if votes else [method],
                    true_boxes=true_boxes,
                    stills=settings.stills,
                    every=max(-(-labelled // _MOST_VOTE_FRAMES), 1) if votes else 1,
                    frames=frames,
                    camera=project.videos[video].camera,
                    height_mm=people[0].height_mm if len(people) == 1 else None,
                    progress=progress,
                )

        title = "Measuring votes" if votes else "Estimating without the labels"
        add = partial(self._add, ", ".join(filter(None, remarks)))
        state.jobs.start(_RUN_JOB, work, add, title=title, on_end=self.changed.emit)
        self.changed.emit()

    def _add(self, remarks: str, new: Evaluation) -> None:
        old = self._runs
        self.voters = remarks if new.votes else self.voters
        poses = old.poses | {f"{name} ({remarks})": errors for name, errors in new.poses.items()}
        self._runs = Evaluation(poses, new.votes or old.votes, list(dict.fromkeys(old.warnings + new.warnings)))
        self.changed.emit()

    def _start_again(self) -> None:
        self.state.jobs.cancel(_READ_JOB)
        self.references, self._stored, self._stale = None, {}, True
        self.clear()
        self._read()

    def _on_edit(self, change: Change) -> None:
        if change.video == self.state.video:
            self._stale = True
            self._after_edit.start()

    def _read(self) -> None:
        if not (self._active and self._stale and self.state.opened):
            return
        (project, video), wanted, stills = self.state.opened, self.layer, self.state.settings.stills
        self._stale = False

        def work(_: Progress) -> tuple[dict[str, Poses], str, dict[str, PoseErrors]]:
            layers = [layer for layer in (TRUTH, LABELS) if layer in project.layers(video)]
            references = {layer: poses for layer in layers if len(poses := reference_of(project, video, layer))}
            layer = wanted if wanted in references else next(iter(references), wanted)
            return references, layer, stored_errors(project, video, references[layer], stills) if references else {}

        self.state.jobs.start(_READ_JOB, work, lambda found: self._take(*found), interrupt=False)

    def _take(self, references: dict[str, Poses], layer: str, stored: dict[str, PoseErrors]) -> None:
        before, now = self.reference, references.get(layer)
        if before is not None and (now is None or before.xy.tobytes() != now.xy.tobytes()):
            if self.has_runs:
                self.state.said.emit("What was compared with has changed, so measure again.")
            self.clear()
        self.references, self.layer, self._stored = references, layer, stored
        self.changed.emit()
