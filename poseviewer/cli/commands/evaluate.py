"""`poseviewer evaluate`"""

from functools import partial
from pathlib import Path
from typing import Any

import click
from click.core import ParameterSource

from poseviewer.cli import options
from poseviewer.cli.progress_bar import progress_bar

_NONE = "none"


def _listed(context: click.Context, parameter: click.Parameter, values: tuple[str, ...]) -> list[str]:
    """Repeated or separated by commas."""
    words = (word.strip().lower() for value in values for word in value.split(","))
    return list(dict.fromkeys(word for word in words if word and word != _NONE))


@click.command()
@click.argument("inputs", nargs=-1, required=True, type=options.INPUT, metavar="MEDIA | RESULTS... | GRID.toml")
@click.option("--truth", type=options.INPUT, help="The labels to compare with. They are never used as evidence.")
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
    RESULTS... --truth LABELS  measure files of poses, from any tool
    GRID.toml                  train and test a grid of experiments
    """
    from poseviewer.formats.recognition import LABEL_SUFFIXES, MOCAP_SUFFIXES
    from poseviewer.formats.text import check_new_folder
    from poseviewer.support.files import check_output
    from poseviewer.workflows.evaluate import Method, evaluate, evaluate_results
    from poseviewer.workflows.evaluation.grid import run_experiments
    from poseviewer.workflows.evaluation.saving import save_report, to_markdown
    from poseviewer.workflows.solving import check_method

    if plots and not output:
        raise click.UsageError("--plots needs -o FOLDER.")
    if output:
        check_output(output.absolute(), [*inputs, truth])
        check_new_folder(output)
    suffixes = {path.suffix.lower() for path in inputs}
    with progress_bar("Evaluating") as progress:
        if ".toml" in suffixes:
            _refuse_options([*given, "truth"], "goes into the TOML file", len(inputs))
            grid = run_experiments(inputs[0], progress)
            tables, summaries, warnings, charts = grid.tables(), grid.tables(), grid.warnings, grid.charts
        else:
            if not truth:
                raise click.UsageError("Give --truth LABELS to compare with.")
            if suffixes <= {*LABEL_SUFFIXES, *MOCAP_SUFFIXES}:
                _refuse_options(given.keys() - {"stills"}, "needs MEDIA; files of results are measured as they are")
                result = evaluate_results(inputs, truth, stills=given["stills"])
            else:
                _refuse_options([], "", len(inputs))
                ways = [Method(check_method(m), prior) for m in given.pop("methods") for prior in given["priors"]]
                if not ways and not given["strategies"]:
                    raise click.UsageError("With no strategy and no method there is nothing to measure.")
                del given["priors"]
                given |= {"model": list(given["model"]), "height_mm": given.pop("height")}
                result = evaluate(inputs[0], truth, methods=ways, progress=progress, **given)
            tables, summaries, warnings, charts = result.tables(), result.summaries(), result.warnings, result.charts
    click.echo(to_markdown(summaries), nl=False)
    for warning in warnings:
        click.echo(f"Warning: {warning}", err=True)
    if output and plots:
        from poseviewer.drawing.charts import save_charts

        save_report(output, tables, warnings, partial(save_charts, charts=charts(), suffix=f".{plots}"))
    elif output:
        save_report(output, tables, warnings)


def _refuse_options(names: Any, why: str, inputs: int = 1) -> None:
    """An option that would have no effect is a misunderstanding, and the figures would not be the ones asked for."""
    context = click.get_current_context()
    if inputs > 1:
        raise click.UsageError("Give one MEDIA or one GRID.toml. Several clips are listed in a grid.")
    for option in context.command.params:
        if option.name in names and context.get_parameter_source(str(option.name)) is not ParameterSource.DEFAULT:
            raise click.UsageError(f"{option.opts[0]} {why}.")
