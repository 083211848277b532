"""`poseviewer download`."""

import click

from poseviewer.cli.progress_bar import progress_bar


@click.command()
@click.option("-y", "--yes", is_flag=True, help="Do not ask first.")
def command(yes: bool) -> None:
    """Download the BlazePose networks, which need no labels.

    From then on they are the default wherever no trained model is given.
    """
    from poseviewer.workflows.download import download_network, is_downloaded, question

    if not (yes or is_downloaded()):
        click.confirm(question(), abort=True)
    with progress_bar("Downloading") as progress:
        path = download_network(progress)
    click.echo(f"The networks are in {path}")
