"""`poseviewer import`."""

from pathlib import Path
from typing import Any

import click

from poseviewer.cli import exchange_options, options
from poseviewer.cli.progress_bar import progress_bar


@click.command()
@click.argument("source", type=options.INPUT)
@click.option("--into", required=True, type=options.INPUT, help="A project, or a video whose project is meant.")
@exchange_options.video
@click.option(
    "--as",
    "kind",
    type=click.Choice(["labels", "predictions", "truth"], case_sensitive=False),
    help="What the points are. Needed where the file does not say.",
)
@click.option("--offset", type=int, default=0, help="Frames to add to the file's frame numbers.")
@click.option(
    "--landmark",
    "landmarks",
    type=(str, str),
    multiple=True,
    metavar="OURS THEIRS",
    help="A landmark of the project, and the file's name for it. May be repeated.",
)
@click.option("--replace", "replace_labels", is_flag=True, help="Where both have a label, take the file's.")
def command(source: Path, into: Path, video: str | None, landmarks: list[tuple[str, str]], **choices: Any) -> None:
    """Bring labels, predictions or truth into a project, as one step that the window can undo.

    The project's own labels stay. Where the file's differ, they wait in the review list.
    """
    from poseviewer.labels.project import SUFFIX
    from poseviewer.labels.starting import open_project
    from poseviewer.workflows.export import find_video
    from poseviewer.workflows.importing import import_labels

    project, opened = open_project(into)
    with project, progress_bar("Importing") as progress:
        target = find_video(project, video if video or into.suffix.lower() == SUFFIX else opened)
        report = import_labels(project, target, source, landmarks=dict(landmarks), **choices, progress=progress)
        click.echo(f"{report}\nSaved in {project.path}")
