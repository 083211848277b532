"""poseviewer train-silhouette"""

from pathlib import Path

import click

from poseviewer.cli import exchange_options, options
from poseviewer.cli.progress_bar import progress_bar


@click.command()
@click.argument("mocap", nargs=-1, required=True, type=options.INPUT)
@exchange_options.markers
@click.option(
    "--silhouettes",
    type=click.IntRange(2000, 300_000),
    default=60_000,
    show_default=True,
    help="How many to draw and learn from. Fewer are faster, and give a coarser model.",
)
@options.fps
@options.seed
@options.output
def command(
    mocap: tuple[Path, ...], markers: Path | None, silhouettes: int, fps: float | None, seed: int, output: Path
) -> None:
    """Learn a silhouette model from motion capture.

    MOCAP is C3D, BVH, TRC or AMC files, or folders of them. Use the result with estimate --method silhouette --model.
    """
    from poseviewer.formats.mocap import mocap_files
    from poseviewer.support.files import check_output
    from poseviewer.workflows.silhouette_model import check_silhouette_model_name, train_silhouette_model

    check_output(output, [markers, *(file for path in mocap for file in mocap_files(path))])
    check_silhouette_model_name(output)
    with progress_bar("Learning the silhouette model") as progress:
        trained = train_silhouette_model(
            mocap, markers=markers, fps=fps, silhouettes=silhouettes, seed=seed, progress=progress
        )
    trained.model.save(output)
    for line in trained.skipped:
        click.echo(f"Skipped {line}", err=True)
    click.echo(f"{output}: {trained.model.summary}.")
