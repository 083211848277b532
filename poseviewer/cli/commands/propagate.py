"""`poseviewer propagate`."""

from pathlib import Path

import click

from poseviewer.cli import options
from poseviewer.cli.progress_bar import progress_bar


@click.command()
@click.argument("media", type=options.INPUT)
@click.option("--labels", required=True, type=options.INPUT, help="The labelled frames, in any format that is read.")
@click.option(
    "--direction",
    type=click.Choice(["both", "between", "forward", "backward"], case_sensitive=False),
    default="both",
    show_default=True,
    help="Between labelled frames and outwards, only between them, or one way from each.",
)
@click.option(
    "--flow",
    type=click.Choice(["dis", "tvl1"], case_sensitive=False),
    default="dis",
    show_default=True,
    help="The dense flow. TV-L1, as in the thesis, is far slower.",
)
@click.option("--landmark", "landmarks", multiple=True, help="Track only this landmark. May be repeated.")
@click.option(
    "--person", "people", type=click.IntRange(0), multiple=True, help="Track only this person. May be repeated."
)
@click.option("--model", type=options.INPUT, help="A trained model or the network, whose detections then help.")
@options.fps
@options.output
@options.output_format
def command(
    media: Path,
    labels: Path,
    direction: str,
    flow: str,
    landmarks: tuple[str, ...],
    people: tuple[int, ...],
    model: Path | None,
    fps: float | None,
    output: Path,
    format_name: str | None,
) -> None:
    """Track labelled landmarks through the other frames of MEDIA."""
    from poseviewer.formats.registry import check_target, save_poses
    from poseviewer.media.opening import open_video
    from poseviewer.workflows.propagate import propagate

    check_target(output, format_name, [media, labels, model])
    with open_video(media, fps) as video:
        with progress_bar("Tracking") as progress:
            poses = propagate(
                video, labels, direction=direction, flow=flow, landmarks=landmarks, people=people, model=model,
                progress=progress,
            )  # fmt: skip
        for note in save_poses(output, poses, format_name, media=video):
            click.echo(note, err=True)
