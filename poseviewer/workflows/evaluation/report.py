"""An evaluation as tables and charts, which the window, the command line and files all show alike."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple, TypeVar

import numpy as np

from poseviewer.body.skeleton import Skeleton
from poseviewer.formats.table_writing import header_line, text_cell
from poseviewer.voting.vote_measures import CORRECT, DISTANCES
from poseviewer.workflows.evaluation.pose_errors import PoseErrors, mean, within
from poseviewer.workflows.evaluation.vote_scores import VoteScores

Scores = TypeVar("Scores", PoseErrors, VoteScores)
_MARKUP = re.compile(r"[\\`*|<>\[\]&~]|\b_|_\b")
_PCK_LIMITS = np.linspace(0, 0.3, 61)


def plain_markdown(text: str) -> str:
    """Users' text on one line, with nothing in it that Markdown would act on."""
    return _MARKUP.sub(r"\\\g<0>", " ".join(text.split()))


class Table(NamedTuple):
    name: str  # serves as a file's name
    title: str
    header: list[str]
    rows: list[list[str | float]]

    def texts(self) -> list[list[str]]:
        return [[_text(cell) for cell in row] for row in self.rows]

    def to_csv(self) -> str:
        lines = (",".join(text_cell(c) if isinstance(c, str) else _text(c, 2) for c in row) for row in self.rows)
        return header_line(self.header) + "".join(f"{line}\n" for line in lines)

    def to_markdown(self) -> str:
        """Padded, so that it also reads well in a terminal."""
        cells = [[plain_markdown(cell) for cell in row] for row in (self.header, *self.texts())]
        widths = [max(3, *map(len, column)) for column in zip(*cells, strict=True)]
        numeric = [not isinstance(cell, str) for cell in self.rows[0]]
        lines = [
            [c.rjust(w) if n else c.ljust(w) for c, w, n in zip(row, widths, numeric, strict=True)] for row in cells
        ]
        lines.insert(1, ["-" * (w - n) + ":" * n for w, n in zip(widths, numeric, strict=True)])
        return f"### {self.title}\n\n" + "".join(f"| {' | '.join(line)} |\n" for line in lines)


class Series(NamedTuple):
    name: str
    x: np.ndarray
    y: np.ndarray


class Chart(NamedTuple):
    name: str  # serves as a file's name
    title: str
    x_label: str
    y_label: str
    series: list[Series]
    categories: tuple[str, ...] = ()  # bars, one group for each
    points: bool = False  # single poses, each of which can be gone to

    def as_table(self) -> Table:
        """The bars' heights."""
        rows: list[list[str | float]] = [
            [name, *(float(series.y[index]) for series in self.series)] for index, name in enumerate(self.categories)
        ]
        return Table(self.name, self.y_label, ["Landmark", *(series.name for series in self.series)], rows)


class Measure(NamedTuple):
    name: str
    title: str
    unit: str
    values: Callable[..., np.ndarray]  # scores -> (N, L)

    @property
    def heading(self) -> str:
        return f"{self.title}, {self.unit}"


VOTE_MEASURES = (
    Measure("alpha", "α", "%", lambda scores: 100 * scores.alpha),
    Measure("beta", "β", "% h", lambda scores: 100 * scores.beta),
    Measure("peaks", "Peaks within 0.1 h", "%", lambda scores: 100 * within(scores.peak_errors, CORRECT)),
)
POSE_MEASURES = (
    Measure("pck", "Within 0.1 h", "%", lambda errors: 100 * within(errors.flat, CORRECT)),
    Measure("error-2d", "2D error", "% h", lambda errors: 100 * errors.flat),
    Measure("error-3d", "3D error", "mm", lambda errors: errors.plain),
    Measure("error-3d-aligned", "Aligned 3D error", "mm", lambda errors: errors.aligned),
)


@dataclass(frozen=True, eq=False)
class Evaluation:
    poses: dict[str, PoseErrors] = field(default_factory=dict)  # by method or file
    votes: dict[str, VoteScores] = field(default_factory=dict)  # by strategy
    warnings: list[str] = field(default_factory=list)

    def summaries(self) -> list[Table]:
        tables = []
        if self.poses:
            measures = [m for m in POSE_MEASURES if any(np.isfinite(m.values(e)).any() for e in self.poses.values())]
            rows: list[list[str | float]] = [
                [name, len(e.frame), *(float(mean(m.values(e))) for m in measures), _left_out(e)]
                for name, e in self.poses.items()
            ]
            tables.append(
                Table("poses", "Poses", ["Method", "Poses", *(m.heading for m in measures), "Left out, %"], rows)
            )
        if self.votes:
            rows = [
                [name, len(s.beta), *(float(mean(m.values(s))) for m in VOTE_MEASURES), 100 * s.silent]
                for name, s in self.votes.items()
            ]
            header = ["Strategy", "Poses", *(m.heading for m in VOTE_MEASURES), "No votes, %"]
            tables.append(Table("votes", "Votes", header, rows))
        return tables

    def tables(self) -> list[Table]:
        """The summaries, and then each measure by landmark."""
        return [*self.summaries(), *(chart.as_table() for chart in self.charts() if chart.categories)]

    def charts(self, landmark: str | None = None) -> list[Chart]:
        """Curves are those of one landmark, or of all. Charts with nothing in them are left out."""

        def pick(values: np.ndarray, skeleton: Skeleton) -> np.ndarray:
            return values[:, [name == (landmark or name) for name in skeleton.landmarks]]

        def curves(scores: Mapping[str, Scores], x: np.ndarray, y: Callable[[Scores], np.ndarray]) -> list[Series]:
            return [Series(name, x, mean(pick(y(s), s.skeleton).reshape(-1, len(x)), 0)) for name, s in scores.items()]

        pck = [Series(name, 100 * _PCK_LIMITS, _pck(pick(e.flat, e.skeleton))) for name, e in self.poses.items()]
        charts = [Chart("pck-curve", "PCK", "Distance, % h", "Landmarks within it, %", pck)]
        for m in POSE_MEASURES[1:]:
            over_time = [
                Series(name, e.frame, mean(pick(m.values(e), e.skeleton), 1)) for name, e in self.poses.items()
            ]
            charts.append(
                Chart(f"{m.name}-over-time", f"{m.title} over time", "Frame", m.heading, over_time, points=True)
            )
        charts += [_by_landmark(m, self.poses) for m in POSE_MEASURES]
        alpha = curves(self.votes, 100 * DISTANCES, lambda scores: 100 * scores.alpha_curves)
        density = curves(self.votes, 100 * DISTANCES, lambda scores: scores.gamma)
        charts += [
            Chart("alpha-curve", "α: votes within a distance", "Distance from the truth, % h", "Vote mass, %", alpha),
            Chart("gamma-curve", "γ: vote density", "Distance from the truth, % h", "Density, per h²", density),
            *(_by_landmark(m, self.votes) for m in VOTE_MEASURES),
        ]
        return [chart for chart in charts if any(np.isfinite(series.y).any() for series in chart.series)]


def _by_landmark(measure: Measure, scores: Mapping[str, PoseErrors] | Mapping[str, VoteScores]) -> Chart:
    means = {
        name: dict(zip(s.skeleton.landmarks, mean(measure.values(s), 0), strict=True)) for name, s in scores.items()
    }
    names = tuple({landmark: 0 for own in means.values() for landmark, value in own.items() if np.isfinite(value)})
    series = [
        Series(n, np.arange(len(names)), np.array([own.get(k, np.nan) for k in names])) for n, own in means.items()
    ]
    return Chart(f"{measure.name}-by-landmark", f"{measure.title} by landmark", "", measure.heading, series, names)


def _pck(errors: np.ndarray) -> np.ndarray:
    known = np.sort(errors[np.isfinite(errors)])
    return 100 * np.searchsorted(known, _PCK_LIMITS) / (len(known) or np.nan)


def _left_out(errors: PoseErrors) -> float:
    return float(100 * errors.missing.sum() / max((np.isfinite(errors.flat) | np.isfinite(errors.plain)).sum(), 1))


def _text(cell: str | float, places: int = 1) -> str:
    if isinstance(cell, str | int):
        return str(cell)
    return f"{cell:.{places}f}" if np.isfinite(cell) else ""
