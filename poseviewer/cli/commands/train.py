"""`poseviewer train`"""

import math
from pathlib import Path

import click

from poseviewer.cli import options
from poseviewer.cli.progress_bar import progress_bar


@click.command()
@click.argument("projects", nargs=-1, type=options.INPUT, metavar="[PROJECT]...")
@click.option(
    "--clip",
    "clips",
    nargs=2,
    multiple=True,
    type=options.INPUT,
    metavar="MEDIA LABELS",
    help="A video, image or folder of images, and its labels. Repeat it for more.",
)
@click.option("--features", default="surf,dense", show_default=True, help="Any of surf, sift and dense.")
@click.option(
    "--words", type=click.IntRange(1), help="SURF and SIFT: the codebook's size. Without it, clustering decides."
)
@click.option("--codebook", type=options.INPUT, metavar="MODEL", help="SURF and SIFT: reuse this model's codebook.")
@click.option(
    "--matching", type=click.Choice(["hard", "soft"], False), help="SURF and SIFT: one word a feature, or three."
)
@click.option(
    "--upright/--oriented", default=None, help="SURF and SIFT: whether features ignore their own orientation."
)
@click.option("--descriptor", type=click.Choice(["64", "128"]), help="SURF: the descriptor's length.")
@options.seed
@options.output
def command(
    projects: tuple[Path, ...],
    clips: tuple[tuple[Path, Path], ...],
    features: str,
    words: int | None,
    codebook: Path | None,
    matching: str | None,
    upright: bool | None,
    descriptor: str | None,
    seed: int,
    output: Path,
) -> None:
    """Train a model on labelled clips and projects.

    It learns from manual, accepted and confidently tracked points. About ten labelled frames serve for one video.
    """
    from poseviewer.support.files import check_output
    from poseviewer.workflows.train import train

    if not clips and not projects:
        raise click.UsageError("Give a PROJECT, or --clip MEDIA LABELS.")
    check_output(output, [*projects, *(path for clip in clips for path in clip), codebook])
    if output.suffix.lower() != ".pvmodel":
        raise click.BadParameter("a model's name ends in .pvmodel", param_hint="-o")
    with progress_bar("Training") as progress:
        model = train(
            clips,
            projects,
            features=features,
            words=words,
            codebook=codebook,
            soft=None if matching is None else matching == "soft",
            upright=upright,
            extended=None if descriptor is None else descriptor == "128",
            seed=seed,
            progress=progress,
        )
    model.save(output)
    weights = ", ".join(f"{kind} {weight:.0%}" for kind, weight in model.weights.items())
    click.echo(f"Wrote {output}: {model.examples:,} labelled pose{'s' * (model.examples > 1)}; votes from {weights}.")
    if not math.isnan(model.held_out_accuracy):
        click.echo(
            f"A quick trial on half the poses put {model.held_out_accuracy:.0%} of the rest's points within 0.1 h."
        )
