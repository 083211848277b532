"""One panel's evidence over its picture, and what the mouse can find in it. Every view paints through this."""

from dataclasses import replace
from functools import cached_property

import numpy as np
from PySide6.QtCore import QPointF, QRectF
from PySide6.QtGui import QPainter

from poseviewer.drawing.features import FEATURE_COLOUR, draw_card, draw_dots, draw_features, draw_region
from poseviewer.drawing.heatmaps import HeatScale, concentration, draw_heatmap
from poseviewer.drawing.palette import SIDE_COLOURS, TRUTH_COLOUR, translucent
from poseviewer.drawing.view import View
from poseviewer.drawing.votes import PEAK_RADIUS, VOTE_COLOUR, by_weight, draw_peak, draw_rays, draw_votes
from poseviewer.gui.inspect.exhibit import Exhibit, Mode, Panel, landmark_title
from poseviewer.gui.inspect.inspector import Inspector
from poseviewer.voting.vote_measures import CORRECT
from poseviewer.workflows.inspection import KIND_TITLES, Inspection, Study, Tally

_REACH = 9  # screen units around a feature's centre
_MOST_RAYS = 40


class Evidence:
    """The inspector as it is now, so that a painting that pauses stays of one piece."""

    def __init__(self, inspector: Inspector, exhibit: Exhibit, inspection: Inspection) -> None:
        self.exhibit, self.inspection, self.state = exhibit, inspection, inspector.state
        self.marks, self.heat, self.study, self.picked = (
            inspector.marks,
            inspector.heat,
            inspector.study,
            inspector.picked,
        )

    @classmethod
    def of(cls, inspector: Inspector) -> "Evidence | None":
        exhibit = inspector.exhibit
        return (
            cls(inspector, exhibit, exhibit.inspection) if exhibit and exhibit.inspection and exhibit.panels else None
        )

    @cached_property
    def scale(self) -> HeatScale:
        """One for all panels, except that different landmarks are each shown against their own peak."""
        if self.exhibit.mode is Mode.LANDMARKS:
            return self.heat
        top = max(float(concentration(p.tally.maps, p.tally.landmark).max()) for p in self.exhibit.panels)
        return replace(self.heat, top=top or None)

    def paint_under(self, painter: QPainter, view: View, panel: Panel) -> None:
        """What belongs under the pose."""
        tally, marks = panel.tally, self.marks
        if marks.heatmap:
            draw_heatmap(painter, view, tally.maps, tally.landmark, self.scale)
        if marks.features:
            painter.setOpacity(0.35 if self.study or self.picked else 1)
            self._paint_features(painter, view, tally)
            painter.setOpacity(1)
        if marks.votes and not self.study:
            for kind, votes in tally.counted_votes().items():
                draw_votes(painter, view, votes, most=round(700 * tally.shares[kind]) + 1)

    def paint_over(self, painter: QPainter, view: View, panel: Panel) -> None:
        tally, truth = panel.tally, self.inspection.truth
        if truth is not None and self.state.display.truth and np.isfinite(truth[tally.landmark, 0]):
            draw_region(painter, view, truth[tally.landmark], CORRECT * self.inspection.height, TRUTH_COLOUR)
        if (picked := self.picked) and picked.panel is panel:
            for kind, feature, share in picked.voters:
                own, strength = self.inspection.features[kind][feature : feature + 1], share / picked.voters[0].share
                draw_rays(
                    painter, view, own.xy, picked.peak, translucent(FEATURE_COLOUR, 0.4 + 0.6 * strength), 1 + strength
                )
                draw_dots(painter, view, own.xy, FEATURE_COLOUR, 3 + 3 * strength)
                if kind != "dense":
                    draw_features(painter, view, own, opacity=0.4 + 0.6 * strength)
        if self.study:
            self._paint_study(painter, view, tally, self.study)
        for rank, peak in enumerate(tally.peaks):
            draw_peak(painter, view, peak, highest=rank == 0)

    def paint_card(self, painter: QPainter, area: QRectF, avoid: QPointF, panel: Panel) -> None:
        """About the feature under the mouse, or else about the peak that was clicked."""
        if study := self.study:
            draw_card(painter, area, avoid, self._about_feature(study, panel.tally))
        elif (picked := self.picked) and picked.voters:
            share, count = sum(voter.share for voter in picked.voters), len(picked.voters)
            patches = [self.inspection.patch(kind, feature) for kind, feature, _ in picked.voters[:6]]
            shares = ", ".join(f"{voter.share:.0%}" for voter in picked.voters[:6])
            title = f"{count} features give" if count > 1 else "One feature gives"
            draw_card(painter, area, avoid, [f"{title} {share:.0%} of this peak", patches, f"The strongest: {shares}"])

    def peak_at(self, position: QPointF, view: View, panel: Panel) -> np.ndarray | None:
        peaks = panel.tally.peaks
        row = _nearest(peaks, position, view, PEAK_RADIUS + 3) if panel.tally.votes else None
        return None if row is None else peaks[row]

    def feature_at(self, position: QPointF, view: View, panel: Panel) -> tuple[str, int] | None:
        if self.state.playing or self.peak_at(position, view, panel) is not None:
            return None
        for kind in self._kinds_on_show(panel.tally):
            rows = np.flatnonzero(self.inspection.strong(kind, panel.tally.question.threshold))
            if (row := _nearest(self.inspection.features[kind].xy[rows], position, view, _REACH)) is not None:
                return kind, int(rows[row])
        return None

    def _kinds_on_show(self, tally: Tally) -> list[str]:
        """Dense features lie everywhere, and would hide keypoints."""
        return [kind for kind in tally.shares if kind != "dense"] or list(tally.shares)

    def _paint_features(self, painter: QPainter, view: View, tally: Tally) -> None:
        """Those that vote for this landmark are brighter."""
        for kind in self._kinds_on_show(tally):
            features, strong = self.inspection.features[kind], self.inspection.strong(kind, tally.question.threshold)
            voting = np.zeros(len(features), bool)
            if kind in tally.votes:
                voting[tally.votes[kind].feature] = True
            for rows, opacity in ((strong & ~voting, 0.45), (voting, 0.5 if 2 * voting.sum() > len(voting) else 0.95)):
                if kind == "dense":
                    draw_dots(painter, view, features.xy[rows], translucent(FEATURE_COLOUR, opacity))
                else:
                    draw_features(painter, view, features[rows], opacity=opacity)

    def _paint_study(self, painter: QPainter, view: View, tally: Tally, study: Study) -> None:
        if (votes := study.votes.get(tally.question)) is None:
            return
        features, sides = self.inspection.features[study.kind], self.inspection.source.skeleton.sides
        centre = features.xy[study.feature]
        if self.exhibit.mode is Mode.FRAME:
            for landmark in np.unique(votes.landmark[votes.landmark != tally.landmark]):
                others = votes[votes.landmark == landmark]
                draw_votes(painter, view, others, SIDE_COLOURS[sides[landmark]], 0.75, most=40)
        own = votes[votes.landmark == tally.landmark]
        draw_rays(painter, view, centre, by_weight(own, _MOST_RAYS).xy, translucent(VOTE_COLOUR, 0.3))
        draw_votes(painter, view, own, opacity=1, most=300)
        draw_region(painter, view, centre, features.radius[study.feature], FEATURE_COLOUR, dashed=True)
        draw_dots(painter, view, centre[None], FEATURE_COLOUR, 6)

    def _about_feature(self, study: Study, tally: Tally) -> list[str | list[np.ndarray]]:
        features = self.inspection.features[study.kind]
        title = f"{KIND_TITLES[study.kind]} feature, {2 * features.radius[study.feature]:.0f} px wide"
        word = f"Leaf {study.word}, in the first tree" if study.kind == "dense" else f"Word {study.word}"
        if study.kind != "dense" and study.probability < 0.995:
            word += f" ({study.probability:.0%} likely)"
        rows: list[str | list[np.ndarray]] = [title, [self.inspection.patch(study.kind, study.feature)]]
        rows += [f"{word}, as seen in training:", list(study.patches)] if len(study.patches) else [word]
        if (votes := study.votes.get(tally.question)) is not None:
            name = landmark_title(self.inspection.source.skeleton.landmarks[tally.landmark])
            own, strategy = int((votes.landmark == tally.landmark).sum()), tally.question.strategy_for(study.kind)
            rows.append(f"Votes under {strategy.title}: {own:,} for {name.lower()}, {len(votes) - own:,} for the rest.")
        if tally.shares.get(study.kind) == 0:
            rows.append(f"{KIND_TITLES[study.kind]} has no weight in this model's sum.")
        return rows


def _nearest(xy: np.ndarray, position: QPointF, view: View, reach: float) -> int | None:
    distance = np.linalg.norm(view.to_screen(xy) - (position.x(), position.y()), axis=1)
    return int(distance.argmin()) if len(xy) and distance.min() <= reach else None
