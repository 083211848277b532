"""`poseviewer evaluate`"""

from collections.abc import Container
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click
from click.core import ParameterSource

from poseviewer.cli import exchange_options, options
from poseviewer.cli.progress_bar import progress_bar
from poseviewer.support.progress import Progress

if TYPE_CHECKING:
    from poseviewer.workflows.evaluation.report import Evaluation

_NONE = "none"


def _listed(context: click.Context, parameter: click.Parameter, values: tuple[str, ...]) -> list[str]:
    """Repeated or separated by commas."""
    words = (word.strip().lower() for value in values for word in value.split(","))
    return list(dict.fromkeys(word for word in words if word and word != _NONE))


@click.command()
@click.argument(
    "inputs", nargs=-1, required=True, type=options.INPUT, metavar="MEDIA | PROJECT | RESULTS... | GRID.toml"
)
@click.option("--truth", type=options.INPUT, help="The labels to compare with. They are never used as evidence.")
@exchange_options.video
@click.option("--model", multiple=True, type=options.INPUT, help="A trained model or the network, as for estimate.")
@click.option("--features", default="", help="Only these of the model's feature types, such as surf.")
@click.option(
    "--strategy",
    "strategies",
    multiple=True,
    default=["orig,rp,h,ow,combi,gmm"],
    show_default=True,
    callback=_listed,
    help="Whose votes to measure, or none.",
)
@click.option(
    "--method",
    "methods",
    multiple=True,
    default=["auto"],
    show_default=True,
    callback=_listed,
    help="Whose poses to measure, or none.",
)
@click.option("--prior", "priors", multiple=True, default=["examples"], show_default=True, help="Repeat it to compare.")
@click.option("--true-boxes", is_flag=True, help="Give the methods each person's true box, as the thesis does.")
@click.option("--every", type=click.IntRange(1), default=1, metavar="N", help="Score every Nth labelled frame.")
@options.camera
@options.height
@options.fps
@options.stills
@options.seed
@click.option("--plots", type=click.Choice(["png", "svg"], False), help="Also draw the charts, in this format.")
@click.option("-o", "--output", type=options.INPUT, help="A new folder for all tables, as CSV and Markdown.")
def command(inputs: tuple[Path, ...], truth: Path | None, plots: str | None, output: Path | None, **given: Any) -> None:
    """Measure votes and poses against labels.

    \b
    MEDIA --truth LABELS       run the model and measure it
    PROJECT                    the same, against the project's truth or labels
    RESULTS... --truth LABELS  measure files of poses, from any tool
    GRID.toml                  train and test a grid of experiments
    """
    from poseviewer.formats.folders import check_new_folder
    from poseviewer.support.files import check_output
    from poseviewer.workflows.evaluation.grid import run_experiments
    from poseviewer.workflows.evaluation.saving import save_report, to_markdown

    if plots and not output:
        raise click.UsageError("--plots needs -o FOLDER.")
    if output:
        check_output(output.absolute(), [*inputs, truth])
        check_new_folder(output)
    with progress_bar("Evaluating") as progress:
        if any(path.suffix.lower() == ".toml" for path in inputs):
            _refuse_options([*given, "truth"], "goes into the TOML file")
            grid = run_experiments(_only(inputs), progress)
            tables, summaries, warnings, charts = grid.tables(), grid.tables(), grid.warnings, grid.charts
        else:
            result = _evaluate(inputs, truth, given, progress)
            tables, summaries, warnings, charts = result.tables(), result.summaries(), result.warnings, result.charts
    click.echo(to_markdown(summaries), nl=False)
    for warning in warnings:
        click.echo(f"Warning: {warning}", err=True)
    if output and plots:
        from poseviewer.drawing.charts import save_charts

        save_report(output, tables, warnings, partial(save_charts, charts=charts(), suffix=f".{plots}"))
    elif output:
        save_report(output, tables, warnings)


def _evaluate(inputs: tuple[Path, ...], truth: Path | None, given: dict[str, Any], progress: Progress) -> "Evaluation":
    from poseviewer.formats.paths import split_choice
    from poseviewer.formats.recognition import holds_poses
    from poseviewer.labels.project import SUFFIX
    from poseviewer.workflows.evaluate import Method, evaluate, evaluate_results
    from poseviewer.workflows.evaluation.projects import evaluate_project
    from poseviewer.workflows.solving import check_method

    def settings() -> dict[str, Any]:
        methods = [Method(check_method(method), prior) for method in given["methods"] for prior in given["priors"]]
        if not methods and not given["strategies"]:
            raise click.UsageError("With no strategy and no method there is nothing to measure.")
        same = {name: value for name, value in given.items() if name not in ("priors", "height", "video")}
        return same | {"methods": methods, "model": list(given["model"]), "height_mm": given["height"]}

    if inputs[0].suffix.lower() == SUFFIX:
        return evaluate_project(_only(inputs), truth, video=given["video"], progress=progress, **settings())
    _refuse_options(["video"], "needs a PROJECT")
    if not truth:
        raise click.UsageError("Give --truth LABELS to compare with.")
    if all(holds_poses(split_choice(path)[0]) for path in inputs):
        _refuse_options(given.keys() - {"stills"}, "needs MEDIA; files of results are measured as they are")
        return evaluate_results(inputs, truth, stills=given["stills"])
    return evaluate(_only(inputs), truth, progress=progress, **settings())


def _only(inputs: tuple[Path, ...]) -> Path:
    if len(inputs) > 1:
        raise click.UsageError("Give one MEDIA, PROJECT or GRID.toml. Several clips are listed in a grid.")
    return inputs[0]


def _refuse_options(names: Container[str], why: str) -> None:
    """An option that would have no effect is a misunderstanding, and the figures would not be the ones asked for."""
    context = click.get_current_context()
    for option in context.command.params:
        if str(option.name) in names and context.get_parameter_source(str(option.name)) is not ParameterSource.DEFAULT:
            raise click.UsageError(f"{option.opts[0]} {why}.")
