"""`poseviewer export`."""

from pathlib import Path
from typing import Any

import click

from poseviewer.cli import exchange_options, options


@click.command(epilog=exchange_options.FORMATS_HELP)
@click.argument("project", type=options.INPUT)
@options.output
@options.output_format
@exchange_options.video
@click.option("--layer", help="labels, truth or a method's name. Without it, the labels over the current results.")
@exchange_options.person
@exchange_options.rate
def command(project: Path, output: Path, format_name: str | None, **choices: Any) -> None:
    """Write the poses of one video of PROJECT as labels, motion capture or joint angles."""
    from poseviewer.workflows.export import export

    click.echo("\n".join(export(project, output, format_name, **choices)))
