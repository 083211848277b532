"""`poseviewer render`"""

from pathlib import Path
from typing import Any

import click

from poseviewer.cli import estimating, options
from poseviewer.cli.progress_bar import progress_bar


@click.command()
@click.argument("media", type=options.INPUT, metavar="MEDIA_OR_PROJECT")
@click.option("--poses", type=options.INPUT, help="Labels or results to draw, in any format that can be read.")
@click.option("--truth", type=options.INPUT, help="True poses, drawn as a ghost.")
@click.option("--video", help="Which of a project's videos, by name.")
@click.option(
    "--overlays",
    default="poses",
    show_default=True,
    help="Any of poses, truth, boxes, time, heatmap, features and votes, with commas between; or none.",
)
@click.option("--show", type=click.Choice(["both", "video", "3d"], False), default="both", show_default=True)
@click.option("--viewpoint", type=click.Choice(["front", "side", "top", "camera"], False), help="Of the 3D view.")
@click.option("--plot", metavar="ANGLE", help="Draw a joint angle over time instead: knee, elbow, hip, shoulder...")
@click.option("--person", type=click.IntRange(0), help="Whom the 3D view or the plot follows. Else the first.")
@click.option("--model", multiple=True, type=options.INPUT, help="Whose heatmaps, features and votes.")
@click.option("--landmark", help="Whose heatmap and votes. Else every heatmap, and the first landmark's votes.")
@estimating.strategy
@click.option("--theme", type=click.Choice(["dark", "light"], False), default="dark", show_default=True)
@click.option("--pixels", "height", type=click.IntRange(120, 4320), default=720, show_default=True, help="Its height.")
@estimating.frames
@options.camera
@options.fps
@options.output
def command(media: Path, output: Path, overlays: str, model: tuple[Path, ...], **settings: Any) -> None:
    """Draw a video with overlays and the 3D view beside it, or a figure.

    An output that ends in .png or .svg shows the first of the frames.
    """
    from poseviewer.drawing.rendering import render

    chosen = set(overlays.lower().replace(",", " ").split()) - {"none"}
    with progress_bar("Drawing") as progress:
        render(media, output, overlays=chosen, model=list(model), progress=progress, **settings)
    click.echo(f"Wrote {output}.")
