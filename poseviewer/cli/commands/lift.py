"""`poseviewer lift`"""

from dataclasses import replace
from pathlib import Path

import click

from poseviewer.cli import estimating, options
from poseviewer.support.errors import InputError
from poseviewer.support.progress import Progress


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
    from poseviewer.formats.registry import load_one_video, save_labels
    from poseviewer.workflows.lift import lift
    from poseviewer.workflows.result import Estimate
    from poseviewer.workflows.room import save_path

    estimating.check_outputs(output, format_name, path_file, [labels, camera, prior])
    file = load_one_video(labels, size)

    def work(progress: Progress) -> Estimate:
        try:
            return lift(
                file,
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
            )
        except InputError as error:
            raise InputError(error.cause, error.path or labels) from None

    def save(path: Path, found: Estimate) -> list[str]:
        """With the names of the labels' pictures and people."""
        pictures = {frame: picture for frame, picture in file.pictures.items() if frames is None or frame in frames}
        size = found.camera.width, found.camera.height
        lifted = replace(file, poses=found.poses, pictures=pictures, size=size, ground=found.ground)
        return save_labels(path, lifted, format_name)

    result = estimating.run_and_write("Lifting", work, save, output)
    if path_file:
        save_path(path_file, result.poses, result.path())
