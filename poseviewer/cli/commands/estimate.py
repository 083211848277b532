"""`poseviewer estimate`"""

from pathlib import Path

import click

from poseviewer.cli import estimating, options


@click.command()
@click.argument("media_path", type=options.INPUT, metavar="MEDIA")
@click.option(
    "--model",
    "models",
    multiple=True,
    type=options.INPUT,
    help="A trained model, or the BlazePose networks; give it twice for both. "
    "Without it, BlazePose if it has been downloaded, else the built-in model.",
)
@click.option("--detections", type=options.INPUT, help="Another program's 2D poses, to use in place of a model.")
@click.option("--boxes", type=options.INPUT, help="Each person's box in each frame. Without it, people are found.")
@click.option("--labels", type=options.INPUT, help="Labels to build on. Manual and accepted ones are never moved.")
@click.option("--everyone", is_flag=True, help="With --labels, estimate the people who are not labelled too.")
@options.camera
@options.height
@options.fps
@estimating.strategy
@estimating.method("auto", "pso", "geometric", "taylor", "silhouette")
@estimating.prior
@options.stills
@estimating.frames
@estimating.ground
@estimating.path
@options.seed
@options.output_format
@options.output
def command(
    media_path: Path,
    models: tuple[Path, ...],
    detections: Path | None,
    boxes: Path | None,
    labels: Path | None,
    everyone: bool,
    camera: Path | None,
    height: float | None,
    fps: float | None,
    strategy: str | None,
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
    """Find people's 2D and 3D poses in a video, an image or a folder of images.

    Ctrl+C stops the run and keeps the frames that it has finished.
    """
    from poseviewer.formats.registry import save_poses
    from poseviewer.media.opening import open_video
    from poseviewer.voting.network_files import download_path
    from poseviewer.workflows.estimate import estimate
    from poseviewer.workflows.room import check_still_camera, save_path

    estimating.check_outputs(
        output, format_name, path_file, [media_path, *models, detections, boxes, labels, camera, prior]
    )
    with open_video(media_path, fps) as media:
        if path_file:
            check_still_camera(media, frames)
        result = estimating.run_and_write(
            "Estimating",
            lambda progress: estimate(
                media,
                model=models[0] if len(models) == 1 else list(models) or None,
                detections=detections,
                boxes=boxes,
                labels=labels,
                everyone=everyone,
                camera=camera,
                height_mm=height,
                strategy=strategy,
                method=method,
                prior=prior,
                stills=stills,
                frames=frames,
                ground=estimating.ground_from(ground),
                seed=seed,
                progress=progress,
            ),
            lambda path, found: save_poses(path, found.poses, format_name, media=media, ground=found.ground),
            output,
        )
    if path_file:
        save_path(path_file, result.poses, result.path())
    if not (models or detections or method == "silhouette" or result.warnings or download_path().is_file()):
        click.echo("This used the built-in model. For real video, `poseviewer download` gets a better one.", err=True)
