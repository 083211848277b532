"""`poseviewer batch`"""

import sys
from pathlib import Path
from typing import Any

import click

from poseviewer.cli import estimating, options
from poseviewer.cli.progress_bar import progress_bar


@click.command()
@click.argument("inputs", nargs=-1, required=True, type=options.INPUT, metavar="VIDEO_OR_FOLDER...")
@click.option("--model", multiple=True, type=options.INPUT, help="As for estimate.")
@options.camera
@options.height
@options.fps
@estimating.strategy
@estimating.method("auto", "pso", "geometric", "taylor", "silhouette")
@estimating.prior
@options.stills
@estimating.frames
@estimating.ground
@click.option("--path", "paths", is_flag=True, help="Also write each video's paths through the room, as NAME.path.csv.")
@options.seed
@click.option("--format", "format_name", default="csv", show_default=True, help="The format of each video's file.")
@click.option("--again", is_flag=True, help="Also estimate the videos that an earlier run finished.")
@click.option("-o", "--output", required=True, type=click.Path(path_type=Path), help="The folder to write into.")
def command(inputs: tuple[Path, ...], output: Path, height: float | None, **settings: Any) -> None:
    """Estimate many videos, and summarise each.

    Run it again to carry on after a stop. A bad file does not stop the others, but makes the exit status 1.
    """
    from poseviewer.workflows.batch import COLUMNS, FAILED, SUMMARY_NAME, batch

    settings["ground"] = estimating.ground_from(settings["ground"])
    with progress_bar("Estimating") as progress:
        outcomes = batch(inputs, output, height_mm=height, progress=progress, **settings)
    rows = [[title.replace("_", " ") for title in COLUMNS], *(outcome.cells for outcome in outcomes)]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        click.echo("  ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True)).rstrip())
    click.echo(f"Wrote {output / SUMMARY_NAME}.")
    sys.exit(any(outcome.status == FAILED for outcome in outcomes))
