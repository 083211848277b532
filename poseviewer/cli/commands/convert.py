"""`poseviewer convert`."""

from pathlib import Path
from typing import Any

import click

from poseviewer.cli import exchange_options, options
from poseviewer.cli.progress_bar import progress_bar


@click.command(epilog=exchange_options.FORMATS_HELP)
@click.argument("source", type=options.INPUT)
@options.output
@options.output_format
@click.option(
    "--as",
    "kind",
    type=click.Choice(["labels", "predictions"], case_sensitive=False),
    help="What the points are, in place of what the file says.",
)
@click.option("--body", is_flag=True, help="Map the file's skeleton onto the 15 landmarks of the body.")
@exchange_options.person
@click.option(
    "--media", type=options.INPUT, help="The video or images of the labels, for their names, sizes and times."
)
@click.option("--size", type=exchange_options.Size(), help="The pictures' WIDTHxHEIGHT, which YOLO needs.")
@exchange_options.markers
@options.fps
@exchange_options.rate
def command(source: Path, output: Path, format_name: str | None, **choices: Any) -> None:
    """Convert labels or motion capture to another format.

    SOURCE is recognised by its content: a landmark CSV, COCO, DeepLabCut, CVAT, SLEAP, OpenPose, YOLO, MPII, LabelMe,
    C3D, TRC, BVH or AMC. A folder of motion capture gives a folder.
    """
    from poseviewer.workflows.convert import convert

    with progress_bar("Converting") as progress:
        done = convert(source, output, format_name, **choices, progress=progress)
    for line in done.notes:
        click.echo(line)
    for line in done.failures:
        click.echo(f"Not converted: {line}", err=True)
    if done.failures:
        raise click.ClickException(f"{len(done.failures)} of {len(done.failures) + len(done.written)} files failed")
