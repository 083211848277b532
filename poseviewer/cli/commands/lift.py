"""`poseviewer lift`"""

from pathlib import Path

import click

from poseviewer.cli import estimating, options


@click.command()
@click.argument("labels", type=options.INPUT)
@options.camera
@click.option(
    "--size",
    nargs=2,
    type=click.IntRange(2, 100_000),
    metavar="WIDTH HEIGHT",
    help="The pictures' size in pixels, where neither the labels nor --camera tell it.",
)
@options.height
@options.fps
@estimating.method("auto", "pso", "geometric", "taylor")
@estimating.prior
@options.stills
@estimating.frames
@estimating.ground
@estimating.path
@options.seed
@options.output_format
@options.output
def command(
    labels: Path,
    camera: Path | None,
    size: tuple[int, int] | None,
    height: float | None,
    fps: float | None,
    method: str,
    prior: str,
    stills: bool,
    frames: range | None,
    ground: tuple[float, float, float] | None,
    path_file: Path | None,
    seed: int,
    format_name: str | None,
    output: Path,
) -> None:
    """Lift 2D landmarks to 3D.

    LABELS may be in any format that can be read, and of any skeleton that maps onto the body.
    """
    from poseviewer.formats.registry import save_poses
    from poseviewer.workflows.lift import lift
    from poseviewer.workflows.room import save_path

    estimating.check_outputs(output, format_name, path_file, [labels, camera, prior])
    result = estimating.run_and_write(
        "Lifting",
        lambda progress: lift(
            labels,
            camera=camera,
            size=size,
            height_mm=height,
            fps=fps,
            method=method,
            prior=prior,
            stills=stills,
            frames=frames,
            ground=estimating.ground_from(ground),
            seed=seed,
            progress=progress,
        ),
        lambda path, found: save_poses(
            path, found.poses, format_name, ground=found.ground, size=(found.camera.width, found.camera.height)
        ),
        output,
    )
    if path_file:
        save_path(path_file, result)
