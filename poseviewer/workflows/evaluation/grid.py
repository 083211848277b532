"""Running a grid of experiments, and its tables: a row for each experiment and codebook, a column for each method."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from itertools import product
from os import PathLike
from pathlib import Path
from typing import NamedTuple

import numpy as np

from poseviewer.media.opening import open_video
from poseviewer.support.files import StrPath
from poseviewer.support.progress import SILENT, Progress
from poseviewer.voting.source import VoteSource
from poseviewer.voting.sources import load_source
from poseviewer.voting.training import DEFAULT_FEATURES
from poseviewer.workflows.evaluate import Method, evaluate, read_reference
from poseviewer.workflows.evaluation.grid_file import BEST, OWN, Experiment, load_grid
from poseviewer.workflows.evaluation.pose_errors import PoseErrors, mean
from poseviewer.workflows.evaluation.report import POSE_MEASURES, VOTE_MEASURES, Chart, Evaluation, Measure, Table
from poseviewer.workflows.evaluation.vote_scores import VoteScores
from poseviewer.workflows.train import train


class Outcome(NamedTuple):
    experiment: str
    codebook: str
    evaluation: Evaluation  # of all its test clips together


@dataclass(frozen=True)
class GridResult:
    outcomes: list[Outcome]

    @property
    def warnings(self) -> list[str]:
        return list({f"{row.experiment}: {text}": 0 for row in self.outcomes for text in row.evaluation.warnings})

    def tables(self) -> list[Table]:
        tables = [self._table(measure, lambda evaluation: evaluation.votes) for measure in VOTE_MEASURES]
        tables += [self._table(measure, lambda evaluation: evaluation.poses) for measure in POSE_MEASURES]
        return [table for table in tables if table]

    def charts(self) -> list[Chart]:
        """Those of each row, named after its number. Several clips share no time, so there are none over time."""
        return [
            chart._replace(name=f"{number:02}-{chart.name}", title=f"{row.experiment}: {chart.title}")
            for number, row in enumerate(self.outcomes, 1)
            for chart in row.evaluation.charts()
            if not chart.points
        ]

    def _table(self, measure: Measure, scores: Callable[[Evaluation], Mapping[str, object]]) -> Table | None:
        found = [
            {n: float(mean(measure.values(s))) for n, s in scores(row.evaluation).items()} for row in self.outcomes
        ]
        columns = list({name: 0 for row in found for name, value in row.items() if np.isfinite(value)})
        if not columns:
            return None
        values = np.array([[row.get(name, np.nan) for name in columns] for row in found])
        rows: list[list[str | float]] = [
            [f"{number:02}", row.experiment, row.codebook, *own.tolist()]
            for number, (row, own) in enumerate(zip(self.outcomes, values, strict=True), 1)
        ]
        # A mean over some experiments only would not be comparable with its neighbours.
        asked = values[np.isfinite(values).any(1)]
        rows.append(["", "Mean", "", *asked.mean(0).tolist()])
        return Table(measure.name, measure.heading, ["No.", "Experiment", "Codebook", *columns], rows)


def run_experiments(grid: StrPath | Sequence[Experiment], progress: Progress = SILENT) -> GridResult:
    """Train and test every experiment of a TOML file, with each of its codebooks."""
    experiments = load_grid(grid) if isinstance(grid, str | PathLike) else list(grid)
    for clip in {clip: 0 for experiment in experiments for clip in experiment.test}:
        with open_video(clip.media) as media:
            read_reference(clip.labels, media)  # a faulty file should stop the grid now, not in an hour
    rows = [(experiment, codebook) for experiment in experiments for codebook in experiment.codebooks]
    recipes = [(e.train, e.model, e.features, codebook, e.seed) for e, codebook in rows]
    sources: dict[object, VoteSource] = {}
    outcomes = []
    for index, ((experiment, codebook), recipe) in enumerate(zip(rows, recipes, strict=True)):
        part = progress.part(index / len(rows), (index + 1) / len(rows))
        source = sources.pop(recipe, None) or _source(experiment, codebook, part.part(0, 0.3))
        if recipe in recipes[index + 1 :]:
            sources[recipe] = source
        outcomes.append(
            Outcome(experiment.name, _codebook_title(codebook), _test(experiment, source, part.part(0.3, 1)))
        )
    return GridResult(outcomes)


def _source(experiment: Experiment, codebook: str | int | Path, progress: Progress) -> VoteSource:
    if not experiment.train:
        return load_source(experiment.model)
    return train(
        [(clip.media, clip.labels) for clip in experiment.train],
        features=experiment.features or DEFAULT_FEATURES,
        words=codebook if isinstance(codebook, int) else None,
        codebook=codebook if isinstance(codebook, Path) else None,
        seed=experiment.seed,
        progress=progress,
    )


def _test(experiment: Experiment, source: VoteSource, progress: Progress) -> Evaluation:
    methods = [
        Method(method, prior, None if strategy == BEST else strategy)
        for method, prior, strategy in product(experiment.methods, experiment.priors, experiment.pose_strategies)
    ]
    parts = [
        evaluate(
            clip.media,
            clip.labels,
            model=source,
            features=experiment.features,
            strategies=experiment.strategies,
            methods=methods,
            true_boxes=experiment.true_boxes,
            stills=experiment.stills,
            every=experiment.every,
            camera=clip.camera,
            height_mm=clip.height,
            fps=clip.fps or experiment.fps,
            seed=experiment.seed,
            progress=progress.part(index / len(experiment.test), (index + 1) / len(experiment.test)),
        )
        for index, clip in enumerate(experiment.test)
    ]
    strategies = {name: 0 for part in parts for name in part.votes}
    return Evaluation(
        {name: PoseErrors.joined([part.poses[name] for part in parts]) for name in parts[0].poses},
        {name: VoteScores.joined([part.votes[name] for part in parts if part.votes]) for name in strategies},
        [text for part in parts for text in part.warnings],
    )


def _codebook_title(codebook: str | int | Path) -> str:
    return codebook.stem if isinstance(codebook, Path) else OWN if codebook == OWN else f"{codebook} words"
