"""What each view asks of an inspection, and the answer as it is shown. There is no Qt here."""

from dataclasses import dataclass, replace
from enum import StrEnum
from typing import NamedTuple

import numpy as np

from poseviewer.body.box import Box
from poseviewer.labels.poses import CONFIRMED, Origin, Poses, Visibility
from poseviewer.labels.remap import to_skeleton
from poseviewer.support.progress import Progress
from poseviewer.voting.model import Model
from poseviewer.voting.source import VoteSource
from poseviewer.voting.strategies import STRATEGIES
from poseviewer.workflows.inspection import KIND_TITLES, Inspection, Question, Tally

_LEAST_OVERLAP = 0.3  # of the box with that of the labels that it is measured against


class Mode(StrEnum):
    FRAME = "Frame"
    LANDMARKS = "Landmarks"
    STRATEGIES = "Strategies"
    FEATURES = "Feature types"
    SILHOUETTE = "Silhouette"  # the other method's stages, which have nothing to do with votes


@dataclass(frozen=True, eq=False)
class Subject:
    """One moment of the window, taken on the UI thread for a job to work on."""

    source: VoteSource
    frame: int
    image: np.ndarray
    box: Box | None  # None: take whoever the source finds
    poses: Poses  # as shown
    truth: Poses

    def inspect(self) -> Inspection | None:
        box = self.box or next((found.box for found in self.source.find_people(self.image)), None)
        return box and Inspection(self.source, self.image, box, self._labels_in(box))

    def _labels_in(self, box: Box) -> np.ndarray | None:
        """The truth, or else what the user decided, of the person in the box. Their numbers need not agree."""
        for poses, origins in ((self.truth, list(Origin)), (self.poses, list(CONFIRMED))):
            known = np.isin(poses.origin, origins) & (poses.visibility != Visibility.OUTSIDE)
            labels = to_skeleton(replace(poses, xy=np.where(known[..., None], poses.xy, np.nan)), self.source.skeleton)
            overlaps = [box.overlap(own) if (own := Box.around(xy)) else 0 for xy in labels.xy]
            if max(overlaps, default=0) >= _LEAST_OVERLAP:
                return labels.xy[np.argmax(overlaps)]
        return None


class Panel(NamedTuple):
    title: str
    explanation: str
    tally: Tally

    def figures(self, overall: bool = False) -> list[str]:
        tally, lines = self.tally, []
        if tally.votes:
            votes = tally.counted_votes().values()
            noun = "Gaussians" if any(own.covariance is not None for own in votes) else "votes"
            lines.append(f"{sum(map(len, votes)):,} {noun}")
        if tally.measures is not None:
            alpha, beta = 100 * tally.measures
            if np.isfinite(alpha[tally.landmark]):
                lines.append(f"α {alpha[tally.landmark]:.0f} %   β {beta[tally.landmark]:.0f} %")
            if overall and np.isfinite(alpha).any():
                lines.append(f"all: α {np.nanmean(alpha):.0f}   β {np.nanmean(beta):.0f}")
        return lines


@dataclass(frozen=True, eq=False)
class Exhibit:
    subject: Subject
    mode: Mode
    inspection: Inspection | None  # None where there is nobody to look at
    panels: list[Panel]
    voted_height: float = np.nan


def landmark_title(name: str) -> str:
    return name.replace("_", " ").capitalize()


def make_exhibit(
    subject: Subject,
    inspection: Inspection | None,
    mode: Mode,
    question: Question,
    landmark: int,
    with_votes: bool,
    progress: Progress,
) -> Exhibit:
    """`inspection` is an earlier one of the same subject, if there is one."""
    inspection = inspection or subject.inspect()
    if inspection is None:
        return Exhibit(subject, mode, None, [])
    names, kinds = subject.source.skeleton.landmarks, list(inspection.shape_models)
    if mode in (Mode.FRAME, Mode.LANDMARKS):
        tallies = inspection.tallies(question, [landmark] if mode is Mode.FRAME else range(len(names)), with_votes)
        panels = [Panel(landmark_title(names[tally.landmark]), "", tally) for tally in tallies]
    else:
        asked = _comparison(inspection, mode, question) if kinds else []
        panels = [
            Panel(title, explanation, inspection.tallies(own, [landmark], with_votes)[0])
            for title, explanation, own in progress.track(asked, len(asked))
        ]
    for panel in panels:
        _ = panel.tally.peaks  # found here, and not on the UI thread
    return Exhibit(subject, mode, inspection, panels, inspection.voted_height if with_votes else np.nan)


def _comparison(inspection: Inspection, mode: Mode, question: Question) -> list[tuple[str, str, Question]]:
    if mode is Mode.STRATEGIES:
        return [(each.title, each.explanation, replace(question, strategy=each.name)) for each in STRATEGIES.values()]
    weights = inspection.weights
    types = [(KIND_TITLES[k], f"{weights[k]:.0%} of the sum", replace(question, kind=k)) for k in weights]
    if not isinstance(inspection.source, Model) and question.strategy is None:
        return [*types, ("With the network", "Its heatmaps are added to the sum.", replace(question, kind=None))]
    return [*types, ("Sum", "The weights were learned on held-out frames.", replace(question, kind=None))]
