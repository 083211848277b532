"""`poseviewer dataset`."""

from pathlib import Path
from typing import Any

import click

from poseviewer.cli import options
from poseviewer.cli.progress_bar import progress_bar


@click.command()
@click.argument("projects", nargs=-1, type=options.INPUT)
@click.option(
    "--clip",
    "clips",
    type=(options.INPUT, options.INPUT),
    multiple=True,
    metavar="MEDIA LABELS",
    help="A video or folder of images with its labels. May be repeated.",
)
@click.option("-o", "--output", required=True, type=options.INPUT, help="The folder to write, new or empty.")
@click.option(
    "--format",
    "format_name",
    type=click.Choice(["coco", "yolo", "deeplabcut", "sleap", "cvat", "csv"], case_sensitive=False),
    default="coco",
    show_default=True,
)
@click.option("--stride", type=click.IntRange(1), default=1, show_default=True, help="The least step between frames.")
@click.option(
    "--validation", type=options.Number(0, 0.9), default=0.2, show_default=True, help="The share that is held out."
)
@click.option(
    "--split",
    type=click.Choice(["auto", "video", "time"], case_sensitive=False),
    default="auto",
    show_default=True,
    help="Hold out whole videos, or the end of each. Auto takes whole videos if there are five or more.",
)
@click.option("--everything", is_flag=True, help="Also take frames that are partly labelled or doubtful.")
@click.option("--lossless", is_flag=True, help="Write PNG instead of JPEG.")
def command(output: Path, **choices: Any) -> None:
    """Export labelled frames as images with their labels, to train another program on."""
    from poseviewer.workflows.training_set import export_training_set

    with progress_bar("Writing frames") as progress:
        result = export_training_set(output, **choices, progress=progress)
    click.echo(f"Wrote {output}: {result}")
