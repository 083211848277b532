"""`poseviewer truth`."""

from pathlib import Path
from typing import Any

import click

from poseviewer.cli import exchange_options, options


@click.command()
@click.argument("media", type=options.INPUT)
@click.argument("mocap", type=options.INPUT)
@click.option(
    "--camera", required=True, type=options.INPUT, help="A calibration with extrinsics. FILE#NAME picks one camera."
)
@click.option(
    "--offset",
    type=options.Number(-1e6, 1e6),
    default=0.0,
    help="Seconds from the recording's first frame to the video's; negative if the video began first.",
)
@click.option("--axes", help="The calibration's x, y and z as axes of the recording, such as zxy or x-zy.")
@exchange_options.markers
@options.fps
@click.option("--mocap-fps", type=options.Number(0.01, 100_000), help="The recording's true rate.")
@options.output
@options.output_format
def command(media: Path, mocap: Path, camera: Path, output: Path, format_name: str | None, **choices: Any) -> None:
    """Make 2D labels and 3D truth for MEDIA from a motion-capture file of the same scene."""
    from poseviewer.formats.registry import check_target, save_labels
    from poseviewer.workflows.convert import summary
    from poseviewer.workflows.truth import make_truth

    check_target(output, format_name, [media, mocap, camera, choices["markers"]])
    truth = make_truth(media, mocap, camera, **choices)
    notes = save_labels(output, truth, format_name)
    click.echo("\n".join([summary(truth, output), *truth.notes, *notes]))
