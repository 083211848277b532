"""poseviewer prior"""

from pathlib import Path

import click

from poseviewer.cli import options
from poseviewer.cli.progress_bar import progress_bar

_DEGREES = options.Number(1, 180)


@click.command()
@click.argument("mocap", nargs=-1, required=True, type=options.INPUT)
@click.option(
    "--kind",
    type=click.Choice(["examples", "splines", "graph"], case_sensitive=False),
    default="examples",
    show_default=True,
    help="Separate poses, paths between poses, or a graph of them.",
)
@click.option("--markers", type=options.INPUT, help="A CSV (landmark, marker) that maps an unknown marker set.")
@click.option("--spacing", type=_DEGREES, default=45, show_default=True, help="Degrees between example poses.")
@click.option("--tolerance", type=_DEGREES, default=10, show_default=True, help="Degrees that a spline may stray.")
@click.option("--mirror/--no-mirror", default=True, show_default=True, help="Also learn each motion's mirror image.")
@options.fps
@options.output
def command(
    mocap: tuple[Path, ...],
    kind: str,
    markers: Path | None,
    spacing: float,
    tolerance: float,
    mirror: bool,
    fps: float | None,
    output: Path,
) -> None:
    """Learn a pose prior from motion capture.

    MOCAP is C3D, BVH, TRC or AMC files, or folders of them. Use the result with --prior.
    """
    from poseviewer.formats.mocap import mocap_files
    from poseviewer.priors.prior import check_prior_name, save_prior
    from poseviewer.support.files import check_output
    from poseviewer.workflows.prior import build_prior

    check_output(output, [markers, *(file for path in mocap for file in mocap_files(path))])
    check_prior_name(output)
    with progress_bar("Learning the prior") as progress:
        built = build_prior(
            mocap,
            kind,
            markers=markers,
            fps=fps,
            mirror=mirror,
            spacing_degrees=spacing,
            tolerance_degrees=tolerance,
            progress=progress,
        )
    save_prior(output, built.prior)
    for line in built.skipped:
        click.echo(f"Skipped {line}", err=True)
    click.echo(f"{output}: {built.summary}")
